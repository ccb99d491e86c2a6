package knowledge

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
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
// held-out triplets, as in stacked generalisation (Wolpert, 1992). The zero value stands for the agents alone.
type stacking struct {
	*pool
	votes []vote
	// weights has a row for each of roles: the weight of the agents, and then those of the votes.
	roles   []int32
	weights [][]float64
}

// rows returns the row of the weights for each question, as [N, 1].
func (b stacking) rows(questions graph.Value) graph.Value {
	rows := make([]int32, b.vocabulary.Size())
	for row, role := range b.roles {
		rows[role] = int32(row)
	}
	return at(rows, column(questions, b.secondTerm()))
}

func (b stacking) scores(received, questions, candidates graph.Value) graph.Value {
	if b.weights == nil {
		return received
	}
	// byRole takes a row of values for each role, and gives each question its own.
	byRole := func(values []float32) graph.Value {
		if len(b.roles) == 1 {
			return graph.Const(values)
		}
		return graph.Gather(graph.Const(values, len(b.roles), len(values)/len(b.roles)), 0, graph.Reshape(b.rows(questions), -1))
	}
	weighted := func(scores graph.Value, term int) graph.Value {
		weights := make([]float32, len(b.roles))
		for row := range weights {
			weights[row] = float32(b.weights[row][term])
		}
		return graph.Mul(scores, byRole(weights))
	}
	total := weighted(received, 0)
	var answers, scores []graph.Value
	if priors := b.priors(0); priors != nil {
		total = graph.Add(total, byRole(priors))
		if b.ranksEntities() {
			own := b.leaveOut(priors, questions)
			answers, scores = append(answers, *own.answers), append(scores, own.scores)
		}
	}
	for i, v := range b.votes {
		if v.score == nil {
			continue
		}
		if score := v.score(questions, candidates); score.answers == nil {
			total = graph.Add(total, weighted(score.scores, 1+i))
		} else {
			answers, scores = append(answers, *score.answers), append(scores, weighted(score.scores, 1+i))
		}
	}
	if answers == nil {
		return total
	}
	// One pass over the candidates serves all the votes that name only a few.
	return graph.AddAt(total, 1, graph.Concat(1, answers...), graph.Concat(1, scores...))
}

// leaveOut corrects the priors of a question's known answers to what they were before that triplet was known. Otherwise a
// person would be a poor answer to "who was born here?" even at their own birthplace.
func (b stacking) leaveOut(priors []float32, questions graph.Value) sparseScores {
	changes := b.priors(1)
	addScaled(changes, -1, priors)
	answers, known := b.knownAnswers(questions)
	places := graph.Add(graph.Mul(b.rows(questions), index(b.candidates.Len())), answers)
	return sparseScores{&answers, graph.Mul(graph.Gather(graph.Const(changes), 0, places), known)}
}

// priors returns the weighted sum of the votes that are priors, for each role and candidate, or nil if none is.
func (b stacking) priors(less int32) (sums []float32) {
	for i, v := range b.votes {
		if v.prior == nil {
			continue
		}
		if sums == nil {
			sums = make([]float32, len(b.roles)*b.candidates.Len())
		}
		for row, role := range b.roles {
			addScaled(sums[row*b.candidates.Len():], b.weights[row][1+i], v.prior(role, less))
		}
	}
	return sums
}

// fitStackings fits the stacking of each pool on the validation triplets.
func (a *assembly) fitStackings(ctx context.Context, threads int) (err error) {
	const minQuestions = 50
	plain := newModel(a.vocabulary, a.names, graph.Function{}, graph.Function{}, threads)
	rankingTasks := plain.rankingTasks(thin(a.Validation, maxValidation), a.known, triplets.Subject, triplets.Predicate, triplets.Object)
	for side, p := range a.pools {
		if p == nil || p.side != side || len(rankingTasks[side].questions) < minQuestions {
			continue
		}
		if a.stackings[side], err = a.fitStacking(ctx, rankingTasks[side], p); err != nil {
			return err
		}
	}
	return nil
}

// voteWeights lists the weights that hold for any predicate.
func (a *assembly) voteWeights() (weights []voteWeight) {
	for side, b := range a.stackings {
		if b.weights == nil {
			continue
		}
		weights = append(weights, voteWeight{a.sideName(side), "the agents", b.weights[0][0]})
		for i, v := range b.votes {
			weights = append(weights, voteWeight{a.sideName(side), v.name, b.weights[0][1+i]})
		}
	}
	return weights
}

// over returns the stacking with the same weights for the votes of another pool, which numbers its terms otherwise.
func (b stacking) over(p *pool) stacking {
	if b.weights == nil || p == nil {
		return stacking{}
	}
	moved, terms := stacking{pool: p, roles: p.roles()}, []int{0}
	for _, v := range p.votes() {
		for i, own := range b.votes {
			if own.name == v.name && !slices.Contains(terms, 1+i) {
				moved.votes, terms = append(moved.votes, v), append(terms, 1+i)
				break
			}
		}
	}
	type name struct {
		predicate  string
		reciprocal bool
	}
	nameOf := func(v *triplets.Vocabulary, role int32) name { return name{v.Name(role), int(role) >= v.Names()} }
	rows := map[name]int{}
	for row, role := range b.roles {
		rows[nameOf(b.vocabulary, role)] = row
	}
	for _, role := range moved.roles {
		moved.weights = append(moved.weights, numbers.Pick(b.weights[rows[nameOf(p.vocabulary, role)]], terms))
	}
	return moved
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
