package cells

import (
	"math"
	"slices"
)

// Mismatch is a feature whose new values are on plainly another scale than its training values.
type Mismatch struct {
	Feature int
	// Trained and Given are typical magnitudes: the upper quartiles. Given is NaN if no new cell has a value.
	Trained, Given float32
	// Transformed says that no factor explains it: one side is standardised, or has an arcsinh or a logarithm.
	Transformed bool
}

// Mismatches compares new cells, one row of values each, with the profile of the training cells. It finds other
// units, standardised values, an arcsinh or a logarithm on one side alone, and a feature that has gone empty.
// It passes what a slide can do by itself: staining a few times brighter or dimmer, and any mix of cell types.
func (p Profile) Mismatches(values []float32) []Mismatch {
	const maxRows = 500
	width := max(len(p), 1)
	rows := len(values) / width
	count := min(rows, maxRows)
	given := profileOf(len(p), count, func(i int) []float32 { return values[i*rows/count*width:][:width] }, quantilesOf)

	var comparable []int
	for f := range p {
		if len(p[f].Quantiles) == len(profileLevels) && given[f].Count > 0 {
			comparable = append(comparable, f)
		}
	}
	c := comparison{p, given, comparable, count >= enoughValues}
	found, transformed := comparable, c.someTransformed()
	allTransformed := c.otherSign() || c.otherTransform(math.Inf(1))
	if !allTransformed && !c.otherUnits() && !c.otherTransform(3) {
		found = slices.DeleteFunc(comparable, func(f int) bool { return !transformed[f] && !c.apart(f) })
	}
	// The features that differ most come first.
	slices.SortStableFunc(found, func(a, b int) int { return int(1000 * (c.distance(b) - c.distance(a))) })
	var mismatches []Mismatch
	for f, trained := range p {
		if c.enough && given[f].Missing == 1 && trained.Missing < 0.02 && len(trained.Quantiles) == len(profileLevels) {
			mismatches = append(mismatches, Mismatch{Feature: f, Trained: trained.Quantiles[2], Given: float32(math.NaN())})
		}
	}
	for _, f := range found {
		mismatches = append(mismatches, Mismatch{f, p[f].Quantiles[2], given[f].Quantiles[2], allTransformed || transformed[f]})
	}
	return mismatches
}

// enoughValues is how many values it takes for their quantiles to say something.
const enoughValues = 30

type comparison struct {
	trained, given Profile
	features       []int
	enough         bool
}

// gaps returns the logarithm of given over trained for each feature and quantile, after each side's transform.
func (c comparison) gaps(features []int, trained, given func(float64) float64) []float64 {
	gaps := make([]float64, 0, len(features)*len(profileLevels))
	for _, f := range features {
		for level, x := range c.given[f].Quantiles {
			gaps = append(gaps, math.Log(given(float64(x))/trained(float64(c.trained[f].Quantiles[level]))))
		}
	}
	return gaps
}

func (c comparison) distance(f int) float64 { return meanDistance(c.gaps([]int{f}, same, same), 0) }

// otherUnits reports that the features as a whole are many times larger or smaller.
func (c comparison) otherUnits() bool {
	gaps := c.gaps(c.features, same, same)
	if len(gaps) == 0 {
		return false
	}
	// A few cells, or a few features, can lie far out by themselves.
	limit := 50.0
	if c.enough && len(c.features) > 3 {
		limit = 7
	}
	return math.Abs(median(gaps)) > math.Log(limit)
}

// otherTransform reports that a usual transform of one side explains the features as a whole, far better than
// staining up to brightest times brighter or dimmer.
func (c comparison) otherTransform(brightest float64) bool {
	return c.enough && len(c.features) > 0 && slices.Contains(c.explanations(c.features, 0.2, brightest), true)
}

// someTransformed marks the features that one transform explains each by itself, as when the markers were
// transformed and the shapes were not. One marker may be any amount brighter, so only the form of its
// distribution tells. A few may fit by chance, and count only if they moved very far.
func (c comparison) someTransformed() []bool {
	marked, explained := make([]bool, len(c.given)), make([][]int, 2*len(usualTransforms))
	for _, f := range c.features {
		if c.given[f].Count < enoughValues {
			continue
		}
		for way, fits := range c.explanations([]int{f}, 0.4, math.Inf(1)) {
			// A slide with few positive cells has the quantiles of transformed values, but those few lie far beyond them.
			raw, transformed := c.trained[f].Largest, c.given[f].Largest
			if way%2 == 1 {
				raw, transformed = transformed, raw
			}
			if fits && float64(transformed) <= usualTransforms[way/2](8*float64(raw)) {
				explained[way] = append(explained[way], f)
				marked[f] = c.distance(f) > math.Log(20)
			}
		}
	}
	for _, features := range explained {
		for _, f := range features {
			marked[f] = marked[f] || len(features) >= 3 && 5*len(features) >= len(c.features)
		}
	}
	return marked
}

// explanations reports, for each usual transform of either side, whether it explains some features far better than
// staining up to brightest times brighter or dimmer does. It returns nil if the sides are within a distance as they are.
func (c comparison) explanations(features []int, within, brightest float64) (fits []bool) {
	gaps := c.gaps(features, same, same)
	plain := meanDistance(gaps, 0)
	if plain <= within {
		return nil
	}
	drifted := meanDistance(gaps, min(max(median(gaps), -math.Log(brightest)), math.Log(brightest)))
	for _, transform := range usualTransforms {
		for _, gaps := range [][]float64{c.gaps(features, transform, same), c.gaps(features, same, transform)} {
			fits = append(fits, meanDistance(gaps, 0) < min(0.5*drifted, 0.35*plain))
		}
	}
	return fits
}

var usualTransforms = []func(float64) float64{
	math.Asinh, math.Log1p,
	func(x float64) float64 { return math.Asinh(x / 5) },
	func(x float64) float64 { return math.Asinh(x / 150) },
	func(x float64) float64 { return math.Log1p(x) / math.Ln2 },
	func(x float64) float64 { return math.Log1p(x) / math.Ln10 },
}

// otherSign reports that most features are often negative on one side and never on the other, as when one
// side is standardised.
func (c comparison) otherSign() bool {
	var nowNegative, wasNegative int
	for _, f := range c.features {
		trained, given := c.trained[f].Negative, c.given[f].Negative
		if trained == 0 && given > 0.3 {
			nowNegative++
		} else if given == 0 && trained > 0.3 {
			wasNegative++
		}
	}
	return c.enough && (2*nowNegative > len(c.features) || wasNegative > 3 && 5*wasNegative > 4*len(c.features))
}

// apart reports that one feature's values hardly overlap with those of training.
func (c comparison) apart(f int) bool {
	trained, given := c.trained[f], c.given[f]
	return given.Count >= enoughValues && trained.Count >= enoughValues &&
		(given.Quantiles[1] > 5*trained.Largest || given.Quantiles[4] < trained.Quantiles[0]/20)
}

func same(x float64) float64 { return x }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func meanDistance(values []float64, from float64) float64 {
	sum := 0.0
	for _, x := range values {
		sum += math.Abs(x - from)
	}
	return sum / float64(len(values))
}
