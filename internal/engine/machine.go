// Package engine runs graphs. Gorgonia derives the backward pass; the machine, which is a gorgonia.VM,
// and the optimisers run both passes without allocating.
package engine

import (
	"cmp"
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/escell/escell/internal/engine/ops"
)

// Machine computes the outputs of one graph of fixed shapes. It is for one goroutine at a time.
type Machine struct {
	Env ops.Env
	// Inputs holds the buffer of each input and each weight that the outputs depend on, by name.
	Inputs map[string][]float32
	// Outputs holds the results of the last run.
	Outputs [][]float32

	jobs []*job
	pool *pool
	// tape, if set, runs the graph in place of the jobs.
	tape func() error
}

var _ gorgonia.VM = (*Machine)(nil)

// ErrBadIndex is returned by a run in which a lookup left its table.
var ErrBadIndex = errors.New("an index in the graph is out of range")

// Compile builds a machine that uses up to the given number of threads. Its results do not depend on that number.
// Weights supplies the memory of each Param, which the machine reads in place.
func Compile(outputs []*ops.Node, weights map[string][]float32, threads int) (*Machine, error) {
	outputs, err := optimise(outputs)
	if err != nil {
		return nil, err
	}
	return newMachine(outputs, weights, threads)
}

// newMachine is Compile for a graph that is already optimised.
func newMachine(outputs []*ops.Node, weights map[string][]float32, threads int) (*Machine, error) {
	order := schedule(outputs)
	memory, err := plan(order, outputs, weights)
	if err != nil {
		return nil, err
	}
	m := &Machine{Inputs: map[string][]float32{}, pool: newPool(min(threads, worthThreads(order)))}
	streams, shared := uint64(0), sharedProducts(order)
	for _, n := range order {
		switch {
		case n.Is("Input") || n.Is("Param"):
			m.Inputs[n.Name] = memory[n]
		case n.Is("Const") || n.Op.View:
		case n.Op.Kernel == nil:
			return nil, fmt.Errorf("%s %s cannot run here: it belongs in an agent or a game", n.Op.Name, n.Name)
		default:
			if n.Op.Impure {
				streams++
			}
			b := ops.Buffers{Out: memory[n], Env: &m.Env, Stream: cmp.Or(n.Stream, streams), Threads: m.pool.threads(), Shared: shared[n]}
			for _, in := range n.In {
				b.In = append(b.In, memory[in])
			}
			m.jobs = append(m.jobs, &job{Task: n.Op.Kernel(n, b)})
		}
	}
	for _, n := range outputs {
		m.Outputs = append(m.Outputs, memory[n])
	}
	return m, nil
}

// worthThreads returns the most threads that a graph can keep busy, judged by the largest value that it computes.
// A small graph runs fastest on one thread, whose cache then holds it all.
func worthThreads(order []*ops.Node) int {
	const minSize, perThread = 1 << 15, 1 << 13 // elements
	threads := 1
	for _, n := range order {
		if size := n.Shape.Size(); n.Op.Kernel != nil && size >= minSize {
			threads = max(threads, size/perThread)
		}
	}
	return threads
}

// RunAll computes the outputs from the inputs.
func (m *Machine) RunAll() error {
	if m.tape != nil {
		if err := m.tape(); err != nil {
			return err
		}
	}
	for _, j := range m.jobs {
		m.pool.run(j)
	}
	if m.Env.BadIndex.Load() {
		m.Reset()
		return ErrBadIndex
	}
	return nil
}

// Reset forgets a failed run. RunAll needs no other reset.
func (m *Machine) Reset() { m.Env.BadIndex.Store(false) }

// Close ends the machine's threads. A machine of one thread needs no Close.
func (m *Machine) Close() error {
	m.pool.stop()
	return nil
}
