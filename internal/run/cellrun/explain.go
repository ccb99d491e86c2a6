package cellrun

import (
	"context"
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/phenotypes"
)

// explain returns a sender with its glosses, rules and novelty, and what its symbols show. It looks at a bounded
// number of cells, and learns nothing from those that the run is scored on.
func (l *Lesson) explain(ctx context.Context, n named) (*sendermodel.Sender, *phenotypes.Findings, error) {
	const mostCells, mostHeldOut = 200_000, 30_000
	known, heldOut := l.split.Rows(cells.Training, cells.Validation), l.split.Rows(cells.Test)
	if len(heldOut) == 0 {
		known, heldOut = l.split.Rows(cells.Training), l.split.Rows(cells.Validation)
	}
	known, heldOut = l.evaluator.Thin(known, mostCells), l.evaluator.Thin(heldOut, mostHeldOut)
	entries, _, err := l.entries(n.Sender, slices.Concat(known, heldOut))
	if err != nil {
		return nil, nil, err
	}
	census := phenotypes.NewCensus(l.table, known, entries[:len(known)], len(n.Lexicon))
	sender, err := n.WithLexicon(l.gloss(n, census, census.Rules(heldOut, entries[len(known):])))
	if err != nil || l.mapsRegions() {
		return sender, nil, err
	}
	if l.table.Patches == nil {
		if sender, err = l.withNovelty(sender, known, entries); err != nil {
			return nil, nil, err
		}
	}

	findings := &phenotypes.Findings{SlideSymbols: census.SlideSymbols()}
	picks, err := l.worthLabelling(sender, known)
	if len(picks) > 0 {
		findings.WorthLabelling = numbers.Pick(l.measured, picks)
	}
	if err != nil || sender.Length > 1 {
		return sender, findings, err
	}
	for _, family := range l.families(sender.Lexicon) {
		findings.Populations = append(findings.Populations, census.Populations(family)...)
	}
	return sender, findings, l.replay(ctx, census, known, findings.Populations)
}

// mapsRegions reports whether the rows are the tiles of an image, and not cells.
func (l *Lesson) mapsRegions() bool { return l.table.Patches != nil && l.table.Patches.Tiles }

// entries returns the place in the lexicon, and the confidence, of each of some rows.
func (l *Lesson) entries(sender *sendermodel.Sender, rows []int32) (entries []int64, confidence []float32, err error) {
	said, err := l.evaluator.Apply(sender.Function.Only(sender.Entry(), "confidence"), rows)
	if err != nil {
		return nil, nil, err
	}
	return numbers.As[int64](said[0]), said[1], nil
}

// gloss returns a sender's lexicon with its glosses and rules. Without classes, the glosses name the populations.
func (l *Lesson) gloss(n named, census *phenotypes.Census, rules []*phenotypes.Rule) []phenotypes.Word {
	lexicon, glosses := slices.Clone(n.Lexicon), census.Glosses()
	for symbol := range lexicon {
		gloss := glosses[symbol]
		if census.Count(symbol) == 0 && n.standIns != nil {
			gloss = glosses[n.standIns[symbol]]
		}
		lexicon[symbol].Gloss, lexicon[symbol].Rule = gloss.Text, rules[symbol]
		if len(l.table.Classes) == 0 && n.Length == 1 && !l.mapsRegions() {
			lexicon[symbol].Phenotype = gloss.Name
		}
	}
	sendermodel.Description{Lexicon: lexicon, Messages: n.Messages}.Number()
	return lexicon
}

// withNovelty gives a sender its output "novelty", from the entries that it gave some rows.
func (l *Lesson) withNovelty(sender *sendermodel.Sender, rows []int32, entries []int64) (*sendermodel.Sender, error) {
	var groups [][]int32
	places := map[string]int{}
	for i, row := range rows {
		w := sender.Lexicon[entries[i]]
		// Without classes the symbols are all that is known of the kinds of cell.
		kind := w.Phenotype
		if len(l.table.Classes) == 0 && sender.Length == 1 {
			kind = w.Word
		}
		if _, seen := places[kind]; !seen {
			places[kind], groups = len(groups), append(groups, nil)
		}
		if l.split.Parts[row] == cells.Training {
			groups[places[kind]] = append(groups[places[kind]], row)
		}
	}
	heldOut := l.split.Rows(cells.Validation)
	if len(heldOut) == 0 {
		heldOut = rows
	}
	novelty, err := phenotypes.Novelty(l.table, groups, heldOut)
	if err != nil {
		return nil, err
	}
	return sender.With("novelty", novelty.Apply("novelty", sender.Function.Inputs()[0])), nil
}

func (l *Lesson) families(lexicon []phenotypes.Word) []phenotypes.Family {
	families := []phenotypes.Family{{Class: -1}}
	if len(l.table.Classes) > 0 {
		families = make([]phenotypes.Family, len(l.table.Classes))
	}
	places := map[string]int{}
	for class, name := range l.table.Classes {
		families[class], places[name] = phenotypes.Family{Name: name, Class: int32(class)}, class
	}
	for _, w := range lexicon {
		if place, named := places[w.Phenotype]; named || len(places) == 0 {
			families[place].Symbols = append(families[place].Symbols, w.Symbol)
		}
	}
	return families
}

// worthLabelling picks among the unlabelled of some rows. A cell is worth more if the sender doubts it, and if its
// symbol is rare.
func (l *Lesson) worthLabelling(sender *sendermodel.Sender, rows []int32) ([]int32, error) {
	const picks, mostCells, leastDoubt = 50, 8000, 0.05
	if l.table.Labels != nil {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return l.table.Labels[row] >= 0 })
	}
	if rows = l.evaluator.Thin(rows, mostCells); len(rows) == 0 {
		return nil, nil
	}
	entries, doubts, err := l.entries(sender, rows)
	if err != nil {
		return nil, err
	}
	counts := make([]float64, len(sender.Lexicon))
	for _, entry := range entries {
		counts[entry]++
	}
	for i, confidence := range doubts {
		if len(l.table.Classes) == 0 {
			confidence = 0 // Any label is news, and a typical cell's most of all.
		}
		doubts[i] = (1 - confidence + leastDoubt) / float32(math.Sqrt(counts[entries[i]]))
	}
	return phenotypes.WorthLabelling(l.table, rows, doubts, picks), nil
}
