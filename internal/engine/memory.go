package engine

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/escell/escell/internal/engine/ops"
)

// MaxMemory bounds the working memory of one machine, and the weights of one model, in bytes.
const MaxMemory = 4 << 30

// plan gives each node its memory. A buffer is used again as soon as its last reader has run, most recent
// first, so that a step stays in cache.
func plan(order, outputs []*ops.Node, weights map[string][]float32) (map[*ops.Node][]float32, error) {
	owner, lastRead := map[*ops.Node]*ops.Node{}, map[*ops.Node]int{}
	for step, n := range order {
		if owner[n] = n; n.Op.View || n.Op.Updates {
			owner[n] = owner[n.In[0]]
		}
		for _, in := range n.In {
			lastRead[owner[in]] = step
		}
	}
	for _, n := range outputs {
		lastRead[owner[n]] = math.MaxInt
	}

	offsets, free, total := map[*ops.Node]int{}, map[int][]int{}, 0
	inputs := map[string]*ops.Node{}
	for step, n := range order {
		release := func() {
			// The first input is freed last, and so overwritten in place: it is a gradient that this thread just wrote.
			for _, in := range slices.Backward(n.In) {
				if o := owner[in]; lastRead[o] == step && o.Op.Shape != nil {
					free[o.Shape.Size()] = append(free[o.Shape.Size()], offsets[o])
					lastRead[o] = -1
				}
			}
		}
		if n.Op.Updates {
			release()
		}
		if n.Op.View || n.Op.Updates || n.Is("Const") || n.Is("Param") {
			continue
		}
		if twin := inputs[n.Name]; n.Is("Input") && twin != nil {
			if twin.Shape.Size() != n.Shape.Size() {
				return nil, fmt.Errorf("the input %q is both %v and %v", n.Name, twin, n)
			}
			offsets[n] = offsets[twin]
			continue
		}
		if n.Op.InPlace {
			release()
		}
		size := n.Shape.Size()
		if spare := free[size]; len(spare) > 0 && !n.Is("Input") {
			offsets[n], free[size] = spare[len(spare)-1], spare[:len(spare)-1]
		} else {
			offsets[n], total = total, total+(size+line-1)/line*line
		}
		if n.Is("Input") {
			inputs[n.Name] = n
		}
		release()
	}
	if total > MaxMemory/4 {
		return nil, fmt.Errorf("the graph needs %d MiB to run and the limit is %d; use a smaller batch or model", total>>18, MaxMemory>>20)
	}

	arena, memory := aligned(total), make(map[*ops.Node][]float32, len(order))
	for _, n := range order {
		switch size := n.Shape.Size(); {
		case n.Op.View || n.Op.Updates:
			memory[n] = memory[n.In[0]]
		case n.Is("Const"):
			memory[n] = n.Data
		case n.Is("Param"):
			if memory[n] = weights[n.Name]; len(memory[n]) != size {
				return nil, fmt.Errorf("the weights %q have %d values and the graph needs %d", n.Name, len(memory[n]), size)
			}
		default:
			memory[n] = arena[offsets[n]:][:size:size]
		}
	}
	return memory, nil
}

// line is the number of elements in a cache line.
const line = 16

// aligned returns zeros that start on a cache line.
func aligned(size int) []float32 {
	buffer := make([]float32, size+line)
	skip := -int(uintptr(unsafe.Pointer(&buffer[0]))/4) & (line - 1)
	return buffer[skip : skip+size : skip+size]
}
