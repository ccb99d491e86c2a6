package agents

import (
	"math"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// paperSender is the sender of Chowdhury and others (ESCELL). It embeds each cell that it sees, convolves across
// those cells at each position of the embedding, merges the filters with a second convolution, and scores
// the vocabulary from the result.
type paperSender struct {
	Embedding int `json:"embedding" help:"the size of a cell's embedding"`
	Filters   int `json:"filters" help:"the number of filters in the first convolution"`
}

// Send implements sdk.Sender.
func (p paperSender) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	cells := 1 + spec.Context
	embedded := graph.Dense("embed", graph.Reshape(seen, 0, cells, -1), p.Embedding)
	// With one row for each of the cells, a convolution of width 1 is a single product along the whole batch.
	channels := graph.Reshape(graph.Transpose(embedded, 1, 0, 2), cells, -1)
	maps := graph.Sigmoid(graph.MatMul(graph.Weights("convolve", 1, p.Filters, cells), channels))
	merged := graph.Sigmoid(graph.MatMul(graph.Weights("merge", 1/math.Sqrt(float64(p.Filters)), 1, p.Filters), maps))
	return allAtOnce(spec, graph.Reshape(merged, -1, p.Embedding))
}
