package cluster

import "github.com/escell/escell/internal/engine/kernel"

// Matrix holds rows of Width finite values, one after another.
type Matrix struct {
	Values []float32
	Width  int
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, width int) Matrix { return Matrix{make([]float32, rows*width), width} }

// Len returns the number of rows.
func (m Matrix) Len() int { return len(m.Values) / max(m.Width, 1) }

// Row returns one row. The slice is the matrix's own.
func (m Matrix) Row(i int) []float32 { return m.Values[i*m.Width : (i+1)*m.Width] }

// Pick returns a copy of some rows.
func (m Matrix) Pick(rows []int32) Matrix {
	picked := NewMatrix(len(rows), m.Width)
	kernel.GatherRows(picked.Values, m.Values, m.Width, rows)
	return picked
}

// Dots returns, for each row of m, its dot product with each row of other, which must be as wide.
func (m Matrix) Dots(other Matrix) Matrix {
	return multiply(kernel.Shape{M: m.Len(), N: other.Len(), K: m.Width, TransB: true}, m, other, nil)
}

// Cross returns, for each column of m, its dot product with each column of other, which must be as long.
func (m Matrix) Cross(other Matrix) Matrix {
	return multiply(kernel.Shape{M: m.Width, N: other.Width, K: m.Len(), TransA: true}, m, other, nil)
}

// Transposed returns a copy whose rows are m's columns.
func (m Matrix) Transposed() Matrix {
	turned := NewMatrix(m.Width, m.Len())
	kernel.Transpose(turned.Values, m.Values, m.Len(), m.Width)
	return turned
}

func multiply(shape kernel.Shape, a, b Matrix, bias []float32) Matrix {
	product := NewMatrix(shape.M, shape.N)
	if shape.M > 0 && shape.N > 0 && shape.K > 0 {
		kernel.NewProduct(shape, 1).Run(0, product.Values, a.Values, b.Values, bias)
	}
	return product
}

// times returns a copy in which each row is multiplied by a factor of its own, or m itself for nil factors.
func (m Matrix) times(factors []float32) Matrix {
	if factors == nil {
		return m
	}
	product := NewMatrix(m.Len(), m.Width)
	kernel.Binary(kernel.Mul, product.Values, m.Len(), m.Width, kernel.Operand{Data: m.Values, Row: m.Width, Col: 1}, kernel.Operand{Data: factors, Row: 1})
	return product
}

// squares returns the squared length of each row.
func (m Matrix) squares() []float32 {
	squares := make([]float32, m.Len())
	each := make([]float32, min(max(1<<12/max(m.Width, 1), 1), m.Len())*m.Width)
	for first := 0; first < len(m.Values); first += len(each) {
		rows := kernel.Operand{Data: m.Values[first:], Col: 1}
		some := each[:min(len(each), len(rows.Data))]
		kernel.Binary(kernel.Mul, some, 1, len(some), rows, rows)
		kernel.SumRows(squares[first/m.Width:], some, m.Width)
	}
	return squares
}
