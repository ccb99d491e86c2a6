package study

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/palette"
	"github.com/escell/escell/workflow/internal/report"
)

const (
	// maxPanels bounds a row of small figures, and maxShown the labels of one figure.
	maxPanels = 12
	maxShown  = 32
)

func (s *study) groupColour(group string) color.NRGBA {
	if g := slices.Index(s.groups, group); g >= 0 {
		return s.hues[g]
	}
	return palette.Grey()
}

// commonest returns up to maxShown of a labelling's classes, in order, and the cells of each.
func (s *study) commonest(labelling int) (classes, sizes []int) {
	all := each(s.labels[labelling].codes, func(code int) (size int) {
		for _, sample := range s.samples {
			size += sample.count(labelling, code)
		}
		return size
	})
	classes = numbers.Top(all, maxShown)
	return classes, numbers.Pick(all, classes)
}

// key returns the commonest classes with their swatches. A last swatch stands for any others.
func (s *study) key(labelling int) (classes []int, key []report.Swatch) {
	classes, sizes := s.commonest(labelling)
	names, places := s.labels[labelling].names, palette.Assign(sizes)
	hues := palette.Hues(slices.Max(append(places, 0)) + 1)
	for i, hue := range places {
		key = append(key, report.Swatch{Name: names[classes[i]], Colour: hues[hue]})
	}
	if others := len(names) - len(classes); others > 0 {
		key = append(key, report.Swatch{Name: fmt.Sprintf("%d rarer labels", others), Colour: palette.Grey()})
	}
	return classes, key
}

// dots shows a value of each unit.
func (s *study) dots(values []float64, label, note string) report.Dots {
	chart := report.Dots{Label: label, Note: note, Paired: s.paired, Groups: each(s.groups, func(group string) report.DotGroup {
		return report.DotGroup{Swatch: report.Swatch{Name: group, Colour: s.groupColour(group)}}
	})}
	for i, u := range s.units {
		group := &chart.Groups[u.group]
		group.Names, group.Values = append(group.Names, u.patient), append(group.Values, values[i])
	}
	return chart
}

// panels shows each patient's value in some tests: the first few, and further findings folded away.
func (s *study) panels(tests []Test, open int) []report.Block {
	const maxDots = 30_000
	var rows [2]report.Row
	for i, t := range tests[:min(len(tests), 4*maxPanels, max(maxDots/max(len(s.units), 1), 3))] {
		chart := s.dots(t.values, "Share of cells", "")
		if chart.Percent = t.Kind != kindContact; !chart.Percent {
			chart.Label = "log2 of contacts over chance"
		}
		if !math.IsNaN(t.Q) {
			chart.Note = fmt.Sprintf("p = %.2g, q = %.2g", t.P, t.Q)
		}
		if !t.Found() && t.ShareP <= alpha && t.P > alpha { // The dots differ, and the reader must see why that is no finding.
			chart.Note = fmt.Sprintf("q = %.2g; share alone, p = %.2g", t.Q, t.ShareP)
		}
		if row := min(i/open, 1); row == 0 || t.Found() || t.Kind != kindContact {
			rows[row] = append(rows[row], report.Figure{Title: t.Name(), Chart: chart})
		}
	}
	var blocks []report.Block
	if rows[0] != nil {
		blocks = append(blocks, report.Prose("Each dot is a patient, and the line is the group's median."), rows[0])
	}
	if rows[1] != nil {
		blocks = append(blocks, report.Details{Summary: fmt.Sprintf("%d more", len(rows[1])), Blocks: []report.Block{rows[1]}})
	}
	return blocks
}

func (s *study) testsOf(kind, column string) []Test {
	return slices.DeleteFunc(slices.Clone(s.Tests), func(t Test) bool { return t.Kind != kind || t.Column != column })
}

