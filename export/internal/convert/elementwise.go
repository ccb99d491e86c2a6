package convert

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// each makes the row of an op on single elements.
func each(f func(c Call, x value) value) func(Call) value {
	return func(c Call) value { return f(c, c.arg(0)) }
}

// pairs makes the row of an op on two inputs or, from left to right, on more.
func pairs(f func(a, b value) value) func(Call) value {
	return func(c Call) value {
		result := c.arg(0)
		for i := 1; i < len(c.In); i++ {
			result = f(result, c.arg(i))
		}
		return result
	}
}

func activations() map[string]func(Call) value {
	return map[string]func(Call) value{
		"Celu": each(func(c Call, x value) value {
			alpha := c.float("alpha", 1)
			return graph.Scale(elu(graph.Scale(x, 1/alpha), 1), alpha)
		}),
		"Clip":        each(clip),
		"Elu":         each(func(c Call, x value) value { return elu(x, c.float("alpha", 1)) }),
		"Gelu":        each(gelu),
		"HardSigmoid": each(func(c Call, x value) value { return ramp(x, c.float("alpha", 0.2), c.float("beta", 0.5)) }),
		"HardSwish":   each(func(_ Call, x value) value { return graph.Mul(x, ramp(x, 1.0/6, 0.5)) }),
		"LeakyRelu":   each(func(c Call, x value) value { return leaky(x, graph.Scalar(c.float("alpha", 0.01))) }),
		"Mish":        each(func(_ Call, x value) value { return graph.Mul(x, graph.Tanh(graph.Softplus(x))) }),
		"PRelu":       pairs(leaky),
		"Selu": each(func(c Call, x value) value {
			return graph.Scale(elu(x, c.float("alpha", 1.67326319)), c.float("gamma", 1.05070102))
		}),
		"Shrink": each(func(c Call, x value) value {
			bias := c.float("bias", 0)
			return beyond(x, c.float("lambd", 0.5), plus(x, bias), plus(x, -bias))
		}),
		"Softsign": each(func(_ Call, x value) value { return graph.Div(x, plus(graph.Abs(x), 1)) }),
		"Swish":    each(func(c Call, x value) value { return graph.Mul(x, graph.Sigmoid(graph.Scale(x, c.float("alpha", 1)))) }),
		"ThresholdedRelu": each(func(c Call, x value) value {
			return graph.Where(graph.Less(graph.Scalar(c.float("alpha", 1)), x), x, graph.Scalar(0))
		}),
	}
}

func arithmetic() map[string]func(Call) value {
	return map[string]func(Call) value{
		"Add":        add,
		"Sum":        pairs(graph.Add),
		"Max":        pairs(graph.Max),
		"Min":        pairs(graph.Min),
		"Mod":        mod,
		"Pow":        func(c Call) value { return graph.Pow(c.arg(0), cast(c.arg(1), graph.Float)) },
		"Reciprocal": each(func(_ Call, x value) value { return graph.Div(graph.Scalar(1), x) }),
		"Sign":       each(func(_ Call, x value) value { return beyond(x, 0, graph.Scalar(-1), graph.Scalar(1)) }),
		"Floor":      each(func(_ Call, x value) value { return floor(x) }),
		"Ceil":       each(func(_ Call, x value) value { return graph.Neg(floor(graph.Neg(x))) }),
		"Round":      each(round),
		"Sinh":       each(func(_ Call, x value) value { return graph.Scale(graph.Sub(graph.Exp(x), graph.Exp(graph.Neg(x))), 0.5) }),
		"Cosh":       each(func(_ Call, x value) value { return graph.Scale(graph.Add(graph.Exp(x), graph.Exp(graph.Neg(x))), 0.5) }),
		"Tan":        each(func(_ Call, x value) value { return graph.Div(graph.Sin(x), graph.Cos(x)) }),
		"Cast":       func(c Call) value { return c.cast(graph.Type(TypeOf(c.int("to", 0)))) },
		"CastLike":   func(c Call) value { return c.cast(graph.Type(c.In[1].Type)) },
		"Identity": func(c Call) value {
			if c.Training || c.In[0] == empty {
				return wrap(c.In[0])
			}
			return c.direct()
		},
	}
}

