package tissue

import (
	"fmt"
	"image"
)

// Mask is a segmentation: each pixel holds the id of its cell, or 0 for the background.
type Mask struct {
	Grid
	// Page is the name or number of the page that was read, when the file had several.
	Page  string
	Plane Plane[uint64]
}

// NewMask returns a mask over width*height ids in memory. It keeps the slice.
func NewMask[T Number](width, height int, ids []T) (*Mask, error) {
	if err := checkSize("the mask", width, height, len(ids)); err != nil {
		return nil, err
	}
	grid := Grid{Name: "the mask", Width: width, Height: height}
	return &Mask{Grid: grid, Plane: memory[T, uint64]{ids, width, IDs[T]}}, nil
}

// IDs converts stored pixels to the ids that a mask gives. It is for those who write a [Plane].
// Some tools mark borders or the background with -1 or NaN, so these become 0. Any other value that is not
// a whole number from 0 up is an error.
func IDs[T Number](dst []uint64, src []T) error {
	dst = dst[:len(src)]
	for i, v := range src {
		id := uint64(v)
		if v < 0 || T(id) != v {
			switch f := float64(v); {
			case f < 0 && f != -1:
				return fmt.Errorf("it holds the negative id %v; if the ids overflowed their type, save the mask with 32 bits", v)
			case f > 0:
				return fmt.Errorf("it holds %v, which is not a cell id; give a label mask of whole numbers, and resize one only by nearest neighbour", v)
			}
			id = 0
		}
		dst[i] = id
	}
	return nil
}

// Read fills dst with the ids in a region, row by row. Pixels outside the mask are 0.
func (m *Mask) Read(region image.Rectangle, dst []uint64) error {
	return readPadded(&m.Grid, m.Plane, region, dst)
}

// Fits returns an error unless the mask has the size and the orientation of the image.
func (m *Mask) Fits(img *Image) error {
	if m.Orientation != img.Orientation {
		return fmt.Errorf("the orientations differ: the TIFF tag 274 is %d in %s and %d in %s, and programs disagree on whether to apply it; "+
			"flip or turn the pixels so that the two match as stored, and clear the tag (tiffset -s 274 1 FILE)",
			max(m.Orientation, 1), m.Name, max(img.Orientation, 1), img.Name)
	}
	if m.Width == img.Width && m.Height == img.Height {
		return nil
	}
	remedy := "give the mask that was made from this image, at full resolution and with the same crop"
	if m.Width == img.Height && m.Height == img.Width {
		remedy = "its rows and columns seem to be swapped, so transpose it"
	}
	return fmt.Errorf("the sizes differ: %s is %d by %d pixels, but %s is %d by %d; %s",
		m.Name, m.Width, m.Height, img.Name, img.Width, img.Height, remedy)
}
