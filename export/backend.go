package export

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/owulveryck/onnx-go"
	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gorgonia.org/tensor"

	"github.com/escell/escell/export/internal/convert"
	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
)

// Backend runs onnx-go models on escell's engine. Unlike onnx-go's stock backend, it has every op that
// escell exports, and each run may have another batch size. It is for one goroutine at a time.
type Backend struct {
	*simple.WeightedDirectedGraph
	steps   []*backendNode // those made by an op, in the file's order
	loading bool           // tensors that arrive now are the file's, not the caller's
	fed     bool           // the caller has set an input

	machine *engine.Machine
	inputs  []*backendNode
	outputs []*backendNode
}

var _ onnx.Backend = (*Backend)(nil)

// NewBackend returns a backend to pass to onnx.NewModel.
func NewBackend() *Backend {
	return &Backend{WeightedDirectedGraph: simple.NewWeightedDirectedGraph(0, 0), loading: true}
}

type backendNode struct {
	gonum.Node
	backend  *Backend
	name     string
	tensor   tensor.Tensor
	declared bool // the file lists it as an input or an output
	fed      bool // the caller has set it
	op       onnx.Operation
	in       []*backendNode
}

func (n *backendNode) SetName(name string)      { n.name = name }
func (n *backendNode) GetName() string          { return n.name }
func (n *backendNode) GetTensor() tensor.Tensor { return n.tensor }

func (n *backendNode) SetTensor(t tensor.Tensor) error {
	b := n.backend
	if !b.loading && (!n.fed || t == nil || !slices.Equal(n.tensor.Shape(), t.Shape())) {
		b.machine = nil
	}
	n.tensor, n.declared, n.fed = t, b.loading || n.declared, !b.loading && t != nil
	b.fed = b.fed || n.fed
	return nil
}

// NewNode implements onnx.Backend.
func (b *Backend) NewNode() gonum.Node {
	return &backendNode{Node: b.WeightedDirectedGraph.NewNode(), backend: b}
}

// SetWeightedEdge implements onnx.Backend. The weight is the input's place, and one value may fill several.
func (b *Backend) SetWeightedEdge(e gonum.WeightedEdge) {
	from, isOurs := e.From().(*backendNode)
	if to, alsoOurs := e.To().(*backendNode); isOurs && alsoOurs && from != to {
		from.in = append(from.in, to)
		b.WeightedDirectedGraph.SetWeightedEdge(e)
	}
}

// ApplyOperation implements onnx.Backend.
func (b *Backend) ApplyOperation(op onnx.Operation, nodes ...gonum.Node) error {
	b.loading = false // onnx-go has set all the file's tensors by now.
	if len(nodes) == 1 {
		if n, ok := nodes[0].(*backendNode); ok {
			n.op, b.steps = op, append(b.steps, n)
			return nil
		}
	}
	return fmt.Errorf("escell has no op %s with %d outputs", op.Name, len(nodes))
}

// Run computes the outputs from the inputs that were set on the model.
func (b *Backend) Run() error {
	if b.machine == nil {
		if err := b.compile(); err != nil {
			return err
		}
	}
	for _, n := range b.inputs {
		_, data, err := tensorData(n.tensor)
		if err != nil {
			return fmt.Errorf("input %q: %w", n.name, err)
		}
		copy(b.machine.Inputs[n.name], data)
	}
	if err := b.machine.RunAll(); err != nil {
		return err
	}
	for i, n := range b.outputs {
		var backing any = slices.Clone(b.machine.Outputs[i])
		if n.tensor.Dtype() == tensor.Int64 {
			backing = numbers.As[int64](b.machine.Outputs[i])
		}
		n.tensor = tensor.New(tensor.WithShape(n.tensor.Shape()...), tensor.WithBacking(backing))
	}
	return nil
}

func (b *Backend) compile() (err error) {
	if !b.fed {
		return errors.New("read a model into the backend and call its SetInput before Run")
	}
	b.inputs, b.outputs = nil, nil
	values := map[*backendNode]*ops.Node{}
	var outputs []*ops.Node
	for _, step := range b.steps {
		c := convert.Call{Op: step.op.Name, Attrs: maps.Clone(step.op.Attributes), Outputs: []string{step.name}}
		for _, source := range step.in {
			// onnx-go makes up an input for a node that has none, and one without a name for each that is left out.
			if values[source] == nil && source.name != "" && c.Op != "Constant" {
				values[source] = b.leaf(source)
			}
			c.In = append(c.In, values[source])
		}
		if t, ok := c.Attrs["value"].(tensor.Tensor); ok {
			c.Attrs["value"] = b.leaf(&backendNode{name: step.name, tensor: t})
		}
		n := c.Build()[0]
		if values[step] = n; n.Err != nil {
			return fmt.Errorf("node %q: %w", step.name, n.Err)
		}
		if step.declared {
			dtype := map[bool]tensor.Dtype{true: tensor.Int64, false: tensor.Float32}[n.Type == ops.Index]
			step.tensor = tensor.New(tensor.WithShape(n.Shape...), tensor.Of(dtype))
			b.outputs, outputs = append(b.outputs, step), append(outputs, n)
		}
	}
	b.machine, err = engine.Compile(outputs, nil, 1)
	return err
}

func (b *Backend) leaf(n *backendNode) *ops.Node {
	typ, data, err := tensorData(n.tensor)
	switch {
	case err != nil:
		return ops.Failf("%q: %w", n.name, err)
	case n.fed:
		b.inputs = append(b.inputs, n)
		return ops.Input(n.name, typ, n.tensor.Shape()...)
	}
	return ops.Const(typ, data, n.tensor.Shape()...)
}

func tensorData(t tensor.Tensor) (ops.Type, []float32, error) {
	if t == nil {
		return 0, nil, errors.New("it has no value")
	}
	switch data := tensor.Materialize(t).Data().(type) {
	case []float32:
		return ops.Float, data, nil
	case float32:
		return ops.Float, []float32{data}, nil
	case []int64:
		return ops.Index, numbers.As[float32](data), nil
	case int64:
		return ops.Index, []float32{float32(data)}, nil
	case []bool:
		return ops.Bool, boolsToFloats(data...), nil
	case bool:
		return ops.Bool, boolsToFloats(data), nil
	}
	return 0, nil, fmt.Errorf("its type is %v, not float32, int64 or bool", t.Dtype())
}

func boolsToFloats(values ...bool) []float32 {
	ones := make([]float32, len(values))
	for i, value := range values {
		if value {
			ones[i] = 1
		}
	}
	return ones
}
