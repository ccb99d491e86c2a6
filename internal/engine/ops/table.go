package ops

import (
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

// table is filled once, in init, because its gradients refer back to it.
var table = map[string]*Op{}

func init() {
	for _, op := range slices.Concat(rows(), trainingRows(), specialRows(), convRows(), poolRows(), pairedRows()) {
		table[op.Name] = &op
	}
}

func rows() []Op {
	axis := func(fallback ...int) Attr { return Attr{"axis", IntAttr, fallback} }
	keep := Attr{"keepdims", IntAttr, []int{1}}
	shape := []Attr{{"shape", ConstInput, nil}}
	return []Op{
		// Leaves.
		{Name: "Input"},
		{Name: "Const"},
		{Name: "Param"},

		// Each element alone.
		unary("Neg", kernel.Neg, func(_, _, g *Node) *Node { return do("Neg", g) }),
		unary("Abs", kernel.Abs, func(x, _, g *Node) *Node { return do("Where", do("Less", x, Scalar(0)), do("Neg", g), g) }),
		unary("Sqrt", kernel.Sqrt, func(_, y, g *Node) *Node { return do("Div", g, do("Add", y, y)) }),
		unary("Exp", kernel.Exp, func(_, y, g *Node) *Node { return do("Mul", g, y) }),
		unary("Log", kernel.Log, func(x, _, g *Node) *Node { return do("Div", g, x) }),
		unary("Relu", kernel.Relu, func(_, y, g *Node) *Node { return do("ReluGrad", g, y) }),
		unary("Sigmoid", kernel.Sigmoid, func(_, y, g *Node) *Node { return do("SigmoidGrad", g, y) }),
		unary("Tanh", kernel.Tanh, func(_, y, g *Node) *Node { return do("TanhGrad", g, y) }),
		unary("Softplus", kernel.Softplus, func(x, _, g *Node) *Node { return do("Mul", g, do("Sigmoid", x)) }),
		unary("Asinh", kernel.Asinh, func(x, _, g *Node) *Node {
			return do("Div", g, do("Sqrt", do("Add", do("Mul", x, x), Scalar(1))))
		}),
		{Name: "Cast", Types: "?>c", Attrs: []Attr{{"to", IntAttr, nil}}, Shape: sameShape, Lower: lowerCast, Kernel: castKernel, InPlace: true},

		// Elements in pairs, broadcast as in NumPy.
		binary("Add", ONNX, "tt>t", kernel.Add, func(_, _, _, g *Node) (*Node, *Node) { return g, g }),
		binary("Sub", ONNX, "tt>t", kernel.Sub, func(_, _, _, g *Node) (*Node, *Node) { return g, do("Neg", g) }),
		binary("Mul", ONNX, "tt>t", kernel.Mul, func(a, b, _, g *Node) (*Node, *Node) { return do("Mul", g, b), do("Mul", g, a) }),
		binary("Div", ONNX, "ff>f", kernel.Div, func(_, b, y, g *Node) (*Node, *Node) {
			ga := do("Div", g, b)
			return ga, do("Neg", do("Mul", ga, y))
		}),
		binary("Max", ONNX, "ff>f", kernel.Max, func(a, b, _, g *Node) (*Node, *Node) { return route(do("Less", a, b), g) }),
		binary("Min", ONNX, "ff>f", kernel.Min, func(a, b, _, g *Node) (*Node, *Node) { return route(do("Less", b, a), g) }),
		binary("Less", ONNX, "tt>b", kernel.Less, nil),
		binary("Equal", ONNX, "tt>b", kernel.Equal, nil),
		{Name: "Where", Types: "btt>t", Shape: broadcast, Kernel: whereKernel, Grad: whereGrad},

		// Along axes.
		{Name: "MatMul", Types: "ff>f", Shape: matMulShape, Lower: lowerMatMul},
		{Name: "Softmax", Types: "f>f", Attrs: []Attr{axis(-1)}, Shape: axisShape, Lower: lowerToLastAxis, Kernel: softmaxKernel(kernel.Softmax), Grad: outputGrad("SoftmaxGrad")},
		{Name: "LogSoftmax", Types: "f>f", Attrs: []Attr{axis(-1)}, Shape: axisShape, Lower: lowerToLastAxis, Kernel: softmaxKernel(kernel.LogSoftmax), Grad: outputGrad("LogSoftmaxGrad")},
		{Name: "ReduceSum", Types: "f>f", Attrs: []Attr{{"axes", ConstInput, []int{}}, keep}, Shape: reduceShape, Lower: lowerImageReduce, Kernel: reduceKernel(kernel.SumRows, kernel.SumColumns), Grad: sumGrad},
		{Name: "ReduceMax", Types: "f>f", Attrs: []Attr{{"axes", ListAttr, []int{}}, keep}, Shape: reduceShape, Lower: lowerImageReduce, Kernel: reduceKernel(kernel.MaxRows, kernel.MaxColumns), Grad: maxGrad},
		{Name: "ArgMax", Types: "f>i", Attrs: []Attr{axis(0), keep}, Shape: argMaxShape, Lower: lowerToLastAxis, Kernel: argMaxKernel},

		// Moving elements.
		{Name: "Identity", Types: "t>t", Shape: sameShape, Lower: first},
		{Name: "Reshape", Types: "t>t", Attrs: shape, Shape: reshapeShape, Lower: lowerReshape, View: true, Grad: reshapeGrad},
		{Name: "Expand", Types: "t>t", Attrs: shape, Shape: expandShape, Lower: lowerSameSize, Kernel: expandKernel, Grad: expandGrad},
		{Name: "Transpose", Types: "t>t", Attrs: []Attr{{"perm", ListAttr, nil}}, Shape: transposeShape, Lower: lowerTranspose, Kernel: transposeKernel, Grad: transposeGrad},
		{Name: "Concat", Types: "t*>t", Attrs: []Attr{axis()}, Shape: concatShape, Lower: lowerSameSize, Kernel: concatKernel, Grad: concatGrad},
		{Name: "Slice", Types: "t>t", Attrs: []Attr{{"starts", ConstInput, nil}, {"ends", ConstInput, nil}, {"axes", ConstInput, []int{0}}}, Shape: sliceShape, Lower: lowerSameSize, Kernel: sliceKernel, Grad: sliceGrad},
		{Name: "Gather", Types: "ti>t", Attrs: []Attr{axis(0)}, Shape: gatherShape, Kernel: gatherKernel, Grad: scatterGrad("GatherGrad")},
		{Name: "GatherElements", Types: "ti>t", Attrs: []Attr{axis(0)}, Shape: pickShape, Kernel: pickKernel, Grad: scatterGrad("GatherElementsGrad")},
		{Name: "ScatterElements", Types: "fif>f", Attrs: []Attr{axis(0)}, Words: map[string]string{"reduction": "add"}, Opset: 16, Shape: addAtShape, Kernel: addAtKernel, Grad: addAtGrad},

		// What only training knows. Call, Training and Penalized are resolved when graphs are linked.
		{Name: "Call", Role: Training, Types: "?*>f", Attrs: []Attr{{"shape", ListAttr, nil}}, Shape: callShape},
		{Name: "Training", Role: Training, Types: "tt>t", Shape: equalShapes},
		{Name: "Penalized", Role: Training, Types: "tf>t", Shape: sameShape},
		{Name: "StopGradient", Role: Training, Types: "t>t", Shape: sameShape, View: true},
		{Name: "Progress", Role: Training, Types: ">f", Shape: broadcast, Kernel: progressKernel, Impure: true},
		noise("Uniform", kernel.Uniform),
		noise("Normal", kernel.Normal),
		noise("Gumbel", kernel.Gumbel),

		// What the engine derives.
		{Name: "Product", Role: Engine, Types: "ff*>f", Attrs: productAttrs, Shape: productShape, Lower: lowerProduct, Kernel: productKernel, Grad: productGrad},
		{Name: "AddProduct", Role: Engine, Types: "fff>f", Attrs: productAttrs, Shape: sameShape, Kernel: productKernel, Updates: true},
		{Name: "AddElements", Role: Engine, Types: "fif>f", Attrs: []Attr{axis()}, Shape: addAtShape, Kernel: addAtKernel, Updates: true},
		{Name: "Retype", Role: Engine, Types: "?>c", Attrs: []Attr{{"to", IntAttr, nil}}, Shape: sameShape, View: true},
		binary("ReluGrad", Engine, "ff>f", kernel.ReluGrad, nil),
		binary("SigmoidGrad", Engine, "ff>f", kernel.SigmoidGrad, nil),
		binary("TanhGrad", Engine, "ff>f", kernel.TanhGrad, nil),
		ofProduct("Add", kernel.Add),
		ofProduct("SigmoidGrad", kernel.SigmoidGrad),
		ofProduct("TanhGrad", kernel.TanhGrad),
		{Name: "Dot", Role: Engine, Types: "ff>f", Attrs: []Attr{{"axes", ListAttr, nil}, keep}, Shape: reduceShape, Kernel: dotKernel},
		{Name: "SoftmaxGrad", Role: Engine, Types: "ff>f", Shape: equalShapes, Kernel: softmaxGradKernel(kernel.SoftmaxGrad)},
		{Name: "LogSoftmaxGrad", Role: Engine, Types: "ff>f", Shape: equalShapes, Kernel: softmaxGradKernel(kernel.LogSoftmaxGrad)},
		{Name: "GatherGrad", Role: Engine, Types: "fi>f", Attrs: []Attr{axis(), shape[0]}, Shape: givenShape, Kernel: gatherGradKernel},
		{Name: "GatherElementsGrad", Role: Engine, Types: "fi>f", Attrs: []Attr{axis(), shape[0]}, Shape: givenShape, Kernel: pickGradKernel},
	}
}

// do applies an op that needs no settings.
func do(op string, in ...*Node) *Node { return Apply(op, nil, in...) }

func first(n *Node) *Node { return n.In[0] }
