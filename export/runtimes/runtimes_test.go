package runtimes_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/escell/escell/export"
	"github.com/escell/escell/export/runtimes"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
)

const width = 6

func normal(count int) []float32 {
	values, random := make([]float32, count), rand.New(rand.NewPCG(uint64(count), 1))
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func sender(body func(x graph.Value) graph.Value) export.Model {
	features := graph.Input("features", graph.Float, graph.N, width)
	scaling := cells.Scaling{Cofactor: []float32{1, 2, 3, 1, 2, 3}, Gain: normal(width), Offset: normal(width)}
	scores := graph.Flatten(body(scaling.Function().Apply("scaled", features)), 1)
	return export.Model{Function: graph.NewFunction(features).With("symbol", graph.ArgMax(scores)).With("scores", scores)}
}

func ExampleMarshal() {
	_, err := runtimes.Marshal(sender(graph.Softmax), "opencv", normal(10*width))
	fmt.Println(err)
	// Output: <nil>
}

// Marshal compares each export with its sender, and for onnx-go it runs the stock backend to do so.
func TestEveryOpSurvives(t *testing.T) {
	type value = graph.Value
	grid := func(x value) value { return graph.Split(x, 2, 3) }
	bodies := map[string]func(x value) value{
		"unary": func(x value) value { return graph.Softplus(graph.Neg(graph.Tanh(graph.Sigmoid(x)))) },
		"constants": func(x value) value {
			return graph.Div(graph.Scalar(2), graph.Max(graph.Sub(graph.Scalar(1), x), graph.Scalar(1)))
		},
		"square":  func(x value) value { return graph.Min(graph.Mul(x, x), graph.Const(normal(width))) },
		"choice":  func(x value) value { return graph.Where(graph.Less(x, graph.Scalar(0.1)), graph.Scalar(3), x) },
		"softmax": func(x value) value { return graph.Add(graph.Softmax(grid(x)), graph.LogSoftmax(grid(x))) },
		"reduce": func(x value) value {
			return graph.Concat(1, graph.Largest(grid(x), 1), graph.Sum(grid(x), 2), graph.Slice(x, 1, 2, 3))
		},
		"attention": func(x value) value { return graph.MatMul(graph.Transpose(grid(x), 0, 2, 1), grid(x)) },
		"weights": func(x value) value {
			return graph.MatMul(graph.Const(normal(8), 4, 2), graph.MatMul(grid(x), graph.Const(normal(15), 3, 5)))
		},
		"special": func(x value) value { return graph.Concat(1, graph.Gelu(x), graph.Erf(x), graph.Sin(x), graph.Cos(x)) },
		"powers": func(x value) value {
			whole := graph.Pow(x, graph.Const([]float32{0, 1, 2, 3, 4, 5}))
			return graph.Concat(1, whole, graph.Pow(x, graph.Scalar(3)), graph.Pow(graph.Softplus(x), x), graph.Pow(graph.Scalar(2), x))
		},
		"reorder": func(x value) value { return graph.Gather(x, 1, graph.Indices([]int{5, 0, -2})) },
		"look-up": func(x value) value { return graph.Gather(graph.Const(normal(24), width, 4), 0, graph.ArgMax(x)) },
		"pick":    func(x value) value { return graph.Mul(x, graph.Column(graph.Pick(x, graph.ArgMax(graph.Neg(x))))) },
	}
	for name, body := range bodies {
		for _, runtime := range runtimes.Names() {
			for _, rows := range []int{1, width, 25} {
				sample := normal(rows * width)
				sample[1], sample[len(sample)-1] = float32(math.NaN()), float32(math.Inf(-1))
				if _, err := runtimes.Marshal(sender(body), runtime, sample); err != nil {
					t.Errorf("%s on %d rows: %v", name, rows, err)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	rounded := sender(func(x graph.Value) graph.Value { return graph.Cast(graph.Cast(x, graph.Index), graph.Float) })
	if _, err := runtimes.Marshal(rounded, "onnx-go", normal(width)); err == nil || !strings.Contains(err.Error(), "no op Cast") {
		t.Errorf("with an op that the runtime lacks, got %v", err)
	}
	// Arithmetic cannot stand in for Where when the side that is not chosen is no number.
	guarded := sender(func(x graph.Value) graph.Value { return graph.Where(graph.Less(x, graph.Scalar(0)), x, graph.Sqrt(x)) })
	if _, err := runtimes.Marshal(guarded, "opencv", normal(9*width)); err == nil || !strings.Contains(err.Error(), "failed its check") {
		t.Errorf("with a rewrite that changes the result, got %v", err)
	}
}

func TestSendersOfPatchesSurvive(t *testing.T) {
	type value = graph.Value
	const planes = 3
	convolve := func(x value, w graph.Window) value {
		return graph.Convolve(x, graph.Const(normal(4*planes*w.Size*w.Size), 4, planes, w.Size, w.Size), graph.Const(normal(4)), w)
	}
	for name, c := range map[string]struct {
		side int
		body func(x value) value
	}{
		"layers": {8, func(x value) value {
			return graph.Relu(graph.MaxPool(convolve(x, graph.Window{Size: 3, Pad: 1}), graph.Window{Size: 2}))
		}},
		"uneven padding": {5, func(x value) value {
			weights := ops.Const(ops.Float, normal(2*planes*6), 2, planes, 2, 3)
			return value(ops.Wrap(ops.Apply("Conv", ops.Attrs{"pads": {0, 2, 1, 1}, "strides": {1, 1}}, ops.NodeOf(x), weights)))
		}},
		"strides": {9, func(x value) value { return convolve(x, graph.Window{Size: 3, Stride: 2}) }},
		"average": {7, func(x value) value { return graph.AveragePool(x, graph.Window{Size: 3, Stride: 2, Pad: 1}) }},
		"crop":    {6, func(x value) value { return graph.Concat(1, graph.Slice(x, 2, 1, 3), graph.Slice(x, 2, 3, 5)) }},
		"largest": {5, func(x value) value { return graph.Largest(x, -2, -1) }},
		// As matrices, these moves would pass the limit.
		"own pixels": {128, func(x value) value { return graph.Sum(graph.Mul(x, graph.Slice(x, 1, 2, 3)), -2, -1) }},
	} {
		patches := graph.Input("features", graph.Float, graph.N, planes, c.side, c.side)
		scores := graph.Flatten(c.body(patches), 1)
		model := export.Model{Function: graph.NewFunction(patches).With("symbol", graph.ArgMax(scores)).With("scores", scores)}
		for _, runtime := range runtimes.Names() {
			for _, rows := range []int{1, planes} {
				if _, err := runtimes.Marshal(model, runtime, normal(rows*planes*c.side*c.side)); err != nil {
					t.Errorf("%s on %d rows: %v", name, rows, err)
				}
			}
		}
	}
}

func TestMissingValuesCanBeCounted(t *testing.T) {
	features := graph.Input("features", graph.Float, graph.N, width)
	count := graph.Sum(graph.Cast(graph.Less(graph.Abs(features), graph.Scalar(math.MaxFloat32)), graph.Float), -1)
	sample := normal(3 * width)
	sample[1], sample[2], sample[width] = float32(math.NaN()), 0, float32(math.Inf(1))
	for _, runtime := range runtimes.Names() {
		if _, err := runtimes.Marshal(export.Model{Function: graph.NewFunction(features).With("count", count)}, runtime, sample); err != nil {
			t.Error(err)
		}
	}
}
