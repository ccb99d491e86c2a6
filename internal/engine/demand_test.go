package engine

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/escell/escell/internal/engine/ops"
)

func firstRows(x *ops.Node, count int) *ops.Node {
	return ops.Apply("Slice", ops.Attrs{"axes": {0}, "starts": {0}, "ends": {count}}, x)
}

// demanded applies Demanded, and checks that every root keeps its value.
func demanded(t *testing.T, values map[string][]float32, roots ...*ops.Node) []*ops.Node {
	t.Helper()
	trimmed, err := Demanded(roots)
	if err != nil {
		t.Fatal(err)
	}
	got, want := run(t, values, trimmed...).Outputs, run(t, values, roots...).Outputs
	for i := range roots {
		checkClose(t, "the result", got[i], want[i], 1e-5)
	}
	return ops.Sorted(trimmed...)
}

func TestOnlyTheRowsThatAreReadAreComputed(t *testing.T) {
	values := map[string][]float32{}
	hidden := do("Tanh", do("MatMul", variable(values, "x", 12, 5), variable(values, "w", 5, 7)))
	for _, c := range []struct {
		roots []*ops.Node
		rows  int
	}{
		{[]*ops.Node{firstRows(hidden, 3)}, 3},
		{[]*ops.Node{firstRows(hidden, 3), firstRows(do("Relu", hidden), 5)}, 5},
		{[]*ops.Node{firstRows(hidden, 3), do("ReduceSum", hidden)}, 12},
	} {
		nodes := demanded(t, values, c.roots...)
		if product := nodes[slices.IndexFunc(nodes, func(n *ops.Node) bool { return n.Is("MatMul") })]; product.Shape[0] != c.rows {
			t.Errorf("the product has %d rows, want %d", product.Shape[0], c.rows)
		}
	}
}

// The matrices are square, so that a mix-up of rows and columns would pass every check of shapes.
func TestTrimmingKeepsTheValuesOfRandomGraphs(t *testing.T) {
	const size = 6
	random := rand.New(rand.NewPCG(3, 0))
	for range 200 {
		values := map[string][]float32{}
		nodes, row := []*ops.Node{variable(values, "a", size, size), variable(values, "b", size, size)}, variable(values, "row", size)
		pick := func() *ops.Node { return nodes[random.IntN(len(nodes))] }
		for range 6 {
			x, reduced := pick(), ops.Apply("ReduceMax", ops.Attrs{"axes": {random.IntN(2)}}, pick())
			made := []*ops.Node{
				do("Tanh", do("MatMul", x, pick())), do("Sub", x, pick()), do("Mul", x, row),
				do("Add", x, shaped(reduced, size)), do("Add", x, shaped(reduced, size, 1)), shaped(shaped(x, size*size), size, size),
			}
			nodes = append(nodes, made[random.IntN(len(made))])
		}
		demanded(t, values, firstRows(nodes[len(nodes)-1], 2), firstRows(pick(), 4))
	}
}

func TestTheLargestOfAShiftedGroupIsNotSearchedFor(t *testing.T) {
	values := map[string][]float32{}
	members, others, groups := variable(values, "members", 4, 3, 5), variable(values, "others", 4, 3, 5), variable(values, "groups", 4, 3)
	largest := func(x *ops.Node) *ops.Node { return shaped(ops.Apply("ReduceMax", ops.Attrs{"axes": {2}}, x), 4, 3) }
	for _, shiftedBy := range []*ops.Node{members, others} {
		nodes := demanded(t, values, largest(do("Add", members, shaped(do("Sub", groups, largest(shiftedBy)), 4, 3, 1))))
		if searches := slices.ContainsFunc(nodes, func(n *ops.Node) bool { return n.Is("ReduceMax") }); searches != (shiftedBy == others) {
			t.Errorf("shifted by the largest of %s, a ReduceMax is left: %v", shiftedBy.Name, searches)
		}
	}
}
