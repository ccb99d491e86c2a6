package stain

import "math"

// evidence weighs the warp of one feature.
type evidence struct {
	// distance is the root mean square of how far it moves the populations, and z is that in standard errors.
	distance, z float64
	// explained is its share of the populations' differences from the reference.
	explained float64
}

// fitStretches goes on from the current warps to fit a shift and a stretch to each feature. They make up for a
// background that rises while the signal does not, and the reverse. Only the shares of the classes are free, or the
// populations of a class would absorb the difference.
func (e *estimator) fitStretches() []evidence {
	const maxSteps, ridge, longestStep, settled = 10, 10, 0.3, 0.01
	type line struct{ centre, level, slope float64 }
	lines := make([]line, len(e.warps))
	var observations [][]observation
	for range maxSteps {
		e.compare(true, 3)
		observations = e.regress(func(all [][]observation) func(int, observation) float64 {
			for f := range lines {
				var l line
				total, variance, covariance := 1e-9, float64(ridge), ridge*e.warps[f].stretch
				for _, o := range all[f] {
					total, l.centre, l.level = total+o.weight, l.centre+o.weight*o.mean, l.level+o.weight*o.difference
				}
				l.centre, l.level = l.centre/total, l.level/total
				for _, o := range all[f] {
					variance += o.weight * (o.mean - l.centre) * (o.mean - l.centre)
					covariance += o.weight * (o.mean - l.centre) * o.difference
				}
				l.slope = covariance / variance
				lines[f] = l
			}
			return func(f int, o observation) float64 {
				return o.difference - lines[f].level - lines[f].slope*(o.mean-lines[f].centre)
			}
		})
		moving := false
		for f, l := range lines {
			w, slope := &e.warps[f], min(max(l.slope, -longestStep), longestStep)
			w.stretch, w.shift = w.stretch-slope, (w.shift-l.centre-l.level)*math.Exp(-slope)+l.centre
			moving = moving || math.Abs(l.level)+math.Abs(slope) > settled
		}
		if !moving {
			break
		}
	}
	all := make([]evidence, len(e.warps))
	for f := range all {
		all[f] = e.weigh(f, observations[f])
	}
	return all
}

func (e *estimator) weigh(feature int, observations []observation) evidence {
	moved, left, total := 0.0, 0.0, 1e-9
	for _, o := range observations {
		distance := o.mean - e.unwarp(feature, e.warps[feature], o.mean)
		weight := 1 / (o.variance + e.heterogeneity)
		moved, left, total = moved+weight*distance*distance, left+weight*(o.difference*o.difference-o.variance), total+weight
	}
	return evidence{math.Sqrt(moved / total), math.Sqrt(moved), moved / (moved + max(left, 1e-9))}
}

// unwarp returns the scaled value that a warp moves to the given one.
func (r *Reference) unwarp(feature int, w warp, scaled float64) float64 {
	gain, offset := float64(r.Scaling.Gain[feature]), float64(r.Scaling.Offset[feature])
	raw := math.Sinh(((scaled-w.shift)*math.Exp(-w.stretch) - offset) / gain)
	return math.Asinh(raw*math.Exp(-w.gain))*gain + offset
}
