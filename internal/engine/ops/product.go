package ops

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

func matMulShape(_ Attrs, in []Shape) (Shape, error) {
	a, b := in[0], in[1]
	if len(a) < 2 || len(b) < 2 {
		return nil, errors.New("both values need at least two axes")
	}
	if a.last() != b[len(b)-2] {
		return nil, errors.New("the last axis of the first value must be as long as the second-last of the other")
	}
	batch, err := broadcast(nil, []Shape{a[:len(a)-2], b[:len(b)-2]})
	return append(batch, a[len(a)-2], b.last()), err
}

// lowerMatMul states a MatMul as a Product, and as one large product where a side is shared by the batch.
func lowerMatMul(n *Node) *Node {
	a, b := n.In[0], n.In[1]
	batchA, m, k := a.Shape.around(-2)
	batchB, _, cols := b.Shape.around(-2)
	switch batch := n.Shape[:len(n.Shape)-2]; {
	case batchB == 1:
		return reshape(product(reshape(a, -1, k), reshape(b, k, cols), false, false), n.Shape...)
	case batchA == 1 && cols == 1:
		return reshape(product(reshape(b, -1, k), reshape(a, m, k), false, true), n.Shape...)
	default:
		a, b = expand(a, slices.Concat(batch, Shape{m, k})), expand(b, slices.Concat(batch, Shape{k, cols}))
		return reshape(product(reshape(a, -1, m, k), reshape(b, -1, k, cols), false, false), n.Shape...)
	}
}

// A Product multiplies two matrices, or two equal batches of them. A third input is a bias for each column.
var productAttrs = []Attr{{"transA", IntAttr, []int{0}}, {"transB", IntAttr, []int{0}}, {"relu", IntAttr, []int{0}}}

func product(a, b *Node, transA, transB bool) *Node {
	return Apply("Product", Attrs{"transA": flag(transA), "transB": flag(transB)}, a, b)
}

func flag(set bool) []int {
	if set {
		return []int{1}
	}
	return []int{0}
}

func isProduct(n *Node) bool { return n.Is("Product") || n.Is("AddProduct") }

func productOf(attrs Attrs, a, b Shape) kernel.Shape {
	s := kernel.Shape{TransA: attrs.Int("transA") == 1, TransB: attrs.Int("transB") == 1, Relu: attrs.Int("relu") == 1}
	if s.Batch, s.M, s.K = a.around(-2); s.TransA {
		s.M, s.K = s.K, s.M
	}
	s.N = b.Size() / s.Batch / s.K
	return s
}

func productShape(attrs Attrs, in []Shape) (Shape, error) {
	s := productOf(attrs, in[0], in[1])
	return slices.Concat(in[0][:len(in[0])-2], Shape{s.M, s.N}), nil
}

// lowerProduct states one column times one row as a Mul, and reads a transposed input where it lies.
func lowerProduct(n *Node) *Node {
	if s := productOf(n.Attrs, n.In[0].Shape, n.In[1].Shape); s.K == 1 && s.Batch == 1 {
		return reshape(do("Mul", reshape(n.In[0], s.M, 1), reshape(n.In[1], 1, s.N)), n.Shape...)
	}
	for i, side := range []string{"transA", "transB"} {
		x := n.In[i]
		_, rows, cols := x.Shape.around(-2)
		if x.Is("Reshape") {
			x = x.In[0]
		}
		if !x.Is("Transpose") || len(x.Shape) < 2 {
			continue
		}
		perm, last := x.Attrs["perm"], len(x.Shape)-1
		if perm[last] == last-1 && perm[last-1] == last && slices.IsSorted(perm[:last-1]) && x.Shape[last] == cols && x.Shape[last-1] == rows {
			in, attrs := slices.Clone(n.In), maps.Clone(n.Attrs)
			in[i], attrs[side] = reshape(x.In[0], n.In[i].Shape.with(-2, cols).with(-1, rows)...), []int{1 - attrs.Int(side)}
			return Apply("Product", attrs, in...)
		}
	}
	return nil
}

// CanAdd reports whether a Product could be an AddProduct, which adds the product of its last two inputs to its first.
func CanAdd(product *Node) bool {
	s := productOf(product.Attrs, product.In[0].Shape, product.In[1].Shape)
	return len(product.In) == 2 && !s.Relu && s.CanAdd()
}

// SharedProduct lets several products pack their right side once in a step, as a recurrent layer's can.
// They must be bound in the order in which they run.
type SharedProduct struct{ plan *kernel.Product }

// Sharing tells which products may have one SharedProduct.
type Sharing struct {
	right *Node
	shape kernel.Shape
}

// SharingOf returns the same value for products that can share, and false for any other node.
func SharingOf(n *Node) (Sharing, bool) {
	if !isProduct(n) {
		return Sharing{}, false
	}
	s, in := shapeOf(n)
	return Sharing{n.In[in+1], s}, s.Batch == 1
}

// shapeOf returns the shape of a Product or an AddProduct, and the place of its left side among the inputs.
func shapeOf(n *Node) (s kernel.Shape, left int) {
	if n.Op.Updates {
		left = 1
	}
	s = productOf(n.Attrs, n.In[left].Shape, n.In[left+1].Shape)
	s.ConstB, s.Add = n.In[left+1].Is("Const"), n.Op.Updates
	return s, left
}

// operandsOf returns the two sides of any kind of product, and its bias if it has one.
func operandsOf(n *Node, b Buffers) (left, right, bias []float32) {
	in := b.In
	if n.Op.Updates {
		in = in[1:]
	}
	if len(in) > 2 {
		bias = in[2]
	}
	return in[0], in[1], bias
}

func productKernel(n *Node, b Buffers) Task {
	s, _ := shapeOf(n)
	shared := cmp.Or(b.Shared, new(SharedProduct))
	repacks := b.Shared != nil && shared.plan == nil && !s.ConstB
	if shared.plan == nil {
		s.ConstB = s.ConstB || repacks
		shared.plan = kernel.NewProduct(s, b.Threads)
	}
	p, out := shared.plan, b.Out
	x, y, bias := operandsOf(n, b)
	return Task{p.Parts(), func(part int) {
		if repacks {
			p.Repack(part)
		}
		p.Run(part, out, x, y, bias)
	}}
}

// productGrad never meets a bias or a Relu, which are fused in after the gradients are known.
func productGrad(n, g *Node) []*Node {
	a, b := n.In[0], n.In[1]
	s := productOf(n.Attrs, a.Shape, b.Shape)
	ga, gb := product(g, b, false, !s.TransB), product(a, g, !s.TransA, false)
	if s.TransA {
		ga = product(b, g, s.TransB, true)
	}
	if s.TransB {
		gb = product(g, a, true, s.TransA)
	}
	return []*Node{ga, gb}
}
