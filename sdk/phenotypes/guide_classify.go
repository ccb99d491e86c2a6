package phenotypes

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cluster"
)

// classify returns each cell's class. Soft gates give each class a prior, and a Gaussian over all the markers, fitted
// to the class's cells, gives it a likelihood. If the user gave every gate, the gates alone decide.
func (g *gating) classify(classes int) []int {
	const rounds, block = 2, 4096
	all, found := numbers.Span[int32](0, len(g.rows)), make([]int, len(g.rows))
	levels := make([]float64, len(g.stains))
	gate := func(cell int32) int {
		for m := range levels {
			levels[m], _ = g.level(&g.stains[m], cell)
		}
		return descend(g.steps, levels, 0)
	}
	if !slices.ContainsFunc(g.stains, func(s stain) bool { return !s.given && !s.uniform }) {
		for _, cell := range all {
			found[cell] = gate(cell)
		}
		return found
	}

	// The rest is a population if its cells lack every marker of the first step. If they have odd patterns, it is not.
	var rest, odd float64
	counts := make([]float32, classes)
	for _, cell := range g.fitted {
		class := gate(cell)
		if counts[class]++; class != 0 {
			continue
		}
		rest++
		if slices.ContainsFunc(g.steps, func(s step) bool {
			return slices.ContainsFunc(slices.Concat(s.sets[:]...), func(m int) bool { return levels[m] > 0 })
		}) {
			odd++
		}
	}
	// Soft gates leak into classes that hard ones hardly reach.
	scales := slices.Repeat([]float32{1}, classes)
	for class, total := range columnSums(g.priors(g.fitted, scales)) {
		scales[class] = min((counts[class]+1e-3)/(total+1e-3), 1)
	}

	features := g.features()
	x, priors := features.Pick(g.fitted), g.priors(g.fitted, scales)
	var model discriminant
	for round, shares := 0, priors; round < rounds; round++ {
		if round > 0 {
			shares = model.posteriors(x, priors)
		}
		model = fitDiscriminant(x, shares, float32((odd+1e-9)/(rest+1e-9)))
	}
	for some := range slices.Chunk(all, block) {
		shares := model.posteriors(features.Pick(some), g.priors(some, scales))
		for i, cell := range some {
			found[cell] = slices.Index(shares.Row(i), slices.Max(shares.Row(i)))
		}
	}
	return found
}

// priors returns the probability of each class for some cells, by the soft gates and a factor for each class.
func (g *gating) priors(some []int32, scales []float32) cluster.Matrix {
	priors := cluster.NewMatrix(len(some), len(scales))
	levels, positive := make([]float64, len(g.stains)), make([]float64, len(g.stains))
	for i, cell := range some {
		for m := range levels {
			level, certain := g.level(&g.stains[m], cell)
			if levels[m], positive[m] = level, sigmoid(level/gateWidth); certain {
				positive[m] = max(math.Copysign(1, level), 0)
			}
		}
		row := priors.Row(i)
		descendSoftly(g.steps, levels, positive, 0, 1, row)
		for class := range row {
			row[class] *= scales[class]
		}
		toShares(row)
	}
	return priors
}

// features returns the cells' standardised levels: those of the guide's markers, and then other columns up to a limit.
func (g *gating) features() cluster.Matrix {
	const maxColumns, farthest = 48, 30
	var columns []aligned
	for _, s := range g.stains {
		if !s.uniform {
			columns = append(columns, s.aligned)
		}
	}
	for f, name := range g.table.Features {
		if len(columns) < maxColumns && rank(name) > 0 && !unspecific().MatchString(name) && !slices.ContainsFunc(g.stains, func(s stain) bool { return s.column == f }) {
			columns = append(columns, g.samples.align(g.table, g.rows, f, false))
		}
	}
	features := cluster.NewMatrix(len(g.rows), len(columns))
	for f, column := range columns {
		sorted := column.sortedAt(g.fitted)
		cut, _ := threshold(sorted)
		if cut == 0 {
			continue
		}
		cofactor := newAxis(sorted, cut).cofactor
		gain, offset := standardise(sorted, float32(cofactor))
		for cell, x := range column.values {
			if !missing(x) {
				features.Row(cell)[f] = min(max(gain*float32(math.Asinh(float64(x)/cofactor))+offset, -farthest), farthest)
			}
		}
	}
	return features
}

// gaussian is a multivariate normal distribution.
type gaussian struct {
	mean   []float32
	whiten cluster.Matrix
}

