package kernel

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

// reference computes a product by its definition, in float64.
func reference(s Shape, a, b, bias []float32) []float32 {
	aRow, aK, bK, bCol := s.K, 1, s.N, 1
	if s.TransA {
		aRow, aK = 1, s.M
	}
	if s.TransB {
		bK, bCol = 1, s.K
	}
	c := make([]float32, s.Batch*s.M*s.N)
	for at := range c {
		n, i, j := at/(s.M*s.N), at/s.N%s.M, at%s.N
		var sum float64
		for k := range s.K {
			sum += float64(a[n*s.M*s.K+i*aRow+k*aK]) * float64(b[n*s.K*s.N+k*bK+j*bCol])
		}
		if bias != nil {
			sum += float64(bias[j])
		}
		if s.Relu {
			sum = max(sum, 0)
		}
		c[at] = float32(sum)
	}
	return c
}

func runAll(p *Product, c, a, b, bias []float32) {
	var parts sync.WaitGroup
	for part := range p.Parts() {
		parts.Go(func() { p.Run(part, c, a, b, bias) })
	}
	parts.Wait()
}

// checkProduct tries a shape whole and in parts, twice, since a second run may reuse packing.
func checkProduct(t *testing.T, r *rand.Rand, mem *arena, s Shape) {
	t.Helper()
	defer mem.reset()
	s.Relu, s.ConstB = r.IntN(2) == 0, r.IntN(3) == 0
	parts := 2 + r.IntN(3)
	whole, split := NewProduct(s, 1), NewProduct(s, parts)
	if whole.Parts() != 1 || split.Parts() > parts {
		t.Fatalf("%+v: %d and %d parts, want 1 and at most %d", s, whole.Parts(), split.Parts(), parts)
	}
	a, b := mem.clone(random(r, s.Batch*s.M*s.K)), mem.clone(random(r, s.Batch*s.K*s.N))
	var bias []float32
	for range 2 {
		c, inParts := mem.blank(s.Batch*s.M*s.N), mem.blank(s.Batch*s.M*s.N)
		runAll(whole, c, a, b, bias)
		runAll(split, inParts, a, b, bias)
		near(t, s, c, reference(s, a, b, bias), 1e-5, 1e-6*float64(s.K))
		same(t, s, inParts, c)
		bias = mem.clone(random(r, s.N))
		if len(a) > 0 {
			a[r.IntN(len(a))] = []float32{nan, inf, 3}[r.IntN(3)]
		}
		if !s.ConstB {
			slices.Reverse(b)
		}
	}
}

func TestEveryTile(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		mem := &arena{t: t}
		for m := range 14 {
			for _, n := range append(ragged, 0, 48) {
				checkProduct(t, r, mem, Shape{Batch: 1 + r.IntN(2), M: m, N: n, K: r.IntN(7)})
			}
		}
	})
}

func TestProductOnRaggedShapes(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		mem := &arena{t: t}
		size := func() int { return ragged[r.IntN(1+r.IntN(len(ragged)))] }
		for i := range 600 {
			checkProduct(t, r, mem, Shape{Batch: 1 + i%3, M: size(), N: size(), K: size(), TransA: i&4 > 0, TransB: i&8 > 0})
		}
	})
}

func TestProductInBlocksAndParts(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		mem := &arena{t: t}
		for _, d := range [][4]int{
			{1, 50, 530, 70}, {1, 401, 9, 128}, {1, 3, 260, 601}, {1, 700, 300, 1}, {2, 700, 300, 1}, {1, 210, 300, 5},
			{2, 100, 300, 5}, {40, 9, 30, 20}, {2, 300, 30, 17}, {1, 1, 700, 20}, {3, 2, 600, 7}, {1, 49, 20, 523},
			{1, 20, 7001, 1}, {9, 47, 480, 1},
		} {
			for i := range 4 {
				checkProduct(t, r, mem, Shape{Batch: d[0], M: d[1], K: d[2], N: d[3], TransA: i&1 > 0, TransB: i&2 > 0})
			}
		}
	})
}

func TestProductGivesARowTheSameBitsAlone(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		for _, n := range ragged {
			for _, k := range []int{1, 5, 28, 64, 300} {
				s := Shape{M: 53, N: n, K: k, TransB: r.IntN(2) == 0}
				s.ConstB = s.TransB || r.IntN(2) == 0
				a, b, bias := random(r, s.M*k), random(r, k*n), random(r, n)
				all, alone := make([]float32, s.M*n), make([]float32, n)
				NewProduct(s, 1).Run(0, all, a, b, bias)
				row := r.IntN(s.M)
				s.M = 1
				NewProduct(s, 1).Run(0, alone, a[row*k:], b, bias)
				same(t, s, alone, all[row*n:][:n])
			}
		}
	})
}
