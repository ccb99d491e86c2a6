package stain

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
)

// soleClass returns the one class that the sample consists of, if the gains that were fitted took it for others, or -1.
//
// A sample of one class can pass for another under a gain: CD68+ cells look like negative ones whose CD68 is three times
// as bright. So each class is tried by itself.
func (e *estimator) soleClass() int32 {
	const maxCells, mostly = 128, 0.85
	// A mixture always fits a little better than one class. This is by how much, in log likelihood for each cell and feature.
	const margin = 0.15
	few, bestScore := thin(e.raw, maxCells), math.Inf(-1)
	var best *estimator
	for i, p := range e.Populations {
		if i > 0 && e.Populations[i-1].Class == p.Class {
			continue
		}
		alone := newEstimator(e.Reference, few, slices.Repeat([]int32{int32(p.Class)}, few.Len()))
		alone.fitGains(false)
		if score := alone.logPosterior(); score > bestScore {
			best, bestScore = alone, score
		}
	}
	if best == nil {
		return -1
	}
	class, share := best.labels[0], float32(0)
	for k, p := range e.Populations {
		if p.Class == int(class) {
			share += e.masses[k] / float32(e.raw.Len())
		}
	}
	if share > mostly {
		return -1
	}
	for _, warps := range [][]warp{e.warps, best.warps} {
		mixture := newEstimator(e.Reference, few, nil)
		mixture.restart(warps)
		if mixture.logPosterior()-bestScore > margin*float64(few.Width) {
			return -1
		}
	}
	return class
}

// logPosterior is the log likelihood of a cell, under a Gaussian prior on the log gains.
func (e *estimator) logPosterior() float64 {
	const precision = 10
	score := e.logLikelihood()
	for _, w := range e.warps {
		score -= precision * w.gain * w.gain / 2
	}
	return score
}

// thin returns at most some of the rows, evenly spread.
func thin(m cluster.Matrix, rows int) cluster.Matrix {
	return m.Pick(cells.Thin(numbers.Span[int32](0, m.Len()), rows))
}
