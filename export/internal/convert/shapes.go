package convert

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/graph"
)

// product returns the number of elements, or ops.Free if a size is not fixed.
func product(dims []int) int {
	if len(dims) == 1 {
		return dims[0]
	}
	if slices.ContainsFunc(dims, func(size int) bool { return size < 0 }) {
		return ops.Free
	}
	return ops.Shape(dims).Size()
}

func indexList[T int | int64](values []T) value {
	if len(values) == 0 {
		return wrap(empty)
	}
	return wrap(ops.Const(ops.Index, numbers.As[float32](values), len(values)))
}

func shapeOf(c Call) value {
	dims := c.arg(0).Shape()
	bound := func(axis int) int { return min(max(axisOf(axis, len(dims)), 0), len(dims)) }
	end := bound(c.int("end", len(dims)))
	if dims = dims[min(bound(c.int("start", 0)), end):end]; product(dims) < 0 {
		return c.errorf("only an agent may compute with the size of a free axis")
	}
	return indexList(dims)
}

func constant(c Call) value {
	for _, given := range c.Attrs {
		switch given := given.(type) {
		case *ops.Node:
			return wrap(given)
		case float32:
			return graph.Scalar(float64(given))
		case []float32:
			return graph.Const(given)
		case int64:
			return wrap(ops.Const(ops.Index, []float32{float32(given)}))
		case []int64:
			return indexList(given)
		}
	}
	return c.errorf("its value is not made of numbers")
}

func constantOfShape(c Call) value {
	fill, ok := c.Attrs["value"].(*ops.Node)
	if !ok {
		fill = ops.Scalar(0)
	}
	return c.expand(graph.Reshape(wrap(fill)), 0)
}

// expand broadcasts x against the shape in input i.
func (c Call) expand(x value, i int) value {
	shape, ok := c.list("", i)
	switch {
	case !ok:
		return c.notConstant("the shape")
	case slices.Equal(shape, []int{0}):
		return wrap(empty)
	}
	return graph.Expand(x, shape...)
}

func rangeOf(c Call) value {
	var given []float64 // start, limit and step
	for i := range 3 {
		data, _ := c.constant(i)
		if len(data) != 1 {
			return c.notConstant("each bound")
		}
		given = append(given, float64(data[0]))
	}
	count := math.Ceil((given[1] - given[0]) / given[2])
	if count <= 0 {
		return wrap(empty)
	}
	if !(count <= maxGenerated) {
		return c.tooLarge()
	}
	data := make([]float32, int(count))
	for i := range data {
		data[i] = float32(given[0] + float64(i)*given[2])
	}
	return wrap(ops.Const(c.In[0].Type, data, len(data)))
}

func reshape(c Call) value {
	shape, ok := c.list("", 1)
	if !ok {
		return c.notConstant("the shape")
	}
	return graph.Reshape(c.arg(0), shape...)
}

// reshapeTo gives x the same elements under new sizes, among which may be x's own free axes.
func reshapeTo(x value, dims []int) value {
	shape, own := slices.Clone(dims), x.Shape()
	if slices.Equal(shape, own) {
		return x
	}
	for i, size := range shape {
		if size < 0 {
			if shape[i] = -1; i < len(own) && own[i] == size && size != ops.Free {
				shape[i] = 0
			}
		}
	}
	return graph.Reshape(x, shape...)
}

func flatten(c Call) value {
	dims := c.arg(0).Shape()
	axis := axisOf(c.int("axis", 1), len(dims))
	return reshapeTo(c.arg(0), []int{product(dims[:axis]), product(dims[axis:])})
}

func squeeze(c Call) value {
	axes, ok := c.list("axes", 1)
	if !ok {
		return c.notConstant("the list of axes")
	}
	if len(axes) == 0 {
		axes = span(0, len(c.arg(0).Shape()))
	}
	return withoutAxes(c.arg(0), axes...)
}

// withoutAxes removes those of the given axes that have a size of 1.
func withoutAxes(x value, axes ...int) value {
	var dims []int
	for axis, size := range x.Shape() {
		if size != 1 || !slices.Contains(axes, axis) && !slices.Contains(axes, axis-len(x.Shape())) {
			dims = append(dims, size)
		}
	}
	return reshapeTo(x, dims)
}

func unsqueeze(c Call) value {
	axes, ok := c.list("axes", 1)
	if !ok || len(axes) > ops.MaxRank {
		return c.notConstant("the list of axes")
	}
	return withAxes(c.arg(0), axes...)
}

