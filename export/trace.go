package export

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/export/internal/batching"
	"github.com/escell/escell/export/internal/convert"
	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
)

// sizes gives a number to each of the axes ops.Batch and ops.Candidates.
type sizes map[int]int

func (s sizes) of(dims []int) []int {
	dims = slices.Clone(dims)
	for axis, size := range dims {
		if size < 0 {
			dims[axis] = s[size]
		}
	}
	return dims
}

// trace is an agent's graph for one number of rows and of candidates, in which every size is a plain number.
type trace struct {
	sizes  sizes
	args   []*ops.Node // the game's values, with free axes
	inputs []*ops.Node // what stands for them
	output *ops.Node
	// second is a trace on other sizes, if the file allows any.
	second *trace
}

// trace reads the graph on the sizes that the file fixes, and chooses those that it leaves free.
func (a *Agent) trace(args []*ops.Node) (*trace, error) {
	fixed := sizes{}
	for i, info := range inputsOf(a.graph) {
		for axis, size := range declared(info) {
			if free := args[i].Dims()[axis]; free < 0 && size > 0 {
				fixed[free] = size
			}
		}
	}
	on := func(rows, candidates int) (*trace, error) {
		chosen := sizes{ops.Batch: rows, ops.Candidates: candidates}
		maps.Copy(chosen, fixed)
		return a.traceOn(args, chosen)
	}
	const rows, candidates = 2, 13
	t, err := on(rows, candidates)
	if err == nil {
		t.second, _ = on(rows+1, candidates-2)
		return t, nil
	}
	// The TorchScript exporter leaves some sizes of its example in the graph, even those that it declares free.
	for _, size := range a.smallConstants() {
		for _, example := range []sizes{{ops.Batch: rows, ops.Candidates: size}, {ops.Batch: size, ops.Candidates: candidates}} {
			if t, failure := on(example[ops.Batch], example[ops.Candidates]); failure == nil {
				return t, nil
			}
		}
	}
	return nil, err
}

// smallConstants returns the smallest whole numbers that Constant nodes hold.
func (a *Agent) smallConstants() (found []int) {
	const maxTries = 16
	for _, node := range a.graph.Node {
		if node.GetOpType() != "Constant" || len(node.Attribute) != 1 || node.Attribute[0].T == nil {
			continue
		}
		if n := convert.Tensor(node.Attribute[0].T); n.Type == ops.Index && len(n.Data) <= ops.MaxRank {
			for _, x := range n.Data {
				if x >= 1 && x < ops.MaxIndex {
					found = append(found, int(x))
				}
			}
		}
	}
	found = slices.Compact(slices.Sorted(slices.Values(found)))
	return found[:min(len(found), maxTries)]
}

func (a *Agent) traceOn(args []*ops.Node, s sizes) (*trace, error) {
	t, given := &trace{sizes: s, args: args}, maps.Clone(a.weights)
	for i, info := range inputsOf(a.graph) {
		in := ops.Input(info.GetName(), args[i].Type, s.of(args[i].Dims())...)
		t.inputs, given[info.GetName()] = append(t.inputs, in), in
		if typ := convert.TypeOf(int(info.GetType().GetTensorType().GetElemType())); typ != in.Type {
			given[info.GetName()] = ops.Apply("Cast", ops.Attrs{"to": {int(typ)}}, in)
		}
	}
	outputs, err := convert.Graph(a.graph, given, true)
	if err != nil {
		return nil, err
	}
	t.output = outputs[0]
	return t, nil
}

// gives reports whether the output has the wanted shape. A trace on one row may have squeezed that axis away.
func (t *trace) gives(want []int) bool {
	want = t.sizes.of(want)
	return slices.Equal(t.output.Shape, want) || want[0] == 1 && slices.Equal(t.output.Shape, want[1:])
}

// outputDims returns the shape of the output for an error, with N for its rows.
func (t *trace) outputDims() []int {
	dims := t.output.Dims()
	if len(dims) > 1 && dims[0] == t.sizes[ops.Batch] {
		dims[0] = ops.Batch
	}
	return dims
}

// generalize returns the output for any number of rows and candidates, once it has been seen to agree with the trace.
// Errors about its nodes name the source.
func (t *trace) generalize(want []int, source *ops.Source) (*ops.Node, error) {
	// The arguments may be any values, so the graph is first built on inputs of their shapes.
	f := &ops.Function{}
	for i, in := range t.inputs {
		f.Inputs = append(f.Inputs, ops.Input(in.Name, in.Type, t.args[i].Dims()...))
	}
	scores, err := batching.Generalize(t.output, t.inputs, f.Inputs, want)
	if err != nil {
		return nil, err
	}
	f.Outputs = []*ops.Node{scores}
	if err := cmp.Or(t.second, t).compare(f); err != nil {
		return nil, err
	}
	outputs, err := f.Apply(t.args, func(n, _ *ops.Node) *ops.Node {
		sourced := *n
		sourced.Source = source
		return &sourced
	})
	if err != nil {
		return nil, err
	}
	return outputs[0], nil
}

// compare runs the trace and the general function on random inputs, as they would run after training.
func (t *trace) compare(f *ops.Function) error {
	general, err := f.Apply(t.inputs, nil)
	if err != nil {
		return err
	}
	both, err := ops.Rewrite([]*ops.Node{t.output, general[0]}, func(n, _ *ops.Node) *ops.Node {
		switch {
		case n.Is("Training"):
			return n.In[1]
		case n.Is("Param"):
			return ops.Const(ops.Float, n.Data, n.Shape...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	machine, err := engine.Compile(both, nil, 1)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(0, 0))
	for _, in := range t.inputs {
		for i := range machine.Inputs[in.Name] {
			if in.Type == ops.Float {
				machine.Inputs[in.Name][i] = random.Float32()
			}
		}
	}
	if err := machine.RunAll(); err != nil {
		return err
	}
	var largest float64
	for _, x := range machine.Outputs[0] {
		largest = max(largest, math.Abs(float64(x)))
	}
	if !slices.EqualFunc(machine.Outputs[0], machine.Outputs[1], func(a, b float32) bool { return !(math.Abs(float64(a-b)) > 1e-3*largest+1e-6) }) {
		return errors.New("it depends on the number of rows or candidates, or on their places, as a causal mask or a division by their number does")
	}
	return nil
}
