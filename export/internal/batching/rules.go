package batching

import (
	"errors"
	"maps"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
)

// Each rule here restates one kind of op. Where the first traced axis holds just the rows, a rule lets N take its
// place, so that an ordinary graph comes out as it went in and the engine still finds its fast forms.

func (g *generalizer) elementwise(n *ops.Node, in []value) (value, error) {
	if len(in) == 1 {
		in[0].node = n.With(in[0].node)
		return in[0], nil
	}
	rank := len(n.Shape)
	factors, err := align(n.Shape, in, !n.Is("Training"), func(i, axis int) int { return axis + rank - len(in[i].traced) })
	result := value{traced: n.Shape, batched: anyBatched(in), factors: factors}
	if n.Is("Training") && result.batched {
		in[0], in[1] = g.batched(in[0]), g.batched(in[1])
	}
	if result.batched && rank > 0 && result.dims(0)[0] == unit {
		rank--
	}
	result.node = n.With(broadcastable(in, rank)...)
	return result, err
}

// broadcastable gives each batched value the same number of axes for a row, and the others no more than that.
func broadcastable(in []value, rank int) []*ops.Node {
	nodes := make([]*ops.Node, len(in))
	for i, v := range in {
		dims := v.dims(rank * v.lead())
		nodes[i] = v.shaped(dims[max(len(dims)-rank, 0):])
	}
	return nodes
}

// reshaped only finds the new axis of each factor, from its stride.
func reshaped(n *ops.Node, v value) (value, error) {
	result := value{node: v.node, traced: n.Shape, batched: v.batched}
	for _, f := range v.factors {
		stride := f.inner * v.traced[f.axis+1:].Size()
		var places []factor
		for axis := range n.Shape {
			if low := n.Shape[axis+1:].Size(); stride%low == 0 && low*n.Shape[axis]%(stride*f.size) == 0 {
				places = append(places, factor{axis, f.size, stride / low, f.zeros})
			}
		}
		if f.size == 1 {
			places = likeliest(places, f, v.traced, n.Shape)
		}
		switch {
		case len(places) == 1:
			result.factors = append(result.factors, places[0])
		case f.size > 1:
			return result, errors.New("it splits the rows or the candidates; export with dynamic sizes if that is not meant")
		case !f.isRows():
			return result, errOneCandidate
		}
	}
	return result, nil
}

// likeliest narrows down the places of a factor of size 1, which its stride does not settle.
func likeliest(places []factor, f factor, from, to ops.Shape) []factor {
	stays := f.axis < len(to) && slices.Equal(from[:f.axis+1], to[:f.axis+1])
	unitNext := func(s ops.Shape) bool { return f.axis+1 < len(s) && s[f.axis+1] == 1 }
	switch {
	case stays && (!f.isRows() || unitNext(from) || !unitNext(to)):
		return []factor{f}
	case f.isRows():
		return nil
	}
	if alone := slices.DeleteFunc(slices.Clone(places), func(p factor) bool { return p.axis == 0 || to[p.axis] != 1 }); len(alone) > 0 {
		return alone
	}
	return slices.DeleteFunc(places, func(p factor) bool { return p.axis != 0 })
}

func transposed(n *ops.Node, v value) value {
	perm, dims := n.Attrs["perm"], v.dims(0)
	result := value{v.node, n.Shape, v.batched, moved(v.factors, func(axis int) int { return slices.Index(perm, axis) })}
	// Axes of size 1 move for nothing.
	kept := slices.DeleteFunc(slices.Clone(perm), func(axis int) bool { return dims[axis] == unit })
	if slices.IsSorted(kept) {
		return result
	}
	order, sorted := numbers.Span[int](0, v.lead()), slices.Sorted(slices.Values(kept))
	for _, axis := range kept {
		order = append(order, v.lead()+slices.Index(sorted, axis))
	}
	result.node = transpose(v.shaped(slices.DeleteFunc(dims, func(d dim) bool { return d == unit })), order)
	return result
}

func expanded(n *ops.Node, v value) value {
	added := len(n.Shape) - len(v.traced)
	shape := slices.Clone(n.Shape)
	for axis, size := range v.traced {
		shape[added+axis] /= size
	}
	result := value{v.node, n.Shape, v.batched, moved(v.factors, func(axis int) int {
		if shape[added+axis] > 1 { // Only a factor of size 1 can be repeated.
			return -1
		}
		return added + axis
	})}
	if shape.Size() > 1 {
		result.node = ops.Apply("Expand", ops.Attrs{"shape": shape}, v.shaped(v.dims(len(shape))))
	}
	return result
}

