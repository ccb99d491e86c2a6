package knowledge

import (
	"cmp"
	"slices"

	"github.com/escell/escell/sdk/graph"
)

// answerIndex is an inverted index from a key to the known answers, in compressed sparse rows that a graph can gather.
type answerIndex struct {
	// starts holds, for each key, where its entries begin, and then the end of the last.
	starts  []int32
	entries []entry
	longest int
	// tables is the index as a graph's constants, which all its look-ups share.
	tables *indexTables
}

type indexTables struct{ starts, others, answers, counts graph.Value }

// entry says how often the questions with some key and another term had some answer.
type entry struct{ key, other, answer, count int32 }

// newAnswerIndex adds up the counts of equal entries, where 0 stands for 1. For each key below keys it keeps the
// commonest, up to limit.
func newAnswerIndex(entries []entry, keys, limit int) *answerIndex {
	// A counting sort by key keeps each of the sorts below small.
	ends, byKey := make([]int32, keys+1), make([]entry, len(entries))
	for _, e := range entries {
		ends[e.key+1]++
	}
	for key := range keys {
		ends[key+1] += ends[key]
	}
	for _, e := range entries {
		byKey[ends[e.key]] = e
		ends[e.key]++
	}
	l, places := &answerIndex{starts: make([]int32, keys+1), longest: 1}, map[[2]int32]int{}
	var merged []entry
	for key, from := 0, int32(0); key < keys; key, from = key+1, ends[key] {
		merged = merged[:0]
		for _, e := range byKey[from:ends[key]] {
			e.count = max(e.count, 1)
			if place, known := places[[2]int32{e.other, e.answer}]; known {
				merged[place].count += e.count
			} else {
				places[[2]int32{e.other, e.answer}], merged = len(merged), append(merged, e)
			}
		}
		for _, e := range merged {
			delete(places, [2]int32{e.other, e.answer})
		}
		slices.SortStableFunc(merged, func(a, b entry) int { return cmp.Compare(b.count, a.count) })
		kept := min(len(merged), limit)
		l.entries, l.longest = append(l.entries, merged[:kept]...), max(l.longest, kept)
		l.starts[key+1] = int32(len(l.entries))
	}
	return l
}

func (l *answerIndex) of(key int32) []entry { return l.entries[l.starts[key]:l.starts[key+1]] }

// postings holds the entries of some keys in a graph, each padded to one length with entries that count 0.
type postings struct{ other, answer, count graph.Value }

// lookUp returns the entries of keys [..., 1], as [..., longest].
func (l *answerIndex) lookUp(keys graph.Value) postings {
	if l.tables == nil {
		others, answers, counts := make([]int32, len(l.entries)+1), make([]int32, len(l.entries)+1), make([]float32, len(l.entries)+1)
		for i, e := range l.entries {
			others[i], answers[i], counts[i] = e.other, e.answer, float32(e.count)
		}
		l.tables = &indexTables{graph.Indices(l.starts), graph.Indices(others), graph.Indices(answers), graph.Const(counts)}
	}
	t := l.tables
	places := graph.Add(graph.Gather(t.starts, 0, keys), graph.Range(l.longest))
	places = graph.Where(graph.Less(places, graph.Gather(t.starts, 0, graph.Add(keys, index(1)))), places, index(len(l.entries)))
	return postings{graph.Gather(t.others, 0, places), graph.Gather(t.answers, 0, places), graph.Gather(t.counts, 0, places)}
}

// at looks up a table of whole numbers.
func at(table []int32, places graph.Value) graph.Value {
	return graph.Gather(graph.Indices(table), 0, places)
}

func index(i int) graph.Value { return graph.Indices([]int{i}) }

// same is 1 where two indices are equal, and 0 elsewhere.
func same(a, b graph.Value) graph.Value { return graph.Cast(graph.Equal(a, b), graph.Float) }

// column returns one column of [N, width], as [N, 1].
func column(x graph.Value, i int) graph.Value { return graph.Slice(x, 1, i, i+1) }
