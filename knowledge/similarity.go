package knowledge

import (
	"math"
	"strings"
)

// similarity is the cosine similarity of an index's answers, each taken as a sparse vector over the keys.
type similarity struct {
	keys *answerIndex
	// weights holds one for each entry. They give each thing the length 1.
	weights []float32
	// entries lists the places of each thing's own.
	entries [][]int
}

func newSimilarity(keys *answerIndex, things int, weight func(entry) float64) *similarity {
	l, squares := &similarity{keys, make([]float32, len(keys.entries)), make([][]int, things)}, make([]float64, things)
	for place, e := range keys.entries {
		l.entries[e.answer] = append(l.entries[e.answer], place)
		squares[e.answer] += weight(e) * weight(e)
	}
	for place, e := range keys.entries {
		l.weights[place] = float32(weight(e) / math.Sqrt(squares[e.answer]))
	}
	return l
}

// cooccurrenceSimilarity compares answers by the keys that they occur with, such as two drugs by their diseases.
func cooccurrenceSimilarity(l *answerIndex, answers int) *similarity {
	return newSimilarity(l, answers, func(e entry) float64 { return math.Sqrt(float64(e.count)) })
}

// trigramSimilarity compares names by their character trigrams, weighted by inverse document frequency.
func trigramSimilarity(names []string) *similarity {
	const run, maxNameLength, maxSharing = 3, 200, 1024
	var entries []entry
	numbers := map[string]int32{}
	for answer, name := range names {
		letters := []rune(" " + strings.ToLower(name) + " ")
		for start := range min(len(letters)-run+1, maxNameLength) {
			text := string(letters[start : start+run])
			if _, known := numbers[text]; !known {
				numbers[text] = int32(len(numbers))
			}
			entries = append(entries, entry{key: numbers[text], answer: int32(answer)})
		}
	}
	l := newAnswerIndex(entries, len(numbers), maxSharing)
	return newSimilarity(l, len(names), func(e entry) float64 {
		return 1 + math.Log(float64(1+len(names))/float64(1+len(l.of(e.key))))
	})
}

// cosines fills dst with the cosine of one thing and each.
func (l *similarity) cosines(dst []float32, thing int) {
	clear(dst)
	for _, own := range l.entries[thing] {
		key := l.keys.entries[own].key
		for place := l.keys.starts[key]; place < l.keys.starts[key+1]; place++ {
			dst[l.keys.entries[place].answer] += l.weights[own] * l.weights[place]
		}
	}
}

// spread returns a transition matrix, row by row: the cosines raised to a power, and normalised to sum to 1.
func (l *similarity) spread(power int) []float32 {
	count := len(l.entries)
	table := make([]float32, count*count)
	for thing := range count {
		row, sum := table[thing*count:][:count], float32(0)
		l.cosines(row, thing)
		for i, cosine := range row {
			for range power - 1 {
				row[i] *= cosine
			}
			sum += row[i]
		}
		for i := range row {
			row[i] /= max(sum, 1) // The sum is below 1 only for a thing that no key has.
		}
	}
	return table
}
