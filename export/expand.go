package export

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/ops"
	"github.com/escell/escell/sdk/graph"
)

type value = graph.Value

func wrap(n *ops.Node) value { return value(ops.Wrap(n)) }

// expansion states an ONNX op in escell's ops: one that the op table lacks, or has in a narrower form.
type expansion struct {
	inputs int // how many it needs
	expand func(call) value
}

// expansions is filled once, in init, because some of its rows refer back to it.
var expansions map[string]expansion

func init() {
	// each is the row of an op on single elements.
	each := func(f func(c call, x value) value) expansion {
		return expansion{1, func(c call) value { return f(c, c.arg(0)) }}
	}
	expansions = map[string]expansion{
		// Activations.
		"Celu": each(func(c call, x value) value {
			a := c.float("alpha", 1)
			return graph.Scale(elu(graph.Scale(x, 1/a), 1), a)
		}),
		"Elu":         each(func(c call, x value) value { return elu(x, c.float("alpha", 1)) }),
		"Gelu":        each(gelu),
		"HardSigmoid": each(func(c call, x value) value { return ramp(x, c.float("alpha", 0.2), c.float("beta", 0.5)) }),
		"HardSwish":   each(func(_ call, x value) value { return graph.Mul(x, ramp(x, 1.0/6, 0.5)) }),
		"LeakyRelu":   each(func(c call, x value) value { return leaky(x, graph.Scalar(c.float("alpha", 0.01))) }),
		"Mish":        each(func(_ call, x value) value { return graph.Mul(x, graph.Tanh(graph.Softplus(x))) }),
		"PRelu":       each(func(c call, x value) value { return leaky(x, c.arg(1)) }),
		"Reciprocal":  each(func(_ call, x value) value { return graph.Div(graph.Scalar(1), x) }),
		"Selu": each(func(c call, x value) value {
			return graph.Scale(elu(x, c.float("alpha", 1.67326319)), c.float("gamma", 1.05070102))
		}),
		"Shrink":   each(shrink),
		"Sign":     each(func(_ call, x value) value { return beyond(x, 0, graph.Scalar(-1), graph.Scalar(1)) }),
		"Softsign": each(func(_ call, x value) value { return graph.Div(x, plus(graph.Abs(x), 1)) }),
		"Swish":    each(func(c call, x value) value { return graph.Mul(x, graph.Sigmoid(graph.Scale(x, c.float("alpha", 1)))) }),
		"Clip":     each(clip),

		// Layers.
		"BatchNormalization": {5, batchNorm},
		"Dropout":            each(dropout),
		"Gemm":               {2, gemm},
		"LayerNormalization": {2, layerNorm},
		"RMSNormalization":   {2, layerNorm},
		"MatMul":             {2, matMul},

		// Arithmetic, which exporters also do on sizes.
		"Add":      {2, arithmetic},
		"Sub":      {2, arithmetic},
		"Mul":      {2, arithmetic},
		"Div":      {2, arithmetic},
		"Greater":  {2, func(c call) value { return graph.Less(c.arg(1), c.arg(0)) }},
		"Cast":     {1, func(c call) value { return cast(c.in[0], graph.Type(c.int("to", 0))) }},
		"CastLike": {2, func(c call) value { return cast(c.in[0], c.arg(1).Type()) }},

		// Reductions.
		"ReduceSum": reduction(func(x value, along reducer) value { return along("ReduceSum", x) }),
		"ReduceMax": reduction(func(x value, along reducer) value { return along("ReduceMax", x) }),
		"ReduceMin": reduction(func(x value, along reducer) value { return graph.Neg(along("ReduceMax", graph.Neg(x))) }),
		"ReduceL2": reduction(func(x value, along reducer) value {
			return graph.Sqrt(plus(along("ReduceSum", graph.Mul(x, x)), 1e-30))
		}),
		"ReduceMean": reduction(mean),

		// Shapes.
		"Constant":        {0, constant},
		"ConstantOfShape": {1, constantOfShape},
		"Expand":          {2, expand},
		"Flatten":         {1, flatten},
		"Reshape":         {2, reshape},
		"Shape":           {1, shapeOf},
		"Slice":           {3, slice},
		"Squeeze":         {1, squeeze},
		"Unsqueeze":       {1, unsqueeze},
	}
}

func plus(x value, number float64) value { return graph.Add(x, graph.Scalar(number)) }

func negative(x value) value { return graph.Less(x, graph.Scalar(0)) }

func leaky(x, slope value) value { return graph.Where(negative(x), graph.Mul(x, slope), x) }

func elu(x value, alpha float64) value {
	return graph.Add(graph.Relu(x), graph.Scale(plus(graph.Exp(graph.Neg(graph.Relu(graph.Neg(x)))), -1), alpha))
}

func ramp(x value, slope, offset float64) value {
	return graph.Min(graph.Relu(plus(graph.Scale(x, slope), offset)), graph.Scalar(1))
}

