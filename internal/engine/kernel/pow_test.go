package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestPowMatchesTheStandardLibrary(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		var x, y, want []float32
		special := []float32{0, 1, -1, 2, -3, 0.5, nan, float32(math.Inf(1)), float32(math.Inf(-1))}
		for _, base := range special {
			for _, exponent := range special {
				x, y = append(x, base), append(y, exponent)
			}
		}
		for range 2000 {
			x, y = append(x, 10*r.Float32()), append(y, 6*r.Float32()-3)
		}
		for i := range x {
			want = append(want, float32(math.Pow(float64(x[i]), float64(y[i]))))
		}
		got := make([]float32, len(x))
		Pow(got, x, y)
		near(t, "Pow", got, want, 3e-6, 0)
	})
}
