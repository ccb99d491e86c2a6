//go:build cgo

package main

import (
	"fmt"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow"
)

// weigh has a training take its cells' weights from a column of its frame, which is then no feature.
func weigh(t *workflow.Training, frame tables.Frame, name string) error {
	var weights []float32
	if column := slices.Index(frame.Columns, name); column >= 0 {
		values := frame.Values(column, 0, frame.Rows)
		weights = slices.Concat(values.Floats, numbers.As[float32](values.Doubles), numbers.As[float32](values.Ints))
	}
	if len(weights) == 0 {
		return fmt.Errorf("`weight` is %q, and must name a column of numbers among those in memory", name)
	}
	t.Table.Ignore = append(t.Table.Ignore, name)
	t.Read = func(table *cells.Table, layout *tables.Layout) {
		for row, weight := range weights {
			if _, omitted := slices.BinarySearch(layout.Omitted, row); !omitted {
				table.Weights = append(table.Weights, weight)
			}
		}
	}
	return nil
}
