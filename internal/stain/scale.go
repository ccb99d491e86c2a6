package stain

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/sdk/cluster"
)

// warp maps one feature of a sample onto the reference. The raw value is multiplied by exp(gain) and scaled as the
// reference is, and then multiplied by exp(stretch) and moved by shift. The zero value changes nothing.
type warp struct{ gain, stretch, shift float64 }

// scaler computes asinh(x * inner) * outer + offset for each feature. A missing value becomes 0.
type scaler struct{ inner, outer, offset []float32 }

// scaler returns what puts raw cells on the reference's scale, after any warps.
func (r *Reference) scaler(warps []warp) scaler {
	s := scaler{make([]float32, len(r.Markers)), slices.Clone(r.Scaling.Gain), slices.Clone(r.Scaling.Offset)}
	for f, cofactor := range r.Scaling.Cofactor {
		s.inner[f] = 1 / cofactor
	}
	for f, w := range warps {
		stretch := float32(math.Exp(w.stretch))
		s.inner[f], s.outer[f], s.offset[f] = s.inner[f]*float32(math.Exp(w.gain)), s.outer[f]*stretch, s.offset[f]*stretch+float32(w.shift)
	}
	return s
}

// apply fills dst, with the help of as much scratch. Spread says how the features lie in the raw matrix: along a [row] or a [column].
func (s scaler) apply(dst, scratch []float32, raw cluster.Matrix, spread func([]float32) kernel.Operand) {
	const farthest = 30
	rows, x := raw.Len(), dense(cluster.Matrix{Values: dst, Width: raw.Width})
	kernel.Binary(kernel.Mul, dst, rows, raw.Width, dense(raw), spread(s.inner))
	kernel.Asinh(dst, dst)
	kernel.Binary(kernel.Mul, dst, rows, raw.Width, x, spread(s.outer))
	kernel.Binary(kernel.Add, dst, rows, raw.Width, x, spread(s.offset))
	kernel.Abs(scratch, dst)
	kernel.Binary(kernel.Less, scratch, 1, len(dst), row(scratch), number(math.MaxFloat32))
	kernel.Select(dst, 1, len(dst), row(scratch), row(dst), number(0))
	kernel.Binary(kernel.Min, dst, 1, len(dst), row(dst), number(farthest))
	kernel.Binary(kernel.Max, dst, 1, len(dst), row(dst), number(-farthest))
}

// scale returns raw cells on the reference's scale, after any warps.
func (r *Reference) scale(raw cluster.Matrix, warps []warp) cluster.Matrix {
	scaled := cluster.NewMatrix(raw.Len(), raw.Width)
	r.scaler(warps).apply(scaled.Values, make([]float32, len(raw.Values)), raw, row)
	return scaled
}

func dense(m cluster.Matrix) kernel.Operand {
	return kernel.Operand{Data: m.Values, Row: m.Width, Col: 1}
}
func row(x []float32) kernel.Operand    { return kernel.Operand{Data: x, Col: 1} }
func column(x []float32) kernel.Operand { return kernel.Operand{Data: x, Row: 1} }
func number(x float32) kernel.Operand   { return kernel.Operand{Data: []float32{x}} }
