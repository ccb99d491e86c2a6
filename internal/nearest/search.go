package nearest

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/escell/escell/internal/engine/kernel"
)

const (
	lanes = kernel.Lanes
	// maxTies bounds the cells at one position, as each of them would have to look at all the others.
	maxTies = 2000
	// minRadius2 is where a search starts that has no last one.
	minRadius2 = 1e-30
)

// Searcher searches an index for a tile of cells at once. They lie close together and share their candidates, and each
// has a lane of the kernels. A search starts from the radius of the last, which decides only the speed.
// Each goroutine needs its own.
type Searcher struct {
	*Index
	// radii holds, for each of a call's sizes, the mean and the largest squared radius of the last tile.
	radii []radii

	// These describe the tile. Spare lanes repeat its last cell.
	x0, y0                   [lanes]float32
	left, right, bottom, top float64
	own                      []strip

	// Runs holds the ranges of the index that are candidates, and distances a row for each candidate.
	runs      [][2]int
	distances []kernel.Distances

	shares []float32
}

type radii struct{ mean2, largest2 float32 }

// Searcher returns a new searcher.
func (ix *Index) Searcher() *Searcher { return &Searcher{Index: ix} }

// takeTile makes a tile of the first few rows. It returns their number, and that of the cells which they can find.
func (s *Searcher) takeTile(rows []int32, sizes int) (taken, findable int) {
	// A tile much longer than its radius would have few candidates that serve more than one of its cells.
	const maxRadii = 3
	s.radii = append(s.radii, make([]radii, max(sizes-len(s.radii), 0))...)
	first := rows[0]
	if !Placed(s.x[first], s.y[first]) {
		return 1, 0
	}
	reach := maxRadii * float32(math.Sqrt(float64(s.radii[sizes-1].mean2)))
	for _, row := range rows[:min(len(rows), lanes)] {
		dx, dy := s.x[row]-s.x[first], s.y[row]-s.y[first]
		if s.samples[row] != s.samples[first] || !Placed(s.x[row], s.y[row]) || max(dx, -dx, dy, -dy) > reach {
			break
		}
		taken++
	}
	for lane := range lanes {
		row := rows[min(lane, taken-1)]
		s.x0[lane], s.y0[lane] = s.x[row], s.y[row]
	}
	s.left, s.right = float64(slices.Min(s.x0[:])), float64(slices.Max(s.x0[:]))
	s.bottom, s.top = float64(slices.Min(s.y0[:])), float64(slices.Max(s.y0[:]))
	s.own = s.strips[s.samples[first]]
	return taken, s.own[len(s.own)-1].to - s.own[0].from
}

// cover finds candidates that include the k nearest of each of the tile's cells. It returns, for each, the least bound
// that those and all that tie with them are below.
func (s *Searcher) cover(k int, last *radii) (kernel.Distances, error) {
	const margin, maxShrinks = 1.25, 4
	radius2, tooSmall2, budget := max(last.largest2*margin, minRadius2), float32(0), 6*k+400
	for growth := float32(1.5); ; growth = min(growth*growth, 4) {
		// The last tile may have lain in an empty place, or a wider circle may reach far into a crowded one.
		total := s.findRuns(radius2)
		for i := 0; total > budget && i < maxShrinks; i++ {
			if tooSmall2 > 0 {
				radius2 = (tooSmall2 + radius2) / 2
			} else {
				radius2 = max(radius2/64, minRadius2)
			}
			total = s.findRuns(radius2)
		}
		if total >= k {
			s.measure(total)
			if bounds, found := selectBounds(s.distances, k, min(last.mean2, radius2), radius2); found {
				*last = radiiOf(&bounds)
				return bounds, s.checkTies()
			}
		}
		tooSmall2, radius2, budget = radius2, radius2*growth, max(budget, 2*total)
	}
}

func radiiOf(bounds *kernel.Distances) (r radii) {
	for _, bound := range bounds {
		r.mean2 += math.Float32frombits(bound-1) / lanes
	}
	r.largest2 = math.Float32frombits(slices.Max(bounds[:]) - 1)
	return r
}

// findRuns takes as candidates the part of each strip that is within a radius of the tile, and returns their number.
func (s *Searcher) findRuns(within2 float32) (total int) {
	radius2 := float64(within2) * (1 + 1e-5)
	radius, strips := math.Sqrt(radius2), s.own
	s.runs = s.runs[:0]
	first := sort.Search(len(strips), func(i int) bool { return float64(strips[i].top) >= s.bottom-radius })
	for _, t := range strips[first:] {
		if float64(t.bottom) > s.top+radius {
			break
		}
		gap := max(float64(t.bottom)-s.top, s.bottom-float64(t.top), 0)
		half, xs := math.Sqrt(max(radius2-gap*gap, 0)), s.xs[t.from:t.to]
		// Rounding to the nearest float32 passes over no other.
		from, to := between(xs, float32(s.left-half), float32(s.right+half))
		s.runs, total = append(s.runs, [2]int{t.from + from, t.from + to}), total+to-from
	}
	return total
}

// between returns the range of some sorted values that are from low to high. Its two bisections overlap in time, and
// have no branch to mispredict.
func between(values []float32, low, high float32) (from, to int) {
	for size := len(values); size > 0; size /= 2 {
		var before, within int
		if values[from+size/2] < low {
			before = 1
		}
		if values[to+size/2] <= high {
			within = 1
		}
		from, to = from+(size-size/2)&-before, to+(size-size/2)&-within
	}
	return from, to
}

func (s *Searcher) measure(total int) {
	s.distances = slices.Grow(s.distances[:0], total)[:total]
	rest := s.distances
	for _, run := range s.runs {
		kernel.SquaredDistances(rest[:run[1]-run[0]], s.xs[run[0]:], s.ys[run[0]:], &s.x0, &s.y0)
		rest = rest[run[1]-run[0]:]
	}
}

func (s *Searcher) checkTies() error {
	if len(s.distances) <= maxTies {
		return nil
	}
	above0 := everyLane(1)
	for lane, ties := range kernel.CountBelow(s.distances, &above0) {
		if ties > maxTies {
			return fmt.Errorf("%d cells lie at the one position (%g, %g), and the limit is %d; check the columns of the coordinates, and leave a position that is not known empty",
				ties, s.x0[lane], s.y0[lane], maxTies)
		}
	}
	return nil
}

func everyLane(bits uint32) (d kernel.Distances) {
	for lane := range d {
		d[lane] = bits
	}
	return d
}
