package knowledge

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// A vote is a count-based score of each candidate, from the known triplets. Counts keep rare facts that embeddings
// lose, such as the one drug that a rare gene is known for.
type vote struct {
	name string
	// score takes questions [N, 1+2·width] and candidates [1, K, width].
	score func(questions, candidates graph.Value) sparseScores
	// prior is set in place of score where a vote depends on nothing but the question's role. It scores every candidate,
	// after taking less from its degree.
	prior func(role, less int32) []float32
}

// sparseScores holds some answers and their scores, both as [N, L]. Scores of a repeated answer add up, and any other
// candidate scores 0. If answers is nil, scores covers every candidate in order.
type sparseScores struct {
	answers *graph.Value
	scores  graph.Value
}

// The limits on what a vote looks at, which bound its time and its share of the file.
const (
	maxPostings    = 512
	maxHopPostings = 32
	maxTableSize   = 1 << 20
	maxGroups      = 2
)

// pool holds all the training questions that share one list of candidates.
type pool struct {
	questions, candidates sdk.Table
	*dataset
	side int
	// counts and known hold the number of each question's answers, and the answers.
	counts, known *answerIndex
}

// The columns of a question at which its two terms start.
const firstTerm = 1

func (p *pool) secondTerm() int { return firstTerm + p.candidates.Width }

func (p *pool) answer(row []int32) int32 { return row[len(row)-1] }

// indexBy lists answers by one column of the questions. Other is a further column to keep, or 0.
func (p *pool) indexBy(key, other, limit int, answer func(row []int32) int32) *answerIndex {
	entries := make([]entry, 0, p.questions.Len())
	for row := range slices.Chunk(p.questions.Values, p.questions.Width) {
		if e := (entry{key: row[key], answer: answer(row)}); e.key != triplets.Blank {
			if other > 0 {
				e.other = row[other]
			}
			entries = append(entries, e)
		}
	}
	return newAnswerIndex(entries, p.vocabulary.Size(), limit)
}

// byFirstTerm lists the second terms and the answers that each first term has.
func (p *pool) byFirstTerm() *answerIndex {
	if p.known == nil {
		p.known = p.indexBy(firstTerm, p.secondTerm(), maxPostings, p.answer)
	}
	return p.known
}

// columnName says in words what a column of the questions holds.
func (p *pool) columnName(column int) string {
	first, second := triplets.Given(p.side)
	slots, part := p.Training.Slots(), (column-firstTerm)%p.candidates.Width
	name := slots[first]
	switch traits := p.vocabulary.Traits; {
	case part > len(traits):
		for _, step := range p.vocabulary.Paths[part-1-len(traits)] {
			name += "'s " + sideNames[step-'0']
		}
		if column >= p.secondTerm() {
			return slots[second] + strings.TrimPrefix(name, slots[first])
		} else if p.side != triplets.Predicate {
			return "triplet" + strings.TrimPrefix(name, slots[first])
		}
	case part > 0:
		return traits[part-1].Column
	case column >= p.secondTerm():
		name = slots[second]
	case p.shared() && p.side != triplets.Predicate:
		name = "entity"
	}
	return name
}

// votes returns the votes that the pool's questions can give.
func (p *pool) votes() []vote {
	if p.side == nested {
		return p.nestedVotes()
	}
	second := p.secondTerm()
	votes := p.degreeVotes()
	for key := firstTerm; key < p.questions.Width-1; key++ {
		all := p.indexBy(key, 0, maxPostings, p.answer)
		if len(all.entries) == 0 {
			continue
		}
		votes = append(votes, vote{name: "same " + p.columnName(key), score: func(q, _ graph.Value) sparseScores {
			if key == firstTerm && p.ranksEntities() {
				return p.neighbours(q)
			}
			found := all.lookUp(column(q, key))
			return byShare(found.answer, found.count)
		}})
		if key >= second {
			continue
		}
		pairs := p.byFirstTerm()
		if key > firstTerm { // The same first and second term make the question itself.
			pairs = p.indexBy(key, second, maxPostings, p.answer)
			votes = append(votes, vote{name: fmt.Sprintf("same %s and %s", p.columnName(key), p.columnName(second)), score: func(q, _ graph.Value) sparseScores {
				found := pairs.lookUp(column(q, key))
				return byShare(found.answer, graph.Mul(found.count, same(found.other, column(q, second))))
			}})
		}
		if kinds := p.kinds(); kinds.count*kinds.count <= maxTableSize {
			votes = append(votes, vote{name: fmt.Sprintf("same %s, related %s", p.columnName(key), p.columnName(second)), score: p.related(key, pairs, kinds)})
		}
	}
	if p.ranksEntities() {
		votes = append(votes, p.graphVotes()...)
	}
	if p.shared() {
		return votes
	}
	for _, key := range p.traitColumns() {
		votes = append(votes, p.traitVotes(key)...)
	}
	return append(votes, p.tableVotes()...)
}

