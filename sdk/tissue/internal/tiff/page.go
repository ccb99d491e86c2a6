package tiff

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
)

// Format is the kind of number in a sample.
type Format int

// The sample formats of TIFF 6.0.
const (
	Unsigned Format = 1
	Signed   Format = 2
	Float    Format = 3
)

const (
	photometricGrey    = 1
	photometricRGB     = 2
	photometricPalette = 3
	photometricYCbCr   = 6

	maxSide  = 1 << 20
	maxBlock = 1<<31 - 1
)

// Page is one image in a file.
type Page struct {
	Width, Height, Samples, Depth int
	Bits                          int
	Format                        Format
	// Colour reports that the first three samples are red, green and blue.
	Colour bool
	// Reduced reports that the page is marked as a thumbnail, a smaller level or a transparency mask.
	Reduced           bool
	Description, Name string
	// Resolution is in pixels per unit, and Unit in micrometres. Each is 0 when the page does not give it,
	// and so is the resolution of oblong pixels.
	Resolution, Unit float64
	// Orientation is from 2 to 8 if the page is to be flipped or turned for display, and otherwise 0.
	Orientation int
	// ImageJ holds the parts of ImageJ's private tag.
	ImageJ [][]byte
	// Block is the size of a tile or strip.
	Block image.Point

	file                                *file
	compression, predictor, photometric int
	tiled, planar, mixed, reversed      bool
	offsets, counts, extras             []uint64
	jpegTables                          []byte
}

func newPage(d *directory) *Page {
	p := &Page{
		Width: d.integer(tagWidth, 0), Height: d.integer(tagHeight, 0), Depth: d.integer(tagDepth, 1),
		Samples: d.integer(tagSamples, 1), Bits: d.integer(tagBits, 1), Format: Format(d.integer(tagSampleFormat, 1)),
		Reduced:     d.integer(tagSubfileType, 0)&0b101 != 0,
		Description: d.text(tagDescription), Name: d.text(tagPageName),
		Unit: map[int]float64{2: 25400, 3: 10000, 4: 1000, 5: 1}[d.integer(tagResolutionUnit, 2)],
		file: d.file, compression: d.integer(tagCompression, none), predictor: d.integer(tagPredictor, 1),
		photometric: d.integer(tagPhotometric, photometricGrey), jpegTables: d.bytes(tagJPEGTables),
		tiled: d.entries[tagTileWidth] != nil, planar: d.integer(tagPlanar, 1) == 2, reversed: d.integer(tagFillOrder, 1) == 2,
		mixed:   len(slices.Compact(d.numbers(tagBits))) > 1 || len(slices.Compact(d.numbers(tagSampleFormat))) > 1,
		offsets: d.numbers(tagTileOffsets), counts: d.numbers(tagTileCounts), extras: d.numbers(tagExtraSamples),
	}
	if orientation := d.integer(tagOrientation, 1); orientation >= 2 && orientation <= 8 {
		p.Orientation = orientation
	}
	p.Colour = p.Samples >= 3 && (p.photometric == photometricRGB || p.photometric == photometricYCbCr)
	if p.Format == 4 { // "Undefined", which readers take as unsigned.
		p.Format = Unsigned
	}
	if ratio := d.numbers(tagXResolution); len(ratio) == 2 && ratio[1] != 0 {
		p.Resolution = float64(ratio[0]) / float64(ratio[1])
	}
	if ratio := d.numbers(tagYResolution); len(ratio) == 2 && ratio[1] != 0 && !Square(p.Resolution, float64(ratio[0])/float64(ratio[1])) {
		p.Resolution = 0
	}
	p.Block = image.Pt(p.Width, min(d.integer(tagRowsPerStrip, p.Height), p.Height))
	if p.tiled {
		p.Block = image.Pt(d.integer(tagTileWidth, 0), d.integer(tagTileHeight, 0))
	}
	if len(p.offsets) == 0 {
		p.offsets, p.counts = d.numbers(tagStripOffsets), d.numbers(tagStripCounts)
	}
	rest := d.bytes(tagImageJ)
	for _, count := range d.numbers(tagImageJCounts) {
		if count > uint64(len(rest)) || len(p.ImageJ) > MaxPages {
			break
		}
		p.ImageJ, rest = append(p.ImageJ, rest[:count]), rest[count:]
	}
	return p
}

// Square reports whether one size serves for both sides of a pixel. A height of 0 is taken as not given.
func Square(width, height float64) bool { return height == 0 || math.Abs(width-height) <= 0.02*width }

// IsAlpha reports whether the page's tags call a sample transparency.
func (p *Page) IsAlpha(sample int) bool {
	const associated, unassociated = 1, 2
	extra := sample - (p.Samples - len(p.extras))
	return sample > 0 && extra >= 0 && (p.extras[extra] == associated || p.extras[extra] == unassociated)
}

// interleaved returns the number of samples that share a block.
func (p *Page) interleaved() int {
	if p.planar {
		return 1
	}
	return p.Samples
}

func (p *Page) rowBytes() int { return (p.Block.X*p.interleaved()*p.Bits + 7) / 8 }

func (p *Page) across() int { return (p.Width + p.Block.X - 1) / p.Block.X }

func (p *Page) down() int { return (p.Height + p.Block.Y - 1) / p.Block.Y }

// rows returns the height of a block that lies inside the page.
func (p *Page) rows(block int) int {
	return min(p.Block.Y, p.Height-block/p.across()%p.down()*p.Block.Y)
}

