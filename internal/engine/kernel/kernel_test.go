package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const ulp = 0x1p-23

var unaries = map[string]func(dst, x []float32){
	"Neg": Neg, "Abs": Abs, "Relu": Relu, "Sqrt": Sqrt, "Exp": Exp, "Log": Log,
	"Sigmoid": Sigmoid, "Tanh": Tanh, "Asinh": Asinh, "Softplus": Softplus, "Erf": Erf, "Sin": Sin, "Cos": Cos,
}

func TestUnaryMatchesItsTwin(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		x := slices.Clone(extremes)
		for range 20000 {
			x = append(x, math.Float32frombits(r.Uint32()), float32(r.NormFloat64()), 180*r.Float32()-90)
		}
		mem := &arena{t: t}
		for name, f := range unaries {
			got, want := make([]float32, len(x)), make([]float32, len(x))
			f(got, x)
			with(plain, func() { f(want, x) })
			near(t, name, got, want, float64(pick(name == "Tanh" || name == "Sigmoid" || name == "Erf", 5, 3))*ulp, 0)
			for _, n := range append(ragged, 0) {
				dst, inPlace := mem.blank(n), mem.clone(x[n:2*n])
				f(dst, inPlace)
				f(inPlace, inPlace)
				same(t, name, dst, got[n:2*n])
				same(t, name, inPlace, dst)
				mem.reset()
			}
		}
	})
}

func TestUnaryValues(t *testing.T) {
	eachSet(t, func(t *testing.T, _ *rand.Rand) {
		for name, want := range map[string][]float32{
			"Neg": {2, -0.25, nan}, "Abs": {2, 0.25, nan}, "Relu": {0, 0.25, nan}, "Sqrt": {nan, 0.5, nan},
			"Exp": {0.135335, 1.284025, nan}, "Log": {nan, -1.386294, nan}, "Sigmoid": {0.119203, 0.562177, nan},
			"Tanh": {-0.964028, 0.244919, nan}, "Asinh": {-1.443635, 0.247466, nan}, "Softplus": {0.126928, 0.825939, nan},
			"Erf": {-0.995322, 0.276326, nan}, "Sin": {-0.909297, 0.247404, nan}, "Cos": {-0.416147, 0.968912, nan},
		} {
			got := []float32{-2, 0.25, nan}
			unaries[name](got, got)
			near(t, name, got, want, 0, 1e-6)
		}
	})
}

func TestBinaryAndSelect(t *testing.T) {
	definitions := map[Op]func(a, b float32) float32{
		Add: func(a, b float32) float32 { return a + b }, Sub: func(a, b float32) float32 { return a - b },
		Mul: func(a, b float32) float32 { return a * b }, Div: func(a, b float32) float32 { return a / b },
		Max: func(a, b float32) float32 { return max(a, b) }, Min: func(a, b float32) float32 { return min(a, b) },
		Less:        func(a, b float32) float32 { return pick(a < b, 1, 0) },
		Equal:       func(a, b float32) float32 { return pick(a == b, 1, 0) },
		First:       func(a, _ float32) float32 { return a },
		ReluGrad:    func(a, b float32) float32 { return pick(b > 0, a, 0) },
		SigmoidGrad: func(a, b float32) float32 { return a * b * (1 - b) },
		TanhGrad:    func(a, b float32) float32 { return a * (1 - float32(b*b)) },
	}
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		mem := &arena{t: t}
		for range 600 {
			rows, cols := 1+r.IntN(20), ragged[r.IntN(len(ragged))]
			operand := func() Operand {
				o := Operand{Row: []int{0, 1, cols, cols + 3}[r.IntN(4)], Col: r.IntN(2)}
				o.Data = mem.clone(spiked(r, (rows-1)*o.Row+(cols-1)*o.Col+1))
				return o
			}
			cond, a, b := operand(), operand(), operand()
			dst, want := mem.blank(rows*cols), make([]float32, rows*cols)
			for op, f := range definitions {
				grid(want, cols, rows, cols, func(r, c int) float32 { return f(a.at(r, c), b.at(r, c)) })
				Binary(op, dst, rows, cols, a, b)
				same(t, op, dst, want)
				Binary(First, dst, rows, cols, a, Operand{})
				Binary(op, dst, rows, cols, dense(dst, cols), b)
				same(t, op, dst, want)
			}
			Relu(cond.Data, cond.Data)
			grid(want, cols, rows, cols, func(r, c int) float32 { return pick(cond.at(r, c) != 0, a.at(r, c), b.at(r, c)) })
			Select(dst, rows, cols, cond, a, b)
			same(t, "Select", dst, want)
			AddTo(dst, dst)
			each(want, want, func(v float64) float64 { return 2 * v })
			same(t, "AddTo", dst, want)
			mem.reset()
		}
	})
}

