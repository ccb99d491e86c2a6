package metrics

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
)

const (
	markerLimit = 48
	// levelCells is how many of a symbol's cells its levels are measured on: enough for a colour.
	levelCells = 400
)

// moments sums values, leaving out those that are missing.
type moments struct{ n, sum, squares float64 }

func (m *moments) add(value float64) {
	if finite(value) {
		m.n, m.sum, m.squares = m.n+1, m.sum+value, m.squares+value*value
	}
}

func (m *moments) merge(other moments, weight float64) {
	m.n, m.sum, m.squares = m.n+weight*other.n, m.sum+weight*other.sum, m.squares+weight*other.squares
}

func (m *moments) mean() float64 { return ratio(m.sum, m.n) }

func (m *moments) spread() float64 { return math.Sqrt(max(ratio(m.squares, m.n)-m.mean()*m.mean(), 0)) }

// standardise returns how many of m's standard deviations, but at least minSpread, the mean of a part lies above m's own.
func (m *moments) standardise(part moments, minSpread float64) float64 {
	if part.n == 0 || m.spread() <= 1e-6*math.Abs(m.mean()) { // A constant, but for rounding.
		return 0
	}
	return (part.mean() - m.mean()) / max(m.spread(), minSpread)
}

// describeMarkers fills Markers, and each entry's Means and Levels. entries holds each cell's place in the lexicon.
func (s *Summary) describeMarkers(table *cells.Table, entries []int32) {
	raw := make([][]moments, len(s.Lexicon))
	wanted, picked := make([][]int, len(raw)), make([][]int, len(raw))
	for i := range s.Lexicon {
		raw[i], wanted[i] = make([]moments, len(table.Features)), sample(s.Lexicon[i].Count, levelCells)
	}
	seen := make([]int, len(raw))
	for row, entry := range entries {
		if entry < 0 {
			continue
		}
		sums := raw[entry]
		for feature, value := range table.Row(row) {
			sums[feature].add(float64(value))
		}
		if next := len(picked[entry]); next < len(wanted[entry]) && wanted[entry][next] == seen[entry] {
			picked[entry] = append(picked[entry], row)
		}
		seen[entry]++
	}

	typical, features := sample(table.Len(), 4*levelCells), tellingFeatures(raw, len(table.Features))
	columns := make([][]float64, len(features))
	column, scratch := make([]float32, len(typical)), make([]float32, len(typical))
	for i, feature := range features {
		column = column[:0]
		for _, row := range typical {
			if value := table.Row(row)[feature]; finite(float64(value)) {
				column = append(column, value)
			}
		}
		kernel.Sort(column, scratch)
		columns[i] = numbers.As[float64](column)
	}
	s.MinSpread = sharedSpread(columns)
	for place, feature := range features {
		s.Markers = append(s.Markers, table.Features[feature])
		transform := func(x float64) float64 { return x }
		if s.MinSpread == 0 {
			cofactor := cofactorOf(columns[place])
			transform = func(x float64) float64 { return math.Asinh(x / cofactor) }
		}
		var whole moments
		parts := make([]moments, len(raw))
		for i, rows := range picked {
			for _, row := range rows {
				parts[i].add(transform(float64(table.Row(row)[feature])))
			}
			whole.merge(parts[i], ratio(s.Lexicon[i].Count, len(rows)))
		}
		for i := range s.Lexicon {
			var mean *float32
			if sums := raw[i][feature]; sums.n > 0 {
				mean = new(float32(sums.mean()))
			}
			entry := &s.Lexicon[i]
			entry.Means = append(entry.Means, mean)
			entry.Levels = append(entry.Levels, float32(math.Round(100*whole.standardise(parts[i], s.MinSpread))/100))
		}
	}
}

// sharedSpread returns 0 for raw intensities. Transformed ones are small, and their features end at about the same
// height. They share a unit, in which a feature that holds only noise varies little; so it returns the standard
// deviation that a quarter of them exceed. Each column is sorted.
func sharedSpread(columns [][]float64) float64 {
	const maxHeight, alike, minShare = 12, 3, 0.8
	var heights, spreads []float64
	for _, column := range columns {
		if n := len(column); n > 0 && column[0] < column[n-1] {
			heights = append(heights, column[n-1-n/500])
		}
	}
	if len(heights) < 2 {
		return 0
	}
	typical := slices.Sorted(slices.Values(heights))[len(heights)/2]
	similar := 0
	for _, column := range columns {
		if n := len(column); n > 0 && column[0] < column[n-1] && column[n-1-n/500] <= min(maxHeight, alike*typical) {
			var m moments
			for _, value := range column {
				m.add(value)
			}
			// A channel of noise ends lower than the others, but it too is at home in the unit if it goes below zero.
			if spreads = append(spreads, m.spread()); column[n-1-n/500] >= typical/alike || column[n/20] < 0 {
				similar++
			}
		}
	}
	if float64(similar) < minShare*float64(len(heights)) {
		return 0
	}
	slices.Sort(spreads)
	return spreads[len(spreads)*3/4]
}

// cofactorOf returns arcsinh's cofactor for some sorted values: the median size of those that are not zero. It is
// larger where they go below zero, so that the noise around zero is not stretched.
func cofactorOf(sorted []float64) float64 {
	var sizes []float64
	for _, value := range sorted {
		if value != 0 {
			sizes = append(sizes, math.Abs(value))
		}
	}
	if len(sizes) == 0 {
		return 1
	}
	slices.Sort(sizes)
	return max(sizes[len(sizes)/2], -3*sorted[len(sorted)/500])
}

// tellingFeatures picks at most markerLimit features, in the table's order. Each pick is the strongest
// feature of the symbol that those already picked show worst, so that rare symbols keep their markers.
func tellingFeatures(raw [][]moments, features int) []int {
	var picked []int
	if features <= markerLimit || len(raw) == 0 {
		for feature := range min(features, markerLimit) {
			picked = append(picked, feature)
		}
		return picked
	}
	wholes := make([]moments, features)
	for _, sums := range raw {
		for feature := range wholes {
			wholes[feature].merge(sums[feature], 1)
		}
	}
	strengths := make([][]float64, len(raw))
	for i, sums := range raw {
		strengths[i] = make([]float64, features)
		for feature, part := range sums {
			// A few cells stray far by chance, so their evidence is discounted.
			strengths[i][feature] = 1e-9 + math.Abs(wholes[feature].standardise(part, 0))*part.n/(part.n+10)
		}
	}
	shown, gains := make([]float64, len(raw)), make([]float64, len(raw))
	for len(picked) < markerLimit {
		for i := range gains {
			gains[i] = slices.Max(strengths[i]) / (1 + shown[i])
		}
		feature := argmax(strengths[argmax(gains)])
		picked = append(picked, feature)
		for i := range shown {
			shown[i] += strengths[i][feature] * strengths[i][feature]
			strengths[i][feature] = 0
		}
	}
	slices.Sort(picked)
	return picked
}
