package images

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/escell/escell/sdk/tissue/internal/tiff"
)

// axisLabel matches the labels that Bio-Formats gives to planes, such as "c:1/4 z:2/9 - slide".
var axisLabel = regexp.MustCompile(`^[czt]:\d+`)

// readImageJ reads a stack or hyperstack.
func (s *stack) readImageJ(pages []*tiff.Page, options Options) (err error) {
	first, settings := pages[0], map[string]string{}
	for line := range strings.Lines(first.Description) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		settings[key] = value
	}
	count := func(key string) int {
		n, _ := strconv.Atoi(settings[key])
		return max(n, 1)
	}
	if size := micrometres(1/first.Resolution, settings["unit"]); size > 0 {
		s.pixelSize = size
	}
	labels := imageJLabels(first.ImageJ)
	if slices.ContainsFunc(labels, axisLabel.MatchString) {
		labels = nil
	}
	// ImageJ calls the planes of every plain stack slices. With a name each and no spacing, they are markers.
	named := len(labels) == count("slices") && !slices.Contains(labels, "") || options.namesAll(count("slices")) && settings["hyperstack"] == ""
	markers := named && count("channels") == 1 && count("frames") == 1 && settings["spacing"] == "" ||
		options.namesCycles(count("channels"), count("images"))
	if err := axesError(count("slices"), count("frames")); err != nil && !markers && !options.Stack {
		return err
	}
	if len(pages) == 1 && count("images") > first.Samples {
		if pages, err = first.Repeat(count("images")); err != nil {
			return err
		}
	}
	if err := s.add(pages...); err != nil {
		return err
	}
	s.name(labels)
	return nil
}

// imageJLabels reads the slices' labels. The first part lists a type and a count for each run of the others.
func imageJLabels(parts [][]byte) (labels []string) {
	if len(parts) == 0 || len(parts[0]) < 4 {
		return nil
	}
	var order binary.ByteOrder = binary.BigEndian
	if string(parts[0][:4]) == "JIJI" {
		order = binary.LittleEndian
	}
	for header, rest := parts[0][4:], parts[1:]; len(header) >= 8; header = header[8:] {
		count := min(uint64(order.Uint32(header[4:])), uint64(len(rest)))
		if order.Uint32(header) == binary.BigEndian.Uint32([]byte("labl")) {
			for _, part := range rest[:count] {
				units := make([]uint16, len(part)/2)
				for i := range units {
					units[i] = order.Uint16(part[2*i:])
				}
				label, _, _ := strings.Cut(string(utf16.Decode(units)), "\n") // Later lines hold the slice's metadata.
				labels = append(labels, stem(label))
			}
		}
		rest = rest[count:]
	}
	return labels
}

// shaped is the description that tifffile gives to an array.
type shaped struct {
	Shape     []int
	Axes      string
	Truncated bool
	Channel   json.RawMessage
}

func (s *stack) readShaped(array shaped, pages []*tiff.Page, options Options) (err error) {
	var sizes []int
	along := map[byte]int{}
	for i, size := range array.Shape {
		if size > 1 {
			sizes = append(sizes, size)
		}
		if len(array.Axes) == len(array.Shape) {
			along[strings.ToUpper(array.Axes[i : i+1])[0]] = size
		}
	}
	if axes := strings.ToUpper(array.Axes); len(sizes) == 4 && len(axes) == 4 && axes[0] == 'C' && len(pages) == sizes[0]*sizes[1] {
		pages, sizes[0], sizes[1] = newAxes("XYTCZ", sizes[0], 1, sizes[1]).byCycle(pages), sizes[1], sizes[0]
	}
	if !options.Stack && (len(sizes) != 4 || !options.namesCycles(sizes[1], sizes[0]*sizes[1])) {
		if err := axesError(along['Z'], along['T']); err != nil {
			return err
		}
		if len(sizes) > 3 {
			return fmt.Errorf("its shape is %v, which has a depth or time axis beside the channels; %w", array.Shape, ErrAxes)
		}
	}
	if first := pages[0]; len(sizes) == 3 && first.Samples == 1 {
		if array.Truncated && len(pages) == 1 {
			if pages, err = first.Repeat(sizes[0]); err != nil {
				return err
			}
		}
		narrow := array.Axes == "" && 2*first.Width <= min(first.Height, len(pages))
		if len(pages) == sizes[0] && (narrow || strings.HasSuffix(array.Axes, "YXC")) {
			folded, err := tiff.Fold(pages)
			if err != nil {
				return err
			}
			pages = []*tiff.Page{folded}
		}
	}
	if err := s.add(pages...); err != nil {
		return err
	}
	var channel struct{ Name []string }
	if json.Unmarshal(array.Channel, &channel) == nil {
		s.name(channel.Name)
	}
	return nil
}