func logic() map[string]func(Call) value {
	count := func(a, b value) value { return graph.Add(cast(a, graph.Float), cast(b, graph.Float)) }
	return map[string]func(Call) value{
		"Not":            each(func(_ Call, x value) value { return not(x) }),
		"And":            pairs(func(a, b value) value { return graph.Less(graph.Scalar(1), count(a, b)) }),
		"Or":             pairs(func(a, b value) value { return graph.Less(graph.Scalar(0), count(a, b)) }),
		"Xor":            pairs(func(a, b value) value { return graph.Equal(graph.Scalar(1), count(a, b)) }),
		"Greater":        pairs(func(a, b value) value { return graph.Less(b, a) }),
		"GreaterOrEqual": pairs(func(a, b value) value { return not(graph.Less(a, b)) }),
		"LessOrEqual":    pairs(func(a, b value) value { return not(graph.Less(b, a)) }),
		"IsNaN":          each(func(_ Call, x value) value { return not(graph.Equal(x, x)) }),
		"IsInf": each(func(c Call, x value) value {
			if c.int("detect_positive", 1) == 0 {
				x = graph.Neg(x)
			} else if c.int("detect_negative", 1) != 0 {
				x = graph.Abs(x)
			}
			return graph.Less(graph.Scalar(math.MaxFloat32), x)
		}),
		"Where": func(c Call) value { return graph.Where(c.arg(0), c.finite(1), c.finite(2)) },
	}
}

func plus(x value, number float64) value { return graph.Add(x, graph.Scalar(number)) }

func not(x value) value { return graph.Equal(cast(x, graph.Float), graph.Scalar(0)) }

func leaky(x, slope value) value {
	return graph.Where(graph.Less(x, graph.Scalar(0)), graph.Mul(x, slope), x)
}

func elu(x value, alpha float64) value {
	return graph.Add(graph.Relu(x), graph.Scale(plus(graph.Exp(graph.Neg(graph.Relu(graph.Neg(x)))), -1), alpha))
}

func ramp(x value, slope, offset float64) value {
	return graph.Min(graph.Relu(plus(graph.Scale(x, slope), offset)), graph.Scalar(1))
}

func gelu(c Call, x value) value {
	if c.text("approximate", "none") != "tanh" {
		return graph.Gelu(x)
	}
	gate := graph.Tanh(graph.Mul(graph.Scale(x, math.Sqrt(2/math.Pi)), plus(graph.Scale(graph.Mul(x, x), 0.044715), 1)))
	return graph.Mul(graph.Scale(x, 0.5), plus(gate, 1))
}

// beyond is low where x is below -limit, high where it is above limit, and otherwise 0.
func beyond(x value, limit float64, low, high value) value {
	return graph.Where(graph.Less(x, graph.Scalar(-limit)), low, graph.Where(graph.Less(graph.Scalar(limit), x), high, graph.Scalar(0)))
}

func clip(c Call, x value) value {
	if c.has(1) {
		x = graph.Max(x, c.arg(1))
	}
	if c.has(2) {
		x = graph.Min(x, c.arg(2))
	}
	return x
}

func add(c Call) value {
	if c.In[0].Is("Param") { // The engine looks for a bias on the right.
		return graph.Add(c.finite(1), c.arg(0))
	}
	return graph.Add(c.finite(0), c.finite(1))
}

// finite returns an input of an agent with a huge number for the minus infinity of an attention mask. The softmax
// is the same, and the exports for other runtimes, which multiply values by zero, get no NaN.
func (c Call) finite(i int) value {
	const huge = -1e30
	n := ops.NodeOf(c.arg(i))
	if !c.Training || !n.Is("Const") || n.Type != ops.Float || slices.Min(n.Data) >= huge {
		return wrap(n)
	}
	return graph.Max(wrap(n), graph.Scalar(huge))
}

func truncate(x value) value { return graph.Cast(graph.Cast(x, graph.Index), graph.Float) }

func floor(x value) value {
	whole := truncate(x)
	return graph.Sub(whole, graph.Cast(graph.Less(x, whole), graph.Float))
}

// round takes a half to the even neighbour.
func round(_ Call, x value) value {
	up := floor(plus(x, 0.5))
	return graph.Where(graph.Equal(up, plus(x, 0.5)), graph.Scale(floor(graph.Scale(up, 0.5)), 2), up)
}

func mod(c Call) value {
	quotient := floor
	if c.int("fmod", 0) != 0 {
		quotient = truncate
	}
	return graph.Sub(c.arg(0), graph.Mul(quotient(graph.Div(c.arg(0), c.arg(1))), c.arg(1)))
}

func cast(x value, to graph.Type) value {
	if x.Type() == to {
		return x
	}
	return graph.Cast(x, to)
}

func (c Call) cast(to graph.Type) value {
	x := c.In[0]
	switch {
	case x == empty:
		return wrap(empty)
	case !c.Training:
		return graph.Cast(wrap(x), to)
	case to == graph.Float && x.Is("Less") && isUniformNoise(x.In[0]):
		return bernoulli(wrap(x.In[0].In[0].In[0]), wrap(x.In[1]))
	}
	return cast(wrap(x), to)
}
