package patches

import (
	"cmp"
	"image"
	"math"

	"github.com/escell/escell/sdk/tissue"
)

// grid returns the size of a patch, and a mask of tiles. These are a quarter of a patch wide, so that the patches
// around them overlap and the map is finer than they are, unless that would make too many.
func grid(img *tissue.Image, o Options) (size int, mask *tissue.Mask) {
	size, most := cmp.Or(o.Size, 32), cmp.Or(o.MaxTiles, 1<<20)
	side := max(size/4, int(math.Ceil(math.Sqrt(float64(img.Width)*float64(img.Height)/float64(most)))))
	return size, &tissue.Mask{
		Grid:  tissue.Grid{Name: "the tiles of " + img.Name, Width: img.Width, Height: img.Height, PixelSize: img.PixelSize},
		Plane: tiles{side, (img.Width + side - 1) / side},
	}
}

// tiles is a plane that numbers squares from 1, in reading order.
type tiles struct{ side, across int }

func (t tiles) Read(region image.Rectangle, dst []uint64, stride int) error {
	for y := range region.Dy() {
		first := 1 + (region.Min.Y+y)/t.side*t.across
		for x := range region.Dx() {
			dst[y*stride+x] = uint64(first + (region.Min.X+x)/t.side)
		}
	}
	return nil
}
