package knowledge

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestEachPredicateGetsItsOwnSlopeAndBias(t *testing.T) {
	random, lines := rand.New(rand.NewPCG(1, 1)), map[string][2]float64{"steep": {2, 0}, "flat": {0.5, 1}, "backwards": {-1, 0}}
	truth := func(predicate string, score float64) float64 {
		return 1 / (1 + math.Exp(-lines[predicate][0]*score-lines[predicate][1]))
	}
	var examples []labelledScores
	for i := range 9000 {
		predicate, score := []string{"steep", "flat", "backwards"}[i%3], 2*random.NormFloat64()
		examples = append(examples, labelledScores{predicate, [3]float32{float32(score)}, random.Float64() < truth(predicate, score), 1})
	}
	var c calibrationFit
	c.logisticFit = c.byPredicate(logisticFit{Weights: [3]float64{1}}, examples)
	for _, predicate := range []string{"steep", "flat"} {
		for _, score := range []float64{-2, -0.5, 1} {
			if got, want := c.of([3]float32{float32(score)}, predicate), truth(predicate, score); math.Abs(got-want) > 0.04 {
				t.Errorf("%s at %v: confidence %.3f; want %.3f", predicate, score, got, want)
			}
		}
	}
	for _, predicate := range []string{"backwards", "unheard of"} {
		if got := c.of([3]float32{1}, predicate); math.Abs(got-1/(1+math.Exp(-1))) > 1e-9 {
			t.Errorf("%s: confidence %v; want that of the common function", predicate, got)
		}
	}
}
