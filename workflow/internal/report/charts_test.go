package report

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestEveryChartOnOnePage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	normal := func(mean float64) (values []float64) {
		for range 300 {
			values = append(values, mean+random.NormFloat64())
		}
		return values
	}
	rows := []Interval{{Name: "ComplEx", Value: 0.95, Low: 0.93, High: 0.96}, {Name: "TransE", Value: 0.7, Low: 0.62, High: 0.77}, {Name: "One seed", Value: 0.8}}
	steps := []float64{1, 2, 3, 4}
	lines := Figure{Title: "Lines", Chart: Lines{XLabel: "Length", YLabel: "Accuracy", Percent: true, Series: []Series{
		{Name: "LSTM", X: steps, Y: []float64{0.5, 0.7, 0.8, 0.85}, Low: []float64{0.45, 0.6, 0.77, 0.8}, High: []float64{0.55, 0.8, 0.83, 0.9}},
		{Name: "Chance", X: steps, Y: []float64{0.2, 0.2, 0.2, 0.2}, Dashed: true},
	}}}
	html := written(t, "charts", Page{Title: "Charts", Sections: []Section{{"All", []Block{
		lines,
		Row{
			{Title: "Points", Chart: Intervals{Label: "MRR", Rows: rows}},
			{Title: "Bars", Chart: Intervals{Label: "Hits", Rows: rows, Bars: true, Percent: true}},
			{Title: "Violins", Chart: Violins{Label: "Score", Rows: []Violin{{Name: "True", Values: normal(2)}, {Name: "False", Values: normal(-1)}}}},
			{Title: "Scatter", Chart: Scatter{XLabel: "CD3", YLabel: "CD8", Groups: []Points{{Name: "a", X: normal(0), Y: normal(0)}, {Name: "b", X: normal(3), Y: normal(2)}}}},
		},
		Figure{Title: "Heat map", Chart: HeatMap{Rows: []string{"a", "b"}, Columns: []string{"x", "y"}, Values: [][]float64{{1, -2}, {0, 3}}, Diverging: true}},
	}}}})
	if got := strings.Count(html, `class="save"`); got != 6 {
		t.Errorf("the page has %d figures to save, want 6", got)
	}
}

func TestChartsTakeAnyValues(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	value := func() float64 {
		return []float64{0, 1, 1, -5, 1 + 1e-15, 1e-300, 1e30, 1e308, -1e308, math.NaN(), math.Inf(1), random.NormFloat64()}[random.IntN(12)]
	}
	values := func() (some []float64) {
		for range random.IntN(4) {
			some = append(some, value())
		}
		return some
	}
	for range 150 {
		names, either := []string{"a", "", "c"}[:random.IntN(4)], random.IntN(2) == 0
		var blocks []Block
		for _, chart := range []Chart{
			nil, Lines{}, Violins{}, Intervals{}, Scatter{}, HeatMap{},
			Lines{Percent: either, Series: []Series{{X: values(), Y: values(), Low: values(), High: values()}}},
			Violins{Places: names, Rows: []Violin{{Values: values(), Weights: values()}}},
			Intervals{Bars: either, Rows: []Interval{{Value: value(), Low: value(), High: value()}}},
			Scatter{Map: either, Groups: []Points{{X: values(), Y: values()}}},
			HeatMap{Rows: names, Columns: names, Values: [][]float64{values(), values()}, Text: [][]string{names}, Min: value(), Max: value(), Diverging: either},
		} {
			blocks = append(blocks, Row{{Chart: chart}, {}})
		}
		written(t, "", Page{Sections: []Section{{Blocks: blocks}}})
	}
}

func TestNumbersAreWrittenForReaders(t *testing.T) {
	for _, c := range [][2]string{
		{Count(1234567), "1,234,567"}, {Count(-123), "-123"}, {Percent(0.99999), "99.9%"}, {Percent(1), "100%"},
		{Percent(math.NaN()), "–"}, {number(0.1+0.2, 10), "0.3"}, {number(2e6, 3), "2,000,000"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
