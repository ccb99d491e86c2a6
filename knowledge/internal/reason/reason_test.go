package reason

import (
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/triplets"
)

func TestAContradictionNamesItsAxiomsAlone(t *testing.T) {
	axiom := triplets.NewAxiom
	shared := []triplets.Axiom{axiom(triplets.Disjoint, "Drug", "Gene"), axiom(triplets.SubClass, "Statin", "Drug"), axiom(triplets.SubClass, "Bystander", "Drug")}
	for want, more := range map[string][]triplets.Axiom{
		"Statin subClassOf Drug; Statin subClassOf Gene; Drug disjointWith Gene": {axiom(triplets.SubClass, "Statin", "Gene")},
		"treats domain Statin; Statin subClassOf Drug; treats inverseOf treatedBy; treatedBy range Gene; Drug disjointWith Gene": {
			axiom(triplets.Domain, "treats", "Statin"), axiom(triplets.Inverse, "treats", "treatedBy"), axiom(triplets.Range, "treatedBy", "Gene"),
		},
	} {
		_, err := New(&triplets.Ontology{Axioms: slices.Concat(shared, more)})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "Bystander") {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}
