package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var noises = map[string]func([]float32, uint64, int){"Uniform": Uniform, "Normal": Normal, "Gumbel": Gumbel}

func TestNoiseMatchesItsTwin(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		mem := &arena{t: t}
		for name, f := range noises {
			key, got, want := r.Uint64(), make([]float32, 20000), make([]float32, 20000)
			f(got, key, 0)
			with(plain, func() { f(want, key, 0) })
			near(t, name, got, want, 1e-5, 1e-5)
			for _, n := range ragged {
				dst := mem.blank(n)
				f(dst, key, 3*n)
				same(t, name, dst, got[3*n:][:n])
				mem.reset()
			}
		}
		ends := []float32{0x1p-24, 1 - 0x1p-24}
		normalQuantile(ends, ends)
		near(t, "the most extreme normal values", ends, []float32{-5.294704, 5.294704}, 1e-5, 0)
	})
}

func TestNoiseHasItsDistribution(t *testing.T) {
	const n = 50000
	for name, cdf := range map[string]func(float64) float64{
		"Uniform": func(x float64) float64 { return x },
		"Normal":  func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 },
		"Gumbel":  func(x float64) float64 { return math.Exp(-math.Exp(-x)) },
	} {
		x := make([]float32, n)
		noises[name](x, 7, 0)
		slices.Sort(x)
		for i, v := range x {
			// The Kolmogorov-Smirnov bound at the 0.1% level.
			if p := cdf(float64(v)); p <= 0 || p >= 1 || math.Abs(p-float64(i)/n) > 1.95/math.Sqrt(n) {
				t.Fatalf("%s: value %d of %d in order is %v, at probability %v", name, i, n, v, p)
			}
		}
	}
}

func TestNeighbouringNoiseIsIndependent(t *testing.T) {
	const keys, n, bins = 512, 1024, 16
	x := make([]float32, keys*n)
	for key := range keys {
		Uniform(x[key*n:][:n], uint64(key), 0)
	}
	for _, lag := range []int{1, 2, 3, 16, 100, n - 1, n, n + 1, 2 * n} {
		var counts [bins * bins]float64
		for i, v := range x[lag:] {
			counts[int(v*bins)*bins+int(x[i]*bins)]++
		}
		expected, chi2 := float64(len(x)-lag)/(bins*bins), 0.0
		for _, count := range counts {
			chi2 += (count - expected) * (count - expected) / expected
		}
		if chi2 < 160 || chi2 > 360 {
			t.Errorf("pairs %d apart have a chi-square of %.0f, want about 255", lag, chi2)
		}
	}
}
