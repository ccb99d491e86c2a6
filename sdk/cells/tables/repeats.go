package tables

import (
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// repeats finds the cells that have more than one row.
type repeats struct {
	id      int   // a place among the kept columns, or absent
	samples []int // likewise
	place   []int // places among the numbers
	seed    maphash.Seed
	weights []uint64 // a random one for each number

	// rows holds a hash of each row's cell and values. At 64 bits, a clash is not to be expected among 50 million.
	rows []uint64
	// last is the hash of the last row's id and place. Runs counts the ids that the next row has too.
	last          uint64
	inRun         bool
	runs, further int
	firstPlace    string
}

// newRepeats returns nil if nothing identifies a cell, as two cells may have the same counts.
func newRepeats(p *plan, s *survey) *repeats {
	r := &repeats{id: absent, samples: s.samples, seed: maphash.MakeSeed()}
	if keys := slices.DeleteFunc(p.using(cellKey), func(i int) bool { return p.columns[i].Role != ID }); len(keys) > 0 {
		r.id = slot(&s.keep, keys[0])
	}
	for _, column := range slices.Concat(p.x, p.y) {
		r.place = append(r.place, slices.Index(s.numbers, column))
	}
	if r.id == absent && r.place == nil {
		return nil
	}
	for j := range s.numbers {
		r.weights = append(r.weights, maphash.Comparable(r.seed, j)|1)
	}
	return r
}

// hash appends two numbers for each row: one for its id and place, and one for its place, or else its id, and values.
func (r *repeats) hash(to []uint64, b *source.Block) []uint64 {
	mix := func(h, x uint64) uint64 {
		h = (h ^ x) * 0x9e3779b97f4a7c15
		return h ^ h>>32
	}
	width := len(b.Numbers) / b.Rows
	for row := range b.Rows {
		values, sample := b.Numbers[row*width:][:width], uint64(1)
		for _, s := range r.samples {
			sample = mix(sample, maphash.Bytes(r.seed, b.Kept[s].Texts[row]))
		}
		cell, whole, known := sample, sample, r.place != nil && !isNaN(values[r.place[0]])
		if r.id != absent && len(b.Kept[r.id].Texts[row]) > 0 {
			if cell = mix(cell, maphash.Bytes(r.seed, b.Kept[r.id].Texts[row])); !known {
				whole = cell
			}
		} else if cell = mix(cell, uint64(b.First+row)); !known {
			whole = cell
		}
		for _, j := range r.place {
			cell = mix(cell, uint64(math.Float32bits(values[j])))
		}
		for j, weight := range r.weights {
			whole += weight * uint64(math.Float32bits(values[j]))
		}
		whole = mix(whole, 0)
		to = append(to, cell, whole)
	}
	return to
}

func (r *repeats) add(b *source.Block, hashes []uint64) {
	for row := range b.Rows {
		cell, whole := hashes[2*row], hashes[2*row+1]
		again := len(r.rows) > 0 && cell == r.last && whole != r.rows[len(r.rows)-1]
		if again {
			if r.further++; !r.inRun {
				r.runs++
			}
			if r.firstPlace == "" {
				r.firstPlace = b.File.Place(b.Lines[row])
			}
		}
		r.rows, r.last, r.inRun = append(r.rows, whole), cell, again
	}
}

// checkLong refuses a table in the long form, with a row for each of a cell's markers or compartments.
func (r *repeats) checkLong(idName string) error {
	if r.runs < enoughRows || 10*(r.runs+r.further) < 9*len(r.rows) || r.further > 100*r.runs {
		return nil
	}
	return fmt.Errorf("%s: each cell has several rows with the same %q; reshape the table to one row for each cell, "+
		"or, if that column does not hold the cells' ids, leave it out with --ignore", r.firstPlace, idName)
}

// copies returns the rows that repeat an earlier one.
func (r *repeats) copies() (rows []int) {
	// A table of counts rules out most rows, which spares them the map.
	counts := make([]uint8, 1<<bits.Len(uint(4*len(r.rows))))
	mask := uint64(len(counts) - 1)
	for _, hash := range r.rows {
		counts[hash&mask] = min(counts[hash&mask]+1, 2)
	}
	seen := map[uint64]bool{}
	for row, hash := range r.rows {
		if counts[hash&mask] == 1 {
			continue
		}
		if seen[hash] {
			rows = append(rows, row)
		}
		seen[hash] = true
	}
	return rows
}
