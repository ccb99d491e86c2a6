package cellrun

import (
	"math"
	"slices"
	"strconv"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/phenotypes"
)

// describeSymbols gives the result's sender its glosses, its rules and, if asked, its novelty. With findings it also
// looks for sub-phenotypes, and for cells to label. It looks at a bounded number of cells, and learns nothing from
// those that the run is scored on.
func (p *pipeline) describeSymbols(n named, novelty, findings bool) error {
	const maxCells, maxHeldOut = 200_000, 30_000
	known, heldOut := p.split.Rows(cells.Training, cells.Validation), p.split.Rows(cells.Test)
	if len(heldOut) == 0 {
		known, heldOut = p.split.Rows(cells.Training), p.split.Rows(cells.Validation)
	}
	known, heldOut = p.evaluator.Thin(known, maxCells), p.evaluator.Thin(heldOut, maxHeldOut)
	found := new(phenotypes.Findings)
	var candidates *phenotypes.Strata
	var err error
	if (findings || p.emerges()) && n.Length == 1 {
		if n, candidates, found.Populations, err = p.settleVocabulary(n, known); err != nil {
			return err
		}
	}
	if err := p.encodeAll(n.Sender); err != nil {
		return err
	}
	entries, err := n.Entries(p.symbolsOf(slices.Concat(known, heldOut)))
	if err != nil {
		return err
	}
	strata := candidates
	if candidates == nil {
		strata = phenotypes.NewStrata(p.table, known, entries[:len(known)], len(n.Lexicon))
		strata.Threads = p.evaluator.Threads
	} else if p.emerges() {
		strata = candidates.Regroup(known, entries[:len(known)], len(n.Lexicon))
	}
	var lexicon []phenotypes.Word
	var distance graph.Function
	err = cores.All(p.evaluator.Threads,
		func() error {
			lexicon = p.gloss(n, strata, strata.Rules(heldOut, entries[len(known):]), findings)
			return nil
		},
		func() (err error) {
			if novelty {
				distance, err = p.novelty(n.Sender, known, entries)
			}
			return err
		})
	if err != nil {
		return err
	}
	if p.emerges() {
		contrast(lexicon, found.Populations)
	}
	sender, err := n.WithLexicon(lexicon)
	if err == nil && novelty {
		sender = sender.With("novelty", distance.Apply("novelty", sender.Function.Inputs()[0]))
	}
	p.result.Sender, p.receiver = sender, n.receiver
	if err != nil || !findings {
		return err
	}

	p.result.Record.Findings = found
	picks, err := p.worthLabelling(sender, known)
	if len(picks) > 0 {
		found.WorthLabelling = numbers.Pick(p.measured, picks)
	}
	return err
}

// gloss returns a sender's lexicon with its glosses and rules. Without classes, the glosses name the symbols
// that are populations of cells.
func (p *pipeline) gloss(n named, strata *phenotypes.Strata, rules []*phenotypes.Rule, populations bool) []phenotypes.Word {
	lexicon, glosses := slices.Clone(n.Lexicon), strata.Glosses()
	for symbol := range lexicon {
		gloss := glosses[symbol]
		if strata.Count(symbol) == 0 && n.standIns != nil {
			gloss = glosses[n.standIns[symbol]]
		}
		lexicon[symbol].Gloss, lexicon[symbol].Rule, p.markerNames = gloss.Text, rules[symbol], append(p.markerNames, gloss.Name)
		if len(p.table.Classes) == 0 && n.Length == 1 && populations {
			lexicon[symbol].Phenotype = gloss.Name
		}
	}
	sendermodel.Description{Lexicon: lexicon, Messages: n.Messages}.Number()
	return lexicon
}

// novelty returns the function of that name, from the entries that a sender gave some rows.
func (p *pipeline) novelty(sender *sendermodel.Sender, rows []int32, entries []int64) (graph.Function, error) {
	var groups [][]int32
	places := map[string]int{}
	for i, row := range rows {
		w := sender.Lexicon[entries[i]]
		// Without classes the symbols are all that is known of the kinds of cell.
		kind := w.Phenotype
		if len(p.table.Classes) == 0 && sender.Length == 1 {
			kind = strconv.FormatInt(entries[i], 10)
		}
		if _, seen := places[kind]; !seen {
			places[kind], groups = len(groups), append(groups, nil)
		}
		if p.split.Parts[row] == cells.Training {
			groups[places[kind]] = append(groups[places[kind]], row)
		}
	}
	heldOut := p.split.Rows(cells.Validation)
	if len(heldOut) == 0 {
		heldOut = rows
	}
	return phenotypes.Novelty(p.table, groups, heldOut)
}

// worthLabelling picks among the unlabelled of some rows. A cell is worth more if the sender doubts it, and if its
// symbol is rare.
func (p *pipeline) worthLabelling(sender *sendermodel.Sender, rows []int32) ([]int32, error) {
	const picks, maxCells, minDoubt = 50, 8000, 0.05
	if p.table.Labels != nil {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return p.table.Labels[row] >= 0 })
	}
	if rows = p.evaluator.Thin(rows, maxCells); len(rows) == 0 {
		return nil, nil
	}
	said, err := p.evaluator.Apply(sender.Function.Only(sender.Entry(), "confidence"), rows)
	if err != nil {
		return nil, err
	}
	entries, doubts := numbers.As[int64](said[0]), said[1]
	counts := make([]float64, len(sender.Lexicon))
	for _, entry := range entries {
		counts[entry]++
	}
	for i, confidence := range doubts {
		if len(p.table.Classes) == 0 {
			confidence = 0 // Any label is news, and a typical cell's most of all.
		}
		doubts[i] = (1 - confidence + minDoubt) / float32(math.Sqrt(counts[entries[i]]))
	}
	return phenotypes.WorthLabelling(p.table, rows, doubts, picks), nil
}
