package cellrun

import (
	"errors"
	"math"
	"slices"

	"github.com/escell/escell/sdk/cells"
)

// withWeights checks a table's weights, and returns it without the labels of the cells that weigh nothing.
func withWeights(table *cells.Table) (*cells.Table, error) {
	weights := table.Weights
	if weights == nil {
		return table, nil
	}
	if table.Patches != nil {
		return nil, errors.New("only a table of measurements can have weights")
	}
	if slices.Max(weights) == 0 {
		return nil, errors.New("every weight is zero; at least one cell needs a positive weight")
	}
	weighted := *table
	weighted.Labels = slices.Clone(table.Labels)
	for row := range weighted.Labels {
		if weights[row] == 0 {
			weighted.Labels[row] = cells.Unlabelled
		}
	}
	return &weighted, nil
}

// resample repeats each row in proportion to its weight, by systematic resampling, so that every game follows the
// weights. The lightest row comes once, unless the rows would then grow more than fourfold.
func resample(rows []int32, weights []float32) []int32 {
	const maxGrowth = 4
	if weights == nil {
		return rows
	}
	lightest, total := math.Inf(1), 0.0
	for _, row := range rows {
		if w := float64(weights[row]); w > 0 {
			lightest, total = min(lightest, w), total+w
		}
	}
	unit := max(lightest, total/float64(maxGrowth*max(len(rows), 1)))
	drawn, due := make([]int32, 0, len(rows)), 0.5
	for _, row := range rows {
		for due += float64(weights[row]) / unit; due >= 1; due-- {
			drawn = append(drawn, row)
		}
	}
	return drawn
}
