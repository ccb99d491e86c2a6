package nicherun

import (
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/metrics"
)

// summarise returns what the report shows. The summary's markers are the commonest types, and a niche's means are
// their shares among its cells.
func (p *pipeline) summarise(counts [][]int, curve []sdk.Point) (*metrics.Summary, error) {
	const maxShown = 48
	o, table := &p.result, p.whole.table
	rows := slices.DeleteFunc(numbers.Span[int32](0, table.Len()), func(row int32) bool { return o.Symbols[row] < 0 })
	placed := &cells.Table{Features: []string{"x"}, X: numbers.Pick(table.X, rows), Y: numbers.Pick(table.Y, rows)}
	placed.Values, placed.Samples, placed.SampleNames = placed.X, numbers.Pick(table.Samples, rows), table.SampleNames
	loss := metrics.Curve{Measure: "loss", Split: "training"}
	for _, point := range curve {
		loss.Steps, loss.Values = append(loss.Steps, point.Step), append(loss.Values, point.Loss)
	}
	s, err := metrics.Summarise(metrics.Record{
		Table: placed, Symbols: numbers.Pick(o.Symbols, rows), HeldOut: o.Played, Words: o.Sender.Words(),
		Curves: append([]metrics.Curve{loss}, metrics.FigureCurves(curve)...), Threads: p.whole.threads,
	})
	if err != nil {
		return nil, err
	}
	shown := numbers.Ranked(overallOf(counts))[:min(len(p.whole.Types), maxShown)]
	s.Markers, s.Features, s.HeldOut = numbers.Pick(p.whole.Types, shown), len(p.whole.Types), o.Record.Metrics.Cells
	for i := range s.Lexicon {
		entry := &s.Lexicon[i]
		own := counts[entry.Message[0]]
		entry.Means, entry.Levels = make([]*float32, len(shown)), nil
		for j, kind := range shown {
			if n := total(own); n >= cells.MinDescribed {
				entry.Means[j] = new(float32(own[kind]) / float32(n))
			}
		}
	}
	return s, nil
}
