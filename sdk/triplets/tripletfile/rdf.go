package tripletfile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/unicode/norm"

	"github.com/escell/escell/internal/lazy"
	"github.com/escell/escell/internal/text"
)

// statement is one RDF triple. A term is an IRI, a blank node that starts with _:, or a literal's text after a quote.
type statement [3]string

func isBlank(term string) bool   { return strings.HasPrefix(term, "_:") }
func isLiteral(term string) bool { return strings.HasPrefix(term, `"`) }

// The namespaces that axioms are written in.
const (
	rdfSpace  = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	rdfsSpace = "http://www.w3.org/2000/01/rdf-schema#"
	owlSpace  = "http://www.w3.org/2002/07/owl#"
)

// maxRDFBytes is the limit on an RDF file, once it is unpacked.
const maxRDFBytes = 1 << 30

var errTooLarge = errors.New("it is larger than 1 GiB, which is the limit for RDF; cut it down to the statements that you need")

// graph collects distinct statements. It stores each term once, so its memory does not depend on the file's size.
type graph struct {
	// file tells this graph's unlabelled blank nodes from those of another.
	file string
	// keep, if set, chooses the statements to collect.
	keep       func(statement) bool
	statements []statement
	// lines holds the line on which each statement starts, and line that of the one being read.
	lines []int
	line  int
	// lost is the first line on which an IRI has a U+FFFD. Published literals often have one, and none is a name.
	lost   int
	blanks int
	terms  []string
	ids    map[string]int32
	seen   map[[3]int32]bool
}

func newGraph(file string, keep func(statement) bool) *graph {
	return &graph{file: file, keep: keep, ids: map[string]int32{}, seen: map[[3]int32]bool{}}
}

func (g *graph) add(subject, predicate, object string) {
	s := statement{subject, predicate, object}
	if g.keep != nil && !g.keep(s) {
		return
	}
	var ids [3]int32
	for i, term := range s {
		term = norm.NFC.String(term)
		id, known := g.ids[term]
		if !known {
			id = int32(len(g.terms))
			g.ids[term], g.terms = id, append(g.terms, strings.ReplaceAll(term, "\ufffd", "?"))
			if g.terms[id] != term && g.lost == 0 && !isLiteral(term) && !isBlank(term) {
				g.lost = g.line
			}
		}
		ids[i], s[i] = id, g.terms[id]
	}
	if !g.seen[ids] {
		g.seen[ids], g.statements, g.lines = true, append(g.statements, s), append(g.lines, g.line)
	}
}

// blank returns a new node. No label in a file can hold a space.
func (g *graph) blank() string {
	g.blanks++
	return "_:" + g.file + " " + strconv.Itoa(g.blanks)
}

// list links some items as an RDF collection, and returns its head.
func (g *graph) list(items []string) string {
	head := rdfSpace + "nil"
	for _, item := range slices.Backward(items) {
		node := g.blank()
		g.add(node, rdfSpace+"first", item)
		g.add(node, rdfSpace+"rest", head)
		head = node
	}
	return head
}

// syntax is a way to write RDF.
type syntax int

const (
	notRDF syntax = iota
	turtleSyntax
	quadsSyntax
	xmlSyntax
)

// These patterns match the start of a file, after any comments.
var (
	comments    = lazy.Regexp(`^(\s|#[^\r\n]*)*`)
	xmlStart    = lazy.Regexp(`^(<\?xml|<!|<[\w.:-]+\s[^>]*xmlns)`)
	turtleStart = lazy.Regexp(`^(?i:@?prefix\s+[\w.-]*:\s*<|@?base\s*<\S*>)`)
	linesStart  = lazy.Regexp(`^(<[^<>\s]+>|_:\S+)[ \t]*<[^<>\s]+>[ \t]*(<[^<>\s]+>|_:\S+|"[^\r\n]*)([ \t]*<[^<>\s]+>)?[ \t]*\.[ \t]*([#\r\n]|$)`)
	otherStart  = lazy.Regexp(`^(Prefix\(|Ontology\(|Prefix:|format-version:|[\[{\s]+"@(context|id|graph)")`)
)

// syntaxOf tells a file's syntax from its first bytes or, failing that, from its name.
func syntaxOf(path string, head []byte) (syntax, error) {
	head, _ = io.ReadAll(text.NewKeepingReader(bytes.NewReader(head))) // A fault is reported when the whole file is read.
	head = head[len(comments().Find(head)):]
	name := strings.ToLower(path)
	for _, packing := range []string{".gz", ".bz2", ".zst"} {
		name = strings.TrimSuffix(name, packing)
	}
	switch extension := filepath.Ext(name); {
	case otherStart().Match(head):
		return notRDF, errors.New("it is JSON-LD, OBO, or OWL's functional or Manchester syntax; use its .owl release, or save it as Turtle or RDF/XML with Protégé or ROBOT")
	case xmlStart().Match(head):
		return xmlSyntax, nil
	case turtleStart().Match(head):
		return turtleSyntax, nil
	case extension == ".nq" || extension == ".nquads":
		return quadsSyntax, nil
	case slices.Contains([]string{".ttl", ".turtle", ".n3", ".nt", ".ntriples", ".owl", ".rdf", ".rdfs", ".xml"}, extension):
		return turtleSyntax, nil
	case linesStart().Match(head):
		return quadsSyntax, nil
	}
	return notRDF, nil
}

