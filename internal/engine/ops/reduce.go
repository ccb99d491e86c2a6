package ops

import (
	"errors"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

func axisShape(a Attrs, in []Shape) (Shape, error) {
	_, err := in[0].axis(a.Int("axis"))
	return in[0], err
}

// lowerToLastAxis moves the axis of a softmax or an arg-max to the end, where the kernels work.
func lowerToLastAxis(n *Node) *Node {
	outer, along, inner := n.In[0].Shape.around(n.Attrs.Int("axis"))
	if inner == 1 {
		return nil
	}
	swap := Attrs{"perm": {0, 2, 1}}
	moved := Apply("Transpose", swap, reshape(n.In[0], outer, along, inner))
	return reshape(Apply("Transpose", swap, Apply(n.Op.Name, Attrs{"axis": {-1}}, moved)), n.Shape...)
}

func softmaxKernel(run func(dst, x []float32, cols int)) func(*Node, Buffers) Task {
	return func(n *Node, b Buffers) Task {
		rows, cols, _ := n.Shape.around(n.Attrs.Int("axis"))
		return b.split(rows, cols, func(lo, hi int) { run(b.Out[lo*cols:hi*cols], b.In[0][lo*cols:hi*cols], cols) })
	}
}

// outputGrad is the gradient of an op that is best stated in terms of its output, along the op's axis.
func outputGrad(op string) func(n, g *Node) []*Node {
	return func(n, g *Node) []*Node {
		rows, cols, _ := n.Shape.around(n.Attrs.Int("axis"))
		return []*Node{reshape(do(op, reshape(g, rows, cols), reshape(n, rows, cols)), n.Shape...)}
	}
}

func softmaxGradKernel(run func(dst, grad, y []float32, cols int)) func(*Node, Buffers) Task {
	return func(n *Node, b Buffers) Task {
		cols := n.Shape.last()
		return b.split(len(b.Out)/cols, cols, func(lo, hi int) {
			run(b.Out[lo*cols:hi*cols], b.In[0][lo*cols:hi*cols], b.In[1][lo*cols:hi*cols], cols)
		})
	}
}

func argMaxShape(a Attrs, in []Shape) (Shape, error) {
	return reduceShape(Attrs{"axes": a["axis"], "keepdims": a["keepdims"]}, in)
}

func argMaxKernel(n *Node, b Buffers) Task {
	rows, cols, _ := n.In[0].Shape.around(n.Attrs.Int("axis"))
	return b.split(rows, cols, func(lo, hi int) { kernel.ArgMaxRows(b.Out[lo:hi], b.In[0][lo*cols:hi*cols], cols) })
}

// reduced marks the axes that a reduction removes. No axes means all.
func reduced(a Attrs, s Shape) ([]bool, error) {
	marks := slices.Repeat([]bool{len(a["axes"]) == 0}, len(s))
	for _, given := range a["axes"] {
		axis, err := s.axis(given)
		if err != nil {
			return nil, err
		}
		if marks[axis] {
			return nil, errors.New("an axis is given twice")
		}
		marks[axis] = true
	}
	return marks, nil
}

func reduceShape(a Attrs, in []Shape) (Shape, error) {
	marks, err := reduced(a, in[0])
	out := Shape{}
	for axis, gone := range marks {
		if !gone {
			out = append(out, in[0][axis])
		} else if a.Int("keepdims") != 0 {
			out = append(out, 1)
		}
	}
	return out, err
}

// lowerReduce turns any reduction into a chain of the kernel's one form: the middle axis of three.
func lowerReduce(n *Node) *Node {
	x := n.In[0]
	if len(x.Shape) == 3 && x.Shape[1] > 1 && slices.Equal(n.Attrs["axes"], []int{1}) && n.Attrs.Int("keepdims") == 1 {
		return nil
	}
	shape := x.Shape
	marks, _ := reduced(n.Attrs, shape)
	inner := 1
	for end := len(shape); end > 0; {
		start := end - 1
		if !marks[start] {
			inner, end = inner*shape[start], start
			continue
		}
		for start > 0 && (marks[start-1] || shape[start-1] == 1) {
			start--
		}
		if along := shape[start:end].Size(); along > 1 {
			x = Apply(n.Op.Name, Attrs{"axes": {1}}, reshape(x, -1, along, inner))
		}
		end = start
	}
	return reshape(x, n.Shape...)
}

func reduceKernel(byRow, byColumn func(dst, x []float32, cols int)) func(*Node, Buffers) Task {
	return func(n *Node, b Buffers) Task {
		outer, along, inner := n.In[0].Shape.around(1)
		out, x, block := b.Out, b.In[0], along*inner
		return b.split(outer, block, func(lo, hi int) {
			if inner == 1 {
				byRow(out[lo:hi], x[lo*block:hi*block], along)
				return
			}
			for i := lo; i < hi; i++ {
				byColumn(out[i*inner:][:inner], x[i*block:][:block], inner)
			}
		})
	}
}

// dotKernel serves a Dot, which is a Mul of two values of one shape and then a lowered ReduceSum.
func dotKernel(n *Node, b Buffers) Task {
	outer, along, inner := n.In[0].Shape.around(1)
	out, x, y, block := b.Out, b.In[0], b.In[1], along*inner
	return b.split(outer, block, func(lo, hi int) {
		if inner == 1 {
			kernel.DotRows(out[lo:hi], x[lo*block:hi*block], y[lo*block:], along)
			return
		}
		for i := lo; i < hi; i++ {
			kernel.DotColumns(out[i*inner:], x[i*block:][:block], y[i*block:], inner)
		}
	})
}

func sumGrad(n, g *Node) []*Node { return []*Node{expand(g, n.In[0].Shape)} }

// maxGrad shares the gradient equally among the elements that tie for the maximum.
func maxGrad(n, g *Node) []*Node {
	largest := Apply("Cast", Attrs{"to": {int(Float)}}, do("Equal", n.In[0], n))
	return []*Node{do("Mul", largest, do("Div", g, Apply("ReduceSum", n.Attrs, largest)))}
}

// sumTo undoes broadcasting: it sums a gradient down to the shape of the value that it belongs to.
func sumTo(g *Node, shape Shape) *Node {
	if g.Err != nil {
		return g
	}
	var axes []int
	for axis, size := range shape.padded(len(g.Shape)) {
		if size != g.Shape[axis] {
			axes = append(axes, axis)
		}
	}
	if axes != nil {
		g = Apply("ReduceSum", Attrs{"axes": axes}, g)
	}
	return reshape(g, shape...)
}
