package ops

import (
	"fmt"
	"slices"

	"github.com/escell/escell/internal/suggest"
)

// Function is a graph with ordered inputs and named outputs.
type Function struct {
	Inputs  []*Node
	Outputs []*Node
	Names   []string // of the outputs
}

// Err returns the first error in the function, such as an input that it uses but does not list.
func (f *Function) Err() error {
	_, err := f.Apply(f.Inputs, nil)
	return err
}

// Output returns the named output, or nil.
func (f *Function) Output(name string) *Node {
	if i := slices.Index(f.Names, name); i >= 0 {
		return f.Outputs[i]
	}
	return nil
}

// With returns a copy in which the named output is added or replaced.
func (f *Function) With(name string, output *Node) *Function {
	out := &Function{f.Inputs, slices.Clone(f.Outputs), slices.Clone(f.Names)}
	if i := slices.Index(f.Names, name); i >= 0 {
		out.Outputs[i] = output
	} else {
		out.Outputs, out.Names = append(out.Outputs, output), append(out.Names, name)
	}
	return out
}

// Only returns the function that computes just the named outputs.
func (f *Function) Only(names ...string) *Function {
	out := &Function{Inputs: f.Inputs, Names: names}
	for _, name := range names {
		n := f.Output(name)
		if n == nil {
			n = Fail(suggest.Unknown("output", name, f.Names))
		}
		out.Outputs = append(out.Outputs, n)
	}
	return out
}

// Apply rebuilds the function on the given arguments and returns its outputs.
// Change, if not nil, may replace any other node on the way, as in Rewrite.
func (f *Function) Apply(args []*Node, change func(n, original *Node) *Node) ([]*Node, error) {
	if len(args) != len(f.Inputs) {
		return nil, fmt.Errorf("the graph takes %d inputs and was given %d", len(f.Inputs), len(args))
	}
	return Rewrite(f.Outputs, func(n, original *Node) *Node {
		if !n.Is("Input") {
			if change == nil {
				return nil
			}
			return change(n, original)
		}
		i := slices.IndexFunc(f.Inputs, func(in *Node) bool { return in.Name == n.Name })
		if i < 0 {
			return Failf("the graph uses an input %q that it was not given", n.Name)
		}
		return args[i]
	})
}

// Sized returns the function with its free axes fixed at n rows and k candidates.
func (f *Function) Sized(n, k int) (*Function, error) {
	sized := &Function{Names: f.Names}
	for _, in := range f.Inputs {
		dims := in.Dims()
		for i, size := range dims {
			if fixed, ok := map[int]int{Batch: n, Candidates: k}[size]; ok {
				dims[i] = fixed
			}
		}
		arg := Input(in.Name, in.Type, dims...)
		if arg.Err != nil {
			return nil, arg.Err
		}
		sized.Inputs = append(sized.Inputs, arg)
	}
	var err error
	sized.Outputs, err = f.Apply(sized.Inputs, nil)
	return sized, err
}
