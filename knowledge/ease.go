package knowledge

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// maxRegressed is the most entities for ease, which inverts a matrix with a row and a column for each.
const maxRegressed = 4096

// ease votes for the triplets that an entity's other triplets predict. Each pair of a role and a neighbour is a feature,
// and each feature is regressed on all the others (EASE; Steck, 2019). A triplet is a feature of both its entities, so it
// has two predictions, which are added. Only the highest are kept.
func (p *pool) ease(k kinds) func(q, _ graph.Value) sparseScores {
	const floor, unit = 0.1, 1e-4 // Predictions far below floor all score about 0. They are stored as multiples of unit.
	count := int32(k.count)
	var entries []entry
	for _, t := range predictFeatures(p.features(), p.candidates.Len()) {
		amount := int32(math.Ceil(float64(t.value) / unit))
		entries = append(entries, entry{key: t.given*count + k.of[t.role], answer: t.answer - firstEntity, count: amount},
			entry{key: t.answer*count + k.of[p.vocabulary.Reverse(t.role)], answer: t.given - firstEntity, count: amount})
	}
	predicted := newAnswerIndex(entries, (firstEntity+p.candidates.Len())*k.count, maxPostings)
	return func(q, _ graph.Value) sparseScores {
		found := predicted.lookUp(graph.Add(graph.Mul(column(q, firstTerm), index(k.count)), at(k.of, column(q, p.secondTerm()))))
		return sparseScores{&found.answer, logShares(graph.Scale(found.count, unit*shareFloor/floor))}
	}
}

// feature is a question, with the entities that answer it as places among the candidates.
type feature struct {
	given, role int32
	holders     []int32
}

func (p *pool) features() (features []feature) {
	places := map[[2]int32]int{}
	for row := range slices.Chunk(p.questions.Values, p.questions.Width) {
		key := [2]int32{row[firstTerm], row[p.secondTerm()]}
		if key[0] == triplets.Blank {
			continue
		}
		if _, known := places[key]; !known {
			places[key], features = len(features), append(features, feature{given: key[0], role: key[1]})
		}
		features[places[key]].holders = append(features[places[key]].holders, p.answer(row))
	}
	return features
}

// prediction says by how much an entity is expected to answer a question, beyond the least that is kept.
type prediction struct {
	given, role, answer int32
	value               float32
}

// The ridge penalty of the regression, and the least prediction that is kept.
const easeRidge, minPrediction = 20, 0.025

// predictFeatures returns the highest predictions of features for the entities that lack them. With X the matrix of
// entities by features, and P the inverse of XX' + ridge·I, the regression of a column x on all the others is
// x - ridge·Px / (1 - x'Px). So one inverse, of the size of the entities, serves every feature.
func predictFeatures(features []feature, entities int) (predictions []prediction) {
	const maxPredictions = maxTableSize / 4
	inverse := make([]float32, entities*entities)
	for _, f := range features {
		for _, a := range f.holders {
			for _, b := range f.holders {
				inverse[int(a)*entities+int(b)]++
			}
		}
	}
	for i := range entities {
		inverse[i*entities+i] += easeRidge
	}
	invert(inverse, entities)
	sums, least := make([]float32, entities), float32(minPrediction)
	cut := func() {
		slices.SortStableFunc(predictions, func(a, b prediction) int { return cmp.Compare(b.value, a.value) })
		predictions, least = predictions[:maxPredictions], predictions[maxPredictions].value
	}
	for _, f := range features {
		clear(sums)
		for _, holder := range f.holders {
			kernel.AddTo(sums, inverse[int(holder)*entities:][:entities])
		}
		left := float32(1)
		for _, holder := range f.holders {
			left, sums[holder] = left-sums[holder], 0
		}
		factor := -easeRidge / max(left, 1e-3)
		for place, sum := range sums {
			if sum*factor > least {
				predictions = append(predictions, prediction{f.given, f.role, int32(place) + firstEntity, sum * factor})
			}
		}
		if len(predictions) > 2*maxPredictions {
			cut()
		}
	}
	if len(predictions) > maxPredictions {
		cut()
	}
	for i := range predictions {
		predictions[i].value -= least
	}
	return slices.DeleteFunc(predictions, func(p prediction) bool { return p.value <= 0 })
}

// invert replaces a positive definite matrix of n rows with its inverse, by Gauss-Jordan elimination. It eliminates a
// block of rows at a time, so nearly all the work is in matrix products.
func invert(a []float32, n int) {
	const block = 64
	row := func(i int) []float32 { return a[i*n:][:n] }
	for first := 0; first < n; first += block {
		size := min(block, n-first)
		for i := first; i < first+size; i++ {
			pivot := row(i)[i]
			row(i)[i] = 1
			blas32.Scal(1/pivot, blas32.Vector{N: n, Inc: 1, Data: row(i)})
			for j := first; j < first+size; j++ {
				if factor := row(j)[i]; j != i {
					row(j)[i] = 0
					addScaled(row(j), float64(-factor), row(i))
				}
			}
		}
		if size == n {
			return
		}
		factors := make([]float32, n*size)
		for i := range n {
			if own := row(i)[first:][:size]; i < first || i >= first+size {
				kernel.Neg(factors[i*size:][:size], own)
				clear(own)
			}
		}
		kernel.NewProduct(kernel.Shape{M: n, N: n, K: size, Add: true}, 1).Run(0, a, factors, slices.Clone(a[first*n:][:size*n]), nil)
	}
}
