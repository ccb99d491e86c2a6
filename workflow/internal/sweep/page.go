package sweep

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/internal/palette"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/workflow/internal/report"
)

// The most points in a chart, and the most rows in a table of the page.
const maxDrawn, maxListed = 40, 500

func (r *Results) page(title string) report.Page {
	shown := slices.DeleteFunc(slices.Clone(r.Figures), func(f figure) bool {
		redundant := f.name == "accuracy" && slices.Contains(r.Figures, figure{test, "macro_f1"})
		return f.name != r.Metric && f.name != "symbols_used" && !f.own() && (f != figure{training, "entropy"}) && (redundant || !slices.Contains(headlines, f.name))
	})
	choice := fmt.Sprintf("The best mean %s in %s is that of %s. %s Its settings are in %s.", words(r.Metric), shown[0].part, r.Describe(r.Points[0].Index), r.Verdict(), bestFile)
	page := report.Page{
		Kind: "sweep", Title: title, Subtitle: fmt.Sprintf("%s, each with %s", counted(len(r.Points), "point"), counted(len(r.Seeds), "seed")),
		Sections: []report.Section{
			{Title: "The choice", Blocks: []report.Block{report.Prose(choice), r.chart(shown[0].heading()+": what the choice is made on", shown[0])}},
			{Title: "All points", Blocks: []report.Block{r.list(shown)}},
		},
	}
	for _, part := range [][2]string{
		{test, "These figures had no part in the choice. A seed also decides the split, so the intervals cover that too."},
		{training, "These figures come from items that the agents learned from."},
	} {
		blocks := []report.Block{report.Prose(part[1])}
		for _, f := range shown[1:] {
			if f.part == part[0] {
				blocks = append(blocks, r.chart(f.heading()+": "+words(f.name), f))
			}
		}
		if len(blocks) > 1 {
			page.Sections = append(page.Sections, report.Section{Title: "On " + part[0] + " data", Blocks: blocks})
		}
	}
	if r.Failed != nil {
		failures := report.Table{Caption: "A point with a failed trial ranks below those with none.", Columns: []string{"Trial", "Error"}}
		for _, task := range r.Failed[:min(len(r.Failed), maxListed)] {
			failures.Rows = append(failures.Rows, []string{task.Name, task.Failure()})
		}
		page.Badges = []string{fmt.Sprintf("%d failed", len(r.Failed))}
		page.Sections = append(page.Sections, report.Section{Title: "Failed trials", Blocks: []report.Block{failures}})
	}
	return page
}

// Verdict says how sure the best point's lead is. It is empty for a single point.
func (r *Results) Verdict() string {
	switch {
	case len(r.Points) == 1:
		return ""
	case len(r.Seeds)-r.Points[0].Failures() < 2:
		return "One seed cannot tell whether its lead is chance."
	case r.rivals() > 0:
		return fmt.Sprintf("Compared seed by seed, its lead over %s may be chance.", counted(r.rivals(), "other point"))
	}
	return "Compared seed by seed, it leads every other point by more than the 95% interval."
}

func (r *Results) chart(title string, f figure) report.Figure {
	intervals, hues := report.Intervals{Label: words(f.name)}, palette.Hues(2)
	for rank, point := range r.Points[:min(len(r.Points), maxDrawn)] {
		e := point.estimate(f)
		if math.IsNaN(e.Low) {
			e.Low, e.High = e.Value, e.Value
		}
		if name := fmt.Sprintf("#%d: %s", rank+1, strings.Join(r.formatPoint(rank), ", ")); !math.IsNaN(e.Value) {
			intervals.Rows = append(intervals.Rows, report.Interval{Name: name, Value: e.Value, Low: e.Low, High: e.High, Colour: hues[max(1-rank, 0)]})
		}
	}
	caption := "Means over the seeds, with 95% intervals."
	if len(r.Keys) > 0 {
		caption += " Each row gives its rank, then " + strings.Join(r.Keys, ", ") + "."
	}
	return report.Figure{Title: title, Caption: caption, Chart: intervals}
}

func (r *Results) list(figures []figure) report.Table {
	list := report.Table{
		Caption: fmt.Sprintf("Each figure is a mean ± half its 95%% interval. %s has every point and figure, and %s every seed.", TableFile, trialsFile),
		Columns: slices.Concat([]string{"Rank"}, r.Keys, []string{"Seeds"}),
	}
	for _, f := range figures {
		list.Columns = append(list.Columns, f.heading()+" "+words(f.name))
	}
	for rank, point := range r.Points[:min(len(r.Points), maxListed)] {
		row := slices.Concat([]string{fmt.Sprint(rank + 1)}, r.formatPoint(rank), []string{fmt.Sprintf("%d of %d", len(r.Seeds)-point.Failures(), len(r.Seeds))})
		for _, f := range figures {
			row = append(row, strings.ReplaceAll(Format(point.estimate(f)), " ", "\u00a0"))
		}
		list.Rows = append(list.Rows, row)
	}
	return list
}

// Format writes a mean with half the width of its interval.
func Format(e metrics.Estimate) string {
	digits := 3
	switch size := math.Abs(e.Value); {
	case math.IsNaN(size):
		return "none"
	case !(e.Low < e.High):
		return fmt.Sprintf("%.4g", e.Value)
	case size >= 10:
		digits = 1
	case size > 1:
		digits = 2
	}
	return fmt.Sprintf("%.*f ± %.*f", digits, e.Value, digits, e.High-e.Value)
}

func (f figure) heading() string { return strings.ToUpper(f.part[:1]) + f.part[1:] }

// own reports whether a part reported the figure itself.
func (f figure) own() bool { return strings.Contains(f.name, "/") }

func words(name string) string { return strings.ReplaceAll(name, "_", " ") }

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
