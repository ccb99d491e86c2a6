package nearest

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

// Shares fills a row of dst for each of some cells. It has the share of each kind among the cell's nearest cells, for
// each of some rising sizes in turn. The cell itself counts, and so does every cell that is as near as the last, so
// the order of the rows plays no part. They are NaN for a cell that has no position, or whose sample has no cell of any kind.
func (s *Searcher) Shares(dst []float32, rows []int32, sizes []int) error {
	for len(rows) > 0 {
		width := len(dst) / len(rows)
		taken, findable := s.takeTile(rows, len(sizes))
		if findable == 0 {
			for i := range dst[:taken*width] {
				dst[i] = float32(math.NaN())
			}
		}
		for i := 0; i < len(sizes) && findable > 0; i++ {
			bounds, err := s.cover(min(sizes[i], findable), &s.radii[i])
			if err != nil {
				return err
			}
			kinds := width / len(sizes)
			s.countKinds(kinds, &bounds)
			kernel.TransposeRows(dst[i*kinds:], width, s.shares, lanes, kinds, taken)
		}
		dst, rows = dst[taken*width:], rows[taken:]
	}
	return nil
}

// countKinds finds the share of each kind, by lane, among the candidates below the bounds.
func (s *Searcher) countKinds(kinds int, bounds *kernel.Distances) {
	s.shares = slices.Grow(s.shares[:0], kinds*lanes)[:kinds*lanes]
	clear(s.shares)
	rest := s.distances
	for _, run := range s.runs {
		kernel.CountKindsBelow(s.shares, rest[:run[1]-run[0]], s.kinds.From(run[0]), bounds)
		rest = rest[run[1]-run[0]:]
	}
	var inverses [lanes]float32
	kernel.SumColumns(inverses[:], s.shares, lanes)
	for lane, total := range inverses {
		inverses[lane] = 1 / total
	}
	kernel.Binary(kernel.Mul, s.shares, kinds, lanes, kernel.Operand{Data: s.shares, Row: lanes, Col: 1}, kernel.Operand{Data: inverses[:], Col: 1})
}
