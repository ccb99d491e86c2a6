package images

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/escell/escell/sdk/tissue"
)

// OpenMask opens a label mask in a TIFF or PNG file.
//
// Page picks one page of several, by its name or by its number from 1. If it is empty, the file must have one page,
// or one that is named for cells or for nuclei, as inForm's are.
func OpenMask(path, page string) (*tissue.Mask, error) {
	if strings.EqualFold(filepath.Ext(path), ".png") {
		mask, err := readPNG(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		mask.Name, mask.Files = path, []string{path}
		return mask, nil
	}
	s, err := openStack(path, Options{Stack: page != ""})
	if err != nil {
		return nil, err
	}
	index, err := s.choosePage(page)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), s.close())
	}
	mask := &tissue.Mask{Grid: s.grid(path)}
	chosen := s.layers[index]
	mask.Block = chosen.page.Block
	_, mask.Plane = planes(s.cache(0), chosen)
	if len(s.layers) > 1 {
		mask.Page = cmp.Or(chosen.name, strconv.Itoa(index+1))
	}
	return mask, nil
}

var errPicture = errors.New("it is a colour picture, not a label mask; export a mask in which each cell's pixels hold its id")

func (s *stack) choosePage(page string) (int, error) {
	if number, err := strconv.Atoi(page); err == nil && number >= 1 && number <= len(s.layers) {
		return number - 1, nil
	}
	named := func(name string) bool { return strings.EqualFold(name, page) }
	if page == "" {
		if len(s.layers) == 1 {
			return 0, nil
		}
		if first := s.layers[0].page; first.Colour && first.Bits == 8 {
			return 0, errPicture
		}
		named = regexp.MustCompile(`(?i)^(whole.?)?cells?(.?(masks?|labels?|segmentation))?$`).MatchString
		if !slices.ContainsFunc(s.names(), named) {
			named = func(name string) bool { return name == "Nucleus" } // inForm's maps have no page of whole cells.
		}
	}
	if i := slices.IndexFunc(s.names(), named); i >= 0 {
		return i, nil
	}
	var pages []string
	for i, name := range s.names() {
		pages = append(pages, strings.TrimSpace(fmt.Sprintf("%d %s", i+1, name)))
	}
	if page != "" {
		return 0, fmt.Errorf("it has no page %q, only %s; %w", page, some(pages), ErrPage)
	}
	return 0, fmt.Errorf("it has %d pages (%s); %w", len(pages), some(pages), ErrPage)
}

// readPNG reads a mask as Cellpose saves it.
func readPNG(path string) (*tissue.Mask, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	config, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	const maxPixelsInAByte = 8 * 1040
	if int64(config.Width)*int64(config.Height) > min(int64(len(data))*maxPixelsInAByte, 1<<29) {
		return nil, fmt.Errorf("%d by %d pixels are too many for this PNG; save the mask as a tiled TIFF", config.Width, config.Height)
	}
	decoded, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	switch m := decoded.(type) {
	case *image.Gray:
		const depthAt = 24
		if stretch := 255 / (1<<data[depthAt] - 1); stretch > 1 { // The decoder stretches fewer bits to eight.
			for i := range m.Pix {
				m.Pix[i] /= uint8(stretch)
			}
		}
		return tissue.NewMask(config.Width, config.Height, m.Pix)
	case *image.Paletted:
		return tissue.NewMask(config.Width, config.Height, m.Pix)
	case *image.Gray16:
		ids := make([]uint16, len(m.Pix)/2)
		for i := range ids {
			ids[i] = binary.BigEndian.Uint16(m.Pix[2*i:])
		}
		return tissue.NewMask(config.Width, config.Height, ids)
	}
	return nil, errPicture
}
