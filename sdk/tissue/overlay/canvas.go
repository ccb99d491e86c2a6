package overlay

import (
	"image"
	"image/color"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	"golang.org/x/image/vector"

	"github.com/escell/escell/sdk/tissue/internal/sweep"
)

type point struct{ x, y float64 }

// canvas is what a figure is drawn on: pixels or SVG.
type canvas interface {
	// clip confines all that follows to a box, until the next call.
	clip(box image.Rectangle)
	rect(box image.Rectangle, colour color.NRGBA)
	// fill paints what lies inside closed lines. One that turns the other way cuts a hole.
	fill(colour color.NRGBA, lines ...[]point)
	// picture puts an enlarged image at the origin.
	picture(src *image.RGBA, scale float64)
	// write draws text by a point on its baseline.
	write(t text, at image.Point)
}

// text is a line of text. With a rim it can be read wherever it falls.
type text struct {
	string
	face     *typeface
	align    alignment
	ink, rim color.NRGBA
}

// alignment is how many halves of a text lie left of its point.
type alignment int

const (
	alignLeft alignment = iota
	alignCentre
	alignRight
)

var white, black = grey(255), grey(0)

func grey(level uint8) color.NRGBA { return color.NRGBA{level, level, level, 255} }

// bitmap is a canvas of pixels, with smooth edges.
type bitmap struct {
	whole, clipped *image.RGBA
	raster         vector.Rasterizer
	cover          []uint8
	stamps         map[text]*image.RGBA
}

func newBitmap(box image.Rectangle) *bitmap {
	pixels := image.NewRGBA(box)
	return &bitmap{whole: pixels, clipped: pixels, stamps: map[text]*image.RGBA{}}
}

func (b *bitmap) clip(box image.Rectangle) { b.clipped = b.whole.SubImage(box).(*image.RGBA) }

func (b *bitmap) rect(box image.Rectangle, colour color.NRGBA) {
	draw.Draw(b.clipped, box, image.NewUniform(colour), image.Point{}, draw.Over)
}

func (b *bitmap) picture(src *image.RGBA, scale float64) {
	draw.ApproxBiLinear.Transform(b.clipped, f64.Aff3{scale, 0, 0, 0, scale, 0}, src, src.Rect, draw.Src, nil)
}

func (b *bitmap) fill(colour color.NRGBA, lines ...[]point) {
	var box image.Rectangle
	for _, line := range lines {
		for _, q := range line {
			box = box.Union(image.Rect(int(q.x)-1, int(q.y)-1, int(q.x)+1, int(q.y)+1))
		}
	}
	if box = box.Intersect(b.clipped.Rect); box.Empty() {
		return
	}
	b.raster.Reset(box.Dx(), box.Dy())
	for _, line := range lines {
		to := b.raster.MoveTo
		for _, q := range line {
			to(float32(q.x-float64(box.Min.X)), float32(q.y-float64(box.Min.Y)))
			to = b.raster.LineTo
		}
		b.raster.ClosePath()
	}
	b.cover = sweep.Resize(b.cover, sweep.Area(box))
	cover := &image.Alpha{Pix: b.cover, Stride: box.Dx(), Rect: b.raster.Bounds()}
	b.raster.DrawOp = draw.Src
	b.raster.Draw(cover, cover.Rect, image.Opaque, image.Point{})
	draw.DrawMask(b.clipped, box, image.NewUniform(colour), image.Point{}, cover, image.Point{}, draw.Over)
}

func (b *bitmap) write(t text, at image.Point) {
	stamp := b.stamps[t]
	if stamp == nil {
		width, em, rim := t.face.width(t.string), t.face.em, t.face.rim()
		start := image.Pt(-width*int(t.align)/2, 0)
		stamp = image.NewRGBA(image.Rect(-rim-1, -em*3/2, width+rim+1, em/2).Add(start))
		for i := 0; i < 9 && t.rim.A > 0; i++ {
			t.face.draw(stamp, t.string, start.Add(image.Pt(i%3-1, i/3-1).Mul(rim)), t.rim)
		}
		t.face.draw(stamp, t.string, start, t.ink)
		b.stamps[t] = stamp
	}
	draw.Draw(b.clipped, stamp.Rect.Add(at), stamp, stamp.Rect.Min, draw.Over)
}
