package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/phenotypes"
)

// Findings is what a run's report says of gates, sub-phenotypes and the cells to label next.
type Findings struct {
	// Symbols has an entry for each symbol of the vocabulary.
	Symbols     []Symbol
	Populations []phenotypes.Population
	// Summary gives every count, so that the figures agree with the lexicon's.
	Summary *metrics.Summary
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

// findings returns the sections on the sub-phenotypes and the gating rules.
func (r Run) findings() []Section {
	found := r.Findings
	if found == nil {
		return nil
	}
	f := Findings{Populations: found.Populations, Summary: r.Summary, ToLabel: len(found.WorthLabelling), Examined: r.Length == 1, Split: r.ScoredOn}
	for _, w := range r.Lexicon {
		f.Symbols = append(f.Symbols, Symbol{Word: w.Word, Phenotype: w.Phenotype, Family: w.Family(), Rule: w.Rule})
	}
	return f.Sections()
}

// Sections lays out the findings.
func (f Findings) Sections() []Section {
	f.Summary = cmp.Or(f.Summary, &metrics.Summary{})
	sections := []Section{f.populations(), f.rules()}
	if f.ToLabel > 0 {
		sections = append(sections, Section{"What to label next", []Block{Prose("The file to-label.csv in the run's folder lists " + counted(f.ToLabel, "unlabelled cell") +
			", the most useful first, with their rows and ids. They are spread over the kinds of cell, and favour rare kinds and those that the sender is unsure of. " +
			"Add their labels to your table, and train again with --from.")}})
	}
	return sections
}

func (f Findings) populations() Section {
	if !f.Examined {
		return Section{}
	}
	var blocks []Block
	if len(f.Populations) > 0 {
		blocks = append(blocks, Prose("A group of symbols counts as a distinct population only where the cells "+
			"thin out between it and the others, to half the density of the lower peak or less, and by more than chance would explain. A rare, bright population may show as a shelf instead: "+
			"the density falls steeply and then stays level, which is weaker evidence. A gap can also come from "+
			"staining, from segmentation or from a marker that is often exactly zero, so check a finding in the images."), f.distinct())
	}
	blocks = append(blocks, f.undivided()...)
	slides := Table{
		Title:   "Words that only mark one sample",
		Caption: "At least nine in ten of these words' cells come from one sample. They may mark its staining or imaging, and not a kind of cell.",
		Columns: []string{"Word", "Sample", "Share of the word's cells"},
	}
	for _, entry := range f.Summary.Lexicon {
		if only := phenotypes.PresenceOf(f.Summary, entry).Only; only != "" {
			share := float64(entry.BySample[slices.Index(f.Summary.SampleNames, only)]) / float64(entry.Count)
			slides.Rows = append(slides.Rows, []string{entry.Word.Word, only, Percent(share)})
		}
	}
	if slides.Rows != nil {
		blocks = append(blocks, slides)
	}
	return Section{"Sub-phenotypes", blocks}
}

// symbol returns what the lexicon now says of an entry of the trained summary.
func (f Findings) symbol(entry metrics.Entry) Symbol { return at(f.Symbols, int(at(entry.Message, 0))) }

// distinct lists the populations under the phenotypes that their symbols have now.
func (f Findings) distinct() Table {
	table := Table{
		Title: "Distinct populations",
		Caption: "Cells are counted over the whole table. Markers are compared with the rest of the family, in standard deviations after an arcsinh transform. A gap of 100% is empty. " +
			"Seeds counts the fresh clusterings, from other seeds and on other shares of the cells, that also gave the population clusters of its own.",
		Columns: []string{"Family", "Words", "Cells", "Share of the family", "Set apart by", "Gap", "Seeds"},
		Bars:    map[int][]float64{},
	}
	trained := f.Summary.AsTrained()
	if trained.SampleSizes != nil {
		table.Columns = append(table.Columns, "Samples")
		table.Caption += " Samples counts those that have it at a fifth of its overall rate or more."
	}
	for _, p := range f.Populations {
		var members []metrics.Entry
		var names []string
		var own, family int
		for _, entry := range trained.Lexicon {
			if slices.Contains(p.Symbols, at(entry.Message, 0)) {
				members, own = append(members, entry), own+entry.Count
				if name := f.symbol(entry).Phenotype; p.Family != "" && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
		regrouped := false
		for _, entry := range trained.Lexicon {
			inside := p.Family == "" || slices.Contains(names, f.symbol(entry).Phenotype)
			if regrouped = regrouped || p.Family != "" && inside != (f.symbol(entry).Family == p.Family); inside {
				family += entry.Count
			}
		}
		var markers []string
		for _, m := range p.Markers {
			direction := "higher"
			if m.Shift < 0 {
				direction = "lower"
			}
			markers = append(markers, fmt.Sprintf("%s %s (%.1f)", m.Marker, direction, math.Abs(m.Shift)))
		}
		apart, gap, share := strings.Join(markers, ", "), Percent(p.Gap), float64(own)/float64(family)
		if regrouped {
			apart += ", against the rest of " + p.Family + " as trained"
		}
		if p.Shelf {
			gap = "shelf"
		}
		presence := phenotypes.PresenceOf(trained, members...)
		samples := outOf(presence.In, presence.Samples)
		if presence.Only != "" {
			samples = "only " + presence.Only
		}
		table.Rows = append(table.Rows, []string{
			cmp.Or(strings.Join(names, " and "), "All cells"), f.words(p.Symbols), Count(own), Percent(share), apart, gap, outOf(p.Recurs, p.Replays), samples,
		})
		table.Bars[3] = append(table.Bars[3], share)
	}
	return table
}

// undivided says of each phenotype that has no row among the populations why it has none.
func (f Findings) undivided() []Block {
	split, listed := map[string]bool{}, map[string]bool{}
	for _, p := range f.Populations {
		split[p.Family] = true
		for _, symbol := range p.Symbols {
			listed[at(f.Symbols, int(symbol)).Phenotype] = true
		}
	}
	trained := f.Summary.AsTrained()
	if len(trained.Classes) == 0 {
		if len(f.Populations) > 0 || len(trained.Lexicon) < 2 {
			return nil
		}
		return []Block{Note("No gap was found between the symbols. They shade into one another.")}
	}
	var names, single, whole, joined []string
	members := map[string][]Symbol{}
	for _, entry := range trained.Lexicon {
		s := f.symbol(entry)
		if members[s.Phenotype] = append(members[s.Phenotype], s); len(members[s.Phenotype]) == 1 && s.Phenotype != "" && !listed[s.Phenotype] {
			names = append(names, s.Phenotype)
		}
	}
	for _, name := range names {
		switch own := members[name]; {
		case len(own) == 1:
			single = append(single, name)
		case slices.ContainsFunc(own, func(s Symbol) bool { return s.Family != own[0].Family }):
			joined = append(joined, name)
		case !split[own[0].Family]:
			whole = append(whole, name)
		}
	}
	var blocks []Block
	for _, kind := range []struct {
		names    []string
		sentence string
	}{
		{single, "These phenotypes have one symbol each, and so no sub-phenotypes: %s."},
		{whole, "No gap was found between the symbols of these phenotypes, which shade into one another: %s."},
		{joined, "These phenotypes were joined in lexicon.csv, and have not been searched as a whole: %s."},
	} {
		if kind.names != nil {
			blocks = append(blocks, Prose(fmt.Sprintf(kind.sentence, strings.Join(kind.names, ", "))))
		}
	}
	return blocks
}

// name returns a symbol's word, with its number if the word also stands for symbols outside a group.
func (f Findings) name(symbol int64, group ...int64) string {
	word := at(f.Symbols, int(symbol)).Word
	for other, s := range f.Symbols {
		if s.Word == word && int64(other) != symbol && !slices.Contains(group, int64(other)) {
			return fmt.Sprintf("%s (no. %d)", word, symbol)
		}
	}
	return word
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
		words = append(words, f.name(symbol, symbols...))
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
	symbols, merged, thinned := numbers.Span[int64](0, len(f.Symbols)), false, false
	slices.SortStableFunc(symbols, func(a, b int64) int { return strings.Compare(f.Symbols[a].Phenotype, f.Symbols[b].Phenotype) })
	for _, entry := range f.Summary.AsTrained().Lexicon {
		labelled := 0
		for _, count := range entry.ByClass {
			labelled += count
		}
		rule := f.symbol(entry).Rule
		thinned = thinned || len(entry.Message) == 1 && rule != nil && rule.Cells < labelled
	}
	for _, symbol := range symbols {
		s := f.Symbols[symbol]
		if s.Rule == nil {
			continue
		}
		merged = merged || f.name(symbol) != s.Word
		row := []string{f.name(symbol), s.Rule.String(), Count(s.Rule.Cells)}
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
	if merged {
		table.Caption += " A word with several symbols has a rule for each, whose figures are those of that symbol alone."
	}
	if thinned {
		table.Caption += " The rules were measured on an even sample of the " + f.Split + " cells."
	}
	return Section{"Gating rules", []Block{
		Prose("A few thresholds, in the table's own units, that pick out each symbol's cells as nearly as so few can. The sender does not use them. " +
			"To rename or merge symbols, edit lexicon.csv in the run's folder and run escell report again."),
		table,
	}}
}
