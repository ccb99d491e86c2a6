package stain

import (
	"math"
	"slices"

	"github.com/escell/escell/sdk/cluster"
)

// fitGains fits a gain to each marker by EM; tied is as for compare. It returns the standard error
// of each feature's log gain. A column that plainly does not follow the others of its marker gets a gain of its own.
func (e *estimator) fitGains(tied bool) (errs []float64) {
	// EM's steps fall short, as the populations absorb a part of any difference.
	const maxSteps, overshoot, longestStep, settled = 16, 1.3, 0.7, 0.005
	groups := make([]int, len(e.Markers))
	for f, marker := range e.Markers {
		groups[f] = slices.Index(e.Markers, marker)
	}
	e.heterogeneity = 0
	steps, errs := make([]float64, len(groups)), make([]float64, len(groups))
	for range maxSteps {
		e.compare(tied, 3)
		observations := e.regress(func(all [][]observation) func(int, observation) float64 {
			e.solveGains(all, groups, steps, errs)
			return func(f int, o observation) float64 { return o.difference - steps[f]*o.slope }
		})
		moving := false
		for f, step := range steps {
			e.warps[f].gain -= min(max(overshoot*step, -longestStep), longestStep)
			moving = moving || math.Abs(step) > max(settled, errs[f]/5)
		}
		if !moving && !e.separate(observations, groups) {
			break
		}
	}
	return errs
}

// solveGains finds by weighted least squares the further log gain that the features of each group show, and its error.
func (e *estimator) solveGains(all [][]observation, groups []int, gains, errs []float64) {
	sums, information, sizes := make([]float64, len(groups)), make([]float64, len(groups)), make([]float64, len(groups))
	for f, group := range groups {
		sizes[group]++
		for _, o := range all[f] {
			sums[group], information[group] = sums[group]+o.weight*o.slope*o.difference, information[group]+o.weight*o.slope*o.slope
		}
	}
	for f, group := range groups {
		// The columns of a marker tell much the same, so together they count as one.
		gains[f], errs[f] = sums[group]/(information[group]+1), math.Sqrt(sizes[group]/(information[group]+1))
	}
}

// separate breaks up each group in which a feature still differs, and reports whether there was one.
func (e *estimator) separate(all [][]observation, groups []int) (found bool) {
	const minGain, minZ = 0.15, 5
	own, gains, errs := make([]int, len(groups)), make([]float64, len(groups)), make([]float64, len(groups))
	for f := range own {
		own[f] = f
	}
	e.solveGains(all, own, gains, errs)
	for f, group := range slices.Clone(groups) {
		if math.Abs(gains[f]) <= max(minGain, minZ*errs[f]) {
			continue
		}
		for other := range groups {
			if groups[other] == group && other != group {
				groups[other], found = other, true
			}
		}
	}
	return found
}

// roughGains returns the gains that give each feature the training cells' mean magnitude on an arcsinh scale, whatever the
// sample's composition. They are a second start for a sample that is too far off for the populations to be recognised.
// It returns nil for one that is not far off.
func (r *Reference) roughGains(raw cluster.Matrix) []warp {
	const halvings, widest, minCommon, minOwn = 12, 20.0, 3, 20
	few := thin(raw, 256)
	warps, wanted, total := make([]warp, raw.Width), make([]float32, raw.Width), float32(0)
	for _, p := range r.Populations {
		total += float32(p.Cells)
		for f, mean := range p.Mean {
			wanted[f] += float32(p.Cells) * max(abs(mean-r.Scaling.Offset[f]), p.Nonzero[f]*float32(math.Sqrt(float64(p.Variance[f])))/2)
		}
	}
	for i, step := 0, widest/2; i < halvings; i, step = i+1, step/2 {
		excess := make([]float32, raw.Width)
		for j, x := range r.scale(few, warps).Values {
			if f := j % raw.Width; !missing(few.Values[j]) {
				excess[f] += abs(x-r.Scaling.Offset[f]) - wanted[f]/total
			}
		}
		for f := range warps {
			warps[f].gain -= math.Copysign(step, float64(excess[f]))
		}
	}
	gains := make([]float64, len(warps))
	for f, w := range warps {
		if math.Abs(w.gain) < widest-1 { // Otherwise the feature is all zero, or never varied.
			gains[f] = w.gain
		}
	}
	// Composition can change the mean of one feature many times over, but not those of most.
	common, far := slices.Sorted(slices.Values(gains))[len(gains)/2], false
	if math.Abs(common) < math.Log(minCommon) {
		common = 0
	}
	for f, gain := range gains {
		if warps[f].gain = common; math.Abs(gain-common) > math.Log(minOwn) {
			warps[f].gain = gain
		}
		far = far || warps[f].gain != 0
	}
	if !far {
		return nil
	}
	return warps
}

func abs(x float32) float32 { return max(x, -x) }
