package tripletfile

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"

	"github.com/escell/escell/sdk/cells/tables"
)

func TestTurtleTerms(t *testing.T) {
	for text, want := range map[string]string{
		`:a.b :c\-d :1%20x.`:                         `x:a.b x:c-d x:1%20x`,
		`:a :b :.`:                                   `x:a x:b x:`,
		`:a a:b a:c.`:                                `x:a y:b y:c`,
		`:a a<C>.`:                                   `x:a ` + rdfSpace + `type http://h/d/C`,
		`<../\u00e9> <?q> <#f>.`:                     `http://h/é http://h/d/e?q http://h/d/e#f`,
		"base <//g/i/>\n<j/./k/..> <> </l>.":         `http://g/i/j/ http://g/i/ http://g/l`,
		`:a :b 1., -.5e+3, true.`:                    `line 2: expected a term`,
		`:a :b 1.e2, -.5, true, 7.`:                  `x:a x:b "1.e2|x:a x:b "-.5|x:a x:b "true|x:a x:b "7`,
		`:a :b '''it's "\t"'''@en-GB;; :c ""^^:d ;.`: "x:a x:b \"it's \"\t\"|x:a x:c \"",
		`_:n.1 :b [], ( ).`:                          `_:n.1 x:b _:f 1|_:n.1 x:b ` + rdfSpace + `nil`,
		":a :b :c . # <x> \"\r:a :b :c, :d .":        `x:a x:b x:c|x:a x:b x:d`,
		":a :b \"open\n.":                            `line 2: expected a closing quote`,
	} {
		g := newGraph("f", nil)
		err := g.readTurtle(iotest.OneByteReader(strings.NewReader("@prefix : <x:>. PreFix a: <y:>\n"+text)), "http://h/d/e", false)
		var all []string
		for _, s := range g.statements {
			all = append(all, strings.Join(s[:], " "))
		}
		if got := strings.Join(all, "|"); err == nil && got != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func TestRDFAsItIsPublished(t *testing.T) {
	const (
		lines = "# a dump\n<x:Sj\u00f6gren> <x:p> <x:b> .\n<x:b> <x:comment> \"lost \ufffd\" .\n"
		want  = "[x:Sj\u00f6gren x:p x:b]"
		xml   = `<?xml version="1.0" encoding="%s"?><!DOCTYPE r [<!ENTITY x "x:"><!ENTITY b "&x;b">]>` +
			`<rdf:RDF xmlns:rdf="` + rdfSpace + `" xmlns="x:"><rdf:Description rdf:about="&x;Sj%sgren"><p rdf:resource="&b;"/></rdf:Description></rdf:RDF>`
	)
	encoder, _ := zstd.NewWriter(nil)
	packed := gzipped(lines)
	for name, c := range map[string]struct{ text, want string }{
		"a.nt.gz":    {packed, want},
		"a.nt.zst":   {string(encoder.EncodeAll([]byte(lines), nil)), want},
		"a.txt":      {lines, want},
		"a.gz":       {gzipped("\ufeff@prefix : <x:> . :Sjo\u0308gren :p :b ."), want},
		"a.nq":       {"<x:Sj\xf6gren> <x:p> <x:b> <x:graph> .", want},
		"a.owl.gz":   {gzipped(fmt.Sprintf(xml, "UTF-8", "\u00f6")), want},
		"latin.rdf":  {fmt.Sprintf(xml, "ISO-8859-1", "\xf6"), want},
		"cut.nt.gz":  {packed[:len(packed)-5], "damaged or cut short"},
		"lost.nt":    {lines + "<x:\ufffd> <x:p> <x:b> .", "line 4: a character cannot be decoded"},
		"cl.obo":     {"format-version: 1.2\n\n[Term]\nid: CL:1\n", "use its .owl release"},
		"table.gz":   {gzipped("s\tp\to\nx:Sj\u00f6gren\tx:p\tx:b\n"), want},
		"angles.tsv": {"s\tp\to\n<a>\t<p>\t<b>\n", `["<a>" "<p>" "<b>"]`},
	} {
		for _, path := range []string{write(t, name, c.text), "-"} {
			file, err := Read(t.Context(), path, Options{Table: tables.Options{Stdin: strings.NewReader(c.text)}})
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprint(file.Triplets())
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("%s as %s: got %s; want %s", name, path, got, c.want)
			}
		}
	}
}

func TestTurtleTakesMemoryForItsTripletsAlone(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector adds allocations of its own")
	}
	path := write(t, "a.ttl", "@prefix : <x:> .\n"+strings.Repeat(":a :b :c .\n", 1_000_000)+":a :b :d .")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	file, err := Read(t.Context(), path, Options{})
	if err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if used := (after.TotalAlloc - before.TotalAlloc) >> 20; file.Len() != 2 || file.Rows[1].Line != 1_000_002 || used > 100 {
		t.Errorf("got %d triplets, the last on line %d, and allocated %d MB in all", file.Len(), file.Rows[file.Len()-1].Line, used)
	}
}
