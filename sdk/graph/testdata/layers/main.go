// Layers runs each sequence layer for two steps of plain descent, and prints the weights before and after and the
// first outputs as JSON, for checks/test_research.py to repeat in PyTorch.
package main

import (
	"encoding/json"
	"log"
	"os"
	"slices"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

const rows, length, width, hidden, heads = 5, 4, 12, 70, 3

type result struct {
	Before, After map[string][]float32
	Output        []float32
}

func main() {
	x, layers := graph.Weights("x", 1, rows, length, width), map[string]graph.Value{}
	for name, cell := range map[string]graph.Cell{"rnn": graph.RNN, "gru": graph.GRU, "lstm": graph.LSTM} {
		state := graph.State{Width: hidden}
		var outputs []graph.Value
		for i := range length {
			state = cell("l", graph.Position(x, i), state)
			outputs = append(outputs, state.Hidden)
		}
		layers[name] = graph.Stack(outputs...)
	}
	layers["encoder"] = graph.Transformer("l", x, heads, hidden, nil)
	var past graph.Past
	var outputs []graph.Value
	for i := range length {
		outputs = append(outputs, graph.Transformer("l", graph.Slice(x, 1, i, i+1), heads, hidden, &past))
	}
	layers["decoder"] = graph.Concat(1, outputs...)

	results := map[string]result{}
	for name, y := range layers {
		results[name] = descend(y)
	}
	check(json.NewEncoder(os.Stdout).Encode(results))
}

func descend(y graph.Value) result {
	// Weights of one name must be one node, which in a training is the linker's work.
	named := map[string]*ops.Node{}
	roots, err := ops.Rewrite(ops.NodesOf([]graph.Value{graph.Sum(graph.Softplus(y)), y}), func(n, _ *ops.Node) *ops.Node {
		if n.Is("Param") && named[n.Name] == nil {
			named[n.Name] = n
		}
		return named[n.Name]
	})
	check(err)
	learner, err := engine.NewLearner(roots, engine.Optimizer{Name: "sgd"}, 1, 1)
	check(err)
	weights := func() map[string][]float32 {
		values := map[string][]float32{}
		for _, w := range learner.Weights {
			values[w.Param.Name] = slices.Clone(w.Values)
		}
		return values
	}
	r := result{Before: weights()}
	check(learner.Step(0.01))
	r.Output = slices.Clone(learner.Outputs[1])
	check(learner.Step(0.01))
	r.After = weights()
	return r
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
