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

func TestSumsOfProductsAreFused(t *testing.T) {
	values := map[string][]float32{}
	x, y := variable(values, "x", 3, 21, 10), variable(values, "y", 3, 21, 10)
	for _, axes := range [][]int{{0}, {1}, {2}, {0, 2}, {}} {
		sum := ops.Apply("ReduceSum", ops.Attrs{"axes": axes}, do("Mul", x, y))
		roots, err := apply([]*ops.Node{sum}, ops.Lower, fuseSums)
		if err != nil || has(t, fuseSums, "Mul", sum) {
			t.Fatalf("axes %v: the Mul is still there (%v)", axes, err)
		}
		checkClose(t, "the sums", run(t, values, roots...).Outputs[0], run(t, values, sum).Outputs[0], 1e-5)
	}
	if has(t, fuseSums, "Dot", do("ReduceSum", do("Mul", x, variable(values, "row", 10)))) {
		t.Error("a Mul that broadcasts was fused")
	}
}

func TestAFactorMovesToTheSmallSides(t *testing.T) {
	values := map[string][]float32{}
	product := do("MatMul", variable(values, "a", 20, 3), variable(values, "b", 3, 30))
	sum := shaped(do("Add", product, do("Mul", variable(values, "matrix", 20, 30), variable(values, "row", 30))), 600)
	scaled := do("Mul", sum, ops.Scalar(-0.3))
	for _, given := range [][]*ops.Node{{scaled}, {scaled, product}} {
		roots, err := apply(given, ops.Lower, scaleFactors)
		if err != nil || roots[0].Is("Mul") != (len(given) > 1) {
			t.Fatalf("with %d outputs the first is a %s (%v)", len(given), roots[0].Op.Name, err)
		}
		checkClose(t, "the result", run(t, values, roots...).Outputs[0], run(t, values, scaled).Outputs[0], 1e-5)
	}
}

// Enough columns are picked through a transpose, and 70 rows leave a short band.
func TestGatherOfManyColumns(t *testing.T) {
	const rows, columns = 70, 11
	values, picks := map[string][]float32{}, []float32{10, 0, 3, 3, 9, 1, 2, 7, 5}
	got := run(t, values, ops.Apply("Gather", ops.Attrs{"axis": {1}}, variable(values, "x", rows, columns), ops.Const(ops.Index, picks, len(picks)))).Outputs[0]
	for i, value := range got {
		if want := values["x"][i/len(picks)*columns+int(picks[i%len(picks)])]; value != want {
			t.Fatalf("element %d is %g, want %g", i, value, want)
		}
	}
}
