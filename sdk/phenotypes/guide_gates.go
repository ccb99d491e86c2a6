package phenotypes

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
)

// stain is a marker of a guide, with its gate.
type stain struct {
	marker
	// given says that the user chose the gate, and uniform that all the cells are one population.
	given, uniform bool
	aligned
	// whole holds, for each sample, 1 or -1 if all its cells are positive or negative, and otherwise 0.
	whole []float64

	sorted []float32 // the values that the gate is fitted to
	// The levels have a scale of their own, and the mixtures another.
	cofactor, middle, unit float64
	axis                   axis
	// floor is the least that a gate without a valley may be.
	floor float32
}

// setGate moves the gate. A cell's level is 0 there, and 1 at the median positive cell.
func (s *stain) setGate(gate float32) {
	s.positive, s.bright = gate, gate
	if cut, _ := slices.BinarySearch(s.sorted, math.Nextafter32(gate, math.MaxFloat32)); cut < len(s.sorted) {
		s.bright = s.sorted[(cut+len(s.sorted))/2]
	}
	s.cofactor = max(math.Abs(float64(s.positive)), math.Abs(float64(s.bright))/10, 1e-30)
	s.middle = math.Asinh(float64(s.positive) / s.cofactor)
	s.unit = max(math.Asinh(float64(s.bright)/s.cofactor)-s.middle, 1e-6)
}

// gating is a guide's steps and stains on some cells of a table. A cell is a place among its rows.
type gating struct {
	table   *cells.Table
	rows    []int32
	samples samples
	stains  []stain
	steps   []step
	fitted  []int32 // the cells that the gates and the types' distributions are fitted to
}

func newGating(table *cells.Table, rows []int32, stains []stain, steps []step) *gating {
	g := &gating{table: table, rows: rows, samples: samplesOf(table, rows), stains: stains, steps: steps}
	g.fitted = cells.Thin(numbers.Span[int32](0, len(rows)), 4*typicalCells)
	for i := range stains {
		s := &stains[i]
		s.aligned, s.whole = g.samples.align(table, rows, s.column, s.given), make([]float64, len(g.samples.members))
		s.sorted = s.sortedAt(g.fitted)
	}
	return g
}

// level returns how far a cell is above a stain's gate, and whether its side is beyond doubt. A missing value is just negative.
func (g *gating) level(s *stain, cell int32) (level float64, certain bool) {
	x := s.values[cell]
	if missing(x) {
		return -1e-6, s.given
	}
	if whole := s.whole[g.samples.of[cell]]; whole != 0 {
		return whole, true
	}
	return (math.Asinh(float64(x)/s.cofactor) - s.middle) / s.unit, s.given
}

// fit starts each gate from its marker alone, and then fits it again with the hierarchy and the other gates.
func (g *gating) fit() {
	const rounds = 2
	for i := range g.stains {
		g.start(&g.stains[i])
	}
	n := len(g.stains)
	levels := make([]float64, len(g.fitted)*n)
	update := func(m int) {
		for i, cell := range g.fitted {
			levels[i*n+m], _ = g.level(&g.stains[m], cell)
		}
	}
	for m := range n {
		update(m)
	}
	for m := range n {
		if s := &g.stains[m]; s.uniform && g.shoulder(m, levels) {
			s.uniform = false
			g.mix(s)
		} else if s.uniform {
			g.settleUniform(m)
		}
		update(m)
	}
	for range rounds {
		for m := range n {
			if s := &g.stains[m]; !s.given && !s.uniform {
				g.refit(m, levels)
				g.settleSamples(s)
				update(m)
			}
		}
	}
}

// start sets a gate from its marker alone.
func (g *gating) start(s *stain) {
	cut, _ := threshold(s.sorted)
	switch {
	case s.given:
		s.setGate(s.positive)
	case cut == 0 || onePopulation(s.sorted) || !slices.Contains(s.single, false) && !parted(s.sorted, cut):
		s.uniform = true
		s.setGate(math.MaxFloat32)
	default:
		g.mix(s)
	}
}

// mix takes a gate from a mixture of two Gaussians. The positive one also takes in the signal that spills over from
// neighbours, so the gate has a floor: a share of the bright cells' signal, and of their distance from the background.
func (g *gating) mix(s *stain) {
	const minSignal, minDistance = 0.3, 0.1
	cut, _ := threshold(s.sorted)
	background, bright := s.sorted[cut/2], s.sorted[(cut+len(s.sorted))/2]
	s.floor = max(minSignal*bright, background+minDistance*(bright-background))
	s.axis = newAxis(s.sorted, cut)
	all := s.axis.count(s.sorted)
	s.setGate(max(s.axis.value(twoGaussians{maxShare: 1, rounds: 200}.gate(all.otsu(), all)), s.floor))
	g.settleSamples(s)
}

// divide returns a stain's sorted values in the cells whose type it decides, and in the others.
func (g *gating) divide(m int, levels []float64) (decided, others []float32) {
	s, n := &g.stains[m], len(g.stains)
	for i, cell := range g.fitted {
		if missing(s.values[cell]) || s.whole[g.samples.of[cell]] != 0 {
			continue
		}
		own := levels[i*n:][:n]
		level := own[m]
		own[m] = 1e-3
		with := descend(g.steps, own, 0)
		if own[m] = -1; descend(g.steps, own, 0) != with {
			decided = append(decided, s.values[cell])
		} else {
			others = append(others, s.values[cell])
		}
		own[m] = level
	}
	kernel.Sort(decided, nil)
	kernel.Sort(others, nil)
	return decided, others
}

// minDecided is the fewest cells that a gate is fitted to.
const minDecided = 30

