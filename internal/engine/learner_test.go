package engine

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/escell/escell/internal/engine/ops"
)

func learner(t *testing.T, loss *ops.Node, o Optimizer, threads int) *Learner {
	t.Helper()
	l, err := NewLearner([]*ops.Node{loss}, o, 1, threads)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func steps(t *testing.T, l *Learner, count int, rate float32) {
	t.Helper()
	for step := range count {
		l.Env.Key = uint64(step)
		if err := l.Step(rate); err != nil {
			t.Fatal(err)
		}
	}
}

// The expected weights are PyTorch's, after five steps on the sum of w^2 from w = [[1, -2]] at a rate of 0.1.
func TestOptimizersMatchPyTorch(t *testing.T) {
	for _, c := range []struct {
		optimizer Optimizer
		want      []float32
	}{
		{Optimizer{Name: "sgd"}, []float32{0.327680, -0.655360}},
		{Optimizer{Name: "sgd", Momentum: 0.5}, []float32{0.008380, -0.016760}},
		{Optimizer{Name: "sgd", Clip: 1}, []float32{0.776393, -1.552786}},
		{Optimizer{Name: "adam", Momentum: 0.9, Decay: 0.3}, []float32{0.507964, -1.502956}},
		{Optimizer{Name: "adamw", Momentum: 0.9, Decay: 0.3}, []float32{0.399264, -1.251865}},
		{Optimizer{Name: "adagrad"}, []float32{0.697715, -1.686761}},
	} {
		w := ops.Param("w", []float32{1, -2}, 0, 1, 2)
		l := learner(t, do("ReduceSum", do("Mul", w, w)), c.optimizer, 1)
		steps(t, l, 5, 0.1)
		if got := l.Weights[0].Values; !slices.EqualFunc(got, c.want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 2e-5 }) {
			t.Errorf("%+v: got %v; want %v", c.optimizer, got, c.want)
		}
	}
}

// wide is large enough for its products, elementwise ops and updates to be shared among threads.
func wide() *ops.Node {
	x := do("Normal", ops.Input("x", ops.Float, 300, 250))
	hidden := do("Relu", do("Add", do("MatMul", x, ops.Param("a", nil, 0.1, 250, 310)), ops.Param("b", nil, 0, 310)))
	return do("Neg", do("ReduceSum", do("LogSoftmax", do("MatMul", hidden, ops.Param("c", nil, 0.1, 310, 130)))))
}

func TestThreadsChangeNoWeight(t *testing.T) {
	o := Optimizer{Name: "adamw", Momentum: 0.9, Decay: 0.1, Clip: 1}
	one, four := learner(t, wide(), o, 1), learner(t, wide(), o, 4)
	steps(t, one, 4, 0.01)
	steps(t, four, 4, 0.01)
	for i, w := range one.Weights {
		if !slices.Equal(w.Values, four.Weights[i].Values) {
			t.Errorf("%s differs between one thread and four", w.Param.Name)
		}
	}
}

// Three threads cut the rows of every kind of kernel at odd places.
func TestThreadsChangeNoValue(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	values := map[string][]float32{}
	x, images := variable(values, "x", 37, 5, 203), variable(values, "images", 19, 16, 12, 12)
	along := func(op string, axis int, in ...*ops.Node) *ops.Node {
		return ops.Apply(op, ops.Attrs{"axis": {axis}}, in...)
	}
	outputs := []*ops.Node{
		along("Concat", 1, x, do("Tanh", x)), along("Softmax", 1, x), along("LogSoftmax", 2, x), along("ArgMax", 2, x), do("Gumbel", x),
		ops.Apply("Slice", ops.Attrs{"axes": {1}, "starts": {1}, "ends": {4}}, x), ops.Apply("ReduceSum", ops.Attrs{"axes": {1}}, x),
		ops.Apply("Transpose", ops.Attrs{"perm": {1, 0}}, shaped(x, -1, 203)), ops.Apply("Transpose", ops.Attrs{"perm": {1, 0, 2}}, x),
		do("Add", do("Mul", x, normal(1, 5, 1)), x), do("Where", do("Less", x, ops.Scalar(0)), x, normal(2, 203)),
		do("MatMul", x, normal(3, 203, 70)), do("MatMul", x, normal(4, 37, 203, 2)), do("Conv", images, normal(5, 16, 16, 3, 3)),
	}
	three, err := Compile(outputs, values, 3)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = three.Close() })
	if err := errors.Join(three.RunAll(), three.RunAll()); err != nil || three.pool.threads() != 3 {
		t.Fatalf("%d threads ran, with the error %v", three.pool.threads(), err)
	}
	for i, want := range run(t, values, outputs...).Outputs {
		if !slices.Equal(three.Outputs[i], want) {
			t.Errorf("output %d, of %s, differs between one thread and three", i, outputs[i].Op.Name)
		}
	}
}

func TestStepDoesNotAllocate(t *testing.T) {
	l := learner(t, wide(), Optimizer{Name: "adamw", Momentum: 0.9, Clip: 1}, 2)
	if allocs := testing.AllocsPerRun(3, func() { _ = l.Step(0.01) }); allocs != 0 {
		t.Errorf("a step allocates %v times", allocs)
	}
}

func TestNaNLeavesTheWeights(t *testing.T) {
	l := learner(t, do("Log", ops.Param("w", []float32{-1}, 0, 1)), Optimizer{Name: "sgd"}, 1)
	if err := l.Step(1); !errors.Is(err, ErrNotFinite) || l.Weights[0].Values[0] != -1 {
		t.Errorf("got %v and weights %v; want ErrNotFinite and no change", err, l.Weights[0].Values)
	}
}

func TestIndexOutOfRangeIsAnError(t *testing.T) {
	m, err := Compile([]*ops.Node{do("Gather", ops.Const(ops.Float, []float32{1, 2}, 2), ops.Input("i", ops.Index, 1))}, nil, 1)
	if err != nil {
		t.Fatal(err)
	}
	for index, want := range map[float32]error{2: ErrBadIndex, -3: ErrBadIndex, float32(math.NaN()): ErrBadIndex, 1: nil, -2: nil} {
		if m.Inputs["i"][0] = index; !errors.Is(m.RunAll(), want) {
			t.Errorf("index %v: want %v", index, want)
		}
	}
}