func TestTanhSaturates(t *testing.T) {
	eachSet(t, func(t *testing.T, _ *rand.Rand) {
		x := []float32{-100, 10, 0}
		Tanh(x, x)
		same(t, "Tanh", x, []float32{-1, 1, 0})
	})
}

func TestOfProductIsMulAndThenTheOp(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		mem := &arena{t: t}
		for _, n := range ragged {
			for _, op := range []Op{Add, SigmoidGrad, TanhGrad} {
				const rows = 9
				x, y := Operand{mem.clone(spiked(r, rows*n)), n, r.IntN(2)}, Operand{mem.clone(spiked(r, rows*n)), n * r.IntN(2), r.IntN(2)}
				b, want := mem.clone(spiked(r, rows*n)), make([]float32, rows*n)
				Binary(Mul, want, rows, n, x, y)
				Binary(op, want, rows, n, dense(want, n), dense(b, n))
				OfProduct(op, b, rows, n, x, y, b)
				same(t, fmt.Sprint("OfProduct ", op), b, want)
				mem.reset()
			}
		}
	})
}

func TestMoves(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		mem := &arena{t: t}
		for _, rows := range ragged {
			for _, cols := range ragged {
				x, want := mem.clone(spiked(r, rows*cols)), make([]float32, rows*cols)
				dst, what := mem.blank(rows*cols), fmt.Sprint(rows, "x", cols)
				Transpose(dst, x, rows, cols)
				grid(want, rows, cols, rows, func(r, c int) float32 { return x[c*cols+r] })
				same(t, "Transpose "+what, dst, want)

				picks := make([]int32, rows)
				for i := range picks {
					picks[i] = int32(r.IntN(rows+1) - 1)
				}
				GatherRows(dst, x, cols, picks)
				grid(want, cols, rows, cols, func(r, c int) float32 {
					return pick(picks[r] < 0, 0, x[max(int(picks[r]), 0)*cols+c])
				})
				same(t, "GatherRows "+what, dst, want)

				want = slices.Clone(dst)
				for i := range picks {
					picks[i] = max(picks[i], 0)
					for c := range cols {
						want[int(picks[i])*cols+c] += x[i*cols+c]
					}
				}
				ScatterRows(dst, x, cols, picks)
				same(t, "ScatterRows "+what, dst, want)

				stride := cols + r.IntN(3)
				dst = mem.blank((rows-1)*stride + cols)
				want = slices.Clone(dst)
				CopyRows(dst, stride, x, cols, rows, cols)
				grid(want, stride, rows, cols, dense(x, cols).at)
				same(t, "CopyRows "+what, dst, want)
				mem.reset()
			}
		}
	})
}

var optimisers = map[string]func(w, g, m, v []float32, u Update){
	"Adam":    Adam,
	"Adagrad": func(w, g, _, v []float32, u Update) { Adagrad(w, g, v, u) },
	"SGD":     func(w, g, m, _ []float32, u Update) { SGD(w, g, m, u) },
}

