package knowledge

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// fitStacking fits the weights by a conditional logit of each answer against its hard negatives. Those depend on the
// weights, so with many candidates it mines them a second time. Each role's weights are then fitted to its own
// questions, and drawn towards the common ones.
func (a *assembly) fitStacking(ctx context.Context, t *rankingTask, p *pool) (stacking, error) {
	const ridge, roleRidge, fewCandidates = 2, 20, 300
	b, sender := stacking{pool: p, votes: p.votes(), roles: p.roles()}, a.plainSender()
	sent, questions := a.parts(sender.Output("message"))
	candidates := t.candidates()
	joined, split := b.terms(a.receive(sent, candidates), questions, candidates)
	ranker, err := compile(graph.NewFunction(sender.Inputs()...).With("terms", joined))
	if err != nil {
		return b, err
	}
	common := slices.Repeat([]float64{0.3}, 1+len(b.votes))
	common[0] = 1
	choices, rows := make([]choice, len(t.questions)), make([]int, len(t.questions))
	scratch := sync.Pool{New: func() any { return new(make([]float32, t.len())) }}
	for round := 0; round == 0 || round == 1 && t.len() > fewCandidates; round++ {
		if err := t.model.ask(ctx, ranker, t.questions, func(i int, joined []float32) error {
			row, terms := split(joined)
			if _, err := triplets.Rank(terms[0].scores, 0, nil); err != nil {
				return err
			}
			total := scratch.Get().(*[]float32)
			defer scratch.Put(total)
			rows[i], choices[i] = row, shortlist(terms, common, *total, t.answers[i], t.others[i], i)
			return nil
		}); err != nil {
			return b, err
		}
		common = fitChoices(choices, make([]float64, len(common)), ridge)
	}
	if meanReciprocal(choices, common) < meanReciprocal(choices, append([]float64{1}, make([]float64, len(b.votes))...))+minGain {
		return stacking{}, nil
	}
	ofRole := make([][]choice, len(b.roles))
	for i, row := range rows {
		ofRole[row] = append(ofRole[row], choices[i])
	}
	b.weights = [][]float64{common}
	for _, own := range ofRole[1:] {
		b.weights = append(b.weights, fitChoices(own, common, roleRidge))
	}
	return b.pruned(), nil
}

// minGain is the least by which the votes must raise the mean reciprocal rank to be used.
const minGain = 0.002

// term is one summand of a stacking, for one question and before its weight. It is laid out as sparseScores is.
type term struct{ answers, scores []float32 }

func (t term) addTo(total []float32, weight float64) {
	if t.answers == nil {
		addScaled(total, weight, t.scores)
	}
	for i, answer := range t.answers {
		total[int(answer)] += float32(weight) * t.scores[i]
	}
}

func addScaled(total []float32, weight float64, x []float32) {
	blas32.Axpy(float32(weight), blas32.Vector{N: len(x), Inc: 1, Data: x}, blas32.Vector{N: len(x), Inc: 1, Data: total})
}

// terms joins all that a question's summands need into one row. Split takes such a row apart, and also tells which row
// of the weights applies.
func (b stacking) terms(received, questions, candidates graph.Value) (joined graph.Value, split func([]float32) (int, []term)) {
	parts := []graph.Value{graph.Cast(b.rows(questions), graph.Float), received}
	layout, priors := make([]sparseScores, len(b.votes)), make([][][]float32, len(b.votes))
	for i, v := range b.votes {
		if v.prior != nil {
			for _, role := range b.roles {
				priors[i] = append(priors[i], v.prior(role, 0))
			}
			continue
		}
		if layout[i] = v.score(questions, candidates); layout[i].answers != nil {
			parts = append(parts, graph.Cast(*layout[i].answers, graph.Float))
		}
		parts = append(parts, layout[i].scores)
	}
	widths := make([]int, len(parts))
	for i, part := range parts {
		widths[i] = part.Dim(1)
	}
	return graph.Concat(1, parts...), func(joined []float32) (int, []term) {
		taken := 0
		take := func() (part []float32) {
			part, joined, taken = joined[:widths[taken]], joined[widths[taken]:], taken+1
			return part
		}
		row, terms := int(take()[0]), make([]term, 1+len(b.votes))
		terms[0].scores = take()
		for i := range b.votes {
			switch {
			case priors[i] != nil:
				terms[1+i].scores = priors[i][row]
			case layout[i].answers != nil:
				terms[1+i] = term{take(), take()}
			default:
				terms[1+i].scores = take()
			}
		}
		return row, terms
	}
}

// shortlist returns the terms for an answer, for the top candidates of the agents and of the stacking, and for a
// sample of the other candidates. It leaves out those that are known to be true. Total is scratch space, with a number
// for each candidate.
func shortlist(terms []term, weights []float64, total []float32, answer int, known []int32, seed int) choice {
	const top, sample = 16, 16
	clear(total)
	for i, t := range terms {
		t.addTo(total, weights[i])
	}
	hardNegatives := slices.Concat(best(terms[0].scores, top, known), best(total, 2*top, known))
	slices.Sort(hardNegatives)
	hardNegatives = slices.Compact(hardNegatives)
	c, places := choice{weight: 1}, slices.Concat([]int{answer}, hardNegatives)
	stride := (len(total) + sample - 1) / sample
	for place := seed % stride; place < len(total); place += stride {
		if _, isTrue := slices.BinarySearch(known, int32(place)); !isTrue && !slices.Contains(hardNegatives, place) {
			places, c.sampled, c.spread = append(places, place), c.sampled+1, math.Log(float64(stride))
		}
	}
	c.options = make([]float64, len(places)*len(terms))
	for i, t := range terms {
		scores := t.scores
		if t.answers != nil { // Only the listed places of total are read, so only they need clearing.
			for _, place := range places {
				total[place] = 0
			}
			t.addTo(total, 1)
			scores = total
		}
		for option, place := range places {
			c.options[option*len(terms)+i] = float64(scores[place])
		}
	}
	return c
}

// pruned drops the votes whose weights are all near 0.
func (b stacking) pruned() stacking {
	const minWeight = 0.02
	kept, terms := stacking{pool: b.pool, roles: b.roles}, []int{0}
	for i, v := range b.votes {
		if slices.ContainsFunc(b.weights, func(row []float64) bool { return math.Abs(row[1+i]) >= minWeight }) {
			kept.votes, terms = append(kept.votes, v), append(terms, 1+i)
		}
	}
	for _, row := range b.weights {
		kept.weights = append(kept.weights, numbers.Pick(row, terms))
	}
	return kept
}

func meanReciprocal(choices []choice, weights []float64) float64 {
	var ranks []float64
	for _, c := range choices {
		var scores []float32
		for option := range slices.Chunk(c.options, len(weights)) {
			scores = append(scores, float32(floats.Dot(option, weights)))
		}
		rank, _ := triplets.Rank(scores, 0, nil) // The terms were ranked before, so none is NaN.
		ranks = append(ranks, rank)
	}
	return triplets.Summarise(ranks).MRR
}
