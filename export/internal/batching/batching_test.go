package batching

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
)

const width = 4

func sines(shape ...int) *ops.Node {
	data := make([]float32, ops.Shape(shape).Size())
	for i := range data {
		data[i] = float32(math.Sin(float64(i*i + 1)))
	}
	return ops.Const(ops.Float, data, shape...)
}

func do(op string, in ...*ops.Node) *ops.Node { return ops.Apply(op, nil, in...) }

func view(x *ops.Node, shape ...int) *ops.Node {
	return ops.Apply("Reshape", ops.Attrs{"shape": shape}, x)
}

func expand(x *ops.Node, shape ...int) *ops.Node {
	return ops.Apply("Expand", ops.Attrs{"shape": shape}, x)
}

// steps holds layers as an exporter writes them, from the message [n, width] and the candidates [n, k, width].
var steps = []func(message, x *ops.Node, n, k int) *ops.Node{
	func(_, x *ops.Node, n, k int) *ops.Node { // a layer on the merged axes
		return view(do("Tanh", do("MatMul", view(x, n*k, width), sines(width, width))), n, k, width)
	},
	func(_, x *ops.Node, n, k int) *ops.Node { // attention with two heads
		heads := transpose(view(transpose(x, []int{1, 0, 2}), k, n*2, width/2), []int{1, 0, 2})
		weights := do("Softmax", view(do("MatMul", heads, transpose(heads, []int{0, 2, 1})), n, 1, 2, k, k))
		mixed := do("MatMul", view(weights, n*2, k, k), heads)
		return transpose(view(transpose(mixed, []int{1, 0, 2}), k, n, width), []int{1, 0, 2})
	},
	func(message, x *ops.Node, n, k int) *ops.Node { // the message, repeated
		return view(do("Mul", view(expand(view(message, n, 1, width), n, k, width), n*k, width), view(x, n*k, width)), n, k, width)
	},
	func(_, x *ops.Node, n, k int) *ops.Node { // a token in front, which is dropped again
		both := ops.Apply("Concat", ops.Attrs{"axis": {1}}, expand(sines(width), n, 1, width), x)
		return slice(do("Sub", both, ops.Apply("ReduceMean", ops.Attrs{"axes": {1}}, both)), 1, 1, k+1)
	},
	func(_, x *ops.Node, n, k int) *ops.Node { // a convolution of each candidate
		return view(ops.Apply("Conv", ops.Attrs{"pads": {0, 1, 0, 1}}, view(x, n*k, 1, 2, 2), sines(1, 1, 1, 3)), n, k, width)
	},
}

func receiver(program []int, n, k int) (output *ops.Node, inputs []*ops.Node) {
	message, x := ops.Input("message", ops.Float, n, width), ops.Input("candidates", ops.Float, n, k, width)
	inputs = []*ops.Node{message, x}
	for _, step := range program {
		x = steps[step](message, x, n, k)
	}
	return view(do("MatMul", x, view(message, n, width, 1)), n, k), inputs
}

func generalize(output *ops.Node, inputs []*ops.Node) (*ops.Function, error) {
	args := []*ops.Node{ops.Input("message", ops.Float, ops.Batch, width), ops.Input("candidates", ops.Float, ops.Batch, ops.Candidates, width)}
	scores, err := Generalize(output, inputs, args, []int{ops.Batch, ops.Candidates})
	return &ops.Function{Inputs: args, Outputs: []*ops.Node{scores}}, err
}

// The sizes of the example equal the number of heads, the width and each other.
func TestATraceGeneralizesToOtherSizes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		program, n, k := random.Perm(len(steps))[:3], 1+random.IntN(4), 2+random.IntN(3)
		f, err := generalize(receiver(program, n, k))
		if err != nil {
			t.Fatalf("%v on %d rows of %d: %v", program, n, k, err)
		}
		want, inputs := receiver(program, 1+random.IntN(5), 1+random.IntN(7))
		got, err := f.Apply(inputs, nil)
		if err != nil {
			t.Fatal(err)
		}
		machine, err := engine.Compile([]*ops.Node{got[0], want}, nil, 1)
		if err != nil {
			t.Fatal(err)
		}
		for _, in := range inputs {
			copy(machine.Inputs[in.Name], sines(in.Shape...).Data)
		}
		near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }
		if err := machine.RunAll(); err != nil || !slices.EqualFunc(machine.Outputs[0], machine.Outputs[1], near) {
			t.Fatalf("%v traced on %d rows of %d gave %v (%v), want %v", program, n, k, machine.Outputs[0], err, machine.Outputs[1])
		}
	}
}

func TestMixingRowsIsRefused(t *testing.T) {
	output, inputs := receiver(nil, 3, 3)
	for name, mixed := range map[string]*ops.Node{
		"softmax":   ops.Apply("Softmax", ops.Attrs{"axis": {0}}, output),
		"transpose": do("Add", output, transpose(output, []int{1, 0})),
		"product":   do("MatMul", sines(3, 3), output),
		"first row": do("Sub", output, slice(output, 0, 0, 1)),
	} {
		if _, err := generalize(mixed, inputs); !errors.Is(err, errMixesRows) {
			t.Errorf("%s: got %v, want %v", name, err, errMixesRows)
		}
	}
}
