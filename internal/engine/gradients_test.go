package engine

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/escell/escell/internal/engine/ops"
)

// weights returns Params whose values are well apart from zero and from each other, so that a small step
// crosses no kink of Relu, Abs or Max.
func weights(random *rand.Rand, positive bool, shapes ...[]int) ([]*ops.Node, map[string][]float32) {
	total := 0
	for _, shape := range shapes {
		total += ops.Shape(shape).Size()
	}
	order, values := random.Perm(total), map[string][]float32{}
	var params []*ops.Node
	for i, shape := range shapes {
		name := fmt.Sprint("w", i)
		for range ops.Shape(shape).Size() {
			x := 0.3 + 1.5*float32(order[0])/float32(total)
			if order = order[1:]; !positive && random.IntN(2) == 0 {
				x = -x
			}
			values[name] = append(values[name], x)
		}
		params = append(params, ops.Param(name, nil, 0, shape...))
	}
	return params, values
}

func indices(shape []int, values ...float32) *ops.Node { return ops.Const(ops.Index, values, shape...) }

type gradientCase struct {
	op       string
	attrs    ops.Attrs
	shapes   [][]int
	positive bool
	// build, if set, makes the node in place of applying the op to the weights.
	build func(w []*ops.Node) *ops.Node
}

func gradientCases() []gradientCase {
	var cases []gradientCase
	add := func(op string, attrs ops.Attrs, shapes ...[]int) {
		cases = append(cases, gradientCase{op: op, attrs: attrs, shapes: shapes, positive: op == "Log" || op == "Sqrt" || op == "Pow"})
	}
	built := func(op string, build func(w []*ops.Node) *ops.Node, shapes ...[]int) {
		cases = append(cases, gradientCase{op: op, shapes: shapes, build: build})
	}
	type s = []int
	for _, op := range []string{"Neg", "Abs", "Sqrt", "Exp", "Log", "Relu", "Sigmoid", "Tanh", "Softplus", "Asinh", "Erf", "Gelu", "Sin", "Cos", "Identity"} {
		add(op, nil, s{3, 7})
	}
	for _, op := range []string{"Add", "Sub", "Mul", "Div", "Max", "Min"} {
		for _, pair := range [][2]s{{{3, 4}, {3, 4}}, {{3, 4}, {4}}, {{3, 1}, {3, 4}}, {{}, {5}}, {{2, 1, 3}, {4, 1}}, {{2, 1, 2, 1}, {1, 2, 1, 3}}} {
			add(op, nil, pair[0], pair[1])
		}
		built(op, func(w []*ops.Node) *ops.Node { return do(op, w[0], w[0]) }, s{5})
	}
	for _, pair := range [][2]s{{{3, 4}, {4, 5}}, {{2, 3, 4}, {4, 2}}, {{2, 3, 4}, {2, 4, 1}}, {{1, 3, 4}, {5, 4, 1}}, {{3, 2}, {2, 2, 3}}, {{2, 1, 2, 3}, {2, 3, 2}}, {{1, 4}, {4, 1}}} {
		add("MatMul", nil, pair[0], pair[1])
	}
	flip := func(x *ops.Node, perm ...int) *ops.Node { return ops.Apply("Transpose", ops.Attrs{"perm": perm}, x) }
	built("MatMul", func(w []*ops.Node) *ops.Node { return do("MatMul", flip(w[0], 1, 0), flip(w[1], 1, 0)) }, s{4, 3}, s{5, 4})
	built("MatMul", func(w []*ops.Node) *ops.Node { return do("MatMul", w[0], flip(w[0], 0, 2, 1)) }, s{2, 3, 4})
	built("MatMul", func(w []*ops.Node) *ops.Node { return do("MatMul", flip(w[0], 0, 2, 1), w[1]) }, s{2, 3, 4}, s{3, 2})
	built("Add", func(w []*ops.Node) *ops.Node { return do("Tanh", do("Add", do("MatMul", w[0], w[1]), w[2])) }, s{2, 2, 3}, s{3, 2}, s{2})
	for _, axis := range []int{-1, 0, 1} {
		add("Softmax", ops.Attrs{"axis": {axis}}, s{2, 3, 4})
		add("LogSoftmax", ops.Attrs{"axis": {axis}}, s{2, 3, 4})
		add("Concat", ops.Attrs{"axis": {axis}}, s{2, 3, 2}, s{2, 3, 2}, s{2, 3, 2})
		add("Slice", ops.Attrs{"axes": {axis}, "starts": {1}, "ends": {-1}}, s{3, 4, 3})
		built("Gather", func(w []*ops.Node) *ops.Node {
			return ops.Apply("Gather", ops.Attrs{"axis": {axis}}, w[0], indices(s{2, 2}, 1, 0, 1, -1))
		}, s{3, 3, 3})
		built("ScatterElements", func(w []*ops.Node) *ops.Node {
			at := indices(s{2, 2, 2}, 1, 0, 1, 1, 0, 0, 1, 0)
			return ops.Apply("ScatterElements", ops.Attrs{"axis": {axis}}, w[0], at, w[1])
		}, s{2, 2, 2}, s{2, 2, 2})
		built("GatherElements", func(w []*ops.Node) *ops.Node {
			return ops.Apply("GatherElements", ops.Attrs{"axis": {axis}}, w[0], indices(s{2, 2, 2}, 1, 0, 1, 1, 0, 0, 1, 0))
		}, s{2, 2, 2})
	}
	for _, axes := range []s{{}, {0}, {1}, {-1}, {0, 2}, {1, 2}} {
		add("ReduceMean", ops.Attrs{"axes": axes, "keepdims": {len(axes) % 2}}, s{2, 3, 4})
		add("ReduceSum", ops.Attrs{"axes": axes, "keepdims": {len(axes) % 2}}, s{2, 3, 4})
		add("ReduceMax", ops.Attrs{"axes": axes, "keepdims": {len(axes) % 2}}, s{2, 3, 4})
	}
	for _, perm := range []s{{0, 2, 1}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0}, {1, 2, 0}} {
		add("Transpose", ops.Attrs{"perm": perm}, s{2, 3, 4})
	}
	for _, window := range []ops.Attrs{{}, {"pads": {1, 1, 1, 1}}, {"strides": {2, 3}, "pads": {0, 1, 1, 0}}, {"dilations": {2, 2}, "pads": {1, 0, 0, 1}}} {
		add("Conv", window, s{2, 2, 4, 5}, s{3, 2, 2, 3}, s{3})
		add("Conv", window, s{1, 1, 3, 4}, s{1, 1, 2, 2})
		pool := maps.Clone(window)
		pool["kernel_shape"] = s{2, 2}
		if add("MaxPool", pool, s{1, 3, 4, 5}); window["dilations"] == nil {
			add("AveragePool", pool, s{2, 2, 4, 5})
		}
	}
	built("Conv", func(w []*ops.Node) *ops.Node {
		x := do("Tanh", ops.Apply("Conv", ops.Attrs{"pads": {0, 1, 0, 0, 1, 1}}, w[0], do("Mul", w[1], ops.Scalar(0.1)), w[2]))
		return ops.Apply("ReduceSum", ops.Attrs{"axes": {3, 4}}, ops.Apply("AveragePool", ops.Attrs{"kernel_shape": {1, 2, 2}, "pads": {0, 1, 0, 0, 0, 0}}, x))
	}, s{2, 2, 3, 3, 4}, s{3, 2, 1, 2, 2}, s{3})
	// A first layer's gradient comes straight from that of its pooling, and a later one's skips the zeros.
	for _, first := range []bool{true, false} {
		built("Conv", func(w []*ops.Node) *ops.Node {
			pixels := make([]float32, 2*8*4*5)
			for i := range pixels {
				pixels[i] = float32(math.Sin(float64(i*i))) / 8
			}
			x := ops.Const(ops.Float, pixels, 2, 8, 4, 5)
			if !first {
				x = do("Mul", x, w[1])
			}
			y := ops.Apply("Conv", ops.Attrs{"pads": {1, 1, 1, 1}}, x, w[0], w[1])
			return ops.Apply("MaxPool", ops.Attrs{"kernel_shape": {2, 2}, "strides": {2, 2}}, y)
		}, s{1, 8, 3, 3}, s{1})
	}
	// Between the windows the channels stay last, whatever is broadcast against them.
	built("Conv", func(w []*ops.Node) *ops.Node {
		x := do("Tanh", do("Mul", w[2], do("Conv", w[0], do("Mul", w[1], ops.Scalar(0.1)))))
		x = ops.Apply("AveragePool", ops.Attrs{"kernel_shape": {2, 2}}, do("Sub", do("Add", x, x), w[3]))
		return ops.Apply("ReduceSum", ops.Attrs{"axes": {2, 3}}, do("Conv", x, w[1]))
	}, s{2, 2, 5, 6}, s{2, 2, 2, 2}, s{2, 1, 1}, s{2, 1, 4, 5})
	add("Pow", nil, s{3, 4}, s{4})
	add("Pow", nil, s{}, s{5})
	for _, exponent := range []float32{0, 1, 2, 3, -2, 6} { // A base may be negative under a whole exponent.
		built("Pow", func(w []*ops.Node) *ops.Node { return do("Pow", do("Sin", w[0]), ops.Scalar(exponent)) }, s{6})
		built("Pow", func(w []*ops.Node) *ops.Node {
			return do("Pow", do("Sin", w[0]), ops.Const(ops.Float, []float32{exponent, 1}, 2))
		}, s{3, 2})
	}
	add("Reshape", ops.Attrs{"shape": {0, -1}}, s{2, 3, 4})
	add("Expand", ops.Attrs{"shape": {2, 1, 4}}, s{3, 1})
	add("Cast", ops.Attrs{"to": {int(ops.Float)}}, s{3})
	built("Where", func(w []*ops.Node) *ops.Node { return do("Where", do("Less", w[0], w[1]), w[0], do("Exp", w[1])) }, s{3, 4}, s{4})
	// A reshaped value that is used twice is what stock Gorgonia gets wrong.
	built("Reshape", func(w []*ops.Node) *ops.Node {
		x := ops.Apply("Reshape", ops.Attrs{"shape": {3, 2}}, w[0])
		return do("Mul", x, do("Add", x, flip(w[0], 1, 0)))
	}, s{2, 3})
	return cases
}

