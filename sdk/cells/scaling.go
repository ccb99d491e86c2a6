package cells

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/sdk/graph"
)

// Scaling puts features of any unit on one footing: asinh(x / cofactor), standardised. The arcsinh tames the long
// tail of raw intensities, and leaves values that were already transformed nearly as they are.
type Scaling struct {
	// Each field has an entry for each feature. A feature that never varies has a Gain of 0.
	Cofactor, Gain, Offset []float32
}

// FitScaling fits a scaling to the given rows, which should be training cells. A feature's cofactor is its
// median magnitude, or its mean magnitude if the median is zero.
func FitScaling(t *Table, rows []int32) Scaling {
	const maxRows, maxValues, rowsForMedian = 100_000, 1 << 23, 2000
	width := len(t.Features)
	rows = Thin(rows, min(maxRows, max(maxValues/width, rowsForMedian)))
	sample, columns := make([]float32, len(rows)*width), make([]float32, len(rows)*width)
	kernel.GatherRows(sample, t.Values, width, rows)
	kernel.Transpose(columns, sample, len(rows), width)

	s := Scaling{slices.Repeat([]float32{1}, width), make([]float32, width), make([]float32, width)}
	for f := range width {
		column := columns[f*len(rows):][:len(rows)]
		if missing(sumOf(column)) {
			column = slices.DeleteFunc(column, missing)
		}
		if len(column) == 0 || !slices.ContainsFunc(column, func(x float32) bool { return x != column[0] }) {
			continue
		}
		sizes, largest := sample[:len(column)], []float32{0}
		kernel.Abs(sizes, column)
		kernel.MaxRows(largest, sizes, len(sizes))
		few := slices.Clone(Thin(sizes, rowsForMedian))
		kernel.Sort(few, nil)
		cofactor := float64(few[len(few)/2])
		if cofactor == 0 {
			cofactor, _ = moments(sizes)
		}
		// These bounds keep every quotient finite.
		s.Cofactor[f] = float32(min(max(cofactor, float64(largest[0])*1e-30, 1e-30), 1e30))
		kernel.Binary(kernel.Div, column, 1, len(column), kernel.Operand{Data: column, Col: 1}, kernel.Operand{Data: s.Cofactor[f:]})
		kernel.Asinh(column, column)
		if mean, spread := moments(column); spread > 0 {
			s.Gain[f], s.Offset[f] = float32(1/spread), float32(-mean/spread)
		}
	}
	return s
}

// Function returns the scaling as a graph, which is what training, encoding and every export run.
// A missing value (NaN or infinite) becomes 0: the mean of the training cells.
func (s Scaling) Function() graph.Function {
	inverse := s.inverses()
	raw := graph.Input("raw", graph.Float, graph.N, len(inverse))
	scaled := graph.Add(graph.Mul(graph.Asinh(graph.Mul(raw, graph.Const(inverse))), graph.Const(s.Gain)), graph.Const(s.Offset))
	known := graph.Less(graph.Abs(scaled), graph.Scalar(math.MaxFloat32))
	return graph.NewFunction(raw).With("scaled", graph.Where(known, scaled, graph.Scalar(0)))
}

func (s Scaling) inverses() []float32 {
	inverse := make([]float32, len(s.Cofactor))
	for f, cofactor := range s.Cofactor {
		inverse[f] = 1 / cofactor
	}
	return inverse
}

// Thin returns at most the given number of values, spread evenly. It returns values itself if they are few enough.
func Thin[T any](values []T, most int) []T {
	if len(values) <= most {
		return values
	}
	few := make([]T, most)
	for i := range few {
		few[i] = values[int64(i)*int64(len(values))/int64(most)]
	}
	return few
}

func missing(x float32) bool { return x-x != 0 }

func sumOf(values []float32) float32 {
	sum := []float32{0}
	kernel.SumRows(sum, values, len(values))
	return sum[0]
}

// moments returns the mean and the standard deviation of at least one value. It measures from the first, which spares a second pass.
func moments(values []float32) (mean, spread float64) {
	var sum, squares float64
	first, n := float64(values[0]), float64(len(values))
	for _, x := range values {
		sum, squares = sum+(float64(x)-first), squares+(float64(x)-first)*(float64(x)-first)
	}
	return first + sum/n, math.Sqrt(max(squares-sum*sum/n, 0) / n)
}
