package stain

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/sdk/cluster"
)

// block holds some cells with the populations that they may be of. Its matrices have a column for each cell.
type block struct {
	populations []int32
	raw         cluster.Matrix
	// A cell's log likelihood under a population is the dot product of its terms with a row of weights. The terms are each
	// feature's x, its x², and whether it is present. If no value is missing, one row of ones serves all the features.
	terms, weights cluster.Matrix
	// likelihoods has a row for each population, divided by the exponential of tops, the cells' highest log likelihoods.
	likelihoods cluster.Matrix
	tops        []float32
	// totals holds the cells' likelihoods under the mixture with these shares, and inverses their reciprocals.
	shares, totals, inverses []float32
	weighted                 []float32 // the terms times the inverses
	score, mix, weigh, sum   *kernel.Product
}

func newBlock(cells cluster.Matrix, populations []int32) *block {
	n, width, k, flags := cells.Len(), cells.Width, len(populations), 1
	if slices.ContainsFunc(cells.Values, missing) {
		flags = width
	}
	terms := 2*width + flags
	product := func(s kernel.Shape) *kernel.Product { return kernel.NewProduct(s, 1) }
	b := &block{
		populations: populations, raw: cells.Transposed(), terms: cluster.NewMatrix(terms, n), weights: cluster.NewMatrix(k, terms),
		likelihoods: cluster.NewMatrix(k, n), tops: make([]float32, n), weighted: make([]float32, terms*n),
		shares: make([]float32, k), totals: make([]float32, n), inverses: make([]float32, n),
		score: product(kernel.Shape{M: k, N: n, K: terms}), mix: product(kernel.Shape{M: 1, N: n, K: k}),
		weigh: product(kernel.Shape{M: k, N: 1, K: n}), sum: product(kernel.Shape{M: k, N: terms, K: n, TransB: true}),
	}
	for i, x := range b.raw.Values[:flags*n] {
		if !missing(x) {
			b.terms.Values[2*width*n+i] = 1
		}
	}
	return b
}

// present returns the place among the terms that says whether a feature is present.
func (b *block) present(feature int) int { return min(2*b.raw.Len()+feature, b.terms.Len()-1) }

// describe takes the means and variances of the populations.
func (b *block) describe(populations []Population) {
	clear(b.weights.Values)
	for j, k := range b.populations {
		p, row := populations[k], b.weights.Row(j)
		for f, mean := range p.Mean {
			precision := 1 / p.Variance[f]
			row[f], row[len(p.Mean)+f] = mean*precision, -precision/2
			row[b.present(f)] += (float32(math.Log(float64(precision))) - mean*mean*precision) / 2
		}
	}
}

// warp puts the cells on the reference's scale.
func (b *block) warp(s scaler) {
	size := len(b.raw.Values)
	x, squares := b.terms.Values[:size], b.terms.Values[size:2*size]
	s.apply(x, squares, b.raw, column)
	kernel.Binary(kernel.Mul, squares, 1, size, row(x), row(x))
}

// judge computes the likelihoods.
func (b *block) judge() {
	const minLogLikelihood = -46
	l := b.likelihoods
	b.score.Run(0, l.Values, b.weights.Values, b.terms.Values, nil)
	kernel.MaxColumns(b.tops, l.Values, l.Width)
	for j := range l.Len() {
		own := l.Row(j)
		kernel.Binary(kernel.Sub, own, 1, len(own), row(own), row(b.tops))
		kernel.Binary(kernel.Max, own, 1, len(own), row(own), number(minLogLikelihood))
		kernel.Exp(own, own)
	}
}

// share divides each cell among the populations by their shares, and stores how many cells each of them gets.
func (b *block) share(shares, masses []float32) {
	for j, k := range b.populations {
		b.shares[j] = shares[k]
	}
	b.mix.Run(0, b.totals, b.shares, b.likelihoods.Values, nil)
	kernel.Binary(kernel.Div, b.inverses, 1, len(b.totals), number(1), row(b.totals))
	sums := make([]float32, len(b.shares))
	b.weigh.Run(0, sums, b.likelihoods.Values, b.inverses, nil)
	for j, k := range b.populations {
		masses[k] = sums[j] * b.shares[j]
	}
}

// moments stores, for each population's part of the cells, the sums of each feature's x, its x² and its presence.
func (b *block) moments(sums, squares, counts cluster.Matrix) {
	kernel.Binary(kernel.Mul, b.weighted, b.terms.Len(), b.terms.Width, dense(b.terms), row(b.inverses))
	all := cluster.NewMatrix(len(b.shares), b.terms.Len())
	b.sum.Run(0, all.Values, b.likelihoods.Values, b.weighted, nil)
	for j, k := range b.populations {
		for f := range sums.Width {
			own, at := all.Row(j), int(k)*sums.Width+f
			sums.Values[at], squares.Values[at], counts.Values[at] = own[f]*b.shares[j], own[sums.Width+f]*b.shares[j], own[b.present(f)]*b.shares[j]
		}
	}
}

// logLikelihood returns that of the scaled cells, but for a constant.
func (b *block) logLikelihood() (sum float64) {
	for i, total := range b.totals {
		sum += float64(b.tops[i]) + math.Log(float64(total))
	}
	return sum
}
