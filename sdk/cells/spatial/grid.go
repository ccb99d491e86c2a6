package spatial

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// site is a cell with a position.
type site struct {
	x, y        float32
	sample, row int32
}

func (a site) squaredDistance(b site) float64 {
	dx, dy := float64(a.x)-float64(b.x), float64(a.y)-float64(b.y)
	// The conversions forbid a fused multiply-add, so every processor finds the same neighbours.
	return float64(dx*dx) + float64(dy*dy)
}

// grid holds the cells that have a position, sample by sample. It cuts each sample into horizontal strips, and
// orders each strip by x, so that a cell's neighbours lie in three short runs.
type grid struct {
	byX, sites, spare []site
	// keys holds the strip of each of the sites.
	keys, spareKeys []uint32
	// strips holds the start of each strip among the sites, and then their number.
	strips []int
	side   float64
}

// load replaces the cells. Samples may be nil.
func (g *grid) load(x, y []float32, samples []int32) {
	g.byX = slices.Grow(g.byX[:0], len(x))
	for row := range x {
		s := site{x: x[row], y: y[row], row: int32(row)}
		if samples != nil {
			s.sample = samples[row]
		}
		if s.x-s.x == s.y-s.y { // Both are finite.
			g.byX = append(g.byX, s)
		}
	}
	n := len(g.byX)
	g.sites, g.spare = slices.Grow(g.sites[:0], n)[:n], slices.Grow(g.spare[:0], n)[:n]
	g.keys, g.spareKeys = slices.Grow(g.keys[:0], n)[:n], slices.Grow(g.spareKeys[:0], n)[:n]
	if samples != nil {
		for i, s := range g.byX {
			g.keys[i] = uint32(s.sample)
		}
		g.sort(g.byX, g.keys)
	}
	for from, to := range eachSample(g.byX) {
		for i := from; i < to; i++ {
			bits := math.Float32bits(g.byX[i].x)
			g.keys[i] = bits ^ (uint32(int32(bits)>>31) | 1<<31) // These are in the order of the floats.
		}
		g.sort(g.byX[from:to], g.keys[from:to])
	}
}

// eachSample yields the range of each sample's sites.
func eachSample(sites []site) func(func(from, to int) bool) {
	return func(yield func(from, to int) bool) {
		for from, to := 0, 0; from < len(sites); from = to {
			count, _ := slices.BinarySearchFunc(sites[from:], sites[from].sample, func(s site, sample int32) int {
				if s.sample == sample {
					return -1
				}
				return 1
			})
			if to = from + count; !yield(from, to) {
				return
			}
		}
	}
}

// sort orders sites and their keys by the keys. It is a stable radix sort.
func (g *grid) sort(sites []site, keys []uint32) {
	const digitBits, digits = 11, 1 << 11
	var varying uint32
	for _, key := range keys {
		varying |= key ^ keys[0]
	}
	from, fromKeys, to, toKeys := sites, keys, g.spare[:len(sites)], g.spareKeys[:len(sites)]
	for shift := uint(0); varying>>shift != 0; shift += digitBits {
		var starts [digits]int32
		for _, key := range fromKeys {
			starts[key>>shift%digits]++
		}
		var sum int32
		for digit, count := range starts {
			starts[digit], sum = sum, sum+count
		}
		for i, key := range fromKeys {
			at := &starts[key>>shift%digits]
			to[*at], toKeys[*at] = from[i], key
			*at++
		}
		from, fromKeys, to, toKeys = to, toKeys, from, fromKeys
	}
	if varying != 0 && &from[0] != &sites[0] {
		copy(sites, from)
		copy(keys, fromKeys)
	}
}

// cut sorts the sites into strips of the given height. It refuses cells so dense that a search would take too long.
func (g *grid) cut(side float64) error {
	const maxInSquare = 300
	copy(g.sites, g.byX)
	g.side, g.strips = side, g.strips[:0]
	scale, work := 1/side, 0
	for from, to := range eachSample(g.sites) {
		// Strips are counted from a cell in the middle, so that one stray position does not exhaust the keys.
		origin := math.Floor(float64(g.sites[(from+to)/2].y)*scale) - 1<<31
		lowest := uint32(math.MaxUint32)
		for i := from; i < to; i++ {
			strip := math.Floor(float64(g.sites[i].y)*scale) - origin
			if g.keys[i] = math.MaxUint32; !(strip > 0) {
				g.keys[i] = 0
			} else if strip < math.MaxUint32 {
				g.keys[i] = uint32(strip)
			}
			lowest = min(lowest, g.keys[i])
		}
		for i := from; i < to; i++ {
			g.keys[i] -= lowest
		}
		g.sort(g.sites[from:to], g.keys[from:to])
		column, inSquare := math.NaN(), 0
		for i := from; i < to; i++ {
			if i == from || g.keys[i] != g.keys[i-1] {
				g.strips, column = append(g.strips, i), math.NaN()
			}
			next := math.Floor(float64(g.sites[i].x) * scale)
			if next != column {
				inSquare = 0
			}
			column, inSquare, work = next, inSquare+1, work+2*inSquare+1
		}
	}
	g.strips = append(g.strips, len(g.sites))
	if work > maxInSquare*len(g.sites) {
		return fmt.Errorf("the average cell shares a square of side %.4g with %d others, and the limit is %d; lower the touching distance, or name the column that tells the samples apart",
			side, work/len(g.sites), maxInSquare)
	}
	return nil
}

