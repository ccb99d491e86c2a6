// Package nearest finds the cells that lie nearest to a cell, within its own sample.
package nearest

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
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
	xs, ys []float32
	rows   []int32
	kinds  kernel.Indices
	strips [][]strip // of each sample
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
	ix.rows = make([]int32, 0, len(x))
	if len(x) == 0 {
		return ix
	}
	var scratch []uint64
	for _, rows := range numbers.Groups(samples, int(slices.Max(samples))+1) {
		rows = slices.DeleteFunc(rows, func(row int32) bool { return !Placed(x[row], y[row]) })
		scratch = sortBy(rows, y, scratch)
		var strips []strip
		// A strip is then about three cells high.
		for part := range slices.Chunk(rows, 1+int(3*math.Sqrt(aspect(rows, x, y)*float64(len(rows))))) {
			s := strip{from: len(ix.rows), bottom: y[part[0]], top: y[part[len(part)-1]]}
			scratch = sortBy(part, x, scratch)
			for _, row := range part {
				if kinds == nil || kinds[row] >= 0 {
					ix.xs, ix.ys, ix.rows = append(ix.xs, x[row]), append(ix.ys, y[row]), append(ix.rows, row)
				}
			}
			s.to = len(ix.rows)
			strips = append(strips, s)
		}
		ix.strips, ix.Order = append(ix.strips, strips), append(ix.Order, rows...)
	}
	ix.kinds = kernel.NewIndices(numbers.Pick(kinds, ix.rows))
	return ix
}

// aspect returns a sample's width over its height, as a power of 4 that is nearer to 1. Stray cells do not change it.
// The rows are sorted by y.
func aspect(rows []int32, x, y []float32) float64 {
	const probes, tail, limit = 200, 10, 1024
	if len(rows) < probes {
		return 1
	}
	var xs, ys [probes]float32
	for i := range probes {
		// Each is taken at a place in its stretch of rows that does not fall in step with a raster.
		from, to := i*len(rows)/probes, (i+1)*len(rows)/probes
		row := rows[from+int(uint32(i)*0x9e3779b9>>8)%(to-from)]
		xs[i], ys[i] = x[row], y[row]
	}
	slices.Sort(xs[:])
	width, height := float64(xs[probes-1-tail]-xs[tail]), float64(ys[probes-1-tail]-ys[tail])
	ratio := 1.0
	for ratio < limit && width >= 4*ratio*height {
		ratio *= 4
	}
	for ratio > 1.0/limit && 4*width < ratio*height {
		ratio /= 4
	}
	return ratio
}

// sortBy sorts rows by their values, and equal ones by row. It is a radix sort, whose scratch space it returns.
func sortBy(rows []int32, values []float32, scratch []uint64) []uint64 {
	scratch = slices.Grow(scratch[:0], 2*len(rows))[:2*len(rows)]
	from, to := scratch[:len(rows)], scratch[len(rows):]
	var starts [4][256]int32
	for i, row := range rows {
		bits := math.Float32bits(values[row])
		bits ^= uint32(int32(bits)>>31) | 1<<31 // The bits now sort as the numbers do.
		from[i] = uint64(bits)<<32 | uint64(row)
		for digit := range starts {
			starts[digit][uint8(bits>>(8*digit))]++
		}
	}
	for digit := range starts {
		next, sum := &starts[digit], int32(0)
		for i, count := range next {
			next[i], sum = sum, sum+count
		}
		for _, key := range from {
			place := &next[uint8(key>>((32+8*digit)&63))]
			to[*place] = key
			*place++
		}
		from, to = to, from
	}
	for first, end := 0, 0; first < len(from); first = end {
		for end < len(from) && from[end]>>32 == from[first]>>32 {
			end++
		}
		if end-first > 1 {
			slices.Sort(from[first:end])
		}
	}
	for i, key := range from {
		rows[i] = int32(uint32(key))
	}
	return scratch
}
