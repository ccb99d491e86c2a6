package overlay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/escell/escell/internal/palette"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/internal/sweep"
)

// Scene is a tissue with a symbol for its cells. Its methods change nothing, and may run at the same time.
type Scene struct {
	Image *tissue.Image
	Mask  *tissue.Mask
	// Symbols is the vocabulary.
	Symbols []Symbol
	// Cells may be in any order. A cell of the mask that is not listed is shown without a symbol.
	Cells []Cell
	// Title heads the legend and the viewer.
	Title string
	// Tiles says that the mask is a grid and not cells. A figure then shows regions, without the tiles' outlines.
	Tiles bool
}

// Symbol is one entry of the vocabulary. Every field may be left empty.
type Symbol struct {
	// Label is the short text that is drawn in a cell. The default is the symbol's index.
	Label string
	// Word names the symbol, and Phenotype the class that it stands for.
	Word, Phenotype string
	// Gloss describes its cells, as in "CD3+ CD8hi". The viewer shows the markers that it names first.
	Gloss string
	// Colour defaults to a hue for each phenotype, in a shade for each of its symbols.
	Colour color.NRGBA
	// Faint draws the symbol's cells thinly, which suits a class such as "Negative" that would hide the others.
	Faint bool
}

// Cell gives a symbol to one id of the mask.
type Cell struct {
	ID uint64
	// Symbol is an index into the scene's Symbols.
	Symbol int
	// Confidence is from 0 to 1. Zero means that it is not known.
	Confidence float32
}

// View chooses what a figure or a viewer shows. The zero value shows the whole image.
type View struct {
	// Region is in the image's pixels.
	Region image.Rectangle
	// Zoom is the size of an image pixel in a figure. Zero makes a panel 2,400 pixels long.
	Zoom float64
	// Layers are the channels of the composite. By default they are the nuclear stain and up to five markers,
	// first those that name phenotypes, and then those in a gloss.
	Layers []Layer
	// Panels is 1 for a figure with the symbols on the composite, or 2 for a map of them beside it. With 0 there is
	// one panel if the layers share the phenotypes' hues, and two if the two sets of colours would compete.
	Panels int
	// NoLabels leaves the symbols' labels out of a figure's cells.
	NoLabels bool
}

// placed is a cell of the mask with its symbol.
type placed struct {
	tissue.Cell
	symbol     int
	confidence float32
	runs       []sweep.Run
}

// vocabulary returns the symbols with their defaults filled in, and after them one that stands for no symbol.
func (s *Scene) vocabulary() []Symbol {
	symbols, classes, known := slices.Clone(s.Symbols), make([]int, len(s.Symbols)), map[string]int{"": -1}
	for i, symbol := range symbols {
		if _, found := known[symbol.Phenotype]; !found {
			known[symbol.Phenotype] = len(known) - 1
		}
		classes[i] = known[symbol.Phenotype]
	}
	for i, colour := range palette.Symbols(classes) {
		symbol := &symbols[i]
		symbol.Colour, symbol.Label = cmp.Or(symbol.Colour, colour), wrap(cmp.Or(symbol.Label, strconv.Itoa(i)), 1)[0]
		symbol.Word = cmp.Or(symbol.Word, "symbol "+symbol.Label)
	}
	return append(symbols, Symbol{Word: "no symbol", Colour: palette.Grey(), Faint: true})
}

// Class is what QuPath and the viewer call a symbol's cells: its phenotype or, if it has none, its word.
type Class struct {
	Name string
	// Colour is that of the middle one of the class's symbols.
	Colour color.NRGBA
}

// Classes returns the class of each symbol. It needs no image.
func (s *Scene) Classes() []Class { return classesOf(s.vocabulary())[:len(s.Symbols)] }

func classesOf(symbols []Symbol) []Class {
	classes, shades := make([]Class, len(symbols)), map[string][]color.NRGBA{}
	for i, symbol := range symbols {
		classes[i].Name = cmp.Or(symbol.Phenotype, symbol.Word)
		shades[classes[i].Name] = append(shades[classes[i].Name], symbol.Colour)
	}
	for i, class := range classes {
		classes[i].Colour = shades[class.Name][(len(shades[class.Name])-1)/2]
	}
	return classes
}

// Count returns how many cells with a symbol reach into the view.
func (s *Scene) Count(ctx context.Context, view View) (int, error) {
	if view.Region.Empty() {
		return len(s.Cells), nil
	}
	cells, _, err := s.place(ctx, view)
	return len(slices.DeleteFunc(cells, func(c placed) bool { return c.symbol == len(s.Symbols) })), err
}

// unit returns what the scene's cells are called.
func (s *Scene) unit() string {
	if s.Tiles {
		return "tile"
	}
	return "cell"
}

