package phenotypes

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
)

// scale returns some rows as the scaling's Function gives them, but for values far beyond any population, which
// are drawn in.
func scale(table *cells.Table, rows []int32, s cells.Scaling) cluster.Matrix {
	m := cluster.Matrix{Values: table.Values, Width: len(table.Features)}.Pick(rows)
	rescale(m, s)
	return m
}

func rescale(m cluster.Matrix, s cells.Scaling) {
	const farthest = 30
	kernel.Binary(kernel.Div, m.Values, m.Len(), m.Width, kernel.Operand{Data: m.Values, Row: m.Width, Col: 1}, kernel.Operand{Data: s.Cofactor, Col: 1})
	kernel.Asinh(m.Values, m.Values)
	for i := range m.Len() {
		row := m.Row(i)
		for f, x := range row {
			if row[f] = 0; !missing(x) {
				row[f] = min(max(x*s.Gain[f]+s.Offset[f], -farthest), farthest)
			}
		}
	}
}

// scaleSmoothly returns some rows on a scale that opens no gaps of its own.
// Counts are blurred, or every step from one whole number to the next would be a gap, and values that
// were cut off at zero are spread out below it, or they would be a peak.
func scaleSmoothly(table *cells.Table, rows, typical []int32) cluster.Matrix {
	const maxRows, belowFloor, fewCounts = 2000, 0.6, 4
	m, random := cluster.Matrix{Values: table.Values, Width: len(table.Features)}.Pick(rows), fixedRand()
	s := cells.Scaling{Cofactor: make([]float32, m.Width), Gain: make([]float32, m.Width), Offset: make([]float32, m.Width)}
	for f := range m.Width {
		values := sortedColumn(table, cells.Thin(typical, maxRows), f)
		if s.Cofactor[f] = 1; len(values) == 0 {
			continue
		}
		s.Cofactor[f] = smoothCofactor(values)
		counts := !slices.ContainsFunc(values, func(x float32) bool { return float64(x) != math.Trunc(float64(x)) })
		floored := values[len(values)/50] == 0 && values[0] == 0 && values[len(values)-1] > 0 && (!counts || s.Cofactor[f] > fewCounts)
		for i := 0; i < len(rows) && (counts || floored); i++ {
			x := &m.Row(i)[f]
			if floored && *x == 0 {
				*x = -s.Cofactor[f] * float32(belowFloor*math.Abs(random.NormFloat64()))
			}
			if counts {
				*x += float32(random.NormFloat64()) / 2
			}
		}
		s.Gain[f], s.Offset[f] = standardise(values, s.Cofactor[f])
	}
	rescale(m, s)
	return m
}

// smoothCofactor returns a cofactor for some sorted values. An arcsinh that bends within a population splits it at
// zero, so the straight part covers the negative values, and half of those that are not zero.
func smoothCofactor(sorted []float32) float32 {
	return max(sizeAt(sorted, 0.5), -3*sorted[len(sorted)/500])
}

// sortedColumn returns a feature's values in some rows, without the missing ones.
func sortedColumn(table *cells.Table, rows []int32, feature int) []float32 {
	values := make([]float32, 0, len(rows))
	for _, row := range rows {
		if x := table.Row(int(row))[feature]; !missing(x) {
			values = append(values, x)
		}
	}
	kernel.Sort(values, nil)
	return values
}

// sizeAt returns a quantile of the sizes of the sorted values that are not zero, or 1 if there are none.
func sizeAt(sorted []float32, quantile float64) float32 {
	zeros, _ := slices.BinarySearch(sorted, 0)
	positives, _ := slices.BinarySearch(sorted, math.SmallestNonzeroFloat32)
	// The sizes rise from the zeros outwards.
	size, below, above := float32(1), zeros-1, positives
	for range int(math.Ceil(quantile * float64(zeros+len(sorted)-positives))) {
		if below >= 0 && (above == len(sorted) || -sorted[below] < sorted[above]) {
			size, below = -sorted[below], below-1
		} else {
			size, above = sorted[above], above+1
		}
	}
	return size
}

// standardise replaces each value by its arcsinh over a cofactor, standardised, and returns the gain and the offset.
func standardise(values []float32, cofactor float32) (gain, offset float32) {
	for i := range values {
		values[i] = min(max(values[i]/cofactor, -1e30), 1e30)
	}
	kernel.Asinh(values, values)
	var sum, squares float64
	for _, x := range values {
		sum, squares = sum+float64(x), squares+float64(x)*float64(x)
	}
	mean := sum / float64(len(values))
	if variance := squares/float64(len(values)) - mean*mean; variance > 1e-12 {
		gain = float32(1 / math.Sqrt(variance))
	}
	offset = -gain * float32(mean)
	for i, x := range values {
		values[i] = x*gain + offset
	}
	return gain, offset
}

func missing(x float32) bool { return x-x != 0 }
