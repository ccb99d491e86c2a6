package anova

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func mustTest(t *testing.T, f *Family) []Result {
	t.Helper()
	results, err := f.Test(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// The data are Student's, on the hours of sleep that two drugs gave ten patients. R's t.test gives the results.
func TestStudentsSleepData(t *testing.T) {
	hours := []float64{0.7, 1.9, -1.6, 0.8, -0.2, 1.1, -1.2, 0.1, -0.1, -0.1, 3.4, 4.4, 3.7, 5.5, 0.8, 1.6, 0, 4.6, 2, 3.4}
	for paired, want := range map[bool][3]float64{false: {0.079187, -0.203874, 3.363874}, true: {0.002833, 0.700114, 2.459886}} {
		f := NewFamily(Design{Groups: 2, Of: slices.Repeat([]int{0, 1}, 10), Paired: paired})
		f.Add(hours)
		f.Add(slices.Repeat([]float64{0.1}, 20))
		f.Add(append(slices.Repeat([]float64{math.NaN()}, 15), hours[15:]...))
		r := mustTest(t, f)
		if math.Abs(r[0].P-want[0])+math.Abs(r[0].Low-want[1])+math.Abs(r[0].High-want[2]) > 1e-5 || r[0].Q != 2*r[0].P {
			t.Errorf("paired %v: got %+v, want p and the interval %v", paired, r[0], want)
		}
		if r[1].P != 1 || !math.IsNaN(r[2].P) {
			t.Errorf("paired %v: p is %v for equal values and %v for too few, want 1 and NaN", paired, r[1].P, r[2].P)
		}
	}
}

func twoGroups(first, second int) Design {
	return Design{Groups: 2, Of: append(make([]int, first), slices.Repeat([]int{1}, second)...)}
}

// A long tail in unequal groups takes the F test far from its level.
func TestSkewedValuesSeldomGiveAFinding(t *testing.T) {
	const studies = 200
	random, alarms := rand.New(rand.NewPCG(1, 1)), 0
	for range studies {
		f := NewFamily(twoGroups(3, 17))
		for range 30 {
			values := make([]float64, 20)
			for i := range values {
				values[i] = math.Exp(random.NormFloat64())
			}
			f.Add(values)
		}
		if slices.ContainsFunc(mustTest(t, f), func(r Result) bool { return r.Q <= Alpha }) {
			alarms++
		}
	}
	if alarms > 10 {
		t.Errorf("%d of %d studies without a difference had a finding, want 5%% at most", alarms, studies)
	}
}

func TestOnePartsGrowthIsTheOnlyFinding(t *testing.T) {
	const studies = 100
	random := rand.New(rand.NewPCG(2, 2))
	for _, grown := range []int{0, 4} { // the commonest part, and a rare one
		found, others, byShare := 0, 0, 0
		for range studies {
			d := twoGroups(10, 10)
			counts := make([][]float64, 7) // The last part is absent.
			for _, group := range d.Of {
				total, weights := 0.0, []float64{50, 20, 12, 8, 6, 4, 0}
				for part := range weights {
					if weights[part] *= math.Exp(0.25 * random.NormFloat64()); part == grown && group == 1 {
						weights[part] *= 4
					}
					total += weights[part]
				}
				for part, weight := range weights {
					counts[part] = append(counts[part], math.Round(2000*weight/total))
				}
			}
			f := NewFamily(d)
			f.AddComposition(counts, []int{0, 1, 2, 3, 4, 5, 6})
			for part, r := range mustTest(t, f) {
				if r.Q <= Alpha && part == grown && math.Abs(r.Effect-2) < 0.6 {
					found++
				} else if r.Q <= Alpha {
					others++
				}
				if part != grown && r.ShareP*float64(len(counts)) <= Alpha {
					byShare++
				}
			}
		}
		t.Logf("part %d grew: found in %d of %d studies, with %d other findings; shares alone would give %d", grown, found, studies, others, byShare)
		if found < studies-2 || others > studies/10 {
			t.Errorf("part %d grew: want it found in nearly every study, and seldom another", grown)
		}
	}
}
