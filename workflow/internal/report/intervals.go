package report

import (
	"image/color"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/escell/escell/internal/palette"
)

// Intervals is a chart with one row for each named value: a point or a bar, with its interval.
type Intervals struct {
	// Label names the values.
	Label string
	// Bars draws bars from zero in place of points.
	Bars bool
	// Percent shows the values, which are shares, as percentages.
	Percent bool
	Rows    []Interval
}

// Interval is one row. It has no interval when Low and High are equal.
type Interval struct {
	Name             string
	Value, Low, High float64
	Colour           color.NRGBA
}

func (v Intervals) draw(width length) *drawing {
	d := newDrawing(width)
	var values extent
	var names []string
	if v.Bars {
		values.include(0)
	}
	for _, row := range v.Rows {
		names = append(names, row.Name)
		values.include(row.Value)
		if row.Low < row.High {
			values.include(row.Low, row.High)
		}
	}
	p := newPlot(v.Label, "")
	d.nameRows(p, names)
	values.scale(&p.X, width/85, v.Percent)
	p.Add(&plotter.Grid{Vertical: draw.LineStyle{Color: faint, Width: 1}})
	p.Add(painter(func(c draw.Canvas, place func(x, y float64) point) {
		for i, row := range v.Rows {
			if !drawable(row.Value) {
				continue
			}
			y, colour := float64(-i), row.Colour
			if colour.A == 0 {
				colour = palette.Hues(1)[0]
			}
			whisker := draw.LineStyle{Color: colour, Width: 2}
			if v.Bars {
				whisker = draw.LineStyle{Color: ink, Width: 1.2}
				c.FillPolygon(colour, []point{place(0, y-0.32), place(row.Value, y-0.32), place(row.Value, y+0.32), place(0, y+0.32)})
			}
			if row.Low < row.High && drawable(row.Low, row.High) {
				c.StrokeLines(whisker, []point{place(row.Low, y), place(row.High, y)})
			}
			if !v.Bars {
				d.dots(row.Name+": "+number(row.Value, 4), colour, 8, []point{place(row.Value, y)})
			}
		}
	}))
	d.render(p, 50+22*length(max(len(v.Rows), 1)))
	return d
}
