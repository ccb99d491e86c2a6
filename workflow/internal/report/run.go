package report

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/escell/escell/internal/run/cellrun"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/phenotypes"
)

// Run is what the report of a run on cells is drawn from: its record, and what its sender and its table add.
// Any field may be left at zero.
type Run struct {
	cellrun.Record

	// Lexicon, Length and Used are the sender's words, its longest message and its features.
	Lexicon []phenotypes.Word
	Length  int
	Used    []string
	// Types and TypeParents are its hierarchy of cell types, with each parent before its children.
	Types       []string
	TypeParents []int
	// Patch is the side, in pixels, of what the agents saw of each cell, or 0 if they saw measurements.
	// Tiles says that the cells are the tiles of a grid.
	Patch int
	Tiles bool

	Simulated bool
	// GroupedBy names the column whose groups the split kept whole, if the user chose one.
	GroupedBy string
	Skipped   []Skipped
	// Overlay is a PNG file of the symbols on a tissue image.
	Overlay []byte
}

// vocabulary returns the number of symbols that the sender may use. It is 0 for sequences, whose lexicon lists
// the messages that were sent and not all that could be.
func (r Run) vocabulary() int {
	if r.Length > 1 {
		return 0
	}
	return len(r.Lexicon)
}

// Skipped is a column that was not used as a feature.
type Skipped struct {
	Name   string
	Reason string
}

// Write writes the run's report.
func (r Run) Write(w io.Writer) error { return r.Page().Write(w) }

// Page lays out the run's report.
func (r Run) Page() Page {
	r.ScoredOn, r.Summary = cmp.Or(r.ScoredOn, "test"), cmp.Or(r.Summary, &metrics.Summary{})
	s, look := r.Summary, newLook(r.Summary)
	facts := []string{counted(s.Cells, "cell"), counted(s.Features, "feature"), "no labels"}
	if r.Patch > 0 {
		facts[1] = counted(s.Features, "channel")
	}
	if r.Tiles {
		facts[0] = counted(s.Cells, "tile")
	}
	if len(s.Classes) > 0 {
		facts[2] = counted(len(s.Classes), "phenotype")
		if now := len(r.phenotypeNames()); s.Trained != nil && now != len(s.Classes) {
			facts[2] = counted(len(s.Classes), "label") + " · " + counted(now, "phenotype")
		}
	}
	if s.Samples > 1 {
		facts = append(facts, counted(s.Samples, "sample"))
	}
	page := Page{Kind: "run report", Title: cmp.Or(r.Title, "A language for cells"), Subtitle: strings.Join(facts, " · ")}
	if r.Simulated {
		page.Badges = []string{"Simulated data"}
	}
	if len(r.Settings.Surroundings) > 0 {
		return r.nichesPage(page, look)
	}
	page.Sections = []Section{r.overview(), r.phenotypes(look), r.cellTypes(), r.lexicon(look)}
	page.Sections = slices.Concat(page.Sections, r.findings(), r.language())
	page.Sections = append(page.Sections, r.tissue(look), r.staining(), r.learning(), r.method())
	return page
}

