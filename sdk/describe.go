package sdk

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// DescribeSender asks a sender for its graph and checks its shape. The function takes "seen" and gives "scores".
func DescribeSender(sender Sender, spec Spec) (graph.Function, error) {
	seen := spec.Seen.input("seen", graph.N)
	if spec.Context > 0 {
		seen = spec.Seen.input("seen", graph.N, 1+spec.Context)
	}
	return describe("sender", []graph.Value{seen}, spec.message(graph.N), func() graph.Value {
		scores := sender.Send(spec, seen)
		if spec.Length > 1 && slices.Equal(scores.Shape(), []int{graph.N, spec.Symbols}) {
			return graph.Errorf("it says one symbol, and length is %d; choose a sender of sequences, such as lstm", spec.Length)
		}
		return scores
	})
}

// DescribeReceiver asks a receiver for its graph and checks its shape. The function takes "candidates", or "input"
// or neither if the spec sets Outputs, and then "message". It gives "scores".
func DescribeReceiver(receiver Receiver, spec Spec) (graph.Function, error) {
	message := graph.Input("message", graph.Float, spec.message(graph.N)...)
	inputs, want := []graph.Value{message}, []int{graph.N, cmp.Or(spec.Outputs, graph.K)}
	candidates, given := spec.receiverInput()
	if given {
		inputs = []graph.Value{candidates, message}
	}
	return describe("receiver", inputs, want, func() graph.Value { return receiver.Receive(spec, message, candidates) })
}

func describe(role string, inputs []graph.Value, want []int, build func() graph.Value) (f graph.Function, err error) {
	defer blame(role, &err)
	for _, input := range inputs {
		if err := input.Err(); err != nil {
			return f, fmt.Errorf("the game's spec is wrong: %w", err)
		}
	}
	scores := build()
	f = graph.NewFunction(inputs...).With("scores", scores)
	if err := f.Err(); err != nil {
		return f, err
	}
	if scores.Type() != graph.Float || !slices.Equal(scores.Shape(), want) {
		return f, fmt.Errorf("it returned %v, and the game needs float%s%s", scores, ops.FormatDims(want), ops.NodeOf(scores).Origin())
	}
	return f, nil
}

// blame, when deferred, names the part that an error came from, and turns that part's panic into an error.
func blame(part string, err *error) {
	if cause := recover(); cause != nil {
		*err = ops.Recovered(cause)
	}
	if *err != nil {
		*err = fmt.Errorf("%s: %w", part, *err)
	}
}
