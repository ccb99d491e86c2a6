package convert

import (
	"slices"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/graph"
)

// lookUp gives an axis a new size, and each new position the element at an old one.
func (c Call) lookUp(x value, axis, size int, from func(to int) int) value {
	if size > maxGenerated {
		return c.tooLarge()
	}
	indices := make([]int, size)
	for to := range indices {
		indices[to] = from(to)
	}
	return graph.Gather(x, axis, graph.Indices(indices))
}

func slice(c Call) value {
	var settings [4][]int
	for i := range settings {
		var ok bool
		if settings[i], ok = c.list("", i+1); !ok {
			return c.notConstant("each bound")
		}
	}
	x, starts, ends, axes, steps := c.arg(0), settings[0], settings[1], settings[2], settings[3]
	if len(axes) == 0 {
		axes = span(0, len(starts))
	}
	if len(steps) == 0 {
		steps = ones(len(starts))
	}
	for i, axis := range axes {
		size, step := x.Dim(axis), steps[i]
		if step == 1 {
			x = cut(x, axis, starts[i], ends[i])
			continue
		}
		if size < 0 {
			return c.errorf("a free axis needs a step of 1")
		}
		start, end := clamp(starts[i], size, 0, size), clamp(ends[i], size, 0, size)
		count := (end - start + step - 1) / step
		if step < 0 {
			start, end = clamp(starts[i], size, 0, size-1), clamp(ends[i], size, -1, size-1)
			count = (end - start + step + 1) / step
		}
		x = c.lookUp(x, axis, count, func(to int) int { return start + to*step })
	}
	return x
}

// clamp resolves a position that may count from the end, and keeps it between two limits.
func clamp(position, size, low, high int) int { return min(max(axisOf(position, size), low), high) }

// cut is Slice, for a result that may also be all of x or nothing.
func cut(x value, axis, start, end int) value {
	switch size := x.Dim(axis); {
	case x.Err() != nil, start == 0 && (end >= ops.MaxSize || size > 0 && end >= size):
		return x
	case size > 0 && clamp(start, size, 0, size) >= clamp(end, size, 0, size):
		return wrap(empty)
	}
	return graph.Slice(x, axis, start, end)
}

func pad(c Call) value {
	x, mode, fill := c.arg(0), c.text("mode", "constant"), cast(graph.Scalar(0), c.arg(0).Type())
	pads, padsOK := c.list("", 1)
	axes, axesOK := c.list("", 3)
	if !padsOK || !axesOK {
		return c.notConstant("the padding")
	}
	if len(axes) == 0 {
		axes = span(0, len(x.Shape()))
	}
	if c.has(2) {
		fill = c.arg(2)
	}
	for i, axis := range axes {
		before, after := pads[i], pads[len(axes)+i]
		if mode == "constant" || max(before, after) <= 0 {
			x = padded(x, axisOf(axis, len(x.Shape())), before, after, fill)
			continue
		}
		x, before, after = padded(x, axisOf(axis, len(x.Shape())), min(before, 0), min(after, 0), fill), max(before, 0), max(after, 0)
		size := x.Dim(axis)
		x = c.lookUp(x, axis, before+size+after, func(to int) int {
			from, period := to-before, max(2*size-2, 1)
			switch mode {
			case "wrap":
				return (from%size + size) % size
			case "reflect":
				from = (from%period + period) % period
				return min(from, period-from)
			}
			return min(max(from, 0), size-1)
		})
	}
	return x
}

// padded adds a constant at both ends of an axis. A negative amount removes elements.
func padded(x value, axis, before, after int, fill value) value {
	if before == 0 && after == 0 {
		return x
	}
	if x = cut(x, axis, max(-before, 0), max(x.Dim(axis)+min(after, 0), 0)); x.Err() != nil {
		return x
	}
	if ops.NodeOf(x) == empty {
		return graph.Errorf("a negative padding removes every element")
	}
	margin := func(size int) []value {
		if size <= 0 {
			return nil
		}
		shape := x.Shape()
		shape[axis] = size
		return []value{graph.Expand(fill, shape...)}
	}
	return join(axis, slices.Concat(margin(before), []value{x}, margin(after)))
}

// gatherElements lets the indices be shorter than the values on the other axes, as ONNX does.
func gatherElements(c Call) value {
	x, indices, along := c.arg(0), c.arg(1), c.int("axis", 0)
	for axis, size := range indices.Shape() {
		if axis != axisOf(along, len(x.Shape())) && size > 0 {
			x = cut(x, axis, 0, size)
		}
	}
	return graph.GatherElements(x, along, indices)
}

