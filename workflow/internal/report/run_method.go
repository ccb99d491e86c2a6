package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/palette"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/metrics"
)

const ownFigure = "Reported by that part, as a mean over the training rounds since the point before."

// OwnFigures returns a chart for each figure that the parts of a training reported.
func OwnFigures(points []sdk.Point) (charts []Figure) {
	for _, curve := range metrics.FigureCurves(points) {
		series := Series{Name: curve.Split, X: numbers.As[float64](curve.Steps), Y: curve.Values}
		charts = append(charts, Figure{Title: curve.Measure, Caption: ownFigure, Chart: Lines{XLabel: "Training step", YLabel: curve.Measure, Series: []Series{series}}})
	}
	return charts
}

func (r Run) learning() Section {
	var figures Row
	charts := map[string]int{}
	for _, curve := range r.Summary.Curves {
		if len(curve.Steps) == 0 {
			continue
		}
		i, seen := charts[curve.Measure]
		if !seen {
			i, charts[curve.Measure] = len(figures), len(figures)
			name := strings.ReplaceAll(curve.Measure, "_", " ")
			figure := Figure{Title: capital(name), Chart: Lines{XLabel: "Training step", YLabel: capital(name)}}
			if strings.Contains(name, "/") {
				figure.Title, figure.Caption = curve.Measure, ownFigure
			} else if strings.Contains(name, "loss") {
				figure.Caption = "The error that training reduces. Lower is better."
			} else if strings.Contains(name, "identification") || strings.Contains(name, "accuracy") {
				figure.Caption, figure.Chart = "Higher is better.", Lines{XLabel: "Training step", YLabel: capital(name), Percent: true}
			}
			figures = append(figures, figure)
		}
		series := Series{Name: curve.Split, Y: curve.Values}
		if curve.Split != "" {
			series.Name = capital(curve.Split) + " cells"
		}
		if hue, ok := map[string]int{"training": 0, "validation": 1}[curve.Split]; ok {
			series.Colour = palette.Hues(2)[hue]
		}
		for _, step := range curve.Steps {
			series.X = append(series.X, float64(step))
		}
		lines := figures[i].Chart.(Lines)
		lines.Series = append(lines.Series, series)
		figures[i].Chart = lines
	}
	if figures == nil {
		return Section{}
	}
	return Section{"Learning", []Block{Prose("How the networks improved as they played. A curve that has levelled off had little more to gain from longer training."), figures}}
}

func (r Run) staining() Section {
	if len(r.Corrections) == 0 {
		return Section{}
	}
	table := Table{
		Title:   "Corrected samples",
		Caption: "Each marker was multiplied by this factor before the networks saw it. Where two are given, they are for its dimmest and its brightest cells. This page shows corrected values.",
		Columns: []string{"Sample", "Correction"},
	}
	for _, sample := range slices.Sorted(maps.Keys(r.Corrections)) {
		table.Rows = append(table.Rows, []string{sample, r.Corrections[sample].String()})
	}
	return Section{"Staining", []Block{table}}
}

func (r Run) method() Section {
	var blocks []Block
	if r.Cells["training"] > 0 {
		text := fmt.Sprintf("The split left %s for training, %s for validation and %s for the test.", counted(r.Cells["training"], "cell"), some(r.Cells["validation"]), some(r.Cells["test"]))
		if r.Refitted {
			text += " The saved networks learned from the training and validation cells together. Whatever is shown for validation cells comes from a second training without them."
		}
		if r.GroupedBy != "" {
			text += " Cells with the same “" + r.GroupedBy + "” were kept together, so the scores are for groups that training did not see."
		} else if r.Samples != nil {
			text += " Each sample was kept whole, so the scores are for samples that training did not see."
		} else if r.Settings.Neighbours > 0 {
			text += " Each part is made of whole tiles of the tissue, and no cell saw a neighbour in another part."
		} else if r.Patch > 0 {
			text += " Neighbouring patches overlap, so each part is made of whole regions of the image."
		} else if r.Summary.Samples > 1 {
			text += " Cells of one sample can fall on both sides of the split, so a new sample may score lower. Train with --group to measure that."
		}
		if r.Patch > 0 && r.Cells["test"] > 0 {
			text += " No patch that shares a pixel with a test patch was learned from."
		}
		blocks = append(blocks, Prose(text))
	}
	if s := r.Summary; s.HeldOut > 0 {
		text := fmt.Sprintf("On the %s cells, a symbol carries %.2f bits (its entropy)", r.ScoredOn, s.Entropy)
		if len(s.Majorities) > 0 {
			text += fmt.Sprintf(", of which %.2f tell of the phenotype", s.MutualInformation)
		}
		if s.CalibrationError != nil {
			text += fmt.Sprintf(". The stated confidence is off by %.1f percentage points on average (its expected calibration error)", 100**s.CalibrationError)
		}
		if r.Metrics.Samples > 0 && !s.Rescored {
			text += ". The intervals cover the variation among " + counted(r.Metrics.Samples, "held-out sample") + ", those for validation included."
		} else {
			text += ". The intervals allow for the number of cells, but not for differences between samples."
		}
		blocks = append(blocks, Prose(text))
	}
	if len(r.Used) > 0 {
		blocks = append(blocks, Details{counted(len(r.Used), "column") + " used as features", []Block{Prose(strings.Join(r.Used, " · "))}})
	}
	if len(r.Skipped) > 0 {
		table := Table{Columns: []string{"Column", "Why it was skipped"}}
		for _, column := range r.Skipped {
			table.Rows = append(table.Rows, []string{column.Name, column.Reason})
		}
		blocks = append(blocks, Details{counted(len(r.Skipped), "column") + " skipped", []Block{table}})
	}
	return Section{"Data and settings", append(blocks, r.settings()...)}
}

func (r Run) settings() []Block {
	text, err := config.FormatTOML(r.Settings)
	if err != nil || r.Settings.Preset+r.Settings.Game.Name() == "" {
		return nil
	}
	return []Block{Details{"Settings", []Block{Code(text)}}}
}
