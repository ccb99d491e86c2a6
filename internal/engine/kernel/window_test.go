package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func randomWindow(r *rand.Rand) Window {
	axis := func() Axis {
		a := Axis{Taps: min(1+r.IntN(5), 3), Stride: 1 + r.IntN(3), Dilation: 1 + r.IntN(2)}
		a.Size, a.Before, a.After = a.Reach()+r.IntN(16), r.IntN(a.Taps), r.IntN(a.Taps)
		return a
	}
	return Window{axis(), axis(), ragged[r.IntN(12)]}
}

// eachTap visits, for some images, every tap of every window that lies inside its image.
func eachTap(w Window, images int, visit func(place, tap, pixel int)) {
	for place := range images * w.Places() {
		n, row, col := place/w.Places(), place/w.X.Places()%w.Y.Places(), place%w.X.Places()
		for tap := range w.Taps() {
			y, x := row*w.Y.Stride+tap/w.X.Taps*w.Y.Dilation-w.Y.Before, col*w.X.Stride+tap%w.X.Taps*w.X.Dilation-w.X.Before
			if y >= 0 && y < w.Y.Size && x >= 0 && x < w.X.Size {
				visit(place, tap, (n*w.Y.Size+y)*w.X.Size+x)
			}
		}
	}
}

func TestConvMatchesItsDefinition(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		a := &arena{t: t}
		for range 30 {
			const images = 2
			c := Conv{randomWindow(r), ragged[r.IntN(len(ragged)-1)]}
			x, w, bias, g := random(r, images*c.Floats()), random(r, c.weights()), random(r, c.Filters), random(r, images*c.result())
			y, dx, dw, turned := make([]float32, len(g)), make([]float32, len(x)), make([]float32, len(w)), make([]float32, len(w))
			for tap, size := 0, c.Channels*c.Filters; tap < c.Taps(); tap++ {
				Transpose(turned[tap*size:], w[tap*size:], c.Channels, c.Filters)
			}
			eachTap(c.Window, images, func(place, tap, pixel int) {
				for i := range c.Channels * c.Filters {
					in, weight, out := pixel*c.Channels+i/c.Filters, tap*c.Channels*c.Filters+i, place*c.Filters+i%c.Filters
					y[out], dx[in], dw[weight] = y[out]+x[in]*w[weight], dx[in]+g[out]*w[weight], dw[weight]+x[in]*g[out]
				}
			})
			for i := range y {
				y[i] = max(y[i]+bias[i%c.Filters], 0)
			}
			gotY, gotX, gotW := a.blank(len(y)), a.blank(len(x)), a.blank(len(w))
			c.Forward(true)(gotY, a.clone(x), a.clone(w), a.clone(bias))
			c.InputGrad()(gotX, a.clone(g), a.clone(turned))
			c.WeightGrad()(gotW, a.clone(x), a.clone(g))
			near(t, c, gotY, y, 1e-4, 2e-4)
			near(t, c, gotX, dx, 1e-4, 2e-4)
			near(t, c, gotW, dw, 1e-4, 2e-4)
			a.reset()
		}
	})
}

func TestPoolsMatchTheirDefinitions(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		a := &arena{t: t}
		for range 60 {
			const images = 2
			w := randomWindow(r)
			x, g := make([]float32, images*w.Floats()), random(r, images*w.Places()*w.Channels)
			for i := range x {
				x[i] = float32(r.IntN(5) - 6) // Many ties, and all below the zeros that padding might leak.
			}
			sums, largest, winner := make([]float32, len(g)), make([]float32, len(g)), map[int]int{}
			spread, routed := make([]float32, len(x)), make([]float32, len(x))
			eachTap(w, images, func(place, _, pixel int) {
				for c := range w.Channels {
					in, out := pixel*w.Channels+c, place*w.Channels+c
					if _, any := winner[out]; !any || x[in] > largest[out] {
						winner[out], largest[out] = in, x[in]
					}
					sums[out], spread[in] = sums[out]+x[in], spread[in]+g[out]
				}
			})
			for out, in := range winner {
				routed[in] += g[out]
			}
			y, dx := a.blank(len(g)), a.blank(len(x))
			w.SumPool()(y, a.clone(x))
			same(t, w, y, sums)
			w.SumPoolGrad()(dx, a.clone(g))
			near(t, w, dx, spread, 0, 1e-5)
			w.MaxPool()(y, a.clone(x))
			same(t, w, y, largest)
			w.MaxPoolGrad()(dx, a.clone(g), a.clone(x), y)
			near(t, w, dx, routed, 0, 1e-5)
			a.reset()
		}
	})
}

func TestWinogradMatchesTheDirectSum(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		a := &arena{t: t}
		for i := range 20 {
			axis := func() Axis { return Axis{3 + r.IntN(20), 3, 1, 1, r.IntN(3), r.IntN(3)} }
			c := Conv{Window{axis(), axis(), ragged[r.IntN(15)]}, ragged[r.IntN(18)]}
			x, w, bias := random(r, 2*c.Floats()), random(r, c.weights()), random(r, c.Filters*(i%2))
			mixed := reference(Shape{Batch: 1, M: WinogradSide * WinogradSide, K: 9, N: c.Channels * c.Filters}, WinogradMix(), w, nil)
			got, want := a.blank(2*c.result()), make([]float32, 2*c.result())
			c.Winograd(i%3 == 0)(got, a.clone(x), a.clone(mixed), a.clone(bias))
			c.Forward(i%3 == 0)(want, x, w, bias)
			near(t, c, got, want, 0, 1e-5*math.Sqrt(float64(c.Taps()*c.Channels))) // The root is the size of a result.
			a.reset()
		}
	})
}

func TestPooledWeightGradMatchesTheFullGradient(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		a := &arena{t: t}
		for range 30 {
			const images = 2
			axis := func() Axis {
				return Axis{12 + r.IntN(6), pooledSide, 1 + r.IntN(2), 1 + r.IntN(2), r.IntN(2), r.IntN(2)}
			}
			c := Conv{Window{axis(), axis(), ragged[r.IntN(15)]}, ragged[r.IntN(12)]}
			over := func(a Axis) Axis {
				return Axis{Size: a.Places(), Taps: 1 + r.IntN(3), Stride: 2 + r.IntN(2), Dilation: 1}
			}
			pool := Window{over(c.Y), over(c.X), c.Filters}
			x, y, g := random(r, images*c.Floats()), make([]float32, images*c.result()), random(r, images*pool.Places()*c.Filters)
			for i := range y {
				y[i] = float32(r.IntN(4)) // many ties
			}
			pooled, full, want, got := make([]float32, len(g)), make([]float32, len(y)), make([]float32, c.weights()), a.blank(c.weights())
			pool.MaxPool()(pooled, y)
			pool.MaxPoolGrad()(full, g, y, pooled)
			c.WeightGrad()(want, x, full)
			c.PooledWeightGrad(pool)(got, a.clone(x), a.clone(y), a.clone(pooled), a.clone(g))
			near(t, c, got, want, 1e-4, 1e-4)
			a.reset()
		}
	})
}
