// Command plugin-adversary serves a game whose symbols say little about the slide. The receiver finds the sender's
// cell, while an adversary guesses its slide from the symbol, and the sender learns to foil it (Ganin et al., 2016).
//
//	go build ./examples/plugin-adversary
//	escell train cohort.csv --plugin ./plugin-adversary --game adversary --sender dense --receiver dot --out run
package main

import (
	"cmp"
	"errors"

	"github.com/escell/escell/plugins"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

var game = sdk.GameEntry("adversary", "Find the cell, with symbols that hide its slide", Adversary{Batch: 128, Strength: 3})

func main() { plugins.Serve(game) }

// Adversary holds the game's settings.
type Adversary struct {
	Batch    int     `json:"batch" help:"the cells in a step"`
	Strength float64 `json:"strength" help:"how hard the sender works against the adversary"`
}

// Rules implements sdk.Game.
func (a Adversary) Rules(world sdk.World) (sdk.Rules, error) {
	if world.SampleCount < 2 || a.Batch < 2 {
		return sdk.Rules{}, errors.New("adversary needs cells from two slides or more, and a batch of at least 2")
	}
	spec := sdk.Spec{Seen: world.Item, Candidate: world.Item, Symbols: cmp.Or(world.Symbols, 16)}
	cells := world.Items("cells", a.Batch)
	message := spec.Transmit(spec.Send(cells))
	everyone := graph.Reshape(cells, append([]int{1}, cells.Shape()...)...)
	finding := graph.CrossEntropy(spec.Receive(message, everyone), graph.Range(a.Batch))

	// This has the message's value, and sends the sender the opposite of the adversary's gradient.
	reversed := graph.Sub(graph.StopGradient(graph.Scale(message, 1+a.Strength)), graph.Scale(message, a.Strength))
	// The factor lets the adversary learn faster than the sender.
	guesses := graph.Scale(graph.MatMul(reversed, graph.Weights("adversary", 0, spec.Symbols, world.SampleCount)), 10)
	guessing := graph.CrossEntropy(guesses, world.SamplesOf("cells", a.Batch))
	return sdk.Rules{
		Spec:  spec,
		Loss:  graph.Measured(graph.Add(finding, guessing), "adversary", guessing),
		Steps: 1500,
		Draw: func(deal sdk.Deal) error {
			random, rows := deal.Rand(), deal.Rows["cells"]
			for i := range rows {
				rows[i] = random.Int32N(int32(world.Size))
			}
			return nil
		},
	}, nil
}