func gelu(c call, x value) value {
	gate := graph.Erf(graph.Scale(x, 1/math.Sqrt2))
	if c.attrs["approximate"] == "tanh" {
		gate = graph.Tanh(graph.Mul(graph.Scale(x, math.Sqrt(2/math.Pi)), plus(graph.Scale(graph.Mul(x, x), 0.044715), 1)))
	}
	return graph.Mul(graph.Scale(x, 0.5), plus(gate, 1))
}

// beyond is low where x is below -limit, high where it is above limit, and otherwise 0.
func beyond(x value, limit float64, low, high value) value {
	return graph.Where(graph.Less(x, graph.Scalar(-limit)), low, graph.Where(graph.Less(graph.Scalar(limit), x), high, graph.Scalar(0)))
}

func shrink(c call, x value) value {
	bias := c.float("bias", 0)
	return beyond(x, c.float("lambd", 0.5), plus(x, bias), plus(x, -bias))
}

func clip(c call, x value) value {
	if c.has(1) {
		x = graph.Max(x, c.arg(1))
	}
	if c.has(2) {
		x = graph.Min(x, c.arg(2))
	}
	return x
}

func dropout(c call, x value) value {
	if c.agent == nil || !c.has(2) || !slices.Equal(c.in[2].Data, []float32{1}) {
		return x
	}
	share := 0.5
	if c.has(1) && len(c.in[1].Data) == 1 {
		share = float64(c.in[1].Data[0])
	}
	return graph.Dropout(x, share)
}

func gemm(c call) value {
	a, b := c.arg(0), c.arg(1)
	if c.int("transA", 0) != 0 {
		a = graph.Transpose(a, 1, 0)
	}
	if c.int("transB", 0) != 0 {
		b = graph.Transpose(b, 1, 0)
	}
	product := graph.Scale(graph.MatMul(a, b), c.float("alpha", 1))
	if !c.has(2) {
		return product
	}
	return graph.Add(product, graph.Scale(c.arg(2), c.float("beta", 1)))
}

func matMul(c call) value {
	a, b := c.arg(0), c.arg(1)
	if rank := len(a.Shape()); len(b.Shape()) == 1 && rank > 1 {
		return graph.Reshape(graph.MatMul(a, graph.Column(b)), make([]int, rank-1)...)
	}
	return graph.MatMul(a, b)
}

// batchNorm always uses the stored statistics: a cell's symbol must not depend on the rest of its batch.
func batchNorm(c call) value {
	x := c.arg(0)
	channel := func(v value) value {
		return graph.Reshape(v, append([]int{-1}, slices.Repeat([]int{1}, max(len(x.Shape())-2, 0))...)...)
	}
	gain := graph.Div(c.arg(1), graph.Sqrt(plus(c.arg(4), c.float("epsilon", 1e-5))))
	return graph.Add(graph.Mul(x, channel(gain)), channel(graph.Sub(c.arg(2), graph.Mul(c.arg(3), gain))))
}

func layerNorm(c call) value {
	x := c.arg(0)
	rank := len(x.Shape())
	first, ok := axisOf(c.int("axis", -1), rank)
	if !ok {
		return graph.Errorf("%s: %v has no such axis", c.op, x)
	}
	along := reducerOf(numbers.Span[int](0, rank)[first:], 1)
	if c.op == "LayerNormalization" {
		x = graph.Sub(x, mean(x, along))
	}
	x = graph.Mul(graph.Div(x, graph.Sqrt(plus(mean(graph.Mul(x, x), along), c.float("epsilon", 1e-5)))), c.arg(1))
	if c.has(2) {
		x = graph.Add(x, c.arg(2))
	}
	return x
}

// reducer applies a reduction along axes that were chosen before.
type reducer func(op string, x value) value

func reducerOf(axes []int, keep int) reducer {
	return func(op string, x value) value {
		return wrap(ops.Apply(op, ops.Attrs{"axes": axes, "keepdims": {keep}}, ops.NodeOf(x)))
	}
}

func reduction(reduce func(x value, along reducer) value) expansion {
	return expansion{1, func(c call) value {
		axes, ok := c.list("axes", 1)
		switch {
		case !ok:
			return c.notConstant("axes")
		case len(axes) == 0 && c.int("noop_with_empty_axes", 0) != 0:
			return c.arg(0)
		}
		return reduce(c.arg(0), reducerOf(axes, c.int("keepdims", 1)))
	}}
}

func mean(x value, along reducer) value {
	sum := along("ReduceSum", x)
	if sum.Err() != nil {
		return sum
	}
	before, freeBefore := fixedSize(x.Shape())
	after, freeAfter := fixedSize(sum.Shape())
	if freeAfter < freeBefore {
		return graph.Div(sum, along("ReduceSum", plus(zerosLike(x), 1)))
	}
	return graph.Scale(sum, float64(after)/float64(before))
}

func zerosLike(x value) value { return graph.Cast(graph.Less(x, x), graph.Float) }
