package ops

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

// unary returns the row of an op on single elements. Its gradient sees the input, the output and the output's gradient.
func unary(name string, run func(dst, x []float32), grad func(x, y, g *Node) *Node) Op {
	return Op{
		Name: name, Types: "f>f", Shape: sameShape, Lower: lowerElements, InPlace: true,
		Kernel: func(_ *Node, b Buffers) Task {
			out, x := b.Out, b.In[0]
			return b.split(len(out), 1, func(lo, hi int) { run(out[lo:hi], x[lo:hi]) })
		},
		Grad: func(n, g *Node) []*Node { return []*Node{grad(n.In[0], n, g)} },
	}
}

// binary returns the row of an op on pairs of elements. Its gradient need not undo the broadcasting.
func binary(name string, role Role, types string, op kernel.Op, grad func(a, b, y, g *Node) (*Node, *Node)) Op {
	row := Op{
		Name: name, Role: role, Types: types, Shape: broadcast, Lower: lowerBinary, InPlace: true,
		Kernel: func(n *Node, b Buffers) Task {
			l := broadcastLoop(n)
			x, y := l.operand(0, b.In[0]), l.operand(1, b.In[1])
			return l.task(b, func(dst []float32, rows, cols int, at place) {
				kernel.Binary(op, dst, rows, cols, x.from(at), y.from(at))
			})
		},
	}
	if grad != nil {
		row.Grad = func(n, g *Node) []*Node {
			ga, gb := grad(n.In[0], n.In[1], n, g)
			return []*Node{sumTo(ga, n.In[0].Shape), sumTo(gb, n.In[1].Shape)}
		}
	}
	return row
}

// lowerBinary also drops an Expand whose work the op's own broadcasting does.
func lowerBinary(n *Node) *Node {
	for i, x := range n.In {
		if x.Is("Reshape") {
			x = x.In[0]
		}
		if x.Is("Expand") && slices.Equal(n.In[0].Shape, n.In[1].Shape) {
			in := []*Node{reshape(n.In[0], x.Shape...), reshape(n.In[1], x.Shape...)}
			in[i] = x.In[0]
			return reshape(n.With(in...), n.Shape...)
		}
	}
	return lowerElements(n)
}

// OfProduct ends the name of an op that is a Mul and then another op, in one pass. Only the Mul's inputs may broadcast.
const OfProduct = "OfProduct"

func ofProduct(name string, op kernel.Op) Op {
	return Op{
		Name: name + OfProduct, Role: Engine, Types: "fff>f", Shape: broadcast, InPlace: true,
		Kernel: func(n *Node, b Buffers) Task {
			l := broadcastLoop(n)
			x, y, other := l.operand(0, b.In[0]), l.operand(1, b.In[1]), l.operand(2, b.In[2])
			return l.task(b, func(dst []float32, rows, cols int, at place) {
				kernel.OfProduct(op, dst, rows, cols, x.from(at), y.from(at), other.from(at).Data)
			})
		},
	}
}

// route splits a gradient between two inputs: the second gets it where second is true.
func route(second, g *Node) (*Node, *Node) {
	return do("Where", second, Scalar(0), g), do("Where", second, g, Scalar(0))
}

func whereKernel(n *Node, b Buffers) Task {
	l := broadcastLoop(n)
	cond, x, y := l.operand(0, b.In[0]), l.operand(1, b.In[1]), l.operand(2, b.In[2])
	return l.task(b, func(dst []float32, rows, cols int, at place) {
		kernel.Select(dst, rows, cols, cond.from(at), x.from(at), y.from(at))
	})
}

func whereGrad(n, g *Node) []*Node {
	gb, ga := route(n.In[0], g)
	return []*Node{nil, sumTo(ga, n.In[1].Shape), sumTo(gb, n.In[2].Shape)}
}

// lowerCast drops the casts that change no stored number.
func lowerCast(n *Node) *Node {
	switch from := n.In[0].Type; {
	case from == n.Type:
		return n.In[0]
	case from == Bool || n.Type == Float:
		return Apply("Retype", n.Attrs, n.In[0])
	}
	return nil
}

func castKernel(n *Node, b Buffers) Task {
	return whole(func() {
		for i, x := range b.In[0] {
			switch {
			case n.Type == Index:
				x = float32(math.Trunc(float64(x)))
			case n.Type == Bool && x != 0:
				x = 1
			}
			b.Out[i] = x
		}
	})
}

// noise returns the row of an op that draws fresh noise in the shape of its input.
func noise(name string, draw func(dst []float32, key uint64, first int)) Op {
	return Op{
		Name: name, Role: Training, Types: "?>f", Shape: sameShape, Impure: true,
		Kernel: func(_ *Node, b Buffers) Task {
			return b.split(len(b.Out), 1, func(lo, hi int) { draw(b.Out[lo:hi], Mix(b.Env.Key, b.Stream<<32), lo) })
		},
	}
}

// Mix derives an unrelated seed from a seed and a counter, by the finaliser of SplitMix64.
func Mix(seed, counter uint64) uint64 {
	for _, x := range [2]uint64{0, counter} {
		seed += x + 0x9e3779b97f4a7c15
		seed = (seed ^ seed>>30) * 0xbf58476d1ce4e5b9
		seed = (seed ^ seed>>27) * 0x94d049bb133111eb
		seed ^= seed >> 31
	}
	return seed
}

func progressKernel(_ *Node, b Buffers) Task { return whole(func() { b.Out[0] = b.Env.Progress }) }
