package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// Violins is a chart with one distribution in each row. All are drawn equally thick at their peak.
type Violins struct {
	// Label names the values, and RowLabel the rows.
	Label, RowLabel string
	// Places, if given, names the whole numbers 0, 1, 2 and so on, which are then the only values.
	// Each gets a bulge of its own, and none is smoothed into its neighbours.
	Places []string
	Rows   []Violin
}

// Violin is one distribution.
type Violin struct {
	Name   string
	Values []float64
	// Weights, if given, says how often each value occurs.
	Weights []float64
	Colour  color.NRGBA
}

func (v Violins) draw(width length) *drawing {
	d := newDrawing(width)
	hues := colours(len(v.Rows), func(i int) color.NRGBA { return v.Rows[i].Colour })
	var values extent
	var names []string
	for _, row := range v.Rows {
		names = append(names, row.Name)
		values.include(row.Values...)
	}
	p := newPlot(v.Label, v.RowLabel)
	d.nameRows(p, names)
	values.scale(&p.X, width/70, false)
	if len(v.Places) > 0 {
		short, widest := d.fitAll(v.Places, p.X.Tick.Label, 70)
		var ticks plot.ConstantTicks
		every := int(roundStep(max(1, float64(length(len(short))*(widest+5)/(0.9*width-60)))))
		for i := 0; i < len(short); i += every {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: short[i]})
		}
		p.X.Min, p.X.Max, p.X.Tick.Marker = -0.6, float64(len(short))-0.4, ticks
	}
	p.Add(&plotter.Grid{Vertical: draw.LineStyle{Color: faint, Width: 1}})
	p.Add(painter(func(c draw.Canvas, place func(x, y float64) point) {
		for i, row := range v.Rows {
			y := float64(-i)
			c.StrokeLines(draw.LineStyle{Color: translucent(hues[i], 0x60), Width: 1}, []point{place(p.X.Min, y), place(p.X.Max, y)})
			var xs, heights []float64
			if len(v.Places) > 0 {
				xs, heights = row.bulges(len(v.Places), width)
			} else {
				xs, heights = row.smoothed(p.X.Min, p.X.Max)
			}
			if len(xs) == 0 {
				continue
			}
			outline, peak := make([]point, 2*len(xs)), slices.Max(heights)
			for j, x := range xs {
				half := 0.44 * heights[j] / peak
				outline[j], outline[len(outline)-1-j] = place(x, y+half), place(x, y-half)
			}
			c.FillPolygon(hues[i], outline)
		}
	}))
	rows := length(max(len(v.Rows), 1))
	d.render(p, 50+rows*min(52, max(22, 420/rows)))
	return d
}

// observations yields each value that can be drawn, with its weight.
func (v Violin) observations(yield func(value, weight float64) bool) {
	for i, value := range v.Values {
		weight := 1.0
		if v.Weights != nil {
			weight = at(v.Weights, i)
		}
		if weight > 0 && drawable(value, weight) && !yield(value, weight) {
			return
		}
	}
}

// bulges returns the outline of a distribution over whole numbers.
func (v Violin) bulges(places int, width length) (xs, heights []float64) {
	weights := make([]float64, places)
	for value, weight := range v.observations {
		if value >= 0 && value < float64(places) {
			weights[int(value)] += weight
		}
	}
	// A bulge a few pixels wide would be a mere spike, so it is drawn as a block.
	offsets, shape := []float64{-0.5, -0.5, 0.5, 0.5}, []float64{0, 1, 1, 0}
	if int(width)/places >= 8 {
		offsets, shape = nil, nil
		for step := -6.0; step <= 6; step++ {
			offsets, shape = append(offsets, step/12), append(shape, 1+math.Cos(math.Pi*step/6))
		}
	}
	for place, weight := range weights {
		for i := 0; weight > 0 && i < len(shape); i++ {
			xs, heights = append(xs, float64(place)+offsets[i]), append(heights, weight*shape[i])
		}
	}
	return xs, heights
}

// smoothed returns a Gaussian kernel density between low and high, with Scott's bandwidth.
func (v Violin) smoothed(low, high float64) (xs, heights []float64) {
	const last = 120
	var bins [last + 1]float64
	var n, sum, squares float64
	for value, weight := range v.observations {
		bin := min(last, max(0, last*(value-low)/(high-low)))
		bins[int(math.Round(bin))] += weight
		n, sum, squares = n+weight, sum+weight*bin, squares+weight*bin*bin
	}
	if n == 0 {
		return nil, nil
	}
	bandwidth := max(1, math.Sqrt(max(0, squares/n-(sum/n)*(sum/n)))*math.Pow(n, -0.2))
	for i := range bins {
		height := 0.0
		for j, weight := range bins {
			if z := float64(i-j) / bandwidth; weight > 0 && math.Abs(z) < 4 {
				height += weight * math.Exp(-z*z/2)
			}
		}
		xs, heights = append(xs, low+(high-low)*float64(i)/last), append(heights, height)
	}
	return xs, heights
}