// withAxes inserts axes of size 1. They are added at the end and moved from there, which keeps track of free axes.
func withAxes(x value, axes ...int) value {
	if x.Err() != nil {
		return x
	}
	old := len(x.Shape())
	order := slices.Repeat([]int{-1}, old+len(axes))
	for i, axis := range axes {
		x, order[axisOf(axis, len(order))] = graph.Column(x), old+i
	}
	for axis := range old {
		order[slices.Index(order, -1)] = axis
	}
	return permute(x, order)
}

func permute(x value, order []int) value {
	if slices.Equal(order, span(0, len(x.Shape()))) {
		return x
	}
	return graph.Transpose(x, order...)
}

func transpose(c Call) value {
	order := c.ints("perm", 0, 0)
	if len(order) == 0 {
		order = span(0, len(c.arg(0).Shape()))
		slices.Reverse(order)
	}
	return graph.Transpose(c.arg(0), order...)
}

func concat(c Call) value {
	var parts []value
	for i := range c.In {
		if c.has(i) {
			parts = append(parts, c.arg(i))
		}
	}
	if parts == nil {
		return wrap(empty)
	}
	return graph.Concat(c.int("axis", 0), parts...)
}

func join(axis int, parts []value) value {
	if len(parts) == 1 {
		return parts[0]
	}
	return graph.Concat(axis, parts...)
}

func split(c Call) []value {
	x, axis := c.arg(0), c.int("axis", 0)
	sizes, ok := c.list("split", 1)
	if len(sizes) == 0 {
		sizes = slices.Repeat([]int{(x.Dim(axis) + len(c.Outputs) - 1) / len(c.Outputs)}, len(c.Outputs))
	}
	if !ok || x.Dim(axis) < 0 {
		return []value{c.notConstant("the size of each part")}
	}
	return pieces(x, axis, sizes)
}

// splitToSequence takes either the size of each part or one size for all.
func splitToSequence(c Call) []value {
	x, axis := c.arg(0), c.int("axis", 0)
	sizes, ok := c.list("", 1)
	if !ok || x.Dim(axis) < 0 || x.Dim(axis) > maxGenerated {
		return []value{c.notConstant("the size of each part")}
	}
	if !c.has(1) {
		sizes = ones(x.Dim(axis))
	} else if len(c.In[1].Shape) == 0 {
		sizes = slices.Repeat(sizes, (x.Dim(axis)+sizes[0]-1)/sizes[0])
	}
	if len(sizes) == 0 || len(sizes) > maxUnrolled {
		return []value{c.errorf("it must give from 1 to %d parts", maxUnrolled)}
	}
	parts := pieces(x, axis, sizes)
	if !c.has(1) && c.int("keepdims", 1) == 0 {
		for i := range parts {
			parts[i] = withoutAxes(parts[i], axis)
		}
	}
	return parts
}

func pieces(x value, axis int, sizes []int) []value {
	parts, start := make([]value, len(sizes)), 0
	for i, size := range sizes {
		parts[i], start = cut(x, axis, start, start+size), start+size
	}
	return parts
}

func tile(c Call) value {
	repeats, ok := c.list("", 1)
	if !ok {
		return c.notConstant("the number of repeats")
	}
	x := c.arg(0)
	for axis, times := range repeats {
		if times == 1 || x.Err() != nil {
			continue
		}
		dims := x.Shape()
		copies := graph.Expand(withAxes(x, axis), append([]int{times}, ones(len(dims)-axis)...)...)
		dims[axis] = product([]int{times, dims[axis]})
		x = reshapeTo(copies, dims)
	}
	return x
}

func depthToSpace(c Call) value {
	x, block := c.arg(0), c.int("blocksize", 0)
	height, width := x.Dim(2), x.Dim(3)
	if c.text("mode", "DCR") == "CRD" {
		x = graph.Transpose(graph.Reshape(x, 0, -1, block, block, height, width), 0, 1, 4, 2, 5, 3)
	} else {
		x = graph.Transpose(graph.Reshape(x, 0, block, block, -1, height, width), 0, 3, 4, 1, 5, 2)
	}
	return graph.Reshape(x, 0, -1, height*block, width*block)
}

func spaceToDepth(c Call) value {
	x, block := c.arg(0), c.int("blocksize", 0)
	height, width := x.Dim(2)/block, x.Dim(3)/block
	order := []int{0, 3, 5, 1, 2, 4}
	if c.text("mode", "DCR") == "CRD" {
		order = []int{0, 1, 3, 5, 2, 4}
	}
	return graph.Reshape(graph.Transpose(graph.Reshape(x, 0, 0, height, block, width, block), order...), 0, -1, height, width)
}
