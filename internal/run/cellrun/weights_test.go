package cellrun

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/escell/escell/internal/numbers"
)

func TestResamplingRepeatsRowsByTheirWeights(t *testing.T) {
	if got, want := resample([]int32{0, 1, 3}, []float32{0.2, 0, 9, 0.6}), []int32{0, 3, 3, 3}; !slices.Equal(got, want) {
		t.Errorf("got the rows %v, want %v", got, want)
	}
	random, weights, total := rand.New(rand.NewPCG(1, 2)), make([]float32, 1000), 0.0
	for i := range weights {
		weights[i] = float32(math.Exp(3 * random.NormFloat64()))
		total += float64(weights[i])
	}
	drawn := resample(numbers.Span[int32](0, len(weights)), weights)
	for row, copies := range numbers.Groups(drawn, len(weights)) {
		if want := 4000 * float64(weights[row]) / total; math.Abs(float64(len(copies))-want) >= 1 {
			t.Errorf("row %d comes %d times, want %.2f", row, len(copies), want)
		}
	}
}
