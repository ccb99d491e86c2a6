package engine

import "github.com/escell/escell/internal/engine/ops"

// A pass rewrites a graph into one that computes the same.
type pass func(roots []*ops.Node) ([]*ops.Node, error)

func apply(roots []*ops.Node, passes ...pass) (_ []*ops.Node, err error) {
	for _, pass := range passes {
		if roots, err = pass(roots); err != nil {
			return nil, err
		}
	}
	return roots, nil
}

// optimise readies a graph of fixed shapes for the machine.
func optimise(roots []*ops.Node) ([]*ops.Node, error) {
	return apply(roots,
		ops.Lower, fold, lookUpColumns, fuse,
		ops.Lower, chooseInTurn, ops.UseWinograd, // These two look for layers whose bias is already fused,
		fold, accumulate, fuseGates) // and leave work on constant weights.
}

func fold(roots []*ops.Node) ([]*ops.Node, error) {
	const budget = 1 << 26
	return ops.Fold(roots, budget)
}

// usesOf counts the readers of each node. A root has one more.
func usesOf(roots []*ops.Node) map[*ops.Node]int {
	uses := map[*ops.Node]int{}
	for _, n := range ops.Sorted(roots...) {
		for _, in := range n.In {
			uses[in]++
		}
	}
	for _, root := range roots {
		uses[root]++
	}
	return uses
}
