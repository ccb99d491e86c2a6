package overlay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"

	"github.com/escell/escell/sdk/tissue/internal/sweep"
)

// MaxFigurePixels bounds the picture in a figure.
const MaxFigurePixels = 1 << 27

// WritePNG writes the scene's [Scene.Figure].
func (s *Scene) WritePNG(ctx context.Context, w io.Writer, view View) error {
	figure, err := s.Figure(ctx, view)
	if err != nil {
		return err
	}
	encoder := png.Encoder{CompressionLevel: png.BestSpeed} // Noise does not compress, however hard one tries.
	var file bytes.Buffer
	if err := encoder.Encode(&file, figure); err != nil {
		return err
	}
	// A text chunk after the header names the writer, by which escell knows a figure that it may replace.
	const headerSize, software = 33, "tEXtSoftware\x00escell"
	start := binary.BigEndian.AppendUint32(bytes.Clone(file.Next(headerSize)), uint32(len(software)-len("tEXt")))
	start = binary.BigEndian.AppendUint32(append(start, software...), crc32.ChecksumIEEE([]byte(software)))
	_, err = io.Copy(w, io.MultiReader(bytes.NewReader(start), &file))
	return err
}

// Figure draws a colour composite with each cell's outline and symbol, a legend, and a scale bar if the pixel size
// is known. Where cells are too small for that, their labels are left out, and then their outlines become dots.
func (s *Scene) Figure(ctx context.Context, view View) (*image.RGBA, error) {
	cells, region, err := s.place(ctx, view)
	if err != nil {
		return nil, err
	}
	symbols, layers := s.vocabulary(), view.Layers
	if layers == nil {
		layers = defaultLayers(s.Image, symbols)
	}
	if layers, err = resolve(ctx, s.Image, symbols, layers); err != nil {
		return nil, err
	}
	if view.Panels == 0 {
		view.Panels = 2
		if !s.Tiles && (len(layers) == 1 || slices.ContainsFunc(layers, func(l Layer) bool { return hue(symbols, l.Channel).A != 0 })) {
			view.Panels = 1
		}
	}
	frames, zoom, err := layOut(region, view)
	if err != nil {
		return nil, err
	}
	shrink := max(int(1/zoom), 1)
	background, err := composite(ctx, s.Image, layers, region, shrink)
	if err != nil {
		return nil, err
	}
	whole := frames[0].Union(frames[len(frames)-1])
	text, err := newLettering(max(math.Sqrt(float64(sweep.Area(frames[0])))/52, 13))
	if err != nil {
		return nil, err
	}
	key := newLegend(text, s, layers, symbols, cells, whole.Dy())
	figure := image.NewRGBA(image.Rect(0, 0, whole.Dx()+key.size.X, max(whole.Dy(), key.size.Y)))
	paint(figure, figure.Rect, color.White)
	key.draw(figure, whole.Dx())
	picture, scale := figure.SubImage(frames[0]).(*image.RGBA), zoom*float64(shrink)
	paint(picture, picture.Rect, color.Black)
	draw.ApproxBiLinear.Transform(picture, f64.Aff3{scale, 0, 0, 0, scale, 0}, background, background.Rect, draw.Src, nil)

	marks := marks{symbols: symbols, cells: cells, diameter: zoom * medianDiameter(cells), labels: !view.NoLabels}
	if marks.diameter >= smallestOutlined && !s.Tiles {
		if err := s.fill(ctx, cells); err != nil {
			return nil, err
		}
	}
	first := &pen{picture: picture, origin: region.Min, zoom: zoom}
	switch {
	case s.Tiles:
		marks.asTiles(&pen{picture: figure.SubImage(frames[len(frames)-1]).(*image.RGBA), origin: region.Min, zoom: zoom}, len(frames) == 1)
	case len(frames) == 1:
		err = marks.onStain(first)
	default:
		marks.plain(first)
		err = marks.asMap(&pen{picture: figure.SubImage(frames[1]).(*image.RGBA), origin: region.Min, zoom: zoom})
	}
	if s.Image.PixelSize > 0 {
		drawScaleBar(picture, text, s.Image.PixelSize/zoom)
	}
	return figure, cmp.Or(err, ctx.Err())
}

// layOut returns where each panel lies, and the zoom.
func layOut(region image.Rectangle, view View) (frames []image.Rectangle, zoom float64, err error) {
	const usualLength, largestZoom = 2400, 64
	if view.Panels < 1 || view.Panels > 2 {
		return nil, 0, fmt.Errorf("a figure has 1 or 2 panels, not %d", view.Panels)
	}
	zoom = cmp.Or(view.Zoom, min(usualLength/float64(max(region.Dx(), region.Dy())), 16))
	width, height := math.Ceil(zoom*float64(region.Dx())-1e-6), math.Ceil(zoom*float64(region.Dy())-1e-6)
	if !(min(width, height) >= 1 && width*height*float64(view.Panels) <= MaxFigurePixels && zoom <= largestZoom) {
		return nil, 0, fmt.Errorf("a zoom of %g makes a picture of %.0f by %.0f pixels; choose a zoom up to %d and a region that give at most %d megapixels",
			zoom, width, height, largestZoom, MaxFigurePixels>>20/view.Panels)
	}
	frame, gap := image.Rect(0, 0, int(width), int(height)), int(max(width, height)/80)
	step := image.Pt(frame.Dx()+gap, 0)
	if width > 1.5*height {
		step = image.Pt(0, frame.Dy()+gap)
	}
	return []image.Rectangle{frame, frame.Add(step)}[:view.Panels], zoom, nil
}

// drawScaleBar draws a bar of a round length, near a sixth of the picture's width. Each pixel is pixelSize micrometres.
func drawScaleBar(picture *image.RGBA, text *lettering, pixelSize float64) {
	most := pixelSize * float64(picture.Rect.Dx()) / 5
	power := math.Pow(10, math.Floor(math.Log10(most)))
	length := power
	for _, step := range []float64{2, 5} {
		if step*power <= most {
			length = step * power
		}
	}
	label := fmt.Sprintf("%.3g µm", length)
	if length >= 1000 {
		label = fmt.Sprintf("%.3g mm", length/1000)
	}
	em, bar := text.em, int(math.Round(length/pixelSize))
	box := image.Rect(0, -em*9/4, max(bar, textWidth(text.bold, label))+em, 0).Add(image.Pt(em*2/3, picture.Rect.Max.Y-em*2/3))
	middle := (box.Min.X + box.Max.X) / 2
	paint(picture, box, color.NRGBA{A: 200})
	paint(picture, image.Rect(0, -em/4, bar, 0).Add(image.Pt(middle-bar/2, box.Max.Y-em*2/5)), color.White)
	write(picture, text.bold, label, image.Pt(middle-textWidth(text.bold, label)/2, box.Max.Y-em), color.White)
}

func paint(dst *image.RGBA, box image.Rectangle, colour color.Color) {
	draw.Draw(dst, box, image.NewUniform(colour), image.Point{}, draw.Over)
}
