package workflow

import (
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk/phenotypes"
	"github.com/escell/escell/workflow/internal/report"
)

// describeFindings adds the sub-phenotypes and the gating rules to a run's report.
func describeFindings(page *report.Run, run *escell.Run) {
	found := run.Record.Findings
	if found == nil {
		return
	}
	f := report.Findings{
		Populations: found.Populations, SlideSymbols: found.SlideSymbols, ToLabel: len(found.WorthLabelling),
		Examined: run.Length == 1, Split: run.Record.ScoredOn,
	}
	for _, w := range run.Lexicon {
		f.Symbols = append(f.Symbols, report.Symbol{Word: w.Word, Phenotype: w.Phenotype, Family: w.Family(), Rule: w.Rule})
	}
	page.Sections = append(page.Sections, f.Sections()...)
	if run.Record.Metrics.Accuracy != nil && slices.ContainsFunc(run.Lexicon, func(w phenotypes.Word) bool { return w.Taught != "" }) {
		page.Notes = append(page.Notes, "Some phenotypes were changed in lexicon.csv. The scores and the confusion matrix are those of the trained ones; escell eval scores the new.")
	}
}
