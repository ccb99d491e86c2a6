package kernel

// rowJob asks for one value from each row of count dense matrices. The values are stored back
// to back. All sizes are at least one.
type rowJob struct {
	count, rows, cols int
	xStep, yStep      int // from one matrix to the next
}

// rowsOf describes x as one matrix, and reports whether it holds anything.
func rowsOf(x []float32, cols int) (rowJob, bool) {
	if len(x) == 0 {
		return rowJob{}, false
	}
	if cols < 1 || len(x)%cols != 0 {
		panic("kernel: a slice is not a whole number of rows")
	}
	return rowJob{count: 1, rows: len(x) / cols, cols: cols}, true
}

// SumRows sets dst to the sum of each row of x.
func SumRows(dst, x []float32, cols int) {
	if j, ok := rowsOf(x, cols); ok {
		need(dst, j.rows)
		sumRows(&j, dst, x, nil)
	}
}

// MaxRows sets dst to the largest value in each row of x, or NaN if the row has one.
func MaxRows(dst, x []float32, cols int) {
	if j, ok := rowsOf(x, cols); ok {
		need(dst, j.rows)
		maxRows(&j, dst, x, nil)
	}
}

// ArgMaxRows sets dst to the column of the first largest value in each row of x. It passes over
// NaN, and gives 0 for a row that has nothing else.
func ArgMaxRows(dst, x []float32, cols int) {
	for b := blocksOf(x, cols); b.next(); {
		need(dst, b.first+b.rows)
		out := dst[b.first:][:b.rows]
		peakRows(&b.rowJob, out, b.of(x), nil)
		findRows(&b.rowJob, out, b.of(x), out)
	}
}

// SumColumns sets dst to the sum of each column of x.
func SumColumns(dst, x []float32, cols int) {
	need(dst, cols)
	clear(dst[:cols])
	switch j, ok := rowsOf(x, cols); {
	case ok && cols == 1:
		SumRows(dst, x, len(x))
	case ok:
		sumColumns(dst[:cols], x, j.rows)
	}
}

// DotRows sets dst to the dot product of each row of x with the same row of y.
func DotRows(dst, x, y []float32, cols int) {
	if j, ok := rowsOf(x, cols); ok {
		need(dst, j.rows)
		need(y, len(x))
		dotRows(&j, dst, x, y)
	}
}

// DotColumns is DotRows for columns.
func DotColumns(dst, x, y []float32, cols int) {
	need(dst, cols)
	need(y, len(x))
	clear(dst[:cols])
	if j, ok := rowsOf(x, cols); ok {
		dotColumns(dst[:cols], x, y, j.rows)
	}
}

// MaxColumns sets dst to the largest value in each column of x, or NaN if the column has one.
func MaxColumns(dst, x []float32, cols int) {
	if j, ok := rowsOf(x, cols); ok {
		need(dst, cols)
		copy(dst[:cols], x)
		maxColumns(dst[:cols], x, j.rows)
	}
}

// SumSquares is the sum of the squares of x.
func SumSquares(x []float32) float32 {
	// Four rows at a time keep the multipliers busy, and short rows keep the rounding small.
	var total float64
	for len(x) >= 64 {
		var sums [4]float32
		cols := min(len(x)/4&^15, 4096)
		dotRows(&rowJob{count: 1, rows: 4, cols: cols}, sums[:], x, x)
		total += float64(sums[0]+sums[1]) + float64(sums[2]+sums[3])
		x = x[4*cols:]
	}
	var rest [1]float32
	if len(x) > 0 {
		dotRows(&rowJob{count: 1, rows: 1, cols: len(x)}, rest[:], x, x)
	}
	return float32(total + float64(rest[0]))
}

// Count returns how many values of x are above the bar, level with it and below it. NaN is none of these.
func Count(x []float32, bar float32) (above, level, below int) {
	var tallies [3 * countLanes]int32
	if len(x) > 0 {
		count(tallies[:], x, bar)
	}
	for lane := range countLanes {
		above, level, below = above+int(tallies[lane]), level+int(tallies[countLanes+lane]), below+int(tallies[2*countLanes+lane])
	}
	return above, level, below
}

const countLanes = 16
