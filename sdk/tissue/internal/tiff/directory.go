// Package tiff reads and writes the TIFF container: pages, tags and compressed blocks.
//
// golang.org/x/image/tiff reads only the first page, whole, and knows neither BigTIFF, floats nor many samples,
// so the container is handled here. Decompression is left to libraries.
package tiff

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// The tags in use, named as in TIFF 6.0.
const (
	tagSubfileType    = 254
	tagWidth          = 256
	tagHeight         = 257
	tagBits           = 258
	tagCompression    = 259
	tagPhotometric    = 262
	tagFillOrder      = 266
	tagDescription    = 270
	tagStripOffsets   = 273
	tagOrientation    = 274
	tagSamples        = 277
	tagRowsPerStrip   = 278
	tagStripCounts    = 279
	tagXResolution    = 282
	tagYResolution    = 283
	tagPlanar         = 284
	tagPageName       = 285
	tagResolutionUnit = 296
	tagPredictor      = 317
	tagColourMap      = 320
	tagTileWidth      = 322
	tagTileHeight     = 323
	tagTileOffsets    = 324
	tagTileCounts     = 325
	tagExtraSamples   = 338
	tagSampleFormat   = 339
	tagJPEGTables     = 347
	tagDepth          = 32997
	tagImageJCounts   = 50838
	tagImageJ         = 50839
)

// Field types.
const (
	typeASCII    = 2
	typeShort    = 3
	typeLong     = 4
	typeRational = 5
	typeLong8    = 16
)

// MaxPages bounds the pages of a file, and the channels of an image.
const MaxPages = 1 << 16

// ErrNotTIFF is the error for a file that does not start as a TIFF does.
var ErrNotTIFF = errors.New("it is not a TIFF file")

func damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged or cut short (%w); copy or export it again", fmt.Errorf(format, args...))
}

// file is an open TIFF.
type file struct {
	reader io.ReaderAt
	size   uint64
	order  binary.ByteOrder
	word   uint64 // The size of an offset: 4, or 8 in BigTIFF.
	// budget is how many more bytes of directories may be read. Pages that share or loop over their tags would
	// otherwise make a small file take any amount of memory.
	budget uint64
}

// Read returns the pages of a TIFF or BigTIFF file. The smaller levels of a pyramid that hang below a page are left out.
func Read(reader io.ReaderAt, size int64) ([]*Page, error) {
	f := &file{reader: reader, size: uint64(size), word: 4, budget: 4*uint64(size) + 1<<20}
	header, err := f.fetch(0, 16)
	if err != nil {
		return nil, ErrNotTIFF
	}
	switch string(header[:4]) {
	case "II*\x00", "II+\x00":
		f.order = binary.LittleEndian
	case "MM\x00*", "MM\x00+":
		f.order = binary.BigEndian
	default:
		return nil, ErrNotTIFF
	}
	if f.order.Uint16(header[2:]) == '+' {
		f.word = 8
	}
	var pages []*Page
	seen := map[uint64]bool{}
	for at := f.number(header[f.word:][:f.word]); at != 0; {
		if seen[at] {
			return nil, damaged("its pages form a loop")
		}
		if len(pages) == MaxPages {
			return nil, fmt.Errorf("it has more than %d pages; save only the channels of one image", MaxPages)
		}
		seen[at] = true
		var tags *directory
		if tags, at, err = f.directory(at); err != nil {
			return nil, err
		}
		page := newPage(tags)
		if tags.err != nil {
			return nil, tags.err
		}
		pages = append(pages, page)
	}
	if len(pages) == 0 {
		return nil, damaged("it has no pages")
	}
	return pages, nil
}

func (f *file) holds(at, count uint64) bool { return at <= f.size && count <= f.size-at }

func (f *file) fetch(at, count uint64) ([]byte, error) {
	if !f.holds(at, count) || count > f.budget {
		return nil, damaged("a table of tags lies past its end")
	}
	f.budget -= count
	data := make([]byte, count)
	return data, f.readAt(data, at)
}

func (f *file) readAt(data []byte, at uint64) error {
	if n, err := f.reader.ReadAt(data, int64(at)); n < len(data) {
		return err
	}
	return nil
}

// number decodes an unsigned integer of 1, 2, 4 or 8 bytes.
func (f *file) number(data []byte) uint64 {
	switch len(data) {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(f.order.Uint16(data))
	case 4:
		return uint64(f.order.Uint32(data))
	}
	return f.order.Uint64(data)
}

// directory holds the tags of one page, whose values are read on demand. It keeps the first error.
type directory struct {
	*file
	entries map[uint16][]byte
	err     error
}

func (f *file) directory(at uint64) (d *directory, next uint64, err error) {
	countSize, entrySize := uint64(2), 4+2*f.word
	if f.word == 8 {
		countSize = 8
	}
	data, err := f.fetch(at, countSize)
	if err != nil {
		return nil, 0, err
	}
	count := min(f.number(data), f.size)
	if data, err = f.fetch(at+countSize, count*entrySize+f.word); err != nil {
		return nil, 0, err
	}
	d = &directory{file: f, entries: map[uint16][]byte{}}
	for ; count > 0; count, data = count-1, data[entrySize:] {
		// tifffile may write a second description after the one that others wrote.
		if tag := f.order.Uint16(data); d.entries[tag] == nil {
			d.entries[tag] = data[:entrySize]
		}
	}
	return d, f.number(data), nil
}

// value returns the bytes of a tag and the size of each number in them.
func (d *directory) value(tag uint16) (data []byte, size uint64) {
	entry := d.entries[tag]
	if entry == nil || d.err != nil {
		return nil, 1
	}
	kind, count, inline := d.order.Uint16(entry[2:]), min(d.number(entry[4:][:d.word]), d.size), entry[4+d.word:]
	switch kind {
	case typeShort, 8:
		size = 2
	case typeLong, 9, 11, 13:
		size = 4
	case typeRational, 10:
		size, count = 4, 2*count
	case 12, typeLong8, 17, 18:
		size = 8
	default:
		size = 1
	}
	if count*size <= d.word {
		return inline[:count*size], size
	}
	data, d.err = d.fetch(d.number(inline), count*size)
	return data, size
}

func (d *directory) bytes(tag uint16) []byte {
	data, _ := d.value(tag)
	return data
}

func (d *directory) text(tag uint16) string { return string(bytes.TrimRight(d.bytes(tag), "\x00")) }

func (d *directory) numbers(tag uint16) []uint64 {
	data, size := d.value(tag)
	numbers := make([]uint64, uint64(len(data))/size)
	for i := range numbers {
		numbers[i] = d.number(data[uint64(i)*size:][:size])
	}
	return numbers
}

// integer returns the first number of a tag, small enough that the product of two cannot overflow.
func (d *directory) integer(tag uint16, missing int) int {
	if numbers := d.numbers(tag); len(numbers) > 0 {
		return int(min(numbers[0], 1<<30))
	}
	return missing
}
