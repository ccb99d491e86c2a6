package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// Lines is a chart of curves.
type Lines struct {
	XLabel, YLabel string
	// Percent shows Y, a share, as a percentage.
	Percent bool
	Series  []Series
}

// Series is one curve. Like every colour in a chart, a zero Colour is chosen from the palette.
type Series struct {
	Name string
	X, Y []float64
	// Low and High, if given, bound a band around the curve.
	Low, High []float64
	Colour    color.NRGBA
	Dashed    bool
}

func (l Lines) draw(width length) *drawing {
	d := newDrawing(width)
	hues := colours(len(l.Series), func(i int) color.NRGBA { return l.Series[i].Colour })
	xs, ys := extent{minStep: 1}, extent{}
	var swatches []Swatch
	for i, series := range l.Series {
		xs.include(series.X...)
		if slices.ContainsFunc(series.X, func(x float64) bool { return x != math.Trunc(x) }) {
			xs.minStep = 0
		}
		ys.include(series.Y...)
		ys.include(series.Low...)
		ys.include(series.High...)
		if series.Name != "" {
			swatches = append(swatches, Swatch{series.Name, hues[i]})
		}
	}
	p := newPlot(l.XLabel, l.YLabel)
	xs.scale(&p.X, width/90, false)
	ys.scale(&p.Y, 5, l.Percent)
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: faint, Width: 1}})
	p.Add(painter(func(c draw.Canvas, place func(x, y float64) point) {
		for i, series := range l.Series {
			var line, band []point
			for j, x := range series.X[:min(len(series.X), len(series.Y))] {
				if drawable(x, series.Y[j]) {
					line = append(line, place(x, series.Y[j]))
				}
			}
			n := min(len(series.X), len(series.Low), len(series.High))
			for k := range 2 * n { // Out along the top, and back along the bottom.
				j, edge := k, series.High
				if k >= n {
					j, edge = 2*n-1-k, series.Low
				}
				if drawable(series.X[j], series.Low[j], series.High[j]) {
					band = append(band, place(series.X[j], edge[j]))
				}
			}
			c.FillPolygon(translucent(hues[i], 0x30), band)
			style := draw.LineStyle{Color: hues[i], Width: 2}
			if series.Dashed {
				style.Dashes = []length{5, 4}
			}
			c.StrokeLines(style, line)
			if len(line) <= 12 && (!series.Dashed || len(line) == 1) {
				d.dots(series.Name, hues[i], 6, line)
			}
		}
	}))
	d.render(p, min(280, max(210, 0.55*width)))
	d.key(swatches)
	return d
}
