package knowledge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// A partition puts each candidate triplet in one of a few classes, by its relation to the question. Most nested
// answers were never an answer in training, so their class is more informative than their vector.
type partition struct {
	count int
	// of gives the class of a training question's own answer, as if that question had not been seen.
	of func(question []int32) int32
	// all gives the class of every candidate, as indices that broadcast to [N, K].
	all func(questions, candidates graph.Value) graph.Value
}

// and returns the product of two partitions.
func (s partition) and(t partition) partition {
	return partition{
		s.count * t.count,
		func(q []int32) int32 { return s.of(q)*int32(t.count) + t.of(q) },
		func(q, c graph.Value) graph.Value {
			return graph.Add(graph.Mul(s.all(q, c), index(t.count)), t.all(q, c))
		},
	}
}

// byClass gives each class the share that it had among the answers to questions with the same predicate and the
// same name in the key column, and divides that share among its candidates.
func (p *pool) byClass(name string, key int, s partition) vote {
	const floor = 1e-5
	known := p.indexBy(key, p.secondTerm(), maxPostings, s.of)
	return vote{name: name, score: func(q, candidates graph.Value) sparseScores {
		found, classes := known.lookUp(column(q, key)), s.all(q, candidates)
		weights := graph.Mul(found.count, same(found.other, column(q, p.secondTerm())))
		shares := sums(found.answer, sharesOf(weights), s.count)
		sizes := sums(classes, same(classes, classes), s.count)
		each := graph.Div(shares, graph.Scale(graph.Max(sizes, graph.Scalar(1)), floor))
		return sparseScores{scores: graph.GatherElements(graph.Log(graph.Add(each, graph.Scalar(1))), 1, classes)}
	}}
}

// nestedVotes scores a candidate triplet by its subject and object, by its predicate, and by how often it was an answer.
func (p *pool) nestedVotes() []vote {
	v, second := p.vocabulary, p.secondTerm()
	var entities []int
	predicate := 0
	for i, path := range v.Paths {
		if part := 1 + len(v.Traits) + i; !strings.HasSuffix(path, "1") {
			entities = append(entities, part)
		} else if path == "1" {
			predicate = part
		}
	}
	ends := []int{entities[0], entities[len(entities)-1]}
	repeats := p.repeat(ends[0], ends[0]).and(p.repeat(ends[0], ends[1])).and(p.repeat(ends[1], ends[0])).and(p.repeat(ends[1], ends[1]))
	votes := []vote{
		p.byClass("which names it repeats", second, repeats),
		p.byClass("which names it repeats, and its predicate", firstTerm+predicate, repeats.and(p.predicateOf(predicate))),
		p.byClass("which names it repeats, and where it stood before", second, repeats.and(p.past(ends[0]))),
	}
	links := p.links()
	for i, given := range ends {
		end := []string{"subject", "object"}
		for j, part := range ends {
			if len(links.entries) > 0 {
				name := fmt.Sprintf("how its %s is linked to the given %s", end[j], end[i])
				votes = append(votes, p.byClass(name, second, repeats.and(p.link(links, given, part))))
			}
		}
		for _, key := range []int{second, firstTerm + given} {
			pairs := p.indexBy(key, second, maxPostings, func(q []int32) int32 { return p.answerPart(q, given) })
			votes = append(votes, vote{name: fmt.Sprintf("its %s, by the same %s", end[i], p.columnName(key)), score: func(q, candidates graph.Value) sparseScores {
				found := pairs.lookUp(column(q, key))
				byName := byShare(found.answer, graph.Mul(found.count, same(found.other, column(q, second))))
				return sparseScores{scores: graph.Gather(sums(found.answer, byName.scores, v.Size()), 1, partOf(candidates, given))}
			}})
		}
	}
	return votes
}

func (p *pool) answerPart(question []int32, part int) int32 {
	return p.candidates.Row(int(p.answer(question)))[part]
}

// partOf returns one part of candidates [1, K, width], as [K].
func partOf(candidates graph.Value, part int) graph.Value {
	return graph.Reshape(graph.Slice(candidates, 2, part, part+1), -1)
}

// givenName returns a part of the first term or, if that is not nested, its name. One of the two is Blank.
func givenName(questions graph.Value, part int) graph.Value {
	return graph.Add(column(questions, firstTerm), column(questions, firstTerm+part))
}

// repeat sorts by whether a part of the candidate is a part of the first term.
func (p *pool) repeat(given, part int) partition {
	return partition{2, func(q []int32) int32 {
		if name := p.answerPart(q, part); name != triplets.Blank && name == q[firstTerm]+q[firstTerm+given] {
			return 1
		}
		return 0
	}, func(q, candidates graph.Value) graph.Value {
		name := givenName(q, given)
		name = graph.Where(graph.Equal(name, index(triplets.Blank)), index(triplets.Asked), name) // Unknown names are not alike.
		return graph.Cast(graph.Equal(name, partOf(candidates, part)), graph.Index)
	}}
}

