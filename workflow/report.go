package workflow

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow/internal/report"
	"github.com/escell/escell/workflow/internal/training"
	"github.com/escell/escell/workflow/relations"
)

// Report draws the report of a run of any kind again, from its folder alone, and returns the report's path.
func Report(dir string) (string, error) {
	if run.KindOf(dir) != "" {
		return relations.Report(dir)
	}
	opened, err := escell.Open(dir)
	if err != nil {
		return "", err
	}
	return training.WriteReport(dir, reportOf(opened))
}

// reportOf returns the function that lays out the report of a run on cells.
func reportOf(r *escell.Run) func(dir string) (report.Page, error) {
	return func(dir string) (report.Page, error) {
		origin, err := originOf(r)
		if err != nil {
			return report.Page{}, err
		}
		page := report.Run{
			Record: r.Record, Lexicon: r.Lexicon, Length: r.Length, Used: r.Features,
			Simulated: origin.Simulated, GroupedBy: origin.Options.Group,
		}
		page.Title, page.Notes = origin.Title, slices.Concat(r.Record.Notes, origin.Layout.Notes)
		page.Types, page.TypeParents = r.Types()
		if r.Patch != nil {
			page.Patch, page.Tiles = r.Patch.Size, r.Patch.Tiles
		}
		for _, column := range origin.Layout.Columns {
			if column.Role != tables.Feature {
				page.Skipped = append(page.Skipped, report.Skipped{Name: column.Name, Reason: column.Reason})
			}
		}
		if origin.Picture != "" {
			// The report does without a picture that has since been deleted.
			page.Overlay, _ = os.ReadFile(filepath.Join(dir, filepath.Base(origin.Picture)))
		}
		return page.Page(), nil
	}
}
