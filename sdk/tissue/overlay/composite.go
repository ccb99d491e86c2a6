package overlay

import (
	"context"
	"image"
	"slices"

	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/internal/sweep"
)

// windowsOf cuts a region into squares, row by row.
func windowsOf(region image.Rectangle, side int) (windows []image.Rectangle) {
	for y := region.Min.Y; y < region.Max.Y; y += side {
		for x := region.Min.X; x < region.Max.X; x += side {
			windows = append(windows, image.Rect(x, y, x+side, y+side).Intersect(region))
		}
	}
	return windows
}

func shrunk(region image.Rectangle, shrink int) image.Rectangle {
	return image.Rect(0, 0, (region.Dx()+shrink-1)/shrink, (region.Dy()+shrink-1)/shrink)
}

// readGrey reads a region of a channel, averaging squares of shrink by shrink pixels.
func readGrey(ctx context.Context, img *tissue.Image, name string, region image.Rectangle, shrink int, encode func(float32) uint8) (*image.Gray, error) {
	out, channel := image.NewGray(shrunk(region, shrink)), slices.Index(img.Channels, name)
	return out, sweep.Each(ctx, windowsOf(region, max(1024/shrink, 1)*shrink), 0, func(buffer *[]float32, window image.Rectangle) error {
		*buffer = sweep.Resize(*buffer, sweep.Area(window))
		if err := img.ReadChannel(channel, window, *buffer); err != nil {
			return err
		}
		corner, width, height := window.Min.Sub(region.Min).Div(shrink), window.Dx(), window.Dy()
		for y := 0; y*shrink < height; y++ {
			row, rows := out.Pix[out.PixOffset(corner.X, corner.Y+y):], min(shrink, height-y*shrink)
			for x := 0; x*shrink < width; x++ {
				sum, columns := float32(0), min(shrink, width-x*shrink)
				for i := range rows {
					for _, v := range (*buffer)[(y*shrink+i)*width+x*shrink:][:columns] {
						sum += v
					}
				}
				row[x] = encode(sum / float32(rows*columns))
			}
		}
		return nil
	})
}

// composite adds up the layers' light.
func composite(ctx context.Context, img *tissue.Image, layers []layer, region image.Rectangle, shrink int) (*image.RGBA, error) {
	out := image.NewRGBA(shrunk(region, shrink))
	for i := 3; i < len(out.Pix); i += 4 {
		out.Pix[i] = 255
	}
	for _, l := range layers {
		plane, err := readGrey(ctx, img, l.Channel, region, shrink, func(v float32) uint8 { return uint8(255*l.level(v, 1) + 0.5) })
		if err != nil {
			return nil, err
		}
		for i, level := range plane.Pix {
			for c, strength := range [...]uint8{l.Colour.R, l.Colour.G, l.Colour.B} {
				out.Pix[4*i+c] = uint8(min(int(out.Pix[4*i+c])+int(level)*int(strength)/255, 255))
			}
		}
	}
	return out, nil
}
