package images

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/escell/escell/sdk/tissue/internal/tiff"
)

// readFile finds the channels of one file, by whichever convention its first description follows.
func (s *stack) readFile(path string, options Options) error {
	ome, pages, err := s.readXML(path)
	if err != nil {
		return err
	}
	if ome != nil {
		set, err := s.openSet(ome, path, pages)
		if err == nil {
			return s.readOME(set, options)
		} else if !options.Stack || pages == nil {
			return err
		}
	}
	if options.Series > 1 {
		return fmt.Errorf("it holds one image, so there is no series %d", options.Series)
	}
	return s.readPlain(pages, options)
}

// readPlain reads a file that has no OME-XML.
func (s *stack) readPlain(pages []*tiff.Page, options Options) error {
	pages = fullSize(pages)
	first := pages[0]
	if first.Depth > 1 {
		return fmt.Errorf("it is a volume of %d slices; %s", first.Depth, ErrAxes.Error())
	}
	s.pixelSize = pixelSize(first)
	if strings.HasPrefix(first.Description, "ImageJ=") {
		return s.readImageJ(pages, options)
	}
	var array shaped
	if json.Unmarshal([]byte(first.Description), &array) == nil && len(array.Shape) > 0 {
		return s.readShaped(array, pages, options)
	}
	if err := s.add(pages...); err != nil {
		return err
	}
	var halo struct {
		XMLName  xml.Name `xml:"indica"`
		Channels []struct {
			Name string `xml:"name,attr"`
		} `xml:"image>channels>channel"`
	}
	if parseXML(first.Description, &halo) && len(halo.Channels) == len(s.layers) {
		for i, channel := range halo.Channels {
			s.layers[i].name = channel.Name
		}
	}
	return nil
}

// add makes a channel of every sample of the pages.
func (s *stack) add(pages ...*tiff.Page) error {
	for _, page := range pages {
		if len(s.layers)+page.Samples > tiff.MaxPages {
			return fmt.Errorf("it has more than %d channels; save only those that you need", tiff.MaxPages)
		}
		name := ""
		if page.Samples == 1 {
			name = describe(page).name
		}
		for sample := range max(page.Samples, 1) {
			s.layers = append(s.layers, layer{page, sample, name})
		}
	}
	return nil
}

// name names the channels if there is one name for each.
func (s *stack) name(names []string) {
	if len(names) == len(s.layers) {
		for i, name := range names {
			s.layers[i].name = cmp.Or(name, s.layers[i].name)
		}
	}
}

func sameSize(a, b *tiff.Page) bool { return a.Width == b.Width && a.Height == b.Height }

// fullSize drops thumbnails, labels and the smaller levels of a pyramid.
func fullSize(pages []*tiff.Page) []*tiff.Page {
	if full := slices.DeleteFunc(slices.Clone(pages), func(p *tiff.Page) bool { return p.Reduced || describe(p).preview }); len(full) > 0 {
		pages = full
	}
	// A colour page among grey ones is a picture of them or of the slide, and may be larger than a crop.
	grey := slices.DeleteFunc(slices.Clone(pages), func(p *tiff.Page) bool { return p.Colour })
	if len(grey) > 1 || len(grey) == 1 && (grey[0] == pages[0] || sameSize(grey[0], pages[0])) {
		pages = grey
	}
	largest := slices.MaxFunc(pages, func(a, b *tiff.Page) int { return cmp.Compare(a.Width*a.Height, b.Width*b.Height) })
	return slices.DeleteFunc(slices.Clone(pages), func(p *tiff.Page) bool { return !sameSize(p, largest) })
}

type description struct {
	name    string
	preview bool
}

// describe reads what inForm, Phenocycler and MIBI files say about each page.
func describe(page *tiff.Page) description {
	var akoya struct {
		XMLName                          xml.Name
		ImageType, Name, CompartmentType string
		Biomarker                        struct {
			Text string `xml:",chardata"`
			Name string
		}
	}
	if parseXML(page.Description, &akoya) {
		switch akoya.XMLName.Local {
		case "PerkinElmer-QPI-ImageDescription":
			marker := cmp.Or(akoya.Biomarker.Name, strings.TrimSpace(akoya.Biomarker.Text))
			if strings.EqualFold(marker, "none") || strings.Trim(marker, "-") == "" {
				marker = akoya.Name
			}
			return description{marker, akoya.ImageType != "" && akoya.ImageType != "FullResolution"}
		case "SegmentationImage":
			return description{name: akoya.CompartmentType}
		case "TissueClassMap", "ProcessRegionImage":
			return description{name: akoya.XMLName.Local}
		}
	}
	var mibi struct {
		Target string `json:"channel.target"`
		Type   string `json:"image.type"`
	}
	_ = json.Unmarshal([]byte(page.Description), &mibi) // Any other description leaves it empty.
	return description{cmp.Or(mibi.Target, page.Name), mibi.Type != "" && mibi.Type != "SIMS"}
}

func parseXML(text string, into any) bool {
	if !strings.Contains(text, "<") {
		return false
	}
	if text = decode(text); !strings.HasPrefix(strings.TrimSpace(text), "<") {
		return false
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is decoded already, whatever it declares. inForm declares UTF-16 and writes UTF-8.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	decoder.Strict = false
	return decoder.Decode(into) == nil
}

func axesError(depth, time int) error {
	var axes []string
	if depth > 1 {
		axes = append(axes, fmt.Sprintf("a depth (Z) axis of %d slices", depth))
	}
	if time > 1 {
		axes = append(axes, fmt.Sprintf("a time (T) axis of %d frames", time))
	}
	if axes == nil {
		return nil
	}
	return fmt.Errorf("it has %s, and cells are measured in two dimensions; %w", strings.Join(axes, " and "), ErrAxes)
}

var aperioPixelSize = regexp.MustCompile(`\|MPP = ([0-9.]+)`)

// pixelSize reads the size of a pixel from a page's own tags.
func pixelSize(page *tiff.Page) float64 {
	if match := aperioPixelSize.FindStringSubmatch(page.Description); match != nil {
		size, _ := strconv.ParseFloat(match[1], 64)
		return plausible(size)
	}
	// Anything coarser is a setting for print, such as 300 dots an inch.
	const coarsest = 20
	if size := page.Unit / page.Resolution; size < coarsest {
		return plausible(size)
	}
	return 0
}

// micrometres converts a length in one of OME's or ImageJ's units.
func micrometres(length float64, unit string) float64 {
	switch strings.ToLower(unit) {
	case "µm", "μm", "um", "micron", "microns", "micrometer", `\u00b5m`, "\xb5m", "\ufffdm":
		return plausible(length)
	case "nm", "nanometer":
		return plausible(length / 1e3)
	case "mm", "millimeter":
		return plausible(length * 1e3)
	case "cm":
		return plausible(length * 1e4)
	case "m":
		return plausible(length * 1e6)
	}
	return 0
}

// plausible drops placeholders, such as the pixel of one centimetre that converters write for an unknown size.
func plausible(size float64) float64 {
	if size > 1e-4 && size < 80 {
		return size
	}
	return 0
}
