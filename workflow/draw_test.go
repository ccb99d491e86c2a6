package workflow

import (
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/phenotypes"
	"github.com/escell/escell/workflow/internal/report"
)

func TestOverlaysTakeTheReportsColoursByWord(t *testing.T) {
	run := &escell.Run{Model: &escell.Model{Lexicon: []phenotypes.Word{
		{Word: "Other/1", Phenotype: "Other"}, {Word: "T/1", Phenotype: "T"}, {Word: "T/2", Phenotype: "T"},
	}}}
	// As in a run of sequences, the messages are not the places in the lexicon. No cell had T/2.
	run.Record.Summary = &metrics.Summary{Classes: []string{"T", "Other"}, Lexicon: []metrics.Entry{
		{Word: metrics.Word{Message: []int64{4, 4}, Word: "T/1", Phenotype: "T"}, Count: 1},
		{Word: metrics.Word{Message: []int64{1}, Word: "Other/1", Phenotype: "Other"}, Count: 9},
	}}
	got, want := vocabulary(run), report.SymbolColours(run.Record.Summary)
	if got[0].Colour != want[1] || got[1].Colour != want[0] || got[2].Colour != want[0] || !got[0].Faint || got[1].Faint {
		t.Errorf("the symbols are %v; want a faint one in %v and two in %v", got, want[1], want[0])
	}
}