// splitsRows reports whether an op along an axis would tell one row from another.
func (v value) splitsRows(axis int) bool {
	return slices.ContainsFunc(v.along(axis), func(f factor) bool { return f.isRows() && f.size > 1 })
}

func axisOf(n *ops.Node, setting string) int {
	rank := len(n.In[0].Shape)
	return (n.Attrs.Int(setting) + rank) % rank
}

func except(axis int) func(int) int {
	return func(other int) int {
		if other == axis {
			return -1
		}
		return other
	}
}

// resized adds the factor of an axis whose size an op has changed, if that size is still free. The node must be whole.
func (v value) resized(axis int) value {
	if v.node.Err == nil && v.node.Dims()[v.lead()+axis] < 0 {
		v.factors = append(v.factors, factor{axis, v.traced[axis], 1, zerosAlong(v.node, v.lead()+axis)})
	}
	return v
}

// sliced takes a bound on the candidates to count from the end if it is as large as their number in the trace.
func (g *generalizer) sliced(n *ops.Node, v value) (value, error) {
	axis, start, end := axisOf(n, "axes"), n.Attrs.Int("starts"), n.Attrs.Int("ends")
	if v.splitsRows(axis) {
		return v, errMixesRows
	}
	if size := v.traced[axis]; v.dims(0)[axis].free {
		if start >= g.candidates && n.Shape[axis] < g.candidates {
			start -= size
		}
		if end >= size {
			end = ops.MaxSize
		} else if end >= g.candidates {
			end -= size
		}
	}
	return value{slice(v.whole(), v.lead()+axis, start, end), n.Shape, v.batched, moved(v.factors, except(axis))}.resized(axis), nil
}

func gathered(n *ops.Node, data, indices value) (value, error) {
	axis := axisOf(n, "axis")
	switch {
	case data.splitsRows(axis):
		return data, errMixesRows
	case data.batched && indices.batched:
		return data, errors.New("both the values and the indices come from the input; use torch.gather")
	}
	x := ops.Apply("Gather", ops.Attrs{"axis": {data.lead() + axis}}, data.whole(), indices.whole())
	if indices.batched && axis > 0 && x.Err == nil {
		x = transpose(x, slices.Insert(slices.Delete(numbers.Span[int](0, len(x.Shape)), axis, axis+1), 0, axis))
	}
	factors := moved(data.factors, func(other int) int {
		if other > axis {
			return other + len(indices.traced) - 1
		}
		return except(axis)(other)
	})
	factors = append(factors, moved(indices.factors, func(other int) int { return axis + other })...)
	return value{x, n.Shape, data.batched || indices.batched, factors}, nil
}

// stacked restates an op whose operands have equal sizes on every axis but one.
func (g *generalizer) stacked(n *ops.Node, in []value) (value, error) {
	axis := axisOf(n, "axis")
	if slices.ContainsFunc(in, func(v value) bool { return v.splitsRows(axis) }) {
		return value{}, errMixesRows
	}
	factors, err := align(n.Shape, in, false, func(_, other int) int { return except(axis)(other) })
	result := value{traced: n.Shape, batched: anyBatched(in), factors: factors}
	for i := range in {
		if result.batched {
			in[i] = g.batched(in[i])
		}
	}
	result.node = ops.Apply(n.Op.Name, ops.Attrs{"axis": {result.lead() + axis}}, wholes(in)...)
	return result.resized(axis), err
}

