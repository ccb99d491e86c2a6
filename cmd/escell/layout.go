package main

import (
	"slices"

	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
)

// printLayout says which columns are used, and why the rest are not.
func printLayout(cmd *cobra.Command, table *cells.Table, layout *tables.Layout) {
	if p := table.Patches; p != nil && p.Tiles {
		notef(cmd, "There is no mask, so the agents map regions, on %d tiles of the image.", table.Len())
	} else if len(table.Classes) == 0 {
		notef(cmd, "Read %d cells.", table.Len())
	} else {
		notef(cmd, "Read %d cells and %d classes.", table.Len(), len(table.Classes))
	}
	if !slices.ContainsFunc(layout.Columns, func(c tables.Column) bool { return c.Role == tables.Feature }) && table.Patches == nil && table.X != nil {
		printNotes(cmd, layout.Notes) // Only the types and the positions were read.
		return
	}
	if len(table.Classes) == 0 && len(layout.Candidates) > 0 {
		notef(cmd, "Training without labels. To learn the classes in %q instead, name it with --label.", layout.Candidates[0].Name)
	}
	if p := table.Patches; p != nil {
		notef(cmd, "Using patches of %d by %[1]d pixels in %d channels: %s", p.Size, len(table.Features), someOf(table.Features))
	} else {
		notef(cmd, "Using %d features: %s", len(table.Features), someOf(table.Features))
	}
	printSkipped(cmd, layout)
}

func printSkipped(cmd *cobra.Command, layout *tables.Layout) {
	var reasons []string
	skipped, missing := map[string][]string{}, 0
	for _, column := range layout.Columns {
		if column.Role == tables.Feature {
			missing += column.Missing
			continue
		}
		if skipped[column.Reason] == nil {
			reasons = append(reasons, column.Reason)
		}
		skipped[column.Reason] = append(skipped[column.Reason], column.Name)
	}
	for _, reason := range reasons {
		notef(cmd, "Skipping %s: %s", someOf(skipped[reason]), reason)
	}
	if missing > 0 {
		notef(cmd, "%d values are missing; each counts as the mean of the training cells.", missing)
	}
	for _, note := range layout.Notes {
		notef(cmd, "%s", note)
	}
}

// someOf quotes the names, or the first of them if there are many.
func someOf(names []string) string {
	const most = 40
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%q", names[i])
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more (escell inspect lists them)", strings.Join(quoted, ", "), len(names)-most)
	}
	return strings.Join(quoted, ", ")
}
