package kernel

// Axis describes how a window slides along one axis of an image.
type Axis struct {
	Size          int // of the image
	Taps          int // of the window
	Stride        int
	Dilation      int // the distance between taps
	Before, After int // padding
}

func (a Axis) padded() int { return a.Before + a.Size + a.After }

// Reach is the number of pixels from the window's first tap to its last.
func (a Axis) Reach() int { return (a.Taps-1)*a.Dilation + 1 }

// Places is the number of places that the window takes. The padded image must be within its Reach.
func (a Axis) Places() int { return (a.padded()-a.Reach())/a.Stride + 1 }

// Window describes a window that slides over images that are stored as [y][x][channel].
type Window struct {
	Y, X     Axis
	Channels int
}

// Floats is the size of one image.
func (w Window) Floats() int { return w.Y.Size * w.X.Size * w.Channels }

// Places is the number of pixels in the result for one image.
func (w Window) Places() int { return w.Y.Places() * w.X.Places() }

// Taps is the number of pixels in the window.
func (w Window) Taps() int { return w.Y.Taps * w.X.Taps }

// Padded reports whether the images get any padding.
func (w Window) Padded() bool { return w.Y.padded() > w.Y.Size || w.X.padded() > w.X.Size }

// line is the distance between the rows of a padded image.
func (w Window) line() int { return w.X.padded() * w.Channels }

// tap is the distance from a window's corner to its ith tap, in a padded image.
func (w Window) tap(i int) int {
	return i/w.X.Taps*w.Y.Dilation*w.line() + i%w.X.Taps*w.X.Dilation*w.Channels
}

// frame holds one image with its padding. Where there is none, images are used where they lie.
type frame struct {
	Window
	scratch []float32
}

func newFrame(w Window, padding float32) frame {
	f := frame{Window: w}
	if w.Padded() {
		f.scratch = aligned(w.Y.padded() * w.line())
		for i := range f.scratch {
			f.scratch[i] = padding
		}
	}
	return f
}

func (f *frame) inside() []float32 { return f.scratch[f.Y.Before*f.line()+f.X.Before*f.Channels:] }

// pad returns the nth of some images, with its padding.
func (f *frame) pad(images []float32, n int) []float32 {
	image, row := nth(images, n, f.Floats()), f.X.Size*f.Channels
	if f.scratch == nil {
		return image
	}
	CopyRows(f.inside(), f.line(), image, row, f.Y.Size, row)
	return f.scratch
}

// target returns a padded image to write, which crop then makes the nth of the images.
func (f *frame) target(images []float32, n int) []float32 {
	if f.scratch == nil {
		return nth(images, n, f.Floats())
	}
	return f.scratch
}

// blank is target, filled with zeros.
func (f *frame) blank(images []float32, n int) []float32 {
	sums := f.target(images, n)
	clear(sums)
	return sums
}

func (f *frame) crop(images []float32, n int) {
	if row := f.X.Size * f.Channels; f.scratch != nil {
		CopyRows(nth(images, n, f.Floats()), row, f.inside(), f.line(), f.Y.Size, row)
	}
}

// nth returns one of the runs of a size that lie back to back in x.
func nth(x []float32, n, size int) []float32 {
	need(x, (n+1)*size)
	return x[n*size:][:size]
}
