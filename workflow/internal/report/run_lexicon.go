package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/metrics"
)

func (r Run) lexicon(look look) Section {
	s := r.Summary
	if len(s.Lexicon) == 0 {
		return Section{}
	}
	text := "Every symbol that was used, and what its cells look like."
	if s.Unlisted > 0 {
		text = fmt.Sprintf("The %s commonest symbols, and what their cells look like. Another %s are not listed.", Count(len(s.Lexicon)), Count(s.Unlisted))
	}
	if len(s.Classes) == 0 {
		text += " No labels were given, so read each symbol as a candidate population and judge it by its markers."
	}
	blocks := append([]Block{Prose(text), r.words(look)}, r.markers(look)...)
	if len(s.Lexicon)*len(s.Markers) <= 2500 {
		blocks = append(blocks, Details{"The markers' means, in the table's own units", []Block{r.means(look)}})
	} else {
		blocks = append(blocks, Prose("The markers' means are too many to list here. They are in run.json."))
	}
	return Section{"Lexicon", blocks}
}

func (r Run) means(look look) Table {
	names, _ := withoutSharedWords(r.Summary.Markers)
	table := Table{Columns: append([]string{"Symbol"}, names...), Colours: look.shades}
	for _, entry := range r.Summary.Lexicon {
		row := []string{entry.Word.Word}
		for _, mean := range entry.Means {
			if row = append(row, blank); mean != nil {
				row[len(row)-1] = number(float64(*mean), 3)
			}
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (r Run) words(look look) Table {
	s := r.Summary
	table := Table{Title: "Symbols", Caption: "Cells are counted over the whole table.", Colours: look.shades, Bars: map[int][]float64{}, Rows: make([][]string, len(s.Lexicon))}
	if len(s.Lexicon) < len(s.AsTrained().Lexicon) {
		table.Caption += " Symbols that share a word are counted together, and their gloss keeps only what is true of each."
	}
	// column adds a column, unless it would be empty.
	column := func(name string, text func(e metrics.Entry) string, bar func(e metrics.Entry) float64) {
		if !slices.ContainsFunc(s.Lexicon, func(e metrics.Entry) bool { return text(e) != "" }) {
			return
		}
		for i, entry := range s.Lexicon {
			table.Rows[i] = append(table.Rows[i], text(entry))
			if bar != nil {
				table.Bars[len(table.Columns)] = append(table.Bars[len(table.Columns)], bar(entry))
			}
		}
		table.Columns = append(table.Columns, name)
	}
	if slices.ContainsFunc(s.Lexicon, func(e metrics.Entry) bool { return e.Word.Word != metrics.Spell(e.Message) }) {
		column("Word", func(e metrics.Entry) string { return e.Word.Word }, nil)
	}
	column("Symbol", symbolsOf, nil)
	if slices.ContainsFunc(s.Lexicon, func(e metrics.Entry) bool { return !strings.HasPrefix(e.Word.Word, e.Phenotype) }) {
		column("Phenotype", func(e metrics.Entry) string { return e.Phenotype }, nil)
	}
	column("Gloss", func(e metrics.Entry) string { return e.Gloss }, nil)
	column("Cells", func(e metrics.Entry) string { return Count(e.Count) }, nil)
	share := func(e metrics.Entry) string { return Percent(float64(e.Count) / float64(s.Cells)) }
	if len(s.Majorities) == 0 {
		most := slices.MaxFunc(s.Lexicon, func(a, b metrics.Entry) int { return a.Count - b.Count }).Count
		column("Share", share, func(e metrics.Entry) float64 { return float64(e.Count) / float64(most) })
		return table
	}
	column("Share", share, nil)

	table.Caption += " Purity is the share of a symbol's labelled " + r.ScoredOn + " cells that have its phenotype. Trust it little where those cells are few. " +
		"A rare phenotype's symbols tend to be less pure, because a small share of a common phenotype is many cells."
	purity := func(e metrics.Entry) float64 {
		if e.Purity == nil {
			return math.NaN()
		}
		return *e.Purity
	}
	column("Labelled "+r.ScoredOn+" cells", func(e metrics.Entry) string {
		total := 0
		for _, count := range e.ByClass {
			total += count
		}
		return Count(total)
	}, nil)
	column("Purity", func(e metrics.Entry) string { return Percent(purity(e)) }, purity)
	name := "Most mixed with"
	if len(s.Confusion) == 0 {
		name = "Commonest label"
	}
	column(name, func(e metrics.Entry) string {
		label, most := "", 0
		own := s.ClassesOf(slices.IndexFunc(s.Lexicon, func(other metrics.Entry) bool { return other.Word.Word == e.Word.Word }))
		for class, name := range s.Classes {
			if count := e.ByClass[class]; count > most && !slices.Contains(own, class) {
				label, most = fmt.Sprintf("%s (%s)", name, counted(count, "cell")), count
			}
		}
		return label
	}, nil)
	return table
}

func (r Run) markers(look look) []Block {
	s := r.Summary
	names, pattern := withoutSharedWords(s.Markers)
	chart := HeatMap{Columns: names, RowLabel: "Word", ColumnLabel: "Feature", Label: "Standard deviations from the mean cell", Diverging: true, Colours: look.shades}
	sizes := []float64{0}
	for _, entry := range s.Lexicon {
		levels := make([]float64, len(entry.Levels))
		for i, level := range entry.Levels {
			sizes = append(sizes, math.Abs(float64(level)))
			if levels[i] = float64(level); at(entry.Means, i) == nil {
				levels[i] = math.NaN()
			}
		}
		name := entry.Word.Word
		if entry.Count < 20 { // A few cells can look like a striking population.
			name += " (" + counted(entry.Count, "cell") + ")"
		}
		chart.Rows, chart.Groups = append(chart.Rows, name), append(chart.Groups, entry.Phenotype)
		chart.Values = append(chart.Values, levels)
	}
	// A few extreme levels would leave the rest pale.
	slices.Sort(sizes)
	chart.Max = min(5, max(2, math.Round(sizes[len(sizes)*99/100])))
	chart.Min = -chart.Max
	caption := "Red marks a feature that is higher in a symbol's cells than in the mean cell, and blue one that is lower."
	if s.MinSpread > 0 {
		caption += " The values seem to be transformed already, so they are compared as they are. No standard deviation counts as less than " +
			number(s.MinSpread, 2) + ", which keeps noise pale."
	} else {
		caption += " Values are compared after an arcsinh transform."
	}
	if s.Features > len(s.Markers) {
		caption += fmt.Sprintf(" Of %s features, these are the %d that best set the symbols apart.", Count(s.Features), len(s.Markers))
	}
	if pattern != "" {
		caption += " The columns' full names read “" + pattern + "”."
	}
	var figures []Block
	parts := chart.split(56)
	for i, part := range parts {
		title := "Markers of each symbol"
		if len(parts) > 1 {
			title += fmt.Sprintf(", part %d of %d", i+1, len(parts))
		}
		figures = append(figures, Figure{title, caption, part})
	}
	return figures
}

// split cuts a map that has Groups, Colours and Values for every row into parts short enough for a
// screen or a printed page. It keeps each group whole where it can.
func (h HeatMap) split(rows int) []HeatMap {
	var parts []HeatMap
	for start, end := 0, 0; start < len(h.Rows); start = end {
		end = min(start+rows, len(h.Rows))
		if end < len(h.Rows) && h.Groups[start] != h.Groups[end] {
			for h.Groups[end-1] == h.Groups[end] {
				end--
			}
		}
		part := h
		part.Rows, part.Values, part.Colours, part.Groups = h.Rows[start:end], h.Values[start:end], h.Colours[start:end], h.Groups[start:end]
		parts = append(parts, part)
	}
	return parts
}

// withoutSharedWords drops the words that all names begin or end with, which instruments' exports are
// full of. It also returns the names' pattern, if it dropped any.
func withoutSharedWords(names []string) (short []string, pattern string) {
	if len(names) < 2 {
		return names, ""
	}
	words := make([][]string, len(names))
	for i, name := range names {
		words[i] = strings.Fields(name)
	}
	shared := func(word func(w []string) string) bool {
		return !slices.ContainsFunc(words, func(w []string) bool { return len(w) < 2 || word(w) != word(words[0]) })
	}
	first, start, end := words[0], 0, len(words[0])
	for ; shared(func(w []string) string { return at(w, 0) }); start++ {
		for i := range words {
			words[i] = words[i][1:]
		}
	}
	for ; shared(func(w []string) string { return at(w, len(w)-1) }); end-- {
		for i := range words {
			words[i] = words[i][:len(words[i])-1]
		}
	}
	// Short names are clearer whole.
	if end-start == len(first) || !slices.ContainsFunc(names, func(name string) bool { return len(name) > 20 }) {
		return names, ""
	}
	for _, w := range words {
		short = append(short, strings.Join(w, " "))
	}
	return short, strings.Join(slices.Concat(first[:start], []string{"…"}, first[end:]), " ")
}
