package sweep

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func read(t *testing.T, text string) (*Plan, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sweep.toml")
	if err := os.WriteFile(path, []byte("tables = ['cells.csv']\n"+text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestGridCrossesEverySetting(t *testing.T) {
	p, err := read(t, "[settings]\nsender = {name = 'a', width = 3}\n[search]\nsender = ['a', 'b', 'a']\n'training.rate' = [0.1, 0.2]\ntraining.clip = [1]")
	if err != nil || len(p.Values) != 4 {
		t.Fatalf("got %v, %v; want four points", p, err)
	}
	want := map[string]any{"seed": uint64(7), "sender": map[string]any{"name": "b"}, "training": map[string]any{"rate": 0.2, "clip": int64(1)}}
	if got := p.Changes(3, 7); !reflect.DeepEqual(got, want) || p.Changes(0, 7)["sender"].(map[string]any)["width"] != int64(3) {
		t.Errorf("got %v; want %v, and the shared settings of a sender kept for that sender alone", got, want)
	}
}

func TestRandomSearchStaysInRangeAndGrows(t *testing.T) {
	search := "\n[search]\nsymbols = {min = 2, max = 4}\ntraining.rate = {min = 0.0001, max = 1.0, log = true}"
	few, errFew := read(t, "points = 5"+search)
	many, errMany := read(t, "points = 300"+search)
	if errFew != nil || errMany != nil || len(many.Values) != 300 || !reflect.DeepEqual(few.Values, many.Values[:5]) {
		t.Fatalf("more points must keep the earlier ones (%v, %v)", errFew, errMany)
	}
	symbols, small := map[any]bool{}, 0
	for _, point := range many.Values {
		if symbols[point[0]] = true; point[1].(float64) < 0.01 {
			small++
		}
	}
	if !reflect.DeepEqual(symbols, map[any]bool{int64(2): true, int64(3): true, int64(4): true}) || small < 120 || small > 180 {
		t.Errorf("drew the symbols %v, and %d of 300 rates in the lower half of the log scale", symbols, small)
	}
}

func TestMistakesNameTheFileAndTheRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"seed = [1]":                              `"seeds"`,
		"seeds = [1, 1]":                          "each once",
		"[search]\nsymbols = 3":                   "under [settings]",
		"[search]\nsymbols = {min = 1, max = 9}":  "points = 20",
		"[search]\nsymbols = {min = 1, mx = 9}":   `"max"`,
		"[search]\nsymbols = {min = 9, max = 1}":  "below max",
		"points = 99999\n[search]\nsymbols = [2]": "at most",
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "sweep.toml") {
			t.Errorf("%q: got %v; want %s", text, err, want)
		}
	}
}

// SciPy gives 2.4841 for t.ppf(0.975, 2) * sem([1, 2, 3]).
func TestIntervalIsStudents(t *testing.T) {
	if e := estimate([]float64{1, 2, 3}); e.Value != 2 || math.Abs(e.High-4.4841) > 1e-4 {
		t.Errorf("got %+v", e)
	}
}

func TestALeadIsJudgedSeedBySeed(t *testing.T) {
	score := figure{validation, "accuracy"}
	r := Results{Figures: []figure{score}}
	// The seeds differ far more than the points do, but only the second point is behind in each.
	for _, values := range [][]float64{{0.5, 0.7, 0.9}, {0.49, 0.691, 0.889}, {0.52, 0.66, 0.89}} {
		var point Point
		for _, value := range values {
			point.trials = append(point.trials, trial{figures: map[figure]float64{score: value}})
		}
		r.Points = append(r.Points, point)
	}
	if got := r.rivals(); got != 1 {
		t.Errorf("the best point has %d rivals, want 1", got)
	}
}
