package study

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escell/escell/internal/palette"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/workflow/internal/anova"
	"github.com/escell/escell/workflow/internal/report"
)

func (s *study) page() report.Page {
	s.hues = palette.Hues(len(s.groups))
	title := filepath.Base(s.Paths[0])
	if len(s.Paths) > 1 {
		title += fmt.Sprintf(" and %d more", len(s.Paths)-1)
	}
	p := report.Page{Kind: "study", Title: cmp.Or(s.Title, title), Subtitle: s.Design, Sections: []report.Section{s.summary()}}
	if s.Simulated {
		p.Badges = []string{"Simulated data"}
	}
	for i := range s.labels {
		if p.Sections = append(p.Sections, s.compositionSection(i)); i == 0 && s.hasContacts() {
			p.Sections = append(p.Sections, s.contactsSection())
		}
	}
	p.Sections = append(p.Sections, s.mapsSection(), s.qualitySection(), s.methodSection())
	return p
}

func (s *study) summary() report.Section {
	const maxRows = 200
	total, flagged := 0, 0
	for _, sample := range s.samples {
		total, flagged = total+sample.cells, flagged+min(len(sample.flags), 1)
	}
	size := report.Count(total)
	if total >= 1e7 { // It would not fit its box.
		size = fmt.Sprintf("%.0f M", float64(total)/1e6)
	}
	found := slices.DeleteFunc(slices.Clone(s.Tests), func(t Test) bool { return !t.Found() })
	blocks := []report.Block{report.KeyFigures{
		{Label: "Findings", Value: report.Count(len(found)), Detail: "with q at most 0.05, of " + report.Count(len(s.Tests)) + " tests"},
		{Label: "Patients", Value: report.Count(len(distinct(each(s.units, func(u *unit) string { return u.patient })))), Detail: fmt.Sprintf("in %d groups", len(s.groups))},
		{Label: "Samples", Value: report.Count(len(s.samples)), Detail: fmt.Sprintf("flagged for quality: %d", flagged)},
		{Label: "Cells", Value: size, Detail: fmt.Sprintf("labels: %d", len(s.labels[0].names))},
	}}
	for _, note := range s.Notes {
		blocks = append(blocks, report.Note(note))
	}
	table := report.Table{
		Title: "Findings", Caption: "The strongest first. An effect is a log2 fold change, so 1 is twice as many. The file tests.csv has every test.",
		Columns: []string{"Label", "Kind", "Compared", "Effect", "95% interval", "p", "q"},
	}
	if len(found) == 0 {
		table.Title, table.Caption = "No finding", "These tests came closest. After the correction for all that were made, each may be chance."
		found = s.Tests[:min(len(s.Tests), 5)]
	}
	for _, t := range found[:min(len(found), maxRows)] {
		table.Rows = append(table.Rows, []string{
			t.Name(), t.Kind, t.Group + " / " + t.Reference, fmt.Sprintf("%+.2f", t.Effect), fmt.Sprintf("%.2f to %.2f", t.Low, t.High),
			fmt.Sprintf("%.2g", t.P), fmt.Sprintf("%.2g", t.Q),
		})
	}
	if table.Rows != nil {
		blocks = append(blocks, table)
	}
	return report.Section{Title: "Summary", Blocks: blocks}
}

