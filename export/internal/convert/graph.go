package convert

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/onnxpb"
)

// Graph returns the outputs of an ONNX graph, given its inputs by name. The given values may also stand in for
// initialisers, as trainable weights do.
func Graph(g *onnxpb.Graph, given map[string]*ops.Node, training bool) ([]*ops.Node, error) {
	return reader{maps.Clone(given), map[string][]*ops.Node{}, training}.read(g)
}

// Nodes returns the nodes of a graph, with those of its branches.
func Nodes(g *onnxpb.Graph) (nodes []*onnxpb.Node) {
	for _, node := range g.GetNode() {
		nodes = append(nodes, node)
		for _, attr := range node.Attribute {
			nodes = append(nodes, Nodes(attr.G)...)
		}
	}
	return nodes
}

type reader struct {
	values map[string]*ops.Node
	// sequences holds the parts of each result of SplitToSequence.
	sequences map[string][]*ops.Node
	training  bool
}

func (r reader) read(g *onnxpb.Graph) (outputs []*ops.Node, err error) {
	for _, t := range g.Initializer {
		if r.values[t.GetName()] == nil {
			r.values[t.GetName()] = Tensor(t)
		}
	}
	for _, node := range g.Node {
		if len(node.Output) == 0 {
			continue
		}
		made := r.build(node)
		for i, name := range node.Output {
			if i >= len(made) {
				r.values[name] = ops.Failf("escell does not compute output %d of %s", i+1, node.GetOpType())
			} else if r.values[name] = made[i]; made[i].Err != nil {
				return nil, fmt.Errorf("node %q: %w", name, made[i].Err)
			}
		}
	}
	for _, info := range g.Output {
		n := r.find(info.GetName())
		if n.Err != nil {
			return nil, n.Err
		}
		outputs = append(outputs, n)
	}
	return outputs, nil
}

func (r reader) build(node *onnxpb.Node) []*ops.Node {
	c := Call{Op: node.GetOpType(), Attrs: attributes(node), Outputs: node.Output, Training: r.training}
	for _, name := range node.Input {
		var in *ops.Node
		if name != "" {
			in = r.find(name)
		}
		c.In = append(c.In, in)
	}
	switch c.Op {
	case "If":
		outputs, err := r.branch(c)
		if err != nil {
			return []*ops.Node{ops.Fail(err)}
		}
		return outputs
	case "SplitToSequence":
		r.sequences[node.Output[0]] = c.Build()
		return r.sequences[node.Output[0]]
	case "SequenceAt":
		if at, _ := c.list("", 1); len(at) == 1 {
			if parts := r.sequences[node.Input[0]]; at[0] >= -len(parts) && at[0] < len(parts) {
				return parts[axisOf(at[0], len(parts)):]
			}
		}
		return []*ops.Node{ops.Failf("SequenceAt needs a constant position in the result of SplitToSequence")}
	}
	return c.Build()
}

// branch reads the side of an If that its condition picks. PyTorch writes one where it does not know a size.
func (r reader) branch(c Call) ([]*ops.Node, error) {
	condition, _ := c.constant(0)
	if len(condition) != 1 {
		return nil, errors.New("the condition of an If must not depend on the data; use torch.where")
	}
	side := "then_branch"
	if condition[0] == 0 {
		side = "else_branch"
	}
	g, _ := c.Attrs[side].(*onnxpb.Graph)
	if g == nil {
		return nil, fmt.Errorf("an If has no %s", side)
	}
	return r.read(g)
}

func (r reader) find(name string) *ops.Node {
	if n := r.values[name]; n != nil {
		return n
	}
	return ops.Failf("the value %q is used before it is made", name)
}

func attributes(node *onnxpb.Node) map[string]any {
	attrs := map[string]any{}
	for _, a := range node.Attribute {
		var given any
		switch a.GetType() {
		case onnxpb.Attribute_INT:
			given = a.GetI()
		case onnxpb.Attribute_INTS:
			given = a.Ints
		case onnxpb.Attribute_FLOAT:
			given = a.GetF()
		case onnxpb.Attribute_FLOATS:
			given = a.Floats
		case onnxpb.Attribute_STRING:
			given = string(a.S)
		case onnxpb.Attribute_STRINGS:
			var words []string
			for _, word := range a.Strings {
				words = append(words, string(word))
			}
			given = words
		case onnxpb.Attribute_TENSOR:
			given = Tensor(a.GetT())
		case onnxpb.Attribute_GRAPH:
			given = a.G
		}
		attrs[a.GetName()] = given
	}
	return attrs
}

// empty stands for any tensor without elements, such as the shape of a scalar. The op table has no such value,
// so this node is known by its address, and an op that takes it sees an input that is left out.
var empty = ops.Const(ops.Index, []float32{0}, 1)

// ONNX's numbers for the element types that are read beside escell's own.
const int32Type, doubleType = 6, 11

// Tensor returns a stored tensor as a constant.
func Tensor(t *onnxpb.Tensor) *ops.Node {
	if t.GetDataLocation() != 0 {
		return ops.Failf("the weights %q are in a separate file; save the model as one file", t.GetName())
	}
	var data []float32
	switch ops.Type(t.GetDataType()) {
	case ops.Float:
		data = unpack(t.FloatData, t.RawData)
	case doubleType:
		data = numbers.As[float32](unpack(t.DoubleData, t.RawData))
	case ops.Index:
		data = numbers.As[float32](unpack(t.Int64Data, t.RawData))
	case int32Type:
		data = numbers.As[float32](unpack(t.Int32Data, t.RawData))
	case ops.Bool:
		data = append(numbers.As[float32](t.Int32Data), numbers.As[float32](t.RawData)...)
	default:
		return ops.Failf("the weights %q are not float32, float64, int32, int64 or bool", t.GetName())
	}
	if len(data) == 0 && len(t.Dims) == 1 && t.Dims[0] == 0 {
		return empty
	}
	return ops.Const(TypeOf(int(t.GetDataType())), data, numbers.As[int](t.Dims)...)
}

// TypeOf returns the type in which escell computes with one of ONNX's.
func TypeOf(onnx int) ops.Type {
	switch onnx {
	case 2, 3, 4, 5, int32Type, 12, 13: // the other integers
		return ops.Index
	case 10, doubleType, 16: // the other floats
		return ops.Float
	}
	return ops.Type(onnx)
}

func unpack[T float32 | float64 | int32 | int64](listed []T, raw []byte) []T {
	if len(raw) == 0 {
		return listed
	}
	values := make([]T, len(raw)/binary.Size(T(0)))
	_, _ = binary.Decode(raw, binary.LittleEndian, values) // raw is long enough.
	return values
}
