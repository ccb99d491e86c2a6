package thresholds

import (
	"cmp"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/sdk/cells"
)

// Condition holds for the cells on one side of a threshold.
type Condition struct {
	Feature int
	At      float32
	Above   bool
}

// Strategy recovers the gating strategy behind labels that were made by thresholds: a decision tree with one leaf for
// each class, whose every split keeps 99.5% of each class together. It returns the conditions of each leaf, or nil if
// there is no such tree. Classes is as for [Find].
func Strategy(classes [][][]float32) [][]Condition {
	const minCells, minOfClass = 500, 5 // Some tree fits fewer by chance.
	classes = slices.DeleteFunc(slices.Clone(classes), func(rows [][]float32) bool { return len(rows) == 0 })
	total := 0
	for _, rows := range classes {
		total += len(rows)
	}
	if len(classes) < 2 || total < minCells || slices.ContainsFunc(classes, func(rows [][]float32) bool { return len(rows) < minOfClass }) {
		return nil
	}
	// The bulks of a few cells already overlap in most tables, which spares sorting them all.
	const few, bulkTail, tail = 200, 20, 200
	bulks, spans := make([][]span, len(classes)), make([][]span, len(classes))
	for class, rows := range classes {
		bulks[class] = spansOf(cells.Thin(rows, few), bulkTail)
	}
	if leavesOf(bulks, nil) == nil {
		return nil
	}
	for class, rows := range classes {
		spans[class] = spansOf(rows, tail)
	}
	return leavesOf(spans, nil)
}

// span holds the two tails of one feature in one class, each in rising order. All but their inner ends may be strays.
type span struct{ lowest, highest []float32 }

func (s span) low() float32  { return s.lowest[len(s.lowest)-1] }
func (s span) high() float32 { return s.highest[0] }

// spansOf returns the span of each feature, with one row in so many in each tail.
func spansOf(rows [][]float32, oneIn int) []span {
	spans, column, tail := make([]span, len(rows[0])), make([]float32, len(rows)), len(rows)/oneIn+1
	scratch := make([]float32, len(rows))
	for f := range spans {
		for i, row := range rows {
			column[i] = row[f]
		}
		kernel.Sort(column, scratch)
		spans[f] = span{slices.Clone(column[:tail]), slices.Clone(column[len(column)-tail:])}
	}
	return spans
}

// leavesOf splits some classes at the widest gap between their spans, until each is alone.
func leavesOf(classes [][]span, path []Condition) [][]Condition {
	if len(classes) == 1 {
		return [][]Condition{path}
	}
	sortBy := func(f int) {
		slices.SortStableFunc(classes, func(a, b []span) int { return cmp.Compare(a[f].low(), b[f].low()) })
	}
	feature, left, widest := 0, 0, float32(0)
	for f := range classes[0] {
		sortBy(f)
		high := classes[0][f].high()
		for i, class := range classes[1:] {
			if gap := class[f].low() - high; gap > widest {
				feature, left, widest = f, i+1, gap
			}
			high = max(high, class[f].high())
		}
	}
	if left == 0 {
		return nil
	}
	sortBy(feature)
	var below, above []float32
	for i, class := range classes {
		if i < left {
			below = append(below, class[feature].highest...)
		} else {
			above = append(above, class[feature].lowest...)
		}
	}
	at, path := cutBetween(below, above), slices.Clip(path)
	lower, upper := leavesOf(classes[:left], append(path, Condition{feature, at, false})), leavesOf(classes[left:], append(path, Condition{feature, at, true}))
	if lower == nil || upper == nil {
		return nil
	}
	return append(lower, upper...)
}

// cutBetween returns the threshold that leaves the fewest of two sets of values on the wrong side.
func cutBetween(below, above []float32) float32 {
	slices.Sort(below)
	slices.Sort(above)
	all, at, fewest := slices.Compact(slices.Sorted(slices.Values(slices.Concat(below, above)))), float32(0), len(below)+len(above)+1
	for i, x := range all[1:] {
		kept, _ := slices.BinarySearch(below, x)
		lost, _ := slices.BinarySearch(above, x)
		if wrong := len(below) - kept + lost; wrong < fewest {
			at, fewest = (all[i]+x)/2, wrong
		}
	}
	return at
}
