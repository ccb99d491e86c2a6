package workflow

import (
	"github.com/escell/escell"
	"github.com/escell/escell/workflow/internal/report"
)

// describeFindings adds the sub-phenotypes and the gating rules to a run's report.
func describeFindings(page *report.Run, run *escell.Run) {
	found := run.Record.Findings
	if found == nil {
		return
	}
	f := report.Findings{
		Populations: found.Populations, Summary: run.Record.Summary, ToLabel: len(found.WorthLabelling),
		Examined: run.Length == 1, Split: run.Record.ScoredOn,
	}
	for _, w := range run.Lexicon {
		f.Symbols = append(f.Symbols, report.Symbol{Word: w.Word, Phenotype: w.Phenotype, Family: w.Family(), Rule: w.Rule})
	}
	page.Sections = append(page.Sections, f.Sections()...)
}
