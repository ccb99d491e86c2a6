package engine

import (
	"math"
	"testing"

	"github.com/escell/escell/internal/engine/ops"
)

func TestUpdatingLookedUpRowsEqualsUpdatingAll(t *testing.T) {
	table := ops.Param("table", nil, 1, 20, 5)
	rows := func(indices ...float32) *ops.Node {
		return ops.Apply("Gather", nil, table, ops.Const(ops.Index, indices, len(indices)))
	}
	loss := ops.Apply("ReduceSum", nil, ops.Apply("Mul", nil, rows(3, 3, -1, 7), rows(7, 0, 3, 12)))
	var weights [2][]float32
	// A clip that never binds turns the shortcut off.
	for i, clip := range []float32{0, 1e30} {
		l, err := NewLearner([]*ops.Node{loss}, Optimizer{Name: "adagrad", Clip: clip}, 1, 1)
		for step := 0; step < 3 && err == nil; step++ {
			err = l.Step(0.1)
		}
		if err != nil {
			t.Fatal(err)
		}
		if weights[i] = l.Weights[0].Values; (l.updates[0].grad == nil) != (clip == 0) {
			t.Fatalf("with a clip of %v the wrong update was chosen", clip)
		}
	}
	for i := range weights[0] {
		if math.Abs(float64(weights[0][i]-weights[1][i])) > 1e-6 {
			t.Fatalf("weight %d is %v by rows and %v in all", i, weights[0][i], weights[1][i])
		}
	}
}
