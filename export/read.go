package export

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/escell/escell/export/internal/convert"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/onnxpb"
	"github.com/escell/escell/sdk/graph"
)

// ReadFile is [Unmarshal] for a file. Its errors name the file.
func ReadFile(path string) (Model, error) {
	data, err := readModelFile(path)
	if err != nil {
		return Model{}, err
	}
	m, err := Unmarshal(data)
	if err != nil {
		return Model{}, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

const maxFileSize = 2<<30 - 1 // protobuf's own limit

func readModelFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (info.Size() > maxFileSize || !info.Mode().IsRegular()) {
		return nil, fmt.Errorf("%s is not an ONNX model: those are plain files of under 2 GiB", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the model: %w", err)
	}
	return data, nil
}

// Unmarshal reads an ONNX file. A cut or corrupt file, or an op that escell lacks, is an error.
// The first axis of an input may be free, as N, and so may the second, as K.
func Unmarshal(data []byte) (Model, error) {
	file, err := parse(data)
	if err != nil {
		return Model{}, err
	}
	f, inputs := &ops.Function{}, map[string]*ops.Node{}
	for _, info := range inputsOf(file.Graph) {
		in := ops.Input(info.GetName(), ops.Type(info.GetType().GetTensorType().GetElemType()), declared(info)...)
		if in.Err != nil {
			return Model{}, in.Err
		}
		inputs[in.Name], f.Inputs = in, append(f.Inputs, in)
	}
	outputs, err := convert.Graph(file.Graph, inputs, false)
	if err != nil {
		return Model{}, err
	}
	for i, info := range file.Graph.Output {
		f = f.With(info.GetName(), outputs[i])
	}
	if err := f.Err(); err != nil {
		return Model{}, err
	}
	m := Model{Function: graph.Function(ops.WrapFunction(f)), Metadata: entries(file.MetadataProps)}
	delete(m.Metadata, checksumKey)
	return m, nil
}

// parse decodes a file, and refuses one that is not whole or has ops that cannot be read.
func parse(data []byte) (*onnxpb.Model, error) {
	file := new(onnxpb.Model)
	if err := proto.Unmarshal(data, file); err != nil || len(file.GetGraph().GetOutput()) == 0 || len(file.OpsetImport) == 0 {
		return nil, errors.New("it is not an ONNX model, or it is cut short")
	}
	if err := verifyChecksum(data); err != nil {
		return nil, err
	}
	nodes := convert.Nodes(file.Graph)
	if len(nodes) > ops.MaxNodes {
		return nil, fmt.Errorf("the graph has %d nodes; the limit is %d", len(nodes), ops.MaxNodes)
	}
	for _, set := range file.OpsetImport {
		if standard(set.GetDomain()) && set.GetVersion() < opset {
			return nil, fmt.Errorf("it uses opset %d; export it again with opset %d or later", set.GetVersion(), opset)
		}
	}
	if err := checkOrder(file.Graph.Node); err != nil {
		return nil, err
	}
	var unsupported []string
	for _, node := range nodes {
		if !standard(node.GetDomain()) {
			unsupported = append(unsupported, node.GetDomain()+"."+node.GetOpType())
		} else if !convert.Known(node.GetOpType()) {
			unsupported = append(unsupported, node.GetOpType())
		}
	}
	slices.Sort(unsupported)
	switch target := entries(file.MetadataProps)[onnxpb.TargetKey]; {
	case unsupported == nil:
		return file, nil
	case target != "":
		return nil, fmt.Errorf("it was rewritten for %.40s; give escell the run's own sender.onnx", target)
	}
	return nil, fmt.Errorf("escell has no op %.300s; write that step with other operations", strings.Join(slices.Compact(unsupported), ", "))
}

// checkOrder refuses a value that is made twice, or after it is used. A graph that passes has no cycle.
func checkOrder(nodes []*onnxpb.Node) error {
	seen := map[string]bool{}
	for _, node := range nodes {
		for _, name := range node.Input {
			seen[name] = true
		}
		for _, name := range node.Output {
			if name != "" && seen[name] {
				return fmt.Errorf("the value %q is made twice, or used before it is made", name)
			}
			seen[name] = true
		}
	}
	return nil
}

func standard(domain string) bool { return domain == "" || domain == "ai.onnx" }

func entries(list []*onnxpb.Entry) map[string]string {
	all := map[string]string{}
	for _, entry := range list {
		all[entry.GetKey()] = entry.GetValue()
	}
	return all
}

// inputsOf leaves out the initialisers, which some programs also list as inputs.
func inputsOf(g *onnxpb.Graph) []*onnxpb.ValueInfo {
	stored := map[string]bool{}
	for _, t := range g.Initializer {
		stored[t.GetName()] = true
	}
	return slices.DeleteFunc(slices.Clone(g.Input), func(info *onnxpb.ValueInfo) bool { return stored[info.GetName()] })
}

// declared returns the sizes of a value, with N and K for the first two axes if they are free.
func declared(info *onnxpb.ValueInfo) (dims []int) {
	for axis, dim := range info.GetType().GetTensorType().GetShape().GetDim() {
		size := []int{ops.Batch, ops.Candidates, ops.Free}[min(axis, 2)]
		if dim.DimValue != nil {
			size = int(max(dim.GetDimValue(), 0))
		}
		dims = append(dims, size)
	}
	return dims
}
