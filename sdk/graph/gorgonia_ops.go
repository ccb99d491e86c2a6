package graph

import (
	"fmt"
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
)

// This file restates Gorgonia's ops in ours. They are known by the names of their Go types, in v0.9.18.

var gorgoniaUnary = map[string]func(Value) Value{
	"abs": Abs, "exp": Exp, "ln": Log, "neg": Neg, "sqrt": Sqrt, "tanh": Tanh, "sigmoid": Sigmoid, "softplus": Softplus, "sin": Sin, "cos": Cos,
	"sign":    func(x Value) Value { return Sub(isLess(Scalar(0), x), isLess(x, Scalar(0))) },
	"log2":    func(x Value) Value { return Scale(Log(x), math.Log2E) },
	"log1p":   func(x Value) Value { return Log(Add(x, Scalar(1))) },
	"expm1":   func(x Value) Value { return Sub(Exp(x), Scalar(1)) },
	"square":  func(x Value) Value { return Mul(x, x) },
	"cube":    func(x Value) Value { return Mul(Mul(x, x), x) },
	"inv":     func(x Value) Value { return Div(Scalar(1), x) },
	"invSqrt": func(x Value) Value { return Div(Scalar(1), Sqrt(x)) },
}

var gorgoniaBinary = map[string]func(a, b Value) Value{
	"+": Add, "-": Sub, "⊙": Mul, "÷": Div, "^": Pow, "MaxBetween": Max, "MinBetween": Min, "<": isLess,
	">":  func(a, b Value) Value { return isLess(b, a) },
	"<=": func(a, b Value) Value { return Sub(Scalar(1), isLess(b, a)) },
	">=": func(a, b Value) Value { return Sub(Scalar(1), isLess(a, b)) },
	"==": func(a, b Value) Value { return Cast(Equal(a, b), Float) },
	"!=": func(a, b Value) Value { return Sub(Scalar(1), Cast(Equal(a, b), Float)) },
}

func isLess(a, b Value) Value { return Cast(Less(a, b), Float) }

// translate returns the elements of a node, in any shape that fit can make into the node's.
func (t *translator) translate(n traced) Value {
	kind, in := n.kind(), n.children()
	switch {
	case kind == "" || kind == "constantScalar" || kind == "constantTensor":
		return leaf(n)
	case len(in) == 0:
		return lacking(n)
	case isConvolution(n):
		return t.convolve(n, Value{})
	case len(in) == 2 && gorgoniaBinary[n.symbol()] != nil:
		return t.binary(n, in[0], in[1])
	}
	x := t.value(in[0])
	if x.Err() != nil {
		return x
	}
	switch kind {
	case "elemUnaryOp":
		if unary := gorgoniaUnary[n.symbol()]; unary != nil {
			return unary(x)
		}
	case "linAlgBinOp":
		return product(n, x, t.value(in[1]))
	case "reshapeOp":
		return x
	case "sumOp":
		return Sum(x, in[0].axes(n.ints("along")...)...)
	case "maxOp":
		return Largest(x, in[0].axes(n.ints("along")...)...)
	case "sizeOp":
		axes := in[0].axes(n.ints("axis")...)
		if x.Dim(axes[0]) > 0 {
			return Scalar(float64(x.Dim(axes[0])))
		}
		return Largest(Sum(Cast(Equal(x, x), Float), axes...))
	case "transposeOp":
		return Transpose(x, in[0].axes(n.ints("pattern")...)...)
	case "dropoutOp":
		return Dropout(x, n.field("probability").Float())
	case "BatchNormOp":
		t.norms++
		name := fmt.Sprint(t.firstWeights(), ".batchnorm", t.norms)
		return channelsSecond(n, x, func(x Value) Value {
			return normaliseBatch(name, x, n.field("momentum").Float(), n.field("epsilon").Float())
		})
	case "GroupNormOp":
		return standardise(Reshape(x, append(make([]int, len(n.axes(0))), n.ints("numGroups")[0], -1)...), n.field("epsilon").Float())
	case "globalAveragePoolOp":
		return Mean(x, -2, -1)
	case "maxPoolOp", "avgPoolOp":
		attrs := windowOf(n, n.ints("h", "w"), n.ints("strideH", "strideW"), n.ints("padNorth", "padWest", "padSouth", "padEast"))
		op := map[string]string{"maxPoolOp": "MaxPool", "avgPoolOp": "AveragePool"}[kind]
		return channelsSecond(n, x, func(x Value) Value { return apply(op, attrs, x) })
	case "softmaxOp", "concatOp", "byIndicesOp":
		return t.alongAxis(n, x, in[0].axes(n.ints("axis")...))
	case "sliceOp", "repeatOp":
		return t.alongAxis(n, x, in[0].axes(n.ints("along")...))
	}
	return lacking(n)
}

func lacking(n traced) Value {
	return Errorf("escell lacks the op %v (%s); write that part with other ops", n[0].Op(), n.kind())
}

// firstWeights returns the least name among the weights so far, which tells one call of Gorgonia from another.
func (t *translator) firstWeights() (name string) {
	for n := range t.values {
		if n.kind() == "" && n[0].Value() != nil && (name == "" || n[0].Name() < name) {
			name = n[0].Name()
		}
	}
	return name
}

