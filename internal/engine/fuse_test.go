package engine

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/escell/escell/internal/engine/ops"
)

// unrolled multiplies by one matrix three times over.
func unrolled(x, w *ops.Node) *ops.Node {
	for range 3 {
		x = do("Tanh", do("Mul", do("MatMul", x, w), ops.Scalar(0.1)))
	}
	return x
}

// The matrix is wide enough to be packed, and finite differences change it between runs.
func TestSharedWeightMatchesFiniteDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	params, values := weights(random, false, []int{3, 66}, []int{66, 66})
	checkGradients(t, random, unrolled(params[0], params[1]), params, values)
}

func TestSharedWeightIsSummedInPlaceOnAnyThreads(t *testing.T) {
	w := ops.Param("w", nil, 1, 200, 200)
	loss := do("ReduceSum", unrolled(do("Normal", ops.Input("x", ops.Float, 100, 200)), w))
	var trained [][]float32
	for _, threads := range []int{1, 4} {
		l := learner(t, loss, Optimizer{Name: "sgd"}, threads)
		steps(t, l, 3, 0.1)
		trained = append(trained, l.Weights[0].Values)
	}
	if !slices.Equal(trained[0], trained[1]) {
		t.Error("the weights differ between one thread and four")
	}
	lowered, _ := ops.Lower([]*ops.Node{loss})
	grads, _ := Gradients(lowered[0], []*ops.Node{w})
	if grads, err := optimise(grads); err != nil || !grads[0].Is("AddProduct") {
		t.Errorf("the gradient is not summed in place (%v)", err)
	}
}
