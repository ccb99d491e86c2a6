// Command zipf serves the game of Chaabouni, Kharitonov, Dupoux and Baroni, "Anti-efficient encoding in emergent
// communication" (2019), which is zoo/channel in EGG. Inputs come with Zipf's frequencies, and the receiver must name
// the one that the sender saw. Do the frequent ones get the short messages, as in human languages?
//
//	go build ./examples/zipf
//	escell sweep examples/zipf/sweep.toml --plugin ./zipf --out zipf-sweep
package main

import (
	"errors"
	"slices"

	"github.com/escell/escell/plugins"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

var parts = []sdk.Entry{
	sdk.GameEntry("zipf", "Name an input whose frequency is one over its rank", Zipf{Batch: 256}),
	sdk.ReceiverEntry("stopping", "An LSTM that answers from its state at the end mark, as in EGG", Stopping{Hidden: 64}),
}

func main() { plugins.Serve(parts...) }

// Zipf holds the game's settings.
type Zipf struct {
	Batch int `json:"batch" help:"the rounds in a step"`
}

// Rules implements sdk.Game.
func (z Zipf) Rules(world sdk.World) (sdk.Rules, error) {
	if world.Attributes != 1 || world.Length < 2 {
		return sdk.Rules{}, errors.New("zipf needs a world of one attribute, and a length of at least 2")
	}
	spec := sdk.Spec{Seen: world.Item, Symbols: world.Symbols, Length: world.Length, Outputs: world.Item.Shape[0]}
	inputs := world.Items("inputs", z.Batch)
	message := spec.Transmit(spec.Send(inputs))
	answers, truth := spec.Answer(message), graph.ArgMax(inputs)
	loss := graph.Measured(graph.CrossEntropy(answers, truth), "accuracy", graph.Equal(graph.ArgMax(answers), truth))

	// The length leaves out the end mark. A row's number is its rank.
	length := graph.Sum(graph.Sub(graph.Scalar(1), graph.Slice(message, 2, 0, 1)), 1, 2)
	frequent := graph.Cast(graph.Less(world.Indices("inputs", z.Batch), graph.Indices([]int{world.Size / 10})), graph.Float)
	meanLength := func(among graph.Value) graph.Value {
		return graph.Div(graph.Sum(graph.Mul(length, among)), graph.Sum(among))
	}
	loss = graph.Measured(loss, "frequent_length", meanLength(frequent))
	loss = graph.Measured(loss, "rare_length", meanLength(graph.Sub(graph.Scalar(1), frequent)))

	cumulative, total := make([]float64, world.Size), 0.0
	for rank := range cumulative {
		total += 1 / float64(rank+1)
		cumulative[rank] = total
	}
	return sdk.Rules{Spec: spec, Loss: loss, Steps: 3000, Draw: func(deal sdk.Deal) error {
		random, rows := deal.Rand(), deal.Rows["inputs"]
		for i := range rows {
			rank, _ := slices.BinarySearch(cumulative, random.Float64()*total)
			rows[i] = int32(rank)
		}
		return nil
	}}, nil
}

// Stopping is the paper's receiver. The built-in lstm differs: it reads on through the padding.
type Stopping struct {
	Hidden int `json:"hidden" help:"the width of the state"`
}

// Receive implements sdk.Receiver.
func (s Stopping) Receive(spec sdk.Spec, message, _ graph.Value) graph.Value {
	symbols := graph.MatMul(message, graph.Weights("embedding", 1, spec.Symbols, 16))
	state := graph.LSTM("cell", graph.Position(symbols, 0), graph.State{Width: s.Hidden})
	last := state.Hidden
	for i := 1; i < spec.Length; i++ {
		state = graph.LSTM("cell", graph.Position(symbols, i), state)
		ended := graph.Slice(graph.Position(message, i-1), 1, 0, 1)
		last = graph.Add(state.Hidden, graph.Mul(ended, graph.Sub(last, state.Hidden)))
	}
	return graph.Dense("answer", last, spec.Outputs)
}
