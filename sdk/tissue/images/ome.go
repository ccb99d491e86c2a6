package images

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/escell/escell/internal/lazy"
	"github.com/escell/escell/sdk/tissue/internal/tiff"
)

// omeXML is the part of the OME schema that places and names planes.
type omeXML struct {
	XMLName xml.Name   `xml:"OME"`
	UUID    string     `xml:",attr"`
	Images  []omeImage `xml:"Image"`
	// BinaryOnly stands in for the images in a file that holds only pixels.
	BinaryOnly struct {
		MetadataFile string `xml:",attr"`
	}
}

type omeImage struct {
	Name   string `xml:",attr"`
	Pixels struct {
		SizeX, SizeY, SizeZ, SizeC, SizeT int          `xml:",attr"`
		DimensionOrder                    string       `xml:",attr"`
		PhysicalSizeY, PhysicalSizeYUnit  string       `xml:",attr"`
		PhysicalSizeX, PhysicalSizeXUnit  string       `xml:",attr"`
		Channels                          []omeChannel `xml:"Channel"`
		Data                              []omeData    `xml:"TiffData"`
	}
}

type omeChannel struct {
	Name, Fluor string `xml:",attr"`
}

type omeData struct {
	IFD, PlaneCount        *int `xml:",attr"`
	FirstC, FirstZ, FirstT int  `xml:",attr"`
	File                   struct {
		UUID string `xml:",chardata"`
		Name string `xml:"FileName,attr"`
	} `xml:"UUID"`
}

func parseOME(text string) *omeXML {
	var ome omeXML
	if !parseXML(text, &ome) || len(ome.Images) == 0 && ome.BinaryOnly.MetadataFile == "" {
		return nil
	}
	return &ome
}

var uuidAttribute = lazy.Regexp(`<(?:\w+:)?OME\s[^>]*?\bUUID="([^"]*)"`)

// rootUUID returns the id of a file. Each file of a large set may hold the whole XML, so it is not parsed.
func rootUUID(description string) string {
	if match := uuidAttribute().FindStringSubmatch(description[:min(len(description), 4096)]); match != nil {
		return match[1]
	}
	return ""
}

// area is 0 for a photograph of the slide, which may be larger than a crop of its tissue.
func (m omeImage) area() int {
	if slices.Contains([]string{"label", "macro", "overview", "thumbnail"}, strings.TrimSuffix(strings.ToLower(m.Name), " image")) {
		return 0
	}
	return m.Pixels.SizeX * m.Pixels.SizeY
}

// pixelSize is 0 if it is not given, or if the pixels are oblong.
func (m omeImage) pixelSize() float64 {
	length := func(size, unit string) float64 {
		value, _ := strconv.ParseFloat(size, 64) // It is optional.
		return micrometres(value, cmp.Or(unit, "µm"))
	}
	width := length(m.Pixels.PhysicalSizeX, m.Pixels.PhysicalSizeXUnit)
	if !tiff.Square(width, length(m.Pixels.PhysicalSizeY, cmp.Or(m.Pixels.PhysicalSizeYUnit, m.Pixels.PhysicalSizeXUnit))) {
		return 0
	}
	return width
}

func (m omeImage) names() (names []string) {
	for _, channel := range m.Pixels.Channels {
		names = append(names, cmp.Or(channel.Name, channel.Fluor))
	}
	return names
}

// choose returns the indices of the wanted images. There are several only if they are stacked.
func (f *fileSet) choose(options Options) ([]int, error) {
	if options.Series > len(f.Images) {
		return nil, fmt.Errorf("it holds %d images, so there is no series %d", len(f.Images), options.Series)
	} else if options.Series > 0 {
		return []int{options.Series - 1}, nil
	}
	// Where each position has a file of its own, naming the file chooses the position.
	var candidates []int
	for _, inOwnFile := range []bool{true, false} {
		for i, m := range f.Images {
			if !inOwnFile || len(m.Pixels.Data) == 0 || slices.ContainsFunc(m.Pixels.Data, f.isOwn) {
				candidates = append(candidates, i)
			}
		}
		if candidates != nil {
			break
		}
	}
	area := f.Images[slices.MaxFunc(candidates, func(a, b int) int { return cmp.Compare(f.Images[a].area(), f.Images[b].area()) })].area()
	largest := slices.DeleteFunc(candidates, func(i int) bool { return f.Images[i].area() != area })
	if len(largest) > 1 && !options.Stack {
		var names []string
		for _, i := range largest {
			names = append(names, fmt.Sprintf("%d %q", i+1, f.Images[i].Name))
		}
		return nil, fmt.Errorf("it holds %d images of one size (%s); %w", len(largest), some(names), ErrSeries)
	}
	return largest, nil
}

// some joins the first items of a list for a message.
func some(items []string) string {
	const shown = 8
	if len(items) > shown {
		items = append(items[:shown:shown], "...")
	}
	return strings.Join(items, ", ")
}

func (s *stack) readOME(set *fileSet, options Options) error {
	indices, err := set.choose(options)
	if err != nil {
		return err
	}
	chosen, pages := set.Images[indices[0]], set.own
	// The XML of a single file may be out of date. That of a set has to be right.
	single := pages != nil && len(set.listed) <= 1
	pixels := chosen.Pixels
	options.Stack = options.Stack || options.namesCycles(pixels.SizeC, pixels.SizeC*pixels.SizeZ*pixels.SizeT)
	fits := func(p *tiff.Page) bool { return p.Width == pixels.SizeX && p.Height == pixels.SizeY }
	if single && !slices.ContainsFunc(pages, fits) && options.Series <= 1 {
		// A tool cropped or shrank the image and copied the old XML, so its scale cannot be trusted, nor its names
		// unless every channel is still there.
		if err := s.readPlain(pages, options); err != nil {
			return err
		}
		if len(s.layers) == pixels.SizeC {
			s.name(chosen.names())
		} else if len(s.layers) == pixels.SizeC*pixels.SizeZ*pixels.SizeT && !options.Stack {
			return axesError(pixels.SizeZ, pixels.SizeT)
		}
		return nil
	}
	if err := axesError(pixels.SizeZ, pixels.SizeT); err != nil && !options.Stack {
		return err
	}
	var placed []*tiff.Page
	var names []string
	complete := true
	for _, index := range indices {
		own, err := set.place(index)
		if err != nil {
			return err
		}
		placed, names, complete = append(placed, own...), append(names, set.Images[index].names()...), complete && own != nil
		if len(placed) > tiff.MaxPages {
			break // Adding them fails.
		}
	}
	switch complete = complete && !slices.ContainsFunc(placed, func(p *tiff.Page) bool { return !fits(p) }); {
	case !complete && (!single || len(set.Images) > len(indices)):
		return fmt.Errorf("it lacks pages that its OME-XML lists for the image %q; export it again", chosen.Name)
	case !complete, single && len(set.Images) == 1 && len(fullSize(pages)) > len(placed):
		placed = fullSize(pages) // Channels were dropped or added after the XML was written.
	}
	if err := s.add(placed...); err != nil {
		return err
	}
	s.name(names)
	s.pixelSize = cmp.Or(chosen.pixelSize(), pixelSize(placed[0]))
	return nil
}