// shoulder reports whether a marker that seems one population hides its negative cells in its lower flank. It does if
// the cells that only it would make their type are clearly dimmer than the others.
func (g *gating) shoulder(m int, levels []float64) bool {
	if cut, _ := threshold(g.stains[m].sorted); cut == 0 || g.required(m) {
		return false
	}
	decided, others := g.divide(m, levels)
	return min(len(decided), len(others)) >= minDecided && decided[len(decided)/2] < others[len(others)/6]
}

// refit fits a gate to the cells whose type it decides. If they show a valley, the gate lies there. Otherwise the other
// cells serve as controls: all share one negative and one positive Gaussian, in proportions of their own.
func (g *gating) refit(m int, levels []float64) {
	const rounds, maxDip, maxShare, spillover = 40, 0.8, 0.8, 0.18
	s := &g.stains[m]
	decided, others := g.divide(m, levels)
	if len(decided) < minDecided {
		return
	}
	inside, all := s.axis.count(decided), s.axis.count(s.sorted)
	if !g.required(m) {
		// It is one of several that each suffice, as CD45 is beside CD3 and CD20. If most of the other cells have it, they
		// show how bright a positive cell is, and the gate need only clear the spillover.
		negatives, _ := slices.BinarySearch(decided, s.positive)
		if 2*negatives > len(decided) && len(others) > 0 && others[len(others)/2] > s.positive && all.dip(s.axis.bin(s.positive)) > maxDip {
			background := decided[negatives/2]
			s.setGate(min(s.positive, background+spillover*(others[len(others)/2]-background)))
		}
		return
	}
	if own := (twoGaussians{pooling: 0.5, maxShare: 1, rounds: rounds}).gate(inside.otsu(), inside); inside.dip(own) < maxDip {
		s.setGate(s.axis.value(own))
		return
	}
	shared := twoGaussians{maxShare: maxShare, rounds: rounds}.gate(all.otsu(), inside, s.axis.count(others))
	s.setGate(max(s.axis.value(shared), s.floor))
}

// required reports whether some type must have a stain, or must lack it.
func (g *gating) required(m int) (required bool) {
	walk(g.steps, func(s *step) {
		required = required || slices.Contains(s.sets[0], m) || slices.Contains(s.sets[1], m)
	})
	return required
}

// settleSamples puts all the cells of a sample that is one population on one side of the gate.
func (g *gating) settleSamples(s *stain) {
	for sample, single := range s.single {
		if single {
			s.whole[sample] = math.Copysign(1, float64(s.medians[sample])-float64(s.positive))
		}
	}
}

// settleUniform decides whether every cell has a marker that shows one population, or none has. All have it if a
// type that needs it has subtypes whose markers are there, or if it is nearer to the other markers' positive cells
// than to their negative ones.
func (g *gating) settleUniform(m int) {
	s, votes, parent := &g.stains[m], 0, false
	if len(s.sorted) > 0 && s.sorted[len(s.sorted)/100] > 0 {
		for _, other := range g.stains {
			if other.uniform || len(other.sorted) == 0 {
				continue
			}
			if votes--; s.sorted[len(s.sorted)/2] > other.positive {
				votes += 2
			}
		}
		present := func(other int) bool { return !g.stains[other].uniform }
		walk(g.steps, func(above *step) {
			if slices.Contains(above.sets[0], m) {
				parent = parent || slices.ContainsFunc(above.children, func(child step) bool {
					return slices.ContainsFunc(slices.Concat(child.sets[0], child.sets[2]), present)
				})
			}
		})
	}
	for sample := range s.whole {
		if s.whole[sample] = -1; votes > 0 || votes == 0 && parent {
			s.whole[sample] = 1
		}
	}
}

// notes gives the gates, and how they differ among the samples.
func (g *gating) notes() []string {
	const maxSamples = 12
	var gates, uniform, special []string
	origin := "; gates of your own can take their place."
	for _, s := range g.stains {
		name := g.table.Features[s.column]
		switch {
		case s.given:
			gates = append(gates, fmt.Sprintf("%s >= %v", name, math.Nextafter32(s.positive, math.MaxFloat32)))
		case s.uniform:
			uniform = append(uniform, s.describe(0))
		default:
			gates = append(gates, fmt.Sprintf("%s > %.4g", name, s.positive))
			origin = ". A cell near a fitted gate takes the type that it resembles. Gates of your own hold exactly."
		}
	}
	notes := []string{"No cell was labelled by a person. The labels come from the cell types' markers, and the scores say only how well the symbols " +
		"follow them. A marker counts as positive where " + strings.Join(gates, ", ") + origin}
	if uniform != nil {
		notes = append(notes, "These markers show a single population, and were not cut in two: "+strings.Join(uniform, ", ")+". If that is wrong, give them gates.")
	}
	for sample, name := range g.samples.names {
		var own []string
		for _, s := range g.stains {
			if !s.uniform && (s.whole[sample] != 0 || s.maps[sample] != identity) {
				own = append(own, s.describe(sample))
			}
		}
		if own != nil {
			special = append(special, name+": "+strings.Join(own, ", "))
		}
	}
	if len(special) > maxSamples {
		special = append(special[:maxSamples], fmt.Sprintf("and %d more samples", len(special)-maxSamples))
	}
	if special != nil {
		notes = append(notes, "Some samples have gates of their own. "+strings.Join(special, "; ")+".")
	}
	return notes
}

// describe gives a sample's gate, in the table's units.
func (s *stain) describe(sample int) string {
	switch {
	case s.whole[sample] > 0:
		return s.name + " on every cell"
	case s.whole[sample] < 0:
		return s.name + " on no cell"
	}
	return fmt.Sprintf("%s > %.4g", s.name, (s.positive-s.maps[sample].offset)/s.maps[sample].gain)
}
