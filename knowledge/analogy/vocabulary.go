package analogy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// maxWords is the limit on the words of one slot.
const maxWords = 4096

var slotNames = [3]string{"subject", "predicate", "object"}

// vocabulary numbers the words and the phrases of the training items.
type vocabulary struct {
	// Words holds those of each slot, sorted.
	Words [3][]string `json:"words"`
	// Phrases holds the triplets of the training items, the commonest first.
	Phrases [][3]int32 `json:"phrases"`
}

func newVocabulary(data Data, training []int32) (vocabulary, error) {
	var l vocabulary
	counts := map[triplets.Key]int{}
	for _, item := range training {
		for _, t := range data.Triplets[item] {
			counts[t]++
		}
	}
	if len(counts) < 2 {
		return l, fmt.Errorf("retrieval needs two different triplets or more, and the training items have %d", len(counts))
	}
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b triplets.Key) int { return cmp.Or(counts[b]-counts[a], compareKeys(a, b)) })
	for slot := range l.Words {
		for _, t := range keys {
			l.Words[slot] = append(l.Words[slot], t[slot])
		}
		slices.Sort(l.Words[slot])
		if l.Words[slot] = slices.Compact(l.Words[slot]); len(l.Words[slot]) > maxWords {
			return l, fmt.Errorf("there are %d different %ss, and the limit is %d; name kinds of things, and not single ones", len(l.Words[slot]), slotNames[slot], maxWords)
		}
	}
	for _, t := range keys {
		phrase, _ := l.phrase(t) // Its words have just been listed.
		l.Phrases = append(l.Phrases, phrase)
	}
	return l, nil
}

func (l vocabulary) phrase(t triplets.Key) (phrase [3]int32, err error) {
	for slot, word := range t {
		at, known := slices.BinarySearch(l.Words[slot], word)
		if !known {
			at = slices.IndexFunc(l.Words[slot], func(other string) bool { return label.Canonical(other) == label.Canonical(word) })
		}
		if phrase[slot] = int32(at); at < 0 {
			err = errors.Join(err, suggest.Unknown(slotNames[slot], word, l.Words[slot]))
		}
	}
	return phrase, err
}

func (l vocabulary) key(phrase [3]int32) triplets.Key {
	return triplets.Key{l.Words[0][phrase[0]], l.Words[1][phrase[1]], l.Words[2][phrase[2]]}
}

func (l vocabulary) valid() bool {
	return !slices.ContainsFunc(l.Phrases, func(phrase [3]int32) bool {
		return slices.Min(phrase[:]) < 0 || int(phrase[0]) >= len(l.Words[0]) || int(phrase[1]) >= len(l.Words[1]) || int(phrase[2]) >= len(l.Words[2])
	})
}

// tables returns the world of the retrieval game.
func (l vocabulary) tables(data Data, training []int32, scaling graph.Function) (map[string]sdk.Table, error) {
	const maxSources = 2048
	game := triplets.GameData{Sources: l.Phrases[:min(len(l.Phrases), maxSources)]}
	for row, item := range training {
		for _, t := range data.Triplets[item] {
			phrase, _ := l.phrase(t) // Training has every one of its words.
			game.Descriptions = append(game.Descriptions, triplets.Description{Item: int32(row), Phrase: phrase})
		}
	}
	var scaled []float32
	if data.Vectors == nil {
		var err error
		if scaled, err = scaling.Run(scaling.Names()[0], data.Items.Values); err != nil {
			return nil, err
		}
	}
	for slot, words := range l.Words {
		view := viewOf(data.Items.Features, slot)
		vectors := make([][]float32, len(words))
		for i, word := range words {
			vectors[i] = data.Vectors[word]
		}
		if scaled != nil {
			items := &cells.Table{Features: data.Items.Features, Values: scaled}
			vectors = profiles(items, view, len(words), func(add func(item, word int32)) {
				for _, d := range game.Descriptions {
					add(training[d.Item], d.Phrase[slot])
				}
			})
		}
		table, err := unitVectors(words, vectors)
		if err != nil {
			return nil, err
		}
		if game.Words[slot] = table; len(view) < len(data.Items.Features) {
			game.Views[slot] = view
		}
	}
	return game.Tables(), nil
}

// viewOf returns the features that are named after the subject or the object, or else all of them.
func viewOf(features []string, slot int) (view []int32) {
	named := regexp.MustCompile(`(?i)^` + slotNames[slot] + `[^a-z]`)
	var all []int32
	for i, name := range features {
		if all = append(all, int32(i)); slot != triplets.Predicate && named.MatchString(name) {
			view = append(view, int32(i))
		}
	}
	if view == nil {
		return all
	}
	return view
}

// profiles returns, for each word, the sum of some features over its items, and then the number of those items.
// At length 1 that keeps both the direction and the size of the mean.
func profiles(items *cells.Table, view []int32, words int, each func(add func(item, word int32))) [][]float32 {
	sums := make([][]float32, words)
	for word := range sums {
		sums[word] = make([]float32, len(view)+1)
	}
	each(func(item, word int32) {
		row, sum := items.Row(int(item)), sums[word]
		for i, feature := range view {
			sum[i] += row[feature]
		}
		sum[len(view)]++
	})
	return sums
}

// unitVectors brings the vectors to length 1. They are rounded once, to what the plugin protocol holds exactly.
func unitVectors(words []string, vectors [][]float32) (sdk.Matrix, error) {
	table := sdk.Matrix{Width: len(vectors[0])}
	for i, vector := range vectors {
		var squares float64
		for _, x := range vector {
			squares += float64(x) * float64(x)
		}
		if len(vector) != table.Width || !(squares > 0) || math.IsInf(squares, 1) {
			return table, fmt.Errorf("the word %q needs a vector as long as the others', of finite numbers that are not all zero", words[i])
		}
		for _, x := range vector {
			table.Values = append(table.Values, float32(math.Round(float64(x)/math.Sqrt(squares)*triplets.WordUnit)/triplets.WordUnit))
		}
	}
	return table, nil
}
