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

// A degreeScore takes the number of candidates of each degree, and returns the function that scores a degree.
type degreeScore func(frequencies map[int32]int) func(degree int32) float64

// byDegree returns a vote that scores each candidate by its degree: how often it is the answer, in the entries for a role.
func (p *pool) byDegree(name string, degrees func(role int32) []entry, scorer degreeScore) vote {
	return vote{name: name, prior: func(role, less int32) []float32 {
		frequencies := map[int32]int{0: p.candidates.Len() - len(degrees(role))}
		for _, e := range degrees(role) {
			frequencies[e.count]++
		}
		score, ofDegree := scorer(frequencies), map[int32]float32{}
		for degree := range frequencies {
			ofDegree[degree] = float32(score(max(degree-less, 0)))
		}
		scores := slices.Repeat([]float32{ofDegree[0]}, p.candidates.Len())
		for _, e := range degrees(role) {
			scores[e.answer] = ofDegree[e.count]
		}
		return scores
	}}
}

// degreeVotes scores a candidate by how often it already is the answer and, in a graph, by how often it is so in the
// question's role. A person has one birthplace, so one whose birthplace is known is a poor answer to "who was born
// here?". A town that many were born in is a good answer to the reverse.
func (p *pool) degreeVotes() []vote {
	all := make([]entry, p.candidates.Len())
	for row := range slices.Chunk(p.questions.Values, p.questions.Width) {
		all[p.answer(row)].answer = p.answer(row)
		all[p.answer(row)].count++
	}
	all = slices.DeleteFunc(all, func(e entry) bool { return e.count == 0 })
	inAnyRole := func(int32) []entry { return all }
	votes := []vote{p.byDegree("how common the answer is", inAnyRole, logDegree)}
	if !p.ranksEntities() {
		return votes
	}
	inRole := p.indexBy(p.secondTerm(), 0, math.MaxInt32, p.answer).of
	return append(votes,
		p.byDegree("how likely the answer is to occur again", inAnyRole, goodTuring),
		p.byDegree("how common the answer is with this predicate", inRole, logDegree),
		p.byDegree("how likely the answer is to occur again with this predicate", inRole, goodTuring),
		p.byDegree("the answer is new to this predicate", inRole, unseen))
}

func logDegree(map[int32]int) func(int32) float64 {
	return func(degree int32) float64 { return math.Log1p(float64(degree)) }
}

func unseen(map[int32]int) func(int32) float64 {
	return func(degree int32) float64 { return float64(1 - min(degree, 1)) }
}

// goodTuring is the log of the rate at which an entity of some degree gains a triplet (Good, 1953). Where few entities
// have that degree, the rate tends to the degree itself.
func goodTuring(frequencies map[int32]int) func(degree int32) float64 {
	const smoothing, minRate = 5, 0.01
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
