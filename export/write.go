package export

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/onnxpb"
	"github.com/escell/escell/sdk/graph"
)

// Model is the content of an ONNX file.
type Model struct {
	Function graph.Function
	Metadata map[string]string
}

const irVersion, opset = 7, 13

// Marshal returns the ONNX file of a trained function. The same model always gives the same bytes.
func Marshal(m Model) ([]byte, error) {
	f := ops.FunctionOf(m.Function)
	outputs, err := f.Apply(f.Inputs, nil)
	if err != nil {
		return nil, err
	}
	w := writer{graph: &onnxpb.Graph{Name: new("escell")}, names: map[*ops.Node]string{}}
	for _, in := range f.Inputs {
		w.names[in] = in.Name
		w.graph.Input = append(w.graph.Input, valueInfo(in.Name, in))
	}
	for i, name := range f.Names {
		if w.names[outputs[i]] != "" || outputs[i].Is("Const") {
			outputs[i] = ops.Apply("Identity", nil, outputs[i])
		}
		w.names[outputs[i]] = name
		w.graph.Output = append(w.graph.Output, valueInfo(name, outputs[i]))
	}
	for i, n := range ops.Sorted(outputs...) {
		if w.names[n] == "" {
			w.names[n] = fmt.Sprintf("%s_%d", n.Op.Name, i)
		}
		if err := w.add(n); err != nil {
			return nil, err
		}
	}
	model := &onnxpb.Model{
		IrVersion: new(int64(irVersion)), ProducerName: new("escell"), Graph: w.graph,
		OpsetImport: []*onnxpb.OperatorSet{{Domain: new(""), Version: new(int64(max(opset, w.opset)))}},
	}
	for _, key := range slices.Sorted(maps.Keys(m.Metadata)) {
		model.MetadataProps = append(model.MetadataProps, &onnxpb.Entry{Key: new(key), Value: new(m.Metadata[key])})
	}
	return marshalWithChecksum(model)
}

type writer struct {
	graph *onnxpb.Graph
	names map[*ops.Node]string
	opset int // the latest that an op has needed
}

func (w *writer) add(n *ops.Node) error {
	name := w.names[n]
	switch {
	case n.Is("Input"):
		return nil
	case n.Is("Const"):
		w.graph.Initializer = append(w.graph.Initializer, tensorOf(name, n))
		return nil
	case n.Is("Param") || n.Op.Role != ops.ONNX:
		return fmt.Errorf("%s %s exists only during training, and cannot be exported", n.Op.Name, n.Name)
	}
	node := &onnxpb.Node{Name: new(name), OpType: new(n.Op.Name), Output: []string{name}}
	for _, in := range n.In {
		node.Input = append(node.Input, w.names[in])
	}
	w.opset = max(w.opset, n.Op.Opset)
	for _, key := range slices.Sorted(maps.Keys(n.Op.Words)) {
		node.Attribute = append(node.Attribute, &onnxpb.Attribute{Name: new(key), Type: onnxpb.Attribute_STRING.Enum(), S: []byte(n.Op.Words[key])})
	}
	for _, attr := range n.Op.Attrs {
		values := numbers.As[int64](n.Attrs[attr.Name])
		switch {
		case len(values) == 0 && attr.Default != nil: // The default needs no mention.
		case attr.Form == ops.IntAttr:
			node.Attribute = append(node.Attribute, &onnxpb.Attribute{Name: new(attr.Name), Type: onnxpb.Attribute_INT.Enum(), I: &values[0]})
		case attr.Form == ops.ListAttr:
			node.Attribute = append(node.Attribute, &onnxpb.Attribute{Name: new(attr.Name), Type: onnxpb.Attribute_INTS.Enum(), Ints: values})
		default:
			input := name + "_" + attr.Name
			node.Input = append(node.Input, input)
			w.graph.Initializer = append(w.graph.Initializer, &onnxpb.Tensor{
				Name: &input, DataType: new(int32(ops.Index)), Dims: []int64{int64(len(values))}, RawData: raw(values),
			})
		}
	}
	w.graph.Node = append(w.graph.Node, node)
	return nil
}

func tensorOf(name string, n *ops.Node) *onnxpb.Tensor {
	t := &onnxpb.Tensor{Name: &name, DataType: new(int32(n.Type)), Dims: numbers.As[int64](n.Shape)}
	switch n.Type {
	case ops.Float:
		t.RawData = raw(n.Data)
	case ops.Index:
		t.RawData = raw(numbers.As[int64](n.Data))
	case ops.Bool:
		t.Int32Data = numbers.As[int32](n.Data) // onnx-go misreads raw booleans.
	}
	return t
}

// raw returns the little-endian bytes of some values. They may share their memory, and are only to be read.
func raw[T float32 | int64](values []T) []byte {
	if len(values) > 0 && !cpu.IsBigEndian {
		return numbers.Bytes(values)
	}
	data, _ := binary.Append([]byte{}, binary.LittleEndian, values) // It fails only for types of no fixed size.
	return data
}

func valueInfo(name string, n *ops.Node) *onnxpb.ValueInfo {
	shape := &onnxpb.Shape{}
	for _, size := range n.Dims() {
		dim := &onnxpb.Dimension{}
		if size > 0 {
			dim.DimValue = new(int64(size))
		} else if size != ops.Free {
			dim.DimParam = new(map[int]string{ops.Batch: "N", ops.Candidates: "K"}[size])
		}
		shape.Dim = append(shape.Dim, dim)
	}
	return &onnxpb.ValueInfo{Name: &name, Type: &onnxpb.Type{TensorType: &onnxpb.TensorType{ElemType: new(int32(n.Type)), Shape: shape}}}
}
