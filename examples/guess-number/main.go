// Command guess-number serves the game of Kharitonov, Chaabouni, Bouchacourt and Baroni, "Entropy minimization in
// emergent languages" (2020), which is guess_number in EGG. The sender sees a number's bits, the receiver sees some of
// them, and must give them all. Does the language carry more than the bits that the receiver lacks?
//
//	go build ./examples/guess-number
//	escell sweep examples/guess-number/sweep.toml --plugin ./guess-number --out guess-sweep
package main

import (
	"fmt"
	"slices"

	"github.com/escell/escell/plugins"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

var game = sdk.GameEntry("guess-number", "Give a number's bits, some of which only the sender sees", Guess{Batch: 256, Hidden: 4})

func main() { plugins.Serve(game) }

// Guess holds the game's settings.
type Guess struct {
	Batch  int  `json:"batch" help:"the rounds in a step"`
	Hidden int  `json:"hidden" help:"the bits that the receiver does not see"`
	Sample bool `json:"sample" help:"the receiver samples each bit, and learns only from how many were wrong"`
}

// Rules implements sdk.Game. A bit is an attribute of two values.
func (g Guess) Rules(world sdk.World) (sdk.Rules, error) {
	bits, width := world.Attributes, world.Item.Shape[0]
	if bits == 0 || g.Hidden < 0 || g.Hidden > bits {
		return sdk.Rules{}, fmt.Errorf("guess-number needs a world of attributes, and hides from 0 to all %d of them", bits)
	}
	spec := sdk.Spec{Seen: world.Item, ReceiverInput: world.Item, Symbols: world.Symbols, Outputs: width}
	numbers, shown := world.Items("numbers", g.Batch), slices.Repeat([]float32{1}, width)
	clear(shown[:g.Hidden*width/bits])
	answers := spec.Receive(spec.Transmit(spec.Send(numbers)), graph.Mul(numbers, graph.Const(shown)))

	scores, truth := graph.Split(answers, bits, -1), graph.ArgMax(graph.Split(numbers, bits, -1))
	wrong := func(guesses graph.Value) graph.Value {
		return graph.Sub(graph.Scalar(1), graph.Cast(graph.Equal(guesses, truth), graph.Float))
	}
	costs := graph.CrossEntropy(scores, truth)
	if g.Sample {
		// A bonus for entropy keeps the receiver from settling before the sender has anything to say.
		const bonus = 0.2
		entropy := graph.Neg(graph.Sum(graph.Mul(graph.Softmax(scores), graph.LogSoftmax(scores)), -1))
		costs = graph.Sub(wrong(graph.Sample(scores)), graph.Measured(graph.Scale(entropy, bonus), "entropy", entropy))
	}
	allRight := graph.Less(graph.Sum(wrong(graph.ArgMax(scores)), 1), graph.Scalar(0.5))
	return sdk.Rules{Spec: spec, Loss: graph.Measured(graph.Mean(costs, 1), "accuracy", allRight), Steps: 3000, Draw: func(deal sdk.Deal) error {
		random, rows := deal.Rand(), deal.Rows["numbers"]
		for i := range rows {
			rows[i] = int32(random.IntN(world.Size))
		}
		return nil
	}}, nil
}
