package tiff

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/image/tiff/lzw"
)

const (
	none    = 1
	jpegNew = 7
	deflate = 8
)

// codecs lists the supported compressions. A block that claims to beat bestRatio is refused before memory is spent on it.
var codecs = map[int]struct {
	decode    func(d *decoder, p *Page, dst, src []byte) error
	bestRatio uint64
}{
	none:    {nil, 1},
	5:       {(*decoder).lzw, 4096},
	jpegNew: {(*decoder).jpeg, 1024},
	deflate: {(*decoder).deflate, 1040},
	32946:   {(*decoder).deflate, 1040},
	32773:   {(*decoder).packBits, 64},
	34926:   {(*decoder).zstd, 1 << 15},
	50000:   {(*decoder).zstd, 1 << 15},
}

func compressionName(code int) string {
	switch code {
	case 6:
		return "old-style JPEG"
	case 33003, 33004, 33005, 34712:
		return "JPEG 2000"
	case 34925:
		return "LZMA"
	case 22610, 34934:
		return "JPEG XR"
	case 50002, 52546:
		return "JPEG XL"
	}
	return fmt.Sprintf("number %d", code)
}

// decoder holds what one goroutine reuses from block to block.
type decoder struct {
	packed, block, row []byte
	zlib               io.ReadCloser
	zstandard          *zstd.Decoder
}

// lzw has no checksum, but a damaged stream seldom unpacks to whole rows. Some writers leave out its end mark.
func (*decoder) lzw(p *Page, dst, src []byte) error {
	r := lzw.NewReader(bytes.NewReader(src), lzw.MSB, 8)
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	if rest, err := drain(r, p); err == nil && rest%int64(p.rowBytes()) != 0 {
		return errors.New("it unpacks to the wrong length")
	}
	return nil
}

func (d *decoder) deflate(p *Page, dst, src []byte) (err error) {
	if resetter, ok := d.zlib.(zlib.Resetter); ok {
		err = resetter.Reset(bytes.NewReader(src), nil)
	} else {
		d.zlib, err = zlib.NewReader(bytes.NewReader(src))
	}
	if err != nil {
		return err
	}
	return readChecked(d.zlib, p, dst)
}

func (d *decoder) zstd(p *Page, dst, src []byte) (err error) {
	if d.zstandard == nil {
		if d.zstandard, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<27)); err != nil {
			return err
		}
	}
	if err := d.zstandard.Reset(bytes.NewReader(src)); err != nil {
		return err
	}
	return readChecked(d.zstandard, p, dst)
}

// readChecked fills dst and then reads to the stream's end, where its checksum is compared.
func readChecked(r io.Reader, p *Page, dst []byte) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	_, err := drain(r, p)
	return err
}

// drain reads and counts what follows the rows inside the page, such as the padding of the lowest tiles.
func drain(r io.Reader, p *Page) (int64, error) {
	const slack = 1 << 24 // A page that is lower than its strip may be padded to the strip's height.
	limit := int64(p.rowBytes())*int64(p.Block.Y) + slack
	rest, err := io.Copy(io.Discard, io.LimitReader(r, limit))
	if rest == limit {
		err = errors.New("it unpacks to far more than a block")
	}
	return rest, err
}

func (*decoder) packBits(_ *Page, dst, src []byte) error {
	for len(dst) > 0 {
		if len(src) < 2 {
			return io.ErrUnexpectedEOF
		}
		switch n := int(int8(src[0])); {
		case n == -128:
			src = src[1:]
		case n >= 0:
			copied := copy(dst, src[1:min(n+2, len(src))])
			dst, src = dst[copied:], src[1+copied:]
		default:
			run := min(1-n, len(dst))
			for i := range run {
				dst[i] = src[1]
			}
			dst, src = dst[run:], src[2:]
		}
	}
	return nil
}

func (*decoder) jpeg(p *Page, dst, src []byte) error {
	if len(p.jpegTables) > 4 && len(src) > 2 { // The shared tables are a stream of their own: join the two.
		src = slices.Concat(p.jpegTables[:len(p.jpegTables)-2], src[2:])
	}
	config, err := jpeg.DecodeConfig(bytes.NewReader(src))
	if err != nil {
		return err
	}
	const padding = 16
	if config.Width > p.Block.X+padding || config.Height > p.Block.Y+padding {
		return errors.New("its JPEG is larger than the block")
	}
	decoded, err := jpeg.Decode(bytes.NewReader(src))
	if err != nil {
		return err
	}
	// Aperio stores red, green and blue as they are, and says so only in the TIFF tags.
	untransformed := p.photometric != photometricYCbCr && !bytes.Contains(src[:min(len(src), 1024)], []byte("JFIF\x00"))
	samples, width := p.interleaved(), min(config.Width, p.Block.X)
	clear(dst)
	for y := range min(config.Height, len(dst)/p.rowBytes()) {
		row := dst[y*p.rowBytes():]
		if grey, ok := decoded.(*image.Gray); ok && samples == 1 {
			copy(row[:width], grey.Pix[y*grey.Stride:])
			continue
		}
		for x := range width {
			var c color.RGBA
			switch m := decoded.(type) {
			case *image.RGBA:
				c = m.RGBAAt(x, y)
			case *image.YCbCr:
				c.R = m.Y[m.YOffset(x, y)]
				if c.G, c.B = chroma(m, x, y); !untransformed {
					c.R, c.G, c.B = color.YCbCrToRGB(c.R, c.G, c.B)
				}
			default:
				samples = 0
			}
			if samples != 3 {
				return errors.New("its JPEG is neither grey nor of three colours, as the tags say")
			}
			row[3*x], row[3*x+1], row[3*x+2] = c.R, c.G, c.B
		}
	}
	return nil
}

// chroma interpolates halved colour planes as libjpeg does, where image/jpeg would repeat each sample.
// On a plane of full size, both neighbours are the pixel's own sample.
func chroma(m *image.YCbCr, x, y int) (cb, cr uint8) {
	nearX, nearY := x, y
	if m.SubsampleRatio == image.YCbCrSubsampleRatio420 || m.SubsampleRatio == image.YCbCrSubsampleRatio422 {
		nearX = min(max(x+2*(x%2)-1, 0), m.Rect.Max.X-1)
	}
	if m.SubsampleRatio == image.YCbCrSubsampleRatio420 || m.SubsampleRatio == image.YCbCrSubsampleRatio440 {
		nearY = min(max(y+2*(y%2)-1, 0), m.Rect.Max.Y-1)
	}
	own, across, down, corner := m.COffset(x, y), m.COffset(nearX, y), m.COffset(x, nearY), m.COffset(nearX, nearY)
	blend := func(plane []uint8) uint8 {
		return uint8((9*int(plane[own]) + 3*int(plane[across]) + 3*int(plane[down]) + int(plane[corner]) + 8) / 16)
	}
	return blend(m.Cb), blend(m.Cr)
}
