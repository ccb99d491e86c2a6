package kernel

// The twins of the kernels that fill rows of dst, stride apart, from broadcast operands.

func (o Operand) at(r, c int) float32 { return o.Data[r*o.Row+c*o.Col] }

func pick(cond bool, a, b float32) float32 {
	if cond {
		return a
	}
	return b
}

// grid is small enough to be inlined along with f.
func grid(dst []float32, stride, rows, cols int, f func(r, c int) float32) {
	for r := range rows {
		for c := range cols {
			dst[r*stride+c] = f(r, c)
		}
	}
}

func addGo(dst []float32, stride, rows, cols int, a, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return a.at(r, c) + b.at(r, c) })
}

func subGo(dst []float32, stride, rows, cols int, a, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return a.at(r, c) - b.at(r, c) })
}

func mulGo(dst []float32, stride, rows, cols int, a, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return a.at(r, c) * b.at(r, c) })
}

func divGo(dst []float32, stride, rows, cols int, a, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return a.at(r, c) / b.at(r, c) })
}

func maximumGo(dst []float32, stride, rows, cols int, a, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return max(a.at(r, c), b.at(r, c)) })
}

func minimumGo(dst []float32, stride, rows, cols int, a, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return min(a.at(r, c), b.at(r, c)) })
}

func lessGo(dst []float32, stride, rows, cols int, a, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return pick(a.at(r, c) < b.at(r, c), 1, 0) })
}

func equalGo(dst []float32, stride, rows, cols int, a, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return pick(a.at(r, c) == b.at(r, c), 1, 0) })
}

func reluGradGo(dst []float32, stride, rows, cols int, a, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return pick(b.at(r, c) > 0, a.at(r, c), 0) })
}

func sigmoidGradGo(dst []float32, stride, rows, cols int, a, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return a.at(r, c) * b.at(r, c) * (1 - b.at(r, c)) })
}

func tanhGradGo(dst []float32, stride, rows, cols int, a, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return a.at(r, c) * (1 - float32(b.at(r, c)*b.at(r, c))) })
}

func firstGo(dst []float32, stride, rows, cols int, a Operand) {
	if a.Col == 0 {
		grid(dst, stride, rows, cols, a.at)
		return
	}
	for r := range rows {
		copy(dst[r*stride:][:cols], a.Data[r*a.Row:])
	}
}

func chooseGo(dst []float32, stride, rows, cols int, cond, a, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return pick(cond.at(r, c) != 0, a.at(r, c), b.at(r, c)) })
}

func normaliseGo(dst []float32, stride, rows, cols int, e, sum Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return flush(e.at(r, c)) / sum.at(r, c) })
}

func softmaxGradGo(dst []float32, stride, rows, cols int, grad, y, dot Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return y.at(r, c) * (grad.at(r, c) - dot.at(r, c)) })
}

func logSoftmaxGradGo(dst []float32, stride, rows, cols int, grad, y, sum Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 {
		p := flush(float32(flushedExp(float64(y.at(r, c)))))
		return grad.at(r, c) - float32(p*sum.at(r, c))
	})
}

func addOfProductGo(dst []float32, stride, rows, cols int, x, y, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return float32(x.at(r, c)*y.at(r, c)) + b.at(r, c) })
}

func sigmoidGradOfProductGo(dst []float32, stride, rows, cols int, x, y, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return x.at(r, c) * y.at(r, c) * b.at(r, c) * (1 - b.at(r, c)) })
}

func tanhGradOfProductGo(dst []float32, stride, rows, cols int, x, y, b Operand) {
	grid(dst, stride, rows, cols, func(r, c int) float32 { return x.at(r, c) * y.at(r, c) * (1 - float32(b.at(r, c)*b.at(r, c))) })
}
