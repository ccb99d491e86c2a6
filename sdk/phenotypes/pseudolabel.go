package phenotypes

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/prior"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
)

// PseudoLabel returns the labels of some rows, with inferred ones for up to 20,000 of the unlabelled. It is for tables
// with a few labelled cells of each class. Two linear models vote: a sparse logistic regression, which finds the
// markers that matter, and a discriminant analysis whose means and covariance the unlabelled cells help to estimate.
// The classes' shares come from the unlabelled cells. Confidence holds the probability of each inferred label. It is 0 for the
// other rows, except for a labelled cell that the vote gets wrong, where it is -1.
func PseudoLabel(table *cells.Table, rows []int32) (labels []int32, confidence []float32) {
	const maxUnlabelled, maxOfClass, maxFeatures = 20_000, 200, 96
	// With these weights the vote's probabilities are about right, and its rare classes are not overcounted.
	const ofRegression, ofDiscriminant, ofShares = 0.75, 0.1, 1.3
	labels, confidence = table.LabelsOf(rows), make([]float32, len(rows))
	groups := make([][]int32, len(table.Classes)+1) // places in rows; the unlabelled come first
	for i, label := range labels {
		groups[label+1] = append(groups[label+1], int32(i))
	}
	unknown := cells.Thin(groups[0], min(maxUnlabelled, 1<<23/len(table.Features)+1))
	var known, classes []int32
	var owners []int
	for class, members := range groups[1:] {
		for _, i := range cells.Thin(members, maxOfClass) {
			known, owners = append(known, i), append(owners, len(classes))
		}
		if len(members) > 0 {
			classes = append(classes, int32(class))
		}
	}
	if len(classes) < 2 || len(unknown) == 0 {
		return labels, confidence
	}
	picked := slices.Concat(known, unknown)
	for i, place := range picked {
		picked[i] = rows[place]
	}
	x := scale(table, picked, cells.FitScaling(table, cells.Thin(rows, typicalCells)))
	truth := cluster.NewMatrix(len(known), len(classes))
	for i, class := range owners {
		truth.Row(i)[class] = 1
	}
	// Each class counts alike, whatever its number of labels.
	normalise(truth, float32(len(known))/float32(len(classes)))
	means, strengths := truth.Cross(head(x, len(known))), make([]float32, x.Width)
	for i, mean := range means.Values {
		strengths[i%x.Width] += mean * mean
	}
	x = withBrightEnds(columns(x, numbers.Top(strengths, maxFeatures)))

	rule, second := regress(head(x, len(known)), truth), discriminate(x, truth)
	for i, weight := range second.Values {
		rule.Values[i] = ofRegression*rule.Values[i] + ofDiscriminant*weight
	}
	scores := x.Dots(rule)
	shares := prior.Shares(cluster.Matrix{Values: scores.Values[len(known)*len(classes):], Width: len(classes)})
	for class, share := range shares {
		for i := class; i < len(scores.Values); i += len(classes) {
			scores.Values[i] += float32(ofShares * math.Log(share))
		}
	}
	kernel.Softmax(scores.Values, scores.Values, len(classes))
	for i, place := range slices.Concat(known, unknown) {
		top := slices.Max(scores.Row(i))
		class := classes[max(slices.Index(scores.Row(i), top), 0)]
		if i >= len(known) {
			labels[place], confidence[place] = class, top
		} else if class != labels[place] {
			confidence[place] = -1
		}
	}
	return labels, confidence
}

func head(m cluster.Matrix, rows int) cluster.Matrix {
	return cluster.Matrix{Values: m.Values[:rows*m.Width], Width: m.Width}
}

// normalise scales each column to the given sum.
func normalise(m cluster.Matrix, sum float32) {
	sums := make([]float32, m.Width)
	kernel.SumColumns(sums, m.Values, m.Width)
	for i := range m.Values {
		m.Values[i] *= sum / sums[i%m.Width]
	}
}

// withBrightEnds adds each feature's positive part, in which a linear model can see past the background, and then a 1.
func withBrightEnds(x cluster.Matrix) cluster.Matrix {
	wide := cluster.NewMatrix(x.Len(), 2*x.Width+1)
	for i := range x.Len() {
		row := wide.Row(i)
		bright := row[copy(row, x.Row(i)):][:x.Width]
		for f := range bright {
			bright[f] = 3*row[f] - 1.5
		}
		kernel.Softplus(bright, bright)
		for f := range bright {
			bright[f] /= 2
		}
		row[len(row)-1] = 1
	}
	return wide
}