func (s *study) compositionSection(labelling int) report.Section {
	l := s.labels[labelling]
	title, noun := "Composition", "Labels"
	if l.kind == kindNiche {
		title, noun = "Niches", "Niches"
	} else if l.table == wordsTable {
		title, noun = "Words", "Words"
	}
	classes, key := s.key(labelling)
	bars := report.StackedBars{Label: "Share of cells", Parts: key}
	for _, sample := range s.samples {
		bar, total, rest := report.StackedBar{Name: sample.name, Group: cmp.Or(sample.group, "no group")}, float64(sample.labelled(labelling)), sample.labelled(labelling)
		for _, class := range classes {
			count := sample.count(labelling, l.codes[class])
			bar.Shares, rest = append(bar.Shares, float64(count)/total), rest-count
		}
		bar.Shares = append(bar.Shares, float64(rest)/total)
		bars.Bars = append(bars.Bars, bar)
	}
	blocks := []report.Block{report.Figure{Title: noun + " by sample", Caption: fmt.Sprintf("Each sample's cells, by the column %q.", l.column), Chart: bars}}

	tests := s.testsOf(l.kind, l.column)
	if len(tests) > 0 {
		effects := report.Intervals{Label: fmt.Sprintf("log2 fold change, %s over %s", tests[0].Group, tests[0].Reference)}
		for _, t := range tests[:min(len(tests), maxShown)] {
			row := report.Interval{Name: t.Label, Value: t.Effect, Low: t.Low, High: t.High, Colour: palette.Grey()}
			if t.Found() {
				row.Colour = palette.Hues(1)[0]
			}
			if len(s.groups) > 2 {
				effects.Label, row.Name = "log2 fold change", fmt.Sprintf("%s (%s / %s)", t.Label, t.Group, t.Reference)
			}
			effects.Rows = append(effects.Rows, row)
		}
		slices.SortStableFunc(effects.Rows, func(a, b report.Interval) int { return cmp.Compare(b.Value, a.Value) })
		blocks = append(blocks, report.Figure{Title: noun + " between the groups", Caption: "Each change beside that of the median label, with its 95% interval. Findings are blue.", Chart: effects})
	}
	var diluted []string
	for _, t := range tests {
		if !t.Found() && t.ShareP*float64(len(s.Tests)) <= alpha {
			diluted = append(diluted, t.Label)
		}
	}
	if diluted != nil {
		blocks = append(blocks, report.Prose(fmt.Sprintf("The shares of %s differ between the groups too, but no more than that of the median label. "+
			"Shares alone cannot tell that from a change in the other labels, so these are no findings.", list(diluted))))
	}
	if !s.testable {
		for class, values := range shares(s.counts(labelling)) {
			tests = append(tests, Test{Label: l.names[class], Q: math.NaN(), values: values})
		}
	}
	return report.Section{Title: title, Blocks: append(blocks, s.panels(tests, 6)...)}
}