// flatIndices joins the leading axes that indices [..., depth] address, and returns the indices along that one axis.
func flatIndices(x, indices value) (flat, positions value) {
	dims, depth := x.Shape(), indices.Dim(-1)
	sizes := numbers.As[float32](dims[:depth])
	strides := make([]float32, depth)
	for axis := range depth {
		strides[axis] = float32(product(dims[axis+1 : depth]))
	}
	indices = cast(indices, graph.Float)
	indices = graph.Where(graph.Less(indices, graph.Scalar(0)), graph.Add(indices, graph.Const(sizes)), indices)
	positions = graph.Cast(graph.Sum(graph.Mul(indices, graph.Const(strides)), -1), graph.Index)
	return reshapeTo(x, append([]int{product(dims[:depth])}, dims[depth:]...)), positions
}

func gatherND(c Call) value {
	if c.int("batch_dims", 0) != 0 {
		return c.errorf("batch_dims is not supported")
	}
	flat, positions := flatIndices(c.arg(0), c.arg(1))
	return graph.Gather(flat, 0, positions)
}

// scatterND is an assignment to fixed positions. It looks up each position among the old elements and the new.
func scatterND(c Call) value {
	flat, positions := flatIndices(c.arg(0), c.arg(1))
	c.In = []*ops.Node{c.In[0], ops.NodeOf(positions), c.In[2]}
	assigned, ok := c.list("", 1)
	if !ok || c.text("reduction", "none") != "none" {
		return c.errorf("it must assign to constant positions; join the parts with torch.cat")
	}
	// If each row is assigned alike, the rows keep an axis of their own.
	rows := c.arg(0).Dim(0)
	size, count := flat.Dim(0)/rows, len(assigned)/rows
	for i, position := range assigned {
		if len(assigned)%rows != 0 || position != assigned[i%count]+i/count*size {
			rows, size, count = 1, flat.Dim(0), len(assigned)
			break
		}
	}
	sources := map[int]int{}
	for i, position := range assigned[:count] {
		sources[position] = size + i
	}
	both := graph.Concat(1, graph.Reshape(flat, rows, size, -1), graph.Reshape(c.arg(2), rows, count, -1))
	return reshapeTo(c.lookUp(both, 1, size, func(to int) int { return max(sources[to], to) }), c.arg(0).Shape())
}

// scatterElements assigns one position of the indices at a time. The op table has the form that adds.
func scatterElements(c Call) value {
	if c.text("reduction", "none") != "none" {
		return c.direct()
	}
	x, indices := c.arg(0), c.arg(1)
	axis := axisOf(c.int("axis", 0), len(x.Shape()))
	if indices.Dim(axis) < 0 || indices.Dim(axis) > maxUnrolled {
		return c.errorf("it may assign up to %d positions along an axis", maxUnrolled)
	}
	indices = fromStart(indices, x.Dim(axis))
	positions := c.positions(x, axis)
	for i := range indices.Dim(axis) {
		x = graph.Where(graph.Equal(positions, cut(indices, axis, i, i+1)), cut(c.arg(2), axis, i, i+1), x)
	}
	return x
}

// fromStart resolves the indices that count from the end of an axis.
func fromStart(indices value, size int) value {
	return graph.Where(graph.Less(indices, graph.Cast(graph.Scalar(0), graph.Index)), graph.Add(indices, graph.Cast(graph.Scalar(float64(size)), graph.Index)), indices)
}

// positions counts along one axis of x.
func (c Call) positions(x value, axis int) value {
	if x.Dim(axis) > maxGenerated {
		return c.tooLarge()
	}
	return graph.Reshape(graph.Range(x.Dim(axis)), append([]int{-1}, ones(len(x.Shape())-axis-1)...)...)
}

func oneHot(c Call) value {
	depth, _ := c.list("", 1)
	if len(depth) != 1 || depth[0] > maxGenerated {
		return c.notConstant("the depth")
	}
	indices, levels := fromStart(cast(c.arg(0), graph.Index), depth[0]), c.arg(2)
	axis := axisOf(c.int("axis", -1), len(indices.Shape())+1)
	classes := graph.Reshape(graph.Range(depth[0]), append([]int{-1}, ones(len(indices.Shape())-axis)...)...)
	return graph.Where(graph.Equal(withAxes(indices, axis), classes), graph.Slice(levels, 0, 1, 2), graph.Slice(levels, 0, 0, 1))
}

func trilu(c Call) value {
	x := c.arg(0)
	if max(x.Dim(-1), x.Dim(-2)) > maxGenerated {
		return c.tooLarge()
	}
	offset, diagonal := graph.Sub(graph.Range(x.Dim(-1)), graph.Column(graph.Range(x.Dim(-2)))), graph.Indices([]int{0})
	if c.has(1) {
		diagonal = cast(c.arg(1), graph.Index)
	}
	outside := graph.Less(offset, diagonal)
	if c.int("upper", 1) == 0 {
		outside = graph.Less(diagonal, offset)
	}
	return cast(graph.Where(outside, graph.Scalar(0), cast(c.finite(0), graph.Float)), x.Type())
}
