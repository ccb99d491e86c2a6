package ops

import (
	"errors"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

func reshape(x *Node, dims ...int) *Node {
	if x.Err != nil || slices.Equal(x.Shape, dims) {
		return x
	}
	return Apply("Reshape", Attrs{"shape": dims}, x)
}

func expand(x *Node, shape Shape) *Node { return Apply("Expand", Attrs{"shape": shape}, x) }

func givenShape(a Attrs, _ []Shape) (Shape, error) { return a["shape"], nil }

func equalShapes(_ Attrs, in []Shape) (Shape, error) {
	if !slices.Equal(in[0], in[1]) {
		return nil, errors.New("the shapes must be equal")
	}
	return in[0], nil
}

// callShape reads a 0 as the same axis of the last input.
func callShape(a Attrs, in []Shape) (Shape, error) {
	out, like := Shape(slices.Clone(a["shape"])), in[len(in)-1]
	for i, size := range out {
		if size == 0 && i < len(like) {
			out[i] = like[i]
		}
	}
	return out, nil
}

// reshapeShape reads a 0 as the same axis of the input, and one -1 as whatever is left.
func reshapeShape(a Attrs, in []Shape) (Shape, error) {
	out, _ := callShape(a, in)
	rest := slices.Index(out, -1)
	if rest >= 0 {
		out[rest] = 1
	}
	if err := out.check(); err != nil {
		return nil, err
	}
	if rest >= 0 {
		out[rest] = in[0].Size() / out.Size()
	}
	if out.Size() != in[0].Size() {
		return nil, errors.New("the number of elements must stay the same; write 0 to keep an axis and -1 for what is left")
	}
	return out, nil
}

func lowerReshape(n *Node) *Node {
	if x := n.In[0]; x.Is("Reshape") {
		return reshape(x.In[0], n.Shape...)
	} else if slices.Equal(x.Shape, n.Shape) {
		return x
	}
	return nil
}

func reshapeGrad(n, g *Node) []*Node { return []*Node{reshape(g, n.In[0].Shape...)} }

// lowerSameSize drops an op that neither adds, removes nor reorders elements.
func lowerSameSize(n *Node) *Node {
	if n.Shape.Size() != n.In[0].Shape.Size() {
		return nil
	}
	return reshape(n.In[0], n.Shape...)
}

func expandShape(a Attrs, in []Shape) (Shape, error) {
	return broadcast(nil, []Shape{in[0], a["shape"]})
}

func expandKernel(n *Node, b Buffers) Task { return broadcastLoop(n).copyTask(b) }

func expandGrad(n, g *Node) []*Node { return []*Node{sumTo(g, n.In[0].Shape)} }

func transposeShape(a Attrs, in []Shape) (Shape, error) {
	perm := a["perm"]
	for axis := range max(len(perm), len(in[0])) {
		if len(perm) != len(in[0]) || !slices.Contains(perm, axis) {
			return nil, errors.New("the order must name each axis once, counting from 0")
		}
	}
	return permuted(in[0], perm), nil
}

func permuted(values, perm []int) []int {
	out := make([]int, len(perm))
	for i, axis := range perm {
		out[i] = values[axis]
	}
	return out
}

// lowerTranspose drops a transposition that moves only axes of size 1.
func lowerTranspose(n *Node) *Node {
	x := n.In[0]
	if x.Is("Transpose") {
		return Apply("Transpose", Attrs{"perm": permuted(x.Attrs["perm"], n.Attrs["perm"])}, x.In[0])
	}
	moved := slices.DeleteFunc(slices.Clone(n.Attrs["perm"]), func(axis int) bool { return x.Shape[axis] == 1 })
	if !slices.IsSorted(moved) {
		return nil
	}
	return reshape(x, n.Shape...)
}

func transposeKernel(n *Node, b Buffers) Task {
	l := newLoop(n.Shape, permuted(n.In[0].Shape.strides(), n.Attrs["perm"]))
	x := l.operand(0, b.In[0])
	_, height, cols := l.shape.around(-2)
	const fewRows, longRow = 16, 4
	if x.col != 1 || height > fewRows || cols < longRow {
		return l.copyTask(b)
	}
	// Whole rows change places, in blocks too short for a call each.
	var rows []int32
	for _, start := range x.blocks {
		for row := range height {
			rows = append(rows, int32((start+row*x.row)/cols))
		}
	}
	return b.split(len(rows), cols, func(lo, hi int) { kernel.GatherRows(b.Out[lo*cols:hi*cols], x.data, cols, rows[lo:hi]) })
}

func transposeGrad(n, g *Node) []*Node {
	back := make([]int, len(n.Shape))
	for i, axis := range n.Attrs["perm"] {
		back[axis] = i
	}
	return []*Node{Apply("Transpose", Attrs{"perm": back}, g)}
}

func concatShape(a Attrs, in []Shape) (Shape, error) {
	axis, err := in[0].axis(a.Int("axis"))
	if err != nil {
		return nil, err
	}
	total := 0
	for _, s := range in {
		if len(s) != len(in[0]) || !slices.Equal(s.with(axis), in[0].with(axis)) {
			return nil, errors.New("the shapes must be equal on every other axis")
		}
		total += s[axis]
	}
	return in[0].with(axis, total), nil
}

func concatKernel(n *Node, b Buffers) Task {
	outer, along, inner := n.Shape.around(n.Attrs.Int("axis"))
	return b.split(outer, along*inner, func(lo, hi int) {
		at := lo * along * inner
		for _, x := range b.In {
			width := len(x) / outer
			kernel.CopyRows(b.Out[at:], along*inner, x[lo*width:], width, hi-lo, width)
			at += width
		}
	})
}

func concatGrad(n, g *Node) []*Node {
	axis, start := n.Shape.at(n.Attrs.Int("axis")), 0
	grads := make([]*Node, len(n.In))
	for i, x := range n.In {
		grads[i] = Apply("Slice", Attrs{"starts": {start}, "ends": {start + x.Shape[axis]}, "axes": {axis}}, g)
		start += x.Shape[axis]
	}
	return grads
}

// bounds resolves a slice's limits, which may count from the end or lie beyond it.
func bounds(a Attrs, s Shape) (axis, start, end int) {
	axis = s.at(a.Int("axes"))
	limit := func(i int) int {
		if i < 0 {
			i += s[axis]
		}
		return min(max(i, 0), s[axis])
	}
	return axis, limit(a.Int("starts")), limit(a.Int("ends"))
}

func sliceShape(a Attrs, in []Shape) (Shape, error) {
	if len(a["starts"]) != 1 || len(a["ends"]) != 1 || len(a["axes"]) != 1 {
		return nil, errors.New("slice one axis at a time")
	}
	if _, err := in[0].axis(a.Int("axes")); err != nil {
		return nil, err
	}
	axis, start, end := bounds(a, in[0])
	return in[0].with(axis, end-start), nil
}

func sliceKernel(n *Node, b Buffers) Task {
	axis, start, end := bounds(n.Attrs, n.In[0].Shape)
	outer, along, inner := n.In[0].Shape.around(axis)
	width := (end - start) * inner
	return b.split(outer, width, func(lo, hi int) {
		kernel.CopyRows(b.Out[lo*width:], width, b.In[0][(lo*along+start)*inner:], along*inner, hi-lo, width)
	})
}

func sliceGrad(n, g *Node) []*Node {
	shape := n.In[0].Shape
	axis, start, end := bounds(n.Attrs, shape)
	pieces := []*Node{g}
	if start > 0 {
		pieces = slices.Insert(pieces, 0, expand(Scalar(0), shape.with(axis, start)))
	}
	if end < shape[axis] {
		pieces = append(pieces, expand(Scalar(0), shape.with(axis, shape[axis]-end)))
	}
	return []*Node{Apply("Concat", Attrs{"axis": {axis}}, pieces...)}
}
