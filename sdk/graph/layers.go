package graph

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/escell/escell/internal/engine/ops"
)

// Scale returns x times a number.
func Scale(x Value, by float64) Value {
	if by == 1 {
		return x
	}
	return Mul(x, Scalar(by))
}

// Mean averages along the given axes, or along all, and removes them. Only training has a batch to average over: do
// that in a penalty, a state's next value or a measure, or inside [Training].
func Mean(x Value, axes ...int) Value {
	sizes, count := x.Shape(), 1
	if len(axes) > 0 {
		sizes = nil
	}
	for _, axis := range axes {
		sizes = append(sizes, x.Dim(axis))
	}
	for _, size := range sizes {
		if count *= size; size < 0 {
			return apply("ReduceMean", ops.Attrs{"axes": axes, "keepdims": {0}}, x)
		}
	}
	return Scale(Sum(x, axes...), 1/float64(count))
}

// Split returns x with its last axis laid out as the given ones, of which one may be -1.
func Split(x Value, shape ...int) Value {
	return Reshape(x, append(make([]int, max(len(x.Shape())-1, 0)), shape...)...)
}

// Column returns x with a further axis of size 1 at the end, ready to broadcast along rows.
func Column(x Value) Value { return Reshape(x, append(make([]int, len(x.Shape())), 1)...) }

// dropLast removes a last axis of size 1.
func dropLast(x Value) Value { return Reshape(x, make([]int, max(len(x.Shape())-1, 0))...) }

// Linear multiplies the last axis by a trainable matrix.
func Linear(name string, x Value, width int) Value {
	inputs := x.Dim(-1)
	return MatMul(x, Weights(name+".weight", 1/math.Sqrt(float64(inputs)), inputs, width))
}

// Dense is [Linear] with a bias.
func Dense(name string, x Value, width int) Value {
	return Add(Linear(name, x, width), Weights(name+".bias", 0, width))
}

// Hidden applies a [Dense] layer and a Relu for each width. With no widths it returns x.
func Hidden(name string, x Value, widths ...int) Value {
	for i, width := range widths {
		x = Relu(Dense(name+strconv.Itoa(i+1), x, width))
	}
	return x
}

// Match returns the dot product of each row's query [N, D] with each of its keys [N, K, D], as [N, K].
// Keys of shape [1, K, D] serve every row.
func Match(query, keys Value) Value { return dropLast(MatMul(keys, Column(query))) }

// OneHot returns, for each index, a row of the given width with a 1 in that place.
func OneHot(indices Value, width int) Value { return Cast(Equal(Column(indices), Range(width)), Float) }

// Pick returns, for each row, the element of the last axis that its index names.
func Pick(x, indices Value) Value {
	return dropLast(GatherElements(x, len(x.Shape())-1, Column(indices)))
}

// CrossEntropy returns, for each row of scores, the negative log likelihood of its target index.
func CrossEntropy(scores, targets Value) Value { return Neg(Pick(LogSoftmax(scores), targets)) }

// Noise adds normal noise of the given standard deviation during training.
func Noise(x Value, spread float64) Value {
	if spread == 0 {
		return x
	}
	return Training(Add(x, Scale(Normal(x), spread)), x)
}

// Dropout zeroes a share of the elements during training, and scales up the rest to make good the loss.
func Dropout(x Value, share float64) Value {
	switch {
	case share == 0:
		return x
	case share < 0 || share >= 1:
		return Errorf("dropout must be at least 0 and below 1, not %v", share)
	}
	return Training(Where(Less(Uniform(x), Scalar(share)), Scalar(0), Scale(x, 1/(1-share))), x)
}

// Flatten joins all the axes of x from the given one on.
func Flatten(x Value, from int) Value {
	shape, size := x.Shape(), 1
	if from < 0 || from >= len(shape)-1 {
		return x
	}
	for _, n := range shape[from:] {
		size *= max(n, 0)
	}
	return Reshape(x, append(slices.Repeat([]int{0}, from), cmp.Or(size, -1))...)
}
