package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg/draw"
)

// Dots is a chart with a column of dots for each group, and a line at each group's median.
type Dots struct {
	// Label names the values. Note stands above the chart, such as a test's result.
	Label, Note string
	// Percent shows the values, which are shares, as percentages from zero.
	Percent bool
	// Paired joins the dots that have the same place in neighbouring groups.
	Paired bool
	Groups []DotGroup
}

// DotGroup is one column. Names, if given, are the dots' tooltips.
type DotGroup struct {
	Swatch
	Names  []string
	Values []float64
}

func (c Dots) draw(width length) *drawing {
	d := newDrawing(width)
	var values extent
	if c.Percent {
		values.include(0)
	}
	largest := 1
	for _, group := range c.Groups {
		values.include(group.Values...)
		largest = max(largest, len(group.Values))
	}
	if c.Note != "" {
		line, style := d.strip(22), lettering(12, ink, text.XCenter)
		line.FillText(style, point{X: width/2 + 20, Y: line.Center().Y + 2}, d.fit(c.Note, style, width-44))
	}
	p := newPlot("", "")
	p.Y.Label.Text, p.X.Tick.Label.Color = d.fit(c.Label, p.Y.Label.TextStyle, 200), ink
	values.scale(&p.Y, 5, c.Percent)
	p.X.Min, p.X.Max, p.X.Padding = -0.5, float64(max(len(c.Groups), 1))-0.5, 5
	var ticks plot.ConstantTicks
	for g, group := range c.Groups {
		ticks = append(ticks, plot.Tick{Value: float64(g), Label: d.fit(group.Name, p.X.Tick.Label, (width-64)/length(len(c.Groups))-4)})
	}
	p.X.Tick.Marker = ticks
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: faint, Width: 1}})
	p.Add(painter(func(canvas draw.Canvas, place func(x, y float64) point) {
		diameter, column := length(min(7, max(2.5, 36/math.Sqrt(float64(largest))))), place(1, 0).X-place(0, 0).X
		centres := make([][]point, len(c.Groups))
		for g, group := range c.Groups {
			centres[g] = swarm(group.Values, diameter, 0.4*column, func(y float64) point { return place(float64(g), y) })
			for i := 0; c.Paired && g > 0 && i < min(len(group.Values), len(centres[g-1])); i++ {
				if drawable(group.Values[i], c.Groups[g-1].Values[i]) {
					canvas.StrokeLines(draw.LineStyle{Color: rule, Width: 0.8}, []point{centres[g-1][i], centres[g][i]})
				}
			}
		}
		for g, group := range c.Groups {
			var shown []float64
			for i, value := range group.Values {
				if drawable(value) {
					shown = append(shown, value)
					d.dots(cmp.Or(at(group.Names, i), group.Name), group.Colour, diameter, centres[g][i:i+1])
				}
			}
			if slices.Sort(shown); len(shown) > 0 {
				median := (shown[len(shown)/2] + shown[(len(shown)-1)/2]) / 2
				canvas.StrokeLines(draw.LineStyle{Color: ink, Width: 1.5}, []point{place(float64(g)-0.28, median), place(float64(g)+0.28, median)})
			}
		}
	}))
	d.render(p, 230)
	return d
}

// swarm places each value as near the middle of its column as it can without covering another, and within reach of it.
func swarm(values []float64, diameter, reach length, place func(y float64) point) []point {
	centres, order := make([]point, len(values)), []int(nil)
	for i, value := range values {
		if drawable(value) {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	var tops []length // the height of the last dot in each lane, from the middle outwards
	widest := diameter
	offset := func(lane int) length { return diameter * length((lane+1)/2*(1-lane%2*2)) }
	lanes := make([]int, len(values))
	for _, i := range order {
		centres[i] = place(values[i])
		if lanes[i] = slices.IndexFunc(tops, func(top length) bool { return centres[i].Y-top >= diameter }); lanes[i] < 0 {
			lanes[i], tops = len(tops), append(tops, 0)
		}
		tops[lanes[i]], widest = centres[i].Y, max(widest, -offset(lanes[i]))
	}
	for _, i := range order {
		centres[i].X += offset(lanes[i]) * min(1, reach/widest)
	}
	return centres
}
