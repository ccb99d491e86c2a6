package batching

import (
	"slices"

	"github.com/escell/escell/internal/engine/ops"
)

// factor locates a free size in a traced value. It may be merged with others: the index along the axis is
// (outer*size + i)*inner + rest, for the i-th row or candidate.
type factor struct {
	axis, size, inner int
	// zeros is a vector with the length that the factor has when the graph runs. It is nil for the rows.
	zeros *ops.Node
}

func (f factor) same(other factor) bool {
	return f.axis == other.axis && f.size == other.size && f.inner == other.inner && f.isRows() == other.isRows()
}

func (f factor) isRows() bool { return f.zeros == nil }

// value stands for one node of the trace.
type value struct {
	// node holds the elements in the order of dims, under any shape.
	node   *ops.Node
	traced ops.Shape
	// batched says that node has a leading axis N, which the trace does not have.
	batched bool
	// factors holds at most one for the rows. A trace on one row can lose track of it, and does not need it.
	factors []factor
}

// dim is the size of an axis in the new graph. That of a free axis is a stand-in.
type dim struct {
	size int
	free bool
}

var unit = dim{size: 1}

// part returns the size, for one row, of the digits of an axis whose strides are from low up to high.
func (v value) part(axis, low, high int) dim {
	d := dim{size: high / low}
	for _, f := range v.factors {
		if f.axis == axis && f.inner >= low && f.inner*f.size <= high {
			if d.size /= f.size; !f.isRows() {
				d.size, d.free = d.size*f.zeros.Shape[0], true
			}
		}
	}
	return d
}

// dims returns the shape of one row, with leading axes of size 1 up to a rank.
func (v value) dims(rank int) []dim {
	dims := slices.Repeat([]dim{unit}, max(rank-len(v.traced), 0))
	for axis, size := range v.traced {
		dims = append(dims, v.part(axis, 1, size))
	}
	return dims
}

// lead is the number of axes that the node has before those of a row.
func (v value) lead() int {
	if v.batched {
		return 1
	}
	return 0
}

// whole returns the node with all of its traced axes.
func (v value) whole() *ops.Node { return v.shaped(v.dims(0)) }

// shaped returns the node with the given shape for each row.
func (v value) shaped(dims []dim) *ops.Node {
	x := v.node
	if x.Err != nil {
		return x
	}
	if v.batched {
		dims = slices.Concat([]dim{{x.Shape[0], true}}, dims)
	}
	for origin := x; ; origin = origin.In[0] {
		if slices.Equal(dimsOf(origin), dims) {
			return origin
		}
		if !origin.Is("Reshape") {
			if direct := reshape(origin, dims); direct != nil {
				return direct
			}
			return regroup(x, dims)
		}
	}
}

func dimsOf(x *ops.Node) []dim {
	dims := make([]dim, len(x.Shape))
	for axis, size := range x.Dims() {
		dims[axis] = dim{x.Shape[axis], size < 0}
	}
	return dims
}

// reshape returns nil if more than one free axis changes, which one Reshape cannot express.
func reshape(x *ops.Node, dims []dim) *ops.Node {
	old, shape := dimsOf(x), make([]int, len(dims))
	for axis, d := range dims {
		switch {
		case !d.free:
			shape[axis] = d.size
		case axis < len(old) && old[axis] == d:
		case slices.Contains(shape, -1):
			return nil
		default:
			shape[axis] = -1
		}
	}
	return ops.Apply("Reshape", ops.Attrs{"shape": shape}, x)
}

// regroup changes the fixed axes between several free ones, by moving the free ones to the front and back again.
func regroup(x *ops.Node, dims []dim) *ops.Node {
	if direct := reshape(x, dims); direct != nil {
		return direct
	}
	from, before := freeFirst(dimsOf(x))
	to, after := freeFirst(dims)
	if !slices.Equal(before, after) {
		return ops.Failf("escell cannot merge or split the candidates of %v, which has them on two axes", x)
	}
	sorted, back := make([]dim, len(dims)), make([]int, len(dims))
	for i, axis := range to {
		sorted[i], back[axis] = dims[axis], i
	}
	return transpose(reshape(transpose(x, from), sorted), back)
}

