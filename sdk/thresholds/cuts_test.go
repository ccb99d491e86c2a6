package thresholds

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestFitsMatchTheFormula(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range [][2]int{{2, 1}, {3, 2}, {5, binCount + 1}, {60, 27}} {
		classes, n := size[0], size[1]
		lefts, total := make([]float32, n*2*classes), make([]float32, 2*classes)
		for i := range lefts {
			lefts[i], total[i%len(total)] = 9*random.Float32(), 9*random.Float32()
		}
		c := newCuts(classes, 2*classes)
		for cut, got := range c.fits(lefts, total) {
			var want float64
			for i := 0; i < len(total); i += 2 {
				g, h := float64(lefts[cut*len(total)+i]), float64(lefts[cut*len(total)+i+1])
				want += g*g/(h+ridge) + math.Pow(float64(total[i])-g, 2)/(max(float64(total[i+1])-h, 0)+ridge)
			}
			if math.Abs(float64(got)-want) > 1e-5*want {
				t.Fatalf("%d classes, cut %d of %d: the fit is %v, want %v", classes, cut, n, got, want)
			}
		}
	}
}
