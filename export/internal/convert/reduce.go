package convert

import (
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

func reductions() map[string]func(Call) value {
	plain := func(op string) func(Call) value {
		return reduction(func(x value, axes []int, keep int) value { return reduce(op, x, axes, keep) })
	}
	sumOf := func(inner, outer func(value) value) func(Call) value {
		return reduction(func(x value, axes []int, keep int) value { return outer(reduce("ReduceSum", inner(x), axes, keep)) })
	}
	same, square := func(x value) value { return x }, func(x value) value { return graph.Mul(x, x) }
	return map[string]func(Call) value{
		"ReduceSum":       plain("ReduceSum"),
		"ReduceMax":       plain("ReduceMax"),
		"ReduceMean":      plain("ReduceMean"),
		"ReduceL1":        sumOf(graph.Abs, same),
		"ReduceL2":        sumOf(square, func(sum value) value { return graph.Sqrt(plus(sum, 1e-30)) }), // The root has no slope at 0.
		"ReduceSumSquare": sumOf(square, same),
		"ReduceLogSum":    sumOf(same, graph.Log),
		"ReduceMin": reduction(func(x value, axes []int, keep int) value {
			return graph.Neg(reduce("ReduceMax", graph.Neg(x), axes, keep))
		}),
		"ReduceLogSumExp": reduction(logSumExp),
		"ReduceProd":      reduction(reduceProduct),
		"ArgMin": func(c Call) value {
			c.Op, c.In = "ArgMax", []*ops.Node{ops.NodeOf(graph.Neg(c.arg(0)))}
			return c.direct()
		},
		"CumSum": cumSum,
	}
}

func reduce(op string, x value, axes []int, keep int) value {
	return apply(op, ops.Attrs{"axes": axes, "keepdims": {keep}}, x)
}

// reduction reads the settings that all reductions share.
func reduction(f func(x value, axes []int, keep int) value) func(Call) value {
	return func(c Call) value {
		axes, ok := c.list("axes", 1)
		switch x := c.arg(0); {
		case !ok:
			return c.notConstant("the list of axes")
		case len(axes) == 0 && c.int("noop_with_empty_axes", 0) != 0:
			return x
		case x.Type() == graph.Bool: // as torch.any and torch.all give
			return graph.Cast(f(graph.Cast(x, graph.Float), axes, c.int("keepdims", 1)), graph.Bool)
		default:
			return f(x, axes, c.int("keepdims", 1))
		}
	}
}

func logSumExp(x value, axes []int, keep int) value {
	largest := reduce("ReduceMax", x, axes, 1)
	result := graph.Add(graph.Log(reduce("ReduceSum", graph.Exp(graph.Sub(x, largest)), axes, 1)), largest)
	return reduce("ReduceSum", result, axes, keep) // It only removes the axes.
}

// reduceProduct multiplies the halves of each axis until one element is left.
func reduceProduct(x value, axes []int, keep int) value {
	if len(axes) == 0 {
		axes = span(0, len(x.Shape()))
	}
	for _, axis := range axes {
		for size := x.Dim(axis); size != 1 && x.Err() == nil; size = x.Dim(axis) {
			half := size / 2
			paired := graph.Mul(graph.Slice(x, axis, 0, half), graph.Slice(x, axis, half, 2*half))
			if size%2 == 1 {
				paired = graph.Concat(axis, paired, graph.Slice(x, axis, size-1, size))
			}
			x = paired
		}
	}
	return reduce("ReduceSum", x, axes, keep) // It only removes the axes.
}

func cumSum(c Call) value {
	axis, ok := c.list("", 1)
	if !ok {
		return c.notConstant("the axis")
	}
	x, exclusive, reverse := c.arg(0), c.int("exclusive", 0) != 0, c.int("reverse", 0) != 0
	size := x.Dim(axis[0])
	return c.mix(x, axisOf(axis[0], len(x.Shape())), size, func(to int, weights []float32) {
		for from := range weights {
			if from == to && !exclusive || from != to && from > to == reverse {
				weights[from] = 1
			}
		}
	})
}

// mix applies a fixed linear map along one axis. Fill sets the weight of each old position in a new one.
func (c Call) mix(x value, axis, size int, fill func(to int, weights []float32)) value {
	old := x.Dim(axis)
	if x.Err() != nil {
		return x
	}
	if size > maxGenerated/old {
		return c.tooLarge()
	}
	matrix := make([]float32, size*old)
	for to := range size {
		fill(to, matrix[to*old:][:old])
	}
	order := span(0, len(x.Shape()))
	last := len(order) - 1
	order[axis], order[last] = last, axis
	return permute(multiply(permute(x, order), graph.Transpose(graph.Const(matrix, size, old), 1, 0)), order)
}

// topK takes the largest element, hides it, and repeats.
func topK(c Call) []value {
	x := c.arg(0)
	picks, _ := c.list("", 1)
	axis := axisOf(c.int("axis", -1), len(x.Shape()))
	if len(picks) != 1 || picks[0] > min(maxUnrolled, x.Dim(axis)) {
		return []value{c.errorf("k must be a constant of at most %d, and at most the size of the axis", maxUnrolled)}
	}
	rest := x
	if c.int("largest", 1) == 0 {
		rest = graph.Neg(x)
	}
	positions := c.positions(x, axis)
	var values, indices []value
	for range picks[0] {
		best := apply("ArgMax", ops.Attrs{"axis": {axis}}, rest)
		values, indices = append(values, graph.GatherElements(x, axis, best)), append(indices, best)
		rest = graph.Where(graph.Equal(positions, best), graph.Scalar(-1e30), rest)
	}
	return []value{graph.Concat(axis, values...), graph.Concat(axis, indices...)}
}
