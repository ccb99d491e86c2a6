// Command plugin-vq serves a vector-quantised sender, after van den Oord, Vinyals and Kavukcuoglu (2017). Its symbol is
// the nearest entry of a codebook. No gradient trains the codebook: each entry is a moving average of its cells.
//
//	go build ./examples/plugin-vq
//	escell train cells.csv --label Phenotype --plugin ./plugin-vq --preset paper-target --sender vq --steps 3000 --out run
package main

import (
	"slices"

	"github.com/escell/escell/plugins"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

var sender = sdk.SenderEntry("vq", "Sends the nearest entry of a codebook of moving averages", VQ{Embedding: 8, Decay: 0.99, Commitment: 0.05})

func main() { plugins.Serve(sender) }

// VQ holds the sender's settings.
type VQ struct {
	Embedding  int     `json:"embedding" help:"the size of an entry"`
	Decay      float64 `json:"decay" help:"the share of a moving average that each step keeps"`
	Commitment float64 `json:"commitment" help:"the weight of the penalty on a cell's distance from its entry"`
}

// Send implements sdk.Sender.
func (v VQ) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	z := graph.BatchNorm("norm", graph.Linear("embed", graph.Hidden("hidden", graph.Flatten(seen, 1), 64), v.Embedding))
	sums := graph.Weights("sums", 1, spec.Symbols, v.Embedding)
	counts := graph.WeightsFrom("counts", slices.Repeat([]float32{1}, spec.Symbols), spec.Symbols, 1)
	codebook := graph.Div(sums, graph.Add(counts, graph.Scalar(1e-5)))

	// A score is minus the squared distance, less the cell's own square, which is the same for every entry.
	scores := graph.Sub(graph.Scale(graph.MatMul(z, graph.Transpose(codebook, 1, 0)), 2), graph.Sum(graph.Mul(codebook, codebook), 1))
	nearest := graph.OneHot(graph.ArgMax(scores), spec.Symbols)

	average := func(state, batch graph.Value) {
		scores = graph.Updated(scores, state, graph.Add(graph.Scale(state, v.Decay), graph.Scale(batch, 1-v.Decay)))
	}
	average(sums, graph.MatMul(graph.Transpose(nearest, 1, 0), z))
	average(counts, graph.Column(graph.Sum(nearest, 0)))

	miss := graph.Sub(z, graph.MatMul(nearest, codebook))
	commitment := graph.Mean(graph.Mul(miss, miss))
	return graph.Measured(graph.Penalized(scores, graph.Scale(commitment, v.Commitment)), "commitment", commitment)
}