// regress returns each class's weights in a logistic regression. Its penalties favour few markers for each class,
// and few in all. The last column of x is 1, and truth holds each cell's weight in the place of its class.
func regress(x, truth cluster.Matrix) cluster.Matrix {
	const steps, rate, ridge, lasso, groupLasso, smooth = 150, 0.1, 0.2, 0.15, 0.5, 1e-4
	w := cluster.NewMatrix(truth.Width, x.Width)
	first, second, masses := make([]float32, len(w.Values)), make([]float32, len(w.Values)), make([]float32, truth.Len())
	kernel.SumRows(masses, truth.Values, truth.Width)
	for step := range steps {
		errs := x.Dots(w)
		kernel.Softmax(errs.Values, errs.Values, errs.Width)
		for i, p := range errs.Values {
			errs.Values[i] = p*masses[i/errs.Width] - truth.Values[i]
		}
		gradient := errs.Cross(x)
		for f := range x.Width - 1 {
			length := smooth
			for class := range w.Len() {
				length += float64(w.Row(class)[f] * w.Row(class)[f])
			}
			for class := range w.Len() {
				weight := float64(w.Row(class)[f])
				gradient.Row(class)[f] += float32(weight * (ridge + lasso/math.Sqrt(weight*weight+smooth) + groupLasso/math.Sqrt(length)))
			}
		}
		age := float64(step + 1)
		kernel.Adam(w.Values, gradient.Values, first, second, kernel.Update{
			Rate: rate * float32(steps-step) / steps, GradScale: 1, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8,
			Correct1: float32(1 / (1 - math.Pow(0.9, age))), Correct2: float32(1 / (1 - math.Pow(0.99, age))),
		})
	}
	return w
}

// discriminate returns each class's weights in a linear discriminant analysis, fitted by expectation and
// maximisation. The labelled cells come first in x. The others together weigh no more in a class than they do,
// or a large population that no class fits would draw a rare class away.
func discriminate(x, truth cluster.Matrix) cluster.Matrix {
	const maxCells, rounds, shrinkage = 6000, 3, 0.25
	classes, width, known := truth.Width, x.Width, truth.Len()
	places := numbers.Span[int32](0, x.Len())
	x = x.Pick(slices.Concat(places[:known], cells.Thin(places[known:], maxCells)))
	shares, masses := cluster.NewMatrix(x.Len(), classes), make([]float32, x.Len())
	for round := 0; ; round++ {
		copy(shares.Values, truth.Values)
		normalise(shares, 1)
		kernel.SumRows(masses, shares.Values, classes)
		means, scatter := shares.Cross(x), weighted(x, masses).Cross(x)
		var typical float32
		for i, between := range means.Cross(means).Values {
			if scatter.Values[i] = (scatter.Values[i] - between) / float32(classes); i/width == i%width {
				typical += scatter.Values[i] / float32(width)
			} else {
				scatter.Values[i] *= 1 - shrinkage
			}
		}
		for f := range width {
			scatter.Row(f)[f] += 0.1*shrinkage*typical + 1e-3
		}
		for class := range classes {
			means.Row(class)[width-1] = 0
		}
		white := whitener(scatter)
		centres := means.Dots(white)
		w := centres.Dots(white.Transposed())
		for class := range classes {
			w.Row(class)[width-1] = -kernel.SumSquares(centres.Row(class)) / 2
		}
		if round == rounds {
			return w
		}
		shares = x.Dots(w)
		assign(shares.Values[known*classes:], classes, float32(known)/float32(classes))
	}
}

// assign turns rows of scores into probabilities under the classes' own estimated shares, and then scales each
// class down to at most the given sum.
func assign(scores []float32, classes int, most float32) {
	const rounds = 3
	plain, sums := slices.Clone(scores), slices.Repeat([]float32{1}, classes)
	for range rounds {
		for class, sum := range sums {
			sums[class] = float32(math.Log(float64(sum) + 1))
		}
		for i, score := range plain {
			scores[i] = score + sums[i%classes]
		}
		kernel.Softmax(scores, scores, classes)
		kernel.SumColumns(sums, scores, classes)
	}
	for i := range scores {
		scores[i] *= most / max(sums[i%classes], most)
	}
}
