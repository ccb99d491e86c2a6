package runtimes

import (
	"fmt"
	"maps"
	"slices"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/onnxpb"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/graph"
)

// target is what one runtime accepts.
type target struct {
	name string
	// native lists the ops on single elements, or pairs of them, that the runtime has. It is nil for a runtime
	// that needs no rewriting.
	native []string
	// argMax says that an output may come straight from ArgMax.
	argMax bool
	// rowConstants gives a constant the shape [1 D], and not [D].
	rowConstants bool
	// equalPads says that a convolution needs the same padding on all four sides.
	equalPads bool
	// dropNaN returns a matrix with 0 for each NaN.
	dropNaN func(x value) value
	// run computes the outputs of a file on cells of the given shape.
	run func(file []byte, shape []int, values []float32) ([][]float32, error)
}

var common = []string{"Abs", "Add", "Cos", "Div", "Exp", "Log", "Max", "Mul", "Relu", "Sigmoid", "Sign", "Sin", "Sqrt", "Sub", "Tanh"}

var targets = []target{
	{name: "onnxruntime", run: runOnEngine},
	{name: "opencv", native: append([]string{"Asinh"}, common...), argMax: true, dropNaN: dropNaNByShrink, run: runOnEngine},
	// onnx-go guesses the axis of a vector from its length, which goes wrong when there are that many cells.
	{name: "onnx-go", native: common, rowConstants: true, equalPads: true, dropNaN: dropNaNByMaxPool, run: runOnGorgonia},
}

// Names lists the runtimes. The first takes a sender as it is.
func Names() []string {
	var names []string
	for _, t := range targets {
		names = append(names, t.name)
	}
	return names
}

// Marshal returns the ONNX file of a sender for the named runtime. It reads the file back, and returns an error
// unless that agrees with the sender on the sample, which holds the raw values of some cells.
func Marshal(sender export.Model, runtime string, sample []float32) ([]byte, error) {
	i := slices.Index(Names(), runtime)
	if i < 0 {
		return nil, suggest.Unknown("target", runtime, Names())
	}
	t, written := targets[i], sender
	if t.native != nil {
		if earlier := sender.Metadata[onnxpb.TargetKey]; earlier != "" {
			return nil, fmt.Errorf("the model was already rewritten for %.40s; export from the run's own sender.onnx", earlier)
		}
		f, err := t.rewrite(ops.FunctionOf(sender.Function))
		if err != nil {
			return nil, fmt.Errorf("the sender cannot be written for %s: %w; onnxruntime runs every sender", runtime, err)
		}
		written = export.Model{Function: graph.Function(ops.WrapFunction(f)), Metadata: map[string]string{}}
		maps.Copy(written.Metadata, sender.Metadata)
		written.Metadata[onnxpb.TargetKey] = runtime
	}
	file, err := export.Marshal(written)
	if err != nil {
		return nil, err
	}
	if err := t.check(file, sender.Function, sample); err != nil {
		return nil, fmt.Errorf("the export for %s failed its check: %w", runtime, err)
	}
	return file, nil
}

// externalOp applies an ONNX op that keeps its input's shape, and that escell only ever writes.
func externalOp(name string, attrs ops.Attrs, x value) value {
	op := &ops.Op{Name: name, Types: "f>f", Shape: ops.Lookup("Identity").Shape}
	for _, attr := range slices.Sorted(maps.Keys(attrs)) {
		op.Attrs = append(op.Attrs, ops.Attr{Name: attr, Form: ops.ListAttr})
	}
	return wrap((&ops.Node{Op: op, Attrs: attrs}).With(ops.NodeOf(x)))
}

// dropNaNByShrink uses Shrink, which keeps what is above 0.5 or below -0.5. A NaN is neither.
// Scaling by a power of two is exact, and takes every value that matters out of that gap.
func dropNaNByShrink(x value) value {
	const gain = 1 << 40
	return graph.Scale(externalOp("Shrink", nil, graph.Scale(x, gain)), 1.0/gain)
}

// dropNaNByMaxPool uses Gorgonia's MaxPool, which starts from the lowest number and never finds a NaN to be larger.
func dropNaNByMaxPool(x value) value {
	width := x.Dim(1)
	positive := func(x value) value {
		pooled := externalOp("MaxPool", ops.Attrs{"kernel_shape": {1, 1}}, graph.Reshape(x, 0, 1, 1, width))
		return graph.Relu(graph.Reshape(pooled, 0, width))
	}
	return graph.Sub(positive(x), positive(graph.Neg(x)))
}
