package tripletfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/internal/testenv"
)

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRead(t *testing.T) {
	for name, c := range map[string]struct {
		text, want string
		options    Options
	}{
		"odd names":      {text: "NA\tnull\t007\n007\tnull\ta b\n5\" nail\tnull\t1.0\n", want: `[NA null 007 007 null "a b" "5\" nail" null 1.0]`},
		"quoted":         {text: "\"a,b\",p,\"say \"\"x\"\"\"\nc,p,d\n", want: `[a,b p "say \"x\"" c p d]`},
		"header":         {text: "Head;Relation;Tail\na;p;b\n", want: "[a p b]"},
		"header by name": {text: "object,subject,predicate\nb,a,p\n", want: "[a p b]"},
		"columns":        {text: "id,z,y,x\n1,b,p,a\n", options: Options{Columns: []string{"x", "y", "z"}}, want: "[a p b]"},
		"row numbers":    {text: ",x,y,z\n0,a,p,b\n", want: "[a p b]"},
		"unusual header": {text: "who\tdid\twhat\n" + strings.Repeat("a\tp\tb\n", 30), want: "is taken for a header; if it is a triplet, give --header no.[a p b a p b"},
		"banner":         {text: "Facts,,,Source\nsubject,predicate,object,page\na,p,b,1\n", want: "[a p b]"},
		"ambiguous":      {text: "x,y,z\na,p,b\n", want: "give --header yes or --header no"},
		"told":           {text: "x,y,z\na,p,b\n", options: Options{Header: "no"}, want: "[x y z a p b]"},
		"empty cell":     {text: "a,p,b\nb,p,\n", want: "line 2: column 3 is empty"},
		"spread":         {text: "a\tp\tb\na\tp\tb\tR\tb\tq\tc\n", want: "[a p b << a p b >> R << b q c >>]"},
		"in a cell":      {text: "<< a p << b q c >> >>\tR\td\nd\tR\ta\n", want: "[<< a p << b q c >> >> R d d R a]"},
	} {
		var note string
		c.options.Note = func(text string) { note = text }
		file, err := Read(t.Context(), write(t, "triplets.txt", c.text), c.options)
		got := fmt.Sprint(err)
		if err == nil {
			got = note + fmt.Sprint(file.Triplets())
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s; want %s", name, got, c.want)
		}
	}
}

const turtleText = `@prefix : <http://x.org/o#> . PREFIX owl: <http://www.w3.org/2002/07/owl#>
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @base <http://x.org/o> .
:Statin a owl:Class; rdfs:label "statin"@en, """two
"lines" # here"""; rdfs:subClassOf <#Drug>, [ a owl:Restriction; owl:onProperty :treats; owl:someValuesFrom :Disease ] ;.
[] a owl:AllDisjointClasses; owl:members (:Drug :Gene). # a comment
:near a owl:SymmetricProperty, owl:TransitiveProperty.
[ :analogy (:king :queen :man :woman) ].
`

const xmlText = `<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [ <!ENTITY owl "http://www.w3.org/2002/07/owl#" > ]>
<rdf:RDF xmlns="http://x.org/o#" xml:base="http://x.org/o" xmlns:owl="http://www.w3.org/2002/07/owl#"
  xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
<owl:Class rdf:ID="Statin" rdfs:label="statin"><rdfs:subClassOf rdf:resource="#Drug"/>
  <rdfs:subClassOf><owl:Restriction><owl:onProperty rdf:resource="#treats"/><owl:someValuesFrom rdf:resource="#Disease"/></owl:Restriction></rdfs:subClassOf>
</owl:Class>
<owl:AllDisjointClasses><owl:members rdf:parseType="Collection"><rdf:Description rdf:about="#Drug"/><rdf:Description rdf:about="#Gene"/></owl:members></owl:AllDisjointClasses>
<owl:SymmetricProperty rdf:about="#near"><rdf:type rdf:resource="&owl;TransitiveProperty"/></owl:SymmetricProperty>
<rdf:Description><analogy rdf:parseType="Collection"><rdf:Description rdf:about="#king"/><rdf:Description rdf:about="#queen"/>
  <rdf:Description rdf:about="#man"/><rdf:Description rdf:about="#woman"/></analogy></rdf:Description>
</rdf:RDF>`

