package conformance_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/escell/escell/agents"
	"github.com/escell/escell/games"
	"github.com/escell/escell/plugins/conformance"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

func Example() {
	entry := sdk.SenderEntry("mine", "One hidden layer", agents.Dense{Hidden: []int{16}})
	for _, result := range conformance.Check(context.Background(), entry) {
		fmt.Println(result.Check, result.Err)
	}
	// Output:
	// shapes <nil>
	// gradients <nil>
	// seeding <nil>
	// beats chance <nil>
	// exports <nil>
}

type sender func(sdk.Spec, graph.Value) graph.Value

func (s sender) Send(spec sdk.Spec, seen graph.Value) graph.Value { return s(spec, seen) }

type deafReceiver struct{}

func (deafReceiver) Receive(_ sdk.Spec, _, candidates graph.Value) graph.Value {
	return graph.Sum(graph.Linear("cell", candidates, 4), -1)
}

// statefulGame seeds one generator for all its deals.
type statefulGame struct{}

func (statefulGame) Rules(world sdk.World) (sdk.Rules, error) {
	rules, err := games.Discrimination{Batch: 8}.Rules(world)
	draw, random := rules.Draw, rand.New(rand.NewPCG(1, 2))
	rules.Draw = func(deal sdk.Deal) error {
		deal.Seed = random.Uint64()
		return draw(deal)
	}
	return rules, err
}

func TestEachFaultFailsItsOwnCheck(t *testing.T) {
	send := func(s sender) sdk.Entry { return sdk.SenderEntry("faulty", "", s) }
	for name, c := range map[string]struct {
		entry       sdk.Entry
		check, says string
	}{
		"wrong width": {send(func(_ sdk.Spec, x graph.Value) graph.Value { return graph.Dense("out", x, 3) }), "shapes", "float[N 3]"},
		"blocked layer": {send(func(s sdk.Spec, x graph.Value) graph.Value {
			return graph.Dense("out", graph.StopGradient(graph.Dense("in", x, 4)), s.Symbols)
		}), "gradients", "sender/in.weight"},
		"own randomness": {send(func(s sdk.Spec, x graph.Value) graph.Value {
			return graph.Dense("out", graph.Scale(x, 1+rand.Float64()), s.Symbols)
		}), "seeding", "two results"},
		"blind": {send(func(s sdk.Spec, x graph.Value) graph.Value {
			return graph.Add(graph.Column(graph.Sum(graph.Scale(x, 0), 1)), graph.Weights("bias", 1, s.Symbols))
		}), "beats chance", "did not learn"},
		"deaf receiver": {sdk.ReceiverEntry("faulty", "", deafReceiver{}), "gradients", "reaches the sender"},
		"stateful game": {sdk.GameEntry("faulty", "", statefulGame{}), "seeding", "two sets of episodes"},
	} {
		if testing.Short() && name == "blind" {
			continue
		}
		results := conformance.Check(t.Context(), c.entry)
		if last := results[len(results)-1]; last.Check != c.check || !strings.Contains(fmt.Sprint(last.Err), c.says) {
			t.Errorf("%s: ended at %q with %v; want %q and %q", name, last.Check, last.Err, c.check, c.says)
		}
	}
}

func TestPartsOfOtherGamesFindTheirPartners(t *testing.T) {
	conformance.Test(t, sdk.SenderEntry("distmult", "", agents.DistMult{}))
	if !testing.Short() {
		conformance.Test(t, sdk.GameEntry("segmentation", "", games.Segmentation{Batch: 8}),
			sdk.ReceiverEntry("transformer", "", agents.Transformer{Embedding: 8, Heads: 2, Hidden: 8, Layers: 1}))
	}
}

// Without context cells, attention has one place to look, and its query and key get no gradient.
func TestASenderThatAttendsToItsContextPasses(t *testing.T) {
	conformance.Test(t, sdk.SenderEntry("attentive", "", sender(func(s sdk.Spec, seen graph.Value) graph.Value {
		cells := graph.Dense("embed", graph.Reshape(seen, 0, 1+s.Context, -1), 16)
		target := graph.Position(cells, 0)
		shares := graph.Softmax(graph.Match(graph.Linear("query", target, 8), graph.Linear("key", cells, 8)))
		return graph.Dense("scores", graph.Concat(1, target, graph.Sum(graph.Mul(graph.Column(shares), cells), 1)), s.Symbols)
	})))
}

func TestAnAgentPlaysTheGameThatIsNamed(t *testing.T) {
	game := sdk.GameEntry("rebuild", "", games.Reconstruction{Batch: 16})
	if results := conformance.Check(t.Context(), sdk.SenderEntry("mine", "", agents.Dense{}), game); !strings.Contains(results[0].Detail, "game rebuild") || results[len(results)-1].Err != nil {
		t.Errorf("got %+v; want it to pass in the game rebuild", results)
	}
	if results := conformance.Check(t.Context(), sdk.ReceiverEntry("mine", "", agents.Dot{Embedding: 4}), game); results[0].Err == nil {
		t.Errorf("got %+v; want a receiver of candidates to fail where there are none", results)
	}
}
