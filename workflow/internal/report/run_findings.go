package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/phenotypes"
)

// Findings is what a run's report says of gates, sub-phenotypes and the cells to label next.
type Findings struct {
	// Symbols has an entry for each symbol of the vocabulary.
	Symbols      []Symbol
	Populations  []phenotypes.Population
	SlideSymbols []phenotypes.SlideSymbol
	// Examined says that populations were looked for. Split names the cells that the rules were measured on.
	Examined bool
	Split    string
	// ToLabel is the number of cells that are listed as worth labelling.
	ToLabel int
}

// Symbol is one symbol's names and rule. Family is the phenotype that training gave it.
type Symbol struct {
	Word, Phenotype, Family string
	Rule                    *phenotypes.Rule
}

// Sections lays out the findings.
func (f Findings) Sections() []Section {
	sections := []Section{f.populations(), f.rules()}
	if f.ToLabel > 0 {
		sections = append(sections, Section{"What to label next", []Block{Prose("The file to-label.csv in the run's folder lists " + counted(f.ToLabel, "unlabelled cell") +
			", the most useful first, with their rows and ids. They are spread over the kinds of cell, and favour rare kinds and those that the sender is unsure of. " +
			"Add their labels to your table, and train again.")}})
	}
	return sections
}

func (f Findings) populations() Section {
	if !f.Examined {
		return Section{}
	}
	blocks := []Block{Prose("Symbols will cut even a single cloud of cells into slices. A group of symbols counts as a distinct population only where the cells " +
		"thin out between it and the others, to half the density of the lower peak or less, and by more than chance would explain. A rare, bright population may show as a shelf instead: " +
		"the density falls steeply and then stays level, which is weaker evidence. A gap can also come from " +
		"staining, from segmentation or from a marker that is often exactly zero, so check a finding in the images.")}
	table := Table{
		Title: "Distinct populations",
		Caption: "Markers are compared with the rest of the family, in standard deviations after an arcsinh transform. A gap of 100% is empty. " +
			"Seeds counts the brief trainings, from other seeds and on other shares of the cells, that also gave the population symbols of its own.",
		Columns: []string{"Family", "Symbols", "Share of the family", "Set apart by", "Gap", "Seeds", "Samples"},
		Bars:    map[int][]float64{},
	}
	split := map[string]bool{}
	for _, p := range f.Populations {
		split[p.Family] = true
		family := "All cells"
		if p.Family != "" && len(p.Symbols) > 0 {
			family = cmp.Or(at(f.Symbols, int(p.Symbols[0])).Phenotype, p.Family)
		}
		var markers []string
		for _, m := range p.Markers {
			direction := "higher"
			if m.Shift < 0 {
				direction = "lower"
			}
			markers = append(markers, fmt.Sprintf("%s %s (%.1f)", m.Marker, direction, math.Abs(m.Shift)))
		}
		gap := Percent(p.Gap)
		if p.Shelf {
			gap = "shelf"
		}
		samples := outOf(p.In, p.Samples)
		if p.Only != "" {
			samples = "only " + p.Only
		}
		table.Rows = append(table.Rows, []string{family, f.words(p.Symbols), Percent(p.Share), strings.Join(markers, ", "), gap, outOf(p.Recurs, p.Replays), samples})
		table.Bars[2] = append(table.Bars[2], p.Share)
	}
	if len(f.Populations) == 0 {
		blocks = append(blocks, Note("No distinct sub-population was found: within each family, the symbols are slices of one cloud."))
	} else {
		if f.Populations[0].Samples == 0 {
			table.Columns = table.Columns[:len(table.Columns)-1]
		} else {
			table.Caption += " Samples counts those that have it at a fifth of its overall rate or more."
		}
		var whole []string
		for _, s := range f.Symbols {
			if !split[""] && !split[s.Family] && s.Phenotype != "" && !slices.Contains(whole, s.Phenotype) {
				whole = append(whole, s.Phenotype)
			}
		}
		if blocks = append(blocks, table); whole != nil {
			blocks = append(blocks, Prose("No gap was found within "+strings.Join(whole, ", ")+". Their symbols are slices of one cloud."))
		}
	}
	if len(f.SlideSymbols) > 0 {
		slides := Table{
			Title:   "Symbols that only mark one sample",
			Caption: "Nine in ten of these symbols' cells come from one sample. They may mark its staining or imaging, and not a kind of cell.",
			Columns: []string{"Word", "Sample"},
		}
		for _, s := range f.SlideSymbols {
			slides.Rows = append(slides.Rows, []string{f.words([]int64{s.Symbol}), s.Sample})
		}
		blocks = append(blocks, slides)
	}
	return Section{"Sub-phenotypes", blocks}
}

func outOf(part, whole int) string {
	if whole == 0 {
		return blank
	}
	return fmt.Sprintf("%d of %d", part, whole)
}

// words lists some symbols' words, and writes "T/1, T/2" as "T/1, 2".
func (f Findings) words(symbols []int64) string {
	var words []string
	for _, symbol := range symbols {
		words = append(words, at(f.Symbols, int(symbol)).Word)
	}
	slices.SortStableFunc(words, func(a, b string) int { return strings.Compare(stem(a), stem(b)) })
	words = slices.Compact(words)
	var text strings.Builder
	for i, word := range words {
		switch {
		case i == 0:
		case stem(word) == stem(words[i-1]) && stem(word) != word:
			word = ", " + word[len(stem(word)):]
		default:
			word = " · " + word
		}
		text.WriteString(word)
	}
	return text.String()
}

// stem returns a word up to and with its last slash, or all of it.
func stem(word string) string { return cmp.Or(word[:strings.LastIndex(word, "/")+1], word) }

func (f Findings) rules() Section {
	table := Table{
		Caption: "Precision is the share of the " + f.Split + " cells inside the gates that have the symbol. Recall is the share of the symbol's " + f.Split +
			" cells that are inside. Trust both little where those cells are few.",
		Columns: []string{"Word", "Rule", capital(f.Split) + " cells", "Precision", "Recall"},
		Bars:    map[int][]float64{},
	}
	symbols := slices.Clone(f.Symbols)
	slices.SortStableFunc(symbols, func(a, b Symbol) int { return strings.Compare(a.Phenotype, b.Phenotype) })
	for _, s := range symbols {
		if s.Rule == nil {
			continue
		}
		row := []string{s.Word, s.Rule.String(), Count(s.Rule.Cells)}
		for _, measured := range []*float64{s.Rule.Precision, s.Rule.Recall} {
			share := *cmp.Or(measured, new(math.NaN()))
			table.Bars[len(row)] = append(table.Bars[len(row)], share)
			row = append(row, Percent(share))
		}
		table.Rows = append(table.Rows, row)
	}
	if table.Rows == nil {
		return Section{}
	}
	return Section{"Gating rules", []Block{
		Prose("A few thresholds, in the table's own units, that pick out each symbol's cells as nearly as so few can. The sender does not use them. " +
			"To rename or merge symbols, edit lexicon.csv in the run's folder and run escell report again."),
		table,
	}}
}