// region checks the scene, and returns the part of the image that the view shows.
func (s *Scene) region(view View) (image.Rectangle, error) {
	if s.Image == nil || s.Mask == nil {
		return view.Region, errors.New("an overlay needs an image and its mask")
	}
	region := cmp.Or(view.Region, s.Image.Bounds()).Intersect(s.Image.Bounds())
	if region.Empty() {
		return region, fmt.Errorf("the region %v lies outside %s, which is %d by %d pixels", view.Region, s.Image.Name, s.Image.Width, s.Image.Height)
	}
	return region, s.Mask.Fits(s.Image)
}

// index finds each listed cell by its id.
func (s *Scene) index() (map[uint64]Cell, error) {
	index := make(map[uint64]Cell, len(s.Cells))
	for _, cell := range s.Cells {
		if cell.Symbol < 0 || cell.Symbol >= len(s.Symbols) {
			return nil, fmt.Errorf("cell %d has the symbol %d, but the vocabulary has %d", cell.ID, cell.Symbol, len(s.Symbols))
		}
		if _, twice := index[cell.ID]; twice {
			return nil, fmt.Errorf("cell %d is listed twice; give the cells of one image only", cell.ID)
		}
		if !(cell.Confidence >= 0 && cell.Confidence <= 1) {
			cell.Confidence = 0
		}
		index[cell.ID] = cell
	}
	return index, nil
}

// place returns the mask's cells that reach into the view, by rising id, and the region that it shows.
func (s *Scene) place(ctx context.Context, view View) (cells []placed, region image.Rectangle, err error) {
	if region, err = s.region(view); err != nil {
		return nil, region, err
	}
	index, err := s.index()
	if err != nil {
		return nil, region, err
	}
	located, err := s.Mask.Cells(ctx, 0)
	for _, cell := range located {
		if cell.Bounds.Overlaps(region) {
			listed, found := index[cell.ID]
			if !found {
				listed.Symbol = len(s.Symbols)
			}
			cells = append(cells, placed{Cell: cell, symbol: listed.Symbol, confidence: listed.Confidence})
		}
	}
	return cells, region, err
}

// fill reads the pixels of each cell.
func (s *Scene) fill(ctx context.Context, cells []placed) error {
	var reach image.Rectangle
	for _, cell := range cells {
		reach = reach.Union(cell.Bounds)
	}
	windows := slices.DeleteFunc(s.Mask.Windows(), func(window image.Rectangle) bool { return !window.Overlaps(reach) })
	var mu sync.Mutex
	err := sweep.Each(ctx, windows, 0, func(scanner *sweep.Scanner, window image.Rectangle) error {
		parts, err := scanner.Scan(s.Mask.Read, window)
		mu.Lock()
		defer mu.Unlock()
		for _, part := range parts {
			if i, found := slices.BinarySearchFunc(cells, part.ID, func(c placed, id uint64) int { return cmp.Compare(c.ID, id) }); found {
				cells[i].runs = append(cells[i].runs, part.Runs...)
			}
		}
		return err
	})
	for i := range cells {
		cells[i].runs = sweep.Join(cells[i].runs)
	}
	return err
}

// family is the symbols of one phenotype that some cell has.
type family struct {
	Phenotype string `json:"phenotype"`
	Title     string `json:"title"`
	Symbols   []int  `json:"symbols"`
	Count     int    `json:"count"`
	// Numbered says that every word only numbers the phenotype, as "CD3/2" and "7/v2" do.
	Numbered bool `json:"numbered"`
}

// strata counts the cells of each symbol, and groups those in use by phenotype.
func strata(symbols []Symbol, cells []placed) (counts []int, families []family) {
	counts = make([]int, len(symbols))
	for _, cell := range cells {
		counts[cell.symbol]++
	}
	known := map[string]int{}
	for i, symbol := range symbols {
		if counts[i] == 0 {
			continue
		}
		if _, found := known[symbol.Phenotype]; !found {
			known[symbol.Phenotype], families = len(families), append(families, family{Phenotype: symbol.Phenotype, Title: symbol.Phenotype, Numbered: symbol.Phenotype != ""})
		}
		f := &families[known[symbol.Phenotype]]
		f.Symbols, f.Count = append(f.Symbols, i), f.Count+counts[i]
		f.Numbered = f.Numbered && strings.TrimRight(strings.TrimPrefix(symbol.Word, f.Phenotype), "/v0123456789") == ""
	}
	// Classes that are bare numbers would be taken for symbols. They go first, in rising order.
	numbers := map[string]int{}
	for i, f := range families {
		if number, err := strconv.ParseUint(f.Phenotype, 10, 30); err == nil {
			families[i].Title, numbers[f.Phenotype] = "class "+f.Phenotype, int(number)-1<<30
		}
	}
	slices.SortStableFunc(families, func(a, b family) int { return numbers[a.Phenotype] - numbers[b.Phenotype] })
	return counts, families
}
