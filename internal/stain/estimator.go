package stain

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/sdk/cluster"
)

// warp maps one feature of a sample onto the reference. The raw value is multiplied by exp(gain) and scaled as the
// reference is, and then multiplied by exp(stretch) and moved by shift. The zero value changes nothing.
type warp struct{ gain, stretch, shift float64 }

// scale returns raw cells on the reference's scale, after any warps. A missing value becomes 0.
func (r *Reference) scale(raw cluster.Matrix, warps []warp) cluster.Matrix {
	const farthest = 30
	width, scaled := raw.Width, cluster.NewMatrix(raw.Len(), raw.Width)
	inner, outer, offset := make([]float32, width), slices.Clone(r.Scaling.Gain), slices.Clone(r.Scaling.Offset)
	for f, cofactor := range r.Scaling.Cofactor {
		inner[f] = 1 / cofactor
	}
	for f, w := range warps {
		stretch := float32(math.Exp(w.stretch))
		inner[f], outer[f], offset[f] = inner[f]*float32(math.Exp(w.gain)), outer[f]*stretch, offset[f]*stretch+float32(w.shift)
	}
	kernel.Binary(kernel.Mul, scaled.Values, raw.Len(), width, kernel.Operand{Data: raw.Values, Row: width, Col: 1}, kernel.Operand{Data: inner, Col: 1})
	kernel.Asinh(scaled.Values, scaled.Values)
	for i := range scaled.Len() {
		row := scaled.Row(i)
		for f, x := range row {
			x = x*outer[f] + offset[f]
			if missing(x) {
				x = 0
			} else if x > farthest || x < -farthest {
				x = min(max(x, -farthest), farthest)
			}
			row[f] = x
		}
	}
	return scaled
}

// estimator compares one sample with the reference. Its matrices have a row for each population.
type estimator struct {
	*Reference
	raw    cluster.Matrix
	labels []int32 // each cell's class, or nil
	warps  []warp

	// A cell's log likelihood under a population is the dot product of its row of terms (x, present, x²) with a row of weights.
	terms, weights cluster.Matrix
	shares         []float32
	fixedShares    bool

	// The latest comparison: the cells given to each population, how many of them have each feature, and their mean's
	// difference from the population's.
	masses              []float32
	counts, differences cluster.Matrix
	// heterogeneity is the variance of the differences that neither chance nor the warps explain.
	heterogeneity float64
	// dispersion is the median, over the features, of the variance within the populations over that in training.
	dispersion float64
	// likelihood is the log likelihood of the scaled cells, but for a constant.
	likelihood float64
}

func newEstimator(r *Reference, raw cluster.Matrix, labels []int32) *estimator {
	width, k := raw.Width, len(r.Populations)
	e := &estimator{
		Reference: r, raw: raw, labels: labels, warps: make([]warp, width),
		terms: cluster.NewMatrix(raw.Len(), 3*width), weights: cluster.NewMatrix(k, 3*width), shares: make([]float32, k),
		masses: make([]float32, k), counts: cluster.NewMatrix(k, width), differences: cluster.NewMatrix(k, width),
	}
	for i := range raw.Len() {
		present := e.terms.Row(i)[width:]
		for f, x := range raw.Row(i) {
			if !missing(x) {
				present[f] = 1
			}
		}
	}
	for j, p := range r.Populations {
		row := e.weights.Row(j)
		for f, mean := range p.Mean {
			precision := 1 / p.Variance[f]
			row[f], row[width+f], row[2*width+f] = mean*precision, (float32(math.Log(float64(precision)))-mean*mean*precision)/2, -precision/2
		}
	}
	e.restart(nil)
	return e
}

// restart begins again from some warps, or from none.
func (e *estimator) restart(warps []warp) {
	clear(e.warps)
	copy(e.warps, warps)
	for k, p := range e.Populations {
		e.shares[k] = float32(p.Cells)
	}
}

