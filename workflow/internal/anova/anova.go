// Package anova compares groups of patients in many variables at once.
//
// Each variable gets the F test of a one-way analysis of variance, which for two groups is Student's t test. In a paired
// design it is the test for repeated measures, which for two groups is the paired t test.
package anova

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// MinPatients is the least number of patients in each group of a test.
const MinPatients = 3

// Alpha is the level of the intervals and of a finding.
const Alpha = 0.05

// Design says which group each unit is in. A unit is one patient in one group.
type Design struct {
	Groups int
	Of     []int
	// Paired says that the units come patient by patient, each with one for every group, in the groups' order.
	Paired bool
}

// Result is the test of one variable. Its numbers are NaN if a group has fewer than MinPatients values.
type Result struct {
	// Effect is the mean of Group less that of Reference: the two that differ most, with the earlier as the reference.
	// Low and High are Scheffé's interval, which for two groups is Student's.
	Group, Reference  int
	Effect, Low, High float64
	P, Q              float64
	// ShareP is, for a part of a composition, the p-value of its share alone.
	ShareP float64
	// Patients counts those with a value.
	Patients int
}

// variable is a variable's values, less the mean of all or, in a paired design, of each patient.
type variable struct {
	units   []int // those with a value
	values  []float64
	squares float64
	// These are of the last grouping that was fitted. A NaN error means that there is no test.
	sizes, means []float64
	error, df    float64
}

func (d Design) newVariable(values []float64) *variable {
	v := &variable{sizes: make([]float64, d.Groups), means: make([]float64, d.Groups)}
	block := len(values)
	if d.Paired {
		block = d.Groups
	}
	for start := 0; start < len(values); start += block {
		if d.Paired && slices.ContainsFunc(values[start:start+block], math.IsNaN) {
			continue
		}
		first, sum, size := len(v.values), 0.0, 0.0
		for unit := start; unit < start+block; unit++ {
			if x := values[unit]; !math.IsNaN(x) {
				v.units, v.values, sum, size = append(v.units, unit), append(v.values, x), sum+x, max(size, math.Abs(x))
			}
		}
		for i := first; i < len(v.values); i++ {
			// What rounding leaves of equal values must not pass for a difference.
			if v.values[i] -= sum / float64(len(v.values)-first); math.Abs(v.values[i]) < 1e-12*size {
				v.values[i] = 0
			}
			v.squares += v.values[i] * v.values[i]
		}
	}
	if v.df = float64(len(v.units) - d.Groups); d.Paired {
		v.df = float64((len(v.units)/d.Groups - 1) * (d.Groups - 1))
	}
	return v
}

// fit finds the groups' means and the error variance, with each unit in the given group.
func (v *variable) fit(of []int) {
	clear(v.sizes)
	clear(v.means)
	for i, unit := range v.units {
		v.sizes[of[unit]]++
		v.means[of[unit]] += v.values[i]
	}
	residual := v.squares
	for g, size := range v.sizes {
		v.means[g] /= size
		residual -= size * v.means[g] * v.means[g]
	}
	if v.error = max(residual, 1e-12*v.squares, 1e-20) / v.df; slices.Min(v.sizes) < MinPatients {
		v.error = math.NaN()
	}
}

// p returns the p-value of the fitted means. To save time, it may return any number above bound for one that is.
func (v *variable) p(bound float64) float64 {
	if math.IsNaN(v.error) {
		return math.NaN()
	}
	var mean, between float64
	for g, size := range v.sizes {
		mean += size * v.means[g] / float64(len(v.units))
	}
	for g, size := range v.sizes {
		between += size * (v.means[g] - mean) * (v.means[g] - mean)
	}
	ratio := between / v.error
	// No F distribution has a lighter tail than the square of a normal.
	if least := math.Erfc(math.Sqrt(ratio / 2)); least > bound {
		return least
	}
	return max(mathext.RegIncBeta(v.df/2, float64(len(v.sizes)-1)/2, v.df/(v.df+ratio)), 1e-300)
}

// result describes the fitted means, without a p-value.
func (v *variable) result(paired bool) Result {
	nan := math.NaN()
	r := Result{Group: 1, Effect: nan, Low: nan, High: nan, P: nan, Q: nan, ShareP: nan, Patients: len(v.units)}
	if paired {
		r.Patients /= len(v.sizes)
	}
	if math.IsNaN(v.error) {
		return r
	}
	if low, high := slices.Index(v.means, slices.Min(v.means)), slices.Index(v.means, slices.Max(v.means)); low != high {
		r.Reference, r.Group = min(low, high), max(low, high)
	}
	x := mathext.InvRegIncBeta(v.df/2, float64(len(v.sizes)-1)/2, Alpha)
	reach := math.Sqrt(v.df * (1/x - 1) * v.error * (1/v.sizes[r.Group] + 1/v.sizes[r.Reference]))
	r.Effect = v.means[r.Group] - v.means[r.Reference]
	r.Low, r.High = r.Effect-reach, r.Effect+reach
	return r
}
