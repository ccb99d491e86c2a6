package report

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/text"
)

// StackedBars is a chart with an upright bar for each sample, cut into the shares of some parts.
type StackedBars struct {
	// Label names the shares.
	Label string
	// Parts are stacked from the top down, in the order of the key.
	Parts []Swatch
	// Bars of one group lie together, under its name.
	Bars []StackedBar
}

// StackedBar is one bar. Its Shares are of the chart's Parts.
type StackedBar struct {
	Name, Group string
	Shares      []float64
}

func (s StackedBars) draw(width length) *drawing {
	const left, height = 62, 260
	d := newDrawing(width)
	var starts []int // of each group
	for i, bar := range s.Bars {
		if i == 0 || bar.Group != s.Bars[i-1].Group {
			starts = append(starts, i)
		}
	}
	gap := min(14, width/4/length(max(len(starts), 1)))
	step := min(48, (width-left-4-gap*length(len(starts)-1))/length(max(len(s.Bars), 1)))
	heading, body := d.strip(24), d.strip(height)
	small, upright := lettering(11, soft, text.XRight), lettering(12, soft, text.XCenter)
	for quarter := range 5 {
		body.FillText(small, point{X: left - 6, Y: body.Min.Y + height*length(quarter)/4}, number(float64(25*quarter), 3)+"%")
	}
	upright.Rotation = math.Pi / 2
	body.FillText(upright, point{X: 10, Y: body.Center().Y}, d.fit(s.Label, upright, height))

	lefts, names := make([]length, len(s.Bars)), make([]string, len(s.Bars))
	for g, start := range starts {
		end := len(s.Bars)
		if g+1 < len(starts) {
			end = starts[g+1]
		}
		for i := start; i < end; i++ {
			lefts[i], names[i] = left+step*length(i)+gap*length(g), s.Bars[i].Name
		}
		style, span := lettering(12, ink, text.XCenter), step*length(end-start)
		heading.FillText(style, point{X: lefts[start] + span/2, Y: heading.Center().Y}, d.fit(s.Bars[start].Group, style, span+gap/2))
	}
	thickness, tops := step, make([]float64, len(s.Bars))
	if step > 5 {
		thickness = 0.86 * step
	}
	for p, part := range s.Parts {
		d.segments(part.Name, part.Colour, func(segment func(corner, size point)) {
			for i, bar := range s.Bars {
				if share := at(bar.Shares, p); share > 0 && drawable(share) {
					segment(point{X: lefts[i], Y: body.Max.Y - height*length(tops[i])}, point{X: thickness, Y: height * length(share)})
					tops[i] += share
				}
			}
		})
	}
	if step >= 10 {
		small.Color, small.Rotation, small.Font.Size = ink, math.Pi/2, min(11, step-1)
		short, longest := d.fitAll(names, small, 130)
		foot := d.strip(longest + 8)
		for i, name := range short {
			foot.FillText(small, point{X: lefts[i] + thickness/2, Y: foot.Max.Y - 5}, name)
		}
	}
	d.strip(10)
	d.key(s.Parts)
	return d
}

// segments fills rectangles of one colour as one path, with the name for a tooltip.
func (d *drawing) segments(name string, colour color.NRGBA, each func(segment func(corner, size point))) {
	d.pen.colour = colour
	d.printf(`<path %s d="`, d.paint("fill"))
	each(func(corner, size point) {
		d.printf("M%.2f %.2fh%.2fv%.2fh%.2fz", corner.X, -corner.Y, size.X, size.Y, -size.X)
	})
	d.printf(`"><title>%s</title></path>`, escaped(name))
}
