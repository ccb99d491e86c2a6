package kernel

// Softmax and its relatives make several passes of simple kernels over a block of rows that fits
// the first-level cache. The costly pass, the exponential, then runs on full vectors however
// narrow the rows are.
const (
	blockRows   = 64
	blockFloats = 4096
)

// blocks steps through a matrix. Its rowJob is the current block, which starts at row first.
type blocks struct {
	rowJob
	first, total, height int
}

func blocksOf(x []float32, cols int) blocks {
	j, ok := rowsOf(x, cols)
	if !ok {
		return blocks{}
	}
	height := min(max(blockFloats/cols&^3, 4), blockRows)
	return blocks{rowJob: rowJob{count: 1, cols: cols}, total: j.rows, height: height}
}

func (b *blocks) next() bool {
	b.first += b.rows
	b.rows = min(b.height, b.total-b.first)
	return b.rows > 0
}

// of is the current block of a matrix.
func (b *blocks) of(x []float32) []float32 {
	need(x, b.total*b.cols)
	return x[b.first*b.cols:][:b.rows*b.cols]
}

// centre subtracts each row's peak, so that no power overflows.
func (b *blocks) centre(dst, x, scratch []float32) {
	peakRows(&b.rowJob, scratch, x, nil)
	sub(dst, b.cols, b.rows, b.cols, dense(x, b.cols), column(scratch))
}

// Softmax sets dst, which may be x, to the softmax of each row. Entries of -Inf give 0, as do those
// below 1e-30 of the row's largest.
func Softmax(dst, x []float32, cols int) {
	var values [blockRows]float32
	for b := blocksOf(x, cols); b.next(); {
		out := b.of(dst)
		b.centre(out, b.of(x), values[:])
		exp(out, out)
		sumRows(&b.rowJob, values[:], out, nil)
		normalise(out, cols, b.rows, cols, dense(out, cols), column(values[:]))
	}
}

// LogSoftmax sets dst, which may be x, to the logarithm of the softmax of each row.
func LogSoftmax(dst, x []float32, cols int) {
	var values [blockRows]float32
	for b := blocksOf(x, cols); b.next(); {
		out, sums := b.of(dst), values[:b.rows]
		b.centre(out, b.of(x), values[:])
		sumExpRows(&b.rowJob, sums, out, nil)
		log(sums, sums)
		sub(out, cols, b.rows, cols, dense(out, cols), column(sums))
	}
}

// SoftmaxGrad sets dst to the gradient at the input of Softmax, given its output y and the
// gradient there. Dst may be grad or y.
func SoftmaxGrad(dst, grad, y []float32, cols int) {
	var dots [blockRows]float32
	for b := blocksOf(y, cols); b.next(); {
		grad, y := b.of(grad), b.of(y)
		dotRows(&b.rowJob, dots[:], grad, y)
		softmaxGrad(b.of(dst), cols, b.rows, cols, dense(grad, cols), dense(y, cols), column(dots[:]))
	}
}

// LogSoftmaxGrad is SoftmaxGrad for LogSoftmax.
func LogSoftmaxGrad(dst, grad, y []float32, cols int) {
	var sums [blockRows]float32
	for b := blocksOf(y, cols); b.next(); {
		grad, y := b.of(grad), b.of(y)
		sumRows(&b.rowJob, sums[:], grad, nil)
		logSoftmaxGrad(b.of(dst), cols, b.rows, cols, dense(grad, cols), dense(y, cols), column(sums[:]))
	}
}
