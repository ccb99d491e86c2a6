package stain

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/thresholds"
)

// Learn returns the reference of some training rows, or nil if they are too few. Labels, which may be nil, holds the
// class of each. Where they come from several samples, it tries out whether correcting them helps, and sets the policy.
func Learn(table *cells.Table, rows, labels []int32, asIs bool) *Reference {
	// The gain or loss of balanced accuracy on held-out samples that counts as evidence.
	const helps, harms = 0.005, -0.025
	if len(table.Classes) > maxClasses {
		labels = nil
	}
	r := newReference(table, rows, labels)
	switch {
	case r == nil:
		return nil
	case asIs:
		r.Policy = Never
		return r
	case table.Patches != nil:
		r.Policy = GainOnly // Nothing else can be applied to pixels as it is to their means.
		return r
	}
	c := newCohort(table, rows, labels)
	if len(c.samples) < 2 {
		return r
	}
	aligned, spread := c.align(r)
	if r.Spread = spread; aligned == nil {
		return r
	}
	if aligned.Policy = Always; labels == nil {
		return aligned // No label speaks against it, and populations should mean the same on every slide.
	}
	if thresholds.Strategy(c.classes(r.scale(c.raw(), nil), func(int) bool { return true })) != nil {
		r.Policy = GainOnly
		return r
	}
	corrected := c.corrected(func(sample cluster.Matrix, _ []int32) cells.Correction { return aligned.Fit(sample.Values).Correction })
	gain := c.crossValidate(r.scale(corrected, nil)) - c.crossValidate(r.scale(c.raw(), nil))
	switch {
	case gain > helps:
		return aligned
	case gain < harms:
		r.Policy = GainOnly
	}
	return r
}

// cohort is a subsample of the training cells, one sample after another.
type cohort struct {
	table   cells.Table
	samples [][2]int // the first row of each, and the row after its last
}

func newCohort(table *cells.Table, rows, labels []int32) *cohort {
	const maxSamples, maxCells, minCells = 24, 24_000, 100
	c := &cohort{table: cells.Table{Features: table.Features, Classes: table.Classes}}
	if table.Samples == nil {
		return c
	}
	owners := make([]int32, len(rows))
	for i, row := range rows {
		if owners[i] = table.Samples[row]; labels != nil && labels[i] < 0 {
			owners[i] = -1
		}
	}
	groups := slices.DeleteFunc(numbers.Groups(owners, len(table.SampleNames)), func(group []int32) bool { return len(group) < minCells })
	groups = cells.Thin(groups, maxSamples)
	for _, group := range groups {
		first := c.table.Len()
		for _, i := range cells.Thin(group, max(min(maxCells, 1<<21/len(table.Features))/len(groups), minCells)) {
			if c.table.Values = append(c.table.Values, table.Row(int(rows[i]))...); labels != nil {
				c.table.Labels = append(c.table.Labels, labels[i])
			}
		}
		c.samples = append(c.samples, [2]int{first, c.table.Len()})
	}
	return c
}

func (c *cohort) raw() cluster.Matrix {
	return cluster.Matrix{Values: c.table.Values, Width: len(c.table.Features)}
}

// corrected returns a copy of the cells in which each sample has the correction that fit finds from its cells and labels.
func (c *cohort) corrected(fit func(cluster.Matrix, []int32) cells.Correction) cluster.Matrix {
	all := c.raw()
	all.Values = slices.Clone(all.Values)
	for _, span := range c.samples {
		sample := cluster.Matrix{Values: all.Values[span[0]*all.Width : span[1]*all.Width], Width: all.Width}
		var labels []int32
		if c.table.Labels != nil {
			labels = c.table.Labels[span[0]:span[1]]
		}
		fit(sample, labels).Apply(sample.Values, all.Width)
	}
	return all
}

// align warps each sample onto a reference, with the help of its labels. It returns the reference of the aligned cells,
// whose populations are tighter, and how far a typical sample had to move in each feature.
func (c *cohort) align(r *Reference) (*Reference, []float32) {
	n, squares, pooled := float64(len(c.samples)), make([]float64, len(r.Markers)), 0.0
	aligned := c.table
	aligned.Values = c.corrected(func(sample cluster.Matrix, labels []int32) cells.Correction {
		e := newEstimator(r, sample, labels)
		e.fixedShares = labels == nil // Or each sample would settle in populations of its own.
		for f, found := range e.fitStretches() {
			if squares[f] += found.distance * found.distance; r.Shapes[f] {
				e.warps[f] = warp{}
			}
			pooled += found.distance * found.distance / (n - 1) / float64(len(squares))
		}
		return r.correction(e.warps)
	}).Values
	// A few samples say little about one feature, so each borrows some samples' worth of the other features' spread.
	const borrowed = 2
	spread := make([]float32, len(squares))
	for f, sum := range squares {
		spread[f] = float32(math.Sqrt((sum + borrowed*pooled) / (n - 1 + borrowed) * (1 + 1/n)))
	}
	round(spread)
	return newReference(&aligned, numbers.Span[int32](0, aligned.Len()), aligned.Labels), spread
}

// crossValidate returns the balanced accuracy of boosted trees on samples that they never saw, in two folds.
func (c *cohort) crossValidate(scaled cluster.Matrix) float64 {
	even, odd := c.classes(scaled, func(sample int) bool { return sample%2 == 0 }), c.classes(scaled, func(sample int) bool { return sample%2 == 1 })
	random := rand.New(rand.NewPCG(1, 2))
	return (thresholds.Accuracy(even, odd, random) + thresholds.Accuracy(odd, even, random)) / 2
}

// classes returns the rows of each class in some of the samples.
func (c *cohort) classes(scaled cluster.Matrix, wanted func(sample int) bool) [][][]float32 {
	classes := make([][][]float32, len(c.table.Classes))
	for sample, span := range c.samples {
		for i := span[0]; i < span[1] && wanted(sample); i++ {
			classes[c.table.Labels[i]] = append(classes[c.table.Labels[i]], scaled.Row(i))
		}
	}
	return classes
}
