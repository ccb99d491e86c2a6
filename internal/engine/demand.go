package engine

import (
	"slices"

	"github.com/escell/escell/internal/engine/ops"
)

// The passes in this file leave out what a loss does not read. They run before a graph is lowered, while each value
// still has its batch axis.

// Demanded leaves out of a graph what its roots do not read.
func Demanded(roots []*ops.Node) ([]*ops.Node, error) { return apply(roots, knownLargest, trimRows) }

// knownLargest serves groups of scores that are each shifted so that their best is the group's own score:
//
//	Largest(members + (groups - Largest(members))) = groups
func knownLargest(roots []*ops.Node) ([]*ops.Node, error) {
	largestOf := func(n *ops.Node) *ops.Node {
		if n = beneathReshapes(n); !n.Is("ReduceMax") || len(n.Attrs["axes"]) != 1 || !isAxis(n.Attrs["axes"][0], len(n.In[0].Shape)-1, n.In[0]) {
			return nil
		}
		return n.In[0]
	}
	return ops.Rewrite(roots, func(n, _ *ops.Node) *ops.Node {
		scores := largestOf(n)
		if scores == nil || !beneathReshapes(scores).Is("Add") {
			return nil
		}
		sum := beneathReshapes(scores)
		members, column, shift := sum.In[0], sum.In[1].Shape, beneathReshapes(sum.In[1])
		if !slices.Equal(members.Shape, scores.Shape) || !slices.Equal(sum.Shape, scores.Shape) || column.Size() != n.Shape.Size() ||
			column[len(column)-1] != 1 || !shift.Is("Sub") || largestOf(shift.In[1]) != members || !slices.Equal(shift.In[0].Shape, shift.In[1].Shape) {
			return nil
		}
		return shaped(shift.In[0], n.Shape...)
	})
}

func beneathReshapes(x *ops.Node) *ops.Node {
	for x.Is("Reshape") {
		x = x.In[0]
	}
	return x
}

// isAxis reports whether an axis of x, which may count from the end, is the wanted one.
func isAxis(axis, wanted int, x *ops.Node) bool { return axis == wanted || axis+len(x.Shape) == wanted }

// trimRows computes only the first rows of a value whose other rows nothing reads. A game that plays on a part of its
// batch then pays for that part alone.
func trimRows(roots []*ops.Node) ([]*ops.Node, error) {
	read := map[*ops.Node]int{} // how many of each value's first rows
	rows := func(n *ops.Node) int { return append(slices.Clip(n.Shape), 1)[0] }
	for _, root := range roots {
		read[root] = rows(root)
	}
	for _, n := range slices.Backward(ops.Sorted(roots...)) {
		for i, in := range n.In {
			wanted := rows(in)
			if followsRows(n, i) {
				wanted = read[n]
			} else if n.Is("Slice") && slices.Equal(n.Attrs["axes"], []int{0}) && n.Attrs.Int("starts") == 0 {
				wanted = rows(n)
			}
			read[in] = max(read[in], wanted)
		}
	}
	first := func(x *ops.Node, count int) *ops.Node {
		return ops.Apply("Slice", ops.Attrs{"axes": {0}, "starts": {0}, "ends": {count}}, x)
	}
	made := map[*ops.Node]*ops.Node{}
	for _, n := range ops.Sorted(roots...) {
		in, count, trimmed := make([]*ops.Node, len(n.In)), read[n], false
		for i := range in {
			if in[i] = made[n.In[i]]; count < rows(n) && followsRows(n, i) {
				in[i], trimmed = first(in[i], count), true
			}
		}
		switch {
		case trimmed && n.Is("Reshape"):
			made[n] = shaped(in[0], append([]int{count}, n.Shape[1:]...)...)
		case slices.Equal(in, n.In):
			made[n] = n
		default:
			made[n] = n.With(in...)
		}
		if made[n].Err != nil {
			return nil, made[n].Err
		}
	}
	trimmed := make([]*ops.Node, len(roots))
	for i, root := range roots {
		trimmed[i] = made[root]
	}
	return trimmed, nil
}

// followsRows reports whether each row of n needs only the same row of one of its inputs.
func followsRows(n *ops.Node, input int) bool {
	x := n.In[input]
	if len(n.Shape) == 0 || len(x.Shape) == 0 || x.Shape[0] != n.Shape[0] {
		return false
	}
	switch n.Op.Name {
	case "Add", "Sub", "Mul", "Div":
		return len(x.Shape) == len(n.Shape)
	case "Reshape", "StopGradient", "Normal", "Relu", "Tanh":
		return true
	case "MatMul":
		return input == 0 && len(x.Shape) > 1 && len(n.In[1].Shape) == 2
	case "ReduceMax", "ReduceSum":
		return len(n.Attrs["axes"]) > 0 && !slices.ContainsFunc(n.Attrs["axes"], func(axis int) bool { return isAxis(axis, 0, x) })
	}
	return false
}
