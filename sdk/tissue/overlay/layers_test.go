package overlay

import (
	"fmt"
	"image/color"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/tissue"
)

func TestContrastShowsCommonAndRareMarkers(t *testing.T) {
	const side = 1100
	for name, c := range map[string]struct {
		signal     func(x, y int) float32
		low, high  float32
		wantInside float32
	}{
		"most of the tissue": {func(x, _ int) float32 { return float32(min(x/200, 1) * (500 + x/2)) }, 110, 1200, 800},
		"one small spot":     {func(x, y int) float32 { return when(x/12 == 88 && y/12 == 37, 2000) }, 110, 2200, 1500},
		"hot pixels":         {func(x, y int) float32 { return when(x%200 == 0 && y%200 == 0, 6e4) }, 110, 300, 200},
		"a speck of dust":    {func(x, y int) float32 { return when(x%100 < 10, 500) + when(x/9 == 5 && y/9 == 5, 6e4) }, 110, 700, 400},
	} {
		random, pixels := rand.New(rand.NewPCG(1, 2)), make([]float32, side*side)
		for i := range pixels {
			pixels[i] = 100 + 10*float32(random.NormFloat64()) + c.signal(i%side, i/side)
		}
		pixels[7] = float32(math.NaN())
		img, _ := tissue.NewImage(side, side, []string{"CD3"}, [][]float32{pixels})
		got, err := autoContrast(t.Context(), img, 0)
		if err != nil || got.low > c.low || got.high > c.high || got.high < c.wantInside {
			t.Errorf("%s: the range is %+v, %v; want a low under %v and a high from %v to %v", name, got, err, c.low, c.wantInside, c.high)
		}
		values := got.values()
		if pixels[7] = 100; values[0] != slices.Min(pixels) || values[255] != slices.Max(pixels) || !slices.IsSorted(values[:]) {
			t.Errorf("%s: the codes run from %v to %v; want them to rise through all the values", name, values[0], values[255])
		}
		for code, value := range values {
			if back := values[got.encode(value)]; math.Abs(float64(back-value)) > 1e-3*float64(value) {
				t.Errorf("%s: code %d is %v, which comes back as %v", name, code, value, back)
			}
		}
	}
}

func when(condition bool, value float32) float32 {
	if condition {
		return value
	}
	return 0
}

func TestNoTwoChannelsShareAColour(t *testing.T) {
	channels, planes := []string{"DAPI", "DNA1", "CD3", "CD8"}, slices.Repeat([][]uint8{{1}}, 60)
	for len(channels) < len(planes) {
		channels = append(channels, fmt.Sprint("M", len(channels)))
	}
	img, _ := tissue.NewImage(1, 1, channels, planes)
	scene := Scene{Image: img, Symbols: []Symbol{{Phenotype: "CD3+ CD8+", Colour: freeColours[1]}}}
	layers, err := scene.allLayers(t.Context(), scene.vocabulary(), []Layer{{Channel: "CD3"}, {Channel: "M9", Colour: freeColours[1]}})
	seen := map[color.NRGBA]bool{}
	for _, l := range layers {
		seen[l.Colour] = true
	}
	if err != nil || len(seen) != len(channels) {
		t.Errorf("%d channels have %d colours (%v)", len(channels), len(seen), err)
	}
}

func TestLongNamesAreWrappedWhole(t *testing.T) {
	name := "CD3+ CD8+ PD-1+ exhausted cytotoxic T cell of the invasive margin " + strings.Repeat("細", 40)
	if lines := wrap(name, 16); len(lines) < 4 || strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(name, " ", "") {
		t.Errorf("the lines are %q; want all of the name", lines)
	}
}
