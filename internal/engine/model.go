package engine

import (
	"fmt"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
)

// Model is a graph of fixed shapes to be trained. Params of one name must be one node.
type Model struct {
	// Outputs starts with the loss, a single number.
	Outputs []*ops.Node
	// States lists the Params that are not learned. After each step, each takes the value at its place in Next.
	States, Next []*ops.Node
	// Probes lists Inputs that stay zero, and whose gradients are wanted. One that is added to a value has that
	// value's gradient.
	Probes []*ops.Node
	// Tape runs the graph as it is written on Gorgonia's TapeMachine, in place of the optimised graph on a Machine.
	Tape bool
}

// program is a model with its backward pass.
type program struct {
	// roots holds the outputs, then the next states, then the gradients.
	roots  []*ops.Node
	params []*ops.Node
	// grads holds the range of roots for each Param and probe that has a gradient. Several roots are its lookups.
	grads map[*ops.Node][2]int
}

// derive runs some passes and adds the backward pass. With sparse set, the gradient of a table is left as its lookups.
func (m Model) derive(sparse bool, passes ...pass) (program, error) {
	roots, err := apply(slices.Concat(m.Outputs, m.Next), passes...)
	if err != nil {
		return program{}, err
	}
	if roots[0].Shape.Size() != 1 {
		return program{}, fmt.Errorf("the loss is %v and must be a single number", roots[0])
	}
	for i := len(m.Outputs); i < len(roots); i++ {
		roots[i] = detached(roots[i])
	}
	p := program{roots: roots, grads: map[*ops.Node][2]int{}}
	p.params = slices.DeleteFunc(ops.Sorted(slices.Concat(roots, m.States)...), func(n *ops.Node) bool { return !n.Is("Param") })
	total := 0
	for _, param := range p.params {
		if total += param.Shape.Size(); total > MaxMemory/4/3 {
			return p, fmt.Errorf("the weights need more than %d MiB to train; use a smaller model", MaxMemory>>20)
		}
	}
	leaves := slices.DeleteFunc(slices.Concat(p.params, m.Probes), func(n *ops.Node) bool { return slices.Contains(m.States, n) })
	grads, err := Gradients(roots[0], leaves)
	for i, grad := range grads {
		if grad == nil {
			continue
		}
		parts := lookups(grad)
		if parts == nil || !sparse || !leaves[i].Is("Param") {
			parts = []*ops.Node{detached(grad)}
		}
		p.grads[leaves[i]], p.roots = [2]int{len(p.roots), len(p.roots) + len(parts)}, append(p.roots, parts...)
	}
	return p, err
}

// probes picks the gradient of each of a model's probes from the values of the roots.
func (p program) probes(m Model, values [][]float32) [][]float32 {
	grads := make([][]float32, len(m.Probes))
	for i, probe := range m.Probes {
		if span, ok := p.grads[probe]; ok {
			grads[i] = values[span[0]]
		}
	}
	return grads
}

// optimised returns the program that a Machine trains.
func (m Model) optimised(optimizer Optimizer) (program, error) {
	p, err := m.derive(optimizer.sparse(), Demanded, ops.Lower, reassociate, ops.Lower)
	if err == nil {
		// Encoding does not pair its products, so that a trained agent rounds alike on every maker's processor.
		p.roots, err = apply(p.roots, ops.Lower, scaleFactors, fuseSums, optimise, ops.PairProducts, fold)
	}
	return p, err
}

// plain returns the program with no optimisation.
func (m Model) plain() (program, error) {
	p, err := m.derive(false, ops.Lower)
	if err == nil {
		p.roots, err = ops.Lower(p.roots)
	}
	return p, err
}

// reference returns the plain program that draws the same noise as the optimised one.
func (m Model) reference(optimizer Optimizer) (program, error) {
	m, err := m.pinned(optimizer)
	if err != nil {
		return program{}, err
	}
	return m.plain()
}

// pinned returns the model with each source of noise fixed to the stream that it has in the optimised program.
func (m Model) pinned(optimizer Optimizer) (Model, error) {
	var count uint64
	m, err := m.withStreams(func(*ops.Node) uint64 { count++; return count })
	if err != nil {
		return m, err
	}
	p, err := m.optimised(optimizer)
	if err != nil {
		return m, err
	}
	streams := map[uint64]uint64{}
	for _, n := range schedule(p.roots) {
		if n.Op.Impure {
			streams[n.Stream] = uint64(len(streams) + 1)
		}
	}
	return m.withStreams(func(n *ops.Node) uint64 { return streams[n.Stream] })
}

func (m Model) withStreams(stream func(*ops.Node) uint64) (Model, error) {
	roots, err := ops.Rewrite(slices.Concat(m.Outputs, m.Next), func(n, _ *ops.Node) *ops.Node {
		if !n.Op.Impure {
			return nil
		}
		numbered := *n
		numbered.Stream = stream(n)
		return &numbered
	})
	if err == nil {
		m.Outputs, m.Next = roots[:len(m.Outputs):len(m.Outputs)], roots[len(m.Outputs):]
	}
	return m, err
}
