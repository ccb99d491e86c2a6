package thresholds

import "github.com/escell/escell/internal/engine/kernel"

// cuts is the memory in which the ways to split a leaf on one feature are judged, all at once.
type cuts struct {
	classes                      int
	sides, terms, others, bottom []float32
	sums                         []float32
}

func newCuts(classes, width int) cuts {
	room := func(each int) []float32 { return make([]float32, (binCount+1)*each) }
	return cuts{classes, room(width), room(classes), room(classes), room(classes), room(1)}
}

// fits returns, for the sum of the slopes on the left of each cut, twice the fall in loss, to second order, when each
// side takes its own step. That is the sum, over the classes and both sides, of gradient² / (curvature + ridge).
func (c *cuts) fits(lefts, total []float32) []float32 {
	classes, n := c.classes, len(lefts)/len(total)
	rows := func(x []float32, stride int) kernel.Operand { return kernel.Operand{Data: x, Row: stride, Col: 1} }
	number := func(x float32) kernel.Operand { return kernel.Operand{Data: []float32{x}} }
	gradients, curvatures, bottom := rows(c.sides, 2*n), rows(c.sides[n:], 2*n), rows(c.bottom, n)
	side := func(dst []float32, curvatures kernel.Operand) {
		kernel.Binary(kernel.Add, c.bottom, classes, n, curvatures, number(ridge))
		kernel.Binary(kernel.Mul, dst, classes, n, gradients, gradients)
		kernel.Binary(kernel.Div, dst, classes, n, rows(dst, n), bottom)
	}
	kernel.Transpose(c.sides, lefts, n, len(total))
	side(c.terms, curvatures)
	kernel.Binary(kernel.Sub, c.sides, 2*classes, n, kernel.Operand{Data: total, Row: 1}, rows(c.sides, n))
	kernel.Binary(kernel.Max, c.bottom, classes, n, curvatures, number(0)) // Rounding can leave it below zero.
	side(c.others, bottom)
	kernel.AddTo(c.terms[:classes*n], c.others)
	kernel.SumColumns(c.sums, c.terms[:classes*n], n)
	return c.sums[:n]
}
