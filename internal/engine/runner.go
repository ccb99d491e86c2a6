package engine

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/engine/ops"
)

// Runner applies a trained function to any number of rows, a tile at a time, so that a tile stays in cache
// from the first op to the last. It is safe for concurrent use.
type Runner struct {
	// Paired, if set before the first run, allows paired products. Their last bits depend on the processor's maker.
	Paired bool

	function   *ops.Function
	candidates int
	in, out    []int // elements in one row of each input and output
	tiles      []*tile
}

// tile holds idle machines for one number of rows.
type tile struct {
	rows int
	// graph is optimised once, so its machines share the constants that were folded.
	graph func() ([]*ops.Node, error)
	mu    sync.Mutex
	idle  []*Machine
}

// NewRunner prepares a function whose inputs and outputs all start with the batch axis.
// Candidates fixes the size of that axis, if the function has one.
func NewRunner(f *ops.Function, candidates int) (*Runner, error) {
	if err := f.Err(); err != nil {
		return nil, err
	}
	for _, n := range slices.Concat(f.Inputs, f.Outputs) {
		if dims := n.Dims(); len(dims) == 0 || dims[0] != ops.Batch {
			return nil, fmt.Errorf("a value of %v does not have one row for each row of the input", n)
		}
	}
	one, err := f.Sized(1, candidates)
	if err != nil {
		return nil, err
	}
	r := &Runner{function: f, candidates: candidates, in: sizes(one.Inputs), out: sizes(one.Outputs)}
	free, widest := ops.Sorted(f.Outputs...), 1
	for i, n := range ops.Sorted(one.Outputs...) {
		if i >= len(free) || slices.ContainsFunc(free[i].Dims(), func(size int) bool { return size < 0 }) {
			widest = max(widest, n.Shape.Size())
		}
	}
	// The widest value of a tile should fit the second-level cache several times over, unless that leaves
	// too few rows to pay for reading the weights.
	const cached, minRows, maxRows, maxSize = 1 << 15, 64, 256, 1 << 22
	rows := min(max(cached/widest/16*16, minRows), maxRows, max(maxSize/widest, 1))
	for ; rows > 1; rows /= 16 {
		r.addTile(rows)
	}
	r.addTile(1)
	return r, nil
}

func (r *Runner) addTile(rows int) {
	r.tiles = append(r.tiles, &tile{rows: rows, graph: sync.OnceValues(func() ([]*ops.Node, error) {
		sized, err := r.function.Sized(rows, r.candidates)
		switch {
		case err != nil:
			return nil, err
		case r.Paired:
			return apply(sized.Outputs, optimise, ops.PairProducts, fold)
		}
		return optimise(sized.Outputs)
	})})
}

func sizes(nodes []*ops.Node) []int {
	sizes := make([]int, len(nodes))
	for i, n := range nodes {
		sizes[i] = n.Shape.Size()
	}
	return sizes
}

// Width returns the number of elements in one row of an output.
func (r *Runner) Width(output int) int { return r.out[output] }

// Run computes every output for the rows of the inputs. Threads of 0 means every core.
func (r *Runner) Run(threads int, inputs ...[]float32) ([][]float32, error) {
	if len(inputs) != len(r.in) || len(inputs) == 0 {
		return nil, fmt.Errorf("the graph takes %d inputs and was given %d", len(r.in), len(inputs))
	}
	rows := len(inputs[0]) / r.in[0]
	for i, input := range inputs {
		if len(input) != rows*r.in[i] {
			return nil, fmt.Errorf("%s has %d values, which is not %d rows of %d", r.function.Inputs[i].Name, len(input), rows, r.in[i])
		}
	}
	outputs := make([][]float32, len(r.out))
	for i, width := range r.out {
		outputs[i] = make([]float32, rows*width)
	}
	return outputs, r.Stream(rows, threads,
		func(i, row int, dst []float32) error {
			copy(dst, inputs[i][row*r.in[i]:])
			return nil
		},
		func(i, row int, src []float32) { copy(outputs[i][row*r.out[i]:], src) })
}

// Stream is Run for callers that keep the rows themselves. Load fills input i from a row on, and store
// receives output i from a row on. Both are called concurrently, for different rows.
func (r *Runner) Stream(rows, threads int, load func(i, row int, dst []float32) error, store func(i, row int, src []float32)) error {
	share := 8 * r.tiles[0].rows
	if threads = min(cores.Count(threads), rows/share); threads <= 1 {
		return r.span(0, rows, load, store)
	}
	return r.shared(rows, share, threads, load, store)
}

// Few reports whether rows are too few to be worth a second thread.
func (r *Runner) Few(rows int) bool { return rows <= r.tiles[0].rows }

// Serial is Stream on the calling goroutine. It allocates nothing once it has run on as many rows.
func (r *Runner) Serial(rows int, load func(i, row int, dst []float32) error, store func(i, row int, src []float32)) error {
	return r.span(0, rows, load, store)
}

func (r *Runner) shared(rows, share, threads int, load func(int, int, []float32) error, store func(int, int, []float32)) error {
	var next atomic.Int64
	var group sync.WaitGroup
	errs := make([]error, threads)
	for thread := range threads {
		group.Go(func() {
			for errs[thread] == nil {
				start := int(next.Add(int64(share))) - share
				if start >= rows {
					return
				}
				errs[thread] = r.span(start, min(start+share, rows), load, store)
			}
		})
	}
	group.Wait()
	return errors.Join(slices.CompactFunc(errs, errors.Is)...)
}

func (r *Runner) span(row, end int, load func(int, int, []float32) error, store func(int, int, []float32)) error {
	if row == end {
		return nil
	}
	t := r.tiles[0]
	for _, smaller := range r.tiles {
		if smaller.rows >= end-row {
			t = smaller
		}
	}
	m, err := t.take()
	if err != nil {
		return err
	}
	defer t.put(m)
	for ; row < end; row += t.rows {
		count := min(t.rows, end-row)
		for i, in := range r.function.Inputs {
			if buffer := m.Inputs[in.Name]; buffer != nil {
				clear(buffer[count*r.in[i]:])
				if err := load(i, row, buffer[:count*r.in[i]]); err != nil {
					return err
				}
			}
		}
		if err := m.RunAll(); err != nil {
			return err
		}
		for i, output := range m.Outputs {
			store(i, row, output[:count*r.out[i]])
		}
	}
	return nil
}

func (t *tile) take() (*Machine, error) {
	t.mu.Lock()
	if last := len(t.idle) - 1; last >= 0 {
		defer t.mu.Unlock()
		m := t.idle[last]
		t.idle = t.idle[:last]
		return m, nil
	}
	t.mu.Unlock()
	outputs, err := t.graph()
	if err != nil {
		return nil, err
	}
	return newMachine(outputs, nil, 1)
}

func (t *tile) put(m *Machine) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle = append(t.idle, m)
}
