package export

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/onnxpb"
	"github.com/escell/escell/sdk"
)

func foreignNode(op, output string, inputs ...string) *onnxpb.Node {
	return &onnxpb.Node{OpType: &op, Input: inputs, Output: []string{output}}
}

// foreignSender is laid out as PyTorch lays out Linear and BatchNorm1d, traced on five rows.
func foreignSender() *onnxpb.Model {
	filled := func(name string, x float32) *onnxpb.Tensor {
		return tensorOf(name, ops.Const(ops.Float, []float32{x, x}, 2))
	}
	return &onnxpb.Model{OpsetImport: []*onnxpb.OperatorSet{{Version: new(int64(20))}}, Graph: &onnxpb.Graph{
		Input:  []*onnxpb.ValueInfo{valueInfo("x", ops.Input("x", ops.Float, 5, 3))},
		Output: []*onnxpb.ValueInfo{valueInfo("y", ops.Input("y", ops.Float, 5, 2))},
		Initializer: []*onnxpb.Tensor{
			tensorOf("w", ops.Const(ops.Float, []float32{1, 2, 3, 4, 5, 6}, 3, 2)), filled("zeros", 0), filled("ones", 1),
			tensorOf("half", ops.Scalar(0.5)), tensorOf("shape", ops.Const(ops.Index, []float32{5, -1}, 2)),
		},
		Node: []*onnxpb.Node{
			foreignNode("Gemm", "a", "x", "w", "zeros"), foreignNode("BatchNormalization", "b", "a", "ones", "zeros", "zeros", "ones"),
			foreignNode("Mul", "c", "b", "half"), foreignNode("Reshape", "y", "c", "shape"),
		},
	}}
}

func weightsOf(t *testing.T, dir string, model *onnxpb.Model) (names []string, err error) {
	data, _ := proto.Marshal(model)
	path := filepath.Join(dir, "net.onnx")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	agent, err := ReadAgent(path)
	if err != nil {
		return nil, err
	}
	f, err := sdk.DescribeSender(agent, sdk.Spec{Seen: sdk.Item{Shape: []int{3}}, Symbols: 2})
	for _, n := range ops.Sorted(ops.FunctionOf(f).Outputs...) {
		if n.Is("Param") {
			names = append(names, n.Name)
		}
	}
	slices.Sort(names)
	return names, err
}

func TestOnlyWeightsAreTrainedAndNoneAreTiedByAccident(t *testing.T) {
	got, err := weightsOf(t, t.TempDir(), foreignSender())
	if want := []string{"b.running_mean", "b.running_var", "ones@b", "w", "zeros@a", "zeros@b"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("the weights are %v (%v), want %v", got, err, want)
	}
}

func TestWeightsInAnotherFile(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "net.data"), raw(make([]float32, 7)), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, where := range map[string][2]string{
		"": {"net.data", "4"}, "cut short": {"net.data", "8"}, "beside it": {"gone.data", "0"}, "outside its folder": {"../net.data", "0"},
	} {
		model := foreignSender()
		w := model.Graph.Initializer[0]
		w.RawData, w.DataLocation = nil, new(int32(1))
		for key, text := range map[string]string{"location": where[0], "offset": where[1], "length": "24"} {
			w.ExternalData = append(w.ExternalData, &onnxpb.Entry{Key: &key, Value: &text})
		}
		if _, err := weightsOf(t, dir, model); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("with %v, got %v, want %q", where, err, want)
		}
	}
}
