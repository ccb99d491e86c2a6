package relations

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"slices"

	"github.com/escell/escell/internal/palette"
	"github.com/escell/escell/knowledge/analogy"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/workflow/internal/report"
	"github.com/escell/escell/workflow/internal/training"
)

// placesPage maps the places in the samples that have most of them.
func (s Search) placesPage(r *Results, table *cells.Table, places []analogy.Place) report.Page {
	const maxMaps, maxCells, maxRows = 6, 6000, 200
	sampleOf := func(row int32) int32 {
		if table.Samples == nil {
			return 0
		}
		return table.Samples[row]
	}
	members, found := map[int32][]int32{}, map[int32][]analogy.Place{}
	for row := range int32(table.Len()) {
		members[sampleOf(row)] = append(members[sampleOf(row)], row)
	}
	for _, p := range places {
		found[sampleOf(p.Subject)] = append(found[sampleOf(p.Subject)], p)
	}
	hues := palette.Hues(2)
	key := []report.Swatch{{Name: "other cells", Colour: color.NRGBA{R: 214, G: 217, B: 221, A: 255}}, {Name: "object", Colour: hues[0]}, {Name: "subject", Colour: hues[1]}}
	samples := slices.SortedFunc(maps.Keys(found), func(a, b int32) int { return cmp.Or(len(found[b])-len(found[a]), int(a-b)) })
	var figures report.Row
	for _, sample := range samples[:min(len(samples), maxMaps)] {
		shown, chart := cells.Thin(found[sample], maxCells), report.Scatter{Map: true, XLabel: "in the table's units", Key: key}
		for i, rows := range [][]int32{
			cells.Thin(members[sample], maxCells), each(shown, func(p analogy.Place) int32 { return p.Object }), each(shown, func(p analogy.Place) int32 { return p.Subject }),
		} {
			chart.Groups = append(chart.Groups, report.Points{
				Name: key[i].Name, Colour: key[i].Colour,
				X: each(rows, func(row int32) float64 { return float64(table.X[row]) }), Y: each(rows, func(row int32) float64 { return float64(table.Y[row]) }),
			})
		}
		figure := report.Figure{Title: "Map of the cells", Caption: "Places: " + report.Count(len(found[sample])), Chart: chart}
		if table.Samples != nil {
			figure.Title = table.SampleNames[sample]
		}
		figures = append(figures, figure)
	}

	text := fmt.Sprintf("By the cells' labels and positions the relation holds at %s places.", report.Count(r.Total))
	if r.Query != nil {
		text = fmt.Sprintf("The model gives a score of %g or more to %s places, from markers and positions alone, by the method “%s”. "+
			"They are ranked, not proven: those with low scores may only resemble the relation.", s.MinScore, report.Count(r.Total), r.Query.Method)
	}
	if len(places) < r.Total {
		text += fmt.Sprintf(" These are the first %s.", report.Count(len(places)))
	}
	if len(samples) > maxMaps {
		text += fmt.Sprintf(" The maps show the %d samples with the most places, of %d that have any.", maxMaps, len(samples))
	}
	page := report.Page{Kind: "places", Title: FormatTriplet(s.Triplet), Subtitle: training.Title(s.Paths), Sections: []report.Section{{Title: "Places", Blocks: []report.Block{report.Prose(text)}}}}
	if len(places) > 0 {
		rows := r.Text(maxRows)
		legend := report.Legend(each(key, func(s report.Swatch) report.LegendEntry {
			return report.LegendEntry{Name: s.Name, Swatches: []report.Swatch{s}}
		}))
		page.Sections[0].Blocks = append(page.Sections[0].Blocks, legend, figures,
			report.Table{Title: fmt.Sprintf("The first %d", len(rows)-1), Caption: "Rows count the cohort's cells from 1.", Columns: rows[0], Rows: rows[1:]})
	}
	return page
}