// freeFirst returns the order that puts the free axes first, and the size of each with that of all the axes before it.
func freeFirst(dims []dim) (order, sizes []int) {
	var fixed []int
	before := 1
	for axis, d := range dims {
		if d.free {
			order, sizes = append(order, axis), append(sizes, before, d.size)
		} else {
			fixed = append(fixed, axis)
		}
		before *= d.size
	}
	return append(order, fixed...), sizes
}

func transpose(x *ops.Node, order []int) *ops.Node {
	return ops.Apply("Transpose", ops.Attrs{"perm": order}, x)
}

func slice(x *ops.Node, axis, start, end int) *ops.Node {
	return ops.Apply("Slice", ops.Attrs{"axes": {axis}, "starts": {start}, "ends": {end}}, x)
}

func cast(x *ops.Node, to ops.Type) *ops.Node {
	if x.Type == to {
		return x
	}
	return ops.Apply("Cast", ops.Attrs{"to": {int(to)}}, x)
}

// zerosAlong returns a vector of zeros that is as long as one axis of x.
func zerosAlong(x *ops.Node, axis int) *ops.Node {
	for other := range x.Shape {
		if other != axis {
			x = slice(x, other, 0, 1)
		}
	}
	x = ops.Apply("Reshape", ops.Attrs{"shape": {-1}}, cast(x, ops.Float))
	return cast(ops.Apply("Less", nil, x, x), ops.Float)
}

// repeat broadcasts x along a free axis by adding zeros. After is the number of axes that follow that one.
func repeat(x, zeros *ops.Node, after int) *ops.Node {
	zeros = ops.Apply("Reshape", ops.Attrs{"shape": append([]int{-1}, slices.Repeat([]int{1}, after)...)}, zeros)
	return cast(ops.Apply("Add", nil, cast(x, ops.Float), zeros), x.Type)
}

// along returns the factors on one axis.
func (v value) along(axis int) []factor {
	return slices.DeleteFunc(slices.Clone(v.factors), func(f factor) bool { return f.axis != axis })
}

// moved returns the factors on new axes, without those whose axis is mapped to -1.
func moved(factors []factor, to func(axis int) int) (kept []factor) {
	for _, f := range factors {
		if f.axis = to(f.axis); f.axis >= 0 {
			kept = append(kept, f)
		}
	}
	return kept
}

// with gives v a factor that it lacks. The trace made v by repeating something for each row or candidate, as it does
// a recurrent layer's first state, so the first copy stands for all.
func (v value) with(f factor) value {
	if f.isRows() && f.size == 1 {
		return v
	}
	dims := v.dims(0)
	parts := []dim{v.part(f.axis, f.inner*f.size, v.traced[f.axis]), {size: f.size}, v.part(f.axis, 1, f.inner)}
	x := slice(v.shaped(slices.Concat(dims[:f.axis], parts, dims[f.axis+1:])), v.lead()+f.axis+1, 0, 1)
	if !f.isRows() {
		x = repeat(x, f.zeros, len(dims)-f.axis)
	}
	v.node, v.factors = x, append(slices.Clone(v.factors), f)
	return v
}

// align gives the operands of an op the factors that any of them has, and returns those. Place maps an operand's
// axis to one of the frame that they share, or to -1. An operand's axis of size 1 is left to broadcast if that is allowed.
func align(frame ops.Shape, in []value, broadcasts bool, place func(operand, axis int) int) (all []factor, err error) {
	var rows []factor
	for i, v := range in {
		for _, f := range moved(v.factors, func(axis int) int { return place(i, axis) }) {
			overlaps := slices.ContainsFunc(all, func(g factor) bool {
				return g.axis == f.axis && g.inner < f.inner*f.size && f.inner < g.inner*g.size
			})
			switch {
			case slices.ContainsFunc(all, f.same):
			case f.isRows() && f.size == 1:
				rows = append(rows, f)
			case overlaps, f.isRows() && slices.ContainsFunc(all, factor.isRows):
				return nil, errMixesRows
			default:
				all = append(all, f)
			}
		}
	}
	if rows = slices.CompactFunc(rows, factor.same); len(rows) == 1 && frame[rows[0].axis] == 1 {
		all = append(all, rows[0])
	}
	for i, v := range in {
		for axis, size := range v.traced {
			for _, f := range all {
				if f.axis != place(i, axis) || size == 1 && broadcasts {
					continue
				}
				if f.axis = axis; !slices.ContainsFunc(in[i].factors, f.same) {
					in[i] = in[i].with(f)
				}
			}
		}
	}
	return all, nil
}