// discriminant is a regularised quadratic discriminant analysis. The first class, the rest, is in part the Gaussian of all the cells.
type discriminant struct {
	classes []gaussian
	all     gaussian
	odd     float32
}

// fitDiscriminant fits each class to the cells, weighed by their shares in it. Each covariance is drawn halfway to the
// pooled one, and further for a class of few cells.
func fitDiscriminant(x, shares cluster.Matrix, odd float32) discriminant {
	const pooling, priorCells, ridge = 0.5, 20, 0.01
	d, sizes := discriminant{odd: odd}, columnSums(shares)
	pooled, covariances := cluster.NewMatrix(x.Width, x.Width), make([]cluster.Matrix, len(sizes))
	weights := shares.Transposed()
	for class, size := range sizes {
		var mean []float32
		mean, covariances[class] = covariance(x, weights.Row(class))
		d.classes = append(d.classes, gaussian{mean: mean})
		for i, c := range covariances[class].Values {
			pooled.Values[i] += c * size / float32(x.Len())
		}
	}
	whiten := func(own cluster.Matrix, pull float32) cluster.Matrix {
		for i, c := range pooled.Values {
			own.Values[i] += pull * (c - own.Values[i])
		}
		for f := range own.Width {
			own.Row(f)[f] += ridge
		}
		return whitener(own)
	}
	for class, size := range sizes {
		d.classes[class].whiten = whiten(covariances[class], pooling+(1-pooling)*priorCells/(priorCells+size))
	}
	mean, whole := covariance(x, slices.Repeat([]float32{1}, x.Len()))
	d.all = gaussian{mean, whiten(whole, 0)}
	return d
}

func covariance(x cluster.Matrix, weights []float32) (mean []float32, c cluster.Matrix) {
	total := float32(1e-6)
	for _, w := range weights {
		total += w
	}
	mean = cluster.Matrix{Values: weights, Width: 1}.Cross(x).Values
	for f := range mean {
		mean[f] /= total
	}
	centred := cluster.NewMatrix(x.Len(), x.Width)
	for i, w := range weights {
		if w < 1e-6 {
			continue
		}
		root, row := float32(math.Sqrt(float64(w/total))), centred.Row(i)
		for f, value := range x.Row(i) {
			row[f] = root * (value - mean[f])
		}
	}
	return mean, centred.Cross(centred)
}

// logDensity leaves out the constant.
func (g gaussian) logDensity(x cluster.Matrix) []float32 {
	var logDet float32
	for f := range g.whiten.Width {
		logDet += float32(math.Log(float64(g.whiten.Row(f)[f])))
	}
	white, centre := x.Dots(g.whiten), cluster.Matrix{Values: g.mean, Width: x.Width}.Dots(g.whiten).Values
	densities := make([]float32, x.Len())
	for i := range densities {
		var distance float32
		for f, value := range white.Row(i) {
			distance += (value - centre[f]) * (value - centre[f])
		}
		densities[i] = logDet - distance/2
	}
	return densities
}

// posteriors weighs some cells' priors by their likelihoods. Real cells have heavier tails than Gaussians, so a
// likelihood ratio counts only by a power of its logarithm, and cannot overrule a gate that a cell is far from.
func (d discriminant) posteriors(x, priors cluster.Matrix) cluster.Matrix {
	const oddPenalty = 3 // in nats: an odd pattern is more often a known type with a dim marker than a new type
	shares, restWeight := cluster.NewMatrix(x.Len(), len(d.classes)), float32(math.Exp(-oddPenalty*float64(d.odd)))
	for class, g := range d.classes {
		for i, density := range g.logDensity(x) {
			shares.Row(i)[class] = density
		}
	}
	for i, density := range d.all.logDensity(x) {
		row := shares.Row(i)
		row[0] += d.odd * (density - row[0])
		best := slices.Max(row)
		for class, prior := range priors.Row(i) {
			tail := 1 / (1 + (best-row[class])/8)
			tail *= tail
			row[class] = prior * tail * tail * tail * tail
		}
		row[0] *= restWeight
		toShares(row)
	}
	return shares
}

func columnSums(m cluster.Matrix) []float32 {
	return cluster.Matrix{Values: slices.Repeat([]float32{1}, m.Len()), Width: 1}.Cross(m).Values
}

// toShares scales some weights to a sum of 1.
func toShares(weights []float32) {
	total := float32(1e-35)
	for _, w := range weights {
		total += w
	}
	for i := range weights {
		weights[i] /= total
	}
}