// run compiles and runs a graph once.
func run(t *testing.T, values map[string][]float32, outputs ...*ops.Node) *Machine {
	t.Helper()
	m, err := Compile(outputs, values, 1)
	if err == nil {
		err = m.RunAll()
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// checkGradients compares the gradient of a random weighting of y with central differences.
func checkGradients(t *testing.T, random *rand.Rand, y *ops.Node, params []*ops.Node, values map[string][]float32) {
	t.Helper()
	if y.Err != nil {
		t.Fatal(y.Err)
	}
	mix := make([]float32, y.Shape.Size())
	for i := range mix {
		mix[i] = random.Float32() - 0.5
	}
	loss, err := ops.Lower([]*ops.Node{do("ReduceSum", do("Mul", y, ops.Const(ops.Float, mix, y.Shape...)))})
	if err != nil {
		t.Fatal(err)
	}
	grads, err := Gradients(loss[0], params)
	if err != nil {
		t.Fatal(err)
	}
	derived, forward := run(t, values, grads...), run(t, values, loss...)
	for p, param := range params {
		for i, w := range slices.Clone(values[param.Name]) {
			const step = 0.004
			at := func(x float32) float64 {
				values[param.Name][i] = x
				defer func() { values[param.Name][i] = w }()
				if err := forward.RunAll(); err != nil {
					t.Fatal(err)
				}
				return float64(forward.Outputs[0][0])
			}
			want := (at(w+step) - at(w-step)) / (2 * step)
			if got := float64(derived.Outputs[p][i]); !(math.Abs(got-want) <= 3e-3*(1+math.Abs(want))) {
				t.Fatalf("d/d%s[%d] = %v; finite differences give %v", param.Name, i, got, want)
			}
		}
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for i, c := range gradientCases() {
		t.Run(fmt.Sprint(c.op, c.shapes, c.attrs), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(i), 0))
			params, values := weights(random, c.positive, c.shapes...)
			y := ops.Apply(c.op, c.attrs, params...)
			if c.build != nil {
				y = c.build(params)
			}
			checkGradients(t, random, y, params, values)
		})
	}
}

