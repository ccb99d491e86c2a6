package convert

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/escell/escell/internal/ops"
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
