package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/engine/ops"
)

func normal(seed uint64, shape ...int) *ops.Node {
	values := make([]float32, ops.Shape(shape).Size())
	kernel.Normal(values, seed, 0)
	return ops.Const(ops.Float, values, shape...)
}

// variable returns fixed numbers that the engine cannot fold, and adds them to values.
func variable(values map[string][]float32, name string, shape ...int) *ops.Node {
	values[name] = normal(uint64(100+len(values)), shape...).Data
	return ops.Param(name, nil, 0, shape...)
}

func has(t *testing.T, p pass, op string, roots ...*ops.Node) bool {
	t.Helper()
	roots, err := apply(roots, ops.Lower, p)
	if err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc(ops.Sorted(roots...), func(n *ops.Node) bool { return n.Is(op) })
}

func checkClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance*(1+math.Abs(float64(want[i])))) {
			t.Fatalf("%s: element %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func TestReassociatedMatchIsTheSame(t *testing.T) {
	values := map[string][]float32{}
	keys := do("MatMul", variable(values, "x", 4, 5, 7), variable(values, "w", 7, 6))
	scores := do("MatMul", keys, variable(values, "q", 4, 6, 1))
	roots, err := apply([]*ops.Node{scores}, ops.Lower, reassociate)
	if err != nil || slices.ContainsFunc(ops.Sorted(roots...), func(n *ops.Node) bool { return n.Shape.Size() == keys.Shape.Size() }) {
		t.Fatalf("the keys are still computed (%v)", err)
	}
	checkClose(t, "the scores", run(t, values, roots...).Outputs[0], run(t, values, scores).Outputs[0], 1e-5)
}

func TestPickingColumnsIsALookup(t *testing.T) {
	values, picks := map[string][]float32{}, make([]float32, 200*3)
	x := variable(values, "x", 2, 200)
	picks[199*3], picks[5*3+2] = 2, -1
	y, v := do("MatMul", x, ops.Const(ops.Float, picks, 200, 3)), values["x"]
	checkClose(t, "the picks", run(t, values, y).Outputs[0], []float32{2 * v[199], 0, -v[5], 2 * v[399], 0, -v[205]}, 0)
	if has(t, optimise, "Product", y) {
		t.Error("the product is still there")
	}
	if picks[0] = 1; !has(t, optimise, "Product", y) {
		t.Error("a column of two features was looked up")
	}
}

func TestChoosingInTurnGivesTheSameSymbols(t *testing.T) {
	const features, count, size = 300, 30, 8
	for _, rows := range []int{1, 50} {
		values := map[string][]float32{}
		layer := do("Add", do("MatMul", variable(values, "x", rows, features), normal(1, features, count*size)), normal(2, count*size))
		members := shaped(layer, rows, count, size)
		shift := do("Sub", variable(values, "groups", rows, count), ops.Apply("ReduceMax", ops.Attrs{"axes": {-1}, "keepdims": {0}}, members))
		scores := shaped(do("Add", members, shaped(shift, rows, count, 1)), rows, -1)
		symbols := ops.Apply("ArgMax", ops.Attrs{"axis": {1}, "keepdims": {0}}, scores)
		if has(t, optimise, "ReduceMax", symbols) || has(t, optimise, "Gather", symbols, scores) {
			t.Errorf("%d rows: the members must be looked up if, and only if, the scores are not wanted", rows)
		}
		checkClose(t, "the symbols", run(t, values, symbols).Outputs[0], run(t, values, symbols, scores).Outputs[0], 0)
	}
}

// The layers are wide enough for Winograd's method and for the pooled gradient.
func TestWideConvolutionsMatchFiniteDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	params, values := weights(random, false, []int{1, 16, 4, 4}, []int{16, 16, 3, 3})
	y := ops.Apply("Conv", ops.Attrs{"pads": {1, 2, 1, 0}}, params[0], do("Mul", params[1], ops.Scalar(0.02)))
	if !has(t, optimise, "ConvWinograd", y) {
		t.Error("Winograd's method is not used")
	}
	checkGradients(t, random, y, params, values)
}

// A step of plain SGD at a rate of 1 shows the learner's gradient, which is paired on processors that suit it.
func TestLearnerTakesThePlainGradient(t *testing.T) {
	values := map[string][]float32{}
	x, w := variable(values, "x", 128, 200), variable(values, "w", 200, 200)
	x, w = ops.Param("x", values["x"], 0, x.Shape...), ops.Param("w", values["w"], 0, w.Shape...)
	loss := do("ReduceSum", unrolled(do("Mul", x, ops.Scalar(0.3)), w))
	lowered, _ := ops.Lower([]*ops.Node{loss})
	grads, err := Gradients(lowered[0], []*ops.Node{x, w})
	if err != nil {
		t.Fatal(err)
	}
	l, plain := learner(t, loss, Optimizer{Name: "sgd"}, 2), run(t, values, grads...)
	steps(t, l, 1, 1)
	for i, weight := range l.Weights {
		moved := slices.Clone(values[weight.Param.Name])
		for j := range moved {
			moved[j] -= weight.Values[j]
		}
		checkClose(t, weight.Param.Name, moved, plain.Outputs[i], 1e-4)
	}
}
