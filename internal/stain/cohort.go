package stain

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/thresholds"
)

// Learn returns the reference of some training rows, or nil if they are too few. Labels, which may be nil, holds the
// class of each. Where they come from several samples, it tries out whether correcting them helps, and sets the policy.
func Learn(table *cells.Table, rows, labels []int32, asIs bool, threads int) *Reference {
	// The gain or loss of balanced accuracy on held-out samples that counts as evidence.
	const helps, harms = 0.005, -0.025
	if len(table.Classes) > maxClasses {
		labels = nil
	}
	r := newReference(table, rows, labels, threads)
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
	c := newCohort(table, rows, labels, threads)
	if len(c.samples) < 2 {
		return r
	}
	var moved *cells.Table
	var scaled cluster.Matrix
	var gated bool
	cores.Each(threads, 2, func(job int) {
		if job == 0 {
			moved = c.align(r)
		} else if labels != nil {
			scaled = r.scale(c.raw(), nil)
			gated = thresholds.Strategy(c.classes(scaled, func(int) bool { return true })) != nil
		}
	})
	if gated {
		r.Policy = GainOnly
		return r
	}
	// The populations of the aligned cells are tighter.
	aligned := newReference(moved, numbers.Span[int32](0, moved.Len()), moved.Labels, threads)
	if aligned == nil {
		return r
	}
	if aligned.Policy = Always; labels == nil {
		return aligned // No label speaks against it, and populations should mean the same on every slide.
	}
	corrected := c.corrected(func(_ int, sample cluster.Matrix, _ []int32) cells.Correction {
		return aligned.Fit(sample.Values).Correction
	})
	gain := c.crossValidate(r.scale(corrected, nil)) - c.crossValidate(scaled)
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
	threads int
}

func newCohort(table *cells.Table, rows, labels []int32, threads int) *cohort {
	const maxSamples, maxCells, minCells, maxOfOne = 24, 24_000, 100, 2000
	c := &cohort{table: cells.Table{Features: table.Features, Classes: table.Classes}, threads: threads}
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
	var places []int32
	for _, group := range groups {
		first := len(places)
		places = append(places, thinSparingRare(group, labels, min(max(min(maxCells, 1<<21/len(table.Features))/len(groups), minCells), maxOfOne))...)
		c.samples = append(c.samples, [2]int{first, len(places)})
	}
	c.table.Values = cluster.Matrix{Values: table.Values, Width: len(table.Features)}.Pick(numbers.Pick(rows, places)).Values
	c.table.Labels = numbers.Pick(labels, places)
	return c
}

// thinSparingRare returns about so many of some places among the labels, with the first few of every class.
func thinSparingRare(places, labels []int32, limit int) []int32 {
	const few = 10
	kept, seen := slices.Clone(cells.Thin(places, limit)), [maxClasses]int{}
	if labels == nil {
		return kept
	}
	for _, i := range places {
		if seen[labels[i]]++; seen[labels[i]] <= few {
			kept = append(kept, i)
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}

func (c *cohort) raw() cluster.Matrix {
	return cluster.Matrix{Values: c.table.Values, Width: len(c.table.Features)}
}

// corrected returns a copy of the cells in which each sample has the correction that fit finds from its number, cells and labels.
func (c *cohort) corrected(fit func(int, cluster.Matrix, []int32) cells.Correction) cluster.Matrix {
	all := c.raw()
	all.Values = slices.Clone(all.Values)
	cores.Each(c.threads, len(c.samples), func(i int) {
		span := c.samples[i]
		sample := cluster.Matrix{Values: all.Values[span[0]*all.Width : span[1]*all.Width], Width: all.Width}
		var labels []int32
		if c.table.Labels != nil {
			labels = c.table.Labels[span[0]:span[1]]
		}
		fit(i, sample, labels).Apply(sample.Values, all.Width)
	})
	return all
}

// align returns the cells with each sample warped onto a reference, with the help of its labels. It gives the reference
// its spread: how far a typical sample had to move in each feature.
func (c *cohort) align(r *Reference) *cells.Table {
	aligned, moves := c.table, make([][]evidence, len(c.samples))
	aligned.Values = c.corrected(func(i int, sample cluster.Matrix, labels []int32) cells.Correction {
		e := newEstimator(r, sample, labels)
		e.fixedShares = labels == nil // Or each sample would settle in populations of its own.
		moves[i] = e.fitStretches()
		for f, shape := range r.Shapes {
			if shape {
				e.warps[f] = warp{}
			}
		}
		return r.correction(e.warps)
	}).Values
	n, squares, pooled := float64(len(c.samples)), make([]float64, len(r.Markers)), 0.0
	for _, sample := range moves {
		for f, found := range sample {
			squares[f] += found.distance * found.distance
			pooled += found.distance * found.distance / (n - 1) / float64(len(squares))
		}
	}
	// A few samples say little about one feature, so each borrows some samples' worth of the other features' spread.
	const borrowed = 2
	r.Spread = make([]float32, len(squares))
	for f, sum := range squares {
		r.Spread[f] = float32(math.Sqrt((sum + borrowed*pooled) / (n - 1 + borrowed) * (1 + 1/n)))
	}
	round(r.Spread)
	return &aligned
}

// crossValidate returns the balanced accuracy of boosted trees on samples that they never saw, in two folds.
func (c *cohort) crossValidate(scaled cluster.Matrix) float64 {
	var accuracies [2]float64
	cores.Each(c.threads, 2, func(fold int) {
		taught, asked := c.classes(scaled, func(sample int) bool { return sample%2 == fold }), c.classes(scaled, func(sample int) bool { return sample%2 != fold })
		accuracies[fold] = thresholds.Accuracy(taught, asked, rand.New(rand.NewPCG(1, 2)))
	})
	return (accuracies[0] + accuracies[1]) / 2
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
