package images

import (
	"encoding/xml"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/internal/tiff"
)

// symbolsMark is the description by which escell knows a label image of its symbols.
const symbolsMark = "escell symbols"

// WriteMask writes a label TIFF for napari and Fiji, in the smallest unsigned type that holds its ids.
// If the ids are below 256, colours[id] is how Fiji shows each. Colours may be nil.
func WriteMask(w io.Writer, mask *tissue.Mask, colours []color.RGBA) error {
	var ids []uint64
	read := func(region image.Rectangle) error {
		ids = slices.Grow(ids[:0], region.Dx()*region.Dy())[:region.Dx()*region.Dy()]
		return mask.Read(region, ids)
	}
	bits := 8
	for _, window := range mask.Windows() {
		if err := read(window); err != nil {
			return err
		}
		for largest := slices.Max(ids); largest>>bits != 0; {
			bits *= 2
		}
	}
	var data []byte
	var description string
	if colours != nil {
		description = symbolsMark
	}
	return write(w, &mask.Grid, tiff.Stack{
		Description: description, Pages: 1, Bits: bits, Format: tiff.Unsigned, Palette: colours,
		Rows: func(_, top, bottom int) ([]byte, error) {
			err := read(image.Rect(0, top, mask.Width, bottom))
			data = data[:0]
			for _, id := range ids {
				data = tiff.AppendNumber(data, id, bits/8)
			}
			return data, err
		},
	})
}

// WriteImage writes an OME-TIFF with the image's channel names and pixel size.
// Its samples have 16 bits if that loses nothing, and are floats otherwise.
func WriteImage(w io.Writer, img *tissue.Image) error {
	var values []float32
	read := func(channel int, region image.Rectangle) error {
		values = slices.Grow(values[:0], region.Dx()*region.Dy())[:region.Dx()*region.Dy()]
		return img.ReadChannel(channel, region, values)
	}
	stack, kind := tiff.Stack{Pages: len(img.Planes), Bits: 16, Format: tiff.Unsigned}, "uint16"
	for channel := range img.Planes {
		for _, window := range img.Windows() {
			if err := read(channel, window); err != nil {
				return err
			}
			if slices.ContainsFunc(values, func(v float32) bool { return float32(uint16(v)) != v }) {
				stack.Bits, stack.Format, kind = 32, tiff.Float, "float"
			}
		}
	}
	var data []byte
	stack.Description = describeOME(img, kind)
	stack.Rows = func(channel, top, bottom int) ([]byte, error) {
		err := read(channel, image.Rect(0, top, img.Width, bottom))
		data = data[:0]
		for _, v := range values {
			number := math.Float32bits(v)
			if stack.Format == tiff.Unsigned {
				number = uint32(v)
			}
			data = tiff.AppendNumber(data, uint64(number), stack.Bits/8)
		}
		return data, err
	}
	return write(w, &img.Grid, stack)
}

func write(w io.Writer, grid *tissue.Grid, stack tiff.Stack) error {
	if grid.Bounds().Empty() || stack.Pages == 0 {
		return fmt.Errorf("%s has no pixels to write", grid.Name)
	}
	stack.Width, stack.Height, stack.PixelSize = grid.Width, grid.Height, grid.PixelSize
	return stack.Write(w)
}

func describeOME(img *tissue.Image, kind string) string {
	var b strings.Builder
	fmt.Fprintf(&b, `%s<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" Creator="escell"><Image ID="Image:0">`+
		`<Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="%s" SizeX="%d" SizeY="%d" SizeC="%d" SizeZ="1" SizeT="1"`,
		xml.Header, kind, img.Width, img.Height, len(img.Planes))
	if img.PixelSize > 0 {
		fmt.Fprintf(&b, ` PhysicalSizeX="%g" PhysicalSizeY="%[1]g"`, img.PixelSize)
	}
	b.WriteString(">")
	for i, name := range img.Channels {
		if img.Unnamed {
			name = ""
		}
		fmt.Fprintf(&b, `<Channel ID="Channel:0:%d" SamplesPerPixel="1" Name="`, i)
		_ = xml.EscapeText(&b, []byte(name)) // A builder takes every write.
		b.WriteString(`"/>`)
	}
	fmt.Fprintf(&b, `<TiffData IFD="0" PlaneCount="%d"/></Pixels></Image></OME>`, len(img.Planes))
	return b.String()
}
