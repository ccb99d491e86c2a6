// Command plugin-attention serves a sender that reads a cell together with its neighbours, and learns which of them to heed.
//
//	go build ./examples/plugin-attention
//	escell train cells.csv --label phenotype --plugin ./plugin-attention --game classification --sender attention --set neighbours=8 --out run
package main

import (
	"math"

	"github.com/escell/escell/plugins"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

var sender = sdk.SenderEntry("attention", "Attends over a cell's neighbours", Attention{Width: 32})

func main() { plugins.Serve(sender) }

// Attention holds the sender's settings.
type Attention struct {
	Width int `json:"width" help:"the size of a cell's embedding"`
}

// Send implements sdk.Sender. Seen is [N, 1+neighbours, F], with the cell itself first.
func (a Attention) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	if len(seen.Shape()) != 3 {
		return graph.Errorf("attention needs to see a cell's neighbours; add --set neighbours=8")
	}
	all := graph.Hidden("embed", seen, a.Width)
	cell, neighbours := graph.Position(all, 0), graph.Slice(all, 1, 1, all.Dim(1))
	weights := graph.Softmax(graph.Scale(graph.Match(graph.Dense("query", cell, a.Width), neighbours), 1/math.Sqrt(float64(a.Width))))
	around := graph.Sum(graph.Mul(graph.Column(weights), neighbours), 1)
	return graph.Dense("scores", graph.Concat(1, cell, around), spec.Symbols)
}
