package kernel

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// BenchmarkProduct times the products of real models, named MxKxN, each with the two products
// that give its gradients.
func BenchmarkProduct(b *testing.B) {
	for _, s := range []Shape{
		{M: 160, K: 28, N: 15}, {M: 20, K: 5, N: 480}, {M: 1, K: 20, N: 480}, {M: 480, K: 20, N: 1},
		{M: 32, K: 15, N: 100}, {M: 32, K: 100, N: 15}, {Batch: 32, M: 5, K: 15, N: 1},
		{M: 256, K: 28, N: 64}, {M: 256, K: 64, N: 40}, {M: 256, K: 64, N: 5}, {M: 256, K: 32, N: 256, TransB: true},
		{M: 256, K: 56, N: 256}, {M: 256, K: 256, N: 256}, {M: 256, K: 256, N: 100}, {M: 1, K: 28, N: 64},
		{M: 256, K: 700, N: 64}, {M: 512, K: 200, N: 40000, TransB: true}, {M: 64, K: 64, N: 256},
		{M: 64, K: 256, N: 40000, ConstB: true},
		{M: 16384, K: 45, N: 16}, {M: 16, K: 45, N: 16384}, {M: 4096, K: 144, N: 32},
	} {
		s.Batch = max(s.Batch, 1)
		name := fmt.Sprintf("%dx%dx%d", s.M, s.K, s.N)
		b.Run(name+"/C", timeProduct(s))
		b.Run(name+"/dA", timeProduct(Shape{Batch: s.Batch, M: s.M, K: s.N, N: s.K, TransB: !s.TransB}))
		b.Run(name+"/dB", timeProduct(Shape{Batch: s.Batch, M: s.K, K: s.M, N: s.N, TransA: true}))
	}
}

func filled(n int) []float32 {
	x := aligned(n)
	Normal(x, rand.Uint64(), 0)
	return x
}

func timeProduct(s Shape) func(*testing.B) {
	return func(b *testing.B) {
		p := NewProduct(s, 1)
		c, left, right := filled(s.Batch*s.M*s.N), filled(s.Batch*s.M*s.K), filled(s.Batch*s.K*s.N)
		for b.Loop() {
			p.Run(0, c, left, right, nil)
		}
		b.ReportMetric(2*float64(s.Batch*s.M*s.N*s.K)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
	}
}

// elementCalls holds a call of each kernel but the product, on matrices of the given width.
func elementCalls(dst, x, y []float32, cols int) map[string]func() {
	rows := len(x) / cols
	picks, m, v := make([]int32, rows), aligned(len(x)), aligned(len(x))
	calls := map[string]func(){
		"Add":           func() { Binary(Add, dst, rows, cols, dense(x, cols), dense(y, cols)) },
		"AddRow":        func() { Binary(Add, dst, rows, cols, dense(x, cols), dense(y, 0)) },
		"AddRowInPlace": func() { Binary(Add, dst, rows, cols, dense(dst, cols), dense(y, 0)) },
		"Select":        func() { Select(dst, rows, cols, column(x), dense(x, cols), dense(y, cols)) },
		"SumColumns":    func() { SumColumns(dst, x, cols) },
		"MaxColumns":    func() { MaxColumns(dst, x, cols) },
		"SumSquares":    func() { dst[0] = SumSquares(x) },
		"Transpose":     func() { Transpose(dst, x, rows, cols) },
		"GatherRows":    func() { GatherRows(dst, x, cols, picks) },
	}
	for name, f := range unaries {
		calls[name] = func() { f(dst, x) }
	}
	for name, f := range noises {
		calls[name] = func() { f(dst, 1, 0) }
	}
	for name, f := range optimisers {
		calls[name] = func() { f(dst, x, m, v, update) }
	}
	for _, k := range rowKernels {
		calls[k.name] = func() { k.f(dst, x, y, cols) }
	}
	return calls
}

// BenchmarkElements times the other kernels on 3,200 floats, in rows of several widths.
func BenchmarkElements(b *testing.B) {
	const n = 3200
	for _, cols := range []int{5, 40, 100} {
		calls := elementCalls(filled(n), filled(n), filled(n), cols)
		for _, name := range slices.Sorted(maps.Keys(calls)) {
			if cols != 100 && (unaries[name] != nil || noises[name] != nil || optimisers[name] != nil) {
				continue // they know nothing of rows
			}
			b.Run(fmt.Sprint(name, "/", cols), func(b *testing.B) {
				call := calls[name]
				for b.Loop() {
					call()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/n, "ns/element")
			})
		}
	}
}
