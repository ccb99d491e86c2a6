// Package reservoir keeps a bounded, evenly spread subsample of a stream of rows.
package reservoir

import "slices"

// Reservoir holds the subsample. Which rows it keeps depends only on their number, so a sample of cells gives the
// same subsample from a file of its own, from a merged table and from memory.
type Reservoir struct {
	// Values holds the rows that are kept, in order.
	Values []float32

	width    int
	keys     []uint32
	next     uint32 // the key of the next row
	halvings int
}

// New returns an empty reservoir for rows of the given width.
func New(width int) *Reservoir { return &Reservoir{width: width} }

// Capacity returns the most rows of a width that a reservoir keeps. It keeps at least half as many, if it is offered them.
func Capacity(width int) int { return min(max(1<<17/width, 600), 3000) }

// Of returns the subsample of rows that are all in memory.
func Of(values []float32, width int) []float32 {
	r := New(width)
	r.Grow(len(values) / width)
	r.Add(values)
	return r.Values
}

// Grow makes room for what an empty reservoir will keep of so many rows.
func (r *Reservoir) Grow(rows int) {
	rows = min(rows, Capacity(r.width)+1)
	r.keys, r.Values = slices.Grow(r.keys, rows), slices.Grow(r.Values, rows*r.width)
}

// Add offers the next rows.
func (r *Reservoir) Add(values []float32) {
	// The keys are multiples of the golden ratio. Unlike a stride, they do not fall in step with rows that repeat a pattern.
	const goldenRatio = 0x9e3779b9
	capacity := Capacity(r.width)
	for ; len(values) >= r.width; values, r.next = values[r.width:], r.next+goldenRatio {
		if !r.keeps(r.next) {
			continue
		}
		r.keys, r.Values = append(r.keys, r.next), append(r.Values, values[:r.width]...)
		if len(r.keys) > capacity {
			r.halve()
		}
	}
}

func (r *Reservoir) keeps(key uint32) bool { return key <= ^uint32(0)>>r.halvings }

func (r *Reservoir) halve() {
	r.halvings++
	kept := 0
	for i, key := range r.keys {
		if r.keeps(key) {
			r.keys[kept] = key
			copy(r.Values[kept*r.width:], r.Values[i*r.width:][:r.width])
			kept++
		}
	}
	r.keys, r.Values = r.keys[:kept], r.Values[:kept*r.width]
}
