package cellrun

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/phenotypes"
)

// followRenaming renames each earlier class whose labels have moved to a new name: it has none left, and most cells of the new
// class were its own. Where more classes have gone than that explains, the table holds only further labels, and nothing is renamed.
func (e *earlier) followRenaming(table *cells.Table) (err error) {
	classes, lexicon := e.Sender.ClassesAmong(table.Classes), slices.Clone(e.Sender.Lexicon)
	gone, renamed := map[string]bool{}, map[string]string{}
	for symbol, w := range lexicon {
		if classes[symbol] < 0 && slices.Contains(e.Record.Summary.AsTrained().Classes, w.Family()) {
			gone[w.Family()] = true
		}
	}
	for class, rows := range numbers.Groups(table.Labels, len(table.Classes)) {
		if slices.Contains(classes, int32(class)) {
			continue
		}
		counts := map[string]int{}
		for _, row := range rows {
			old := lexicon[e.symbols[row]].Family()
			if counts[old]++; gone[old] && 4*counts[old] > 3*len(rows) {
				if other, taken := renamed[old]; taken && other != table.Classes[class] {
					return nil // The class has been divided.
				}
				renamed[old] = table.Classes[class]
			}
		}
	}
	if len(renamed) == 0 || len(renamed) < len(gone) {
		return nil
	}
	for symbol := range lexicon {
		w := &lexicon[symbol]
		if name, is := renamed[w.Family()]; is && w.Taught != "" {
			w.Taught = name
		} else if is {
			if number, own := strings.CutPrefix(w.Word+"/", w.Phenotype+"/"); own {
				w.Word = strings.TrimSuffix(name+"/"+number, "/")
			}
			w.Phenotype = name
		}
	}
	for _, old := range slices.Sorted(maps.Keys(renamed)) {
		e.notes = append(e.notes, fmt.Sprintf("The class %q is now called %q, as in your labels.", old, renamed[old]))
	}
	e.Sender, err = e.Sender.WithLexicon(lexicon)
	return err
}

// newcomers returns, of the populations that were found within one earlier symbol, those that the earlier sender took for
// novel, after one that stands for all the rest. It returns nil if there is none. Entries holds the symbol of each of some rows.
func (e *earlier) newcomers(populations []phenotypes.Population, rows []int32, entries []int64) []phenotypes.Population {
	const minNovel = 0.4
	var known, novel []phenotypes.Population
	for _, population := range populations {
		var all, unlike float64
		for i, entry := range entries {
			if e.novelty != nil && slices.Contains(population.Symbols, entry) {
				if all++; e.novelty[rows[i]] > 1 {
					unlike++
				}
			}
		}
		if unlike > minNovel*all {
			novel = append(novel, population)
		} else if known == nil {
			known = append(known, population)
		} else {
			known[0].Symbols = append(known[0].Symbols, population.Symbols...)
		}
	}
	if len(known)+len(novel) < 2 {
		return nil
	}
	return append(known, novel...)
}

// keepNames gives the symbols of a continued run the names that the earlier one had, and notes what has changed.
// Symbols holds that of each cell.
func (p *pipeline) keepNames(symbols []int64) (err error) {
	e, o := p.earlier, &p.result
	lexicon, counts := slices.Clone(o.Sender.Lexicon), make([]int, len(o.Sender.Lexicon))
	for _, trained := range e.Record.Summary.AsTrained().Lexicon {
		if symbol := int(trained.Message[0]); symbol < len(e.Sender.Lexicon) && trained.Gloss != e.Sender.Lexicon[symbol].Gloss {
			lexicon[symbol].Gloss = e.Sender.Lexicon[symbol].Gloss // The user wrote it.
		}
	}
	for symbol := range lexicon {
		w, class := &lexicon[symbol], lexicon[symbol].Phenotype
		if symbol < len(e.Sender.Lexicon) {
			w.Word, w.Phenotype = e.Sender.Lexicon[symbol].Word, e.Sender.Lexicon[symbol].Phenotype
		} else {
			p.nameNewcomer(w, lexicon[:symbol])
		}
		if w.Phenotype != class {
			w.Taught = class
		}
	}
	if o.Sender, err = o.Sender.WithLexicon(lexicon); err != nil {
		return err
	}
	o.Sender = o.Sender.Guarded()
	o.Record.Summary.Rename(o.Sender.Words())

	var kept, corrections, followed int
	for row, symbol := range symbols {
		if counts[symbol]++; lexicon[symbol].Word == lexicon[e.symbols[row]].Word {
			kept++
		}
		if e.corrections[row] {
			if corrections++; p.table.Classes[p.table.Labels[row]] == lexicon[symbol].Family() {
				followed++
			}
		}
	}
	note := func(format string, args ...any) {
		o.Record.Notes = append(o.Record.Notes, fmt.Sprintf(format, args...))
	}
	o.Record.Notes = append(o.Record.Notes, e.notes...)
	note("%.1f%% of the cells keep the word that the earlier run gave them.", 100*float64(kept)/float64(len(symbols)))
	if corrections > 0 {
		note("%d of the %d cells that you have corrected follow their label.", followed, corrections)
	}
	for symbol, w := range lexicon {
		if symbol >= len(e.Sender.Lexicon) {
			note("The symbol %d is new: %q, with %d cells.", symbol, w.Word, counts[symbol])
		} else if counts[symbol] == 0 && slices.Contains(e.symbols, int32(symbol)) {
			note("The symbol %d, %q, has lost all its cells.", symbol, w.Word)
		}
	}
	return nil
}

// nameNewcomer gives a new symbol the phenotype that the others of its class have now or, if no label names that class,
// its own markers. Its word is one that no other has.
func (p *pipeline) nameNewcomer(w *phenotypes.Word, others []phenotypes.Word) {
	if sibling := slices.IndexFunc(others, func(other phenotypes.Word) bool { return other.Family() == w.Phenotype }); sibling >= 0 {
		labelled := slices.Index(p.table.Classes, w.Phenotype) < p.earlier.labelled
		if w.Phenotype = others[sibling].Phenotype; !labelled {
			w.Phenotype = cmp.Or(p.markerNames[w.Symbol], w.Phenotype)
		}
	}
	w.Word = w.Phenotype
	for number := 2; slices.ContainsFunc(others, func(other phenotypes.Word) bool { return other.Word == w.Word }); number++ {
		w.Word = sendermodel.Numbered(w.Phenotype, number)
	}
}

// recordErrors records the labelled cells whose symbol names another class, unless they are very many, so that a run that
// continues this one can tell them from the user's corrections. Symbols holds that of each cell.
func (p *pipeline) recordErrors(symbols []int64) {
	const maxCells = 10_000
	if p.result.Sender.Length > 1 {
		return
	}
	r, classes := &p.result.Record, p.result.Sender.ClassesAmong(p.table.Classes)
	for row, label := range p.table.Labels {
		if p.earlier != nil && p.earlier.corrections[row] {
			r.Corrected = append(r.Corrected, fingerprint(p.given.Row(int(p.measured[row]))))
		} else if label >= 0 && classes[symbols[row]] != label {
			r.Misnamed = append(r.Misnamed, fingerprint(p.given.Row(int(p.measured[row]))))
		}
	}
	if len(r.Misnamed) > maxCells {
		r.Misnamed = nil
	}
	slices.Sort(r.Corrected)
	slices.Sort(r.Misnamed)
}
