package kernel

import "slices"

// Transpose sets dst to the transpose of x, which has the given shape. They must not overlap.
func Transpose(dst, x []float32, rows, cols int) {
	if min(rows, cols) == 1 {
		CopyRows(dst, 0, x, 0, 1, rows*cols)
		return
	}
	TransposeRows(dst, rows, x, cols, rows, cols)
}

// TransposeRows is Transpose between matrices whose rows start a stride apart.
func TransposeRows(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	if rows == 0 || cols == 0 {
		return
	}
	needRows(dst, dstStride, cols, rows)
	needRows(src, srcStride, rows, cols)
	if rows < 4 || cols < 4 { // smaller than the vector kernels' block
		transposeGo(dst, dstStride, src, srcStride, rows, cols)
		return
	}
	transpose(dst, dstStride, src, srcStride, rows, cols)
}

func transposeGo(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	for r := range rows {
		for c, v := range src[r*srcStride:][:cols] {
			dst[c*dstStride+r] = v
		}
	}
}

// CopyRows copies rows of cols floats between matrices whose rows start a stride apart.
func CopyRows(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	if rows == 0 || cols == 0 {
		return
	}
	needRows(dst, dstStride, rows, cols)
	needRows(src, srcStride, rows, cols)
	if dstStride == cols && srcStride == cols {
		rows, cols = 1, rows*cols
	}
	first(dst, dstStride, rows, cols, dense(src, srcStride))
}

// GatherRows fills dst with the given rows of table. A negative row gives zeros.
func GatherRows(dst, table []float32, cols int, rows []int32) {
	if len(rows) == 0 || cols == 0 {
		return
	}
	needRows(dst, cols, len(rows), cols)
	need(table, (max(int(slices.Max(rows)), -1)+1)*cols)
	gather(dst, table, cols, rows)
}

func gatherGo(dst, table []float32, cols int, rows []int32) {
	for i, r := range rows {
		if r < 0 {
			clear(dst[i*cols:][:cols])
		} else {
			copy(dst[i*cols:][:cols], table[int(r)*cols:])
		}
	}
}

// ScatterRows adds each row of x to the given row of table. It adds one after another, so x may be rows of table.
func ScatterRows(table, x []float32, cols int, rows []int32) {
	if len(rows) == 0 || cols == 0 {
		return
	}
	needRows(x, cols, len(rows), cols)
	NewIndices(rows).need(0, len(table)/cols)
	scatter(table, x, cols, rows)
}

func scatterGo(table, x []float32, cols int, rows []int32) {
	for i, r := range rows {
		sums := table[int(r)*cols:][:cols]
		for c, v := range x[i*cols:][:cols] {
			sums[c] += v
		}
	}
}

// Claim is for memory that is about to be overwritten, and that another core may have read. Each plain store would
// wait until that core gave up its copy. The instruction with which Go clears memory does not, and between the dies
// of one processor it is four times as fast. It leaves zeros, or does nothing if the cache could not keep them.
func Claim(x []float32) {
	const cached = 1 << 17
	if len(x) <= cached {
		clear(x)
	}
}
