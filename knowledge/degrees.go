package knowledge

import (
	"cmp"
	"math"
	"slices"

	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// ranksEntities reports whether the pool asks for the subjects and objects of a graph. The second term of its
// questions is then a role: a predicate or its reciprocal.
func (p *pool) ranksEntities() bool { return p.side == triplets.Subject && p.shared() }

// roles lists the commonest roles, which get weights and priors of their own, after a Blank for all the others.
// A pool that does not rank entities has only the Blank.
func (p *pool) roles() []int32 {
	if !p.ranksEntities() {
		return []int32{triplets.Blank}
	}
	var roles []int32
	counts := make([]int, p.vocabulary.Size())
	for row := range slices.Chunk(p.questions.Values, p.questions.Width) {
		role := row[p.secondTerm()]
		if counts[role]++; counts[role] == 1 {
			roles = append(roles, role)
		}
	}
	slices.SortFunc(roles, func(a, b int32) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return append([]int32{triplets.Blank}, roles[:min(len(roles), maxTableSize/p.candidates.Len())]...)
}

func (p *pool) popularity() vote {
	counts := make([]float32, p.candidates.Len())
	for row := range slices.Chunk(p.questions.Values, p.questions.Width) {
		counts[p.answer(row)]++
	}
	for i, count := range counts {
		counts[i] = float32(math.Log1p(float64(count)))
	}
	return vote{name: "how common the answer is", prior: func(int32) []float32 { return counts }}
}

// degreeVotes scores an entity by its degree in the question's role: how often it already is the answer. A person has
// one birthplace, so one whose birthplace is known is a poor answer to "who was born here?". A town that many were
// born in is a good answer to the reverse.
func (p *pool) degreeVotes() []vote {
	answers := p.indexBy(p.secondTerm(), 0, math.MaxInt32, p.answer)
	byDegree := func(name string, scorer func(frequencies map[int32]int) func(degree int32) float64) vote {
		return vote{name: name, prior: func(role int32) []float32 {
			frequencies := map[int32]int{0: p.candidates.Len() - len(answers.of(role))}
			for _, e := range answers.of(role) {
				frequencies[e.count]++
			}
			score := scorer(frequencies)
			scores := slices.Repeat([]float32{float32(score(0))}, p.candidates.Len())
			for _, e := range answers.of(role) {
				scores[e.answer] = float32(score(e.count))
			}
			return scores
		}}
	}
	return []vote{
		byDegree("how common the answer is with this predicate", func(map[int32]int) func(int32) float64 {
			return func(degree int32) float64 { return math.Log1p(float64(degree)) }
		}),
		byDegree("how likely the answer is to occur once more with this predicate", goodTuring),
	}
}

// goodTuring takes the number of entities of each degree. It returns the log of the rate at which an entity of some
// degree gains a triplet (Good, 1953). Where few entities have that degree, the rate tends to the degree itself.
func goodTuring(frequencies map[int32]int) func(degree int32) float64 {
	const smoothing, minRate = 1, 0.01
	return func(degree int32) float64 {
		n := float64(degree)
		return math.Log(((n+1)*float64(frequencies[degree+1]) + smoothing*(n+minRate)) / (float64(frequencies[degree]) + smoothing))
	}
}

// itself votes for the given entity, which embeddings rank high and which is seldom the answer.
func itself(q, _ graph.Value) sparseScores {
	given := column(q, firstTerm)
	unknown := graph.Less(given, index(firstEntity))
	answers := graph.Where(unknown, index(0), graph.Sub(given, index(firstEntity)))
	return sparseScores{&answers, graph.Where(unknown, graph.Scalar(0), graph.Scalar(1))}
}
