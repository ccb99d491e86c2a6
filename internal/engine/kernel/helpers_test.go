package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var (
	inf = float32(math.Inf(1))
	nan = float32(math.NaN())
	// extremes are the values at which kernels change their behaviour.
	extremes = []float32{
		0, float32(math.Copysign(0, -1)), 1, -1, 0.5, -0.625, 1e-42, -1e-42, 1e-30, 1e-8, 20, -20, -85.9, -86.1,
		88.7, 88.8, -104, 1e19, 1e30, -1e30, math.MaxFloat32, -math.MaxFloat32, inf, -inf, nan,
	}
	// ragged sizes lie around the multiples of each vector width.
	ragged = []int{1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 40, 63, 64, 65, 100, 131}
)

// with runs f on the given instruction set.
func with(set isa, f func()) {
	defer func(old isa) { active = old }(active)
	active = set
	f()
}

// eachSet runs a test on the instruction set in use and all lesser ones.
func eachSet(t *testing.T, test func(t *testing.T, r *rand.Rand)) {
	for _, set := range supported() {
		if set <= active {
			t.Run(set.String(), func(t *testing.T) {
				with(set, func() { test(t, rand.New(rand.NewPCG(1, 2))) })
			})
		}
	}
}

func random(r *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(r.NormFloat64())
	}
	return x
}

// spiked is random with some extremes.
func spiked(r *rand.Rand, n int) []float32 {
	x := random(r, n)
	for range 1 + n/16 {
		x[r.IntN(n)] = extremes[r.IntN(len(extremes))]
	}
	return x
}

// arena hands out slices that end where unreadable memory begins, and have guard cells in front.
type arena struct {
	t      *testing.T
	pages  [][]float32
	guards [][]float32
}

const guard = -12345

// reset checks the guards and takes all slices back.
func (a *arena) reset() {
	a.t.Helper()
	for i, cells := range a.guards {
		if slices.ContainsFunc(cells, func(v float32) bool { return v != guard }) {
			a.t.Fatalf("the cells before slice %d were overwritten", i)
		}
	}
	a.guards = a.guards[:0]
}

// blank gives a slice full of guard values.
func (a *arena) blank(n int) []float32 {
	if len(a.guards) == len(a.pages) {
		a.pages = append(a.pages, fenced(a.t, 1<<20))
	}
	page := a.pages[len(a.guards)]
	x := page[len(page)-n-32:]
	for i := range x {
		x[i] = guard
	}
	a.guards = append(a.guards, x[:32])
	return x[32:]
}

func (a *arena) clone(x []float32) []float32 { return append(a.blank(len(x))[:0], x...) }

// near fails unless got is within relative*|want| + absolute of want, with NaN in the same places.
func near(t *testing.T, what any, got, want []float32, relative, absolute float64) {
	t.Helper()
	for i := range want {
		g, w := float64(got[i]), float64(want[i])
		if g == w || math.IsNaN(g) && math.IsNaN(w) {
			continue
		}
		if math.IsInf(w, 0) || !(math.Abs(g-w) <= relative*math.Abs(w)+absolute) {
			t.Fatalf("%+v: element %d of %d is %g, want %g", what, i, len(want), g, w)
		}
	}
}

func same(t *testing.T, what any, got, want []float32) {
	t.Helper()
	near(t, what, got, want, 0, 0)
}
