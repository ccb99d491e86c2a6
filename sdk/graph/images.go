package graph

import (
	"math"

	"github.com/escell/escell/internal/engine/ops"
)

// Window says how a square window slides over images of the shape [N, channels, height, width]. A receiver
// passes its candidates as [N, channels, K, height, width], and each is treated alone.
type Window struct {
	// Size is the window's side, in pixels.
	Size int
	// Stride is its step. Zero means 1 for a convolution, and Size for a pooling.
	Stride int
	// Pad is the number of pixels that are added on every side.
	Pad int
}

func (w Window) attrs(images Value, stride int) ops.Attrs {
	if w.Stride != 0 {
		stride = w.Stride
	}
	if len(images.Shape()) == 5 {
		return ops.Attrs{"kernel_shape": {1, w.Size, w.Size}, "strides": {1, stride, stride}, "pads": {0, w.Pad, w.Pad, 0, w.Pad, w.Pad}}
	}
	return ops.Attrs{"kernel_shape": {w.Size, w.Size}, "strides": {stride, stride}, "pads": {w.Pad, w.Pad, w.Pad, w.Pad}}
}

// Convolve correlates images, padded with zeros, with weights [filters, channels, Size, Size], and adds a bias [filters].
func Convolve(images, weights, bias Value, w Window) Value {
	if len(images.Shape()) == 5 {
		weights = Reshape(weights, 0, 0, 1, w.Size, w.Size)
	}
	return apply("Conv", w.attrs(images, 1), images, weights, bias)
}

// Conv is [Convolve] with trainable weights. It returns [N, filters, height, width].
func Conv(name string, images Value, filters int, w Window) Value {
	channels := images.Dim(1)
	weights := Weights(name+".weight", 1/math.Sqrt(float64(channels*w.Size*w.Size)), filters, channels, w.Size, w.Size)
	return Convolve(images, weights, Weights(name+".bias", 0, filters), w)
}

// MaxPool keeps the largest value of each window, for each channel. A Relu costs less after it than before.
func MaxPool(images Value, w Window) Value { return apply("MaxPool", w.attrs(images, w.Size), images) }

// AveragePool keeps the mean of each window, for each channel. The padding does not count.
func AveragePool(images Value, w Window) Value {
	return apply("AveragePool", w.attrs(images, w.Size), images)
}