// breakTies orders the sites of a strip that have the same x by y, so that the order of the rows plays no part.
func (g *grid) breakTies() {
	for s := range len(g.strips) - 1 {
		strip := g.sites[g.strips[s]:g.strips[s+1]]
		for from, to := 0, 0; from < len(strip); from = to {
			for to < len(strip) && strip[to].x == strip[from].x {
				to++
			}
			if to-from > 1 {
				slices.SortFunc(strip[from:to], func(a, b site) int { return cmp.Or(cmp.Compare(a.y, b.y), cmp.Compare(a.row, b.row)) })
			}
		}
	}
}

// pairs calls visit with batches of all the pairs of sites whose squared distance is at most limit, which must not
// exceed the square of the strips' height. Each pair comes once, with the earlier site first, in rising order.
func (g *grid) pairs(limit float64, visit func([]pair)) {
	const batchSize = 1024
	sites, batch, count := g.sites, make([]pair, 2*batchSize), 0
	for s := range len(g.strips) - 1 {
		start, end := g.strips[s], g.strips[s+1]
		below, belowEnd := end, end
		if end < len(sites) && sites[end].sample == sites[start].sample && g.keys[end] == g.keys[start]+1 {
			belowEnd = g.strips[s+2]
		}
		for i := start; i < end; i++ {
			a := sites[i]
			left, right := float64(a.x)-g.side, float64(a.x)+g.side
			for below < belowEnd && float64(sites[below].x) < left {
				below++
			}
			for _, run := range [2][2]int{{i + 1, end}, {below, belowEnd}} {
				for j := run[0]; j < run[1] && float64(sites[j].x) <= right; j++ {
					// Every candidate is written, and a miss is overwritten, which spares a branch that cannot be predicted.
					d := a.squaredDistance(sites[j])
					batch[count] = pair{int32(i), int32(j), d}
					if d <= limit {
						count++
					}
					if count == len(batch) {
						visit(batch)
						count = 0
					}
				}
			}
		}
	}
	visit(batch[:count])
}

// pair is two sites and their squared distance.
type pair struct {
	first, second int32
	squared       float64
}

// spacing returns the median distance from a cell to the nearest one at another position of its sample. It is 0 if
// most cells have none.
func (g *grid) spacing() (float64, error) {
	// A few cells give the height of strips in which the exact median is cheap.
	const probes = 65
	var found []float64
	for i := 0; i < probes && len(g.byX) > 0; i++ {
		if d := g.nearest(i * len(g.byX) / probes); !math.IsInf(d, 1) {
			found = append(found, d)
		}
	}
	if len(found) <= probes/2 {
		return 0, nil
	}
	slices.Sort(found)
	// Positive floats are in the order of their bits.
	nearest := make([]uint64, len(g.byX))
	for side := 1.3 * math.Sqrt(found[len(found)/2]); side < 4*math.MaxFloat32; side *= 2 {
		if err := g.cut(side); err != nil {
			return 0, err
		}
		for i := range nearest {
			nearest[i] = math.MaxUint64
		}
		g.pairs(side*side*(1-slack), func(pairs []pair) {
			for _, p := range pairs {
				d := math.Float64bits(p.squared) - 1 // A distance of 0 becomes the largest.
				nearest[p.first], nearest[p.second] = min(nearest[p.first], d), min(nearest[p.second], d)
			}
		})
		if median := selectNth(nearest, len(nearest)/2); median != math.MaxUint64 {
			return math.Sqrt(math.Float64frombits(median + 1)), nil
		}
	}
	return 0, nil
}

// nearest returns the least squared distance above 0 from one of byX to another of its sample.
func (g *grid) nearest(i int) float64 {
	least, a := math.Inf(1), g.byX[i]
	for _, step := range []int{-1, 1} {
		for j := i + step; j >= 0 && j < len(g.byX) && g.byX[j].sample == a.sample; j += step {
			if dx := float64(a.x) - float64(g.byX[j].x); dx*dx > least {
				break
			}
			if d := a.squaredDistance(g.byX[j]); d > 0 && d < least {
				least = d
			}
		}
	}
	return least
}

// selectNth returns the value that would have place n if the values were sorted, by radix selection. It overwrites them.
func selectNth(values []uint64, n int) uint64 {
	for shift := 56; shift >= 0; shift -= 8 {
		var counts [256]int
		for _, value := range values {
			counts[uint8(value>>shift)]++
		}
		digit, kept := 0, 0
		for ; n >= counts[digit]; digit++ {
			n -= counts[digit]
		}
		for _, value := range values {
			if values[kept] = value; uint8(value>>shift) == uint8(digit) {
				kept++
			}
		}
		values = values[:kept]
	}
	return values[0]
}
