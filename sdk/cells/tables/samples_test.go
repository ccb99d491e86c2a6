package tables

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/cells"
)

// More samples than memory holds at once come in turn, so it takes several passes.
func TestEachOfManyMixedSamplesIsFittedOnAllItsRows(t *testing.T) {
	const samples, rounds = 1500, 3
	var text strings.Builder
	text.WriteString("sample,CD3\n")
	for range rounds {
		for sample := range samples {
			fmt.Fprintf(&text, "s%d,%d.5\n", sample, sample)
		}
	}
	dir, told := t.TempDir(), 0
	a := Annotation{Features: []string{"CD3"}, Columns: []string{"corrected"}}
	a.Correct = func(values []float32) (cells.Correction, error) {
		return cells.Correction{{Gain: float32(len(values)) / values[0], Stretch: 1}}, nil
	}
	a.Corrected = func(string, cells.Correction) { told++ }
	a.Fill = func(_ int, values []float32) ([]Values, error) {
		for _, x := range values {
			if x < rounds-0.01 || x > rounds+0.01 {
				return nil, fmt.Errorf("a sample was fitted on %v rows, want %d", x, rounds)
			}
		}
		return []Values{{Floats: values}}, nil
	}
	if _, err := Annotate(t.Context(), []string{saveIn(t, dir, "in.csv", text.String())}, filepath.Join(dir, "out.csv"), a, Options{}); err != nil || told != samples {
		t.Errorf("it told of %d of %d samples (%v)", told, samples, err)
	}
}
