package cells

import (
	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk"
)

// Table holds the measurements of many cells. Only Features and Values are required.
type Table struct {
	// Features names the measurements.
	Features []string
	// Values holds one row of len(Features) raw values for each cell. NaN is a missing value.
	Values []float32

	// Labels holds each cell's index into Classes, or Unlabelled. It is nil when no cell has a label.
	Labels  []int32
	Classes []string
	// Parents, if set, arranges the classes in a hierarchy. It gives the parent of each class, and of each broader type
	// above them, or "" at the top. The trained model then gives every type a probability.
	Parents map[string]string

	// Weights, if set, says how much each cell counts in training: one of weight 2 counts as two. None is negative.
	Weights []float32

	// Groups holds each cell's index into GroupNames. When it is set, splits keep each group whole.
	Groups     []int32
	GroupNames []string

	// Samples holds each cell's index into SampleNames: the slide, image or file that it came from.
	// It is nil when that is not known. Positions are comparable only within a sample.
	Samples     []int32
	SampleNames []string

	// X and Y are the cells' positions, or nil.
	X, Y []float32
	// Covariates holds further columns by name, for a game to use.
	Covariates map[string]sdk.Covariate

	// Patches, if set, is what agents see in place of Values. The Features are then an image's channels, and the
	// Values their means over each cell, which serve the scaling and the report.
	Patches *Patches
}

// Unlabelled is the label of a cell whose class is not known.
const Unlabelled = -1

// Len returns the number of cells.
func (t *Table) Len() int { return len(t.Values) / max(len(t.Features), 1) }

// Row returns the measurements of one cell. The slice is the table's own.
func (t *Table) Row(i int) []float32 {
	width := len(t.Features)
	return t.Values[i*width : (i+1)*width]
}

// SamplesOrGroups returns each cell's sample, and the samples' names. Groups stand in where there are more of them and
// the table has one sample at most. Both are nil if neither is known.
func (t *Table) SamplesOrGroups() (of []int32, names []string) {
	if len(t.SampleNames) < 2 && len(t.GroupNames) > len(t.SampleNames) {
		return t.Groups, t.GroupNames
	}
	return t.Samples, t.SampleNames
}

// Measured reports whether any of a cell's values is there. A cell with none gets no symbol.
func Measured(row []float32) bool {
	for _, x := range row {
		if !missing(x) {
			return true
		}
	}
	return false
}

// Pick returns a table of some rows of one that has no patches.
func (t *Table) Pick(rows []int32) *Table {
	picked := *t
	picked.Values = make([]float32, len(rows)*len(t.Features))
	kernel.GatherRows(picked.Values, t.Values, len(t.Features), rows)
	picked.Labels, picked.Groups, picked.Samples = numbers.Pick(t.Labels, rows), numbers.Pick(t.Groups, rows), numbers.Pick(t.Samples, rows)
	picked.Weights = numbers.Pick(t.Weights, rows)
	picked.X, picked.Y = numbers.Pick(t.X, rows), numbers.Pick(t.Y, rows)
	picked.Covariates = t.covariatesOf(rows)
	return &picked
}

// MeasuredRows returns the cells that are [Measured].
func (t *Table) MeasuredRows() []int32 {
	rows := make([]int32, 0, t.Len())
	for row := range t.Len() {
		if t.Patches != nil || Measured(t.Row(row)) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
