package runtimes

import (
	"maps"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// A patch of pixels is a long row, too long for a matrix to move its elements. But a sender moves and sums whole
// planes, which a convolution can do, and the runtimes have that.

// window applies Conv or MaxPool to rows that hold images.
func (r *rewriter) window(n *ops.Node) value {
	from := n.In[0].Shape
	if len(from) != 4 || from[0] != 1 || slices.ContainsFunc(n.In[1:], r.varies) {
		return graph.Errorf("it can apply %s only to one patch of each cell, with fixed weights", n.Op.Name)
	}
	in, attrs := slices.Clone(n.In), maps.Clone(n.Attrs)
	if pads := attrs["pads"]; n.Is("Conv") && r.equalPads && len(pads) > 0 && slices.Min(pads) != slices.Max(pads) {
		in[0], attrs["pads"] = ops.NodeOf(zeroPadded(wrap(in[0]), pads)), make([]int, len(pads))
		from = in[0].Shape
	}
	in[0] = ops.NodeOf(graph.Reshape(r.row(in[0]), 0, from[1], from[2], from[3]))
	for i, weights := range in[1:] {
		in[1+i] = ops.NodeOf(graph.Const(constantValues(wrap(weights)), weights.Shape...))
	}
	if n.Is("Conv") {
		attrs["kernel_shape"] = in[1].Shape[2:]
	}
	return graph.Reshape(wrap(ops.Apply(n.Op.Name, attrs, in...)), 0, n.Shape.Size())
}

// zeroPadded adds zeros above, to the left, below and to the right of some images.
func zeroPadded(images value, pads []int) value {
	for side, width := range pads {
		if width == 0 {
			continue
		}
		axis, shape := 2+side%2, images.Shape()
		shape[axis] = width
		parts := []value{graph.Expand(graph.Scalar(0), shape...), images}
		if side >= 2 {
			slices.Reverse(parts)
		}
		images = graph.Concat(axis, parts...)
	}
	return images
}

// averagePool states AveragePool as sums, which a convolution makes, times the share that each pixel has in a window.
func averagePool(n *ops.Node, in []value) value {
	x, window := in[0], n.Attrs["kernel_shape"]
	if len(window) != 2 {
		return graph.Errorf("it can apply AveragePool only to one patch of each cell")
	}
	planes, area := x.Dim(1), window[0]*window[1]
	weights := make([]float32, planes*planes*area)
	for plane := range planes {
		copy(weights[plane*(planes+1)*area:], slices.Repeat([]float32{1}, area))
	}
	sums := func(x value) value {
		attrs := ops.Attrs{"strides": n.Attrs["strides"], "pads": n.Attrs["pads"]}
		return wrap(ops.Apply("Conv", attrs, ops.NodeOf(x), ops.NodeOf(graph.Const(weights, planes, planes, window[0], window[1]))))
	}
	ones := graph.Expand(one, x.Shape()...)
	return graph.Mul(sums(x), graph.Div(wrap(n.With(ops.NodeOf(ones))), sums(ones)))
}

// convolved takes each row as planes of some height and width, and slides weights [filters, planes, 1, taps] over them.
func convolved(x value, height, width int, weights value) value {
	if x.Err() != nil {
		return x
	}
	images := graph.Reshape(x, 0, weights.Dim(1), height, width)
	attrs := ops.Attrs{"kernel_shape": {1, weights.Dim(3)}, "strides": {1, 1}, "pads": {0, 0, 0, 0}}
	y := wrap(ops.Apply("Conv", attrs, ops.NodeOf(images), ops.NodeOf(weights)))
	return graph.Reshape(y, 0, weights.Dim(0)*height*(width-weights.Dim(3)+1))
}

// planeOf returns the size of the largest planes that a choice among some columns keeps whole.
func planeOf(columns []float32, among int) int {
	size := gcd(among, len(columns))
	for to, from := range columns {
		if from >= 0 {
			size = gcd(size, max(int(from)-to, to-int(from)))
		}
		if to == 0 {
			continue
		}
		if before := columns[to-1]; (before < 0) != (from < 0) || from >= 0 && from != before+1 {
			size = gcd(size, to)
		}
	}
	return size
}

// tapsFor returns the longest window that divides a run, and that a convolution may have.
func tapsFor(run int) int {
	const maxTaps = 4096
	taps := min(run, maxTaps)
	for run%taps != 0 {
		taps--
	}
	return taps
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