func (r Run) overview() Section {
	s := r.Summary
	var blocks []Block
	var keys KeyFigures
	var terms Terms
	if s.MacroF1 != nil {
		keys = append(keys, Score("Macro F1", *s.MacroF1))
		meaning := "How well a cell's symbol names the phenotype in its label."
		if r.Classifies {
			meaning = "How well the receiver, from the symbol alone, names the phenotype in a cell's label."
		}
		terms = append(terms, Term{"Macro F1", meaning + " It is the mean of the phenotypes' F1 scores, so it falls both when a phenotype is missed and when it is called too often."})
	}
	if s.Identification != nil {
		keys = append(keys, Score("Identification", *s.Identification))
		terms = append(terms, Term{"Identification", r.identification()})
	}
	if r.Metrics.Reconstruction != nil {
		keys = append(keys, KeyFigure{"Reconstruction", Percent(*r.Metrics.Reconstruction), r.Metrics.Figures()[0].Meaning})
	}
	if s.BalancedAccuracy != nil {
		keys = append(keys, Score("Balanced accuracy", *s.BalancedAccuracy))
		meaning := "The share of a phenotype's cells that are named rightly, averaged over the phenotypes."
		if s.Accuracy != nil {
			meaning += " With each cell counting equally, it is " + Percent(s.Accuracy.Value) + "."
		}
		terms = append(terms, Term{"Balanced accuracy", meaning})
	}
	symbols := s.Unlisted
	for _, entry := range s.Lexicon {
		symbols += 1 + len(entry.Merged)
	}
	used := KeyFigure{"Symbols used", Count(symbols), "over all cells"}
	if r.vocabulary() > symbols {
		used.Detail = "of " + Count(r.vocabulary()) + " available, over all cells"
	}
	if words := len(s.Lexicon) + s.Unlisted; words < symbols {
		used.Detail += ", merged into " + counted(words, "word")
	}
	keys = append(keys, used, KeyFigure{capital(r.ScoredOn) + " cells", Count(s.HeldOut), "the scores come from these"})
	if r.Families && r.divided() {
		terms = append(terms, Term{"Families of symbols", "Each phenotype owns a family of one or more symbols. The family is grounded: it was taught from the labels. " +
			"The choice within a family is emergent: no label shaped it, so that is where sub-phenotypes can show."})
	}
	blocks = append(blocks, keys)
	if len(s.Confusion) > 0 {
		blocks = append(blocks, r.counts())
	}
	if tested := r.Samples[r.ScoredOn]; tested != nil {
		blocks = append(blocks, Prose("The scores are of samples that training never saw: "+strings.Join(tested, ", ")+"."))
	}

	if s.Rescored {
		blocks = append(blocks, Note("In lexicon.csv, some symbols were moved to another phenotype. The scores are those of the edited lexicon. "+
			"If the edits were made by looking at these cells, they may be a little too good."))
	} else if s.Trained != nil && len(s.Confusion) > 0 && slices.ContainsFunc(s.Lexicon, func(e metrics.Entry) bool { return e.Phenotype != "" && s.Class(e.Phenotype) < 0 }) {
		blocks = append(blocks, Note("In lexicon.csv, some symbols were given a phenotype that is no label. They are scored by the label that they were trained to name."))
	}
	if r.Simulated {
		blocks = append(blocks, Note("These cells are simulated. The report shows what escell does, and says nothing about real tissue."))
	}
	switch r.ScoredOn {
	case "test":
		terms = append(terms, Term{"Test cells", "Cells that were set aside before training, and had no part in any choice of model."})
	case "validation":
		blocks = append(blocks, Note("This run has no test cells. Its scores come from the validation cells, which also guided training, so they may be a little too good."))
	case "training":
		blocks = append(blocks, Note("No cells were held out. The scores come from the cells that the networks were trained on, so they overstate how new cells will fare."))
	}
	const shown = 5
	var folded []Block
	for i, note := range r.Notes {
		if i < shown {
			blocks = append(blocks, Note(capital(note)))
		} else {
			folded = append(folded, Prose(capital(note)))
		}
	}
	if folded != nil {
		blocks = append(blocks, Details{counted(len(folded), "more note"), folded})
	}
	return Section{"Summary", append(append(blocks, r.game()...), terms)}
}

func (r Run) identification() string {
	among, chance := "a few cells", ""
	if r.Metrics.Candidates > 1 {
		among, chance = counted(r.Metrics.Candidates, "cell"), " Guessing would score "+Percent(1/float64(r.Metrics.Candidates))+"."
	}
	meaning := "How often the receiver picked the sender's cell from among " + among + ". It is a pick among those cells, not a classification." + chance
	if r.Informed {
		meaning += " In this game the sender saw the other cells too, so it could tell the target by elimination. A cell that stands alone is harder."
	}
	return meaning
}
