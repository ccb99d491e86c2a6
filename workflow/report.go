package workflow

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow/internal/report"
)

// Report draws a run's report again from its folder alone, and returns the report's path.
func Report(dir string) (string, error) {
	run, err := escell.Open(dir)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, runfolder.Report)
	return path, writeReport(path, run)
}

func writeReport(path string, run *escell.Run) error {
	origin, err := originOf(run)
	if err != nil {
		return err
	}
	record := run.Record
	page := report.Run{
		Title: origin.Title, Simulated: origin.Simulated, Split: record.ScoredOn, GroupedBy: origin.Options.Group,
		Training: record.Cells["training"], Validation: record.Cells["validation"], Test: record.Cells["test"],
		Candidates: record.Metrics.Candidates, Vocabulary: len(run.Lexicon), Families: record.Families, Informed: record.Informed, Refitted: record.Refitted,
		Samples: record.Samples, Replicates: record.Metrics.Samples, Corrections: record.Corrections,
		Summary: record.Summary, Used: run.Features, Notes: slices.Concat(record.Notes, origin.Layout.Notes),
	}
	if page.Classifies = record.Classifies; run.Patch != nil {
		page.Patch, page.Tiles = run.Patch.Size, run.Patch.Tiles
	}
	describeFindings(&page, run)
	describeLanguage(&page, run)
	for _, column := range origin.Layout.Columns {
		if column.Role != tables.Feature {
			page.Skipped = append(page.Skipped, report.Skipped{Name: column.Name, Reason: column.Reason})
		}
	}
	if origin.Picture != "" {
		// The report does without a picture that has since been deleted.
		page.Overlay, _ = os.ReadFile(filepath.Join(filepath.Dir(path), filepath.Base(origin.Picture)))
	}
	if page.Settings, err = config.FormatTOML(record.Settings); err != nil {
		return err
	}
	return atomicfile.Write(path, page.Write)
}
