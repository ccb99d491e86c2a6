package stain

import (
	"math"
	"slices"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
)

// Fit is what a sample's cells show.
type Fit struct {
	Correction cells.Correction
	// Familiar says that, but for a gain on each marker, the sample holds the training populations.
	Familiar bool
	// Dead lists the markers that have one value in every cell, although such cells vary in training.
	Dead []string
}

const (
	// minSample is the fewest cells that can show their staining.
	minSample = 20
	// Below this heterogeneity the populations agree on the gains. It is a difference of 0.07 standard deviations.
	maxHeterogeneity = 0.005
	// A difference is significant at this many standard errors, and outlying at this many times the training samples' spread.
	minZ, minSpreads = 3.5, 2
	// It takes a large log gain to call a sample restained. Its small ones are then corrected too.
	largeGain, smallGain = 0.15, 0.03
)

// Fit compares a subsample of one sample's cells with the reference.
func (r *Reference) Fit(values []float32) Fit {
	raw := cluster.Matrix{Values: make([]float32, 0, len(values)), Width: len(r.Markers)}
	for row := range slices.Chunk(values, raw.Width) {
		if cells.Measured(row) {
			raw.Values = append(raw.Values, row...)
		}
	}
	if raw.Len() < minSample {
		return Fit{}
	}
	e := newEstimator(r, raw, nil)
	errs := e.bestGains()
	if e.restained(errs) {
		if class := e.soleClass(); class >= 0 {
			alone := newEstimator(r, raw, slices.Repeat([]int32{class}, raw.Len()))
			if aloneErrs := alone.fitGains(false); alone.familiar() {
				e, errs = alone, aloneErrs
			}
		}
	}
	if e.familiar() && e.restained(errs) {
		// Free shares leave the gains vague. If each class has its usual populations, that pins them down.
		tied := newEstimator(r, raw, e.labels)
		tied.restart(e.warps)
		if tiedErrs := tied.fitGains(true); tied.familiar() {
			e, errs = tied, tiedErrs
		}
	}
	fit := Fit{Familiar: e.familiar(), Dead: e.dead()}
	switch {
	case r.Policy == Never:
		clear(e.warps)
	case fit.Familiar && e.restained(errs) && e.likelierThanNone():
		for f, w := range e.warps {
			if !(math.Abs(w.gain) > max(e.limit(f, errs[f])/2, smallGain)) {
				e.warps[f].gain = 0
			}
		}
	case fit.Familiar || r.Policy == GainOnly:
		clear(e.warps)
	default:
		e.restart(nil) // With every share free, the gains of an unfamiliar sample drift.
		e.keepStretches()
	}
	fit.Correction = r.correction(e.warps)
	return fit
}

// bestGains fits the gains from no gain at all and, if that fails, from a guess at other units.
func (e *estimator) bestGains() (errs []float64) {
	errs = e.fitGains(false)
	if e.familiar() {
		return errs
	}
	start := e.roughGains(e.raw)
	if start == nil {
		return errs
	}
	second := newEstimator(e.Reference, e.raw, nil)
	second.restart(start)
	if secondErrs := second.fitGains(false); second.logLikelihood() > e.logLikelihood() && second.familiar() {
		*e, errs = *second, secondErrs
	}
	return errs
}

// familiar reports whether the populations agree on the gains, and are about as wide as in training.
func (e *estimator) familiar() bool {
	const maxRatio = 1.6
	return e.heterogeneity < maxHeterogeneity && e.dispersion < maxRatio && e.dispersion > 1/maxRatio
}

// restained reports whether any gain is both significant and large.
func (e *estimator) restained(errs []float64) bool {
	large := max(largeGain, 2/math.Sqrt(float64(e.raw.Len()))) // The standard errors of a few cells cannot be trusted.
	if e.Policy == GainOnly && e.Spread != nil {
		large = 3 * largeGain // The training slides differed too, and their labels took no notice.
	}
	for f, w := range e.warps {
		if math.Abs(w.gain) > max(e.limit(f, errs[f]), large, e.vague(f)) {
			return true
		}
	}
	return false
}

// likelierThanNone reports whether the gains explain the cells better than no gain does. Where the populations are far
// from Gaussian, they may not.
func (e *estimator) likelierThanNone() bool {
	return e.logLikelihood() > newEstimator(e.Reference, e.raw, e.labels).logLikelihood()
}

