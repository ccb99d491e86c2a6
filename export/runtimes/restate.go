package runtimes

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/graph"
)

type value = graph.Value

func wrap(n *ops.Node) value { return value(ops.Wrap(n)) }

// decompositions gives ops in terms of simpler ones. Each sees its inputs as floats, in the shapes of a single cell.
var decompositions = map[string]func(n *ops.Node, in []value) value{
	"Neg":   func(_ *ops.Node, in []value) value { return graph.Scale(in[0], -1) },
	"Min":   func(_ *ops.Node, in []value) value { return graph.Neg(graph.Max(graph.Neg(in[0]), graph.Neg(in[1]))) },
	"Less":  func(_ *ops.Node, in []value) value { return graph.Relu(sign(graph.Sub(in[1], in[0]))) },
	"Equal": func(_ *ops.Node, in []value) value { return equal(in[0], in[1]) },
	"Where": func(_ *ops.Node, in []value) value {
		return graph.Add(graph.Mul(in[0], in[1]), graph.Mul(graph.Sub(one, in[0]), in[2]))
	},
	"Asinh": func(_ *ops.Node, in []value) value {
		x := in[0]
		return graph.Mul(sign(x), graph.Log(graph.Add(graph.Abs(x), graph.Sqrt(graph.Add(graph.Mul(x, x), one)))))
	},
	"Softplus": func(_ *ops.Node, in []value) value {
		return graph.Add(graph.Relu(in[0]), graph.Log(graph.Add(graph.Exp(graph.Neg(graph.Abs(in[0]))), one)))
	},
	"Erf": erf,
	"Pow": power,
	"Softmax": func(n *ops.Node, in []value) value {
		odds := graph.Exp(graph.Sub(in[0], along("ReduceMax", n, in[0])))
		return graph.Div(odds, along("ReduceSum", n, odds))
	},
	"LogSoftmax": func(n *ops.Node, in []value) value {
		below := graph.Sub(in[0], along("ReduceMax", n, in[0]))
		return graph.Sub(below, graph.Log(along("ReduceSum", n, graph.Exp(below))))
	},
	// The first maximum is the one with the largest distance from the end of the axis.
	"ArgMax": func(n *ops.Node, in []value) value {
		size := graph.Scalar(float64(in[0].Dim(n.Attrs.Int("axis"))))
		countdown := graph.Mul(equal(in[0], along("ReduceMax", n, in[0])), graph.Sub(size, positions(n)))
		return graph.Reshape(graph.Sub(size, along("ReduceMax", n, countdown)), n.Shape...)
	},
	"AveragePool": averagePool,
	"ReduceMean":  func(n *ops.Node, _ []value) value { return wrap(n.Op.Lower(n)) },
	// These two are restated only when the indices come from the cell.
	"Gather": func(n *ops.Node, in []value) value {
		shape := in[0].Shape()
		axis := (n.Attrs.Int("axis") + len(shape)) % len(shape)
		chosen := graph.Reshape(equal(graph.Column(in[1]), arange(shape[axis])), -1, shape[axis])
		return graph.Reshape(graph.MatMul(chosen, graph.Reshape(in[0], ops.Shape(shape[:axis]).Size(), shape[axis], -1)), n.Shape...)
	},
	"GatherElements": func(n *ops.Node, in []value) value {
		if in[1].Dim(n.Attrs.Int("axis")) != 1 {
			return graph.Errorf("it has no op GatherElements")
		}
		return along("ReduceSum", n, graph.Mul(in[0], equal(in[1], positions(n))))
	},
}

var one = graph.Scalar(1)

func sign(x value) value { return externalOp("Sign", nil, x) }

func equal(a, b value) value { return graph.Sub(one, graph.Abs(sign(graph.Sub(a, b)))) }

// erf is formula 7.1.26 of Abramowitz and Stegun, whose error is below 1.5e-7.
func erf(_ *ops.Node, in []value) value {
	x := in[0]
	t := graph.Div(one, graph.Add(graph.Scale(graph.Abs(x), 0.3275911), one))
	sum := graph.Scale(t, 1.061405429)
	for _, term := range []float64{-1.453152027, 1.421413741, -0.284496736, 0.254829592} {
		sum = graph.Mul(graph.Add(sum, graph.Scalar(term)), t)
	}
	return graph.Mul(sign(x), graph.Sub(one, graph.Mul(sum, graph.Exp(graph.Neg(graph.Mul(x, x))))))
}

// power is exp(y log |x|). A negative base has a whole exponent, so cos(pi y) is the sign of its power.
func power(_ *ops.Node, in []value) value {
	x, y := in[0], in[1]
	magnitude := graph.Exp(graph.Mul(y, graph.Log(graph.Max(graph.Abs(x), graph.Scalar(1e-37)))))
	return graph.Mul(magnitude, graph.Where(graph.Less(x, graph.Scalar(0)), graph.Cos(graph.Scale(y, math.Pi)), one))
}

// along reduces x along the axis of n, and keeps that axis.
func along(op string, n *ops.Node, x value) value {
	return wrap(ops.Apply(op, ops.Attrs{"axes": n.Attrs["axis"]}, ops.NodeOf(x)))
}

// arange returns 0, 1, 2 and so on, in the given shape.
func arange(shape ...int) value {
	return wrap(ops.Const(ops.Float, numbers.Span[float32](0, ops.Shape(shape).Size()), shape...))
}

// positions counts along the axis of n's first input.
func positions(n *ops.Node) value {
	from := n.In[0].Shape
	axis, shape := (n.Attrs.Int("axis")+len(from))%len(from), slices.Repeat([]int{1}, len(from))
	shape[axis] = from[axis]
	return arange(shape...)
}

func holds(n *ops.Node, x float32) bool { return n.Is("Const") && slices.Equal(n.Data, []float32{x}) }

// testedForPresence returns x if n is Less(Abs(x), the largest number), which is how missing values are found.
func testedForPresence(n *ops.Node) *ops.Node {
	if n.Is("Less") && n.In[0].Is("Abs") && holds(n.In[1], math.MaxFloat32) {
		return n.In[0].In[0]
	}
	return nil
}

// missingFilled returns x if n is Where(x is present, x, 0).
func missingFilled(n *ops.Node) *ops.Node {
	if n.Is("Where") && holds(n.In[2], 0) && testedForPresence(n.In[0]) == n.In[1] {
		return n.In[1]
	}
	return nil
}
