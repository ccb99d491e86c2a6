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

	"github.com/escell/escell/sdk/tissue/internal/sweep"
)

// maxFigurePixels bounds the picture in a figure.
const maxFigurePixels = 1 << 27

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
	f, err := s.newFigure(ctx, view)
	if err != nil {
		return nil, err
	}
	pixels := newBitmap(f.bounds)
	return pixels.whole, cmp.Or(f.draw(pixels), ctx.Err())
}

// figure is laid out, and holds all that it needs from the image and the mask.
type figure struct {
	scene      *Scene
	bounds     image.Rectangle
	frames     []image.Rectangle
	origin     image.Point
	zoom       float64
	background *image.RGBA
	shrink     int // pixels of the image along one of the background
	marks      marks
	legend     *legend
}

func (s *Scene) newFigure(ctx context.Context, view View) (*figure, error) {
	cells, region, err := s.place(ctx, view)
	if err != nil {
		return nil, err
	}
	symbols := s.vocabulary()
	layers, err := resolve(ctx, s.Image, symbols, nil, s.chosenLayers(view))
	if err != nil {
		return nil, err
	}
	if view.Panels == 0 {
		view.Panels = 2
		if !s.Tiles && (len(layers) == 1 || slices.ContainsFunc(layers, func(l layer) bool { return hue(symbols, l.Channel).A != 0 })) {
			view.Panels = 1
		}
	}
	f := &figure{scene: s, origin: region.Min}
	if f.frames, f.zoom, err = layOut(region, view); err != nil {
		return nil, err
	}
	f.shrink = max(int(1/f.zoom), 1)
	if f.background, err = composite(ctx, s.Image, layers, region, f.shrink); err != nil {
		return nil, err
	}
	faces, err := newLettering(max(math.Sqrt(float64(sweep.Area(f.frames[0])))/52, 13))
	if err != nil {
		return nil, err
	}
	panels := f.frames[len(f.frames)-1].Max
	f.legend = newLegend(faces, s, layers, symbols, cells, panels.Y)
	f.bounds = image.Rect(0, 0, panels.X+f.legend.size.X, max(panels.Y, f.legend.size.Y))
	f.marks = marks{symbols: symbols, cells: cells, diameter: f.zoom * medianDiameter(cells), labels: !view.NoLabels}
	if f.marks.diameter >= smallestOutlined && !s.Tiles {
		err = s.fill(ctx, cells)
	}
	return f, err
}

func (f *figure) draw(c canvas) (err error) {
	c.rect(f.bounds, white)
	f.legend.draw(c, f.bounds.Dx()-f.legend.size.X)
	for i, frame := range f.frames {
		c.clip(frame)
		if i == 0 {
			c.rect(frame, black)
			c.picture(f.background, f.zoom*float64(f.shrink))
		}
		switch p, last := (&pen{c, frame, f.origin, f.zoom}), i == len(f.frames)-1; {
		case f.scene.Tiles && last:
			f.marks.asTiles(p, i == 0)
		case last && i == 0:
			err = f.marks.onStain(p)
		case last:
			err = f.marks.asMap(p)
		case !f.scene.Tiles:
			f.marks.plain(p)
		}
		if size := f.scene.Image.PixelSize; i == 0 && size > 0 {
			drawScaleBar(c, frame, f.legend.text.bold, size/f.zoom)
		}
	}
	return err
}

// layOut returns where each panel lies, and the zoom.
func layOut(region image.Rectangle, view View) (frames []image.Rectangle, zoom float64, err error) {
	const usualLength, largestZoom = 2400, 64
	if view.Panels < 1 || view.Panels > 2 {
		return nil, 0, fmt.Errorf("a figure has 1 or 2 panels, not %d", view.Panels)
	}
	zoom = cmp.Or(view.Zoom, min(usualLength/float64(max(region.Dx(), region.Dy())), 16))
	width, height := math.Ceil(zoom*float64(region.Dx())-1e-6), math.Ceil(zoom*float64(region.Dy())-1e-6)
	if !(min(width, height) >= 1 && width*height*float64(view.Panels) <= maxFigurePixels && zoom <= largestZoom) {
		return nil, 0, fmt.Errorf("a zoom of %g makes a picture of %.0f by %.0f pixels; choose a zoom up to %d and a region that give at most %d megapixels",
			zoom, width, height, largestZoom, maxFigurePixels>>20/view.Panels)
	}
	frame, gap := image.Rect(0, 0, int(width), int(height)), int(max(width, height)/80)
	step := image.Pt(frame.Dx()+gap, 0)
	if width > 1.5*height {
		step = image.Pt(0, frame.Dy()+gap)
	}
	return []image.Rectangle{frame, frame.Add(step)}[:view.Panels], zoom, nil
}

// drawScaleBar draws a bar of a round length, near a sixth of the picture's width. Each pixel is pixelSize micrometres.
func drawScaleBar(c canvas, frame image.Rectangle, face *typeface, pixelSize float64) {
	longest := pixelSize * float64(frame.Dx()) / 5
	power := math.Pow(10, math.Floor(math.Log10(longest)))
	length := power
	for _, step := range []float64{2, 5} {
		if step*power <= longest {
			length = step * power
		}
	}
	label := fmt.Sprintf("%.3g µm", length)
	if length >= 1000 {
		label = fmt.Sprintf("%.3g mm", length/1000)
	}
	em, bar := face.em, int(math.Round(length/pixelSize))
	box := image.Rect(0, -em*9/4, max(bar, face.width(label))+em, 0).Add(image.Pt(em*2/3, frame.Max.Y-em*2/3))
	middle := (box.Min.X + box.Max.X) / 2
	c.rect(box, color.NRGBA{A: 200})
	c.rect(image.Rect(0, -em/4, bar, 0).Add(image.Pt(middle-bar/2, box.Max.Y-em*2/5)), white)
	c.write(text{string: label, face: face, align: alignCentre, ink: white}, image.Pt(middle, box.Max.Y-em))
}