// compare is the E step: it shares each cell among the populations, and takes their means. The populations' shares are
// estimated on the way. If tied, only those of the classes are, and the populations of a class keep their proportions.
// It returns the sums of the cells' terms.
func (e *estimator) compare(tied bool, shareSteps int) cluster.Matrix {
	const minLikelihood = 1e-20
	width, k, scaled := e.raw.Width, len(e.Populations), e.scale(e.raw, e.warps)
	for i := range scaled.Len() {
		row := e.terms.Row(i)
		for f, x := range scaled.Row(i) {
			row[f], row[2*width+f] = x, x*x
		}
	}
	likelihoods := e.terms.Dots(e.weights)
	for i, label := range e.labels {
		for j, p := range e.Populations {
			if p.Class != int(label) {
				likelihoods.Row(i)[j] = -1e9
			}
		}
	}
	tops, best := make([]float32, scaled.Len()), make([]float32, scaled.Len())
	kernel.MaxRows(tops, likelihoods.Values, k)
	kernel.Softmax(likelihoods.Values, likelihoods.Values, k)
	kernel.MaxRows(best, likelihoods.Values, k)
	rows := func(m cluster.Matrix) kernel.Operand { return kernel.Operand{Data: m.Values, Row: k, Col: 1} }
	kernel.Binary(kernel.Max, likelihoods.Values, scaled.Len(), k, rows(likelihoods), kernel.Operand{Data: []float32{minLikelihood}})
	posteriors, totals := cluster.NewMatrix(scaled.Len(), k), make([]float32, scaled.Len())
	for range shareSteps {
		kernel.Binary(kernel.Mul, posteriors.Values, len(totals), k, rows(likelihoods), kernel.Operand{Data: e.shares, Col: 1})
		kernel.SumRows(totals, posteriors.Values, k)
		kernel.Binary(kernel.Div, posteriors.Values, len(totals), k, rows(posteriors), kernel.Operand{Data: totals, Row: 1})
		kernel.SumColumns(e.masses, posteriors.Values, k)
		if !e.fixedShares {
			e.updateShares(tied)
		}
	}
	e.likelihood = 0
	for i, total := range totals {
		e.likelihood += float64(tops[i]) + math.Log(float64(total/best[i]))
	}
	sums := posteriors.Cross(e.terms)
	ratios := make([]float32, width)
	for j, p := range e.Populations {
		row := sums.Row(j)
		for f, mean := range p.Mean {
			count := row[width+f] + 1e-6
			e.counts.Row(j)[f], e.differences.Row(j)[f] = count, row[f]/count-mean
			ratios[f] += (row[2*width+f] - 2*mean*row[f] + count*(mean*mean+minVariance)) / p.Variance[f]
		}
	}
	slices.Sort(ratios)
	e.dispersion = float64(ratios[width/2]) / float64(scaled.Len())
	return sums
}

func (e *estimator) updateShares(tied bool) {
	const minShare = 0.01 // of a cell
	var found, trained [maxClasses]float32
	for k, p := range e.Populations {
		found[p.Class], trained[p.Class] = found[p.Class]+e.masses[k], trained[p.Class]+float32(p.Cells)
	}
	for k, p := range e.Populations {
		e.shares[k] = e.masses[k] + minShare
		if tied {
			e.shares[k] = found[p.Class]*float32(p.Cells)/trained[p.Class] + minShare
		}
	}
}

// observation is one population's difference in one feature, with its sampling variance and its weight in a regression.
type observation struct{ mean, difference, variance, weight float64 }

// regress explains the latest differences by a random-effects meta-regression over the populations (DerSimonian and
// Laird, 1986). Fit is given the observations of each feature, and returns the function that gives their residuals.
// The weights are Student's, so one population that has really changed has little say.
func (e *estimator) regress(fit func([][]observation) (residual func(feature int, o observation) float64)) [][]observation {
	const rounds, freedom = 4, 8
	// No population is quite Gaussian, so its mean is uncertain by this share of its variance however many cells it has.
	const modelError = 0.02
	all := make([][]observation, e.raw.Width)
	for f := range all {
		all[f] = make([]observation, 0, len(e.Populations))
		for k, p := range e.Populations {
			if count := float64(e.counts.Row(k)[f]); count > 0.5 && e.Scaling.Gain[f] > 0 {
				variance := float64(p.Variance[f]) * (1/count + 1/float64(p.Cells) + modelError)
				all[f] = append(all[f], observation{float64(p.Mean[f]), float64(e.differences.Row(k)[f]), variance, 1 / (variance + e.heterogeneity)})
			}
		}
	}
	for range rounds {
		residual := fit(all)
		var excess, total float64
		for f, observations := range all {
			for _, o := range observations {
				r, w := residual(f, o), 1/(o.variance+e.heterogeneity)
				excess, total = excess+w*w*(r*r*(freedom+1)/(freedom+r*r*w)-o.variance), total+w*w
			}
		}
		e.heterogeneity = max(excess/max(total, 1e-12), 0)
		for f, observations := range all {
			for i, o := range observations {
				r, w := residual(f, o), 1/(o.variance+e.heterogeneity)
				observations[i].weight = w * (freedom + 1) / (freedom + r*r*w)
			}
		}
	}
	fit(all)
	return all
}

// slope returns how far a scaled value of a feature moves for each unit of log gain.
func (r *Reference) slope(feature int, scaled float64) float64 {
	gain := float64(r.Scaling.Gain[feature])
	x := (scaled - float64(r.Scaling.Offset[feature])) / gain
	return gain * math.Tanh(x)
}

// logLikelihood returns the mean log likelihood of a raw cell under the current gains, but for a constant.
func (e *estimator) logLikelihood() float64 {
	e.compare(false, 8)
	sum := e.likelihood
	for f, w := range e.warps {
		// The Jacobian of the arcsinh. Zeros stay where they are under any gain.
		scale, product := math.Exp(w.gain)/float64(e.Scaling.Cofactor[f]), 1.0
		for i := f; i < len(e.raw.Values); i += e.raw.Width {
			if x := float64(e.raw.Values[i]) * scale; x != 0 && x-x == 0 {
				if sum, product = sum+w.gain, product*(1+x*x); product > 1e100 {
					sum, product = sum-math.Log(product)/2, 1
				}
			}
		}
		sum -= math.Log(product) / 2
	}
	return sum / float64(e.raw.Len())
}
