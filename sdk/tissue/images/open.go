package images

import (
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"

	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/internal/tiff"
)

// Options says how to open an image. The zero value suits most files.
type Options struct {
	// Channels names every channel, in order, in place of the file's own names.
	Channels []string
	// Panel, in place of Channels, holds the rows of a list of names or of a table, such as MCMICRO's markers.csv or
	// steinbock's panel.csv. Rows marked "remove", or with a "keep" of 0, count only if the image still has their channels.
	Panel [][]string
	// TrustChannels accepts names that the file gives to other channels. Without it they are refused; see [ErrOrder].
	TrustChannels bool
	// Stack takes every full-size plane as a channel, even where the file calls its planes depth, time or separate images.
	Stack bool
	// Series picks one of several images in an OME-TIFF, counting from 1. With 0 the largest is read.
	Series int
	// Exclude lists files in a folder that are not channels, such as the mask.
	Exclude []string
	// CacheBytes bounds the decoded tiles that are kept. With 0 it is 128 MiB, or a band across the image if that is more.
	CacheBytes int

	panel panel
}

// Errors that an option mends.
var (
	// ErrAxes is wrapped by the error for an image with a depth or time axis. See [Options.Stack].
	ErrAxes = errors.New("save a single plane or a projection of each channel")
	// ErrSeries is wrapped by the error for a file with several images of one size. See [Options.Series].
	ErrSeries = errors.New("choose one")
	// ErrOrder is wrapped by the error for names that are the image's own in another order. See [Options.TrustChannels].
	ErrOrder = errors.New("names must be given in that order")
	// ErrPanel is wrapped by the error for an [Options.Panel] that cannot be read.
	ErrPanel = errors.New("list one name a line")
	// ErrPage is wrapped by the error for a mask whose page is not clear. See [OpenMask].
	ErrPage = errors.New("choose the page that holds the cells")
)

// Open opens a TIFF file, the companion file of an OME-TIFF, or a folder with a TIFF for each channel.
func Open(path string, options Options) (*tissue.Image, error) {
	if options.Panel != nil {
		var err error
		if options.panel, err = parsePanel(options.Panel); err != nil {
			return nil, err
		}
	}
	s, err := openStack(path, options)
	if err != nil {
		return nil, err
	}
	img := &tissue.Image{Grid: s.grid(path)}
	cache := s.cache(options.CacheBytes)
	for _, l := range s.layers {
		plane, _ := planes(cache, l)
		img.Planes = append(img.Planes, plane)
	}
	names, err := options.channelNames(s.names())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), img.Close())
	}
	if err := img.Rename(names); err != nil {
		return nil, errors.Join(err, img.Close())
	}
	if first := s.layers[0].page; img.Unnamed && first.Colour && len(s.layers) == 3 {
		img.Channels = []string{"red", "green", "blue"}
	}
	return img, nil
}

// stack is the planes of one image and the open files that hold them.
type stack struct {
	layers    []layer
	pixelSize float64
	files     []*os.File
}

// layer is one sample of a page.
type layer struct {
	page   *tiff.Page
	sample int
	name   string
}

func openStack(path string, options Options) (*stack, error) {
	s := &stack{}
	read := s.readFile
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		read = s.readFolder
	}
	err := read(path, options)
	if err == nil {
		err = s.prepare()
	}
	if err == nil && !options.namesAll(len(s.layers)) {
		err = s.dropAlpha()
	}
	if err != nil {
		_ = s.close() // Nothing was written.
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// pages opens a file and keeps it open.
func (s *stack) pages(path string) ([]*tiff.Page, error) {
	file, err := os.Open(path)
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, inner.Err
	}
	s.files = append(s.files, file)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	pages, err := tiff.Read(file, info.Size())
	if errors.Is(err, tiff.ErrNotTIFF) {
		err = notTIFF(file)
	}
	return pages, err
}

func (s *stack) prepare() error {
	first := s.layers[0].page
	for i, l := range s.layers {
		if !sameSize(l.page, first) {
			return fmt.Errorf("channel %d (%q) is %d by %d pixels, but the first is %d by %d; all must have one size",
				i+1, l.name, l.page.Width, l.page.Height, first.Width, first.Height)
		}
		if l.page.Orientation != first.Orientation {
			return fmt.Errorf("channel %d (%q) has another orientation (TIFF tag 274) than the first; save all the same way up", i+1, l.name)
		}
		if l.sample == 0 {
			if err := l.page.Prepare(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *stack) close() (err error) {
	for _, file := range s.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

func (s *stack) names() []string {
	names := make([]string, len(s.layers))
	for i, l := range s.layers {
		names[i] = l.name
	}
	return names
}

func (s *stack) grid(path string) tissue.Grid {
	first := s.layers[0].page
	grid := tissue.Grid{Name: path, Width: first.Width, Height: first.Height, PixelSize: s.pixelSize, Block: first.Block, Orientation: first.Orientation, Release: s.close}
	for _, file := range s.files {
		grid.Files = append(grid.Files, file.Name())
	}
	return grid
}

func (s *stack) cache(bytes int) *tiff.Cache {
	// A mask in strips is read once for each tile across the image, so a band as tall as a large tile must fit.
	const usual, band, most = 128 << 20, 1100, 1 << 30
	if first := s.layers[0].page; bytes <= 0 {
		bytes = band * first.Width * first.Bits / 8
		if first.Block.X >= first.Width {
			bytes *= first.Samples
		}
		bytes = min(max(bytes, usual), most)
	}
	return tiff.NewCache(bytes)
}

// planes returns a layer as intensities and as ids.
func planes(cache *tiff.Cache, l layer) (tissue.Plane[float32], tissue.Plane[uint64]) {
	format, size := l.page.Stored()
	return map[tiff.Format]map[int]func(*tiff.Cache, layer) (tissue.Plane[float32], tissue.Plane[uint64]){
		tiff.Unsigned: {1: planesOf[uint8], 2: planesOf[uint16], 4: planesOf[uint32], 8: planesOf[uint64]},
		tiff.Signed:   {1: planesOf[int8], 2: planesOf[int16], 4: planesOf[int32], 8: planesOf[int64]},
		tiff.Float:    {4: planesOf[float32], 8: planesOf[float64]},
	}[format][size](cache, l)
}

func planesOf[S tissue.Number](cache *tiff.Cache, l layer) (tissue.Plane[float32], tissue.Plane[uint64]) {
	return plane[S, float32]{cache, l, tissue.Intensities[S]}, plane[S, uint64]{cache, l, tissue.IDs[S]}
}

type plane[S tissue.Number, T float32 | uint64] struct {
	cache *tiff.Cache
	layer
	convert func([]T, []S) error
}

func (p plane[S, T]) Read(region image.Rectangle, dst []T, stride int) error {
	return tiff.Rows(p.cache, p.page, p.sample, region, func(x, y int, row []S) error {
		return p.convert(dst[(y-region.Min.Y)*stride+x-region.Min.X:], row)
	})
}
