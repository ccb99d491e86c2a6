package graph

import (
	"slices"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
)

// The functions in this file ask something of the trainer. Like Penalized, each acts only if its result is used.

// Updated returns x, and sets state to next at the end of any step that uses the result. State comes from [Weights]
// or [WeightsFrom], and is then not learned: it suits a running mean. It is saved in checkpoints, and is a constant
// in exports. Several updates of one state in a step are averaged.
func Updated(x, state, next Value) Value {
	if n := ops.NodeOf(state); n.Err == nil && !n.Is("Param") {
		return failf("Updated: the state must come straight from Weights or WeightsFrom")
	}
	return apply("Updated", nil, x, state, next)
}

// Measured returns x, and reports the mean of measure in each step that uses the result. The figure is named after
// the part, as in "game/accuracy". A Bool counts as 0 or 1.
func Measured(x Value, name string, measure Value) Value { return named("Measured", name, x, measure) }

// Watch returns x, and reports three figures as [Measured] does: NAME.mean and NAME.std of its elements, and
// NAME.gradient, the Euclidean norm of the gradient that reaches it through the result.
func Watch(name string, x Value) Value { return named("Watch", name, x) }

func named(op, name string, in ...Value) Value {
	return wrap((&ops.Node{Op: ops.Lookup(op), Name: name}).With(ops.NodesOf(in)...))
}

// Sample draws an index for each row of scores [N, ..., choices], by their softmax, and after training takes the
// highest. The loss needs no gradient for it: the scores learn by REINFORCE from the loss of their round.
func Sample(scores Value) Value { return apply("Sample", nil, scores) }

// BatchNorm standardises each feature of [N, features], or each channel of [N, channels, ...], and gives it a trainable
// gain and bias. Training uses the statistics of the batch, and afterwards their running means are used. The momentum
// is 0.1 and the epsilon 1e-5, as in PyTorch.
func BatchNorm(name string, x Value) Value {
	y, width := normaliseBatch(name, x, 0.1, 1e-5), x.Dim(1)
	return Add(Mul(y, alongChannels(filled(name+".gain", 1, width), x)), alongChannels(Weights(name+".bias", 0, width), x))
}

// alongChannels shapes a vector to broadcast along the second axis of x.
func alongChannels(v, x Value) Value {
	return Reshape(v, append([]int{-1}, slices.Repeat([]int{1}, max(len(x.Shape())-2, 0))...)...)
}

func normaliseBatch(name string, x Value, momentum, epsilon float64) Value {
	others, width := slices.Delete(numbers.Span[int](0, max(len(x.Shape()), 2)), 1, 2), x.Dim(1)
	standardised := func(mean, variance Value) Value {
		return Div(Sub(x, alongChannels(mean, x)), alongChannels(Sqrt(Add(variance, Scalar(epsilon))), x))
	}
	mean := Mean(x, others...)
	centred := Sub(x, alongChannels(mean, x))
	variance := Mean(Mul(centred, centred), others...)

	first := Slice(x, 1, 0, 1)
	count := Sum(Cast(Equal(first, first), Float))
	unbiased := Mul(variance, Div(count, Max(Sub(count, Scalar(1)), Scalar(1))))
	runningMean, runningVariance := Weights(name+".mean", 0, width), filled(name+".variance", 1, width)
	during := standardised(mean, variance)
	for _, pair := range [][2]Value{{runningMean, mean}, {runningVariance, unbiased}} {
		during = Updated(during, pair[0], Add(Scale(pair[0], 1-momentum), Scale(pair[1], momentum)))
	}
	return Training(during, standardised(runningMean, runningVariance))
}
