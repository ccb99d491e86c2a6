package agents

import (
	"fmt"
	"math"
	"strconv"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// This file holds the ways of saying and answering a message that several agents share.

// allAtOnce scores every position of a message from one vector [N, D].
func allAtOnce(spec sdk.Spec, x graph.Value) graph.Value {
	if spec.Length <= 1 {
		return graph.Dense("scores", x, spec.Symbols)
	}
	return graph.Split(graph.Dense("scores", x, spec.Length*spec.Symbols), spec.Length, spec.Symbols)
}

// speak returns the scores of a sender that says one symbol at a time. Next is given the first input, and
// after that the embedding of the symbol before.
func speak(spec sdk.Spec, x graph.Value, next func(position int, x graph.Value) graph.Value) graph.Value {
	scores := make([]graph.Value, max(spec.Length, 1))
	for i := range scores {
		scores[i] = graph.Dense("scores", next(i, x), spec.Symbols)
		x = embed(spec.Transmit(scores[i]), x.Dim(-1))
	}
	if spec.Length <= 1 {
		return scores[0]
	}
	return graph.Stack(scores...)
}

// embed turns symbols [..., Symbols] into vectors. All the calls of one agent share their weights.
func embed(symbols graph.Value, width int) graph.Value {
	return graph.MatMul(symbols, graph.Weights("embedding", 1, symbols.Dim(-1), width))
}

// answer turns what a receiver made of the message [N, D] into the game's outputs, or the candidates' scores.
// An input of the receiver's own joins the message in one more hidden layer.
func answer(spec sdk.Spec, meaning, candidates graph.Value) graph.Value {
	if len(spec.ReceiverInput.Shape) > 0 {
		input := candidates
		if spec.ReceiverInput.Range > 0 {
			input = graph.OneHot(input, spec.ReceiverInput.Range)
		}
		const minWidth = 64
		meaning = graph.Hidden("joint", graph.Concat(1, meaning, graph.Flatten(input, 1)), max(meaning.Dim(-1), minWidth))
	}
	if spec.Outputs > 0 {
		return graph.Dense("answer", meaning, spec.Outputs)
	}
	width := meaning.Dim(-1)
	keys := graph.Tanh(graph.Dense("candidate", graph.Flatten(candidates, 2), width))
	return graph.Match(graph.Scale(graph.Dense("query", meaning, width), 2/math.Sqrt(float64(width))), keys)
}

// layer numbers the weights of one of several layers, from 1.
func layer(name string, i int) string { return name + strconv.Itoa(i+1) }

func checkLayers(layers int) error {
	const most = 16
	if layers < 1 || layers > most {
		return fmt.Errorf("layers is %d and must be from 1 to %d", layers, most)
	}
	return nil
}
