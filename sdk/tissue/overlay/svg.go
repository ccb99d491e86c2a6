package overlay

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"strconv"

	"github.com/escell/escell/internal/palette"
)

// WriteSVG writes the scene's [Scene.Figure] for a drawing program. The composite is an embedded PNG. The cells, the
// legend and the scale bar are shapes and text.
func (s *Scene) WriteSVG(ctx context.Context, w io.Writer, view View) error {
	f, err := s.newFigure(ctx, view)
	if err != nil {
		return err
	}
	c := &svgCanvas{out: bufio.NewWriter(w)}
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" class="escell" width="%d" height="%d" `+
		`viewBox="0 0 %[1]d %[2]d" font-family="Arial, Helvetica, sans-serif" stroke-linejoin="round">`+"\n<g>\n", f.bounds.Dx(), f.bounds.Dy())
	err = f.draw(c)
	c.printf("</g>\n</svg>\n")
	return cmp.Or(err, c.err, c.out.Flush(), ctx.Err())
}

type svgCanvas struct {
	out   *bufio.Writer // It keeps the first error of a write for Flush.
	err   error
	clips int
}

func (c *svgCanvas) printf(format string, args ...any) { _, _ = fmt.Fprintf(c.out, format, args...) }

func svgBox(box image.Rectangle) string {
	return fmt.Sprintf(`x="%d" y="%d" width="%d" height="%d"`, box.Min.X, box.Min.Y, box.Dx(), box.Dy())
}

func svgPaint(attribute string, colour color.NRGBA) string {
	paint := attribute + `="` + palette.Hex(colour) + `"`
	if colour.A < 255 {
		paint += fmt.Sprintf(` %s-opacity="%.2f"`, attribute, float64(colour.A)/255)
	}
	return paint
}

func (c *svgCanvas) clip(box image.Rectangle) {
	c.clips++
	c.printf("</g>\n"+`<clipPath id="panel%d"><rect %s/></clipPath><g clip-path="url(#panel%[1]d)">`+"\n", c.clips, svgBox(box))
}

func (c *svgCanvas) rect(box image.Rectangle, colour color.NRGBA) {
	c.printf(`<rect %s %s shape-rendering="crispEdges"/>`+"\n", svgBox(box), svgPaint("fill", colour))
}

func (c *svgCanvas) picture(src *image.RGBA, scale float64) {
	c.printf(`<image width="%.2f" height="%.2f" xlink:href="data:image/png;base64,`, scale*float64(src.Rect.Dx()), scale*float64(src.Rect.Dy()))
	data := base64.NewEncoder(base64.StdEncoding, c.out)
	c.err = cmp.Or((&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(data, src), data.Close())
	c.printf(`"/>` + "\n")
}

// fill writes steps of tenths of a pixel, which keeps the file short.
func (c *svgCanvas) fill(colour color.NRGBA, lines ...[]point) {
	var path []byte
	for _, line := range lines {
		var last point
		for i, q := range line {
			q = point{math.Round(10 * q.x), math.Round(10 * q.y)}
			path = strconv.AppendFloat(append(path, "Ml "[min(i, 2)]), (q.x-last.x)/10, 'f', -1, 64)
			path, last = strconv.AppendFloat(append(path, ','), (q.y-last.y)/10, 'f', -1, 64), q
		}
		path = append(path, 'z')
	}
	c.printf(`<path %s d="%s"/>`+"\n", svgPaint("fill", colour), path)
}

func (c *svgCanvas) write(t text, at image.Point) {
	if t.string == "" {
		return
	}
	style := svgPaint("fill", t.ink)
	if t.rim.A > 0 {
		style += fmt.Sprintf(` %s stroke-width="%d" paint-order="stroke"`, svgPaint("stroke", t.rim), 2*t.face.rim())
	}
	if t.face.bold {
		style += ` font-weight="bold"`
	}
	c.printf(`<text x="%d" y="%d" font-size="%d" text-anchor="%s" %s>`, at.X, at.Y, t.face.em, [...]string{"start", "middle", "end"}[t.align], style)
	_ = xml.EscapeText(c.out, []byte(t.string))
	c.printf("</text>\n")
}
