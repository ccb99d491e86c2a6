package knowledge

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// voteWeight says how much one source of evidence counts in the ranking of one slot.
type voteWeight struct {
	Slot   string  `json:"slot"`
	Source string  `json:"source"`
	Weight float64 `json:"weight"`
}

// stacking ranks one pool's candidates by a weighted sum of the agents' score and the votes. The weights are fitted on
// held-out triplets, as in stacked generalisation (Wolpert, 1992).
type stacking struct {
	votes   []vote
	weights []float64
}

// terms returns the summands before their weights, each as [N, K].
func (b stacking) terms(received, questions, candidates graph.Value) []graph.Value {
	terms, zeros := []graph.Value{received}, graph.Scale(received, 0)
	for _, v := range b.votes {
		terms = append(terms, v.score(questions, candidates).addTo(zeros))
	}
	return terms
}

func (b stacking) scores(received, questions, candidates graph.Value) graph.Value {
	if b.weights == nil {
		return received
	}
	total := graph.Scale(received, b.weights[0])
	var answers, scores []graph.Value
	for i, v := range b.votes {
		score := v.score(questions, candidates)
		if score.scores = graph.Scale(score.scores, b.weights[1+i]); score.answers == nil {
			total = score.addTo(total)
		} else {
			answers, scores = append(answers, *score.answers), append(scores, score.scores)
		}
	}
	if answers == nil {
		return total
	}
	// One pass over the candidates serves all the votes that name only a few.
	return graph.AddAt(total, 1, graph.Concat(1, answers...), graph.Concat(1, scores...))
}

// fitVoteWeights fits the stacking of each pool on the validation triplets.
func (a *assembly) fitVoteWeights(ctx context.Context, threads int) ([]voteWeight, error) {
	const maxTriplets, minQuestions = 1500, 50
	var weights []voteWeight
	plain := newModel(a.vocabulary, a.names, a.sender(), a.receiver(), threads)
	rankingTasks := plain.rankingTasks(thin(a.Validation, maxTriplets), a.known, triplets.Subject, triplets.Predicate, triplets.Object)
	for side, p := range a.pools {
		if p == nil || p.side != side || len(rankingTasks[side].questions) < minQuestions {
			continue
		}
		b, err := a.fitStacking(ctx, rankingTasks[side], p.votes())
		if err != nil {
			return nil, err
		}
		if b.weights == nil {
			continue
		}
		a.stackings[side] = b
		weights = append(weights, voteWeight{a.sideName(side), "the agents", b.weights[0]})
		for i, v := range b.votes {
			weights = append(weights, voteWeight{a.sideName(side), v.name, b.weights[1+i]})
		}
	}
	return weights, nil
}

// reuseVoteWeights gives each pool the weights that were fitted for an earlier training.
func (a *assembly) reuseVoteWeights(weights []voteWeight) {
	for side, p := range a.pools {
		own := slices.DeleteFunc(slices.Clone(weights), func(w voteWeight) bool { return w.Slot != a.sideName(side) })
		if p == nil || p.side != side || len(own) == 0 {
			continue
		}
		b := stacking{weights: []float64{own[0].Weight}}
		for _, v := range p.votes() {
			if i := slices.IndexFunc(own, func(w voteWeight) bool { return w.Source == v.name }); i >= 0 {
				b.votes, b.weights, own = append(b.votes, v), append(b.weights, own[i].Weight), slices.Delete(own, i, i+1)
			}
		}
		a.stackings[side] = b
	}
}

// fitStacking fits the weights by a conditional logit of each answer against its hard negatives. Those depend on the
// weights, so with many candidates it mines them a second time.
func (a *assembly) fitStacking(ctx context.Context, t *rankingTask, votes []vote) (stacking, error) {
	const ridge, fewCandidates = 2, 300
	b, sender := stacking{votes: votes}, a.plainSender()
	sent, questions := a.parts(sender.Output("message"))
	candidates := t.candidates()
	terms := b.terms(a.receive(sent, candidates), questions, candidates)
	ranker, err := compile(graph.NewFunction(sender.Inputs()...).With("terms", graph.Concat(1, terms...)))
	if err != nil {
		return b, err
	}
	b.weights = slices.Repeat([]float64{0.3}, len(terms))
	choices := make([]choice, len(t.questions))
	for round := 0; round == 0 || round == 1 && t.len() > fewCandidates; round++ {
		if err := t.model.ask(ctx, ranker, t.questions, func(i int, terms []float32) error {
			choices[i] = b.shortlist(terms, t.answers[i], t.others[i], i)
			_, err := triplets.Rank(terms[:t.len()], 0, nil)
			return err
		}); err != nil {
			return b, err
		}
		b.weights = fitChoices(choices, make([]float64, len(terms)), ridge)
	}
	return b.pruned(choices), nil
}

// shortlist returns the terms for an answer, for the top candidates of the agents and of the stacking, and for a
// sample of the other candidates. It leaves out those that are known to be true.
func (b stacking) shortlist(terms []float32, answer int, known []int32, seed int) choice {
	const top, sample = 16, 16
	count := len(terms) / len(b.weights)
	total := make([]float32, count)
	for i, weight := range b.weights {
		blas32.Axpy(float32(weight), blas32.Vector{N: count, Inc: 1, Data: terms[i*count:]}, blas32.Vector{N: count, Inc: 1, Data: total})
	}
	hardNegatives := slices.Concat(best(terms[:count], top, known), best(total, 2*top, known))
	slices.Sort(hardNegatives)
	hardNegatives = slices.Compact(hardNegatives)
	c, places := choice{weight: 1}, slices.Concat([]int{answer}, hardNegatives)
	stride := (count + sample - 1) / sample
	for place := seed % stride; place < count; place += stride {
		if _, isTrue := slices.BinarySearch(known, int32(place)); !isTrue && !slices.Contains(hardNegatives, place) {
			places, c.sampled, c.spread = append(places, place), c.sampled+1, math.Log(float64(stride))
		}
	}
	c.options = make([]float64, 0, len(places)*len(b.weights))
	for _, place := range places {
		for term := range b.weights {
			c.options = append(c.options, float64(terms[term*count+place]))
		}
	}
	return c
}

// best returns the places of the highest scores, best first, but for those to skip, which are sorted.
// Of equal scores the earlier comes first.
func best(scores []float32, count int, skip []int32) []int {
	places, least := make([]int, 0, min(2*count, len(scores))), float32(math.Inf(-1))
	cut := func() {
		slices.SortFunc(places, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
		places = places[:min(len(places), count)]
	}
	for place, score := range scores {
		if score <= least {
			continue
		}
		if _, skipped := slices.BinarySearch(skip, int32(place)); skipped {
			continue
		}
		if places = append(places, place); len(places) == 2*count {
			cut()
			least = scores[places[count-1]]
		}
	}
	cut()
	return places
}

// pruned drops the votes whose weights are near 0. If the votes raise the mean reciprocal rank too little, it returns
// the zero value, which stands for the agents alone.
func (b stacking) pruned(choices []choice) stacking {
	const minGain, minWeight = 0.002, 0.02
	alone := make([]float64, 1+len(b.votes))
	alone[0] = 1
	weights := b.weights
	if meanReciprocal(choices, weights) < meanReciprocal(choices, alone)+minGain {
		return stacking{}
	}
	kept := stacking{weights: []float64{weights[0]}}
	for i, v := range b.votes {
		if math.Abs(weights[1+i]) >= minWeight {
			kept.votes, kept.weights = append(kept.votes, v), append(kept.weights, weights[1+i])
		}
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
