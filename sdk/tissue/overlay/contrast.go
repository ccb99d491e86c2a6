package overlay

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"
	"sync"

	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/internal/sweep"
)

// contrast holds a channel's extremes, and the range from black to full brightness.
type contrast struct{ minimum, low, high, maximum float32 }

// pixelPair is a sampled pixel and one that is two columns away.
type pixelPair struct{ value, neighbour float32 }

// pixelSummary describes the finite pixels of a channel.
type pixelSummary struct {
	minimum, maximum float32
	// peak is the highest level that a square of four pixels reaches, which a hot pixel does not.
	peak   float32
	sample []pixelPair
}

func newPixelSummary() pixelSummary {
	return pixelSummary{minimum: math.MaxFloat32, maximum: -math.MaxFloat32, peak: -math.MaxFloat32}
}

func finite(v float32) bool { return v < 1e37 && v > -1e37 }

func summarise(pixels []float32, width, stride int) pixelSummary {
	s := newPixelSummary()
	for i, v := range pixels {
		if v >= s.minimum && v <= s.peak || !finite(v) {
			continue
		}
		s.minimum, s.maximum = min(s.minimum, v), max(s.maximum, v)
		if i+width+1 < len(pixels) {
			if level := min(v, pixels[i+1], pixels[i+width], pixels[i+width+1]); level > s.peak {
				s.peak = level
			}
		}
	}
	for i := 0; i < len(pixels); i += stride {
		if pair := (pixelPair{pixels[i], pixels[(i+2)%len(pixels)]}); finite(pair.value) {
			s.sample = append(s.sample, pair)
		}
	}
	return s
}

// autoContrast reads all of a channel, so that every region is shown alike and no spot is missed.
func autoContrast(ctx context.Context, img *tissue.Image, channel int) (contrast, error) {
	const sampleSize = 1 << 15
	whole, stride := newPixelSummary(), sweep.Area(img.Bounds())/sampleSize|1
	var mu sync.Mutex
	err := sweep.Each(ctx, windowsOf(img.Bounds(), 1024), 0, func(buffer *[]float32, window image.Rectangle) error {
		*buffer = sweep.Resize(*buffer, sweep.Area(window))
		if err := img.ReadChannel(channel, window, *buffer); err != nil {
			return err
		}
		part := summarise(*buffer, window.Dx(), stride)
		mu.Lock()
		defer mu.Unlock()
		whole = pixelSummary{min(whole.minimum, part.minimum), max(whole.maximum, part.maximum), max(whole.peak, part.peak), append(whole.sample, part.sample...)}
		return nil
	})
	return whole.contrast(), err
}

// contrast runs from the 2nd percentile to the 99.9th. If that is still noise, the noise is left dark, and the range
// runs to any spot that is far brighter.
func (s pixelSummary) contrast() contrast {
	if len(s.sample) == 0 {
		return contrast{0, 0, 1, 1}
	}
	slices.SortFunc(s.sample, func(a, b pixelPair) int {
		if a.value != b.value {
			return cmp.Compare(a.value, b.value)
		}
		return cmp.Compare(a.neighbour, b.neighbour)
	})
	rank := func(share float64) int { return int(share * float64(len(s.sample))) }
	c := contrast{s.minimum, s.sample[rank(0.02)].value, s.sample[rank(0.999)].value, s.maximum}
	// The neighbours of bright noise are background, and those of bright stain are stain.
	bright, stained := s.sample[rank(0.997):rank(0.999)+1], 0
	for _, pair := range bright {
		if pair.neighbour > (s.sample[rank(0.5)].value+pair.value)/2 {
			stained++
		}
	}
	if median := s.sample[rank(0.5)].value; 5*stained < 2*len(bright) {
		if s.peak-c.low > 2*(c.high-c.low) {
			c.high = s.peak
		}
		c.low, c.high = median, max(c.high, median+6*(median-c.low))
	}
	if c.high == c.low {
		c.low, c.high = c.minimum, c.maximum
	}
	if c.high == c.low {
		c.high = c.low + max(1, c.low, -c.low)
	}
	return c
}

// The viewer stores a pixel as one of 256 codes, which cover all of a channel's values. Most lie between low and high,
// by the square root, which keeps dim detail. Those below are linear, and those above logarithmic.
const lowCode, highCode = 15, 215

func (c contrast) encode(v float32) uint8 {
	switch span := c.high - c.low; {
	case v > c.high && c.maximum > c.high:
		share := math.Log(float64((v-c.low)/span)) / math.Log1p(float64((c.maximum-c.high)/span))
		return uint8(highCode + (255-highCode)*min(share, 1) + 0.5)
	case v >= c.low:
		return uint8(lowCode + (highCode-lowCode)*math.Sqrt(float64(min((v-c.low)/span, 1))) + 0.5)
	case v > c.minimum:
		return uint8(lowCode*(v-c.minimum)/(c.low-c.minimum) + 0.5)
	}
	return 0
}

// values returns the value of each code.
func (c contrast) values() (values [256]float32) {
	span, minimum, maximum := float64(c.high-c.low), min(c.minimum, c.low), max(c.maximum, c.high)
	for code := range values {
		switch at := float64(code); {
		case code < lowCode:
			values[code] = minimum + (c.low-minimum)*float32(at/lowCode)
		case code <= highCode:
			root := (at - lowCode) / (highCode - lowCode)
			values[code] = c.low + float32(span*root*root)
		default:
			values[code] = min(c.low+float32(span*math.Pow(float64(maximum-c.low)/span, (at-highCode)/(255-highCode))), maximum)
		}
	}
	values[255] = maximum
	return values
}
