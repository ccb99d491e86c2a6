package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/escell/escell/sdk/metrics"
)

// phenotypes sets the symbols beside the labels. It is empty for a run with none.
func (r Run) phenotypes(look look) Section {
	s := r.Summary
	if len(s.Majorities) == 0 {
		return Section{}
	}
	const maxDrawn = 128
	if len(s.Classes) > maxDrawn {
		return Section{"Phenotypes", []Block{r.majorities(look), Prose("There are too many phenotypes to draw. The confusion matrix is in run.json.")}}
	}
	blocks := []Block{r.majorities(look)}
	if r.divided() || len(s.Confusion) == 0 { // Otherwise they would repeat the confusion matrix.
		blocks = append(blocks, r.violins(look))
	}
	if len(s.Confusion) > 0 {
		blocks = append(blocks, r.confusion())
	}
	return Section{"Phenotypes", blocks}
}

// divided reports whether some phenotype has more than one word.
func (r Run) divided() bool { return len(r.phenotypeNames()) < len(r.Summary.Lexicon) }

// phenotypeNames returns the different phenotypes of the lexicon.
func (r Run) phenotypeNames() map[string]bool {
	names := map[string]bool{}
	for _, entry := range r.Summary.Lexicon {
		names[entry.Phenotype] = true
	}
	return names
}

// symbolsOf writes the symbols that share an entry's word.
func symbolsOf(e metrics.Entry) string {
	symbols := metrics.Spell(e.Message)
	for _, message := range e.Merged {
		symbols += ", " + metrics.Spell(message)
	}
	return symbols
}

// counts sets each phenotype's called cells beside its labelled ones.
func (r Run) counts() Table {
	s := r.Summary
	table := Table{
		Title:   "Counts",
		Caption: "How many of the labelled " + r.ScoredOn + " cells were called each phenotype, and how many have it as their label.",
		Columns: []string{"Phenotype", "Called", "Labelled", "Difference", "F1"},
		Colours: newLook(s).hues,
		Bars:    map[int][]float64{},
	}
	for class, row := range s.Confusion {
		var called, labelled int
		for other, count := range row {
			called, labelled = called+at(at(s.Confusion, other), class), labelled+count
		}
		difference, f1 := blank, math.NaN()
		if labelled > 0 {
			difference, f1 = fmt.Sprintf("%+.1f%%", 100*float64(called-labelled)/float64(labelled)), 2*float64(at(row, class))/float64(called+labelled)
		}
		table.Rows = append(table.Rows, []string{at(s.Classes, class), Count(called), Count(labelled), difference, Percent(f1)})
		table.Bars[4] = append(table.Bars[4], f1)
	}
	return table
}

// majorities is Table 1 of the ESCELL paper, with the figures that it lacks.
func (r Run) majorities(look look) Table {
	s := r.Summary
	used := "The " + r.ScoredOn + " cells were given " + counted(s.SymbolsUsed, "symbol")
	if r.vocabulary() >= s.SymbolsUsed && r.vocabulary() > 0 {
		used += ", " + Percent(float64(s.SymbolsUsed)/float64(r.vocabulary())) + " of the vocabulary"
	}
	table := Table{
		Title: "Each phenotype's majority symbol",
		Caption: "Table 1 of the ESCELL paper, for this run. " + used + ". The paper's majority fraction is a recall, not a purity: it is the share of the phenotype's " +
			"cells that got the symbol. Purity is the share of the symbol's cells that have the phenotype.",
		Columns: []string{"Phenotype", capital(r.ScoredOn) + " cells", "Majority symbol", "Majority fraction", "Its purity"},
		Colours: look.hues,
		Bars:    map[int][]float64{},
	}
	if r.Families && r.divided() {
		table.Caption += " A phenotype spreads over its family of symbols, so a low majority fraction is no fault here."
	}
	if len(s.Confusion) > 0 {
		table.Columns = append(table.Columns, "Named correctly")
		table.Caption += " The last column is the share of the phenotype's cells whose symbol, whichever it is, names that phenotype."
	}
	for class, m := range s.Majorities {
		word, shares := blank, []float64{math.NaN(), math.NaN(), math.NaN()}
		if m.Cells > 0 {
			word = metrics.Spell(m.Message)
			same := func(message []int64) bool { return slices.Equal(message, m.Message) }
			i := slices.IndexFunc(s.Lexicon, func(e metrics.Entry) bool { return same(e.Message) || slices.ContainsFunc(e.Merged, same) })
			if i >= 0 && s.Lexicon[i].Word.Word != word {
				word = fmt.Sprintf("%s (no. %s)", s.Lexicon[i].Word.Word, symbolsOf(s.Lexicon[i]))
			}
			shares = []float64{m.Fraction, m.Purity, float64(at(at(s.Confusion, class), class)) / float64(m.Cells)}
		}
		row := []string{at(s.Classes, class), Count(m.Cells), word}
		for _, share := range shares {
			table.Bars[len(row)] = append(table.Bars[len(row)], share)
			row = append(row, Percent(share))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (r Run) violins(look look) Figure {
	s := r.Summary
	chart := Violins{Label: "Symbol", RowLabel: "Label", Rows: make([]Violin, len(s.Classes))}
	for class, name := range s.Classes {
		chart.Rows[class] = Violin{Name: name, Colour: look.hues[class]}
	}
	for i, entry := range s.Lexicon {
		chart.Places = append(chart.Places, symbolsOf(entry))
		for class := range chart.Rows {
			if count := entry.ByClass[class]; count > 0 {
				row := &chart.Rows[class]
				row.Values, row.Weights = append(row.Values, float64(i)), append(row.Weights, float64(count))
			}
		}
	}
	return Figure{
		Title: "Symbols by phenotype",
		Caption: "A row swells at the symbols that its " + r.ScoredOn + " cells were given. Rows that swell in different places are phenotypes that the language tells apart. " +
			"Symbols stand in the lexicon's order; their numbers are only names.",
		Chart: chart,
	}
}

func (r Run) confusion() Figure {
	s := r.Summary
	chart := HeatMap{
		Rows: s.Classes, Columns: s.Classes, RowLabel: "Label", ColumnLabel: "Named by the symbol",
		Label: "Share of the row's cells", Max: 1, Percent: true,
	}
	if slices.ContainsFunc(s.Confusion, func(row []int) bool { return at(row, len(s.Classes)) > 0 }) {
		chart.Columns = append(slices.Clone(s.Classes), "(none)")
	}
	for class, counts := range s.Confusion {
		shares, labels := make([]float64, len(counts)), make([]string, len(counts))
		for named, count := range counts {
			shares[named] = float64(count) / float64(max(1, at(s.Majorities, class).Cells))
			if count > 0 {
				labels[named] = brief(count)
			}
		}
		chart.Values, chart.Text = append(chart.Values, shares), append(chart.Text, labels)
	}
	return Figure{
		Title: "Confusion matrix",
		Caption: "Each row holds the " + r.ScoredOn + " cells with one label, counted by the phenotype that their symbol names. " +
			"Cells on the diagonal agree with their label. The rest show which phenotypes are taken for which.",
		Chart: chart,
	}
}

// brief writes a count short enough for a cell of a matrix.
func brief(count int) string {
	if count >= 10_000 {
		return Count((count+500)/1000) + "k"
	}
	return Count(count)
}
