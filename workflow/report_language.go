package workflow

import (
	"fmt"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/workflow/internal/report"
)

// describeLanguage adds a section on what sequences, reconstruction, worlds and populations bring.
func describeLanguage(page *report.Run, run *escell.Run) {
	record := run.Record
	if run.Length == 1 && record.Metrics.Reconstruction == nil && record.World == nil && record.Agreement == nil {
		return
	}
	if rebuilt := record.Metrics.Reconstruction; rebuilt != nil {
		page.Rebuilt = &report.KeyFigure{Label: "Reconstruction", Value: report.Percent(*rebuilt), Detail: record.Metrics.Figures()[0].Meaning}
	}
	var blocks []report.Block
	if run.Length > 1 {
		page.Vocabulary = 0 // The lexicon lists messages, and not all that could be said.
		blocks = append(blocks, report.Prose(fmt.Sprintf("A message is a sequence of up to %d symbols. Where this report speaks of a symbol, it means a whole message.", run.Length)))
	}
	table, parts := report.Table{Columns: []string{"Measure", "On the " + record.ScoredOn + " part"}}, []metrics.Scores{record.Metrics}
	if record.World != nil && record.ScoredOn == "training" {
		blocks = append(blocks, report.Prose("The items are combinations of attributes and not cells. None was held out."))
	} else if record.World != nil {
		blocks = append(blocks, report.Prose("The items are combinations of attributes and not cells. No combination is in two parts of the split."))
		table.Columns, parts = append(table.Columns, "On the training part", "On all"), append(parts, record.World["training"], record.World["all"])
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
	if a := record.Agreement; a != nil {
		blocks = append(blocks, report.Prose(fmt.Sprintf("Two senders of the population say the same of %s of the held-out items, on average. The report shows the oldest.", report.Percent(a.SameMessage))))
	}
	page.Sections = append(page.Sections, report.Section{Title: "Structure", Blocks: blocks})
}
