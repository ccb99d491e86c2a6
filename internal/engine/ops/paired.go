package ops

import (
	"maps"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

// pairedRows holds the ops of the paired product, which is described in package kernel. Each side is packed by a
// node of its own, so that the gates and positions of a recurrent layer pack it once between them.
func pairedRows() []Op {
	attrs := append(slices.Clone(productAttrs), Attr{"shape", ListAttr, nil}, Attr{"depth", IntAttr, nil})
	return []Op{
		{Name: "Panels", Role: Engine, Types: "f>f", Attrs: []Attr{{"byLine", IntAttr, nil}}, Shape: panelsShape, Kernel: panelsKernel},
		{Name: "PairedProduct", Role: Engine, Types: "ff*>f", Attrs: attrs, Shape: givenShape, Kernel: pairedKernel},
		{Name: "AddPairedProduct", Role: Engine, Types: "fff>f", Attrs: attrs, Shape: sameShape, Kernel: pairedKernel, Updates: true},
	}
}

// PairProducts turns the products that gain by it into paired ones. A [Fold] after it packs each constant once.
func PairProducts(roots []*Node) ([]*Node, error) {
	type side struct {
		matrix *Node
		byLine bool
	}
	sidesOf := func(n *Node) (s kernel.Shape, left int, a, b side) {
		s, left = shapeOf(n)
		return s, left, side{n.In[left], !s.TransA}, side{n.In[left+1], s.TransB}
	}
	uses, packed := map[side]int{}, map[side]*Node{}
	for _, n := range Sorted(roots...) {
		if isProduct(n) {
			_, _, a, b := sidesOf(n)
			for _, x := range []side{a, b} {
				if uses[x]++; x.matrix.Is("Const") {
					uses[x] = MaxSize
				}
			}
		}
	}
	return Rewrite(roots, func(n, original *Node) *Node {
		const minGain = 0.05
		if !isProduct(n) {
			return nil
		}
		s, left, a, b := sidesOf(original)
		if s.PairedGain(uses[a], uses[b]) < minGain {
			return nil
		}
		in, attrs := slices.Clone(n.In), maps.Clone(n.Attrs)
		for i, x := range []side{a, b} {
			if packed[x] == nil {
				packed[x] = Apply("Panels", Attrs{"byLine": flag(x.byLine)}, in[left+i])
			}
			in[left+i] = packed[x]
		}
		attrs["shape"], attrs["depth"] = []int{s.M, s.N}, []int{s.K}
		if s.Add {
			return Apply("AddPairedProduct", attrs, in...)
		}
		return reshape(Apply("PairedProduct", attrs, in...), n.Shape...)
	})
}

func panelsOf(a Attrs, matrix Shape) kernel.Panels {
	_, rows, cols := matrix.around(-2)
	if a.Int("byLine") == 1 {
		return kernel.Panels{Lines: rows, K: cols, ByLine: true}
	}
	return kernel.Panels{Lines: cols, K: rows}
}

func panelsShape(a Attrs, in []Shape) (Shape, error) {
	p := panelsOf(a, in[0])
	return Shape{p.Count(), p.Floats()}, nil
}

func panelsKernel(n *Node, b Buffers) Task {
	p := panelsOf(n.Attrs, n.In[0].Shape)
	return b.split(p.Count(), p.Floats(), func(lo, hi int) { p.Pack(b.Out, b.In[0], lo, hi) })
}

func pairedKernel(n *Node, b Buffers) Task {
	size := n.Attrs["shape"]
	s := kernel.Shape{Batch: 1, M: size[0], N: size[1], K: n.Attrs.Int("depth"), Relu: n.Attrs.Int("relu") == 1, Add: n.Op.Updates}
	parts, run := s.Paired(b.Threads)
	x, y, bias := operandsOf(n, b)
	return Task{parts, func(part int) { run(part, b.Out, x, y, bias) }}
}
