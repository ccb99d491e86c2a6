package report

import (
	"slices"
	"strings"
)

// cellTypes shows the hierarchy with the cells under each type. It is empty unless some type has a parent.
func (r Run) cellTypes() Section {
	if !slices.ContainsFunc(r.TypeParents, func(parent int) bool { return parent >= 0 }) {
		return Section{}
	}
	counts, depths, leaves := make([]int, len(r.Types)), make([]int, len(r.Types)), map[string]int{}
	for i, parent := range r.TypeParents {
		if leaves[r.Types[i]] = i; parent >= 0 {
			depths[i] = depths[parent] + 1
			leaves[r.Types[parent]] = i // Its own cells are in its last child.
		}
	}
	for _, entry := range r.Summary.Lexicon {
		for i, known := leaves[entry.Phenotype]; known && i >= 0; i = r.TypeParents[i] {
			counts[i] += entry.Count
		}
	}
	table := Table{
		Caption: "Cells are counted over the whole table, by their phenotype. In symbols.csv, confident_type gives each cell the deepest type of which the model is 90% sure.",
		Columns: []string{"Type", "Cells", "Share of all", "Share of its parent"},
		Bars:    map[int][]float64{},
	}
	for i, parent := range r.TypeParents {
		share, ofParent := float64(counts[i])/float64(r.Summary.Cells), blank
		if parent >= 0 {
			ofParent = Percent(float64(counts[i]) / float64(counts[parent]))
		}
		table.Rows = append(table.Rows, []string{strings.Repeat("\u2003", depths[i]) + r.Types[i], Count(counts[i]), Percent(share), ofParent})
		table.Bars[2] = append(table.Bars[2], share)
	}
	return Section{"Cell types", []Block{table}}
}
