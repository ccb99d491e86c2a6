package ops

import (
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

// loop walks a dense result beside operands that have strides of their own. Neighbouring axes are merged
// wherever every operand allows, the last two go to the kernel, and any others are counted here.
type loop struct {
	shape   Shape   // at least two axes
	strides [][]int // for each operand
}

// place is where a block of the result starts.
type place struct{ block, row, col int }

func broadcastLoop(n *Node) loop {
	strides := make([][]int, len(n.In))
	for i, in := range n.In {
		strides[i] = in.Shape.padded(len(n.Shape)).strides()
	}
	return newLoop(n.Shape, strides...)
}

func newLoop(shape Shape, strides ...[]int) loop {
	l := loop{strides: make([][]int, len(strides))}
	for axis, size := range shape {
		if size == 1 {
			continue
		}
		last := len(l.shape) - 1
		merges := last >= 0
		for i := range strides {
			merges = merges && l.strides[i][last] == strides[i][axis]*size
		}
		if merges {
			size *= l.shape[last]
			l.shape = l.shape[:last]
		}
		for i := range strides {
			l.strides[i] = append(l.strides[i][:len(l.shape)], strides[i][axis])
		}
		l.shape = append(l.shape, size)
	}
	for len(l.shape) < 2 {
		l.shape = l.shape.padded(len(l.shape) + 1)
		for i := range strides {
			l.strides[i] = slices.Insert(l.strides[i], 0, 0)
		}
	}
	return l
}

// operand is one input of a loop.
type operand struct {
	data     []float32
	blocks   []int // where each block starts
	row, col int
}

func (l loop) operand(i int, data []float32) *operand {
	outer, strides := l.shape[:len(l.shape)-2], l.strides[i]
	blocks := make([]int, outer.Size())
	for block := range blocks {
		for axis, rest := len(outer)-1, block; axis >= 0; axis, rest = axis-1, rest/outer[axis] {
			blocks[block] += rest % outer[axis] * strides[axis]
		}
	}
	return &operand{data, blocks, strides[len(outer)], strides[len(outer)+1]}
}

func (o *operand) from(at place) kernel.Operand {
	return kernel.Operand{Data: o.data[o.blocks[at.block]+at.row*o.row+at.col*o.col:], Row: o.row, Col: o.col}
}

// task calls run for pieces of the result that together cover it.
func (l loop) task(b Buffers, run func(dst []float32, rows, cols int, at place)) Task {
	out := b.Out
	blocks, rows, cols := l.shape.around(-2)
	switch {
	case blocks > 1:
		return b.split(blocks, rows*cols, func(lo, hi int) {
			for block := lo; block < hi; block++ {
				run(out[block*rows*cols:][:rows*cols], rows, cols, place{block: block})
			}
		})
	case rows > 1:
		return b.split(rows, cols, func(lo, hi int) { run(out[lo*cols:hi*cols], hi-lo, cols, place{row: lo}) })
	}
	return b.split(cols, 1, func(lo, hi int) { run(out[lo:hi], 1, hi-lo, place{col: lo}) })
}

// copyTask fills the result from the loop's one operand.
func (l loop) copyTask(b Buffers) Task {
	x := l.operand(0, b.In[0])
	return l.task(b, func(dst []float32, rows, cols int, at place) {
		src := x.from(at)
		switch {
		case src.Col <= 1:
			kernel.Binary(kernel.First, dst, rows, cols, src, src)
		case src.Row == 1:
			kernel.TransposeRows(dst, cols, src.Data, src.Col, cols, rows)
		default:
			for r := range rows {
				for c := range cols {
					dst[r*cols+c] = src.Data[r*src.Row+c*src.Col]
				}
			}
		}
	})
}
