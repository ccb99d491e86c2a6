package tripletfile

import (
	"fmt"
	"io"
	"strings"
)

// maxNesting bounds the depth of Turtle's brackets, which are parsed by recursion.
const maxNesting = 200

// turtle is a recursive-descent parser of RDF 1.1 Turtle (https://www.w3.org/TR/turtle/), and so of N-Triples.
// It passes on each statement as soon as it is read.
type turtle struct {
	scanner
	*graph
	// quads allows the name of a graph after each object, as in N-Quads. The name is dropped.
	quads    bool
	base     string
	prefixes map[string]string
	depth    int
}

func (g *graph) readTurtle(input io.Reader, base string, quads bool) error {
	t := &turtle{scanner: scanner{input: input, line: 1}, graph: g, quads: quads, base: base, prefixes: map[string]string{"_": "_:"}}
	for t.skipSpace() != end {
		t.statement()
	}
	return t.err
}

func (t *turtle) statement() {
	t.graph.line = t.scanner.line
	switch c := t.peek(0); {
	case c == '@':
		t.next()
		if !t.directive(t.keyword()) {
			t.expected("@prefix or @base")
		}
	case isNameByte(c):
		if name := t.name(); !t.directive(name) {
			t.properties(t.expand(name))
			t.finish()
		}
	default:
		subject := t.term()
		if isLiteral(subject) {
			t.expected("a subject before it, not a literal")
		}
		if c != '[' || t.skipSpace() != '.' {
			t.properties(subject)
		}
		t.finish()
	}
}

func (t *turtle) finish() {
	if t.quads && t.skipSpace() != '.' {
		t.term()
	}
	t.expect('.')
}

func (t *turtle) keyword() string {
	for t.token = t.token[:0]; isLetter(t.peek(0)); {
		t.take()
	}
	return string(t.token)
}

// directive reads the rest of a prefix or a base declaration, if the keyword starts one.
func (t *turtle) directive(keyword string) bool {
	switch {
	case strings.EqualFold(keyword, "prefix"):
		t.skipSpace()
		prefix, ok := strings.CutSuffix(t.name(), ":")
		if !ok {
			t.expected("a prefix with its colon")
		}
		t.prefixes[prefix] = resolve(t.base, t.iri())
	case strings.EqualFold(keyword, "base"):
		t.base = resolve(t.base, t.iri())
	default:
		return false
	}
	t.accept('.')
	return true
}

// properties reads the predicates of a subject, each with its objects.
func (t *turtle) properties(subject string) {
	for {
		predicate := t.predicate()
		for more := true; more; more = t.accept(',') {
			if object := t.term(); t.err == nil {
				t.add(subject, predicate, object)
			}
		}
		more := false
		for t.accept(';') {
			more = true
		}
		if c := t.skipSpace(); !more || c == '.' || c == ']' || c == end {
			return
		}
	}
}

func (t *turtle) predicate() string {
	if t.skipSpace() == 'a' && !isNameByte(t.peek(1)) && t.peek(1) != '.' {
		t.next()
		return rdfSpace + "type"
	}
	predicate := t.term()
	if isLiteral(predicate) || isBlank(predicate) {
		t.expected("an IRI as the predicate before it")
	}
	return predicate
}

func (t *turtle) term() string {
	switch c := t.skipSpace(); {
	case c == '<':
		return resolve(t.base, t.iri())
	case c == '"' || c == '\'':
		return t.literal()
	case c == '[' || c == '(':
		return t.brackets()
	case isDigit(c) || c == '-' || !isNameByte(c):
		return `"` + t.number()
	}
	name := t.name()
	if name == "true" || name == "false" {
		return `"` + name
	}
	return t.expand(name)
}

// literal reads a string, and drops its language or datatype.
func (t *turtle) literal() string {
	text := t.quoted()
	if t.accept('@') {
		t.language()
	} else if t.accept('^') {
		t.expect('^')
		if t.skipSpace() == '<' {
			t.iri()
		} else {
			t.expand(t.name())
		}
	}
	return `"` + text
}

// brackets reads a blank node with its properties, or a collection.
func (t *turtle) brackets() string {
	t.depth++
	defer func() { t.depth-- }()
	if t.depth > maxNesting {
		t.stop(fmt.Errorf("line %d nests more than %d brackets", t.scanner.line, maxNesting))
	}
	if t.next() == '(' {
		var items []string
		for t.err == nil && !t.accept(')') {
			items = append(items, t.term())
		}
		return t.list(items)
	}
	node := t.blank()
	if t.err == nil && !t.accept(']') {
		t.properties(node)
		t.expect(']')
	}
	return node
}

// expand returns the IRI or the blank node that a prefixed name stands for.
func (t *turtle) expand(name string) string {
	prefix, local, prefixed := strings.Cut(name, ":")
	space, declared := t.prefixes[prefix]
	if !prefixed {
		t.stop(fmt.Errorf("line %d: %.40q is no IRI, prefixed name or literal; save the file as Turtle, RDF/XML or N-Triples, or name a table .tsv or .csv", t.scanner.line, name))
	} else if !declared {
		t.stop(fmt.Errorf("line %d uses the prefix %.40q, which no @prefix line declares", t.scanner.line, prefix+":"))
	}
	return space + local
}
