package nearest

import (
	"cmp"
	"math"
	"slices"
)

type candidate struct {
	distance2 uint32 // as in kernel.Distances
	at        int32
}

// Around calls visit for each of some cells, with its place among them and the rows of its k nearest cells, nearest
// first. Those include the cell itself and all that tie with the last, and the next call overwrites them.
// It passes over a cell that has no position, or no cell to find.
func (ix *Index) Around(rows []int32, k int, visit func(i int, around []int32)) error {
	s := ix.Searcher()
	var found, ranked []candidate
	var around []int32
	for first := 0; first < len(rows); {
		taken, findable := s.takeTile(rows[first:], 1)
		if findable > 0 {
			bounds, err := s.cover(min(k, findable), &s.radii[0])
			if err != nil {
				return err
			}
			for lane, bound := range bounds[:taken] {
				found = s.collect(found, lane, bound)
				ranked, around = s.rank(ranked, found, bound), around[:0]
				for _, c := range ranked {
					around = append(around, s.rows[c.at])
				}
				visit(first+lane, around)
			}
		}
		first += taken
	}
	return nil
}

// Table returns, for each cell, the rows of its k nearest others, nearest first. A cell stands in itself for those
// that it lacks.
func (ix *Index) Table(k int) ([]int32, error) {
	table := make([]int32, len(ix.x)*k)
	for row := range ix.x {
		for i := range k {
			table[row*k+i] = int32(row)
		}
	}
	return table, ix.Around(ix.Order, k+1, func(i int, around []int32) {
		row := ix.Order[i]
		if itself := slices.Index(around, row); itself >= 0 {
			around = slices.Delete(around, itself, itself+1)
		}
		copy(table[int(row)*k:][:k], around)
	})
}

// collect returns the candidates that are below a bound in one lane. It reuses found.
func (s *Searcher) collect(found []candidate, lane int, bound uint32) []candidate {
	found = slices.Grow(found[:0], len(s.distances))[:len(s.distances)]
	count, rest := 0, s.distances
	for _, run := range s.runs {
		// Every candidate is written, and a miss is overwritten, which spares a branch that cannot be predicted.
		for i := range rest[:run[1]-run[0]] {
			distance2 := rest[i][lane&(lanes-1)]
			found[count] = candidate{distance2, int32(run[0] + i)}
			count += int((distance2 - bound) >> 31)
		}
		rest = rest[run[1]-run[0]:]
	}
	return found[:count]
}

// rank returns candidates that are below a bound, nearest first. Of equally near ones the lower x comes first, then
// the lower y. It reuses ranked.
func (s *Searcher) rank(ranked, found []candidate, bound uint32) []candidate {
	const buckets, maxInserted = 128, 512
	compare := func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.distance2, b.distance2), cmp.Compare(s.xs[a.at], s.xs[b.at]), cmp.Compare(s.ys[a.at], s.ys[b.at]), cmp.Compare(s.rows[a.at], s.rows[b.at]))
	}
	ranked = append(ranked[:0], found...)
	if len(found) > maxInserted {
		slices.SortFunc(ranked, compare)
		return ranked
	}
	// In a plane the squared distances are about uniform, so buckets leave little for an insertion sort to do.
	if len(found) > buckets/8 {
		scale := (buckets - 1) / max(math.Float32frombits(bound), minRadius2)
		bucket := func(c candidate) int { return int(math.Float32frombits(c.distance2)*scale) & (buckets - 1) }
		var next [buckets]uint16
		for _, c := range found {
			next[bucket(c)]++
		}
		var sum uint16
		for b, count := range &next {
			next[b], sum = sum, sum+count
		}
		for _, c := range found {
			place := &next[bucket(c)]
			ranked[*place] = c
			*place++
		}
	}
	for i, c := range ranked {
		for ; i > 0 && ranked[i-1].distance2 >= c.distance2 && (ranked[i-1].distance2 > c.distance2 || compare(ranked[i-1], c) > 0); i-- {
			ranked[i] = ranked[i-1]
		}
		ranked[i] = c
	}
	return ranked
}
