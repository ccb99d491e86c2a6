package engine

import (
	"cmp"

	"github.com/escell/escell/internal/engine/ops"
)

// schedule returns the nodes in an order to run them. It is ops.Sorted's, except that a node which shrinks what it
// reads, or adds it to a sum, runs as soon as it can: while its inputs are in the cache, and so that their memory
// is free sooner. The gradients of shared weights would otherwise all wait for the end of the backward pass.
func schedule(roots []*ops.Node) []*ops.Node {
	sorted := ops.Sorted(roots...)
	readers, waits := map[*ops.Node][]*ops.Node{}, map[*ops.Node]int{}
	for _, n := range sorted {
		for _, in := range n.In {
			if in.Is("Panels") { // They are packed when the first product needs them.
				in = in.In[0]
			}
			if len(in.In) > 0 {
				readers[in], waits[n] = append(readers[in], n), waits[n]+1
			}
		}
	}
	order, done := make([]*ops.Node, 0, len(sorted)), map[*ops.Node]bool{}
	var run func(*ops.Node)
	run = func(n *ops.Node) {
		if done[n] {
			return
		}
		done[n] = true
		for _, in := range n.In {
			run(in)
		}
		order = append(order, n)
		for _, reader := range readers[n] {
			waits[reader]--
		}
		for _, reader := range readers[n] {
			if waits[reader] == 0 && !reader.Op.Impure && eager(reader) {
				run(reader)
			}
		}
	}
	for _, n := range sorted {
		run(n)
	}
	return order
}

func eager(n *ops.Node) bool {
	weightGrad := (n.Is("Product") || n.Is("PairedProduct")) && n.Attrs.Int("transA") == 1
	return n.Op.View || n.Op.Updates || n.Op.InPlace || n.Is("ReduceSum") || weightGrad
}

// sharedProducts finds the products that can pack a right side once between them.
func sharedProducts(order []*ops.Node) map[*ops.Node]*ops.SharedProduct {
	first, shared := map[ops.Sharing]*ops.Node{}, map[*ops.Node]*ops.SharedProduct{}
	for _, n := range order {
		sharing, ok := ops.SharingOf(n)
		switch leader := first[sharing]; {
		case !ok:
		case leader == nil:
			first[sharing] = n
		default:
			shared[leader] = cmp.Or(shared[leader], new(ops.SharedProduct))
			shared[n] = shared[leader]
		}
	}
	return shared
}