func TestOntologyFormatsSayTheSame(t *testing.T) {
	const axioms = "[Statin subClassOf Drug Drug disjointWith Gene near is symmetric king - queen = man - woman]"
	for name, text := range map[string]string{
		"o.ttl": turtleText, "o.owl": xmlText, "turtle.owl": turtleText,
		"o.csv": "Statin,subClassOf,Drug\nDrug,owl:disjointWith,Gene\nnear,rdf:type,owl:SymmetricProperty\nnear,type,owl:TransitiveProperty\nking,queen,analogy,man,woman\n",
	} {
		o, err := ReadOntology(t.Context(), write(t, name, text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		want := []string{"Statin subClassOf [onProperty treats; someValuesFrom Disease]", "near type TransitiveProperty"}
		if name == "o.csv" {
			want = want[1:]
		} else if o.Axioms[0].Terms[1] != "http://x.org/o#Drug" {
			t.Errorf("%s: <#Drug> became %s", name, o.Axioms[0].Terms[1])
		}
		if fmt.Sprint(o.Axioms) != axioms || !slices.Equal(o.Unenforced, want) {
			t.Errorf("%s: got %v, and not enforced %q", name, o.Axioms, o.Unenforced)
		}
	}
}

func TestBadOntologiesNameThePlace(t *testing.T) {
	for text, want := range map[string]string{
		"\n\nx:a x:b x:c .": `line 3 uses the prefix "x:"`, "<a> <b>\n<c>": `line 2: expected "."`, "<a> <b> " + strings.Repeat("(", 999): "nests more than",
		"<?xml version='1.0'?>\n<a>": "line 2", `<?xml version="1.0"?><Ontology xmlns="http://www.w3.org/2002/07/owl#"/>`: "OWL/XML", "": "no axiom",
	} {
		if _, err := ReadOntology(t.Context(), write(t, "o.owl", text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v; want %q", text, err, want)
		}
	}
}

func TestPGxOIsTheSameInThreeFormats(t *testing.T) {
	var first []string
	for _, name := range []string{"pgxo.nt", "pgxo.ttl", "pgxo.owl"} {
		o, err := ReadOntology(t.Context(), testenv.Data(t, "triplets", "pgxo", name))
		if err != nil {
			t.Fatal(err)
		}
		var all []string
		for _, a := range o.Axioms {
			all = append(all, fmt.Sprint(a.Kind, a.Terms))
		}
		if slices.Sort(all); first == nil {
			first = all
		}
		// 8 subclasses, 36 sub-properties, 19 inverses, 2 symmetric properties and a domain, counted in the N-Triples.
		if len(all) != 66 || !slices.Equal(all, first) {
			t.Errorf("%s has %d axioms, or others than pgxo.nt; want the same 66", name, len(all))
		}
	}
}

func TestATableOfAxiomsGoesByItsHeader(t *testing.T) {
	o, err := ReadOntology(t.Context(), write(t, "o.csv", "object,predicate,subject\nDrug,subClassOf,Statin\n"))
	if err != nil || fmt.Sprint(o.Axioms) != "[Statin subClassOf Drug]" {
		t.Errorf("got %v, %v", o, err)
	}
}

func TestReadTypes(t *testing.T) {
	for _, text := range []string{"NA\tDrug\nDrug\towl:Class\n", "Class,Entity\nDrug,NA\n", ",NA,Drug,a note\n,b,,\n", "NA\trdf:type\tDrug\n"} {
		if pairs, err := ReadTypes(t.Context(), write(t, "types.txt", text)); fmt.Sprint(pairs) != "[[NA Drug]]" {
			t.Errorf("%q: got %v, %v", text, pairs, err)
		}
	}
}
