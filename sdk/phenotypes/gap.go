package phenotypes

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/sdk/cluster"
)

// Symbols cut any cloud of cells into slices whose means differ, so a difference of means proves nothing. But one
// cloud has one peak from whichever side it is seen. A group of symbols is a population of its own only if, seen
// along the line that best parts it from the others, the cells thin out between two peaks.
//
// A rare, bright population is spread so wide that it may make no peak beside a common one. It then shows as a shelf:
// the density falls steeply, and stays level out to the population's middle. No single cloud's tail does that.

// cloud holds the sampled cells of some symbols, one symbol after another.
type cloud struct {
	cells   cluster.Matrix
	weights []float32
	parts   []int // each cell's symbol, counted from 0
	masses  []float32
	sizes   []int
}

// gap is the valley between two groups of symbols.
type gap struct {
	// depth is 1 minus the density in the valley over that at the lower peak. For a shelf it is over the density
	// that a steady fall from the peak to the shelf would give.
	depth float64
	shelf bool
	// astray is the weight of the cells on the wrong side of it, over that of the lighter side.
	astray float64
}

// clearer prefers any valley to any shelf.
func (g gap) clearer(than gap) bool {
	if g.depth > 0 && than.depth > 0 && g.shelf != than.shelf {
		return than.shelf
	}
	return g.depth*(1-g.astray) > than.depth*(1-than.astray)
}

// What a gap needs. The arcsinh itself dents a population that straddles zero by a fifth or so, and the evidence,
// in standard errors, allows for the many groups and places that are tried.
const (
	minDepth    = 0.5
	minEvidence = 3.5
	minCells    = 15
)

// split returns the parts on one side of the cloud's clearest gap, or nil if it has none.
func (c cloud) split() (side []bool, best gap) {
	k := len(c.masses)
	places := c.places()
	// likeness[a][b] is where part b lies on average on part a's line.
	likeness := cluster.NewMatrix(k, k)
	for a := range k {
		for i, place := range places.Row(a) {
			likeness.Row(a)[c.parts[i]] += place * c.weights[i] / c.masses[c.parts[i]]
		}
	}
	// A group grows from each part in turn, by the part that lies furthest along the group's line.
	tried, line := map[uint64]bool{}, make([]float32, len(c.weights))
	for next := range k {
		group, key, means := make([]bool, k), uint64(0), make([]float32, k)
		clear(line)
		for range k - 1 {
			group[next], key = true, key|1<<next
			kernel.AddTo(line, places.Row(next))
			kernel.AddTo(means, likeness.Row(next))
			if tried[key] {
				break // It would grow as it did before.
			}
			tried[key] = true
			if g := c.valley(line, group, means); g.clearer(best) {
				side, best = slices.Clone(group), g
			}
			next = slices.Index(group, false)
			for part, mean := range means {
				if !group[part] && mean > means[next] {
					next = part
				}
			}
		}
	}
	return side, best
}

// places returns, for each part, where each cell lies on the line that best tells that part from the rest. A group's
// line is the sum of its parts'. Each place comes from a ridge regression that leaves the cell itself out: with
// many features and few cells, a line that had seen them would find a gap anywhere.
func (c cloud) places() cluster.Matrix {
	const ridge = 0.02
	n, k, width := c.cells.Len(), len(c.masses), c.cells.Width
	var total float32
	for _, mass := range c.masses {
		total += mass
	}
	mean := cluster.Matrix{Values: c.weights, Width: 1}.Cross(c.cells).Values
	x := cluster.NewMatrix(n, width)
	for f := range mean {
		mean[f] /= total
	}
	kernel.Binary(kernel.Sub, x.Values, n, width, kernel.Operand{Data: c.cells.Values, Row: width, Col: 1}, kernel.Operand{Data: mean, Col: 1})
	scatter := weighted(x, c.weights).Cross(x)
	for f := range width {
		scatter.Row(f)[f] += ridge * total
	}
	white, sums := x.Dots(whitener(scatter)), cluster.NewMatrix(k, width)
	for i, part := range c.parts {
		for f, value := range white.Row(i) {
			sums.Row(part)[f] += c.weights[i] * value
		}
	}
	places := sums.Dots(white)
	for i, own := range c.parts {
		leverage := min(c.weights[i]*kernel.SumSquares(white.Row(i)), 0.99)
		for part, mass := range c.masses {
			target := -mass / total
			if part == own {
				target++
			}
			places.Values[part*n+i] = (places.Values[part*n+i] - leverage*target) / (1 - leverage)
		}
	}
	return places
}

