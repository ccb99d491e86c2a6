package overlay

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"html"
	"image"
	"image/jpeg"
	"io"
	"slices"
	"strings"

	"github.com/escell/escell/internal/palette"
	"github.com/escell/escell/sdk/tissue/internal/sweep"
)

//go:embed viewer
var viewerFiles embed.FS

const (
	tileSide = 512
	// viewerPixels bounds the pixels of all channels in one page, which keeps it under about 100 MB.
	viewerPixels = 200 << 20
)

// page is what the viewer's script is told.
type page struct {
	Title     string        `json:"title"`
	Width     int           `json:"width"`
	Height    int           `json:"height"`
	PixelSize float64       `json:"pixelSize"`
	Tile      int           `json:"tile"`
	Finest    int           `json:"finest"` // Level n has one pixel for 2^n of the image.
	Coarsest  int           `json:"coarsest"`
	Channels  []pageChannel `json:"channels"`
	Symbols   []pageSymbol  `json:"symbols"`
	Families  []family      `json:"families"`
	Cells     int           `json:"cells"`
	Unit      string        `json:"unit"`
	// Key tells this mask from others, so that a browser can keep its reader's corrections.
	Key string `json:"key"`
}

type pageChannel struct {
	Name    string  `json:"name"`
	Colour  string  `json:"colour"`
	Shown   bool    `json:"shown"`
	Low     float32 `json:"low"`
	High    float32 `json:"high"`
	Nuclear bool    `json:"nuclear"`
	// Values holds the value of each grey level in the tiles.
	Values [256]float32 `json:"values"`
}

type pageSymbol struct {
	Label   string `json:"label"`
	Word    string `json:"word"`
	Colour  string `json:"colour"`
	Faint   bool   `json:"faint"`
	Count   int    `json:"count"`
	Typical []int  `json:"typical"`
	Gloss   string `json:"gloss"`
	// Class is empty for the cells that have no symbol.
	Class       string `json:"class"`
	ClassColour string `json:"classColour"`
	// Markers lists the channels that the word or its gloss names.
	Markers []int `json:"markers"`
}

// WriteHTML writes a viewer as one page that needs no network. It holds every channel, of which the view's layers
// are switched on. An image too large for a page is halved until it fits; the cells keep their full detail.
func (s *Scene) WriteHTML(ctx context.Context, w io.Writer, view View) error {
	cells, region, err := s.place(ctx, view)
	if err == nil {
		err = s.fill(ctx, cells)
	}
	if err != nil {
		return err
	}
	symbols := s.vocabulary()
	chosen := s.chosenLayers(view)
	layers, err := s.allLayers(ctx, symbols, chosen)
	if err != nil {
		return err
	}
	means, err := s.means(ctx, layers, cells)
	if err != nil {
		return err
	}
	p := page{
		Title: cmp.Or(s.Title, "Symbols on the tissue"), Width: region.Dx(), Height: region.Dy(),
		PixelSize: s.Image.PixelSize, Tile: tileSide, Cells: len(cells), Unit: s.unit(), Key: fingerprint(cells),
	}
	for sweep.Area(region)>>(2*p.Finest)*max(len(layers), 3) > viewerPixels {
		p.Finest++
	}
	for p.Coarsest = p.Finest; max(p.Width, p.Height) > tileSide<<p.Coarsest; {
		p.Coarsest++
	}
	for i, l := range layers {
		p.Channels = append(p.Channels, pageChannel{l.Channel, palette.Hex(l.Colour), i < len(chosen), l.Low, l.High,
			nuclearStain().MatchString(l.Channel), l.stored().values()})
	}
	var counts []int
	counts, p.Families = strata(symbols, cells)
	classes, markers := classesOf(symbols), namedMarkers(symbols, layers)
	classes[len(s.Symbols)].Name = ""
	for i, examples := range typical(len(symbols), cells, means, layers, region) {
		symbol := symbols[i]
		p.Symbols = append(p.Symbols, pageSymbol{
			symbol.Label, symbol.Word, palette.Hex(onBlack(symbol.Colour)), symbol.Faint, counts[i], examples,
			symbol.Gloss, classes[i].Name, palette.Hex(onBlack(classes[i].Colour)), markers[i],
		})
	}
	settings, err := json.Marshal(p) // It escapes "<", so no name can end the script.
	if err != nil {
		return err
	}
	head, tail, _ := strings.Cut(viewerFile("page.html"), "{{data}}")
	fill := strings.NewReplacer(
		"{{title}}", html.EscapeString(p.Title), "{{settings}}", string(settings), "{{units}}", s.unit()+"s",
		"{{licence}}", viewerFile("leaflet/LICENSE"), "{{styles}}", viewerFile("leaflet/leaflet.css", "viewer.css"),
		"{{scripts}}", viewerFile("leaflet/leaflet.js", "cells.js", "composite.js", "panel.js", "channels.js", "legend.js", "corrections.js", "inspector.js", "main.js"),
	)
	if _, err := fill.WriteString(w, head); err != nil {
		return err
	}
	if err := writeData(w, "cells", packCells(cells, means, region.Min)); err != nil {
		return err
	}
	for i, l := range layers {
		plane, err := readGrey(ctx, s.Image, l.Channel, region, 1<<p.Finest, l.stored().encode)
		for level := p.Finest; level <= p.Coarsest && err == nil; level, plane = level+1, halved(plane, l.stored()) {
			err = writeTiles(ctx, w, fmt.Sprintf("%d/%d", i, level), plane)
		}
		if err != nil {
			return err
		}
	}
	_, err = fill.WriteString(w, tail)
	return err
}

