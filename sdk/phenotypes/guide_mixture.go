package phenotypes

import "math"

const axisBins = 128

// axis cuts a marker's values into bins that are even after an arcsinh.
type axis struct{ cofactor, low, width float64 }

// newAxis returns an axis for the sorted values that is linear up to a cut, so that it does not widen the background.
func newAxis(sorted []float32, cut int) axis {
	const strays = 10_000
	cofactor := max(float64(smoothCofactor(sorted)), math.Abs(float64(sorted[cut-1]/2+sorted[cut]/2)))
	n := len(sorted)
	low, high := math.Asinh(float64(sorted[n/strays])/cofactor), math.Asinh(float64(sorted[n-1-n/strays])/cofactor)
	return axis{cofactor, low, max(high-low, 1e-9) / axisBins}
}

func (a axis) bin(x float32) int {
	return int(min(max((math.Asinh(float64(x)/a.cofactor)-a.low)/a.width, 0), axisBins-1))
}

// value returns the middle of a bin.
func (a axis) value(bin int) float32 {
	return float32(a.cofactor * math.Sinh(a.low+(float64(bin)+0.5)*a.width))
}

func (a axis) count(values []float32) *binned {
	var h binned
	for _, x := range values {
		h[a.bin(x)]++
	}
	return &h
}

// binned holds the number of cells in each bin of an axis.
type binned [axisBins]float64

// moments returns the number of cells in some bins, and their mean and variance in bins.
func (h *binned) moments(from, to int) (n, mean, variance float64) {
	n = 1e-9
	for i := from; i < to; i++ {
		x := float64(i)
		n, mean, variance = n+h[i], mean+h[i]*x, variance+h[i]*x*x
	}
	return n, mean / n, max(variance/n-mean*mean/(n*n), 0)
}

// otsu returns the first bin above Otsu's threshold, with uneven sides weighed as in [otsu].
func (h *binned) otsu() (cut int) {
	best := 0.0
	for i := 1; i < axisBins; i++ {
		below, low, _ := h.moments(0, i)
		above, high, _ := h.moments(i, axisBins)
		if score := math.Pow(below*above, evenness) * (high - low) * (high - low); score > best && 500*above >= below+above {
			cut, best = i, score
		}
	}
	return cut
}

// dip returns the least smoothed density between the means of a cut's two sides, as a share of the lower peak beside it.
func (h *binned) dip(cut int) float64 {
	const bandwidth = 1.0 / 8 // of the distance between the means
	below, low, _ := h.moments(0, cut)
	above, high, _ := h.moments(cut, axisBins)
	if below < 1 || above < 1 {
		return 1
	}
	var density, weights, right binned
	for i := range weights {
		z := float64(i) / (bandwidth * (high - low))
		weights[i] = math.Exp(-z * z / 2)
	}
	for i, peak := axisBins-1, 0.0; i >= 0; i-- {
		for j, count := range h {
			density[i] += count * weights[max(i-j, j-i)]
		}
		peak = max(peak, density[i])
		right[i] = peak
	}
	dip, left := 1.0, 0.0
	for i, here := range density {
		if left = max(left, here); float64(i) >= low && float64(i) <= high {
			dip = min(dip, here/min(left, right[i]))
		}
	}
	return dip
}

// twoGaussians fits a negative and a positive Gaussian by expectation maximisation.
type twoGaussians struct {
	// pooling draws the two variances together, from 0 to 1.
	pooling float64
	// maxShare caps the share of positive cells in a group. Without it, a group that is only a little brighter than
	// the others would be all positive.
	maxShare float64
	rounds   int
}

// gate returns the first bin in which a cell of the first group is more likely positive than not. The groups share the
// Gaussians, each with its own proportion. The bins from cut on start as positive.
func (t twoGaussians) gate(cut int, groups ...*binned) int {
	const minVariance = 0.005 // of the whole
	var all, evidence binned
	positive := make([]binned, len(groups))
	for g, h := range groups {
		for i, count := range h {
			if all[i] += count; i >= cut {
				positive[g][i] = 1
			}
		}
	}
	total, _, spread := all.moments(0, axisBins)
	var means [2]int
	for range t.rounds {
		var sides [2]binned
		odds := make([]float64, len(groups))
		for g, h := range groups {
			var in, size float64
			for i, count := range h {
				part := count * positive[g][i]
				sides[0][i], sides[1][i], in, size = sides[0][i]+count-part, sides[1][i]+part, in+part, size+count
			}
			share := min((in+0.5)/(size+1), t.maxShare)
			odds[g] = math.Log(share / (1 - share))
		}
		n0, mean0, v0 := sides[0].moments(0, axisBins)
		n1, mean1, v1 := sides[1].moments(0, axisBins)
		pooled := t.pooling*(n0*v0+n1*v1)/total + minVariance*spread + 1e-9
		v0, v1 = (1-t.pooling)*v0+pooled, (1-t.pooling)*v1+pooled
		means = [2]int{min(int(math.Ceil(mean0)), axisBins-1), min(int(math.Ceil(mean1)), axisBins-1)}
		for i := range evidence {
			x := float64(i)
			evidence[i] = (math.Log(v0/v1) + (x-mean0)*(x-mean0)/v0 - (x-mean1)*(x-mean1)/v1) / 2
		}
		for i, e := range evidence {
			// The wider Gaussian must not win on the far side of the other.
			if i < means[0] {
				e = min(e, evidence[means[0]])
			} else if i > means[1] {
				e = max(e, evidence[means[1]])
			}
			for g := range groups {
				positive[g][i] = sigmoid(e + odds[g])
			}
		}
	}
	gate := means[0]
	for gate < means[1] && positive[0][gate] <= 0.5 {
		gate++
	}
	return gate
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
