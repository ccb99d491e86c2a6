package cellrun

import (
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
)

// divide sets aside the cells that have no measurement, and splits the others.
func (p *pipeline) divide() (err error) {
	if p.table, err = withWeights(p.given); err != nil {
		return err
	}
	p.measured = p.table.MeasuredRows()
	blank := p.table.Len() - len(p.measured)
	if len(p.measured) == 0 {
		return errors.New("no cell has a measurement")
	} else if blank > 0 {
		p.table = p.table.Pick(p.measured)
	}
	if p.earlier != nil {
		if p.table, err = p.earlier.inherit(p.table, p.evaluator.Threads); err != nil {
			return err
		}
	}
	if !p.splitSamples() {
		p.split, err = cells.NewSplit(p.table, p.settings.TestFraction, p.settings.Seed)
	}
	if blank > 0 {
		p.split.Notes = append(p.split.Notes, fmt.Sprintf("%d cells have no measurement. They get no symbol, and have no part in training or in the scores.", blank))
	}
	return err
}

// splitSamples holds out whole samples, if enough of them have labels and every class can still be learned.
func (p *pipeline) splitSamples() bool {
	const minSamples = 4
	if p.settings.Split == "cells" || p.table.Groups != nil || p.table.Samples == nil || p.table.Labels == nil {
		return false
	}
	labelled := make([]bool, len(p.table.SampleNames))
	for row, label := range p.table.Labels {
		labelled[p.table.Samples[row]] = labelled[p.table.Samples[row]] || label >= 0
	}
	if len(slices.DeleteFunc(labelled, func(has bool) bool { return !has })) < minSamples {
		return false
	}
	grouped := *p.table
	grouped.Groups, grouped.GroupNames = grouped.Samples, grouped.SampleNames
	split, err := cells.NewSplit(&grouped, p.settings.TestFraction, p.settings.Seed)
	if err != nil {
		return false
	}
	all, taught := sharesOf(grouped.Labels, len(grouped.Classes)), sharesOf(grouped.LabelsOf(split.Rows(cells.Training)), len(grouped.Classes))
	for class, share := range all {
		if share > 0 && taught[class] == 0 {
			return false
		}
	}
	p.table, p.split = &grouped, split
	return true
}

// parts returns the part of each cell of the given table.
func (p *pipeline) parts() []cells.Part {
	parts := slices.Repeat([]cells.Part{cells.Unused}, p.given.Len())
	for i, row := range p.measured {
		parts[row] = p.split.Parts[i]
	}
	return parts
}

// groupsOf returns the groups of some rows, or nil if the split did not keep groups whole.
func (p *pipeline) groupsOf(rows []int32) []int32 { return numbers.Pick(p.table.Groups, rows) }

// samplesByPart names the groups of each part.
func (p *pipeline) samplesByPart() map[string][]string {
	if p.table.Groups == nil {
		return nil
	}
	names := map[string][]string{}
	for _, part := range []cells.Part{cells.Training, cells.Validation, cells.Test} {
		groups := slices.Compact(p.groupsOf(p.split.Rows(part)))
		slices.Sort(groups)
		if groups = slices.Compact(groups); len(groups) > 0 {
			names[part.String()] = numbers.Pick(p.table.GroupNames, groups)
		}
	}
	return names
}
