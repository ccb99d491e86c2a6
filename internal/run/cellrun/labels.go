package cellrun

import (
	"fmt"
	"slices"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/phenotypes"
)

// weighLabels decides whether the labels are few: the typical class has fewer than the setting says, and most
// cells have none.
func (p *pipeline) weighLabels() {
	if len(p.table.Classes) == 0 {
		return
	}
	rows := p.split.Rows(cells.Training)
	counts, unlabelled := make([]int, len(p.table.Classes)), 0
	for _, row := range rows {
		if label := p.table.Labels[row]; label >= 0 {
			counts[label]++
		} else {
			unlabelled++
		}
	}
	slices.Sort(counts)
	p.fewLabels = counts[len(counts)/2] < p.settings.FewLabels && 2*unlabelled > len(rows)
	if p.fewLabels {
		p.split.Notes = append(p.split.Notes, fmt.Sprintf("Only %d training cells have a label, so the agents also learned from labels that were inferred for the others. "+
			"The scores and the confidence rest on few cells.", len(rows)-unlabelled))
	}
}

// labelsOf returns the labels that the agents learn from on some rows.
func (p *pipeline) labelsOf(rows []int32) []int32 {
	if p.fewLabels {
		return phenotypes.Spread(p.table, rows)
	}
	return p.table.LabelsOf(rows)
}

// sharesOf returns each class's share of the labelled cells.
func sharesOf(labels []int32, classes int) []float64 {
	shares, total := make([]float64, classes), 0.0
	for _, label := range labels {
		if label >= 0 {
			shares[label], total = shares[label]+1, total+1
		}
	}
	for class := range shares {
		shares[class] /= max(total, 1)
	}
	return shares
}
