package cellrun

import (
	"fmt"
	"slices"

	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/metrics"
)

// measurements is the modality of a table with a number for each marker.
type measurements struct{ *pipeline }

func (measurements) adjustSplit() error                   { return nil }
func (m measurements) trainable(rows []int32) []int32     { return resample(rows, m.table.Weights) }
func (measurements) addScores(*metrics.Interaction) error { return nil }

func (m measurements) describe(job *sdk.Job) {
	job.Prepare = cells.FitScaling(m.table, job.Rows).Function()
}

func (m measurements) explain(n named) error {
	return m.describeSymbols(n, true, true)
}

// learnStaining fits the reference that samples are compared with, on the cells outside the test part.
// A run that is continued on the same cells and classes keeps its own: other corrections would move cells to other symbols.
func (m measurements) learnStaining() {
	if e := m.earlier; e != nil && e.reference != nil && e.Record.Settings.AsIs == m.settings.AsIs &&
		e.Record.Summary.Cells == m.table.Len() && len(m.table.SampleNames) > 1 && len(e.classes) == len(e.Sender.Lexicon) {
		m.checker.Reference = e.reference
		return
	}
	rows := m.split.Rows(cells.Training, cells.Validation)
	m.checker.Reference = stain.Learn(m.table, rows, m.labelsOf(rows), m.settings.AsIs, m.evaluator.Threads)
}

// correct corrects each sample as a new one would be.
func (m measurements) correct() error {
	m.learnStaining()
	if m.checker.Reference == nil || len(m.table.SampleNames) < 2 || m.settings.AsIs {
		return nil
	}
	corrections, err := stain.EachSample(m.table, m.evaluator.Threads, func(values []float32) (cells.Correction, error) {
		fit := m.checker.Reference.Fit(values)
		return fit.Correction, fit.Err()
	})
	if err != nil {
		return fmt.Errorf("%w, or take the samples as they are with --as-is", err)
	}
	byName := map[string]cells.Correction{}
	for i, correction := range corrections {
		if len(correction) > 0 {
			byName[m.table.SampleNames[i]] = correction
		}
	}
	m.result.Record.Corrections = byName
	if len(byName) > 0 {
		corrected := *m.table
		corrected.Values = slices.Clone(corrected.Values)
		stain.Apply(corrections, corrected.Samples, corrected.Values, len(corrected.Features))
		m.table = &corrected
	}
	return nil
}
