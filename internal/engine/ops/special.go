package ops

import (
	"math"

	"github.com/escell/escell/internal/engine/kernel"
)

// specialRows holds the error function, the trigonometric functions and powers.
func specialRows() []Op {
	return []Op{
		unary("Erf", kernel.Erf, func(x, _, g *Node) *Node {
			return do("Mul", do("Mul", g, Scalar(2/math.SqrtPi)), do("Exp", do("Neg", do("Mul", x, x))))
		}),
		unary("Sin", kernel.Sin, func(x, _, g *Node) *Node { return do("Mul", g, do("Cos", x)) }),
		unary("Cos", kernel.Cos, func(x, _, g *Node) *Node { return do("Neg", do("Mul", g, do("Sin", x))) }),
		{Name: "Gelu", Types: "f>f", Shape: sameShape, Define: defineGelu},
		{Name: "Pow", Types: "ff>f", Shape: broadcast, Define: definePow, Lower: lowerPow, Kernel: powKernel, Grad: powGrad},
	}
}

// defineGelu uses Erf, because ONNX has no Gelu before opset 20.
func defineGelu(n *Node) *Node {
	x := n.In[0]
	return do("Mul", do("Mul", x, do("Add", do("Erf", do("Mul", x, Scalar(1/math.Sqrt2))), Scalar(1))), Scalar(0.5))
}

// definePow states the common constant exponents as a root or as products, which are faster and round less.
func definePow(n *Node) *Node {
	const maxFactors = 4
	x, y := n.In[0], n.In[1]
	if !y.Is("Const") || len(y.Data) != 1 || len(y.Shape) > len(x.Shape) {
		return n
	}
	power := x
	switch size := math.Abs(float64(y.Data[0])); {
	case size == 0.5:
		power = do("Sqrt", x)
	case size >= 1 && size <= maxFactors && size == math.Trunc(size):
		for range int(size) - 1 {
			power = do("Mul", power, x)
		}
	default:
		return n
	}
	if y.Data[0] < 0 {
		return do("Div", Scalar(1), power)
	}
	return power
}

// lowerPow broadcasts both inputs, as the kernel does not.
func lowerPow(n *Node) *Node {
	if size := n.Shape.Size(); n.In[0].Shape.Size() == size && n.In[1].Shape.Size() == size {
		return nil
	}
	return n.With(expand(n.In[0], n.Shape), expand(n.In[1], n.Shape))
}

func powKernel(_ *Node, b Buffers) Task {
	return b.split(len(b.Out), 1, func(lo, hi int) { kernel.Pow(b.Out[lo:hi], b.In[0][lo:hi], b.In[1][lo:hi]) })
}

// powGrad gives zero where the formulas give zero times infinity: for the base under an exponent of 0, and for
// the exponent over a base that is not positive.
func powGrad(n, g *Node) []*Node {
	x, y, zero, one := n.In[0], n.In[1], Scalar(0), Scalar(1)
	slope := do("Mul", y, do("Pow", x, do("Where", do("Equal", y, zero), one, do("Sub", y, one))))
	growth := do("Mul", n, do("Log", do("Where", do("Less", zero, x), x, one)))
	return []*Node{sumTo(do("Mul", g, slope), x.Shape), sumTo(do("Mul", g, growth), y.Shape)}
}
