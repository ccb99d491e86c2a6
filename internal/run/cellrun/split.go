package cellrun

import (
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk/cells"
)

// divide sets aside the cells that have no measurement, and splits the others.
func (l *Lesson) divide() (err error) {
	l.table = l.plan.Table
	if err := l.table.Check(); err != nil {
		return err
	}
	l.measured = l.table.MeasuredRows()
	blank := l.table.Len() - len(l.measured)
	if len(l.measured) == 0 {
		return errors.New("no cell has a measurement")
	} else if blank > 0 {
		l.table = l.table.Pick(l.measured)
	}
	if !l.splitSamples() {
		l.split, err = cells.NewSplit(l.table, l.plan.TestFraction, l.plan.Job.Seed)
	}
	if blank > 0 {
		l.split.Notes = append(l.split.Notes, fmt.Sprintf("%d cells have no measurement. They get no symbol, and have no part in training or in the scores.", blank))
	}
	return err
}

// splitSamples holds out whole samples, if enough of them have labels and every class can still be learned.
func (l *Lesson) splitSamples() bool {
	const minSamples = 4
	if l.plan.SplitCells || l.table.Groups != nil || l.table.Samples == nil || l.table.Labels == nil {
		return false
	}
	labelled := make([]bool, len(l.table.SampleNames))
	for row, label := range l.table.Labels {
		labelled[l.table.Samples[row]] = labelled[l.table.Samples[row]] || label >= 0
	}
	if len(slices.DeleteFunc(labelled, func(has bool) bool { return !has })) < minSamples {
		return false
	}
	grouped := *l.table
	grouped.Groups, grouped.GroupNames = grouped.Samples, grouped.SampleNames
	split, err := cells.NewSplit(&grouped, l.plan.TestFraction, l.plan.Job.Seed)
	if err != nil {
		return false
	}
	all, taught := sharesOf(grouped.Labels, len(grouped.Classes)), sharesOf(grouped.LabelsOf(split.Rows(cells.Training)), len(grouped.Classes))
	for class, share := range all {
		if share > 0 && taught[class] == 0 {
			return false
		}
	}
	l.table, l.split = &grouped, split
	return true
}

// parts returns the part of each cell of the plan's table.
func (l *Lesson) parts() []cells.Part {
	parts := slices.Repeat([]cells.Part{cells.Unused}, l.plan.Table.Len())
	for i, row := range l.measured {
		parts[row] = l.split.Parts[i]
	}
	return parts
}

// groupsOf returns the groups of some rows, or nil if the split did not keep groups whole.
func (l *Lesson) groupsOf(rows []int32) []int32 { return numbers.Pick(l.table.Groups, rows) }

// samplesByPart names the groups of each part.
func (l *Lesson) samplesByPart() map[string][]string {
	if l.table.Groups == nil {
		return nil
	}
	names := map[string][]string{}
	for _, part := range []cells.Part{cells.Training, cells.Validation, cells.Test} {
		groups := slices.Compact(l.groupsOf(l.split.Rows(part)))
		slices.Sort(groups)
		if groups = slices.Compact(groups); len(groups) > 0 {
			names[part.String()] = numbers.Pick(l.table.GroupNames, groups)
		}
	}
	return names
}

// correct learns the staining of the cells outside the test part, and corrects each sample as a new one would be.
func (l *Lesson) correct() error {
	rows := l.split.Rows(cells.Training, cells.Validation)
	l.checker.Features = l.table.Features
	if l.plan.Job.World.Attributes == 0 {
		l.checker.Reference = stain.Learn(l.table, rows, l.labelsOf(rows), l.plan.AsIs)
	}
	if r := l.checker.Reference; r != nil && len(l.table.SampleNames) > 1 && !l.plan.AsIs && l.table.Patches == nil {
		corrections, err := stain.EachSample(l.table, l.plan.Job.Threads, func(values []float32) (cells.Correction, error) {
			fit := r.Fit(values)
			return fit.Correction, fit.Err()
		})
		if err != nil {
			return fmt.Errorf("%w, or take the samples as they are with --as-is", err)
		}
		l.corrections = map[string]cells.Correction{}
		for i, correction := range corrections {
			if len(correction) > 0 {
				l.corrections[l.table.SampleNames[i]] = correction
			}
		}
		if len(l.corrections) > 0 {
			corrected := *l.table
			corrected.Values = slices.Clone(corrected.Values)
			stain.Apply(corrections, corrected.Samples, corrected.Values, len(corrected.Features))
			l.table = &corrected
		}
	}
	l.checker.Profile = cells.NewProfile(l.table, l.split.Rows(cells.Training))
	return nil
}
