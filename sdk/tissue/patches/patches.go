package patches

import (
	"context"
	"fmt"
	"image"
	"math"
	"slices"
	"sync"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/measure"
)

// The limits on a patch's side, in pixels.
const (
	minSize = 4
	maxSize = 128
)

// Options says how to cut. The zero value suits most images.
type Options struct {
	// Size is a patch's side in pixels. Zero fits it to the cells, or is 32 without a mask.
	Size int
	// MaxTiles is about the most tiles of an image without a mask. Zero means a million.
	MaxTiles int
	// Threads is the number of cores to use. Zero means all of them.
	Threads int
}

// Set is the patches of one image. It is an sdk.Source, and is safe for concurrent use while the image is open.
type Set struct {
	// Table has a row for each of Cells, and this set as its Patches.
	Table *cells.Table
	Cells []tissue.Cell
	// Mask is the one that was given, or else the grid of tiles.
	Mask *tissue.Mask

	image   *tissue.Image
	patch   cells.Patch
	width   int       // the values in one patch
	ids     sync.Pool // of scratch for the mask
	threads int
	kept    store
}

// Cut finds and measures the cells of the mask or, if that is nil, the tiles of a grid. It reads no patch yet.
func Cut(ctx context.Context, img *tissue.Image, mask *tissue.Mask, o Options) (*Set, error) {
	if o.Size != 0 && (o.Size < minSize || o.Size > maxSize) {
		return nil, fmt.Errorf("the patch size is %d and must be from %d to %d pixels", o.Size, minSize, maxSize)
	}
	s := &Set{Mask: mask, image: img, threads: o.Threads, patch: cells.Patch{Size: o.Size, PixelSize: img.PixelSize, Tiles: mask == nil}}
	if mask == nil {
		s.patch.Size, s.Mask = grid(img, o)
	}
	var err error
	if s.Table, s.Cells, err = measure.Table(ctx, img, s.Mask, Means(img.Channels), measure.Options{Threads: o.Threads}); err != nil {
		return nil, err
	}
	if s.patch.Size == 0 {
		s.patch.Size = sizeFor(s.Cells)
	}
	s.width = (len(img.Channels) + 1) * s.patch.Size * s.patch.Size
	s.ids.New = func() any { return new(make([]uint64, s.patch.Size*s.patch.Size)) }
	s.Table.Features, s.Table.Patches = slices.Clone(img.Channels), &cells.Patches{Patch: s.patch, Source: s}
	return s, nil
}

// Means returns the names that package measure gives to the means of some channels.
func Means(channels []string) []string {
	names := make([]string, len(channels))
	for i, channel := range channels {
		names[i] = channel + " mean"
	}
	return names
}

// sizeFor returns a side that holds nine cells in ten whole, and a rim of what lies around them.
func sizeFor(located []tissue.Cell) int {
	const rim, step, smallest, largest = 2, 4, 8, 64
	sides := []int{0}
	for _, cell := range located {
		sides = append(sides, max(cell.Bounds.Dx(), cell.Bounds.Dy()))
	}
	slices.Sort(sides)
	return min(max((sides[len(sides)*9/10]+rim+step-1)/step*step, smallest), largest)
}

// Len implements sdk.Source.
func (s *Set) Len() int { return len(s.Cells) }

// Gather implements sdk.Source. Pixels outside the image, and those that are not finite numbers, are 0.
func (s *Set) Gather(dst []float32, rows []int32) error {
	for i, row := range rows {
		read := s.read
		if s.kept.slots != nil {
			read = s.kept.read
		}
		if err := read(dst[i*s.width:][:s.width], row); err != nil {
			return err
		}
	}
	return nil
}

// read cuts one patch out of the image.
func (s *Set) read(dst []float32, row int32) error {
	cell, size := s.Cells[row], s.patch.Size
	corner := image.Pt(int(math.Floor(cell.X+1))-size/2, int(math.Floor(cell.Y+1))-size/2)
	if s.patch.Tiles { // A patch that reached past the edge would make the edge a region.
		corner = image.Pt(max(min(corner.X, s.image.Width-size), 0), max(min(corner.Y, s.image.Height-size), 0))
	}
	region := image.Rectangle{corner, corner.Add(image.Pt(size, size))}
	if err := s.image.Read(region, dst); err != nil {
		return err
	}
	channels, own := dst[:len(dst)-size*size], dst[len(dst)-size*size:]
	for i, value := range channels {
		if value-value != 0 {
			channels[i] = 0
		}
	}
	ids := s.ids.Get().(*[]uint64)
	defer s.ids.Put(ids)
	if err := s.Mask.Read(region, *ids); err != nil {
		return err
	}
	for i, id := range *ids {
		if own[i] = 0; id == cell.ID || s.patch.Tiles && id != 0 {
			own[i] = 1
		}
	}
	return nil
}
