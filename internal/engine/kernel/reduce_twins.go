package kernel

import (
	"math"
	"slices"
)

// eachRow is the frame of the twins. F gets a row, the matching matrix of y, and the row's number.
func (j *rowJob) eachRow(dst, x, y []float32, f func(row, y []float32, r int) float32) {
	for n := range j.count {
		for r := range j.rows {
			dst[n*j.rows+r] = f(x[n*j.xStep+r*j.cols:][:j.cols], y[n*j.yStep:], r)
		}
	}
}

// foldRows runs step along each row.
func (j *rowJob) foldRows(dst, x []float32, start float64, step func(running, v float64) float64) {
	j.eachRow(dst, x, nil, func(row, _ []float32, _ int) float32 {
		running := start
		for _, v := range row {
			running = step(running, float64(v))
		}
		return float32(running)
	})
}

func sumRowsGo(j *rowJob, dst, x, _ []float32) {
	j.foldRows(dst, x, 0, func(sum, v float64) float64 { return sum + v })
}

func sumExpRowsGo(j *rowJob, dst, x, _ []float32) {
	j.foldRows(dst, x, 0, func(sum, v float64) float64 { return sum + flushedExp(v) })
}

func maxRowsGo(j *rowJob, dst, x, _ []float32) {
	j.foldRows(dst, x, math.Inf(-1), func(top, v float64) float64 { return max(top, v) })
}

// peakRowsGo is the maximum without NaN, which is cheaper.
func peakRowsGo(j *rowJob, dst, x, _ []float32) {
	j.foldRows(dst, x, math.Inf(-1), func(top, v float64) float64 {
		if v > top {
			return v
		}
		return top
	})
}

// findRowsGo gives the first column that equals the row's value in y, or 0 if none does.
func findRowsGo(j *rowJob, dst, x, y []float32) {
	j.eachRow(dst, x, y, func(row, y []float32, r int) float32 {
		return float32(max(slices.Index(row, y[r]), 0))
	})
}

func dotRowsGo(j *rowJob, dst, x, y []float32) {
	j.eachRow(dst, x, y, func(row, y []float32, r int) float32 { return dot(row, y[r*j.cols:]) })
}

func matVecGo(j *rowJob, dst, x, y []float32) {
	j.eachRow(dst, x, y, func(row, y []float32, _ int) float32 { return dot(row, y) })
}

func dot(x, y []float32) float32 {
	var sum float64
	for i, v := range x {
		sum += float64(v) * float64(y[i])
	}
	return float32(sum)
}

func sumColumnsGo(dst, x []float32, rows int) {
	addGo(dst, 0, rows, len(dst), dense(dst, 0), dense(x, len(dst)))
}

func dotColumnsGo(dst, x, y []float32, rows int) {
	addOfProductGo(dst, 0, rows, len(dst), dense(x, len(dst)), dense(y, len(dst)), dense(dst, 0))
}

func maxColumnsGo(dst, x []float32, rows int) {
	maximumGo(dst, 0, rows, len(dst), dense(dst, 0), dense(x, len(dst)))
}

func countGo(tallies []int32, x []float32, bar float32) {
	for _, v := range x {
		switch {
		case v > bar:
			tallies[0]++
		case v == bar:
			tallies[countLanes]++
		case v < bar:
			tallies[2*countLanes]++
		}
	}
}
