package escell_test

import (
	"math/rand/v2"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/patches"
)

// Each preset must do better at what it is for than the same agents did before their first step.
func TestEveryPresetBeatsItsUntrainedStart(t *testing.T) {
	type measure func(*escell.Run) float64
	var (
		identification   measure = func(r *escell.Run) float64 { return *r.Record.Metrics.Identification }
		balancedAccuracy measure = func(r *escell.Run) float64 { return *r.Record.Metrics.BalancedAccuracy }
		reconstruction   measure = func(r *escell.Run) float64 { return *r.Record.Metrics.Reconstruction }
		wholeWorld       measure = func(r *escell.Run) float64 { return *r.Record.World["all"].Reconstruction }
	)
	world, err := escell.World{Attributes: 2, Values: 10}.Table()
	if err != nil {
		t.Fatal(err)
	}
	slide, err := simulate.Tissue(0)
	if err != nil {
		t.Fatal(err)
	}
	cohort, labelled, unlabelled := simulate.Cohort(0), cut(t, slide.Image, slide.Mask), cut(t, slide.Image, slide.Mask)
	labelled.Labels, labelled.Classes = slide.Labels, slide.Classes
	tiles, regions := texturedTiles(t)
	trueRegions := func(r *escell.Run) float64 {
		naming, err := r.NamePatches(tiles, 0, tiles.Len())
		if err != nil {
			t.Error(err)
		}
		return metrics.Agree(&metrics.Interaction{Symbols: naming.Symbols}, &metrics.Interaction{Symbols: numbers.As[int64](regions)}).AdjustedRand
	}
	cases := map[string]struct {
		table   *cells.Table
		steps   int
		measure measure
		gain    float64
	}{
		"default":           {cohort, 300, balancedAccuracy, 0.3},
		"paper-informed":    {cohort, 600, identification, 0.3},
		"paper-target":      {cohort, 600, identification, 0.3},
		"classification":    {cohort, 300, balancedAccuracy, 0.3},
		"pixels":            {labelled, 60, balancedAccuracy, 0.2},
		"pixels-unlabelled": {unlabelled, 100, identification, 0.1},
		"segmentation":      {tiles, 300, trueRegions, 0.05},
		"sequence":          {cohort, 200, identification, 0.3},
		"reconstruction":    {cohort, 200, reconstruction, 0.3},
		"attributes":        {world, 400, wholeWorld, 0.1},
	}
	for _, preset := range escell.Presets() {
		c, listed := cases[preset.Name]
		// These two start from a clustering, and are compared with it on harder data, in tests of their own.
		if preset.Name == "unlabelled" || preset.Name == "niches" || testing.Short() && preset.Name != "default" {
			continue
		}
		t.Run(preset.Name, func(t *testing.T) {
			if !listed {
				t.Fatal("the preset has no case here")
			}
			t.Parallel()
			s := configure(t, c.table, c.steps, changes{"preset": preset.Name, "refit": false, "replays": 0})
			if c.table == tiles {
				s.Symbols = 4 // as many as there are regions
			}
			trained := c.measure(mustTrain(t, c.table, s, escell.Options{Threads: 1}))
			s.Training.Steps, s.Training.Rate = 1, 1e-12
			untrained := c.measure(mustTrain(t, c.table, s, escell.Options{Threads: 1}))
			t.Logf("%.3f after %d steps, and %.3f untrained", trained, c.steps, untrained)
			if trained < untrained+c.gain {
				t.Errorf("want a gain of %.2f", c.gain)
			}
		})
	}
}

func cut(t *testing.T, img *tissue.Image, mask *tissue.Mask) *cells.Table {
	t.Helper()
	set, err := patches.Cut(t.Context(), img, mask, patches.Options{Size: 8})
	if err == nil {
		t.Cleanup(func() { _ = set.Close() })
		err = set.Keep(t.Context(), 1<<26)
	}
	if err != nil {
		t.Fatal(err)
	}
	return set.Table
}

// texturedTiles returns the tiles of a noisy image, and the quadrant of each. The quadrants differ in which of two
// channels is speckled and which is even, and not in their means.
func texturedTiles(t *testing.T) (tiles *cells.Table, regions []int32) {
	t.Helper()
	const side = 192
	quadrant := func(x, y int) int { return 2*x/side + 2*(2*y/side) }
	planes, random := [][]float32{make([]float32, side*side), make([]float32, side*side)}, rand.New(rand.NewPCG(1, 1))
	for channel, plane := range planes {
		for i := range plane {
			speckled := quadrant(i%side, i/side) >> channel & 1
			plane[i] = 100 + float32(random.NormFloat64())*float32(5+25*speckled)
		}
	}
	img, err := tissue.NewImage(side, side, nil, planes)
	if err != nil {
		t.Fatal(err)
	}
	tiles = cut(t, img, nil)
	for row := range tiles.Len() {
		regions = append(regions, int32(quadrant(int(tiles.X[row]), int(tiles.Y[row]))))
	}
	return tiles, regions
}
