package convert

import (
	"slices"

	"github.com/escell/escell/export/internal/batching"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

func (c Call) deviation(variance value) value {
	return graph.Sqrt(plus(variance, c.float("epsilon", 1e-5)))
}

// standardise gives x a mean of 0 and a variance of 1 over its axes from the given one on.
func (c Call) standardise(x value, first int) value {
	axes := span(first, len(x.Shape()))
	if c.Op != "RMSNormalization" {
		x = graph.Sub(x, reduce("ReduceMean", x, axes, 1))
	}
	return graph.Div(x, c.deviation(reduce("ReduceMean", graph.Mul(x, x), axes, 1)))
}

// perChannel lays out a vector so that it broadcasts along the second axis of x.
func perChannel(vector, x value) value {
	if len(x.Shape()) <= 2 {
		return vector
	}
	return graph.Reshape(vector, append([]int{-1}, ones(len(x.Shape())-2)...)...)
}

func (c Call) affine(x value) value {
	return graph.Add(graph.Mul(x, perChannel(c.arg(1), x)), perChannel(c.arg(2), x))
}

func layerNorm(c Call) value {
	x := c.arg(0)
	first := axisOf(c.int("axis", -1), len(x.Shape()))
	if first < 0 || first >= len(x.Shape()) {
		return c.errorf("%v has no such axis", x)
	}
	if x = graph.Mul(c.standardise(x, first), c.arg(1)); c.has(2) {
		return graph.Add(x, c.arg(2))
	}
	return x
}

func instanceNorm(c Call) value { return c.affine(c.standardise(c.arg(0), 2)) }

// groupNorm is the op of opset 21, which has a gain for each channel.
func groupNorm(c Call) value {
	x := c.arg(0)
	return c.affine(reshapeTo(c.standardise(graph.Reshape(x, 0, c.int("num_groups", 0), -1), 2), x.Shape()))
}

// batchNorm trains as PyTorch does: on the statistics of the batch, of which it keeps moving averages for later use.
// Statistics that were learned elsewhere and exported for evaluation stay as they are.
func batchNorm(c Call) value {
	x := c.arg(0)
	stored := func(mean, variance value) value {
		gain := graph.Div(c.arg(1), c.deviation(variance))
		return graph.Add(graph.Mul(x, perChannel(gain, x)), perChannel(graph.Sub(c.arg(2), graph.Mul(mean, gain)), x))
	}
	means, _ := c.constant(3)
	variances, _ := c.constant(4)
	all := func(data []float32, x float32) bool { return slices.Min(data) == x && slices.Max(data) == x }
	if !c.Training || means == nil || variances == nil || c.int("training_mode", 0) == 0 && (!all(means, 0) || !all(variances, 1)) {
		return stored(c.arg(3), c.arg(4))
	}
	runningMean := graph.WeightsFrom(c.Outputs[0]+".running_mean", means, len(means))
	runningVariance := graph.WeightsFrom(c.Outputs[0]+".running_var", variances, len(variances))

	// Reducing the images first lets the engine leave their channels last.
	over := func(op string, x value) value {
		if rank := len(x.Shape()); rank > 2 {
			x = reduce(op, x, span(2, rank), 0)
		}
		return reduce(op, wrap(batching.BatchFirst(ops.NodeOf(x))), []int{0}, 0)
	}
	mean := over("ReduceMean", x)
	centred := graph.Sub(x, perChannel(mean, x))
	variance := over("ReduceMean", graph.Mul(centred, centred))
	y := graph.Add(graph.Mul(centred, perChannel(graph.Div(c.arg(1), c.deviation(variance)), x)), perChannel(c.arg(2), x))

	count := over("ReduceSum", filledLike(graph.Slice(x, 1, 0, 1), graph.Scalar(1)))
	unbiased := graph.Mul(variance, graph.Div(count, graph.Max(plus(count, -1), graph.Scalar(1))))
	kept := c.float("momentum", 0.9)
	if kept >= 1 { // PyTorch writes this for a cumulative average.
		kept = 0.9
	}
	update := func(y, state, seen value) value {
		return apply("Updated", nil, y, state, graph.Add(graph.Scale(state, kept), graph.Scale(seen, 1-kept)))
	}
	return graph.Training(update(update(y, runningMean, mean), runningVariance, unbiased), stored(runningMean, runningVariance))
}
