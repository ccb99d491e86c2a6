package ops

import (
	"fmt"
	"slices"
	"sync"
)

// MaxNodes bounds a graph.
const MaxNodes = 200_000

// spareMaps holds empty maps that have grown. Compiling a graph walks it dozens of times, and each walk needs one.
var spareMaps = sync.Pool{New: func() any { return map[*Node]*Node{} }}

func spare(m map[*Node]*Node) {
	const maxSize = 2048 // Emptying a larger one would slow each later walk of a small graph.
	if len(m) <= maxSize {
		clear(m)
		spareMaps.Put(m)
	}
}

// Sorted returns every node that the roots depend on, inputs first. The order follows from the structure alone.
func Sorted(roots ...*Node) []*Node {
	seen := spareMaps.Get().(map[*Node]*Node)
	defer spare(seen)
	return sorted(seen, roots)
}

// sorted is Sorted, and maps each of the nodes to itself in seen.
func sorted(seen map[*Node]*Node, roots []*Node) []*Node {
	order := make([]*Node, 0, 64)
	var visit func(*Node)
	visit = func(n *Node) {
		if seen[n] != nil {
			return
		}
		seen[n] = n
		for _, in := range n.In {
			visit(in)
		}
		order = append(order, n)
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}

// Rewrite rebuilds a graph from its inputs on. Change sees each node on its rebuilt inputs, beside the
// original, and returns its replacement, or nil to keep it.
func Rewrite(roots []*Node, change func(n, original *Node) *Node) ([]*Node, error) {
	rebuilt := spareMaps.Get().(map[*Node]*Node)
	defer spare(rebuilt)
	order := sorted(rebuilt, roots)
	if len(order) > MaxNodes {
		return nil, fmt.Errorf("the graph has %d nodes; the limit is %d", len(order), MaxNodes)
	}
	lookUp := func(nodes []*Node) []*Node {
		found := make([]*Node, len(nodes))
		for i, n := range nodes {
			found[i] = rebuilt[n]
		}
		return found
	}
	for _, original := range order {
		n := original
		if slices.ContainsFunc(n.In, func(in *Node) bool { return rebuilt[in] != in }) {
			n = n.on(lookUp(n.In))
		}
		if n.Err == nil {
			if replacement := change(n, original); replacement != nil {
				n = replacement
			}
		}
		if n.Err != nil {
			return nil, n.Err
		}
		if n != original {
			rebuilt[original] = n
		}
	}
	return lookUp(roots), nil
}

// Lower restates a graph of fixed shapes in the ops that have kernels.
func Lower(roots []*Node) ([]*Node, error) {
	for changed := true; changed; {
		changed = false
		var err error
		if roots, err = Rewrite(roots, func(n, _ *Node) *Node {
			if n.Op.Lower == nil {
				return nil
			}
			lowered := n.Op.Lower(n)
			changed = changed || lowered != nil
			return lowered
		}); err != nil {
			return nil, err
		}
	}
	return roots, nil
}

// Fold computes, once, the nodes that depend on constants alone, while their sizes stay within a budget of elements.
func Fold(roots []*Node, budget int) ([]*Node, error) {
	return Rewrite(roots, func(n, _ *Node) *Node {
		variable := func(in *Node) bool { return !in.Is("Const") }
		if len(n.In) == 0 || n.Op.Impure || slices.ContainsFunc(n.In, variable) {
			return nil
		}
		if rows := consecutiveRows(n); rows != nil {
			return Const(n.Type, rows, n.Shape...)
		}
		if !n.Op.View {
			if n.Shape.Size() > budget {
				return nil
			}
			budget -= n.Shape.Size()
		}
		return evaluate(n)
	})
}

// consecutiveRows returns the part of a constant that a Gather of consecutive rows would copy, or nil for any other node.
func consecutiveRows(n *Node) []float32 {
	if !n.Is("Gather") || n.Attrs.Int("axis") != 0 {
		return nil
	}
	table, indices := n.In[0], n.In[1].Data
	first, width := int(indices[0]), len(table.Data)/table.Shape[0]
	if first < 0 || first+len(indices) > table.Shape[0] {
		return nil
	}
	for i, index := range indices {
		if int(index) != first+i {
			return nil
		}
	}
	return slices.Clip(table.Data[first*width : (first+len(indices))*width])
}

// evaluate returns the constant that a graph of constants comes to, or nil if it has an op that cannot run.
func evaluate(n *Node) *Node {
	lowered, err := Lower([]*Node{n})
	if err != nil {
		return Fail(err)
	}
	values := map[*Node][]float32{}
	for _, step := range Sorted(lowered...) {
		if step.Op.Kernel == nil && !step.Op.View && !step.Is("Const") {
			return nil
		}
		env, in := new(Env), make([][]float32, len(step.In))
		for i, x := range step.In {
			in[i] = values[x]
		}
		if values[step] = step.Run(in, env); env.BadIndex.Load() {
			return Failf("%s: an index is out of range", step.Op.Name)
		}
	}
	return Const(n.Type, values[lowered[0]], n.Shape...)
}

// Run computes one node, which is a Const, a view or an op with a kernel, from the values of its inputs.
func (n *Node) Run(in [][]float32, env *Env) []float32 {
	switch {
	case n.Is("Const"):
		return n.Data
	case n.Op.View:
		return in[0]
	}
	out := make([]float32, n.Shape.Size())
	task := n.Op.Kernel(n, Buffers{Out: out, In: in, Env: env, Stream: n.Stream, Threads: 1})
	for part := range task.Parts {
		task.Run(part)
	}
	return out
}