// valley looks for a gap between a group and the rest along a line, on which the parts have the given means.
func (c cloud) valley(line []float32, group []bool, means []float32) gap {
	var centres, masses [2]float32
	var sizes [2]int
	sides := make([]int, len(group))
	for part, in := range group {
		if in {
			sides[part] = 1
		}
		side := sides[part]
		centres[side], masses[side], sizes[side] = centres[side]+means[part]*c.masses[part], masses[side]+c.masses[part], sizes[side]+c.sizes[part]
	}
	// The means lie as far apart as the line explains of the group. One that explains next to nothing shows only noise.
	const minExplained = 0.15
	low, high := centres[0]/masses[0], centres[1]/masses[1]
	if min(sizes[0], sizes[1]) < minCells || !(high-low > minExplained) {
		return gap{}
	}
	var p profile
	scale, rest := between/(high-low), line
	for part, size := range c.sizes {
		// The first and the last bin take what lies outside. A part's cells all weigh the same.
		var counts [span + 2]int32
		for _, place := range rest[:size] {
			counts[min(max(int((place-low)*scale+beyond+1), 0), span+1)]++
		}
		weight := float64(c.masses[part]) / float64(size)
		for bin := 1; bin <= span; bin++ {
			p.sums[sides[part]][bin] += weight * float64(counts[bin])
			p.squares[bin] += weight * weight * float64(counts[bin])
		}
		rest = rest[size:]
	}
	for bin := range span {
		p.sums[0][bin+1], p.sums[1][bin+1], p.squares[bin+1] = p.sums[0][bin+1]+p.sums[0][bin], p.sums[1][bin+1]+p.sums[1][bin], p.squares[bin+1]+p.squares[bin]
	}
	g := p.clearest(float64(min(masses[0], masses[1])), masses[1] < masses[0])
	const minFeatures = 3 // With fewer, the slices of a skewed cloud are thin enough to pass for the group below.
	if g.depth > 0 || masses[1] >= masses[0] || c.cells.Width < minFeatures {
		return g
	}
	// A small group may shade into the rest, and yet lie farther out than any slice of one cloud: the half of a Gaussian
	// lies 2.7 of these units from the other half, and its outer tenth 2.6 from the rest.
	const minDistance, ofRest = 3.5, 0.8
	var variance float64
	for part, size := range c.sizes {
		side := sides[part]
		centre, squares := centres[side]/masses[side], float32(0)
		for _, place := range line[:size] {
			squares += (place - centre) * (place - centre)
		}
		variance, line = variance+[2]float64{ofRest, 1 - ofRest}[side]*float64(c.masses[part]/masses[side]*squares)/float64(size), line[size:]
	}
	if distance := float64(high-low) / math.Sqrt(variance); distance > minDistance {
		return gap{depth: min(distance/20, minDepth), shelf: true}
	}
	return gap{}
}

// A line is cut into bins between the means of its two sides, and beyond each.
const (
	between = 32
	beyond  = 16
	span    = between + 2*beyond
)

// profile holds running sums along a line: of each side's weights, and of the squared weights, which give variances.
type profile struct {
	sums    [2][span + 1]float64
	squares [span + 1]float64
}

// window is the weight of the cells in some bins, with its variance and its first bin.
type window struct{ mass, variance, at float64 }

func (p *profile) window(at, width int) window {
	end := at + width
	return window{p.sums[0][end] - p.sums[0][at] + p.sums[1][end] - p.sums[1][at] + 1e-9, p.squares[end] - p.squares[at] + 1e-9, float64(at)}
}

// peak returns the heaviest window that starts from one bin to another.
func (p *profile) peak(from, to, width int) (peak window) {
	for at := from; at <= to; at++ {
		if w := p.window(at, width); w.mass > peak.mass {
			peak = w
		}
	}
	return peak
}

// clearest returns the clearest gap between the means. Smaller is the mass of the lighter side.
func (p *profile) clearest(smaller float64, upperIsSmaller bool) (best gap) {
	// The gap must be the border of the symbols, and not one that runs through them.
	const maxAstray = 0.35
	for _, width := range []int{5, 8, 12} {
		for at := beyond; at+width <= beyond+between; at++ {
			middle := at + width/2
			astray := (p.sums[0][span] - p.sums[0][middle] + p.sums[1][middle]) / smaller
			if astray > maxAstray {
				continue
			}
			floor, left, right := p.window(at, width), p.peak(0, at-width, width), p.peak(at+width, span-width, width)
			g := gap{depth: min(dip(floor, left), dip(floor, right))}
			if g.depth == 0 && upperIsSmaller {
				g = shelf(left, floor, p.window(beyond+between-width/2, width))
			}
			if g.astray = astray; g.clearer(best) {
				best = g
			}
		}
	}
	return best
}

// dip returns how far a floor lies below a peak, or 0 if that is too little or too unsure.
func dip(floor, peak window) float64 {
	if depth := 1 - floor.mass/peak.mass; depth >= minDepth && peak.mass-floor.mass >= minEvidence*math.Sqrt(peak.variance+floor.variance) {
		return depth
	}
	return 0
}

// shelf returns the gap at a floor from which the density stays level out to a far window, if there is one.
func shelf(peak, floor, far window) gap {
	const level, shallowest, shortest = 0.5, 0.6, between / 3
	if far.at-floor.at < shortest || far.mass < level*floor.mass {
		return gap{}
	}
	part := (floor.at - peak.at) / (far.at - peak.at)
	below := (1-part)*math.Log(peak.mass) + part*math.Log(far.mass) - math.Log(floor.mass)
	doubt := func(w window, times float64) float64 { return times * times * w.variance / (w.mass * w.mass) }
	if depth := 1 - math.Exp(-below); depth >= shallowest && below >= (minEvidence+1)*math.Sqrt(doubt(peak, 1-part)+doubt(far, part)+doubt(floor, 1)) {
		return gap{depth: depth, shelf: true}
	}
	return gap{}
}