func (s *study) qualitySection() report.Section {
	const maxSamples, maxMarkers, maxRows = 60, 60, 1000
	// Flagged samples come first in a cohort too large to show.
	worst := func(count int) []*sample {
		kept := slices.Clone(s.samples)
		slices.SortStableFunc(kept, func(a, b *sample) int { return len(b.flags) - len(a.flags) })
		kept = kept[:min(len(kept), count)]
		return slices.DeleteFunc(slices.Clone(s.samples), func(sample *sample) bool { return !slices.Contains(kept, sample) })
	}
	var blocks []report.Block
	if markers := s.measures[:min(s.stains(), maxMarkers)]; len(markers) == 0 {
		blocks = append(blocks, report.Prose("The table has no markers, so the staining is not shown. To see it and its corrections, name the tables that were encoded with --measurements, and the run with --run."))
	} else {
		chart := report.HeatMap{Label: "Shift from the cohort, in standard deviations", Diverging: true, Min: -3, Max: 3, Columns: each(markers, func(m measure) string { return m.name })}
		for _, sample := range worst(maxSamples) {
			chart.Rows, chart.Groups, chart.Colours = append(chart.Rows, sample.name), append(chart.Groups, sample.group), append(chart.Colours, s.groupColour(sample.group))
			chart.Values = append(chart.Values, each(markers, func(m measure) float64 { return m.of(sample) }))
			chart.Text = append(chart.Text, each(markers, func(m measure) string { return mark(m.outliers[sample]) }))
		}
		caption := "Each marker beside the cohort's, in cells of the same type and before any correction. Red is brighter, and a dot marks what stands out. The groups, from the top: " + strings.Join(s.groups, ", ") + "."
		if len(chart.Rows) < len(s.samples) || len(markers) < s.stains() {
			caption += " The file staining.csv has all samples and markers."
		}
		blocks = append(blocks, report.Figure{Title: "Staining", Caption: caption, Chart: chart})
	}
	var differing report.Row
	for _, m := range s.measures {
		if m.differs() && len(differing) < maxPanels {
			chart := s.dots(m.ofUnits(s.units), "Shift from the cohort", fmt.Sprintf("q = %.2g", m.test.Q))
			if m.marker < 0 {
				chart.Label, chart.Percent = "Share of cells", true
			}
			differing = append(differing, report.Figure{Title: "The groups differ in " + m.name, Chart: chart})
		}
	}
	if differing != nil {
		blocks = append(blocks, differing)
	}
	table := report.Table{
		Title: "Samples", Caption: "A novel cell is unlike the training cells; about 1% are by chance. A doubtful cell has a confidence below 0.5.",
		Columns: []string{"Sample", "Group", "Patient", "Cells", "Novel", "Doubtful", "Correction", "Stands out in"},
	}
	for _, sample := range worst(maxRows) {
		correction := "–"
		if s.model != nil && sample.staining != nil {
			correction = brief(sample.staining.correction)
		}
		table.Colours = append(table.Colours, s.groupColour(sample.group))
		table.Rows = append(table.Rows, []string{
			sample.name, sample.group, sample.patient, report.Count(sample.cells), report.Percent(sample.novel), report.Percent(sample.doubtful), correction, list(sample.flags),
		})
	}
	return report.Section{Title: "Slide quality", Blocks: append(blocks, table)}
}

// brief describes a correction in a few words. The table of staining has every marker.
func brief(correction cells.Correction) string {
	markers := len(distinct(each(correction, func(a cells.Adjustment) string { return a.Marker })))
	if markers <= 1 {
		return cmp.Or(correction.String(), "none")
	}
	size := func(a cells.Adjustment) float32 { return max(a.Bright, 1/a.Bright) }
	largest := slices.MaxFunc(correction, func(a, b cells.Adjustment) int { return cmp.Compare(size(a), size(b)) })
	return fmt.Sprintf("%d markers, most of all %s ×%.2g", markers, largest.Marker, largest.Bright)
}

func mark(set bool) string {
	if set {
		return "●"
	}
	return ""
}

func (s *study) methodSection() report.Section {
	if !s.testable {
		return report.Section{}
	}
	test, interval := "Student's t test", "its 95% interval"
	switch {
	case len(s.groups) > 2 && s.paired:
		test, interval = "a repeated-measures analysis of variance", "Scheffé's 95% interval for the two groups that differ most"
	case len(s.groups) > 2:
		test, interval = "a one-way analysis of variance", "Scheffé's 95% interval for the two groups that differ most"
	case s.paired:
		test = "the paired t test"
	}
	touch := "1.5 times the sample's median distance to the nearest cell"
	if s.Touch > 0 {
		touch = fmt.Sprintf("%g", s.Touch)
	}
	correction := "Benjamini and Hochberg's false discovery rate over all tests. Findings stand only if the smallest p-value is also rare, at 2.5%, when the patients are relabelled at random (Westfall and Young's minP)."
	if !s.anova().EnoughRelabellings() {
		correction = "Benjamini and Yekutieli's false discovery rate over all tests. There are too few patients to check it by relabelling them, so it rests on the values being normal."
	}
	return report.Section{Title: "Method", Blocks: []report.Block{report.Terms{
		{Name: "Replicates", Meaning: fmt.Sprintf("The samples of one patient in one group are pooled into one value. The groups are compared by %s, with %s.", test, interval)},
		{Name: "Abundance, niches", Meaning: "A label differs if both its logit share and its centred log ratio do, in the same direction; p is the larger of the two. " +
			"The ratio's change is taken relative to that of the median label, as in LinDA, so that one label's growth does not make findings of the others. That change is the effect."},
		{Name: "Contacts", Meaning: fmt.Sprintf("Two cells touch if their centres lie within %s. A patient's value is the log2 of the contacts over their exact mean under shuffles of each sample's labels, "+
			"with 1 added to both. It needs %d contacts by chance, and a test needs %d such patients in each group.", touch, minExpected, anova.MinPatients)},
		{Name: "q", Meaning: correction},
	}}}
}