func (s *study) contactsSection() report.Section {
	l := s.labels[0]
	classes, _ := s.commonest(0)
	names := each(classes, func(class int) string { return l.names[class] })
	heatMap := func(label string, reach float64) report.HeatMap {
		blank := func(int) []float64 { return slices.Repeat([]float64{math.NaN()}, len(names)) }
		return report.HeatMap{Rows: names, Columns: names, Label: label, Diverging: true, Min: -reach, Max: reach, Values: each(classes, blank)}
	}
	maps := each(s.groups, func(string) report.HeatMap { return heatMap("log2 of contacts over chance", 3) })
	for a := range classes {
		for b := range a + 1 {
			sums, counts := make([]float64, len(maps)), make([]float64, len(maps))
			for i, value := range s.contacts(classes[a], classes[b]) {
				if g := s.units[i].group; !math.IsNaN(value) {
					sums[g], counts[g] = sums[g]+value, counts[g]+1
				}
			}
			for g, m := range maps {
				m.Values[a][b], m.Values[b][a] = sums[g]/counts[g], sums[g]/counts[g]
			}
		}
	}
	text := "Red pairs touch more often than by chance, and blue ones less often, as the mean over each group's patients. A blank pair is too rare to tell."
	if len(names) < len(l.names) {
		text += fmt.Sprintf(" These are the %d commonest labels.", len(names))
	}
	blocks := []report.Block{report.Prose(text)}
	across := 2
	if len(names) > 20 {
		across = 1
	}
	var figures report.Row
	for g, m := range maps[:min(len(maps), maxPanels)] {
		figures = append(figures, report.Figure{Title: "Contacts in " + s.groups[g], Chart: m})
	}
	for row := range slices.Chunk(figures, across) {
		blocks = append(blocks, row)
	}
	tests := s.testsOf(kindContact, l.column)
	if len(tests) > 0 {
		change := heatMap(fmt.Sprintf("log2 fold change, %s over %s", s.groups[1], s.groups[0]), 2)
		if len(s.groups) > 2 {
			change.Label = "Largest log2 fold change, a later group over an earlier"
		}
		change.Text = each(classes, func(int) []string { return make([]string, len(names)) })
		for _, t := range tests {
			if a, b := slices.Index(names, t.Label), slices.Index(names, t.Other); min(a, b) >= 0 {
				change.Values[a][b], change.Values[b][a], change.Text[a][b], change.Text[b][a] = t.Effect, t.Effect, mark(t.Found()), mark(t.Found())
			}
		}
		blocks = append(blocks, report.Figure{Title: "Contacts between the groups", Caption: "A dot marks a finding; the rest may be chance.", Chart: change})
	}
	return report.Section{Title: "Contacts", Blocks: append(blocks, s.panels(tests, 3)...)}
}

// mapsSection shows a few samples of each group, spread evenly through it.
func (s *study) mapsSection() report.Section {
	const perGroup = 3
	l := s.labels[s.mapped()]
	classes, key := s.key(s.mapped())
	places := slices.Repeat([]int{len(classes)}, len(l.codes)) // in the key, by code
	for i, class := range classes {
		places[l.codes[class]] = i
	}
	var maps report.Row
	for _, group := range s.groups[:min(len(s.groups), maxPanels/perGroup)] {
		samples := slices.DeleteFunc(slices.Clone(s.samples), func(s *sample) bool { return s.group != group || len(s.spots) == 0 })
		for i := range min(len(samples), perGroup) {
			sample := samples[i*len(samples)/min(len(samples), perGroup)]
			points := each(key, func(swatch report.Swatch) report.Points {
				return report.Points{Name: swatch.Name, Colour: swatch.Colour}
			})
			for _, spot := range sample.spots {
				p := &points[places[spot.class]]
				p.X, p.Y = append(p.X, float64(spot.x)), append(p.Y, float64(spot.y))
			}
			// Rare cells are drawn last, so that common ones do not hide them.
			slices.SortStableFunc(points, func(a, b report.Points) int { return len(b.X) - len(a.X) })
			caption := fmt.Sprintf("%s; %s of %s cells", group, report.Count(len(sample.spots)), report.Count(sample.cells))
			maps = append(maps, report.Figure{Title: sample.name, Caption: caption, Chart: report.Scatter{Map: true, XLabel: "in the table's units", Key: key, Groups: points}})
		}
	}
	if maps == nil {
		return report.Section{}
	}
	section := report.Section{Title: "Maps", Blocks: []report.Block{
		report.Prose(fmt.Sprintf("Up to %d samples of each group, with each cell in the colour of its %s. Click a name to pick out its cells.", perGroup, l.column)),
		report.Legend(each(key, func(swatch report.Swatch) report.LegendEntry {
			return report.LegendEntry{Name: swatch.Name, Swatches: []report.Swatch{swatch}}
		})),
		maps,
	}}
	if l.kind == kindNiche {
		section.Title = "Niche maps"
	}
	return section
}