// readRDF returns the statements of a file that keep chooses, or nil if the file is not RDF and may be a table.
// The path "-" stands for stdin, which is then replaced by a reader of all that it held.
func readRDF(ctx context.Context, path string, stdin *io.Reader, keep func(statement) bool) (*graph, error) {
	var input io.Reader
	if path == "-" && stdin != nil && *stdin != nil {
		// What is read to tell the syntax is kept for the reader of tables.
		start, rest := new(bytes.Buffer), *stdin
		_, _ = io.CopyN(start, rest, 1<<20) // The next read repeats any error.
		head := start.Bytes()
		*stdin = io.MultiReader(start, rest)
		if !isRDF(path, bytes.NewReader(head)) {
			return nil, nil //nolint:nilnil // It is no error to be a table.
		}
		input = *stdin
	} else {
		// A pipe can be read only once, so its name alone decides.
		info, err := os.Stat(path)
		if (err != nil || !info.Mode().IsRegular()) && !isRDF(path, strings.NewReader("")) {
			return nil, nil //nolint:nilnil // The reader of tables reports any error.
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		if input = file; info.Size() > maxRDFBytes && isRDF(path, io.NewSectionReader(file, 0, info.Size())) {
			return nil, fmt.Errorf("%s: %w", path, errTooLarge)
		}
	}
	g, err := parseRDF(ctx, path, input, keep)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return g, context.Cause(ctx)
}

func isRDF(path string, input io.Reader) bool {
	content, done := unpack(input)
	defer done()
	syntax, err := syntaxOf(path, headOf(content))
	return syntax != notRDF || err != nil
}

func parseRDF(ctx context.Context, path string, input io.Reader, keep func(statement) bool) (*graph, error) {
	content, done := unpack(input)
	defer done()
	head := headOf(content)
	syntax, err := syntaxOf(path, head)
	if syntax == notRDF {
		return nil, err
	}
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("\xfd7zXZ")) {
		return nil, errors.New("it is compressed with something other than gzip, bzip2 or Zstandard; unpack it first")
	}
	g, limited := newGraph(filepath.Base(path), keep), &limitedReader{ctx: ctx, input: content}
	if syntax == xmlSyntax {
		err = g.readXML(limited, head, "")
	} else {
		err = g.readTurtle(text.NewKeepingReader(limited), "", syntax == quadsSyntax)
	}
	if err == nil && g.lost > 0 {
		err = &text.Error{Line: g.lost}
	}
	return g, err
}

const headSize = 1 << 14

func headOf(content *bufio.Reader) []byte {
	head, _ := content.Peek(headSize) // The next read repeats any error.
	return head
}

// unpack returns the content of a stream that may be compressed, and a function that releases it.
func unpack(input io.Reader) (content *bufio.Reader, done func()) {
	content, done = bufio.NewReaderSize(input, headSize), func() {}
	var err error
	switch magic, _ := content.Peek(10); {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		input, err = gzip.NewReader(content)
	case bytes.HasPrefix(magic, []byte("BZh")) && bytes.HasSuffix(magic, []byte("1AY&SY")):
		input = bzip2.NewReader(content)
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(content, zstd.WithDecoderConcurrency(1)); err == nil {
			input, done = decoder, decoder.Close
		}
	default:
		return content, done
	}
	return bufio.NewReaderSize(&unpacked{input, err}, headSize), done
}

// unpacked explains the errors of a decompressor, and repeats the first.
type unpacked struct {
	input io.Reader
	err   error
}

func (u *unpacked) Read(p []byte) (n int, _ error) {
	if u.err == nil {
		n, u.err = u.input.Read(p)
	}
	if u.err == nil || u.err == io.EOF { //nolint:errorlint // Readers return EOF unwrapped.
		return n, u.err
	}
	return n, fmt.Errorf("it is damaged or cut short (%w); copy it again", u.err)
}

// limitedReader fails past the limit for RDF, and when its context is done.
type limitedReader struct {
	ctx   context.Context
	input io.Reader
	read  int
}

func (l *limitedReader) Read(p []byte) (int, error) {
	if err := context.Cause(l.ctx); err != nil {
		return 0, err
	}
	n, err := l.input.Read(p)
	if l.read += n; l.read > maxRDFBytes {
		return n, errTooLarge
	}
	return n, err
}
