package report

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg/draw"
)

// Scatter is a chart of points. It draws all that it is given, at about 14 bytes each.
type Scatter struct {
	XLabel, YLabel string
	// Map draws places as in an image: both axes on one scale, y downwards, and a scale bar for axes.
	// A map shows no key on the page, where maps share a [Legend].
	Map bool
	// Key, if given, replaces the key that is made from the groups' names.
	Key []Swatch
	// Groups are drawn in order, so the last lies on top.
	Groups []Points
}

// Points is a group of points of one colour.
type Points struct {
	Name   string
	X, Y   []float64
	Colour color.NRGBA
}

func (s Scatter) draw(width length) *drawing {
	d := newDrawing(width)
	hues := colours(len(s.Groups), func(i int) color.NRGBA { return s.Groups[i].Colour })
	var xs, ys extent
	count, key := 1, s.Key
	for i, group := range s.Groups {
		xs.include(group.X...)
		ys.include(group.Y...)
		count += len(group.X)
		if s.Key == nil && group.Name != "" {
			key = append(key, Swatch{group.Name, hues[i]})
		}
	}
	// Dots are as large as they can be without covering one another much.
	dots := func(area length, largest float64, place func(x, y float64) point) {
		diameter := length(min(largest, max(1.6, 0.72*math.Sqrt(float64(area)/float64(count)))))
		for i, group := range s.Groups {
			var centres []point
			for j, x := range group.X[:min(len(group.X), len(group.Y))] {
				if drawable(x, group.Y[j]) {
					centres = append(centres, place(x, group.Y[j]))
				}
			}
			d.dots(group.Name, hues[i], diameter, centres)
		}
	}

	if !s.Map {
		p := newPlot(s.XLabel, s.YLabel)
		xs.scale(&p.X, width/90, false)
		ys.scale(&p.Y, 6, false)
		p.Add(&plotter.Grid{Vertical: draw.LineStyle{Color: faint, Width: 1}, Horizontal: draw.LineStyle{Color: faint, Width: 1}})
		p.Add(painter(func(c draw.Canvas, place func(x, y float64) point) { dots(c.Size().X*c.Size().Y/4, 7, place) }))
		d.render(p, min(420, 0.8*width))
		d.key(key)
		return d
	}

	const margin = 6
	across, down := xs.high-xs.low, ys.high-ys.low
	span := max(across/float64(width-2*margin), down/float64(min(width, 720)-2*margin)) // units in a pixel
	if span < 1e-150 {
		span = 1
	}
	size := point{X: length(across / span), Y: length(down / span)}
	left := (width - size.X) / 2
	d.strip(size.Y + 2*margin)
	dots(max(size.X, 40)*max(size.Y, 40), 9, func(x, y float64) point {
		return point{X: left + length((x-xs.low)/span), Y: -margin - length((y-ys.low)/span)}
	})
	foot, units := d.strip(20), roundStep(span*float64(width)/12)
	bar := length(units / span)
	d.boxes(soft, point{X: bar, Y: 2}, point{X: margin, Y: foot.Center().Y + 1})
	foot.FillText(lettering(11, soft, text.XLeft), point{X: margin + bar + 6, Y: foot.Center().Y}, number(units, 3)+" "+s.XLabel)
	shown := d.height
	foot = d.strip(20)
	foot.FillText(lettering(11, soft, text.XLeft), point{X: margin, Y: foot.Center().Y}, "X runs to the right, and Y down")
	d.key(key)
	d.below = d.height - shown
	return d
}
