package tissue

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
	"unicode"

	"github.com/escell/escell/internal/suggest"
)

// Image is a multiplexed image: one plane of intensities for each marker.
type Image struct {
	Grid
	// Channels names the planes. No two names are the same.
	Channels []string
	// Unnamed reports that the names are stand-ins, because the source gave none.
	Unnamed bool
	Planes  []Plane[float32]
}

// NewImage returns an image over pixels in memory, one slice of width*height values for each channel.
// It keeps the slices. Names may be nil.
func NewImage[T Number](width, height int, names []string, channels [][]T) (*Image, error) {
	if len(channels) == 0 {
		return nil, errors.New("an image needs at least one channel")
	}
	img := &Image{Grid: Grid{Name: "the image", Width: width, Height: height}}
	for i, pixels := range channels {
		if err := checkSize(fmt.Sprintf("channel %d", i+1), width, height, len(pixels)); err != nil {
			return nil, err
		}
		img.Planes = append(img.Planes, memory[T, float32]{pixels, width, Intensities[T]})
	}
	if names == nil {
		names = make([]string, len(channels))
	}
	if err := img.Rename(names); err != nil {
		return nil, err
	}
	return img, nil
}

// Intensities converts stored pixels to the values that an image gives. It is for those who write a [Plane].
func Intensities[T Number](dst []float32, src []T) error {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = float32(v)
	}
	return nil
}

// Rename names the channels, in order. An empty name becomes "channel 3", and a second "DAPI" becomes "DAPI (2)".
func (m *Image) Rename(names []string) error {
	if len(names) != len(m.Planes) {
		return fmt.Errorf("%s has %d channels, but %d names were given; give one name for each channel, in the image's order",
			m.Name, len(m.Planes), len(names))
	}
	m.Channels, m.Unnamed = make([]string, len(names)), true
	uses := map[string]int{}
	for i, name := range names {
		if name = strings.Join(strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " "); name == "" {
			name = fmt.Sprintf("channel %d", i+1)
		} else {
			m.Unnamed = false
		}
		unique := name
		for uses[unique] > 0 {
			uses[name]++
			unique = fmt.Sprintf("%s (%d)", name, uses[name])
		}
		uses[unique]++
		m.Channels[i] = unique
	}
	return nil
}

// Channel returns the index of a channel. Letter case counts only where two names differ in nothing else.
func (m *Image) Channel(name string) (int, error) {
	i := slices.Index(m.Channels, name)
	if i < 0 {
		i = slices.IndexFunc(m.Channels, func(have string) bool { return strings.EqualFold(have, strings.TrimSpace(name)) })
	}
	if i < 0 {
		return 0, fmt.Errorf("%s: %w", m.Name, suggest.Unknown("channel", name, m.Channels))
	}
	return i, nil
}

// Select returns a view of the named channels, in that order. Closing the view does nothing.
func (m *Image) Select(names ...string) (*Image, error) {
	view := &Image{Grid: m.Grid, Unnamed: m.Unnamed}
	view.Release = nil
	for _, name := range names {
		i, err := m.Channel(name)
		if err != nil {
			return nil, err
		}
		view.Channels, view.Planes = append(view.Channels, m.Channels[i]), append(view.Planes, m.Planes[i])
	}
	return view, nil
}

// Read fills dst with a region of every channel, laid out as [channel][y][x].
// Pixels outside the image are 0.
func (m *Image) Read(region image.Rectangle, dst []float32) error {
	for channel := range m.Planes {
		if err := m.ReadChannel(channel, region, dst); err != nil || region.Empty() {
			return err
		}
		dst = dst[region.Dx()*region.Dy():]
	}
	return nil
}

// ReadChannel is Read for one channel.
func (m *Image) ReadChannel(channel int, region image.Rectangle, dst []float32) error {
	if channel < 0 || channel >= len(m.Planes) {
		return fmt.Errorf("%s has %d channels, so none has the index %d", m.Name, len(m.Planes), channel)
	}
	return readPadded(&m.Grid, m.Planes[channel], region, dst)
}