var update = Update{Rate: 0.1, GradScale: 0.5, Decay: 0.2, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8, Correct1: 2, Correct2: 4}

func TestOptimisers(t *testing.T) {
	// Worked out for w=1, g=4, m=1, v=5, and for a weight whose moments have all but died away.
	worked := map[string][]float32{
		"Adam":    {0.98 - 0.22/4.4676616, 0.98, 1.1, 0, 4.99, 0},
		"Adagrad": {0.98 - 0.2/3, 0.98, 1, 1e-31, 9, 0},
		"SGD":     {0.98 - 0.29, 0.98, 2.9, 0, 5, 1e-31},
	}
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		mem := &arena{t: t}
		for name, f := range optimisers {
			s := []float32{1, 1, 1, 1e-31, 5, 1e-31}
			f(s[:2], []float32{4, 0}, s[2:4], s[4:], update)
			near(t, name, s, worked[name], 1e-6, 0)
			for _, n := range ragged {
				w, g, m, v := random(r, n), mem.clone(spiked(r, n)), random(r, n), random(r, n)
				Abs(v, v)
				gotW, gotM, gotV := mem.clone(w), mem.clone(m), mem.clone(v)
				f(gotW, g, gotM, gotV, update)
				with(plain, func() { f(w, g, m, v, update) })
				near(t, name, slices.Concat(gotW, gotM, gotV), slices.Concat(w, m, v), 1e-6, 1e-6)
				mem.reset()
			}
		}
	})
}

func TestShortSlicesPanic(t *testing.T) {
	full := make([]float32, 12)
	short := make([]float32, 12)[:11]
	for name, call := range map[string]func(){
		"Exp":        func() { Exp(full, short) },
		"Binary dst": func() { Binary(Add, short, 3, 4, dense(full, 4), dense(full, 4)) },
		"Binary b":   func() { Binary(Add, full, 3, 4, dense(full, 4), dense(short, 4)) },
		"Binary Row": func() { Binary(Add, full, 3, 4, dense(full, -1), dense(full, 4)) },
		"Select":     func() { Select(full, 3, 4, dense(full, 4), dense(short, 4), dense(full, 4)) },
		"Softmax":    func() { Softmax(short, full, 4) },
		"Grad":       func() { SoftmaxGrad(full, short, full, 4) },
		"SumRows":    func() { SumRows(short, full, 1) },
		"ArgMaxRows": func() { ArgMaxRows(short, full, 1) },
		"SumColumns": func() { SumColumns(short, full, 12) },
		"Transpose":  func() { Transpose(short, full, 3, 4) },
		"CopyRows":   func() { CopyRows(full, 4, short, 4, 3, 4) },
		"GatherRows": func() { GatherRows(full, short, 4, []int32{2}) },
		"Adam":       func() { Adam(full, full, full, short, update) },
		"Product":    func() { NewProduct(Shape{M: 3, N: 4, K: 3}, 1).Run(0, full, full, short, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

func TestNothingAllocates(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		x, y, dst := random(r, 640), random(r, 640), make([]float32, 640)
		calls := elementCalls(dst, x, y, 40)
		p := NewProduct(Shape{M: 16, N: 16, K: 40, TransB: true}, 1)
		calls["Product"] = func() { p.Run(0, dst, x, y, y) }
		for name, call := range calls {
			if n := testing.AllocsPerRun(3, call); n > 0 {
				t.Errorf("%s allocates %v times", name, n)
			}
		}
	})
}

func TestChoiceOfInstructionSet(t *testing.T) {
	sets := supported()
	for _, set := range sets {
		if got := best(set.String()); got != set {
			t.Errorf("asked for %v, got %v", set, got)
		}
	}
	if got := best(""); got != slices.Max(sets) {
		t.Errorf("the default is %v, want the best of %v", got, sets)
	}
	t.Log("running on", Name())
}
