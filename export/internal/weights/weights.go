// Package weights works out which tensors of an ONNX file are a module's trainable weights, and which of those
// are the same weights. The format says neither. Exporters store constants beside the weights, fold operations on
// weights into new tensors, and merge any tensors whose values are equal.
package weights

import (
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell/export/internal/convert"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/onnxpb"
)

// use is one input of a node that reads a stored tensor of floats.
type use struct {
	node *onnxpb.Node
	slot int
	// alias is the name by which the node reads the tensor. It differs from name if an Identity lies between.
	alias, name string
	tensor      *ops.Node
}

// uniform reports whether all the values are equal. Such a tensor may have been merged with any other.
func (u use) uniform() bool { return slices.Min(u.tensor.Data) == slices.Max(u.tensor.Data) }

// private returns a name that no other use has.
func (u use) private() string { return fmt.Sprintf("%s@%s", u.alias, u.node.Output[0]) }

// label returns the name of the Param for a weight whose first use this is. Checkpoints store these names.
func (u use) label() string {
	if u.uniform() {
		return u.private()
	}
	return u.alias
}

// firstSetting holds, for some ops, the first input that is a setting or a statistic and is never trained.
var firstSetting = map[string]int{"BatchNormalization": 3, "Clip": 1, "Dropout": 1, "OneHot": 1, "Pad": 1, "Range": 0, "Resize": 1}

// Extract makes each node that reads a trainable tensor read a new value, and returns those values by name.
func Extract(model *onnxpb.Model) map[string]*ops.Node {
	g := model.Graph
	tensors := map[string]*ops.Node{}
	for _, t := range g.Initializer {
		if n := convert.Tensor(t); n.Err == nil && n.Type == ops.Float {
			tensors[t.GetName()] = n
		}
	}
	r := registry{graph: g, values: map[string]*ops.Node{}, params: map[string]*ops.Node{}, labels: map[string]bool{}}
	identify, program := unknownExporter, readProgram(g, tensors)
	if program != nil {
		program.unmergeLayers(g)
		program.unmergeAttention(g)
		identify = program.identify
	} else if slices.ContainsFunc(g.Node, func(n *onnxpb.Node) bool { return strings.HasPrefix(n.GetName(), "/") }) && model.GetProducerName() == "pytorch" {
		identify = newTrace(g, tensors).identify
	}
	merged := map[string]string{}
	for _, node := range convert.Nodes(g) {
		for slot, alias := range node.Input {
			name := alias
			if merged[alias] != "" {
				name = merged[alias]
			}
			first, hasSettings := firstSetting[node.GetOpType()]
			switch tensor := tensors[name]; {
			case tensor == nil || len(node.Output) == 0 || hasSettings && slot >= first:
			case node.GetOpType() == "Identity":
				merged[node.Output[0]] = name
			case slices.Min(tensor.Data) > -1e30: // Such a number belongs to a mask.
				u := use{node, slot, alias, name, tensor}
				weight := identify(u)
				if whole := tensors[weight]; whole != nil && whole != tensor && r.params[weight] == nil {
					r.add(weight, weight, whole) // The tensor was folded from this one.
				}
				if weight != "" {
					node.Input[slot] = r.add(weight, u.label(), tensor)
				}
			}
		}
	}
	if program != nil {
		program.restore(r)
	}
	return r.values
}

// unknownExporter trains every tensor that has an axis. Layers that start as all zeros or all ones are not tied.
func unknownExporter(u use) string {
	if len(u.tensor.Shape) == 0 || u.node.GetOpType() == "Pow" || len(u.tensor.Data) == 1 && strings.HasPrefix(u.name, "val_") {
		return ""
	}
	return u.label()
}

// registry makes one Param for each weight.
type registry struct {
	graph          *onnxpb.Graph
	values, params map[string]*ops.Node
	labels         map[string]bool // the names of the Params
}

// add returns the name of a value that holds the tensor as the named weight. An exporter may store a weight as it
// is, transposed, reshaped and broadcast. Any other tensor under the same name is another part of that weight, and trains by itself.
func (r registry) add(name, label string, tensor *ops.Node) string {
	var value *ops.Node
	for part := name; value == nil; part += "'" {
		switch param := r.params[part]; {
		case param == nil:
			for next := part; r.labels[label]; next += "'" {
				label = next
			}
			value = ops.Param(label, tensor.Data, 0, tensor.Shape...)
			r.params[part], r.labels[label] = value, true
		case slices.Equal(param.Data, tensor.Data) && slices.Equal(param.Shape, tensor.Shape):
			value = param
		case isTransposed(param, tensor):
			value = ops.Apply("Transpose", ops.Attrs{"perm": {1, 0}}, param)
		case slices.Equal(param.Data, tensor.Data):
			value = ops.Apply("Reshape", ops.Attrs{"shape": tensor.Shape}, param)
		case isRepeated(param, tensor):
			value = ops.Apply("Expand", ops.Attrs{"shape": tensor.Shape}, param)
		}
	}
	return r.bind(value)
}

func (r registry) bind(value *ops.Node) string {
	key := fmt.Sprint("escell.weight.", len(r.values))
	r.values[key] = value
	return key
}

func isTransposed(a, b *ops.Node) bool {
	if len(a.Shape) != 2 || !slices.Equal(b.Shape, ops.Shape{a.Shape[1], a.Shape[0]}) {
		return false
	}
	rows, columns := a.Shape[0], a.Shape[1]
	for i, x := range a.Data {
		if b.Data[i%columns*rows+i/columns] != x {
			return false
		}
	}
	return true
}

// isRepeated reports whether b is a under further leading axes.
func isRepeated(a, b *ops.Node) bool {
	extra := len(b.Shape) - len(a.Shape)
	return extra > 0 && slices.Equal(a.Shape, b.Shape[extra:]) && slices.Equal(slices.Repeat(a.Data, b.Shape[:extra].Size()), b.Data)
}
