package stain

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cluster"
)

// estimator compares one sample with the reference. Its matrices have a row for each population.
type estimator struct {
	*Reference
	raw    cluster.Matrix
	labels []int32 // each cell's class, or nil
	warps  []warp

	possible    []int32  // the populations that any cell may be of
	blocks      []*block // one for each class of the labels, or for all the cells
	warped      []warp   // the warps that they have been given
	shares      []float32
	fixedShares bool
	threads     int

	// The latest comparison: the cells given to each population, how many of them have each feature, their mean's
	// difference from the population's, and the sum of their squares.
	masses                       []float32
	counts, differences, squares cluster.Matrix
	// heterogeneity is the variance of the differences that neither chance nor the warps explain.
	heterogeneity float64
	// dispersion is the median, over the features, of the variance within the populations over that in training.
	dispersion float64
	// observed is the memory of the latest regression's observations.
	observed []observation
}

// newEstimator leaves out any cell whose label has no population.
func newEstimator(r *Reference, raw cluster.Matrix, labels []int32) *estimator {
	width, k := raw.Width, len(r.Populations)
	e := &estimator{
		Reference: r, raw: raw, labels: labels, warps: make([]warp, width), shares: make([]float32, k), threads: 1,
		masses: make([]float32, k), counts: cluster.NewMatrix(k, width), differences: cluster.NewMatrix(k, width), squares: cluster.NewMatrix(k, width),
	}
	if labels == nil {
		e.blocks = []*block{newBlock(raw, numbers.Span[int32](0, k))}
	} else {
		classes := make([]int32, k)
		for j, p := range r.Populations {
			classes[j] = int32(p.Class)
		}
		count := int(slices.Max(classes)) + 1
		members := numbers.Groups(labels, count)
		for class, populations := range numbers.Groups(classes, count) {
			if len(populations) > 0 && len(members[class]) > 0 {
				e.blocks = append(e.blocks, newBlock(raw.Pick(members[class]), populations))
			}
		}
	}
	for _, b := range e.blocks {
		e.possible = append(e.possible, b.populations...)
	}
	e.describe()
	e.restart(nil)
	return e
}

// describe takes the populations as they are now.
func (e *estimator) describe() {
	for _, b := range e.blocks {
		b.describe(e.Populations)
	}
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
func (e *estimator) compare(tied bool, shareSteps int) {
	moved, scaler := !slices.Equal(e.warps, e.warped), e.scaler(e.warps)
	e.warped = slices.Clone(e.warps)
	cores.Each(e.threads, len(e.blocks), func(i int) {
		if moved {
			e.blocks[i].warp(scaler)
		}
		e.blocks[i].judge()
	})
	for range shareSteps {
		for _, b := range e.blocks {
			b.share(e.shares, e.masses)
		}
		if !e.fixedShares {
			e.updateShares(tied)
		}
	}
	ratios := make([]float32, e.raw.Width)
	cores.Each(e.threads, len(e.blocks), func(i int) { e.blocks[i].moments(e.differences, e.squares, e.counts) })
	for _, k := range e.possible {
		p, counts, differences, squares := &e.Populations[k], e.counts.Row(int(k)), e.differences.Row(int(k)), e.squares.Row(int(k))
		for f, mean := range p.Mean {
			sum, count := differences[f], counts[f]+1e-6
			counts[f], differences[f] = count, sum/count-mean
			ratios[f] += (squares[f] - 2*mean*sum + count*(mean*mean+minVariance)) / p.Variance[f]
		}
	}
	slices.Sort(ratios)
	e.dispersion = float64(ratios[len(ratios)/2]) / float64(e.raw.Len())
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
// Slope is how far its mean moves for each unit of log gain.
type observation struct{ mean, difference, variance, weight, slope float64 }

// regress explains the latest differences by a random-effects meta-regression over the populations (DerSimonian and
// Laird, 1986). Fit is given the observations of each feature, and returns the function that gives their residuals.
// The weights are Student's, so one population that has really changed has little say.
func (e *estimator) regress(fit func([][]observation) (residual func(feature int, o observation) float64)) [][]observation {
	const rounds, freedom = 4, 8
	// No population is quite Gaussian, so its mean is uncertain by this share of its variance however many cells it has.
	const modelError = 0.02
	all := make([][]observation, e.raw.Width)
	e.observed = slices.Grow(e.observed, e.raw.Width*len(e.possible))
	for f := range all {
		all[f] = e.observed[f*len(e.possible) : f*len(e.possible)]
		for _, place := range e.possible {
			k, p := int(place), &e.Populations[place]
			if count := float64(e.counts.Row(k)[f]); count > 0.5 && e.Scaling.Gain[f] > 0 {
				variance := float64(p.Variance[f]) * (1/count + 1/float64(p.Cells) + modelError)
				all[f] = append(all[f], observation{float64(p.Mean[f]), float64(e.differences.Row(k)[f]), variance, 1 / (variance + e.heterogeneity), e.slope(f, float64(p.Mean[f]))})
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
	var sum float64
	for _, b := range e.blocks {
		sum += b.logLikelihood()
	}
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
