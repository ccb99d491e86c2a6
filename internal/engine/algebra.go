package engine

import (
	"slices"

	"github.com/escell/escell/internal/engine/ops"
)

// The passes in this file find work that need not be done at all. They run on lowered graphs.

func do(op string, in ...*ops.Node) *ops.Node { return ops.Apply(op, nil, in...) }

func shaped(x *ops.Node, shape ...int) *ops.Node {
	return ops.Apply("Reshape", ops.Attrs{"shape": shape}, x)
}

// unshaped looks through a Reshape.
func unshaped(x *ops.Node) *ops.Node {
	if x.Is("Reshape") {
		return x.In[0]
	}
	return x
}

// plain reports whether n is a product of the given rank in which neither side is transposed.
func plain(n *ops.Node, rank int) bool {
	return n.Is("Product") && len(n.Shape) == rank && n.Attrs.Int("transA") == 0 && n.Attrs.Int("transB") == 0
}

// reassociate turns (X·W)·q into X·(W·q) where each member of a batch has a vector q of its own, and that is less
// work. A receiver that embeds its candidates only to match them with a query then embeds none of them.
func reassociate(roots []*ops.Node) ([]*ops.Node, error) {
	uses := usesOf(roots)
	return ops.Rewrite(roots, func(n, original *ops.Node) *ops.Node {
		if !plain(n, 3) || n.Shape[2] != 1 || !n.In[0].Is("Reshape") || !plain(n.In[0].In[0], 2) {
			return nil
		}
		keys, q := n.In[0].In[0], n.In[1]
		x, w := keys.In[0], keys.In[1]
		batch, candidates, features, width := n.Shape[0], n.Shape[1], w.Shape[0], w.Shape[1]
		shared := uses[original.In[0]] > 1 || uses[original.In[0].In[0]] > 1
		if shared || width != q.Shape[1] || features*(width+candidates) >= candidates*width*(features+1) {
			return nil
		}
		query := ops.Apply("Product", ops.Attrs{"transB": {1}}, shaped(q, batch, width), w)
		return n.With(shaped(x, batch, candidates, features), shaped(query, batch, features, 1))
	})
}

// lookUpColumns turns a product into a lookup where each column of a tall constant picks one feature.
func lookUpColumns(roots []*ops.Node) ([]*ops.Node, error) {
	return ops.Rewrite(roots, func(n, _ *ops.Node) *ops.Node {
		const tall = 128 // with fewer rows, the product is faster
		if !plain(n, 2) || !n.In[1].Is("Const") || n.In[1].Shape[0] < tall {
			return nil
		}
		columns := n.Shape[1]
		features, factors := make([]float32, columns), make([]float32, columns)
		for i, value := range n.In[1].Data {
			if value == 0 {
				continue
			}
			if factors[i%columns] != 0 {
				return nil
			}
			features[i%columns], factors[i%columns] = float32(i/columns), value
		}
		picked := ops.Apply("Gather", ops.Attrs{"axis": {1}}, n.In[0], ops.Const(ops.Index, features, columns))
		return do("Mul", picked, ops.Const(ops.Float, factors, columns))
	})
}

// chooseInTurn serves an ArgMax over groups of scores, each shifted so that its best is the group's own score:
//
//	ArgMax(members + (groups - Largest(members)))
//
// That is the best member of the best group. So if the members' scores are a large constant layer that nothing
// else reads, only the columns of one group are needed for each row.
func chooseInTurn(roots []*ops.Node) ([]*ops.Node, error) {
	uses := usesOf(roots)
	return ops.Rewrite(roots, func(n, original *ops.Node) *ops.Node {
		const large = 1 << 16 // weights; a smaller layer is done sooner than it is looked up
		if !n.Is("ArgMax") {
			return nil
		}
		groups, members := shiftedGroups(n.In[0])
		if members == nil || uses[original.In[0]] > 1 || uses[unshaped(original.In[0])] > 1 {
			return nil
		}
		layer, rows, count, size := unshaped(members), members.Shape[0], members.Shape[1], members.Shape[2]
		variable := func(x *ops.Node) bool { return !x.Is("Const") }
		if !plain(layer, 2) || len(layer.In) != 3 || layer.Attrs.Int("relu") == 1 || layer.Shape[0] != rows ||
			slices.ContainsFunc(layer.In[1:], variable) || layer.In[1].Shape.Size() < large {
			return nil
		}
		best := func(scores *ops.Node) *ops.Node {
			return ops.Apply("ArgMax", ops.Attrs{"axis": {1}, "keepdims": {0}}, shaped(scores, rows, -1))
		}
		group, byColumn := best(groups), ops.Apply("Transpose", ops.Attrs{"perm": {1, 0}}, layer.In[1])
		weights, bias := do("Gather", shaped(byColumn, count, size, -1), group), do("Gather", shaped(layer.In[2], count, size, 1), group)
		member := best(do("Add", do("Product", weights, shaped(layer.In[0], rows, -1, 1)), bias))
		return shaped(do("Add", do("Mul", group, ops.Const(ops.Index, []float32{float32(size)})), member), n.Shape...)
	})
}

// shiftedGroups takes apart scores [rows, count*size] of the form that chooseInTurn serves. It returns the groups'
// scores, and the members' as [rows, count, size], or nil for any other form.
func shiftedGroups(scores *ops.Node) (groups, members *ops.Node) {
	sum := unshaped(scores)
	if len(scores.Shape) != 2 || !sum.Is("Add") || len(sum.Shape) != 3 || sum.Shape[0] != scores.Shape[0] {
		return nil, nil
	}
	members, shift, rows := sum.In[0], unshaped(sum.In[1]), sum.Shape[0]*sum.Shape[1]
	if !slices.Equal(members.Shape, sum.Shape) || !slices.Equal(sum.In[1].Shape, ops.Shape{sum.Shape[0], sum.Shape[1], 1}) || !shift.Is("Sub") {
		return nil, nil
	}
	groups, largest := shift.In[0], unshaped(shift.In[1])
	if !largest.Is("ReduceMax") || !slices.Equal(largest.Shape, ops.Shape{rows, 1, 1}) ||
		unshaped(largest.In[0]) != unshaped(members) || groups.Shape.Size() != rows {
		return nil, nil
	}
	return groups, members
}
