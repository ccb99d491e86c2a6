package reason_test

import (
	"fmt"

	"github.com/escell/escell/knowledge/internal/reason"
	"github.com/escell/escell/sdk/triplets"
)

func ExampleReasoner_Entailed() {
	reasoner, err := reason.New(&triplets.Ontology{Axioms: []triplets.Axiom{
		triplets.NewAxiom(triplets.SubProperty, "causes", "influences"),
		triplets.NewAxiom(triplets.Inverse, "influences", "isInfluencedBy"),
	}})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, row := range reasoner.Entailed(triplets.NewSet(triplets.New("warfarin", "causes", "bleeding"))).Rows {
		fmt.Println(row.Triplet)
	}
	// Output:
	// warfarin influences bleeding
	// bleeding isInfluencedBy warfarin
}