// graphVotes returns the votes for a pool that ranks entities.
func (p *pool) graphVotes() []vote {
	votes, kinds := []vote{{name: "the given entity itself", score: itself}}, p.kinds()
	if math.Pow(float64(kinds.count), 3) <= maxTableSize {
		votes = append(votes, vote{name: "paths of two steps", score: p.paths(kinds)})
	}
	// In a dense graph a few steps lead everywhere, and in a sparse one an entity has few triplets to predict from.
	switch count := p.candidates.Len(); {
	case p.questions.Len() < wellKnown*count:
		if score := p.walks(kinds); score != nil {
			votes = append(votes, vote{name: fmt.Sprintf("random walks of up to %d steps", walkLength), score: score})
		}
	case count <= maxRegressed && count*kinds.count <= maxTableSize:
		votes = append(votes, vote{name: "what both entities' other triplets predict", score: p.ease(kinds)})
	}
	return votes
}

// neighbours votes for the entities that another role links to the first term. The vote often counts against them, and
// so must spare the known answers.
func (p *pool) neighbours(q graph.Value) sparseScores {
	found := p.byFirstTerm().lookUp(column(q, firstTerm))
	others := graph.Where(graph.Equal(found.other, column(q, p.secondTerm())), graph.Scalar(0), found.count)
	return pooled(found.answer, sharesOf(others), p.candidates.Len())
}

// sums adds up weights [N, L] by answer, as [N, count].
func sums(answers, weights graph.Value, count int) graph.Value {
	zeros := graph.Expand(graph.Scale(graph.Column(graph.Largest(weights, 1)), 0), 1, count)
	return graph.AddAt(zeros, 1, answers, weights)
}

// Shares far below shareFloor all score about 0.
const shareFloor = 0.003

// pooled scores each answer by the sum of its shares [N, L], and divides that score among them. So the logarithm
// is taken of L numbers, and not of all the candidates.
func pooled(answers, shares graph.Value, count int) sparseScores {
	totals := graph.Max(graph.GatherElements(sums(answers, shares, count), 1, answers), graph.Scalar(1e-20))
	return sparseScores{&answers, graph.Mul(logShares(totals), graph.Div(shares, totals))}
}

// logShares turns shares or probabilities into scores.
func logShares(shares graph.Value) graph.Value {
	return graph.Log(graph.Add(graph.Scale(shares, 1/shareFloor), graph.Scalar(1)))
}

// sharesOf divides weights by their sum plus 1. This smoothing makes a few votes count for less than many.
func sharesOf(weights graph.Value) graph.Value {
	return graph.Div(weights, graph.Add(graph.Column(graph.Sum(weights, 1)), graph.Scalar(1)))
}

// byShare scores each answer by its share of the weights. No answer may have two that are above 0.
func byShare(answers, weights graph.Value) sparseScores {
	return sparseScores{&answers, logShares(sharesOf(weights))}
}

// kinds numbers, from 1, the names that stand second in the questions. Any other has the number 0.
type kinds struct {
	of    []int32
	count int
}

func (p *pool) kinds() kinds {
	k := kinds{make([]int32, p.vocabulary.Size()), 1}
	for row := range slices.Chunk(p.questions.Values, p.questions.Width) {
		if id := row[p.secondTerm()]; k.of[id] == 0 && id != triplets.Blank {
			k.of[id] = int32(k.count)
			k.count++
		}
	}
	return k
}

