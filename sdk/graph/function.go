package graph

import (
	"slices"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
)

// Function is a graph with ordered inputs and named outputs, such as a trained sender.
type Function ops.FunctionHandle

func wrapFunction(f *ops.Function) Function { return Function(ops.WrapFunction(f)) }

// NewFunction returns a function of the given inputs. [Function.With] gives it outputs.
func NewFunction(inputs ...Value) Function {
	return wrapFunction(&ops.Function{Inputs: ops.NodesOf(inputs)})
}

// With returns a copy in which the named output is added or replaced.
func (f Function) With(name string, output Value) Function {
	return wrapFunction(ops.FunctionOf(f).With(name, ops.NodeOf(output)))
}

// Only returns the function that computes just the named outputs, in that order.
func (f Function) Only(names ...string) Function {
	return wrapFunction(ops.FunctionOf(f).Only(names...))
}

// Inputs returns the function's inputs.
func (f Function) Inputs() []Value {
	var values []Value
	for _, n := range ops.FunctionOf(f).Inputs {
		values = append(values, valueOf(n))
	}
	return values
}

// Names returns the names of the outputs.
func (f Function) Names() []string { return slices.Clone(ops.FunctionOf(f).Names) }

// Output returns the named output.
func (f Function) Output(name string) Value { return valueOf(ops.FunctionOf(f).Only(name).Outputs[0]) }

// Apply returns the named output for other arguments.
func (f Function) Apply(name string, args ...Value) Value {
	outputs, err := ops.FunctionOf(f).Only(name).Apply(ops.NodesOf(args), nil)
	if err != nil {
		return valueOf(ops.Fail(err))
	}
	return valueOf(outputs[0])
}

// Err returns the first mistake in the function, or nil.
func (f Function) Err() error { return ops.FunctionOf(f).Err() }

// Run compiles the function and returns one output for the rows of the inputs. To run it more than once,
// or with candidates, use [Function.Compile].
func (f Function) Run(output string, inputs ...[]float32) ([]float32, error) {
	runner, err := f.Only(output).Compile(0)
	if err != nil {
		return nil, err
	}
	outputs, err := runner.Run(inputs...)
	if err != nil {
		return nil, err
	}
	return outputs[0], nil
}

// Runner applies a trained function to any number of rows. It is safe for concurrent use.
type Runner struct{ runner *engine.Runner }

// Compile readies a function that has no trainable weights left, and whose inputs and outputs all start
// with the axis [N]. Candidates is the size of the axis [K], if there is one.
func (f Function) Compile(candidates int) (*Runner, error) {
	runner, err := engine.NewRunner(ops.FunctionOf(f), candidates)
	if err != nil {
		return nil, err
	}
	return &Runner{runner}, nil
}

// Run returns every output for the rows of the inputs, on the calling goroutine.
// Indices are passed and returned as float32.
func (r *Runner) Run(inputs ...[]float32) ([][]float32, error) { return r.runner.Run(1, inputs...) }
