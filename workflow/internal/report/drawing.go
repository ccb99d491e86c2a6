package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/escell/escell/internal/palette"
)

type (
	length = vg.Length
	point  = vg.Point
)

// A drawing is the vg.Canvas that charts draw on. It writes SVG for use inside a page. gonum's own SVG
// canvas spends an element on every dot, where this spends about 14 bytes,
// and it has no tooltips.
//
// Its origin is the top left corner and y points up, as gonum wants, so all that is drawn has y below zero.
type drawing struct {
	width, height length
	// below is the height of a part under the drawing that shows only in the saved file.
	below length
	body  bytes.Buffer
	pen   pen
	stack []pen
	// full holds the whole text of each shortened label, for its tooltip.
	full map[string]string
}

type pen struct {
	colour color.NRGBA
	width  length
	dashes []length
	groups int // open since the last Push
}

func newDrawing(width length) *drawing {
	d := &drawing{width: width, full: map[string]string{}}
	vg.Initialize(d)
	return d
}

// strip makes the drawing taller, and returns the new part.
func (d *drawing) strip(height length) draw.Canvas {
	d.height += height
	return draw.Canvas{Canvas: d, Rectangle: vg.Rectangle{Min: point{Y: -d.height}, Max: point{X: d.width, Y: height - d.height}}}
}

// html is safe to trust because every text in the body went through escaped.
func (d *drawing) html() template.HTML {
	shown := d.height - d.below
	return template.HTML(fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" data-below="%.0[3]f" `+
		`font-family="'Liberation Sans',Arial,Helvetica,sans-serif"><rect width="100%%" height="100%%" fill="#fff"/>%s</svg>`,
		d.width, shown, d.below, d.body.Bytes()))
}

func escaped(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // A Builder never fails.
	return b.String()
}

func (d *drawing) printf(format string, args ...any) { fmt.Fprintf(&d.body, format, args...) }

// to writes a path command and its point, to a tenth of a pixel.
func (d *drawing) to(command byte, p point) {
	text := append(d.body.AvailableBuffer(), command)
	text = strconv.AppendFloat(text, math.Round(float64(p.X)*10)/10, 'f', -1, 64)
	text = strconv.AppendFloat(append(text, ' '), math.Round(float64(-p.Y)*10)/10, 'f', -1, 64)
	d.body.Write(text)
}

// paint returns the attributes that give a fill or a stroke the pen's colour.
func (d *drawing) paint(attribute string) string {
	text := attribute + `="` + palette.Hex(d.pen.colour) + `"`
	if alpha := d.pen.colour.A; alpha < 0xff {
		text += fmt.Sprintf(` %s-opacity="%.2f"`, attribute, float64(alpha)/0xff)
	}
	return text
}

// dots draws round dots as one path of lines with no length. The name is their tooltip, and ties them to a [Legend].
func (d *drawing) dots(name string, colour color.NRGBA, diameter length, centres []point) {
	if len(centres) == 0 {
		return
	}
	d.pen.colour = colour
	d.printf(`<path %s stroke-width="%.1f" stroke-linecap="round" data-name="%s" d="`, d.paint("stroke"), diameter, escaped(name))
	for _, centre := range centres {
		d.to('M', centre)
		d.body.WriteString("h0")
	}
	d.printf(`"><title>%s</title></path>`, escaped(name))
}

// boxes fills rectangles of one size, given their top left corners, as one path.
func (d *drawing) boxes(colour color.NRGBA, size point, corners ...point) {
	d.pen.colour = colour
	d.printf(`<path %s d="`, d.paint("fill"))
	outline := fmt.Sprintf("h%.4gv%.4gh%.4gz", size.X, size.Y, -size.X)
	for _, corner := range corners {
		d.to('M', corner)
		d.body.WriteString(outline)
	}
	d.body.WriteString(`"/>`)
}

// path ends an element with its outline. The charts use straight lines only.
func (d *drawing) path(path vg.Path) {
	d.body.WriteString(` d="`)
	for _, part := range path {
		switch part.Type {
		case vg.MoveComp:
			d.to('M', part.Pos)
		case vg.CloseComp:
			d.body.WriteByte('z')
		default:
			d.to('L', part.Pos)
		}
	}
	d.body.WriteString(`"/>`)
}

func (d *drawing) Fill(path vg.Path) {
	d.printf(`<path %s`, d.paint("fill"))
	d.path(path)
}

func (d *drawing) Stroke(path vg.Path) {
	if d.pen.width <= 0 {
		return
	}
	d.printf(`<path fill="none" %s stroke-width="%.3g" stroke-linejoin="round"`, d.paint("stroke"), d.pen.width)
	if len(d.pen.dashes) > 0 {
		d.printf(` stroke-dasharray="%s"`, strings.Trim(fmt.Sprint(d.pen.dashes), "[]"))
	}
	d.path(path)
}

func (d *drawing) FillString(face font.Face, p point, text string) {
	d.printf(`<text x="%.1f" y="%.1f" font-size="%.3g" %s`, p.X, -p.Y, face.Font.Size, d.paint("fill"))
	// The reader's font may be wider than the layout's, so a label is held to the room that it was given.
	if len(text) > 3 {
		d.printf(` textLength="%.1f" lengthAdjust="spacingAndGlyphs"`, face.Width(text))
	}
	d.printf(`>%s`, escaped(text))
	if full, ok := d.full[text]; ok {
		d.printf(`<title>%s</title>`, escaped(full))
	}
	d.body.WriteString(`</text>`)
}

// DrawImage does nothing, since no chart holds an image.
func (d *drawing) DrawImage(vg.Rectangle, image.Image) {}

func (d *drawing) SetLineWidth(width length)             { d.pen.width = width }
func (d *drawing) SetLineDash(dashes []length, _ length) { d.pen.dashes = dashes }

func (d *drawing) SetColor(c color.Color) {
	if c == nil {
		c = color.Black
	}
	d.pen.colour = color.NRGBAModel.Convert(c).(color.NRGBA)
}

func (d *drawing) Rotate(radians float64) { d.transform("rotate(%.4g)", -radians*180/math.Pi) }
func (d *drawing) Translate(p point)      { d.transform("translate(%.1f %.1f)", p.X, -p.Y) }
func (d *drawing) Scale(x, y float64)     { d.transform("scale(%g %g)", x, y) }

func (d *drawing) transform(format string, args ...any) {
	d.printf(`<g transform="%s">`, fmt.Sprintf(format, args...))
	d.pen.groups++
}

func (d *drawing) Push() {
	d.stack = append(d.stack, d.pen)
	d.pen.groups = 0
}

func (d *drawing) Pop() {
	d.body.WriteString(strings.Repeat("</g>", d.pen.groups))
	d.pen, d.stack = d.stack[len(d.stack)-1], d.stack[:len(d.stack)-1]
}