// viewerFile joins embedded files.
func viewerFile(names ...string) string {
	var text []byte
	for _, name := range names {
		data, _ := viewerFiles.ReadFile("viewer/" + name)            // They are all embedded.
		data, _, _ = bytes.Cut(data, []byte("//# sourceMappingURL")) // A browser would look for that file.
		text = append(append(text, data...), '\n')
	}
	return string(text)
}

// allLayers returns a layer for each channel, first those that are shown.
func (s *Scene) allLayers(ctx context.Context, symbols []Symbol, chosen []Layer) ([]layer, error) {
	// Those shown are resolved alone, so that they get the colours that they have in a figure.
	layers, err := resolve(ctx, s.Image, symbols, nil, chosen)
	if err != nil {
		return nil, err
	}
	var others []Layer
	for _, channel := range s.Image.Channels {
		if !slices.ContainsFunc(layers, func(l layer) bool { return l.Channel == channel }) {
			others = append(others, Layer{Channel: channel})
		}
	}
	return resolve(ctx, s.Image, symbols, layers, others)
}

// stored returns how a layer's tiles are encoded.
func (l layer) stored() contrast { return contrast{l.auto.minimum, l.Low, l.High, l.auto.maximum} }

// namedMarkers returns, for each symbol, the layers that its word or gloss names.
func namedMarkers(symbols []Symbol, layers []layer) [][]int {
	markers := make([][]int, len(symbols))
	for j, l := range layers {
		named := mentions(l.Channel)
		for i, symbol := range symbols {
			if named(symbol) {
				markers[i] = append(markers[i], j)
			}
		}
	}
	return markers
}

func fingerprint(cells []placed) string {
	hash := fnv.New64a()
	for _, cell := range cells {
		_, _ = fmt.Fprint(hash, cell.ID, cell.Area, cell.Bounds.Min.X, cell.Bounds.Min.Y, ";")
	}
	return fmt.Sprintf("%x", hash.Sum64())
}

func writeData(w io.Writer, id string, data []byte) error {
	_, err := fmt.Fprintf(w, "<script type=\"text/plain\" id=%q>%s</script>\n", id, base64.StdEncoding.EncodeToString(data))
	return err
}

// writeTiles writes a plane as JPEG tiles.
func writeTiles(ctx context.Context, w io.Writer, prefix string, plane *image.Gray) error {
	windows, across := windowsOf(plane.Rect, tileSide), shrunk(plane.Rect, tileSide).Dx()
	tiles := make([]bytes.Buffer, len(windows))
	err := sweep.Each(ctx, windows, 0, func(_ *struct{}, window image.Rectangle) error {
		return jpeg.Encode(&tiles[window.Min.Y/tileSide*across+window.Min.X/tileSide], plane.SubImage(window), &jpeg.Options{Quality: 82})
	})
	for i := 0; i < len(tiles) && err == nil; i++ {
		err = writeData(w, fmt.Sprintf("%s/%d/%d", prefix, i%across, i/across), tiles[i].Bytes())
	}
	return err
}

// halved returns the next level of a pyramid.
func halved(plane *image.Gray, c contrast) *image.Gray {
	half, values, width, height := image.NewGray(shrunk(plane.Rect, 2)), c.values(), plane.Rect.Dx(), plane.Rect.Dy()
	for y := 0; y < height; y += 2 {
		upper, lower, row := plane.Pix[y*width:], plane.Pix[min(y+1, height-1)*width:], half.Pix[y/2*half.Stride:]
		for x := 0; x < width; x += 2 {
			right := min(x+1, width-1)
			row[x/2] = c.encode((values[upper[x]] + values[upper[right]] + values[lower[x]] + values[lower[right]]) / 4)
		}
	}
	return half
}