// reduced restates an op along axes. A sum, maximum or mean over the rows becomes one over N.
func reduced(n *ops.Node, v value) (value, error) {
	rank, setting := len(v.traced), "axes"
	if n.Attrs["axis"] != nil {
		setting = "axis"
	}
	gone := slices.Repeat([]bool{len(n.Attrs[setting]) == 0}, rank)
	for _, axis := range n.Attrs[setting] {
		gone[(axis+rank)%rank] = true
	}
	overRows := v.batched && slices.ContainsFunc(v.factors, func(f factor) bool { return f.isRows() && gone[f.axis] })
	if overRows && setting == "axis" {
		return v, errMixesRows
	}
	dims, first := v.dims(0), 0
	if v.batched && rank > 0 && dims[0] == unit && (!gone[0] || overRows) {
		first = 1
	}
	var axes []int
	count := dim{1, overRows}
	if overRows {
		axes = append(axes, 0)
	}
	for axis := first; axis < rank; axis++ {
		if gone[axis] {
			axes, count = append(axes, v.lead()+axis-first), dim{count.size * dims[axis].size, count.free || dims[axis].free}
		}
	}
	result := value{v.shaped(dims[first:]), n.Shape, v.batched && !overRows, v.factors}
	attrs := maps.Clone(n.Attrs)
	switch attrs[setting] = axes; {
	case axes == nil:
	case n.Is("ReduceMean") && !count.free: // More runtimes have this form.
		result.node = ops.Apply("Mul", nil, ops.Apply("ReduceSum", attrs, result.node), ops.Scalar(float32(1/float64(count.size))))
	default:
		result.node = ops.Apply(n.Op.Name, attrs, result.node)
	}
	if keep := n.Attrs["keepdims"]; keep != nil {
		result.factors = moved(v.factors, func(axis int) int {
			if gone[axis] {
				return -1
			}
			if keep[0] == 0 {
				return len(slices.DeleteFunc(slices.Clone(gone[:axis]), func(gone bool) bool { return gone }))
			}
			return axis
		})
	}
	return result, nil
}

// multiplied aligns a MatMul's operands in a frame that has the result's axes, and then the one that is summed over.
func multiplied(n *ops.Node, in []value) (value, error) {
	rank := len(n.Shape)
	summed := rank
	frame := append(slices.Clone(n.Shape), in[0].traced[len(in[0].traced)-1])
	factors, err := align(frame, in, true, func(i, axis int) int {
		if axis += rank - len(in[i].traced); axis == rank-1-i {
			return summed
		}
		return axis
	})
	if err != nil || (value{factors: factors}).splitsRows(summed) {
		return value{}, errMixesRows
	}
	result := value{traced: n.Shape, batched: anyBatched(in), factors: moved(factors, except(summed))}
	if len(slices.DeleteFunc(slices.Clone(result.factors), func(f factor) bool { return f.isRows() || f.size > 1 })) > 1 {
		return result, errOneCandidate
	}
	switch a, b := in[0], in[1]; {
	case a.batched && !b.batched && len(b.traced) == 2 && a.dims(0)[0] == unit:
		result.node = n.With(a.shaped(a.dims(0)[1:]), b.whole())
	case result.batched && rank > 2 && result.dims(0)[0] == unit:
		result.node = n.With(broadcastable(in, rank-1)...)
	default:
		result.node = n.With(broadcastable(in, rank)...)
	}
	return result, nil
}

// windowed restates a convolution or a pooling. Several images in a row become a stack under a window of depth 1.
func windowed(n *ops.Node, in []value) (value, error) {
	v, weights := in[0], wholes(in[1:])
	if anyBatched(in[1:]) {
		return v, errors.New("its weights come from the input")
	}
	for _, f := range v.factors {
		if f.axis > 0 && (f.isRows() && f.size > 1 || n.Shape[f.axis] != v.traced[f.axis] && !f.isRows()) {
			return v, errors.New("its window must not slide over the rows, or change the number of candidates")
		}
	}
	dims := v.dims(0)
	result := value{traced: n.Shape, batched: v.batched, factors: slices.DeleteFunc(slices.Clone(v.factors), func(f factor) bool { return f.axis > 0 && f.isRows() })}
	switch {
	case !v.batched:
		result.node = n.With(append([]*ops.Node{v.whole()}, weights...)...)
	case dims[0] == unit:
		result.node = n.With(append([]*ops.Node{v.shaped(dims[1:])}, weights...)...)
	case len(dims) != 4:
		return v, errors.New("a window over three axes needs the rows alone on the first axis")
	default:
		attrs := maps.Clone(n.Attrs)
		for _, name := range []string{"kernel_shape", "strides", "dilations"} {
			if len(attrs[name]) > 0 {
				attrs[name] = slices.Concat([]int{1}, attrs[name])
			}
		}
		if pads := attrs["pads"]; len(pads) > 0 {
			attrs["pads"] = []int{0, pads[0], pads[1], 0, pads[2], pads[3]}
		}
		if len(weights) > 0 {
			weights[0] = ops.Apply("Reshape", ops.Attrs{"shape": slices.Insert(slices.Clone(weights[0].Shape), 2, 1)}, weights[0])
		}
		swap := []int{0, 2, 1, 3, 4}
		result.node = transpose(ops.Apply(n.Op.Name, attrs, append([]*ops.Node{transpose(v.whole(), swap)}, weights...)...), swap)
	}
	return result, nil
}
