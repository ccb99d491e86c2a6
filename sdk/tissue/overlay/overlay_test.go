package overlay_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/images"
	"github.com/escell/escell/sdk/tissue/overlay"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var red, blue = color.NRGBA{255, 0, 0, 255}, color.NRGBA{0, 0, 255, 255}

// squares is a scene of cells of 16 by 16 pixels, 20 apart. Every second one is stained and red; the last has no symbol.
func squares(across, down int) *overlay.Scene {
	width, height := 20*across, 20*down
	ids, stain := make([]uint32, width*height), make([]float32, width*height)
	scene := &overlay.Scene{Symbols: []overlay.Symbol{{Word: "T", Colour: red}, {Word: "B", Colour: blue}}}
	for i := range ids {
		if x, y := i%width, i/width; x%20 < 16 && y%20 < 16 {
			ids[i] = uint32(y/20*across + x/20 + 100)
			stain[i] = float32(1 - ids[i]%2)
		}
	}
	for i := range across*down - 1 {
		scene.Cells = append(scene.Cells, overlay.Cell{ID: uint64(100 + i), Symbol: i % 2, Confidence: 0.75})
	}
	scene.Image = must(tissue.NewImage(width, height, []string{"CD3"}, [][]float32{stain}))
	scene.Mask = must(tissue.NewMask(width, height, ids))
	return scene
}

func TestFigurePutsStainOutlinesAndLabelsInPlace(t *testing.T) {
	scene := squares(4, 3)
	view := overlay.View{
		Region: image.Rect(20, 20, 999, 999), Zoom: 5, NoLabels: true,
		Layers: []overlay.Layer{{Channel: "cd3", Colour: color.NRGBA{G: 200, A: 255}, High: 2}},
	}
	figure := must(scene.Figure(t.Context(), view))
	for at, want := range map[image.Point]color.RGBA{
		{2, 40}: color.RGBA(blue), {40, 40}: {A: 255}, {102, 40}: color.RGBA(red), {140, 40}: {G: 100, A: 255},
		{299, 199}: {A: 255}, {300, 199}: {255, 255, 255, 255},
	} {
		if got := figure.RGBAAt(at.X, at.Y); got != want {
			t.Errorf("the pixel at %v is %v; want %v", at, got, want)
		}
	}
	white := func(figure *image.RGBA, box image.Rectangle) (count int) {
		for i := range box.Dx() * box.Dy() {
			if c := figure.RGBAAt(box.Min.X+i%box.Dx(), box.Min.Y+i/box.Dx()); min(c.R, c.G, c.B) > 240 {
				count++
			}
		}
		return count
	}
	view.NoLabels, scene.Image.PixelSize = false, 0.5
	full, centre := must(scene.Figure(t.Context(), view)), image.Rect(25, 25, 55, 55)
	if white(figure, centre) != 0 || white(full, centre) == 0 {
		t.Error("NoLabels does not decide whether a cell holds its label")
	}
	// 5 µm are 10 pixels of the image and 50 of the figure.
	if bar := image.Rect(0, 185, 300, 186); white(full, bar) != 50 || white(figure, bar) != 0 {
		t.Errorf("the scale bar is %d pixels long, and %d without a pixel size; want 50 and 0", white(full, bar), white(figure, bar))
	}
}

func TestASecondPanelMapsTheSymbols(t *testing.T) {
	figure := must(squares(3, 3).Figure(t.Context(), overlay.View{Zoom: 4, Panels: 2, NoLabels: true}))
	const left = 240 + 3
	for x, want := range map[int]color.NRGBA{32: {40, 230, 70, 255}, left + 32: red, left + 112: blue} {
		if got := figure.RGBAAt(x, 32); got != color.RGBA(want) {
			t.Errorf("the pixel at %d, 32 is %v; want %v", x, got, want)
		}
	}
}

func TestManySymbolsAndTinyCellsStillMakeAFigure(t *testing.T) {
	scene := squares(40, 25)
	scene.Symbols = make([]overlay.Symbol, len(scene.Cells))
	for i := range scene.Cells {
		scene.Cells[i].Symbol, scene.Symbols[i] = i, overlay.Symbol{Word: strings.Repeat("long ", 99), Colour: red}
	}
	figure := must(scene.Figure(t.Context(), overlay.View{Zoom: 0.25}))
	if size := figure.Rect.Size(); size.X > 1500 || size.Y > 500 || figure.RGBAAt(7, 2) != color.RGBA(red) {
		t.Errorf("the figure is %v with %v at a cell; want a bounded legend and a red dot", size, figure.RGBAAt(7, 2))
	}
}

func TestFaultyScenesAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*overlay.Scene, *overlay.View){
		"lies outside":      func(_ *overlay.Scene, v *overlay.View) { v.Region = image.Rect(900, 0, 950, 9) },
		"a zoom of NaN":     func(_ *overlay.Scene, v *overlay.View) { v.Zoom = math.NaN() },
		"a zoom of 1e+06":   func(_ *overlay.Scene, v *overlay.View) { v.Zoom = 1e6 },
		`nearest are "CD3"`: func(_ *overlay.Scene, v *overlay.View) { v.Layers = []overlay.Layer{{Channel: "CD4"}} },
		"lower value first": func(_ *overlay.Scene, v *overlay.View) { v.Layers = []overlay.Layer{{Channel: "CD3", Low: 1}} },
		"listed twice":      func(s *overlay.Scene, _ *overlay.View) { s.Cells[1].ID = 100 },
		"vocabulary has 2":  func(s *overlay.Scene, _ *overlay.View) { s.Cells[1].Symbol = 2 },
		"sizes differ":      func(s *overlay.Scene, _ *overlay.View) { s.Mask = squares(1, 1).Mask },
		"needs an image":    func(s *overlay.Scene, _ *overlay.View) { s.Image = nil },
	} {
		scene, view := squares(3, 1), overlay.View{}
		spoil(scene, &view)
		if err := scene.WritePNG(t.Context(), io.Discard, view); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v; want one with %q", err, want)
		}
	}
}

func TestTIFFHoldsEachSymbolPlusOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "symbols.tif")
	if err := atomicfile.Write(path, func(w io.Writer) error { return squares(3, 1).WriteTIFF(t.Context(), w) }); err != nil {
		t.Fatal(err)
	}
	mask, row := must(images.OpenMask(path, "")), make([]uint64, 60)
	if err := mask.Read(image.Rect(0, 0, 60, 1), row); err != nil || !slices.Equal(slices.Compact(row), []uint64{1, 0, 2, 0}) || mask.Close() != nil {
		t.Errorf("the first row is %v, %v; want 1, 0, 2 and 0", row, err)
	}
}

func TestAnEmptyMaskGivesEmptyOverlays(t *testing.T) {
	scene := squares(1, 1)
	scene.Mask = must(tissue.NewMask(20, 20, make([]uint8, 400)))
	var text bytes.Buffer
	var collection struct{ Features []any }
	if err := scene.WriteGeoJSON(t.Context(), &text); err != nil || json.Unmarshal(text.Bytes(), &collection) != nil || len(collection.Features) != 0 {
		t.Errorf("the GeoJSON is %q, %v", &text, err)
	}
	if err := scene.WriteHTML(t.Context(), &text, overlay.View{}); err != nil || !strings.Contains(text.String(), `"cells":0`) {
		t.Errorf("the viewer does not say that there are no cells (%v)", err)
	}
}

func ExampleScene_WriteGeoJSON() {
	img, _ := tissue.NewImage(3, 1, []string{"CD3"}, [][]uint16{{900, 800, 20}})
	mask, _ := tissue.NewMask(3, 1, []uint16{7, 7, 0})
	scene := overlay.Scene{
		Image: img, Mask: mask,
		Symbols: []overlay.Symbol{{Word: "T cell/1", Phenotype: "T cell", Colour: color.NRGBA{0, 114, 178, 255}}},
		Cells:   []overlay.Cell{{ID: 7, Symbol: 0}},
	}
	if err := scene.WriteGeoJSON(context.Background(), os.Stdout); err != nil {
		fmt.Println(err)
	}
	// Output:
	// {"type":"FeatureCollection","features":[
	// {"type":"Feature","geometry":{"type":"Polygon","coordinates":[[[0,1],[0,0],[2,0],[2,1],[0,1]]]},"properties":{"objectType":"detection","name":"7","classification":{"name":"T cell","color":[0,114,178]},"measurements":{"cell":7,"symbol":0},"metadata":{"escell class":"T cell","escell word":"T cell/1"}}}
	// ]}
}