// vague returns the log gain that a feature may seem to have because it is mostly zero, which no Gaussian describes well.
func (r *Reference) vague(feature int) float64 {
	const ofAllZero = 1.2
	var zeros, total float64
	for _, p := range r.Populations {
		zeros, total = zeros+float64(p.Cells)*float64(1-p.Nonzero[feature]), total+float64(p.Cells)
	}
	return ofAllZero * math.Pow(zeros/total, 4)
}

// limit returns the least log gain of a feature that is evidence of staining.
func (e *estimator) limit(feature int, standardError float64) float64 {
	// It takes this many cells to show that the populations agree. Fewer could be from any other slide.
	const proof = 500
	if e.raw.Len() < proof && e.Policy != Always && e.Spread != nil {
		return max(minZ*standardError, minSpreads*float64(e.Spread[feature]/e.Scaling.Gain[feature]))
	}
	return minZ * standardError
}

// keepStretches fits shifts and stretches, and drops those that lack evidence. A change of staining moves all the
// populations in step, so a warp must explain much of their differences.
func (e *estimator) keepStretches() {
	const minDistance = 0.05
	minExplained := 0.5
	if e.Policy == Always {
		minExplained = 0.2
	}
	for f, found := range e.fitStretches() {
		limit := minDistance
		if e.Policy != Always && e.Spread != nil {
			limit = max(limit, minSpreads*float64(e.Spread[f]))
		}
		if e.Shapes[f] || !(found.z > minZ && found.explained > minExplained && found.distance > limit) {
			e.warps[f] = warp{}
		}
	}
}

// constant returns the markers that varied in training, and whose columns are all empty or constant in some cells.
func (r *Reference) constant(values []float32) (markers []string) {
	width, alive := len(r.Markers), map[string]bool{}
	for f, marker := range r.Markers {
		first := float32(math.NaN())
		for i := f; i < len(values) && !alive[marker]; i += width {
			if x := values[i]; missing(first) {
				first = x
			} else if x != first && !missing(x) {
				alive[marker] = true
			}
		}
	}
	for f, marker := range r.Markers {
		if !alive[marker] && !r.Shapes[f] && !r.Discrete[f] && !slices.Contains(markers, marker) {
			markers = append(markers, marker)
		}
	}
	return markers
}

// dead returns the constant markers of which the classes that the sample seems to hold would have given many values.
// A marker that is 0 in all but a rare class may well be 0 in a whole sample.
func (e *estimator) dead() []string {
	const minExpected = 15
	return slices.DeleteFunc(e.constant(e.raw.Values), func(marker string) bool {
		for f := range e.Markers {
			var expected float32
			for k, p := range e.Populations {
				expected += e.masses[k] * p.Nonzero[f]
			}
			if e.Markers[f] == marker && expected >= minExpected {
				return false
			}
		}
		return true
	})
}

// correction states some warps in raw values.
func (r *Reference) correction(warps []warp) (c cells.Correction) {
	for f, w := range warps {
		if w == (warp{}) || r.Scaling.Gain[f] == 0 || r.Discrete[f] {
			continue
		}
		gain, offset, stretch := float64(r.Scaling.Gain[f]), float64(r.Scaling.Offset[f]), math.Exp(w.stretch)
		a := cells.Adjustment{
			Feature: f, Marker: r.Markers[f], Cofactor: r.Scaling.Cofactor[f],
			Gain: float32(math.Exp(w.gain)), Stretch: float32(stretch), Shift: float32((offset*(stretch-1) + w.shift) / gain),
		}
		dim, bright := math.Inf(1), math.Inf(-1)
		for _, p := range r.Populations {
			dim, bright = min(dim, float64(p.Mean[f])), max(bright, float64(p.Mean[f]))
		}
		factor := func(scaled float64) float32 {
			scaled = max(scaled, offset+gain/2, (offset+gain/2)*stretch+w.shift) // A ratio means nothing near zero.
			return float32(math.Sinh((scaled-offset)/gain) / math.Sinh((r.unwarp(f, w, scaled)-offset)/gain))
		}
		a.Dim, a.Bright = factor(dim), factor(bright)
		if !missing(a.Gain + a.Stretch + a.Shift + a.Dim + a.Bright) {
			c = append(c, a)
		}
	}
	return c
}
