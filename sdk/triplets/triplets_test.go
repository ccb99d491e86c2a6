package triplets

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestRankTakesTheMeanOfTiesAndSkipsOtherTruths(t *testing.T) {
	scores := []float32{3, 1, 1, 5, 1, 0}
	for _, c := range []struct {
		skip []int32
		want float64
	}{{nil, 4}, {[]int32{3}, 3}, {[]int32{1, 2}, 3.5}, {[]int32{0, 1, 2, 3, 4}, 1}} {
		if got, err := Rank(scores, 1, c.skip); got != c.want || err != nil {
			t.Errorf("skipping %v: rank %v, %v; want %v", c.skip, got, err, c.want)
		}
	}
	for answer := range 2 {
		if _, err := Rank([]float32{1, float32(math.NaN())}, answer, nil); !errors.Is(err, ErrNaN) {
			t.Errorf("a NaN beside answer %d gave %v; want ErrNaN", answer, err)
		}
	}
}

func TestASplitLeavesEveryNameInTraining(t *testing.T) {
	for seed := range uint64(20) {
		random, all := rand.New(rand.NewPCG(seed, 0)), new(Set)
		for range 150 {
			all.Rows = append(all.Rows, Row{Triplet: New(fmt.Sprint(random.IntN(70)), fmt.Sprint(random.IntN(30)), fmt.Sprint(random.IntN(70)))})
		}
		kept, held := all.Split(40, seed)
		v, _ := NewVocabulary(kept, nil)
		for _, row := range held.Rows {
			if name, _, unknown := v.Unknown(row.Nested(), Subject); unknown {
				t.Fatalf("seed %d: %q is held out altogether", seed, name)
			}
		}
		if held.Len() < 10 || held.Without(kept.Triplets()).Len() != held.Len() || held.Len()+kept.Len() != all.Distinct().Len() {
			t.Fatalf("seed %d: %d kept and %d held do not part the %d triplets", seed, kept.Len(), held.Len(), all.Distinct().Len())
		}
	}
}

func TestNestedTermsComeBackFromText(t *testing.T) {
	for _, name := range []string{"NA", "007", "a b", `say "x"`, "a>>b", "<<", "ü\t"} {
		term := Term{Name: name}
		for depth := 1; depth <= MaxDepth; depth++ {
			term = Triplet{{Name: name}, {Name: "p q"}, term}.Nested()
			if back, err := ParseTerm(term.String()); err != nil || back.String() != term.String() || back.Depth() != depth || back.Inner[Subject].Name != name {
				t.Fatalf("%s came back as %v, %v", term, back, err)
			}
		}
	}
	for _, text := range []string{"<< a b >>", "<< a b c d >>", "<< a << a b c >> c >>", `<< "a b c >>`, strings.Repeat("<< ", 99) + ">>"} {
		if _, err := ParseTerm(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestOnlyAColumnThatDescribesASlotIsATrait(t *testing.T) {
	s := &Set{Side: []string{"source", "gene", "level"}}
	for i := range 200 {
		s.Rows = append(s.Rows, Row{Triplet: New(fmt.Sprint("v", i%40), fmt.Sprint("d", i%7), fmt.Sprint("p", i%11)), Side: []string{fmt.Sprint(i), fmt.Sprint("g", i%40/5), fmt.Sprint(i % 13 / 12)}})
	}
	if got := s.FindTraits(); !slices.Equal(got, []Trait{{"gene", Subject}}) {
		t.Errorf("found %v; want the gene of the subject", got)
	}
}

func TestAlignWritesNamesAsTheDataDoes(t *testing.T) {
	o := &Ontology{Axioms: []Axiom{
		NewAxiom(SubProperty, "http://x.org/o/mayor", "http://x.org/o/leader"), NewAxiom(Range, "http://x.org/o/mayor", "http://x.org/o/Person"),
		NewAxiom(SubClass, "http://y.org/Person", "http://y.org/Agent"), NewAxiom(Type, "r:Ann", "o:Person"),
	}}
	want := "[o:mayor subPropertyOf o:leader o:mayor range o:Person Person subClassOf Agent r:Ann type o:Person]"
	if got := o.Align([]string{"o:mayor", "r:Ann"}); fmt.Sprint(got.Axioms) != want || got.Axioms[2].Terms[0] != "http://y.org/Person" {
		t.Errorf("got %v; want %s", got.Axioms, want)
	}
}

func TestTiesSatisfyEveryAnalogyThatTheyUse(t *testing.T) {
	names := strings.Fields("a b c d e f g h i")
	s := new(Set)
	for _, name := range names {
		s.Rows = append(s.Rows, Row{Triplet: New(name, "p", name)})
	}
	v, _ := NewVocabulary(s, nil)
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var axioms []Axiom
		for range 4 {
			axioms = append(axioms, NewAxiom(Analogy, names[random.IntN(9)], names[random.IntN(9)], names[random.IntN(9)], names[random.IntN(9)]))
		}
		rows, unused := v.Ties(axioms)
		free, sums := random.Perm(1000), map[int32]int{}
		for _, tie := range rows {
			sums[tie.Term] += int(tie.Factor) * free[tie.Source]
		}
		value := func(name string) int {
			id := v.ID(Term{Name: name}, Subject)
			if sum, tied := sums[id]; tied {
				return sum
			}
			return free[id]
		}
		for _, a := range axioms {
			if n := a.Terms; value(n[0])-value(n[1]) != value(n[2])-value(n[3]) && !strings.Contains(fmt.Sprint(unused), a.String()) {
				t.Fatalf("seed %d: %v does not hold under the ties %v", seed, a, rows)
			}
		}
	}
}

func TestAlignMatchesCompactIdentifiersAndAccents(t *testing.T) {
	const obo = "http://purl.obolibrary.org/obo/"
	for _, c := range []struct {
		term, name string
		same       bool
	}{
		{obo + "CL_0000084", "CL:0000084", true}, {"CL:0000084", obo + "CL_0000084", true}, {"CL:0000084", "<" + obo + "CL_0000084>", true},
		{obo + "CL_0000084", "obo:CL_0000084", true}, {obo + "CL_0000084", "CL_0000084", true}, {obo + "NCIT_C12476", "ncit:C12476", true},
		{"http://www.ebi.ac.uk/efo/EFO_0000400", "EFO:0000400", true}, {"http://identifiers.org/GO:0008150", "GO:0008150", true},
		{obo + "CL_0000084", "UBERON:0000084", false}, {"http://a.org/Gene_1", "http://b.org/Gene_1", false}, {"Sjo\u0308gren", "Sj\u00f6gren", true},
	} {
		o := &Ontology{Axioms: []Axiom{NewAxiom(Symmetric, c.term)}}
		if got := o.Align([]string{c.name}).Axioms[0].Terms[0]; (got == c.name) != c.same {
			t.Errorf("beside the name %s, %s became %s", c.name, c.term, got)
		}
	}
	// A class from a table of types is in no triplet.
	o := &Ontology{Axioms: []Axiom{NewAxiom(Disjoint, obo+"CL_1", obo+"GO_1"), NewAxiom(Type, "x", "CL:1")}}
	if got := o.Align([]string{"x"}).Axioms; got[0].Terms[0] != got[1].Terms[1] {
		t.Errorf("one class has two names in %q", got)
	}
}
