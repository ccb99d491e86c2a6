package tissue

import (
	"fmt"
	"image"
)

// Plane is one layer of pixels: a channel of an image, or the ids of a mask.
type Plane[T float32 | uint64] interface {
	// Read puts the pixel (x, y) of region at dst[(y-region.Min.Y)*stride + x-region.Min.X].
	// The region lies inside the plane. Read must be safe for concurrent use.
	Read(region image.Rectangle, dst []T, stride int) error
}

// Grid is what images and masks have in common.
type Grid struct {
	// Name stands for the image or mask in messages. For a file it is the path.
	Name          string
	Width, Height int
	// PixelSize is the width of a pixel in micrometres, or 0 when it is not known.
	PixelSize float64
	// Block is the size of the pieces in which pixels are stored. Reads that follow it decode nothing twice.
	// It is zero when any region is as cheap as another.
	Block image.Point
	// Orientation is the TIFF tag of that name, or 0 for the usual one. Pixels are always given as they are stored.
	Orientation int
	// Files lists the files that hold the pixels, if any do.
	Files []string
	// Release frees what the planes hold, such as open files. It may be nil.
	Release func() error
}

// Bounds returns the rectangle that holds every pixel.
func (g *Grid) Bounds() image.Rectangle { return image.Rect(0, 0, g.Width, g.Height) }

// Close frees any files behind the pixels.
func (g *Grid) Close() error {
	if g.Release == nil {
		return nil
	}
	return g.Release()
}

// Windows cuts the grid into rectangles, in reading order, that follow Block and are a good size for one read.
func (g *Grid) Windows() []image.Rectangle {
	const side, minRows, largest = 512, 64, 1 << 28
	multiple := func(atLeast, of int) int { return (atLeast + of - 1) / of * of }
	width := min(multiple(side, max(g.Block.X, 1)), g.Width)
	if width <= 0 {
		return nil
	}
	height := min(multiple(max(side*side/width, minRows), max(g.Block.Y, 1)), max(largest/width, 1))
	var windows []image.Rectangle
	for y := 0; y < g.Height; y += height {
		for x := 0; x < g.Width; x += width {
			windows = append(windows, image.Rect(x, y, x+width, y+height).Intersect(g.Bounds()))
		}
	}
	return windows
}

// readPadded reads any region of a plane, with zeros where it lies outside the grid.
func readPadded[T float32 | uint64](g *Grid, plane Plane[T], region image.Rectangle, dst []T) error {
	if region.Empty() {
		return nil
	}
	stride := region.Dx()
	if len(dst)/stride < region.Dy() {
		return fmt.Errorf("%s: a region of %d by %d pixels does not fit in %d values", g.Name, stride, region.Dy(), len(dst))
	}
	inside := region.Intersect(g.Bounds())
	if inside != region {
		clear(dst[:stride*region.Dy()])
	}
	if inside.Empty() {
		return nil
	}
	start := inside.Min.Sub(region.Min)
	if err := plane.Read(inside, dst[start.Y*stride+start.X:], stride); err != nil {
		return fmt.Errorf("%s: %w", g.Name, err)
	}
	return nil
}

// Number is any type in which a program may hold pixels.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// memory is a plane over a caller's slice.
type memory[S Number, T float32 | uint64] struct {
	pixels  []S
	width   int
	convert func(dst []T, src []S) error
}

func (m memory[S, T]) Read(region image.Rectangle, dst []T, stride int) error {
	for y := range region.Dy() {
		row := m.pixels[(region.Min.Y+y)*m.width:][region.Min.X:region.Max.X]
		if err := m.convert(dst[y*stride:][:len(row)], row); err != nil {
			return err
		}
	}
	return nil
}

func checkSize(what string, width, height, pixels int) error {
	if width <= 0 || height <= 0 || pixels%width != 0 || pixels/width != height {
		return fmt.Errorf("%s has %d pixels, which is not %d by %d", what, pixels, width, height)
	}
	return nil
}
