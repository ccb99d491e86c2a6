// Command plugin-gorgonia serves a sender and a receiver that are written with Gorgonia's own API.
//
//	go build ./examples/plugin-gorgonia
//	escell train cells.csv --label Phenotype --plugin ./plugin-gorgonia --sender gorgonia --receiver gorgonia --out run
//	go test ./examples/plugin-gorgonia -bench .     # a step on escell's engine, and on stock Gorgonia
package main

import (
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/escell/escell/plugins"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

var parts = []sdk.Entry{
	sdk.SenderEntry("gorgonia", "One hidden layer, written with Gorgonia", Agent{Hidden: 64}),
	sdk.ReceiverEntry("gorgonia", "Matches the message with each candidate, written with Gorgonia", Agent{Hidden: 64}),
}

func main() { plugins.Serve(parts...) }

// Agent is both a sender and a receiver.
type Agent struct {
	Hidden int `json:"hidden" help:"the width of the hidden layer"`
}

// Send implements sdk.Sender.
func (a Agent) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	return graph.Gorgonia(func(_ *G.ExprGraph, in G.Nodes) (*G.Node, error) {
		return a.send(in[0], spec.Symbols), nil
	}, graph.Flatten(seen, 1))
}

// Receive implements sdk.Receiver.
func (a Agent) Receive(_ sdk.Spec, message, candidates graph.Value) graph.Value {
	return graph.Gorgonia(func(_ *G.ExprGraph, in G.Nodes) (*G.Node, error) {
		return a.receive(in[0], in[1])
	}, message, candidates)
}

// The rest is plain Gorgonia, and runs on its own machines too.

func (a Agent) send(seen *G.Node, symbols int) *G.Node {
	return dense("scores", G.Must(G.Rectify(dense("hidden", seen, a.Hidden))), symbols)
}

func (a Agent) receive(message, candidates *G.Node) (*G.Node, error) {
	n, k := candidates.Shape()[0], candidates.Shape()[1]
	keys := G.Must(G.Rectify(dense("keys", G.Must(G.Reshape(candidates, tensor.Shape{n * k, -1})), a.Hidden)))
	query := G.Must(G.Reshape(dense("query", message, a.Hidden), tensor.Shape{n, a.Hidden, 1}))
	return G.Reshape(G.Must(G.BatchedMatMul(G.Must(G.Reshape(keys, tensor.Shape{n, k, a.Hidden})), query)), tensor.Shape{n, k})
}

func dense(name string, x *G.Node, width int) *G.Node {
	w := G.NewMatrix(x.Graph(), x.Dtype(), G.WithShape(x.Shape()[1], width), G.WithName(name+".weight"), G.WithInit(G.GlorotN(1)))
	b := G.NewMatrix(x.Graph(), x.Dtype(), G.WithShape(1, width), G.WithName(name+".bias"), G.WithInit(G.Zeroes()))
	return G.Must(G.BroadcastAdd(G.Must(G.Mul(x, w)), b, nil, []byte{0}))
}
