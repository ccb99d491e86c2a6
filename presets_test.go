package escell_test

import (
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/tissue/patches"
)

// Each preset must do better at what it is for than the same agents did before their first step.
func TestEveryPresetBeatsItsUntrainedStart(t *testing.T) {
	type measure func(escell.Record) float64
	var (
		identification   measure = func(r escell.Record) float64 { return *r.Metrics.Identification }
		balancedAccuracy measure = func(r escell.Record) float64 { return *r.Metrics.BalancedAccuracy }
		reconstruction   measure = func(r escell.Record) float64 { return *r.Metrics.Reconstruction }
		wholeWorld       measure = func(r escell.Record) float64 { return *r.World["all"].Reconstruction }
	)
	world, err := escell.World{Attributes: 2, Values: 10}.Table()
	if err != nil {
		t.Fatal(err)
	}
	cohort, labelled, unlabelled, tiles := simulate.Cohort(0), simulatedPatches(t, true), simulatedPatches(t, true), simulatedPatches(t, false)
	unlabelled.Labels, unlabelled.Classes = nil, nil
	tissue, _ := simulate.Niches(3, 2, 1500, 0)
	cases := map[string]struct {
		table   *cells.Table
		steps   int
		measure measure
		gain    float64
	}{
		"default":           {cohort, 300, balancedAccuracy, 0.02},
		"paper-informed":    {cohort, 600, identification, 0.3},
		"paper-target":      {cohort, 600, identification, 0.3},
		"classification":    {cohort, 300, balancedAccuracy, 0.3},
		"pixels":            {labelled, 60, balancedAccuracy, 0.2},
		"pixels-unlabelled": {unlabelled, 100, identification, 0.1},
		"segmentation":      {tiles, 100, identification, 0.1},
		"sequence":          {cohort, 200, identification, 0.3},
		"reconstruction":    {cohort, 200, reconstruction, 0.3},
		"attributes":        {world, 400, wholeWorld, 0.1},
		"niches":            {tissue, 200, identification, 0.01},
	}
	for _, preset := range escell.Presets() {
		c, listed := cases[preset.Name]
		if preset.Name == "unlabelled" || testing.Short() && preset.Name != "default" {
			continue
		}
		t.Run(preset.Name, func(t *testing.T) {
			if !listed {
				t.Fatal("the preset has no case here")
			}
			t.Parallel()
			s := configure(t, c.table, c.steps, changes{"preset": preset.Name, "refit": false, "replays": 0})
			trained := c.measure(mustTrain(t, c.table, s, escell.Options{Threads: 1}).Record)
			s.Training.Steps, s.Training.Rate = 1, 1e-12
			untrained := c.measure(mustTrain(t, c.table, s, escell.Options{Threads: 1}).Record)
			t.Logf("%.3f after %d steps, and %.3f untrained", trained, c.steps, untrained)
			if trained < untrained+c.gain {
				t.Errorf("want a gain of %.2f", c.gain)
			}
		})
	}
}

// simulatedPatches cuts a simulated image around its cells, with their labels, or else into tiles.
func simulatedPatches(t *testing.T, ofCells bool) *cells.Table {
	t.Helper()
	slide, err := simulate.Tissue(0)
	if err != nil {
		t.Fatal(err)
	}
	if !ofCells {
		slide.Mask = nil
	}
	set, err := patches.Cut(t.Context(), slide.Image, slide.Mask, patches.Options{Size: 8, MostTiles: 1500})
	if err == nil {
		t.Cleanup(func() { _ = set.Close() })
		err = set.Keep(t.Context(), 1<<26)
	}
	if err != nil {
		t.Fatal(err)
	}
	if ofCells {
		set.Table.Labels, set.Table.Classes = slide.Labels, slide.Classes
	}
	return set.Table
}