func TestEveryOpHasAGradientCase(t *testing.T) {
	for _, name := range ops.Names() {
		op := ops.Lookup(name)
		differentiable := op.Role == ops.ONNX && op.Types[len(op.Types)-1] != 'b' && op.Types[len(op.Types)-1] != 'i'
		if differentiable && !slices.ContainsFunc(gradientCases(), func(c gradientCase) bool { return c.op == name }) {
			t.Errorf("add %s to gradientCases", name)
		}
	}
}

// Random graphs reuse values, which tries the sums of gradients, the fusing and the reuse of buffers together.
func TestRandomGraphsMatchFiniteDifferences(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		params, values := weights(random, false, []int{3, 3}, []int{3, 3}, []int{3})
		pool := []*ops.Node{params[0], params[1], do("Add", do("MatMul", params[0], params[1]), params[2])}
		for range 8 {
			a, b := do("Tanh", pool[random.IntN(len(pool))]), pool[random.IntN(len(pool))]
			pool = append(pool, []*ops.Node{
				do("Add", a, b), do("Mul", b, a), do("MatMul", a, do("Sigmoid", b)), do("Softmax", b), do("Sub", a, params[2]),
				ops.Apply("Transpose", ops.Attrs{"perm": {1, 0}}, b), do("Add", do("MatMul", a, params[1]), params[2]),
			}[random.IntN(7)])
		}
		checkGradients(t, random, do("Tanh", ops.Apply("Concat", ops.Attrs{"axis": {0}}, pool[2:]...)), params, values)
	}
}

func TestStopGradientAndUnusedWeights(t *testing.T) {
	params, values := weights(rand.New(rand.NewPCG(0, 0)), true, []int{1}, []int{1})
	x := params[0]
	grads, err := Gradients(do("Mul", x, do("StopGradient", do("Add", x, params[1]))), params)
	if err != nil || grads[1] != nil {
		t.Fatalf("got %v, %v; want no gradient behind StopGradient", grads, err)
	}
	if got, want := run(t, values, grads[0]).Outputs[0][0], values["w0"][0]+values["w1"][0]; got != want {
		t.Errorf("got %v; want %v", got, want)
	}
}
