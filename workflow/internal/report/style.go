package report

import (
	"image/color"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg/draw"

	"github.com/escell/escell/internal/palette"
)

var (
	ink   = color.NRGBA{0x1c, 0x25, 0x30, 0xff}
	soft  = color.NRGBA{0x56, 0x62, 0x70, 0xff}
	rule  = color.NRGBA{0xb4, 0xbc, 0xc6, 0xff}
	faint = color.NRGBA{0xe9, 0xec, 0xf0, 0xff}
	white = color.NRGBA{0xff, 0xff, 0xff, 0xff}
)

// lettering returns the style of a label that is centred on its point from top to bottom.
func lettering(size length, colour color.NRGBA, align text.XAlignment) text.Style {
	return text.Style{
		Color: colour, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		XAlign: align, YAlign: -0.33, Handler: plot.DefaultTextHandler,
	}
}

// fit puts a label on one line, and cuts out its middle until it is no wider than room.
func (d *drawing) fit(label string, style text.Style, room length) string {
	short := strings.Join(strings.Fields(label), " ")
	letters := []rune(short)
	for keep := min(len(letters), 200); keep > 2 && style.Width(short) > room; {
		keep = min(keep-1, int(length(keep+1)*room/style.Width(short))+1)
		keep = max(keep, 2)
		short = string(letters[:keep-keep*2/5]) + "…" + string(letters[len(letters)-keep*2/5:])
		d.full[short] = label
	}
	return short
}

// fitAll fits each label, and returns the width of the widest.
func (d *drawing) fitAll(labels []string, style text.Style, room length) (short []string, widest length) {
	for _, label := range labels {
		label = d.fit(label, style, room)
		short, widest = append(short, label), max(widest, style.Width(label))
	}
	return short, widest
}

// key adds lines of named swatches to the drawing.
func (d *drawing) key(swatches []Swatch) {
	style := lettering(12, ink, text.XLeft)
	var line draw.Canvas
	x := d.width
	for _, swatch := range swatches {
		name := d.fit(swatch.Name, style, d.width-24)
		width := 15 + style.Width(name)
		if x+width > d.width {
			line, x = d.strip(19), 4
		}
		d.printf(`<g data-key="%s">`, escaped(swatch.Name))
		d.boxes(swatch.Colour, point{X: 10, Y: 10}, point{X: x, Y: line.Center().Y + 5})
		line.FillText(style, point{X: x + 15, Y: line.Center().Y}, name)
		d.body.WriteString("</g>")
		x += width + 16
	}
}

// colours gives a hue to each series that has no colour of its own.
func colours(n int, own func(i int) color.NRGBA) []color.NRGBA {
	var hues []color.NRGBA
	chosen := make([]color.NRGBA, n)
	for i := range chosen {
		if chosen[i] = own(i); chosen[i].A == 0 {
			if hues == nil {
				hues = palette.Hues(n)
			}
			chosen[i] = hues[i]
		}
	}
	return chosen
}

func translucent(c color.NRGBA, alpha uint8) color.NRGBA {
	c.A = alpha
	return c
}

// newPlot returns a plot in the page's style, with no ticks yet.
func newPlot(xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.X.Label.Text, p.Y.Label.Text = xLabel, yLabel
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		style := lettering(12, soft, 0)
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color, axis.Label.Padding = style.Font, soft, 6
		axis.Tick.Label.Font, axis.Tick.Label.Color = style.Font, soft
		axis.Color, axis.Width, axis.Padding = rule, 1, 0
		axis.Tick.Color, axis.Tick.Width, axis.Tick.Length = rule, 1, 4
		axis.Tick.Marker = plot.ConstantTicks{}
	}
	p.Y.Width, p.Y.Tick.Length, p.Y.Padding = 0, 0, 4
	return p
}

// nameRows labels the plot's rows, which lie at y = 0, -1, -2 and so on.
func (d *drawing) nameRows(p *plot.Plot, names []string) {
	p.Y.Tick.Label.Color = ink
	short, _ := d.fitAll(names, p.Y.Tick.Label, min(0.36*d.width, 260))
	ticks := make(plot.ConstantTicks, len(short))
	for i, name := range short {
		ticks[i] = plot.Tick{Value: float64(-i), Label: name}
	}
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0.4-float64(max(len(names), 1)), 0.5, ticks
}

// An extent is the range of the finite values that it has been shown.
type extent struct {
	low, high float64
	any       bool
	// minStep keeps ticks at least this far apart.
	minStep float64
}

func (e *extent) include(values ...float64) {
	for _, value := range values {
		if drawable(value) {
			if !e.any {
				e.low, e.high, e.any = value, value, true
			}
			e.low, e.high = min(e.low, value), max(e.high, value)
		}
	}
}

// drawable refuses NaN, and values so large that sums of them overflow.
func drawable(values ...float64) bool {
	for _, value := range values {
		if !(math.Abs(value) < 1e150) {
			return false
		}
	}
	return true
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that is no less than least.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= least*(1-1e-9) {
			return multiple * power
		}
	}
	return 10 * power
}

// scale widens an axis to round numbers that cover the extent, with about the given number of ticks.
// gonum's default search for ticks would run at every step of the layout, and cost more than all the rest.
func (e extent) scale(axis *plot.Axis, ticks length, percent bool) {
	if size := max(math.Abs(e.low), math.Abs(e.high), 1e-3); e.high-e.low < 1e-7*size {
		e.low, e.high = e.low-size/20, e.high+size/20
		if percent && e.high > 1 && e.low < 1 {
			e.high = 1
		}
	}
	step := roundStep(max(e.minStep, (e.high-e.low)/max(2, float64(ticks))))
	first, last := math.Floor(e.low/step+1e-9), math.Ceil(e.high/step-1e-9)
	var marks plot.ConstantTicks
	for i := first; i <= last; i++ {
		label := number(i*step, 10)
		if percent {
			label = number(100*i*step, 10) + "%"
		}
		marks = append(marks, plot.Tick{Value: i * step, Label: label})
	}
	axis.Min, axis.Max, axis.Tick.Marker = first*step, last*step, marks
}

// painter is a plot.Plotter that is given a function from data to the canvas.
type painter func(c draw.Canvas, place func(x, y float64) point)

func (paint painter) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	paint(c, func(x, y float64) point { return point{X: toX(x), Y: toY(y)} })
}

// render adds a plot of the given height to the drawing.
func (d *drawing) render(p *plot.Plot, height length) {
	p.Draw(draw.Crop(d.strip(height), 2, -4, 2, -2))
}