// Prepare checks that the page's pixels can be read, and must come before any read. Pages that are not needed,
// such as a slide's label, may thus be in any form.
func (p *Page) Prepare() error {
	if err := p.checkForm(); err != nil {
		return err
	}
	blocks := p.across() * p.down() * (p.Samples / p.interleaved())
	if len(p.offsets) < blocks || len(p.counts) < blocks && p.compression != none {
		return damaged("it lists %d of its %d blocks", min(len(p.offsets), len(p.counts)), blocks)
	}
	if p.rowBytes()*p.Block.Y > maxBlock && (p.compression != none || p.tiled) {
		return errors.New("one block of it holds more than 2 GiB; save it in tiles")
	}
	for i := len(p.counts); i < blocks; i++ {
		p.counts = append(p.counts, uint64(p.rows(i)*p.rowBytes()))
	}
	p.offsets, p.counts = p.offsets[:blocks], p.counts[:blocks]
	for i, count := range p.counts {
		size := uint64(p.rows(i) * p.rowBytes())
		// Some writers get the length of plain pixels wrong, or leave it at 0.
		if p.compression == none && (count > size || count == 0 && p.offsets[i] != 0 && !p.tiled) {
			p.counts[i], count = size, size
		}
		if !p.file.holds(p.offsets[i], count) {
			return damaged("block %d lies past its end", i+1)
		}
		// A block of no bytes stands for zeros, which makes sense only for a tile or a strip of ordinary size.
		if count == 0 && size > 1<<26 || count > 0 && size/count > codecs[p.compression].bestRatio {
			return damaged("block %d is too short", i+1)
		}
	}
	p.splitStrips()
	return nil
}

func (p *Page) checkForm() error {
	const remedy = "convert it to an OME-TIFF with LZW, deflate or zstd, for example with bfconvert"
	_, known := codecs[p.compression]
	whole := p.Bits == 8 || p.Bits == 16 || p.Bits == 32 || p.Bits == 64
	switch {
	case min(p.Width, p.Height, p.Samples, p.Block.X, p.Block.Y) < 1:
		return damaged("a page has no size")
	case max(p.Width, p.Height, p.Block.X, p.Block.Y) > maxSide || p.Samples > MaxPages:
		return fmt.Errorf("a page of %d by %d pixels and %d samples is past the limit of %d pixels a side and %d samples; crop it",
			p.Width, p.Height, p.Samples, maxSide, MaxPages)
	case !known:
		return fmt.Errorf("its compression, %s, is not supported; %s", compressionName(p.compression), remedy)
	case p.mixed, p.Format < Unsigned, p.Format > Float, p.Format == Float && p.Bits == 8,
		!whole && (p.Format != Unsigned || p.Bits < 1 || p.Bits > 16 || p.predictor != 1):
		return fmt.Errorf("its samples (%d bits, format %d) are not supported; %s", p.Bits, p.Format, remedy)
	case p.compression == jpegNew && p.Bits != 8, p.compression != jpegNew && p.photometric == photometricYCbCr:
		return fmt.Errorf("its kind of JPEG or YCbCr colour is not supported; %s", remedy)
	case p.predictor < 1, p.predictor > 3, p.reversed:
		return fmt.Errorf("its predictor (%d) or bit order is not supported; %s", p.predictor, remedy)
	}
	return nil
}

// splitStrips cuts tall uncompressed strips into short ones, so that a small read costs little.
func (p *Page) splitStrips() {
	const goodSize = 1 << 17
	rows := max(goodSize/p.rowBytes(), 1)
	if p.compression != none || p.tiled || p.Block.Y <= rows || slices.Contains(p.counts, 0) ||
		uint64(p.rowBytes()*p.Height) > p.file.size/uint64(p.Samples/p.interleaved()) { // Strips that share their bytes.
		return
	}
	for p.down() > 1 && p.Block.Y%rows != 0 {
		rows--
	}
	var offsets, counts []uint64
	for i, at := range p.offsets {
		for y := 0; y < p.rows(i); y += rows {
			offsets = append(offsets, at+uint64(y*p.rowBytes()))
			counts = append(counts, uint64(min(rows, p.rows(i)-y)*p.rowBytes()))
		}
	}
	p.offsets, p.counts, p.Block.Y = offsets, counts, rows
}

// Repeat returns the pages of a stack of which only the first has tags, while the others' pixels follow its own.
// ImageJ writes stacks above 4 GiB in this way.
func (p *Page) Repeat(count int) ([]*Page, error) {
	if err := p.checkForm(); err != nil {
		return nil, err
	}
	size := uint64(p.rowBytes() * p.Height)
	if p.compression != none || p.tiled || p.interleaved() != p.Samples || len(p.offsets) == 0 || count > MaxPages ||
		size > p.file.size/uint64(count) {
		return nil, damaged("it declares %d planes but holds one", count)
	}
	pages := make([]*Page, count)
	for i := range pages {
		page := *p
		page.offsets, page.counts, page.Block.Y = []uint64{p.offsets[0] + uint64(i)*size}, nil, p.Height
		pages[i] = &page
	}
	return pages, nil
}

// Fold joins pages that each hold one row of an image, a pixel to a line, into a page with a sample for each column.
// That is how tifffile stores an array whose last axis is the channel.
func Fold(rows []*Page) (*Page, error) {
	p := *rows[0]
	p.Width, p.Height, p.Samples, p.Block = rows[0].Height, len(rows), rows[0].Width, image.Pt(rows[0].Height, 1)
	p.offsets, p.counts, p.planar = nil, nil, false
	for _, row := range rows {
		if len(row.offsets) != 1 || len(row.counts) != 1 || row.tiled || row.predictor != 1 || row.Bits%8 != 0 || row.compression == jpegNew {
			return nil, errors.New("its channels seem to be on the last axis; save the array with the channel axis first")
		}
		p.offsets, p.counts = append(p.offsets, row.offsets[0]), append(p.counts, row.counts[0])
	}
	return &p, nil
}
