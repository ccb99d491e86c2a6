package concepts

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/triplets"
)

func Example() {
	var all []triplets.Triplet
	for _, drug := range []string{"warfarin", "codeine", "tamoxifen"} {
		all = append(all, triplets.New("CYP2D6", "acts on", drug), triplets.New("CYP2C9", "acts on", drug))
	}
	run, err := Train(context.Background(), Data{Triplets: triplets.NewSet(all...)}, map[string]any{"symbols": 2, "training": map[string]any{"steps": 100}}, escell.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range run.Record.Concepts {
		fmt.Println(c.Name, c.Examples)
	}
	fmt.Println(run.Relations)
	// Output:
	// C1 [codeine tamoxifen warfarin]
	// C2 [CYP2C9 CYP2D6]
	// [{C2 acts on C1 6 1}]
}

// Every entity here plays the same roles, so only its partners tell its kind.
func TestKindsThatOnlyTheLinksShow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var all []triplets.Triplet
	var types [][2]string
	for i := range 60 {
		types = append(types, [2]string{fmt.Sprint(i), fmt.Sprint("kind ", i%3)}, [2]string{fmt.Sprint(i), "thing"})
		for range 12 {
			all = append(all, triplets.New(fmt.Sprint(i), "beats", fmt.Sprint(3*random.IntN(20)+(i+1)%3)))
		}
	}
	changes := map[string]any{"symbols": 3, "game": map[string]any{"batch": 64}, "training": map[string]any{"steps": 600}}
	o := escell.Options{Threads: 1, Progress: func(sdk.Progress) { t.Error("it trained before it looked at the types") }}
	if _, err := Train(t.Context(), Data{triplets.NewSet(all...), [][2]string{{"nobody", "a"}}}, changes, o); !errors.Is(err, ErrTypes) {
		t.Errorf("types of other entities gave %v", err)
	}
	run, err := Train(t.Context(), Data{triplets.NewSet(all...), types}, changes, escell.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	j := run.Record.TypeScores
	if j.Types != 3 || j.Groupings[0].Purity != 1 || j.Groupings[2].Information > 0.3 || j.Groupings[3].Information > 0.3 || len(run.Relations) != 3 {
		t.Errorf("got %+v with %d relations", j, len(run.Relations))
	}
}
