package knowledge

import (
	"fmt"

	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// tableVotes returns the votes for a table, where most pairs of terms are seen once or never. They pass each known
// answer's share on to the answers that are like it, and favour an answer on which both terms agree.
func (p *pool) tableVotes() (votes []vote) {
	const broad, narrow = 1, 4 // A higher power of the similarity leaves only the nearest answers.
	count, second := p.candidates.Len(), p.secondTerm()
	if count*count > maxTableSize {
		return nil
	}
	indexes := map[int]*answerIndex{}
	for key := firstTerm; key <= second; key++ {
		indexes[key] = p.indexBy(key, 0, maxPostings, p.answer)
	}
	groups := p.traitColumns()
	// A trait gathers more triplets than its term does, so the term stands in only where it has none.
	if len(groups) == 0 {
		groups = append(groups, firstTerm)
	}
	shares := func(q graph.Value, key int) graph.Value {
		found := indexes[key].lookUp(column(q, key))
		return sums(found.answer, sharesOf(found.count), count)
	}
	spread := func(key int, by string, alike *similarity, power int) {
		table := alike.spread(power)
		votes = append(votes, vote{name: fmt.Sprintf("same %s, answers alike in %s", p.columnName(key), by), score: func(q, _ graph.Value) sparseScores {
			return sparseScores{scores: logShares(graph.MatMul(shares(q, key), graph.Const(table, count, count)))}
		}})
	}
	spread(second, p.columnName(second), cooccurrenceSimilarity(indexes[second], count), broad)
	spelling := trigramSimilarity(namesOf(p.vocabulary, p.names[p.side]))
	for _, key := range groups {
		cooccurrence := cooccurrenceSimilarity(indexes[key], count)
		spread(key, p.columnName(key), cooccurrence, broad)
		spread(key, "spelling", spelling, narrow)
		if key != firstTerm {
			spread(firstTerm, p.columnName(key), cooccurrence, narrow)
		}
		votes = append(votes, vote{name: fmt.Sprintf("same %s, agreeing with same %s", p.columnName(key), p.columnName(second)), score: func(q, _ graph.Value) sparseScores {
			const smoothing = 0.01 // so that two faint shares do not make a sure one
			both := graph.Mul(shares(q, key), shares(q, second))
			return sparseScores{scores: logShares(graph.Div(both, graph.Add(graph.Column(graph.Sum(both, 1)), graph.Scalar(smoothing))))}
		}})
	}
	return votes
}

// traitColumns returns the first few columns of the questions that hold a trait of their first term.
func (p *pool) traitColumns() (columns []int) {
	first, _ := triplets.Given(p.side)
	for i, trait := range p.vocabulary.Traits {
		if trait.Slot == first && len(columns) < maxGroups {
			columns = append(columns, firstTerm+1+i)
		}
	}
	return columns
}

// traitVotes returns the votes of the triplets with the same second term and a trait that is like the question's,
// though not the same. They help where a trait is rare or new, as most genes are.
func (p *pool) traitVotes(key int) []vote {
	const maxValues, nearest = 1 << 14, 8
	v, second := p.vocabulary, p.secondTerm()
	known := p.indexBy(second, key, maxPostings, p.answer)
	votes := []vote{{name: fmt.Sprintf("no known %s, same %s", p.columnName(key), p.columnName(second)), score: func(q, _ graph.Value) sparseScores {
		found := known.lookUp(column(q, second))
		return byShare(found.answer, graph.Mul(found.count, same(graph.Add(found.other, column(q, key)), index(triplets.Blank))))
	}}}
	if len(v.Values) > maxValues || len(v.Values) == 0 {
		return votes
	}
	// Row 0 is for any number that is no value.
	firstValue, alike := v.Size()-len(v.Values), trigramSimilarity(v.Values)
	rows, others, weights := make([]int32, v.Size()), make([]int32, (1+len(v.Values))*nearest), make([]float32, (1+len(v.Values))*nearest)
	cosines := make([]float32, len(v.Values))
	for value := range v.Values {
		rows[firstValue+value] = int32(1 + value)
		alike.cosines(cosines, value)
		for i, other := range best(cosines, nearest, nil) {
			others[(1+value)*nearest+i], weights[(1+value)*nearest+i] = int32(firstValue+other), cosines[other]*cosines[other]
		}
	}
	return append(votes, vote{name: fmt.Sprintf("%s alike in spelling, same %s", p.columnName(key), p.columnName(second)), score: func(q, _ graph.Value) sparseScores {
		found, row := known.lookUp(column(q, second)), at(rows, column(q, key))
		matches := same(graph.Column(found.other), graph.Gather(graph.Indices(others, 1+len(v.Values), nearest), 0, row))
		similarity := graph.Sum(graph.Mul(matches, graph.Gather(graph.Const(weights, 1+len(v.Values), nearest), 0, row)), 2)
		return pooled(found.answer, sharesOf(graph.Mul(similarity, found.count)), p.candidates.Len())
	}})
}
