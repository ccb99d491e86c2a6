package export

import (
	"fmt"
	"math"
	"slices"

	"github.com/owulveryck/onnx-go"
	"gorgonia.org/tensor"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/graph"
)

// Check reads an ONNX file back through onnx-go, runs it on some rows, and returns an error unless every
// output agrees with f's. Indices, such as symbols, must be equal. Candidates is the size of the axis K.
func Check(file []byte, f graph.Function, candidates int, inputs ...[]float32) (err error) {
	// onnx-go trusts its input, so the file is read by our own reader first.
	if _, err := Unmarshal(file); err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("onnx-go cannot read the export: %v", cause)
		}
	}()
	function := ops.FunctionOf(f)
	one, err := function.Sized(1, candidates)
	if err != nil {
		return err
	}
	if len(inputs) != len(one.Inputs) || len(inputs) == 0 {
		return fmt.Errorf("the model takes %d inputs and was given %d", len(one.Inputs), len(inputs))
	}
	sized, err := function.Sized(len(inputs[0])/one.Inputs[0].Shape.Size(), candidates)
	if err != nil {
		return err
	}
	backend := NewBackend()
	model := onnx.NewModel(backend)
	if err := model.UnmarshalBinary(file); err != nil {
		return fmt.Errorf("onnx-go cannot read the export: %w", err)
	}
	for i, in := range sized.Inputs {
		var backing any = inputs[i]
		if in.Type == ops.Index {
			backing = numbers.As[int64](inputs[i])
		}
		if err := model.SetInput(i, tensor.New(tensor.WithShape(in.Shape...), tensor.WithBacking(backing))); err != nil {
			return err
		}
	}
	if err := backend.Run(); err != nil {
		return fmt.Errorf("the export does not run in onnx-go: %w", err)
	}
	outputs, err := model.GetOutputTensors()
	if err != nil {
		return err
	}
	return compare(outputs, sized, inputs)
}

// compare returns an error unless a function gives the same outputs for the inputs.
func compare(outputs []tensor.Tensor, f *ops.Function, inputs [][]float32) error {
	trained, err := engine.Compile(f.Outputs, nil, 1)
	if err != nil {
		return err
	}
	for i, in := range f.Inputs {
		copy(trained.Inputs[in.Name], inputs[i])
	}
	if err := trained.RunAll(); err != nil {
		return err
	}
	for i, name := range f.Names {
		typ, got, err := tensorData(outputs[i])
		same := func(a, b float32) bool {
			return a == b || typ == ops.Float && math.Abs(float64(a-b)) <= 1e-4*(1+math.Abs(float64(b)))
		}
		if err != nil || !slices.EqualFunc(got, trained.Outputs[i], same) {
			return fmt.Errorf("the exported %q differs from the trained one, or is not a finite number", name)
		}
	}
	return nil
}
