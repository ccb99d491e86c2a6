package phenotypes

import (
	"math"
	"slices"
)

// step is a Type whose markers have been found in a table.
type step struct {
	class    int
	leftover bool
	sets     [4][]int // places among the stains of All, None, Any and NotAll
	children []step
}

// descend follows the steps that a cell fits, and returns the last one's class.
func descend(steps []step, levels []float64, class int) int {
	var best *step
	var widest float64
	for _, leftover := range []bool{false, true} {
		for i, s := range steps {
			if fit := s.fit(levels); s.leftover == leftover && fit > widest {
				best, widest = &steps[i], fit
			}
		}
		if best != nil {
			return descend(best.children, levels, best.class)
		}
	}
	return class
}

// fit is the step's margin if a cell meets every condition, and otherwise 0.
func (s *step) fit(levels []float64) float64 {
	positive := func(i int) bool { return levels[i] > 0 }
	negative := func(i int) bool { return !positive(i) }
	if slices.ContainsFunc(s.sets[0], negative) || slices.ContainsFunc(s.sets[1], positive) ||
		s.sets[2] != nil && !slices.ContainsFunc(s.sets[2], positive) || s.sets[3] != nil && !slices.ContainsFunc(s.sets[3], negative) {
		return 0
	}
	return s.margin(levels)
}

// margin adds up the levels of the markers that must be there. A step that asks for more markers has the edge.
func (s *step) margin(levels []float64) float64 {
	const edge = 0.05
	margin := edge * float64(1+len(s.sets[0])+len(s.sets[1]))
	for _, i := range s.sets[0] {
		margin += levels[i]
	}
	if s.sets[2] == nil {
		return margin
	}
	brightest := math.Inf(-1)
	for _, i := range s.sets[2] {
		brightest = max(brightest, levels[i])
	}
	return margin + brightest
}

// chance returns the probability that a cell meets every condition, given that of each stain being positive.
func (s *step) chance(positive []float64) float64 {
	product := func(set []int, flip bool) float64 {
		p := 1.0
		for _, i := range set {
			if flip {
				p *= 1 - positive[i]
			} else {
				p *= positive[i]
			}
		}
		return p
	}
	chance := product(s.sets[0], false) * product(s.sets[1], true)
	if s.sets[2] != nil {
		chance *= 1 - product(s.sets[2], true)
	}
	if s.sets[3] != nil {
		chance *= 1 - product(s.sets[3], false)
	}
	return chance
}

// gateWidth is how soft a fitted gate is, in levels.
const gateWidth = 0.2

// descendSoftly is [descend] with soft gates: it shares a cell's mass, which has reached a class, among the classes.
func descendSoftly(steps []step, levels, positive []float64, class int, mass float64, shares []float32) {
	const negligible, maxExponent = 1e-9, 200
	var buffer [16]float64
	for _, leftover := range []bool{false, true} {
		weights, stay, total := buffer[:0], 1.0, 0.0
		for i := range steps {
			weight := 0.0
			if s := &steps[i]; s.leftover == leftover {
				chance := s.chance(positive)
				stay *= 1 - chance
				weight = chance * math.Exp(min(max(s.margin(levels)/(2*gateWidth), -maxExponent), maxExponent))
			}
			weights, total = append(weights, weight), total+weight
		}
		for i, weight := range weights {
			if part := mass * (1 - stay) * weight / total; part > negligible {
				descendSoftly(steps[i].children, levels, positive, steps[i].class, part, shares)
			}
		}
		mass *= stay
	}
	shares[class] += float32(mass)
}

// walk calls visit on every step, parents first.
func walk(steps []step, visit func(*step)) {
	for i := range steps {
		visit(&steps[i])
		walk(steps[i].children, visit)
	}
}
