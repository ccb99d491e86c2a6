package eval

import (
	"errors"
	"slices"

	"github.com/escell/escell/internal/nearest"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// WithNeighbours returns the evaluator whose items are each a cell followed by its k nearest measured neighbours, or
// itself for a k of 0. Those are sought among the cells of the same number in samples, which may be nil.
func (s Evaluator) WithNeighbours(k int, samples []int32) (Evaluator, error) {
	if k == 0 {
		return s, nil
	}
	if s.Table.X == nil {
		return s, errors.New("a cell's neighbours are found by position; the table needs two columns such as x and y")
	}
	kinds := make([]int32, s.Table.Len())
	for row := range kinds {
		if !cells.Measured(s.Table.Row(row)) {
			kinds[row] = -1
		}
	}
	rows, err := nearest.New(s.Table.X, s.Table.Y, samples, kinds).Table(k)
	s.neighbourhoods = &neighbourhoods{sdk.Matrix{Values: s.Table.Values, Width: len(s.Table.Features)}, sdk.Table{Width: k, Values: rows}}
	return s, err
}

// neighbourhoods is a source of items of the shape [1+k, F].
type neighbourhoods struct {
	sdk.Matrix
	neighbours sdk.Table
}

func (n *neighbourhoods) Gather(dst []float32, rows []int32) error {
	all := slices.Grow([]int32(nil), len(rows)*(1+n.neighbours.Width))
	for _, row := range rows {
		all = append(append(all, row), n.neighbours.Row(int(row))...)
	}
	return n.Matrix.Gather(dst, all)
}
