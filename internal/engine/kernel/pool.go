package kernel

import "math"

// The plans in this file are used like those of [Conv].

// offsets returns where each window's corner lies in a padded image, and where each tap lies from there.
func (w Window) offsets() (corners, taps []int) {
	for y := range w.Y.Places() {
		for x := range w.X.Places() {
			corners = append(corners, y*w.Y.Stride*w.line()+x*w.X.Stride*w.Channels)
		}
	}
	for tap := range w.Taps() {
		taps = append(taps, w.tap(tap))
	}
	return corners, taps
}

// MaxPool plans the largest value of each window and channel. The padding is never the largest.
func (w Window) MaxPool() func(y, x []float32) { return w.pool(maxPool, float32(math.Inf(-1))) }

// SumPool plans the sum of each window and channel.
func (w Window) SumPool() func(y, x []float32) { return w.pool(sumPool, 0) }

func (w Window) pool(run func(y, x []float32, cols int, corners, taps []int), padding float32) func(y, x []float32) {
	corners, taps := w.offsets()
	in, size := newFrame(w, padding), len(corners)*w.Channels
	return func(y, x []float32) {
		for n := range len(y) / size {
			run(nth(y, n, size), in.pad(x, n), w.Channels, corners, taps)
		}
	}
}

// MaxPoolGrad plans the gradient of MaxPool, which goes to the first tap that holds the maximum.
func (w Window) MaxPoolGrad() func(dst, grad, x, y []float32) {
	corners, taps := w.offsets()
	in, out, size := newFrame(w, float32(math.Inf(-1))), newFrame(w, 0), len(corners)*w.Channels
	return func(dst, grad, x, y []float32) {
		for n := range len(grad) / size {
			maxPoolGrad(out.blank(dst, n), nth(grad, n, size), in.pad(x, n), nth(y, n, size), w.Channels, corners, taps)
			out.crop(dst, n)
		}
	}
}

// SumPoolGrad plans the gradient of SumPool.
func (w Window) SumPoolGrad() func(dst, grad []float32) {
	corners, taps := w.offsets()
	out, size := newFrame(w, 0), len(corners)*w.Channels
	return func(dst, grad []float32) {
		for n := range len(grad) / size {
			sumPoolGrad(out.blank(dst, n), nth(grad, n, size), w.Channels, corners, taps)
			out.crop(dst, n)
		}
	}
}

func maxPoolGo(y, x []float32, cols int, corners, taps []int) {
	poolGo(y, x, cols, corners, taps, float32(math.Inf(-1)), func(a, b float32) float32 { return max(a, b) })
}

func sumPoolGo(y, x []float32, cols int, corners, taps []int) {
	poolGo(y, x, cols, corners, taps, 0, func(a, b float32) float32 { return a + b })
}

func poolGo(y, x []float32, cols int, corners, taps []int, start float32, join func(a, b float32) float32) {
	for i, corner := range corners {
		for c := range cols {
			v := start
			for _, tap := range taps {
				v = join(v, x[corner+tap+c])
			}
			y[i*cols+c] = v
		}
	}
}

func maxPoolGradGo(dst, grad, x, y []float32, cols int, corners, taps []int) {
	for i, corner := range corners {
		for c := range cols {
			for _, tap := range taps {
				if at := corner + tap + c; x[at] == y[i*cols+c] {
					dst[at] += grad[i*cols+c]
					break
				}
			}
		}
	}
}

func sumPoolGradGo(dst, grad []float32, cols int, corners, taps []int) {
	for i, corner := range corners {
		for _, tap := range taps {
			AddTo(dst[corner+tap:][:cols], grad[i*cols:])
		}
	}
}
