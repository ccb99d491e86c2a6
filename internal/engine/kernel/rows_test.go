package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// rowKernels take x and y of one shape. Width is the length of an output row.
var rowKernels = []struct {
	name  string
	f     func(dst, x, y []float32, cols int)
	width func(cols int) int
}{
	{"Softmax", oneInput(Softmax), asWide}, {"LogSoftmax", oneInput(LogSoftmax), asWide},
	{"SoftmaxGrad", SoftmaxGrad, asWide}, {"LogSoftmaxGrad", LogSoftmaxGrad, asWide},
	{"SumRows", oneInput(SumRows), single}, {"MaxRows", oneInput(MaxRows), single},
	{"ArgMaxRows", oneInput(ArgMaxRows), single}, {"DotRows", DotRows, single},
}

func oneInput(f func(dst, x []float32, cols int)) func(dst, x, y []float32, cols int) {
	return func(dst, x, _ []float32, cols int) { f(dst, x, cols) }
}

func asWide(cols int) int { return cols }
func single(int) int      { return 1 }

// matrices calls f on ragged shapes, with a few special values in x.
func matrices(t *testing.T, r *rand.Rand, f func(mem *arena, x []float32, rows, cols int)) {
	mem := &arena{t: t}
	try := func(rows, cols int) {
		x := mem.clone(random(r, rows*cols))
		for range rows / 2 {
			x[r.IntN(len(x))] = []float32{nan, inf, -inf, -inf, 1e30, -200, 5, 5}[r.IntN(8)]
		}
		f(mem, x, rows, cols)
		mem.reset()
	}
	for _, cols := range ragged {
		for _, rows := range []int{1, 3, 4, 9, 70} {
			try(rows, cols)
		}
	}
	try(5, 5003)
}

func TestRowKernelsMatchTheirTwins(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		matrices(t, r, func(mem *arena, x []float32, rows, cols int) {
			y := mem.clone(random(r, len(x)))
			Tanh(y, y)
			for _, k := range rowKernels {
				what, width := fmt.Sprint(k.name, " ", rows, "x", cols), k.width(cols)
				got, want := mem.blank(rows*width), make([]float32, rows*width)
				k.f(got, x, y, cols)
				with(plain, func() { k.f(want, x, y, cols) })
				absolute := 1e-6 * float64(cols)
				switch k.name {
				case "Softmax", "MaxRows":
					absolute = 0
				case "SoftmaxGrad", "LogSoftmaxGrad":
					absolute += 1e-4 // large terms cancel
				}
				near(t, what, got, want, 1e-5, absolute)

				row := r.IntN(rows)
				alone := mem.clone(x[row*cols:][:cols])
				dst := alone
				if width != cols || cols == 1 {
					dst = mem.blank(width)
				}
				k.f(dst, alone, y[row*cols:][:cols], cols)
				same(t, what+" alone", dst, got[row*width:][:width])
			}
		})
	})
}

func TestColumnsAndSquares(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		matrices(t, r, func(mem *arena, x []float32, rows, cols int) {
			turned, got, want := make([]float32, len(x)), mem.blank(cols), make([]float32, cols)
			Transpose(turned, x, rows, cols)
			SumColumns(got, x, cols)
			with(plain, func() { SumRows(want, turned, rows) })
			near(t, "SumColumns", got, want, 1e-5, 1e-5)
			y, turnedY := mem.clone(random(r, len(x))), make([]float32, len(x))
			Transpose(turnedY, y, rows, cols)
			DotColumns(got, x, y, cols)
			with(plain, func() { DotRows(want, turned, turnedY, rows) })
			near(t, "DotColumns", got, want, 1e-5, 1e-5)
			MaxColumns(got, x, cols)
			with(plain, func() { MaxRows(want, turned, rows) })
			same(t, "MaxColumns", got, want)
			for _, x := range [][]float32{x, mem.clone(random(r, len(x)))} {
				near(t, "SumSquares", []float32{SumSquares(x)}, []float32{dot(x, x)}, 1e-5, 0)
			}
		})
	})
}

func TestRowValues(t *testing.T) {
	x := []float32{1000, -inf, 1001, 2, 7, 7, nan, -1, -3, nan, nan, nan, 0, -80, -inf}
	grad, y := []float32{1, 2, 4}, []float32{0.5, 0.25, 0.25}
	eachSet(t, func(t *testing.T, _ *rand.Rand) {
		got := make([]float32, len(x))
		ArgMaxRows(got, x, 3)
		same(t, "ArgMaxRows", got, []float32{2, 1, 1, 0, 0})
		MaxRows(got, x, 3)
		same(t, "MaxRows", got, []float32{1001, 7, nan, nan, 0})
		Softmax(got, x, 3)
		near(t, "Softmax", got, []float32{
			0.268941, 0, 0.731059, 0.00335766, 0.498321, 0.498321, nan, nan, nan, nan, nan, nan, 1, 0, 0,
		}, 1e-5, 0)
		LogSoftmax(got, x, 3)
		near(t, "LogSoftmax", got, []float32{-1.313262, -inf, -0.313262}, 1e-5, 0)
		SoftmaxGrad(got, grad, y, 3)
		same(t, "SoftmaxGrad", got, []float32{-0.5, 0, 0.5})
		Log(got[:3], y)
		LogSoftmaxGrad(got, grad, got[:3], 3)
		near(t, "LogSoftmaxGrad", got, []float32{-2.5, 0.25, 2.25}, 1e-5, 0)
	})
}

func TestCount(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		mem := &arena{t: t}
		for _, n := range append(ragged, 0) {
			x, want := mem.blank(n), [4]int{}
			for i := range x {
				kind := r.IntN(4)
				x[i] = []float32{0.5, 0, -inf, nan}[kind]
				want[kind]++
			}
			if above, level, below := Count(x, 0); [3]int{above, level, below} != [3]int(want[:3]) {
				t.Errorf("Count(%v, 0) = %d, %d, %d; want %v", x, above, level, below, want[:3])
			}
			mem.reset()
		}
	})
}
