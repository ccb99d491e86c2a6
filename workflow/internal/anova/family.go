package anova

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

// guardLevel is the level of the permutation test. It is half of Alpha, so that false findings stay well below that.
const guardLevel = Alpha / 2

// Family is a set of tests that are corrected together.
type Family struct {
	design       Design
	compositions []*composition
	plain        []*variable
	tests        []test
}

type test struct {
	*variable
	// of is set for a part of a composition.
	of   *composition
	part int
}

func (t test) p(bound float64) float64 {
	if t.of != nil && !math.IsNaN(t.error) {
		return t.of.p(t.part, bound)
	}
	return t.variable.p(bound)
}

// NewFamily returns a family with no tests yet.
func NewFamily(d Design) *Family { return &Family{design: d} }

// Add adds the test of a variable, with a value or NaN for each unit.
func (f *Family) Add(values []float64) {
	v := f.design.newVariable(values)
	f.plain, f.tests = append(f.plain, v), append(f.tests, test{variable: v})
}

// AddComposition takes counts by part and unit, and adds the tests of the listed parts. An effect is the log2 of the
// part's fold change, less that of the median part.
func (f *Family) AddComposition(counts [][]float64, tested []int) {
	c := f.design.newComposition(counts)
	f.compositions = append(f.compositions, c)
	for _, part := range tested {
		f.tests = append(f.tests, test{c.ratios[part], c, part})
	}
}

func (f *Family) fit(of []int) {
	for _, c := range f.compositions {
		c.fit(of)
	}
	for _, v := range f.plain {
		v.fit(of)
	}
}

// Test returns the results in the order in which the tests were added.
//
// Q is Benjamini and Hochberg's. It rests on the far tail of the F distribution, which skewed values can overstep, so
// findings stand only if the least p-value is also rare among relabellings of the units (Westfall and Young's minP).
// If it is not, no Q is below twice that test's p-value. With too few units for it, Q is Benjamini and Yekutieli's.
func (f *Family) Test(ctx context.Context) ([]Result, error) {
	f.fit(f.design.Of)
	results := make([]Result, len(f.tests))
	var tested []*Result
	for i, t := range f.tests {
		r := &results[i]
		*r = t.result(f.design.Paired)
		if r.P = t.p(1); !math.IsNaN(r.P) {
			tested = append(tested, r)
		}
		if t.of != nil {
			r.ShareP = t.of.shares[t.part].p(1)
		}
	}
	slices.SortFunc(tested, func(a, b *Result) int { return cmp.Compare(a.P, b.P) })
	factor, enough := 1.0, f.design.EnoughRelabellings()
	for rank := 2; rank <= len(tested) && !enough; rank++ {
		factor += 1 / float64(rank)
	}
	q := 1.0
	for rank, r := range slices.Backward(tested) {
		q = min(q, factor*r.P*float64(len(tested))/float64(rank+1))
		r.Q = q
	}
	if q > Alpha || !enough {
		return results, nil
	}
	if global := f.minP(ctx, tested[0].P); global > guardLevel {
		for _, r := range tested {
			r.Q = max(r.Q, min(global*Alpha/guardLevel, 1))
		}
	}
	return results, context.Cause(ctx)
}

// minP returns the share of relabellings, the actual one among them, in which some p-value is as small as observed.
func (f *Family) minP(ctx context.Context, observed float64) float64 {
	const relabellings = 1999
	random, of := rand.New(rand.NewPCG(0, 0)), slices.Clone(f.design.Of)
	block := len(of)
	if f.design.Paired {
		block = f.design.Groups
	}
	bound, hits := observed*(1+1e-6), 1
	for i := 1; i <= relabellings && ctx.Err() == nil; i++ {
		for units := range slices.Chunk(of, block) {
			random.Shuffle(len(units), func(a, b int) { units[a], units[b] = units[b], units[a] })
		}
		if f.fit(of); slices.ContainsFunc(f.tests, func(t test) bool { return t.p(bound) <= bound }) {
			hits++
		}
		// With no hit so far, the share is all but sure to be below the level.
		if i == 299 && hits == 1 {
			return 1.0 / 300
		}
	}
	return float64(hits) / (relabellings + 1)
}

// EnoughRelabellings reports whether the units can be grouped in so many ways that one of them is rare enough for the permutation test.
func (d Design) EnoughRelabellings() bool {
	if d.Paired {
		return math.Pow(math.Gamma(float64(d.Groups+1)), float64(len(d.Of)/d.Groups-1)) > 1/guardLevel
	}
	if d.Groups > 2 {
		return true
	}
	second := 0
	for _, group := range d.Of {
		second += group
	}
	ways := combin.GeneralizedBinomial(float64(len(d.Of)), float64(second))
	if 2*second == len(d.Of) {
		ways /= 2 // To swap the groups changes no p-value.
	}
	return ways > 1/guardLevel
}
