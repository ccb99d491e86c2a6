// Package nearest finds the cells that lie nearest to a cell, within its own sample.
package nearest

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
)

// Index holds the cells of each sample in horizontal strips of equal count, each sorted by x. Unlike a grid of
// equal squares, that suits any unit and any spread. It is safe for concurrent use.
type Index struct {
	// Order lists the rows that have a position, with close cells close together. Searches are fastest in this order.
	Order []int32

	x, y    []float32
	samples []int32
	// These hold the cells that can be found, strip after strip.
	xs, ys     []float32
	rows, kind []int32
	strips     [][]strip // of each sample
}

type strip struct {
	from, to    int
	bottom, top float32
}

// Placed reports whether a position can be searched from. The bound keeps squared distances finite.
func Placed(x, y float32) bool {
	const limit = 1e15
	return -limit < x && x < limit && -limit < y && y < limit
}

// New indexes some cells, and keeps the slices. Samples is nil for one sample. Kinds, if not nil, holds a number for
// each cell to count it by; a cell with a negative one has neighbours, but is no cell's neighbour.
func New(x, y []float32, samples, kinds []int32) *Index {
	if samples == nil {
		samples = make([]int32, len(x))
	}
	ix := &Index{x: x, y: y, samples: samples, Order: make([]int32, 0, len(x))}
	ix.xs, ix.ys = make([]float32, 0, len(x)), make([]float32, 0, len(x))
	ix.rows, ix.kind = make([]int32, 0, len(x)), make([]int32, 0, len(x))
	if len(x) == 0 {
		return ix
	}
	for _, rows := range numbers.Groups(samples, int(slices.Max(samples))+1) {
		rows = slices.DeleteFunc(rows, func(row int32) bool { return !Placed(x[row], y[row]) })
		sortBy(rows, y)
		var strips []strip
		// In a square sample a strip is then about three cells high.
		for part := range slices.Chunk(rows, 1+int(3*math.Sqrt(float64(len(rows))))) {
			s := strip{from: len(ix.rows), bottom: y[part[0]], top: y[part[len(part)-1]]}
			sortBy(part, x)
			for _, row := range part {
				kind := int32(0)
				if kinds != nil {
					kind = kinds[row]
				}
				if kind >= 0 {
					ix.xs, ix.ys, ix.rows, ix.kind = append(ix.xs, x[row]), append(ix.ys, y[row]), append(ix.rows, row), append(ix.kind, kind)
				}
			}
			s.to = len(ix.rows)
			strips = append(strips, s)
		}
		ix.strips, ix.Order = append(ix.strips, strips), append(ix.Order, rows...)
	}
	return ix
}

// sortBy sorts rows by their values, and equal ones by row.
func sortBy(rows []int32, values []float32) {
	keys := make([]uint64, len(rows))
	for i, row := range rows {
		bits := math.Float32bits(values[row])
		bits ^= uint32(int32(bits)>>31) | 1<<31 // The bits now sort as the numbers do.
		keys[i] = uint64(bits)<<32 | uint64(row)
	}
	slices.Sort(keys)
	for i, key := range keys {
		rows[i] = int32(uint32(key))
	}
}

// Table returns, for each cell, the rows of its k nearest others, nearest first. A cell stands in itself for those
// that it lacks.
func (ix *Index) Table(k int) ([]int32, error) {
	table := make([]int32, len(ix.x)*k)
	for i := range table {
		table[i] = int32(i / k)
	}
	s := ix.Searcher()
	for _, row := range ix.Order {
		if err := s.nearest(table[int(row)*k:][:k], row); err != nil {
			return nil, err
		}
	}
	return table, nil
}
