package nearest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
)

const (
	// buckets divide the squared distances within a search's radius. In a plane those are about uniform, so a
	// histogram finds the k-th with little sorting. One more bucket takes what lies beyond.
	buckets = 127
	// maxTies bounds the cells at one position, as each of them would have to look at all the others.
	maxTies = 2000
)

// Searcher searches an index. It starts each search from the radius of the last, which decides only the speed.
// Each goroutine needs its own.
type Searcher struct {
	*Index
	radius2 float32
	cursors [][2]int // where the last search cut each strip

	// These describe the candidates of the current search.
	x0, y0    float32
	runs      [][2]int
	bucket    []uint8
	histogram [256]int32
	found     []candidate
	counts    []int32
	ranks     []int
	around    []int32
}

type candidate struct {
	distance2 float32
	at        int32
}

// Searcher returns a new searcher.
func (ix *Index) Searcher() *Searcher { return &Searcher{Index: ix} }

// distance2 forbids a fused multiply-add by its conversions, so every processor finds the same neighbours.
func distance2(dx, dy float32) float32 { return float32(dx*dx) + float32(dy*dy) }

// cover widens the search around a cell until it holds k cells, or all of the sample's, and returns that number.
func (s *Searcher) cover(row int32, k int) (int, error) {
	const margin, minRadius2 = 1.15, 1e-30
	strips := s.strips[s.samples[row]]
	if !Placed(s.x[row], s.y[row]) {
		k = 0
	} else {
		k = min(k, strips[len(strips)-1].to-strips[0].from)
	}
	if k == 0 {
		return 0, nil
	}
	s.x0, s.y0, s.radius2 = s.x[row], s.y[row], max(s.radius2, minRadius2)
	for growth := float32(1.25); ; growth = min(growth*growth, 4) {
		s.scan(strips)
		if len(s.bucket)-int(s.histogram[buckets]) >= k {
			break
		}
		s.radius2 *= growth
	}
	if s.histogram[0] > maxTies {
		if ties := slices.DeleteFunc(s.ranked(0), func(c candidate) bool { return c.distance2 > 0 }); len(ties) > maxTies {
			return 0, fmt.Errorf("%d cells lie at the one position (%g, %g), and the limit is %d; check the columns of the coordinates, and leave a position that is not known empty",
				len(ties), s.x0, s.y0, maxTies)
		}
	}
	s.radius2 *= margin * float32(s.bucketOf(k)+1) / buckets
	return k, nil
}

// scan takes as candidates the part of each strip that the circle crosses, and sorts them into buckets.
func (s *Searcher) scan(strips []strip) {
	x0, y0, radius2 := float64(s.x0), float64(s.y0), float64(s.radius2)*(1+1e-5)
	radius, total := math.Sqrt(radius2), 0
	if len(s.cursors) < len(strips) {
		s.cursors = make([][2]int, len(strips))
	}
	s.runs = s.runs[:0]
	first := sort.Search(len(strips), func(i int) bool { return float64(strips[i].top) >= y0-radius })
	for i := first; i < len(strips) && float64(strips[i].bottom) <= y0+radius; i++ {
		t, cursor := strips[i], &s.cursors[i]
		gap := max(float64(t.bottom)-y0, y0-float64(t.top), 0)
		half, xs := math.Sqrt(max(radius2-gap*gap, 0)), s.xs[t.from:t.to]
		cursor[0], cursor[1] = seek(xs, cursor[0], x0-half), seek(xs, cursor[1], math.Nextafter(x0+half, math.Inf(1)))
		s.runs, total = append(s.runs, [2]int{t.from + cursor[0], t.from + cursor[1]}), total+cursor[1]-cursor[0]
	}
	s.bucket, s.histogram = slices.Grow(s.bucket[:0], total)[:total], [256]int32{}
	rest := s.bucket
	for _, run := range s.runs {
		tally(&s.histogram, rest, s.xs[run[0]:run[1]], s.ys[run[0]:run[1]], s.x0, s.y0, buckets/s.radius2)
		rest = rest[run[1]-run[0]:]
	}
}

