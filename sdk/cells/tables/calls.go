package tables

import (
	"maps"
	"slices"
)

// These tests find the columns that hold a decision about the cell: a call, a flag or a cluster.

// binsAnother reports whether a column's few values cut some continuous column into ranges that do not overlap.
func (e *evidence) binsAnother(j int) bool {
	const maxBins, minRows = 5, 5
	var levels []float32
	var bins [maxBins][]excerptRow
	for _, row := range e.rows {
		if value := row.values[j]; !isNaN(value) {
			if !slices.Contains(levels, value) {
				if levels = append(levels, value); len(levels) > maxBins {
					return false
				}
			}
			bin := slices.Index(levels, value)
			bins[bin] = append(bins[bin], row)
		}
	}
	used := bins[:len(levels)]
	if len(e.rows)-len(slices.MaxFunc(used, func(a, b []excerptRow) int { return len(a) - len(b) })) < max(minRows, len(e.rows)/50) {
		return false
	}
	return slices.ContainsFunc(e.continuous, func(other int) bool {
		// The ranges grow row by row, so most columns overlap within the first few.
		var low, high [maxBins]float32
		for i := range e.rows {
			for bin, rows := range used {
				if i >= len(rows) {
					continue
				}
				value := rows[i].values[other]
				if i == 0 {
					low[bin], high[bin] = value, value
				}
				low[bin], high[bin] = min(low[bin], value), max(high[bin], value)
			}
			for a := range used {
				for b := range a {
					if !(high[a] < low[b] || high[b] < low[a]) {
						return false
					}
				}
			}
		}
		// A sum that is 0 just where the mean is 0 is no call.
		for bin := range used {
			if low[bin] == high[bin] && len(used[bin]) >= minRows {
				return false
			}
		}
		return true
	})
}

// crossTable counts the labelled rows by value and class. It is nil for a column of many values.
func (e *evidence) crossTable(j int) map[float32][]int {
	counts := map[float32][]int{}
	for _, row := range e.rows {
		if class, value := e.class(row), row.values[j]; class >= 0 && !isNaN(value) {
			if counts[value] == nil {
				if len(counts) == candidateClasses {
					return nil
				}
				counts[value] = make([]int, len(e.labels.classes))
			}
			counts[value][class]++
		}
	}
	return counts
}

// flagsAClass reports whether a column of 0 and 1 is 1 in nearly all of some class.
func (e *evidence) flagsAClass(j int) bool {
	counts := e.crossTable(j)
	for class, ones := range counts[1] {
		if ones >= 5 && counts[0] != nil && ones >= 19*counts[0][class] {
			return true
		}
	}
	return false
}

// numbersClusters reports whether a column's few whole values tell the class, in a way that a marker's counts do
// not: a marker has many values to a class, and they lie side by side.
func (e *evidence) numbersClusters(j int) bool {
	counts := e.crossTable(j)
	if len(counts) < 2 {
		return false
	}
	totals, told := make([]int, len(e.labels.classes)), map[int]bool{}
	rows, right, runs, last := 0, 0, 0, absent
	values := slices.Sorted(maps.Keys(counts))
	for _, value := range values {
		n, most := 0, slices.Max(counts[value])
		for class, count := range counts[value] {
			n, totals[class] = n+count, totals[class]+count
		}
		rows, right = rows+n, right+most
		if class := slices.Index(counts[value], most); n >= 3 && 10*most >= 9*n && class != last {
			runs, last, told[class] = runs+1, class, true
		}
	}
	guessed := slices.Max(totals) // by always naming the commonest class
	if rows < max(enoughRows, 5*len(values)) || rows == guessed || 5*(rows-right) > rows-guessed {
		return false
	}
	numbered := values[len(values)-1]-values[0] < 1.5*float32(len(values))
	return runs > len(told) || numbered && len(values) <= 3*len(told)
}