// roleNumbers numbers the predicates, and then their reverses, from 1. Any other number gets 0.
func (p *pool) roleNumbers() []int32 {
	v := p.vocabulary
	numbers := make([]int32, v.Size())
	for role := range int32(2 * len(v.Predicates)) {
		numbers[v.FirstPredicate()+role] = 1 + role
	}
	return numbers
}

func (p *pool) predicateOf(part int) partition {
	numbers := p.roleNumbers()
	return partition{
		1 + len(p.vocabulary.Predicates),
		func(q []int32) int32 { return numbers[p.answerPart(q, part)] },
		func(_, candidates graph.Value) graph.Value { return at(numbers, partOf(candidates, part)) },
	}
}

// links lists each entity's neighbours in the plain triplets, each with one of the roles that join them.
func (p *pool) links() *answerIndex {
	width, numbers, seen := p.candidates.Width, p.roleNumbers(), map[[2]int32]bool{}
	var entries []entry
	for row := range slices.Chunk(p.codes.Values, p.codes.Width) {
		s, role, o := row[0], row[width], row[2*width]
		if s != triplets.Blank && o != triplets.Blank && s != o && !seen[[2]int32{min(s, o), max(s, o)}] {
			seen[[2]int32{min(s, o), max(s, o)}] = true
			entries = append(entries, entry{key: s, other: numbers[role], answer: o}, entry{key: o, other: numbers[p.vocabulary.Reverse(role)], answer: s})
		}
	}
	return newAnswerIndex(entries, p.vocabulary.Size(), maxPostings)
}

// link sorts by the role that joins a part of the first term to a part of the candidate, if one does.
func (p *pool) link(links *answerIndex, given, part int) partition {
	return partition{1 + 2*len(p.vocabulary.Predicates), func(q []int32) int32 {
		for _, e := range links.of(q[firstTerm] + q[firstTerm+given]) {
			if e.answer == p.answerPart(q, part) {
				return e.other
			}
		}
		return 0
	}, func(q, candidates graph.Value) graph.Value {
		found := links.lookUp(givenName(q, given))
		roles := sums(found.answer, graph.Cast(found.other, graph.Float), p.vocabulary.Size())
		return graph.Cast(graph.Gather(roles, 1, partOf(candidates, part)), graph.Index)
	}}
}

// past sorts by how often the candidate was an answer in training: to this predicate never, once or more often,
// and to another never or at all. It finds the candidate among those that share one part with it.
func (p *pool) past(part int) partition {
	const longest = 64
	k, count := p.kinds(), 1+p.candidates.Len()
	uses, all := make([]int32, k.count*count), make([]int32, count)
	for q := range slices.Chunk(p.questions.Values, p.questions.Width) {
		uses[int(k.of[q[p.secondTerm()]])*count+1+int(p.answer(q))]++
		all[1+p.answer(q)]++
	}
	class := func(here, anywhere int32) int32 { return 2*min(here, 2) + min(anywhere-here, 1) }
	classes, entries := make([]int32, len(uses)), make([]entry, p.candidates.Len())
	for i, here := range uses {
		classes[i] = class(here, all[i%count])
	}
	for place := range entries {
		entries[place] = entry{key: p.candidates.Row(place)[part], answer: int32(place)}
	}
	known := newAnswerIndex(entries, p.vocabulary.Size(), longest)
	return partition{6, func(q []int32) int32 {
		return class(uses[int(k.of[q[p.secondTerm()]])*count+1+int(p.answer(q))]-1, all[1+p.answer(q)]-1)
	}, func(q, candidates graph.Value) graph.Value {
		found := known.lookUp(graph.Column(partOf(candidates, part)))
		described := graph.Gather(graph.Indices(p.candidates.Values, p.candidates.Len(), p.candidates.Width), 0, found.answer)
		alike := graph.Sum(same(described, graph.Transpose(candidates, 1, 0, 2)), 2)
		numbers := graph.Mul(graph.Add(graph.Cast(found.answer, graph.Float), graph.Scalar(1)), found.count)
		number := graph.Largest(graph.Where(graph.Equal(alike, graph.Scalar(float64(p.candidates.Width))), numbers, graph.Scalar(0)), 1)
		ofPredicate := graph.Gather(graph.Indices(classes, k.count, count), 0, at(k.of, graph.Reshape(column(q, p.secondTerm()), -1)))
		return graph.Gather(ofPredicate, 1, graph.Cast(number, graph.Index))
	}}
}
