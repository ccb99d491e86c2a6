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

// newAnswerIndex counts equal entries. For each key below keys it keeps the commonest, up to limit.
func newAnswerIndex(entries []entry, keys, limit int) *answerIndex {
	l := &answerIndex{starts: make([]int32, keys+1), longest: 1}
	places := make(map[entry]int, len(entries))
	var merged []entry
	for _, e := range entries {
		if _, known := places[e]; !known {
			places[e], merged = len(merged), append(merged, e)
		}
		merged[places[e]].count++
	}
	slices.SortStableFunc(merged, func(a, b entry) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(b.count, a.count)) })
	for _, e := range merged {
		if length := int(l.starts[e.key+1]); length < limit {
			l.starts[e.key+1]++
			l.entries, l.longest = append(l.entries, e), max(l.longest, length+1)
		}
	}
	for key := range keys {
		l.starts[key+1] += l.starts[key]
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
