package cellrun

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/phenotypes"
)

// emerges reports whether the symbols that were trained are only candidates, which stay if they earn it.
func (p *pipeline) emerges() bool {
	return p.settings.Symbols == 0 && (p.fit.Kept.Spec.Families > 0 || p.settings.Game.Name() == "views") && p.fit.Kept.Spec.Length <= 1
}

// settleVocabulary finds the distinct populations in each family of symbols, on some rows. Where the vocabulary emerges,
// each population that recurs becomes one symbol, and every other candidate is merged into one of those.
// The strata are those of the candidates.
func (p *pipeline) settleVocabulary(n named, rows []int32) (named, *phenotypes.Strata, []phenotypes.Population, error) {
	err := p.encodeAll(n.Sender)
	if err != nil {
		return n, nil, nil, err
	}
	entries := p.symbolsOf(rows)
	strata := phenotypes.NewStrata(p.table, rows, entries, len(n.Lexicon))
	strata.Threads = p.evaluator.Threads
	families := p.families(n, strata)
	byFamily := make([][]phenotypes.Population, len(families))
	sizes := make([]int, len(families))
	for i, family := range families {
		for _, symbol := range family.Symbols {
			sizes[i] += strata.Count(int(symbol))
		}
	}
	order := numbers.Ranked(sizes) // A large family that came last would leave the other cores idle.
	cores.Each(p.evaluator.Threads, len(families), func(turn int) {
		i := order[turn]
		populations, random := strata.Populations(families[i]), rand.New(rand.NewPCG(p.settings.Seed, 4))
		for range p.settings.Replays {
			strata.Replay(populations, random)
		}
		if p.earlier != nil && i < len(p.earlier.Sender.Lexicon) {
			populations = p.earlier.newcomers(populations, rows, entries)
		}
		for j, population := range populations {
			if j == 0 || population.Recurrent() || !p.emerges() {
				byFamily[i] = append(byFamily[i], population)
			}
		}
	})
	if !p.emerges() {
		return n, strata, slices.Concat(byFamily...), nil
	}

	var groups, appended [][]int64
	for i, family := range families {
		merged := strata.Merge(family.Symbols, byFamily[i])
		if p.earlier != nil { // Its symbols keep their numbers.
			merged, appended = merged[:1], append(appended, merged[1:]...)
		}
		groups = append(groups, merged...)
	}
	groups = append(groups, appended...)
	var found []phenotypes.Population
	for _, populations := range byFamily {
		for _, population := range populations {
			symbol := slices.IndexFunc(groups, func(group []int64) bool { return slices.Contains(group, population.Symbols[0]) })
			if population.Symbols = []int64{int64(symbol)}; len(populations) > 1 {
				found = append(found, population)
			}
		}
	}
	n, err = p.merge(n, strata, groups)
	return n, strata, found, err
}

// families groups a sender's symbols by class or, in a continued run, by the earlier symbol. Without labels they are one
// family or, if the vocabulary emerges, one for each set of positive markers.
func (p *pipeline) families(n named, strata *phenotypes.Strata) []phenotypes.Family {
	var families []phenotypes.Family
	for _, class := range p.targetClasses() {
		families = append(families, phenotypes.Family{Name: p.table.Classes[class], Class: class})
	}
	if len(families) > 0 {
		for symbol, target := range n.targets {
			if target >= 0 {
				families[target].Symbols = append(families[target].Symbols, int64(symbol))
			}
		}
		return families
	}
	if !p.emerges() {
		return []phenotypes.Family{{Class: -1, Symbols: numbers.Span[int64](0, len(n.Lexicon))}}
	}
	glosses := strata.Glosses()
	for symbol, gloss := range glosses {
		if gloss.Name == "" { // It has too few cells for a name of its own.
			gloss = glosses[strata.Nearest(symbol, func(other int) bool { return glosses[other].Name != "" })]
		}
		i := slices.IndexFunc(families, func(f phenotypes.Family) bool { return f.Name == gloss.Name })
		if i < 0 {
			i, families = len(families), append(families, phenotypes.Family{Name: gloss.Name, Class: -1})
		}
		families[i].Symbols = append(families[i].Symbols, int64(symbol))
	}
	return families
}

// merge makes one symbol of each group, for the sender and for the cells. Its score is that of its best member, and the receiver hears
// the members in the proportions in which they were sent.
func (p *pipeline) merge(n named, strata *phenotypes.Strata, groups [][]int64) (named, error) {
	candidates := len(n.Lexicon)
	mixtures, targets, merged := make([]float32, len(groups)*candidates), make([]int32, len(groups)), make([]int64, candidates)
	for symbol, group := range groups {
		total := len(group)
		for _, member := range group {
			total, merged[member] = total+strata.Count(int(member)), int64(symbol)
		}
		for _, member := range group {
			mixtures[symbol*candidates+int(member)] = float32(strata.Count(int(member))+1) / float32(total)
		}
		targets[symbol] = n.targets[group[0]]
	}
	if len(slices.Concat(groups...)) < candidates {
		p.symbols = nil // The cells of a candidate that names no class must choose again.
	}
	for row, candidate := range p.symbols {
		p.symbols[row] = merged[candidate]
	}
	scores := bestOfGroups(n.scorer.Output("scores"), groups)
	one := named{scorer: n.scorer.With("symbol", graph.ArgMax(scores)).With("scores", scores), targets: targets, calibration: n.calibration}
	var err error
	if one.receiver, err = p.fit.Kept.MergedReceiver(mixtures); err != nil {
		return n, err
	}
	one.Sender, err = p.newSender(one)
	return one, err
}

// contrast adds to the gloss of each sub-phenotype what sets it apart from the largest population of its family, which comes first.
func contrast(lexicon []phenotypes.Word, populations []phenotypes.Population) {
	for i, p := range populations {
		if w := &lexicon[p.Symbols[0]]; i > 0 && populations[i-1].Family == p.Family && w.Gloss != "" && len(p.Markers) > 0 {
			w.Gloss += fmt.Sprintf("; %s %s than usual", p.Markers[0].Marker, map[bool]string{true: "brighter", false: "dimmer"}[p.Markers[0].Shift > 0])
		}
	}
}

// noteRounding says so if the vocabulary has another size than the user asked for.
func (p *pipeline) noteRounding() {
	if asked, spec := p.settings.Symbols, p.fit.Kept.Spec; asked > 0 && spec.Families > 0 && spec.Symbols != asked {
		note := fmt.Sprintf("Each of the %d classes gets as many symbols, so the %d that you asked for are rounded to %d.", spec.Families, asked, spec.Symbols)
		p.result.Record.Notes = append(p.result.Record.Notes, note)
	}
}
