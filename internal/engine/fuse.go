package engine

import (
	"maps"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
)

// The passes in this file merge neighbouring nodes, which saves writing a value out and reading it back.

// fuse moves a bias and a Relu into the matrix product or convolution before them, when nothing else reads the values between.
func fuse(roots []*ops.Node) ([]*ops.Node, error) {
	uses := usesOf(roots)
	// open holds, for a node of the original graph, the product that alone makes it and can take in more.
	open := map[*ops.Node]*ops.Node{}
	return ops.Rewrite(roots, func(n, original *ops.Node) *ops.Node {
		if n.Is("Product") || n.Is("ConvLast") {
			open[original] = n
			return nil
		}
		if len(n.In) == 0 || open[original.In[0]] == nil || uses[original.In[0]] > 1 {
			return nil
		}
		product := open[original.In[0]]
		switch {
		case n.Is("Reshape"):
			open[original] = product
			return nil
		case n.Is("Add") && product.Is("Product") && len(product.In) == 2 && isBias(n, product):
			product = product.With(append(slices.Clone(product.In), n.In[1])...)
			open[original] = product
		case n.Is("Relu"):
			attrs := maps.Clone(product.Attrs)
			attrs["relu"] = []int{1}
			product = ops.Apply(product.Op.Name, attrs, product.In...)
		default:
			return nil
		}
		return ops.Apply("Reshape", ops.Attrs{"shape": n.Shape}, product)
	})
}

// isBias reports whether an Add gives each column of a product one number.
func isBias(add, product *ops.Node) bool {
	columns, bias := product.Shape[len(product.Shape)-1], add.In[1].Shape
	return len(bias) > 0 && bias.Size() == columns && bias[len(bias)-1] == columns &&
		add.Shape.Size() == product.Shape.Size() && add.Shape[len(add.Shape)-1] == columns
}

// accumulate has a product add itself to a running sum. The gradient of a weight that is used many times is
// such a sum. ScatterElements likewise adds in place.
func accumulate(roots []*ops.Node) ([]*ops.Node, error) {
	uses := usesOf(roots)
	return ops.Rewrite(roots, func(n, original *ops.Node) *ops.Node {
		if n.Is("ScatterElements") && spare(original.In[0], uses) {
			return ops.Apply("AddElements", n.Attrs, n.In...)
		}
		if !n.Is("Add") || uses[original.In[0]] > 1 || uses[original.In[1]] > 1 {
			return nil
		}
		for _, side := range []int{1, 0} {
			product, sum := n.In[side], n.In[1-side]
			if spare(original.In[1-side], uses) && product.Is("Product") && ops.CanAdd(product) && product.Shape.Size() == n.Shape.Size() && slices.Equal(sum.Shape, n.Shape) {
				return ops.Apply("AddProduct", product.Attrs, sum, product.In[0], product.In[1])
			}
		}
		return nil
	})
}

// spare reports whether the one reader of a value may overwrite it.
func spare(n *ops.Node, uses map[*ops.Node]int) bool {
	if n.Op.View {
		return uses[n] == 1 && spare(n.In[0], uses)
	}
	return uses[n] == 1 && n.Op.Kernel != nil
}

// fuseGates moves a Mul into the op that alone reads it. Gates and their gradients are made of such pairs.
func fuseGates(roots []*ops.Node) ([]*ops.Node, error) {
	uses := usesOf(roots)
	return ops.Rewrite(roots, func(n, original *ops.Node) *ops.Node {
		if n.Type != ops.Float || ops.Lookup(n.Op.Name+ops.OfProduct) == nil {
			return nil
		}
		for side, mul := range n.In {
			other := n.In[1-side]
			if mul.Is("Mul") && uses[original.In[side]] == 1 && slices.Equal(mul.Shape, other.Shape) && (side == 0 || n.Is("Add")) {
				return ops.Apply(n.Op.Name+ops.OfProduct, nil, mul.In[0], mul.In[1], other)
			}
		}
		return nil
	})
}

// fuseSums moves a Mul into the sum that alone reads it, as in a norm or a penalty on weights.
func fuseSums(roots []*ops.Node) ([]*ops.Node, error) {
	uses := usesOf(roots)
	return ops.Rewrite(roots, func(n, original *ops.Node) *ops.Node {
		if !n.Is("ReduceSum") || uses[original.In[0]] > 1 || uses[unshaped(original.In[0])] > 1 {
			return nil
		}
		mul, shape := unshaped(n.In[0]), n.In[0].Shape
		if !mul.Is("Mul") || mul.In[0].Shape.Size() != shape.Size() || mul.In[1].Shape.Size() != shape.Size() {
			return nil
		}
		return ops.Apply("Dot", n.Attrs, shaped(mul.In[0], shape...), shaped(mul.In[1], shape...))
	})
}

// scaleFactors moves a constant factor from a sum of products to a much smaller factor of each. The gradient of a
// scaled weight is such a sum.
func scaleFactors(roots []*ops.Node) ([]*ops.Node, error) {
	const minShrink = 4
	uses := usesOf(roots)
	var scaled func(n, original, scale *ops.Node) *ops.Node // nil if it is no such sum
	scaled = func(n, original, scale *ops.Node) *ops.Node {
		if uses[original] > 1 || n.Op != original.Op {
			return nil
		}
		in := slices.Clone(n.In)
		switch {
		case n.Is("Reshape") || n.Is("Add"):
			for i := range in {
				if in[i] = scaled(in[i], original.In[i], scale); in[i] == nil {
					return nil
				}
			}
			return n.With(in...)
		case n.Is("Mul") || n.Is("Product") && len(in) == 2:
			if i := slices.IndexFunc(in, func(x *ops.Node) bool { return minShrink*x.Shape.Size() <= n.Shape.Size() }); i >= 0 {
				in[i] = do("Mul", in[i], scale)
				return n.With(in...)
			}
		}
		return nil
	}
	return ops.Rewrite(roots, func(n, original *ops.Node) *ops.Node {
		if !n.Is("Mul") || n.Type != ops.Float || !n.In[1].Is("Const") || len(n.In[1].Shape) > 0 {
			return nil
		}
		return scaled(n.In[0], original.In[0], n.In[1])
	})
}