// ruleCounts mines rules of the form "link implies second term". It counts how often each kind of link, from a first
// term to an answer, occurs with each second term.
type ruleCounts struct {
	kinds
	links, hits []float32
	// seconds holds, for the first term at hand, the kinds of second term that lead to each answer.
	seconds [][]int32
}

func (p *pool) newRuleCounts(k kinds, links int) *ruleCounts {
	return &ruleCounts{k, make([]float32, links), make([]float32, links*k.count), make([][]int32, p.candidates.Len())}
}

// from lets count see links from the first term that has the given entries.
func (r *ruleCounts) from(entries []entry, count func()) {
	for _, e := range entries {
		r.seconds[e.answer] = append(r.seconds[e.answer], r.of[e.other])
	}
	count()
	for _, e := range entries {
		r.seconds[e.answer] = r.seconds[e.answer][:0]
	}
}

// see counts one link. It is no evidence for the second term that it consists of.
func (r *ruleCounts) see(link int, answer, itself int32) {
	r.links[link]++
	for _, kind := range r.seconds[answer] {
		if kind != itself {
			r.hits[link*r.count+int(kind)]++
		}
	}
}

// confidence returns the function that gives, for links [N, L], the smoothed confidence of the rule that each implies
// the question's second term.
func (r *ruleCounts) confidence() func(links, second graph.Value) graph.Value {
	const smoothing = 5 // so that a rule seen once or twice is not trusted
	for i := range r.hits {
		r.hits[i] /= r.links[i/r.count] + smoothing
	}
	return func(links, second graph.Value) graph.Value {
		return graph.Gather(graph.Const(r.hits), 0, graph.Add(graph.Mul(links, index(r.count)), at(r.of, second)))
	}
}

// related votes for the answers that a key has with other second terms, by how often those go with the question's.
func (p *pool) related(key int, pairs *answerIndex, k kinds) func(q, _ graph.Value) sparseScores {
	r := p.newRuleCounts(k, k.count)
	for id := range int32(p.vocabulary.Size()) {
		r.from(pairs.of(id), func() {
			for _, e := range pairs.of(id) {
				r.see(int(k.of[e.other]), e.answer, k.of[e.other])
			}
		})
	}
	confidence := r.confidence()
	return func(q, _ graph.Value) sparseScores {
		found := pairs.lookUp(column(q, key))
		weights := graph.Mul(confidence(at(k.of, found.other), column(q, p.secondTerm())), found.count)
		return pooled(found.answer, weights, p.candidates.Len())
	}
}

// paths votes for the entities two steps from the first term, by how often such a path goes with the predicate.
func (p *pool) paths(k kinds) func(q, _ graph.Value) sparseScores {
	hops, all := p.indexBy(firstTerm, p.secondTerm(), maxHopPostings, p.answer), p.indexBy(firstTerm, p.secondTerm(), math.MaxInt32, p.answer)
	r := p.newRuleCounts(k, k.count*k.count)
	for id := range int32(p.vocabulary.Size()) {
		r.from(all.of(id), func() {
			for _, one := range hops.of(id) {
				for _, two := range hops.of(one.answer + firstEntity) {
					if two.answer+firstEntity != id {
						r.see(int(k.of[one.other])*k.count+int(k.of[two.other]), two.answer, 0)
					}
				}
			}
		})
	}
	confidence := r.confidence()
	return func(q, _ graph.Value) sparseScores {
		one := hops.lookUp(column(q, firstTerm))
		two := hops.lookUp(graph.Column(graph.Add(one.answer, index(firstEntity))))
		links := graph.Flatten(graph.Add(graph.Column(graph.Mul(at(k.of, one.other), index(k.count))), at(k.of, two.other)), 1)
		ends := graph.Flatten(two.answer, 1)
		open := graph.Where(graph.Equal(graph.Add(ends, index(firstEntity)), column(q, firstTerm)), graph.Scalar(0),
			graph.Flatten(graph.Mul(graph.Column(one.count), two.count), 1))
		return pooled(ends, graph.Mul(confidence(links, column(q, p.secondTerm())), open), p.candidates.Len())
	}
}
