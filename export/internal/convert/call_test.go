package convert

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/escell/escell/internal/engine/ops"
)

// A wrong node must come to an error, whatever its inputs and settings, and must not exhaust the memory.
func TestNoNodePanics(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pool := []*ops.Node{
		nil, empty, ops.Input("x", ops.Float, ops.Batch, ops.Candidates, 3), ops.Input("y", ops.Float, 2, 3), ops.Input("z", ops.Float, 1),
		ops.Input("images", ops.Float, 2, 3, 3, 3), ops.Input("long", ops.Float, 1, 1, 1<<28), ops.Scalar(2), ops.Const(ops.Float, []float32{1, 2, 3}, 3),
		ops.Const(ops.Index, []float32{-1}, 1), ops.Const(ops.Index, []float32{9, 0}, 2), ops.Const(ops.Index, []float32{0}),
		ops.Const(ops.Index, []float32{1e18, 1e18, 1e18}, 3), ops.Const(ops.Bool, []float32{1}),
	}
	attrs := []string{"axis", "start", "end", "to", "group", "blocksize", "num_groups", "ceil_mode", "kernel_shape", "pads", "strides"}
	for _, name := range slices.Sorted(slices.Values(slices.Concat(ops.Names(), slices.Collect(maps.Keys(expansions)), slices.Collect(maps.Keys(layers))))) {
		for range 200 {
			c := Call{Op: name, Attrs: map[string]any{}, Outputs: make([]string, 1+random.IntN(3)), Training: random.IntN(2) == 0}
			for range random.IntN(6) {
				c.In = append(c.In, pool[random.IntN(len(pool))])
			}
			for range random.IntN(3) {
				x := random.Int64N(12) - 5
				c.Attrs[attrs[random.IntN(len(attrs))]] = []any{x, []int64{x}, []int64{x, 1 << 40}}[random.IntN(3)]
			}
			if made := c.Build(); len(made) == 0 || made[0] == nil {
				t.Fatalf("%+v gave nothing", c)
			}
		}
	}
}

// The expected values are from ONNX's specification and its examples.
func TestExpansionsFollowTheSpecification(t *testing.T) {
	type attrs = map[string]any
	floats := func(data []float32, dims ...int) *ops.Node { return ops.Const(ops.Float, data, dims...) }
	ints := func(data ...float32) *ops.Node { return ops.Const(ops.Index, data, len(data)) }
	row, sequence := floats([]float32{0, 1, 2, 3}, 4), floats([]float32{1, 2, 3, 4, 5}, 1, 1, 5)
	for _, c := range []struct {
		op    string
		attrs attrs
		in    []*ops.Node
		want  []float32
	}{
		{"Pad", attrs{"mode": "wrap"}, []*ops.Node{row, ints(-1, 2)}, []float32{1, 2, 3, 1, 2}},
		{"Pad", attrs{"mode": "reflect"}, []*ops.Node{row, ints(2, 1)}, []float32{2, 1, 0, 1, 2, 3, 2}},
		{"Slice", nil, []*ops.Node{row, ints(-1), ints(-1e18), ints(0), ints(-2)}, []float32{3, 1}},
		{"OneHot", nil, []*ops.Node{ints(-1, 1), ints(3), floats([]float32{0, 5}, 2)}, []float32{0, 0, 5, 0, 5, 0}},
		{"Round", nil, []*ops.Node{floats([]float32{0.5, 1.5, -2.5, 2.7}, 4)}, []float32{0, 2, -2, 3}},
		{"Mod", nil, []*ops.Node{ints(-4, 7), ints(3, -3)}, []float32{2, -2}},
		{"Transpose", nil, []*ops.Node{floats(row.Data, 2, 2)}, []float32{0, 2, 1, 3}},
		{"Conv", attrs{"auto_pad": "SAME_LOWER"}, []*ops.Node{sequence, floats([]float32{1, 1}, 1, 1, 2)}, []float32{1, 3, 5, 7, 9}},
		{"MaxPool", attrs{"kernel_shape": []int64{2}, "auto_pad": "NOTSET", "storage_order": int64(0)}, []*ops.Node{sequence}, []float32{2, 3, 4, 5}},
		{"AveragePool", attrs{"kernel_shape": []int64{2}, "strides": []int64{2}, "ceil_mode": int64(1)}, []*ops.Node{sequence}, []float32{1.5, 3.5, 5}},
		{"SpaceToDepth", attrs{"blocksize": int64(2), "mode": "CRD"}, []*ops.Node{floats([]float32{0, 1, 2, 3, 4, 5, 6, 7}, 1, 2, 2, 2)}, []float32{0, 1, 2, 3, 4, 5, 6, 7}},
	} {
		if got := (Call{Op: c.op, Attrs: c.attrs, In: c.in}).Build()[0]; !slices.Equal(got.Data, c.want) {
			t.Errorf("%s with %v gave %v (%v), want %v", c.op, c.attrs, got.Data, got.Err, c.want)
		}
	}
}