func tally(histogram *[256]int32, bucket []uint8, xs, ys []float32, x0, y0, scale float32) {
	ys, bucket = ys[:len(xs)], bucket[:len(xs)]
	for i, x := range xs {
		// Floats that are not negative sort as their bits do, and the minimum of integers needs no branch.
		scaled := min(math.Float32bits(distance2(x-x0, ys[i]-y0)*scale), math.Float32bits(buckets))
		b := uint8(int32(math.Float32frombits(scaled)))
		bucket[i] = b
		histogram[b]++
	}
}

// seek returns the first place whose value is at least x. It is quickest when that is close to the hint.
func seek(xs []float32, hint int, x float64) int {
	const reach = 16
	if at := min(hint, len(xs)); (at < reach || float64(xs[at-reach]) < x) && (at+reach >= len(xs) || float64(xs[at+reach]) >= x) {
		for at > 0 && float64(xs[at-1]) >= x {
			at--
		}
		for at < len(xs) && float64(xs[at]) < x {
			at++
		}
		return at
	}
	return sort.Search(len(xs), func(i int) bool { return float64(xs[i]) >= x })
}

// bucketOf returns the bucket of the k-th nearest candidate.
func (s *Searcher) bucketOf(k int) (b int) {
	for k -= int(s.histogram[0]); k > 0; k -= int(s.histogram[b]) {
		b++
	}
	return b
}

func (s *Searcher) candidateAt(at int) candidate {
	return candidate{distance2(s.xs[at]-s.x0, s.ys[at]-s.y0), int32(at)}
}

// ranked returns the candidates up to a bucket, nearest first.
func (s *Searcher) ranked(last int) []candidate {
	var next [buckets + 1]int32
	for b, count := range s.histogram[:last+1] {
		next[b+1] = next[b] + count
	}
	found, rest := slices.Grow(s.found[:0], int(next[last+1]))[:next[last+1]], s.bucket
	for _, run := range s.runs {
		for i, b := range rest[:run[1]-run[0]] {
			if int(b) <= last {
				found[next[b]] = s.candidateAt(run[0] + i)
				next[b]++
			}
		}
		rest = rest[run[1]-run[0]:]
	}
	s.found = found
	s.sort(found)
	return found
}

// sort ranks candidates that are few, or nearly in order. Of equally near ones the lower x comes first, then the lower y.
func (s *Searcher) sort(found []candidate) {
	const maxInserted = 512
	compare := func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.distance2, b.distance2), cmp.Compare(s.xs[a.at], s.xs[b.at]), cmp.Compare(s.ys[a.at], s.ys[b.at]), cmp.Compare(s.rows[a.at], s.rows[b.at]))
	}
	if len(found) > maxInserted {
		slices.SortFunc(found, compare)
		return
	}
	for i, c := range found {
		for ; i > 0 && (found[i-1].distance2 > c.distance2 || found[i-1].distance2 == c.distance2 && compare(found[i-1], c) > 0); i-- {
			found[i] = found[i-1]
		}
		found[i] = c
	}
}

// nearest puts the cell's nearest others at the start of dst.
func (s *Searcher) nearest(dst []int32, row int32) error {
	k, err := s.cover(row, len(dst)+1)
	if k == 0 {
		return err
	}
	found := slices.DeleteFunc(s.ranked(s.bucketOf(k)), func(c candidate) bool { return s.rows[c.at] == row })
	for i, c := range found[:min(len(found), len(dst))] {
		dst[i] = s.rows[c.at]
	}
	return nil
}

// Around returns the rows of the k nearest cells, the cell itself and all that tie with the last among them, nearest
// first. The next search overwrites them.
func (s *Searcher) Around(row int32, k int) ([]int32, error) {
	k, err := s.cover(row, k)
	if k == 0 {
		return nil, err
	}
	found := s.ranked(s.bucketOf(k))
	s.around = s.around[:0]
	for _, c := range found {
		if c.distance2 <= found[k-1].distance2 {
			s.around = append(s.around, s.rows[c.at])
		}
	}
	return s.around, nil
}