// binary finds the forms that the engine has one kernel for, and leaves broadcasting to the op.
func (t *translator) binary(n, a, b traced) Value {
	if test := b.children(); n.symbol() == "⊙" && b.symbol() == ">=" && test[0] == a &&
		test[1].kind() == "constantScalar" && numbersOf(test[1][0].Value())[0] == 0 {
		return Relu(t.value(a)) // This is what Rectify builds.
	}
	right := t.unrepeated(b)
	if n.symbol() == "+" && isConvolution(a) && slices.Equal(right.Shape(), []int{1, a[0].Shape()[1], 1, 1}) {
		return t.convolve(a, Reshape(right, -1))
	}
	return gorgoniaBinary[n.symbol()](t.unrepeated(a), right)
}

// unrepeated returns an operand without the copies that Gorgonia makes to broadcast it.
func (t *translator) unrepeated(n traced) Value {
	for n.kind() == "repeatOp" && n.children()[0][0].Shape()[n.ints("along")[0]] == 1 {
		n = n.children()[0]
	}
	return t.value(n)
}

func product(n traced, a, b Value) Value {
	swapped := func(x Value, flag string) Value {
		order := numbers.Span[int](0, len(x.Shape()))
		if !n.field(flag).Bool() || len(order) < 2 {
			return x
		}
		slices.Reverse(order[len(order)-2:])
		return Transpose(x, order...)
	}
	switch a, b = swapped(a, "transA"), swapped(b, "transB"); n[0].Op().String() {
	case "a ⋅ b":
		return Sum(Mul(a, b))
	case "a ⊗ b":
		return Mul(Column(a), b)
	case "A × b", "Aᵀ × b":
		return MatMul(a, Column(b))
	}
	return MatMul(a, b)
}

func (t *translator) alongAxis(n traced, x Value, axes []int) Value {
	if len(axes) > 1 {
		return Errorf("%v works along an axis of N times K rows; reshape that to [N, K] first", n[0].Op())
	}
	axis, in := axes[0], n.children()
	switch n.kind() {
	case "softmaxOp":
		return apply(map[bool]string{false: "Softmax", true: "LogSoftmax"}[n.field("isLog").Bool()], ops.Attrs{"axis": axes}, x)
	case "concatOp":
		var values []Value
		for _, child := range in {
			values = append(values, t.value(child))
		}
		return Concat(axis, values...)
	case "byIndicesOp":
		return Gather(x, axis, t.value(in[1]))
	}
	if n.kind() == "sliceOp" && slices.Equal(n.shape(), x.Shape()) {
		return x
	}
	size := x.Dim(axis)
	if size < 0 || n.kind() == "repeatOp" && n.shape()[axis] < 0 {
		return Errorf("%v works along N or K, whose sizes are free", n[0].Op())
	}
	var places []int
	if cut, ok := n[0].Op().(tensor.Slice); !ok {
		for place := range n.shape()[axis] {
			places = append(places, place*size/n.shape()[axis])
		}
	} else if cut.Step() > 1 {
		for place := cut.Start(); place < min(cut.End(), size); place += cut.Step() {
			places = append(places, place)
		}
	} else {
		return Slice(x, axis, cut.Start(), cut.End())
	}
	return Gather(x, axis, Indices(places))
}

// ancestor follows the first input through ops of the given kinds, starting with n's own, and returns the last.
func ancestor(n traced, kinds ...string) (traced, bool) {
	for _, kind := range kinds[:len(kinds)-1] {
		if n.kind() != kind {
			return n, false
		}
		n = n.children()[0]
	}
	return n, n.kind() == kinds[len(kinds)-1]
}

// isConvolution reports whether n ends what Conv2d builds: a product of the unrolled windows and the flattened filters.
func isConvolution(n traced) bool {
	if _, ok := ancestor(n, "transposeOp", "reshapeOp", "linAlgBinOp", "reshapeOp", "im2colOp"); !ok {
		return false
	}
	product := n.children()[0].children()[0]
	return slices.Equal(n.ints("pattern"), []int{0, 3, 1, 2}) && product.field("transB").Bool() && product.children()[1].kind() == "reshapeOp"
}

func (t *translator) convolve(n traced, bias Value) Value {
	sides := n.children()[0].children()[0].children()
	windows, filters := sides[0].children()[0], t.value(sides[1].children()[0])
	attrs := windowOf(n, windows.ints("h", "w"), windows.ints("strideH", "strideW"), windows.ints("padH", "padW", "padH", "padW"))
	if attrs["dilations"] = windows.ints("dilationH", "dilationW"); n.folded() {
		attrs["dilations"], filters = slices.Insert(attrs["dilations"], 0, 1), Reshape(filters, 0, 0, 1, filters.Dim(2), filters.Dim(3))
	}
	if bias == (Value{}) {
		bias = Const(make([]float32, filters.Dim(0)))
	}
	return channelsSecond(n, t.value(windows.children()[0]), func(x Value) Value { return apply("Conv", attrs, x, filters, bias) })
}

// windowOf returns the settings of a window, with a depth of 1 where the images are folded.
func windowOf(n traced, size, strides, pads []int) ops.Attrs {
	if n.folded() {
		size, strides, pads = slices.Insert(size, 0, 1), slices.Insert(strides, 0, 1), []int{0, pads[0], pads[1], 0, pads[2], pads[3]}
	}
	return ops.Attrs{"kernel_shape": size, "strides": strides, "pads": pads}
}

// channelsSecond applies a layer that wants [N, channels, ...], to what may be [N, K, channels, ...].
func channelsSecond(n traced, x Value, layer func(Value) Value) Value {
	if !n.folded() || x.Err() != nil {
		return layer(x)
	}
	order := numbers.Span[int](0, len(x.Shape()))
	order[1], order[2] = 2, 1
	return Transpose(layer(Transpose(x, order...)), order...)
}
