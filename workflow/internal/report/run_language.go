package report

import (
	"fmt"

	"github.com/escell/escell/sdk/metrics"
)

// language returns a section on what sequences, reconstruction, worlds and populations bring.
func (r Run) language() []Section {
	if r.Length <= 1 && r.Metrics.Reconstruction == nil && r.World == nil && r.Agreement == nil {
		return nil
	}
	var blocks []Block
	if r.Length > 1 {
		blocks = append(blocks, Prose(fmt.Sprintf("A message is a sequence of up to %d symbols. Where this report speaks of a symbol, it means a whole message.", r.Length)))
	}
	table, parts := Table{Columns: []string{"Measure", "On the " + r.ScoredOn + " part"}}, []metrics.Scores{r.Metrics}
	if r.World != nil && r.ScoredOn == "training" {
		blocks = append(blocks, Prose("The items are combinations of attributes and not cells. None was held out."))
	} else if r.World != nil {
		blocks = append(blocks, Prose("The items are combinations of attributes and not cells. No combination is in two parts of the split."))
		table.Columns, parts = append(table.Columns, "On the training part", "On all"), append(parts, r.World["training"], r.World["all"])
	}
	figures := make([][]metrics.Figure, len(parts))
	for part, s := range parts {
		figures[part] = append(s.Figures(), metrics.Figure{Name: "entropy", Meaning: "of the messages, in bits", Value: &s.Entropy})
	}
	for i, figure := range figures[0] {
		row := []string{figure.Name + ": " + figure.Meaning}
		for _, part := range figures {
			if part[i].Value != nil {
				row = append(row, fmt.Sprintf("%.3f", *part[i].Value))
			}
		}
		if len(row) == len(table.Columns) {
			table.Rows = append(table.Rows, row)
		}
	}
	blocks = append(blocks, table)
	if a := r.Agreement; a != nil {
		blocks = append(blocks, Prose(fmt.Sprintf("Two senders of the population say the same of %s of the held-out items, on average. The report shows the oldest.", Percent(a.SameMessage))))
	}
	return []Section{{Title: "Structure", Blocks: blocks}}
}
