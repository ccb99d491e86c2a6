package sdk_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

func TestASenderThatMixesItsBatchIsRefused(t *testing.T) {
	attend := func(x graph.Value) graph.Value {
		return graph.MatMul(graph.Softmax(graph.MatMul(x, graph.Transpose(x, 1, 0))), x)
	}
	for name, c := range map[string]struct {
		mix     func(graph.Value) graph.Value
		refused bool
	}{
		"centred":   {func(x graph.Value) graph.Value { return graph.Sub(x, graph.Scale(graph.Sum(x, 0), 1.0/8)) }, true},
		"attention": {attend, true},
		"behind a gate that starts shut": {func(x graph.Value) graph.Value {
			return graph.Add(x, graph.Mul(graph.Weights("gate", 0, 4), graph.Sum(x, 0)))
		}, true},
		"only in training":    {func(x graph.Value) graph.Value { return graph.Training(attend(x), x) }, false},
		"batch normalisation": {func(x graph.Value) graph.Value { return graph.BatchNorm("norm", x) }, false},
	} {
		job := cornersJob()
		job.Training.Steps, job.Sender = 2, senderFunc(func(spec sdk.Spec, seen graph.Value) graph.Value {
			return graph.Dense("out", c.mix(seen), spec.Symbols)
		})
		if _, err := sdk.Train(t.Context(), job); (err != nil) != c.refused || c.refused && !strings.Contains(fmt.Sprint(err), "other cells in its batch") {
			t.Errorf("%s: got %v; want it refused: %v", name, err, c.refused)
		}
	}
}
