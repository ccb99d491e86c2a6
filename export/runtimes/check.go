package runtimes

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/owulveryck/onnx-go"
	"github.com/owulveryck/onnx-go/backend/x/gorgonnx"
	"gorgonia.org/tensor"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// check compares a file with the sender that it was made from. Where two scores tie within rounding, either
// symbol is right, and whatever follows from the symbol may differ too.
func (t target) check(file []byte, sender graph.Function, sample []float32) error {
	want, err := run(sender, sample)
	if err != nil {
		return err
	}
	shape := sender.Inputs()[0].Shape()
	rows := len(sample) / ops.Shape(shape[1:]).Size()
	if rows == 0 {
		return errors.New("there are no cells to check it on")
	}
	got, err := t.run(file, append([]int{rows}, shape[1:]...), sample)
	if err != nil {
		return err
	}
	names, scores := sender.Names(), sender.Output("scores")
	for i, name := range names {
		if len(got[i]) != len(want[i]) {
			return fmt.Errorf("%q has %d values and should have %d", name, len(got[i]), len(want[i]))
		}
	}
	for row := range rows {
		of := func(output []float32) []float32 { return output[row*len(output)/rows:][:len(output)/rows] }
		tie := scores.Err() == nil && tied(of(want[slices.Index(names, "scores")]), scores.Dim(-1))
		for i, name := range names {
			exempt := tie && (name != "scores" || len(scores.Shape()) > 2)
			if !exempt && !agree(of(got[i]), of(want[i]), sender.Output(name).Type() == graph.Float) {
				return fmt.Errorf("%q differs from the trained sender's, as %.80s from %.80s", name, fmt.Sprint(of(got[i])), fmt.Sprint(of(want[i])))
			}
		}
	}
	return nil
}

// rounding returns how far the numbers of one row may be off.
func rounding(row []float32) float64 {
	return 2e-4 * float64(1+max(slices.Max(row), -slices.Min(row)))
}

func agree(got, want []float32, rounded bool) bool {
	limit := rounding(want)
	return slices.EqualFunc(got, want, func(a, b float32) bool { return a == b || rounded && math.Abs(float64(a-b)) <= limit })
}

// tied reports whether the two best scores are within rounding in any choice among symbols.
func tied(scores []float32, symbols int) bool {
	for choice := range slices.Chunk(scores, symbols) {
		if sorted := slices.Sorted(slices.Values(choice)); symbols > 1 && float64(sorted[symbols-1]-sorted[symbols-2]) <= rounding(choice) {
			return true
		}
	}
	return false
}

func run(f graph.Function, values []float32) ([][]float32, error) {
	runner, err := f.Compile(0)
	if err != nil {
		return nil, err
	}
	return runner.Run(values)
}

func runOnEngine(file []byte, _ []int, values []float32) ([][]float32, error) {
	model, err := export.Unmarshal(file)
	if err != nil {
		return nil, err
	}
	return run(model.Function, values)
}

// runOnGorgonia uses onnx-go's stock backend, just as the file's user will.
func runOnGorgonia(file []byte, shape []int, values []float32) (outputs [][]float32, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("onnx-go cannot run it: %v", cause)
		}
	}()
	backend := gorgonnx.NewGraph()
	model := onnx.NewModel(backend)
	if err := model.UnmarshalBinary(file); err != nil {
		return nil, err
	}
	if err := model.SetInput(0, tensor.New(tensor.WithShape(shape...), tensor.WithBacking(slices.Clone(values)))); err != nil {
		return nil, err
	}
	if err := backend.Run(); err != nil {
		return nil, err
	}
	tensors, err := model.GetOutputTensors()
	for _, t := range tensors {
		numbers, _ := t.Data().([]float32) // Anything else is reported as too few values.
		outputs = append(outputs, numbers)
	}
	return outputs, err
}
