package ops

import (
	"errors"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

// position resolves an index, which may count from the end. One that is out of range is reported, and read as 0.
func (e *Env) position(index float32, size int) int {
	if index < 0 {
		index += float32(size)
	}
	if index >= 0 && index < MaxIndex && int(index) < size {
		return int(index)
	}
	e.BadIndex.Store(true)
	return 0
}

func gatherShape(a Attrs, in []Shape) (Shape, error) {
	axis, err := in[0].axis(a.Int("axis"))
	if err != nil {
		return nil, err
	}
	return in[0].with(axis, in[1]...), nil
}

func gatherKernel(n *Node, b Buffers) Task {
	outer, along, inner := n.In[0].Shape.around(n.Attrs.Int("axis"))
	rows := make([]int32, len(b.In[1]))
	width := len(rows) * inner
	// Many columns of a matrix are picked sooner as the rows of its transpose, a band at a time.
	const band = 64
	var turned, picked []float32
	if inner == 1 && outer >= band/4 && len(rows) >= max(along/2, 8) {
		turned, picked = make([]float32, along*band), make([]float32, width*band)
	}
	return whole(func() {
		for i, index := range b.In[1] {
			rows[i] = int32(b.Env.position(index, along))
		}
		if turned != nil {
			for first := 0; first < outer; first += band {
				height := min(band, outer-first)
				kernel.Transpose(turned, b.In[0][first*along:], height, along)
				kernel.GatherRows(picked, turned, height, rows)
				kernel.Transpose(b.Out[first*width:], picked, width, height)
			}
			return
		}
		for i := range outer {
			out, from := b.Out[i*width:][:width], b.In[0][i*along*inner:][:along*inner]
			if inner > 1 {
				kernel.GatherRows(out, from, inner, rows)
				continue
			}
			for j, row := range rows {
				out[j] = from[row]
			}
		}
	})
}

func scatterGrad(op string) func(n, g *Node) []*Node {
	return func(n, g *Node) []*Node {
		return []*Node{Apply(op, Attrs{"axis": n.Attrs["axis"], "shape": n.In[0].Shape}, g, n.In[1]), nil}
	}
}

func gatherGradKernel(n *Node, b Buffers) Task {
	outer, along, inner := n.Shape.around(n.Attrs.Int("axis"))
	return whole(func() {
		clear(b.Out)
		grad := b.In[0]
		for i := range outer {
			for _, index := range b.In[1] {
				at := (i*along + b.Env.position(index, along)) * inner
				if inner == 1 {
					b.Out[at] += grad[0]
				} else {
					kernel.AddTo(b.Out[at:at+inner], grad[:inner])
				}
				grad = grad[inner:]
			}
		}
	})
}

func pickShape(a Attrs, in []Shape) (Shape, error) {
	axis, err := in[0].axis(a.Int("axis"))
	if err == nil && (len(in[1]) != len(in[0]) || !slices.Equal(in[0].with(axis), in[1].with(axis))) {
		err = errors.New("the indices must have the shape of the values on every other axis")
	}
	return in[1], err
}

// picks calls visit with each element of the indices and the element of the values that it names.
func picks(values Shape, axis int, indices []float32, env *Env, visit func(index, value int)) Task {
	outer, along, inner := values.around(axis)
	each := len(indices) / outer / inner
	return whole(func() {
		at := 0
		for i := range outer {
			for range each {
				for j := range inner {
					visit(at, (i*along+env.position(indices[at], along))*inner+j)
					at++
				}
			}
		}
	})
}

func pickKernel(n *Node, b Buffers) Task {
	out, from := b.Out, b.In[0]
	return picks(n.In[0].Shape, n.Attrs.Int("axis"), b.In[1], b.Env, func(index, value int) { out[index] = from[value] })
}

func pickGradKernel(n *Node, b Buffers) Task {
	out, grad := b.Out, b.In[0]
	scatter := picks(n.Shape, n.Attrs.Int("axis"), b.In[1], b.Env, func(index, value int) { out[value] += grad[index] })
	return whole(func() {
		clear(out)
		scatter.Run(0)
	})
}

func addAtShape(a Attrs, in []Shape) (Shape, error) {
	_, err := pickShape(a, in)
	if err == nil && !slices.Equal(in[1], in[2]) {
		err = errors.New("there must be one index for each number to add")
	}
	return in[0], err
}

func addAtKernel(n *Node, b Buffers) Task {
	out, added := b.Out, b.In[2]
	scatter := picks(n.Shape, n.Attrs.Int("axis"), b.In[1], b.Env, func(index, value int) { out[value] += added[index] })
	if n.Op.Updates {
		return scatter
	}
	return whole(func() {
		copy(out, b.In[0])
		scatter.Run(0)
	})
}

func addAtGrad(n, g *Node) []*Node {
	return []*Node{g, nil, Apply("GatherElements", n.Attrs, g, n.In[1])}
}
