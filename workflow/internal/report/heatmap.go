package report

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg/draw"

	"github.com/escell/escell/internal/palette"
)

// HeatMap is a chart of a matrix.
type HeatMap struct {
	Rows, Columns []string
	// RowLabel, ColumnLabel and Label say what the rows, the columns and the colours stand for.
	RowLabel, ColumnLabel, Label string
	// Values is indexed by row and then column.
	Values [][]float64
	// Text, if given, is written in the cells where it fits.
	Text [][]string
	// Min and Max are the ends of the colour scale. If they are equal it covers the values.
	Min, Max float64
	// Diverging runs from blue through white to red, for values about zero, and not from white to blue.
	Diverging bool
	// Percent shows the scale, of shares, as percentages.
	Percent bool
	// Colours, if given, puts a swatch beside each row.
	Colours []color.NRGBA
	// Groups, if given, names each row's group. A gap parts each group from the next.
	Groups []string
}

// heatSteps is the number of colours. Cells of one colour share a path, which keeps a large map small.
const heatSteps = 41

func (h HeatMap) draw(width length) *drawing {
	d := newDrawing(width)
	h.Min, h.Max = h.limits()
	size := length(12)
	if len(h.Rows) > 60 || len(h.Columns) > 36 {
		size = 11
	}
	rowStyle := lettering(size, ink, text.XRight)
	rows, left := d.fitAll(h.Rows, rowStyle, min(0.3*width, 230))
	left += 10
	if h.Colours != nil {
		left += 13
	}
	if h.RowLabel != "" {
		left += 22
	}
	columns, longest := d.fitAll(h.Columns, rowStyle, 220)
	n := length(max(len(columns), 1))
	cell := point{X: min(64, max(13, floor((width-left-4)/n))), Y: min(40, max(size+2, floor(640/length(max(len(rows), 1)))))}
	cell.Y = min(cell.X, cell.Y)
	if h.Text == nil {
		cell.Y = min(cell.Y, 22)
	}
	d.width = max(left+n*cell.X+4, 280)
	middle := left + n*cell.X/2

	h.scaleBar(d, min(left, d.width-270))
	if h.ColumnLabel != "" {
		c := d.strip(22)
		c.FillText(lettering(12, soft, text.XCenter), point{X: middle, Y: c.Center().Y}, h.ColumnLabel)
	}
	columnStyle, height, rise := lettering(size, ink, text.XCenter), length(20), length(10)
	if longest > cell.X-5 {
		columnStyle.Rotation, columnStyle.XAlign, height, rise = math.Pi/2, text.XLeft, longest+10, 5
	}
	c := d.strip(height)
	for i, name := range columns {
		c.FillText(columnStyle, point{X: left + (length(i)+0.5)*cell.X, Y: c.Min.Y + rise}, name)
	}

	top, tops := -d.height, make([]length, len(rows))
	for i, name := range rows {
		if i > 0 && at(h.Groups, i) != at(h.Groups, i-1) {
			d.strip(5)
		}
		c = d.strip(cell.Y)
		tops[i] = c.Max.Y
		x := left - 6
		if h.Colours != nil {
			d.boxes(at(h.Colours, i), point{X: 9, Y: cell.Y - 1}, point{X: left - 13, Y: c.Max.Y})
			x -= 13
		}
		c.FillText(rowStyle, point{X: x, Y: c.Center().Y}, name)
	}
	if h.RowLabel != "" && len(rows) > 0 {
		style := lettering(12, soft, text.XCenter)
		style.Rotation = math.Pi / 2
		c.FillText(style, point{X: 9, Y: (top - d.height) / 2}, h.RowLabel)
	}
	h.cells(d, c, left, tops, cell)
	d.strip(4)
	return d
}

// cells colours the matrix and writes its text. tops holds the upper edge of each row.
func (h HeatMap) cells(d *drawing, c draw.Canvas, left length, tops []length, cell point) {
	var corners [heatSteps][]point
	steps := make([][]int, len(tops))
	for i, top := range tops {
		row := at(h.Values, i)
		steps[i] = make([]int, len(h.Columns))
		for j, value := range row[:min(len(row), len(h.Columns))] {
			if drawable(value) {
				steps[i][j] = int(math.Round((heatSteps - 1) * min(1, max(0, (value-h.Min)/(h.Max-h.Min)))))
				corners[steps[i][j]] = append(corners[steps[i][j]], point{X: left + length(j)*cell.X, Y: top})
			}
		}
	}
	for step, group := range corners {
		if len(group) > 0 {
			d.boxes(h.colour(step), point{X: cell.X - 1, Y: cell.Y - 1}, group...)
		}
	}
	for i, top := range tops {
		row := at(h.Text, i)
		for j, label := range row[:min(len(row), len(h.Columns))] {
			if label == "" {
				continue
			}
			style := lettering(12, ink, text.XCenter)
			style.Font.Size = min(12, cell.Y-4, 12*(cell.X-3)/style.Width(label))
			if fill := color.GrayModel.Convert(h.colour(steps[i][j])).(color.Gray); fill.Y < 135 && drawable(at(at(h.Values, i), j)) {
				style.Color = white
			}
			if style.Font.Size >= 6.5 {
				c.FillText(style, point{X: left + (length(j)+0.5)*cell.X - 0.5, Y: top - cell.Y/2 + 0.5}, label)
			}
		}
	}
}

func (h HeatMap) limits() (low, high float64) {
	if h.Min < h.Max && drawable(h.Min, h.Max) {
		return h.Min, h.Max
	}
	var values extent
	for _, row := range h.Values {
		values.include(row...)
	}
	if h.Diverging {
		values.include(-values.low, -values.high)
	}
	if values.low == values.high {
		reach := max(1, math.Abs(values.low))
		return values.low - reach, values.high + reach
	}
	return values.low, values.high
}

func (h HeatMap) colour(step int) color.NRGBA {
	along := float64(step) / (heatSteps - 1)
	if h.Diverging {
		return palette.Diverging(along)
	}
	// Not quite white at the low end, so that the grid shows.
	return palette.Sequential(0.035 + 0.965*along)
}

// scaleBar adds the key to the colours.
func (h HeatMap) scaleBar(d *drawing, left length) {
	low, high := number(h.Min, 3), number(h.Max, 3)
	if h.Percent {
		low, high = number(100*h.Min, 3)+"%", number(100*h.Max, 3)+"%"
	}
	style := lettering(11, soft, text.XLeft)
	if h.Label != "" {
		c := d.strip(16)
		c.FillText(style, point{X: left, Y: c.Center().Y}, d.fit(h.Label, style, d.width-left))
	}
	c := d.strip(16)
	y := c.Center().Y
	c.FillText(style, point{X: left, Y: y}, low)
	x := floor(left + style.Width(low) + 6)
	for step := range heatSteps {
		d.boxes(h.colour(step), point{X: 3.6, Y: 9}, point{X: x + 3*length(step), Y: y + 4.5})
	}
	c.FillText(style, point{X: x + 3*heatSteps + 6, Y: y}, high)
	d.strip(6)
}

func floor(l length) length { return length(math.Floor(float64(l))) }
