package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortAgreesWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	special := []float32{0, 1, -1, float32(math.Inf(1)), float32(math.Inf(-1)), math.SmallestNonzeroFloat32}
	for _, n := range []int{0, 1, 99, 100, 500, 3000} {
		x := make([]float32, n)
		for i := range x {
			if x[i] = float32(r.NormFloat64() * math.Exp(10*r.NormFloat64())); i%5 == 0 {
				x[i] = special[r.IntN(len(special))]
			}
		}
		want := slices.Sorted(slices.Values(x))
		if Sort(x, make([]float32, 500)); !slices.Equal(x, want) {
			t.Errorf("%d numbers are sorted as %v, want %v", n, x, want)
		}
	}
}
