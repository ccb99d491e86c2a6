package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func pack(mem *arena, p Panels, x []float32) []float32 {
	panels := mem.blank(p.Count() * p.Floats())
	p.Pack(panels, mem.clone(x), 0, p.Count())
	return panels
}

func runPaired(mem *arena, s Shape, parts int, c, a, b, bias []float32) []float32 {
	c, a, b = mem.clone(c), pack(mem, Panels{s.M, s.K, !s.TransA}, a), pack(mem, Panels{s.N, s.K, s.TransB}, b)
	parts, run := s.Paired(parts)
	for part := range parts {
		run(part, c, a, b, mem.clone(bias))
	}
	return c
}

func TestPairedProductOnRaggedShapes(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		mem := &arena{t: t}
		size := func() int { return ragged[r.IntN(len(ragged))] }
		for i := range 64 {
			s := Shape{Batch: 1, M: size(), N: size(), K: size(), TransA: i&1 > 0, TransB: i&2 > 0, Relu: i&12 == 4, Add: i&8 > 0}
			if i == 0 {
				s.M, s.N, s.K = 150, 33, 1000 // in several blocks
			}
			a, b, c := random(r, s.M*s.K), random(r, s.K*s.N), random(r, s.M*s.N)
			var bias []float32
			if i&16 > 0 {
				bias = random(r, s.N)
			}
			if i&32 > 0 {
				a[r.IntN(len(a))] = nan
			}
			got, want := runPaired(mem, s, 1, c, a, b, bias), reference(s, a, b, bias)
			if s.Add {
				AddTo(want, c)
			}
			near(t, s, got, want, 1e-6, 1e-6*float64(s.K+20))
			same(t, s, runPaired(mem, s, 3, c, a, b, bias), got)
			mem.reset()
		}
	})
}

// Rows and columns differ in size by 24 orders of magnitude, some have one sign or an outlier, and some are zeros.
func TestPairedProductKeepsItsErrorBound(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		mem := &arena{t: t}
		for _, k := range []int{32, 256, 2048} {
			lines := func(count int) (all []float32, lengths []float64) {
				for i := range count {
					line, scale := random(r, k), math.Pow(10, 24*r.Float64()-12)*float64(min(i, 1))
					if line[r.IntN(k)] *= float32(1 + i%2*1000); i%3 == 0 {
						Abs(line, line)
					}
					lengths = append(lengths, scale*math.Sqrt(float64(SumSquares(line))))
					each(line, line, func(x float64) float64 { return x * scale })
					all = slices.Concat(all, line)
				}
				return all, lengths
			}
			s := Shape{Batch: 1, M: 40, N: 40, K: k, TransB: true}
			a, rows := lines(s.M)
			b, cols := lines(s.N)
			want, worst := reference(s, a, b, nil), 0.0
			for i, got := range runPaired(mem, s, 1, want, a, b, nil) {
				wrong, scale := math.Abs(float64(got-want[i])), rows[i/s.N]*cols[i%s.N]
				if worst = max(worst, wrong/max(scale, 1e-300)); !(wrong <= 3e-6*scale) {
					t.Fatalf("k=%d: element %d is %g, want %g; its lines' lengths multiply to %g", k, i, got, want[i], scale)
				}
			}
			t.Logf("k=%d: the worst error is %.2g of the lengths' product", k, worst)
			mem.reset()
		}
	})
}
