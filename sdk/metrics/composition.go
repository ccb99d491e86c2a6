package metrics

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

// A Distance measures how far apart two rows of Inputs are.
type Distance func(a, b []float32) float64

// Hamming counts the places at which two rows differ. It suits attribute values.
func Hamming(a, b []float32) float64 {
	differences := 0.0
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			differences++
		}
	}
	return differences
}

// Euclidean is the straight-line distance, over the places where neither row is NaN. It suits scaled features.
func Euclidean(a, b []float32) float64 {
	squares := 0.0
	for i := range min(len(a), len(b)) {
		if d := float64(a[i]) - float64(b[i]); !math.IsNaN(d) {
			squares += d * d
		}
	}
	return math.Sqrt(squares)
}

// topographicRows bounds the number of pairs, which grows with the square of the rows.
const topographicRows = 500

// TopographicSimilarity says whether like inputs get like messages. It is Spearman's correlation, over
// all pairs of rows, between the inputs' distance and the messages' edit distance. A record of more than
// 500 rows is measured on a fixed random sample of 500. A nil distance is [Euclidean].
func TopographicSimilarity(p *Interaction, distance Distance) float64 {
	if !p.hasInputs() {
		return 0
	}
	if distance == nil {
		distance = Euclidean
	}
	rows := sample(p.Len(), topographicRows)
	inputs, messages, scratch := make([][]float32, len(rows)), make([][]int64, len(rows)), make([]int, p.length()+1)
	byEdits := make([][]float32, p.length()+1)
	for i, a := range rows {
		inputs[i], messages[i] = p.input(a), p.Message(a)
		for j := range i {
			meanings, meaning := &byEdits[edits(messages[i], messages[j], scratch)], distance(inputs[i], inputs[j])
			if *meanings == nil {
				*meanings = make([]float32, 0, len(rows)*len(rows)/2/p.length())
			}
			*meanings = append(*meanings, float32(meaning))
		}
	}
	return spearman(byEdits)
}

// spearman returns the rank correlation between some values and the numbers of their groups. It sorts each group.
func spearman(groups [][]float32) float64 {
	count, places := 0, make([]float64, len(groups))
	for g, values := range groups {
		kernel.Sort(values, nil)
		count, places[g] = count+len(values), float64(count)+float64(len(values))/2
	}
	var xy, xx, yy float64
	middle, taken := float64(count)/2, make([]int, len(groups))
	for done := 0; done < count; {
		// Equal values share the mean of their ranks.
		lowest, ties, sum := float32(math.Inf(1)), 0, 0.0
		for g, values := range groups {
			if taken[g] < len(values) && values[taken[g]] < lowest {
				lowest = values[taken[g]]
			}
		}
		for g, values := range groups {
			for dy := places[g] - middle; taken[g] < len(values) && !(values[taken[g]] > lowest); taken[g]++ {
				ties, sum, yy = ties+1, sum+dy, yy+dy*dy
			}
		}
		dx := float64(done) + float64(ties)/2 - middle
		xy, xx, done = xy+dx*sum, xx+float64(ties)*dx*dx, done+ties
	}
	return ratio(xy, math.Sqrt(xx*yy))
}

// sample picks at most limit of n rows, in order, and always the same ones. It takes one at random
// from each of limit equal stretches, since a fixed stride could fall in step with a sorted table.
func sample(n, limit int) []int {
	limit = min(n, limit)
	random := rand.New(rand.NewPCG(1, 1))
	rows := make([]int, limit)
	for i := range rows {
		start, end := i*n/limit, (i+1)*n/limit
		rows[i] = start + random.IntN(end-start)
	}
	return rows
}

// edits returns Levenshtein's distance. The scratch row is longer than b.
func edits(a, b []int64, row []int) int {
	for j := range len(b) + 1 {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// PositionalDisentanglement says whether each place in a message speaks of one attribute alone, after
// Chaabouni and others (2020). Inputs must hold attribute values, one column for each attribute. Places
// after the end mark count as the end mark.
func PositionalDisentanglement(p *Interaction) float64 {
	return disentanglement(p, p.length(), func(place int, message []int64) int64 {
		if place >= len(message) {
			return 0
		}
		return message[place]
	})
}

// BagDisentanglement is the bag-of-symbols form of [PositionalDisentanglement]: it says whether the
// number of times that each symbol occurs in a message speaks of one attribute alone.
func BagDisentanglement(p *Interaction) float64 {
	used := map[int64]bool{}
	for row := range p.Len() {
		for _, symbol := range p.Message(row) {
			used[symbol] = true
		}
	}
	symbols := slices.Sorted(maps.Keys(used))
	return disentanglement(p, len(symbols), func(i int, message []int64) (count int64) {
		for _, symbol := range message {
			if symbol == symbols[i] {
				count++
			}
		}
		return count
	})
}

// disentanglement takes, for each part of a message that varies, the gap between its information
// about the two attributes that it tells most of, as a share of its entropy. It returns the mean.
func disentanglement(p *Interaction, parts int, part func(i int, message []int64) int64) float64 {
	if !p.hasInputs() {
		return 0
	}
	attributes := make([]partition, p.Width)
	for i := range attributes {
		attributes[i] = partitionBy(p.Len(), func(row int) float32 { return p.input(row)[i] })
	}
	var gaps, varying float64
	for i := range parts {
		values := partitionBy(p.Len(), func(row int) int64 { return part(i, p.Message(row)) })
		if len(values.sizes) < 2 {
			continue
		}
		var first, second float64
		for _, attribute := range attributes {
			bits := information(values, attribute)
			first, second = max(first, bits), max(second, min(first, bits))
		}
		gaps += (first - second) / values.entropy()
		varying++
	}
	return ratio(gaps, varying)
}
