package escell_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk/cells"
)

// cohortRun is the default run on a simulated cohort.
var cohortRun = sync.OnceValues(func() (*escell.Run, error) {
	table := simulate.Cohort(0)
	s := escell.DefaultSettings(table)
	s.Training.Steps = 600
	return escell.Train(context.Background(), table, s, escell.Options{})
})

// heldOutSlide returns those test cells of cohortRun that keep accepts, up to a number of them.
func heldOutSlide(t *testing.T, limit int, keep func(class string) bool) (*escell.Run, *cells.Table) {
	t.Helper()
	run, err := cohortRun()
	if err != nil {
		t.Fatal(err)
	}
	table := simulate.Cohort(0)
	rows := slices.DeleteFunc(cells.Split{Parts: run.Parts}.Rows(cells.Test), func(row int32) bool { return !keep(table.Classes[table.Labels[row]]) })
	return run, table.Pick(cells.Thin(rows, limit))
}

// restain replaces each value by a function of its marker's number and itself.
func restain(table *cells.Table, change func(marker int, x float32) float32) []float32 {
	values := slices.Clone(table.Values)
	for i, x := range values {
		values[i] = change(i%len(table.Features)/7, x)
	}
	return values
}

func agreement(t *testing.T, m *escell.Model, a, b []float32) float64 {
	t.Helper()
	same, first, second := 0.0, mustEncode(t, m, a), mustEncode(t, m, b)
	for i := range first {
		if m.Lexicon[first[i]].Phenotype == m.Lexicon[second[i]].Phenotype {
			same++
		}
	}
	return same / float64(len(first))
}

func TestStainingIsCorrectedAndCompositionIsNot(t *testing.T) {
	for name, c := range map[string]struct {
		cells int
		keep  func(string) bool
	}{
		"every class":     {1000, func(string) bool { return true }},
		"no Claudin1":     {1000, func(class string) bool { return class != "Claudin1" }},
		"no negative":     {1000, func(class string) bool { return class != "Negative" }},
		"Claudin1 alone":  {1000, func(class string) bool { return class == "Claudin1" }},
		"negatives alone": {1000, func(class string) bool { return class == "Negative" }},
		"50 cells":        {50, func(string) bool { return true }},
	} {
		run, slide := heldOutSlide(t, c.cells, c.keep)
		if correction, err := run.Correct(slices.Clone(slide.Values)); err != nil || len(correction) > 0 {
			t.Errorf("%s, stained as in training: corrected by %v (%v)", name, correction, err)
		}
		restained := restain(slide, func(marker int, x float32) float32 { return x * []float32{2, 1, 1.8, 0.6}[marker] })
		correction, err := run.Correct(restained)
		if same := agreement(t, run.Model, slide.Values, restained); err != nil || same < 0.94 {
			t.Errorf("%s, restained: %.2f keep their phenotype after %v (%v)", name, same, correction, err)
		}
	}
}

func TestWhatCannotBeCorrectedIsRefused(t *testing.T) {
	run, slide := heldOutSlide(t, 1000, func(string) bool { return true })
	second := func(value float32) func(int, float32) float32 {
		return func(marker int, x float32) float32 { return map[bool]float32{true: value, false: x}[marker == 1] }
	}
	for name, c := range map[string]struct {
		change func(int, float32) float32
		want   string
	}{
		"arcsinh":      {func(_ int, x float32) float32 { return float32(math.Asinh(float64(x) / 5)) }, "another scale"},
		"standardised": {func(_ int, x float32) float32 { return (x - 200) / 200 }, "another scale"},
		"dead":         {second(0), "marker CD20"},
		"empty":        {second(float32(math.NaN())), "marker CD20"},
	} {
		values := restain(slide, c.change)
		_, err := run.Correct(values)
		for _, err := range []error{err, run.CheckScale(values)} {
			if !errors.Is(err, escell.ErrScale) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %q", name, err, c.want)
			}
		}
	}
	units := restain(slide, func(_ int, x float32) float32 { return x / 255 })
	if err := run.CheckScale(units); !errors.Is(err, escell.ErrScale) {
		t.Errorf("other units, as they are: got %v", err)
	}
	if _, err := run.Correct(units); err != nil || agreement(t, run.Model, slide.Values, units) < 0.99 {
		t.Errorf("other units are not corrected (%v)", err)
	}
}

func TestACellWithNoMeasurementGetsNoName(t *testing.T) {
	table := simulate.Cohort(0)
	for f := range table.Features {
		table.Row(7)[f] = float32(math.NaN())
	}
	table.Row(8)[0] = float32(math.NaN())
	run := mustTrain(t, table, brief(table), escell.Options{})
	naming, err := run.Name(table.Values)
	if err != nil || naming.Symbols[7] != -1 || naming.Confidence[7] != 0 || naming.Symbols[8] < 0 {
		t.Errorf("got the symbols %v with confidence %v (%v); want -1 and 0 for the first alone", naming.Symbols[7:9], naming.Confidence[7:9], err)
	}
	if run.Parts[7] != cells.Unused || run.Record.Summary.Cells != table.Len()-1 {
		t.Errorf("the blank cell is in the part %q, and the report counts %d cells", run.Parts[7], run.Record.Summary.Cells)
	}
}

func TestCountsAreRightUnlessRareClassesAreFavoured(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for seconds")
	}
	table := simulate.Cohort(0)
	rare := func(run *escell.Run) (called float64) {
		for _, symbol := range mustEncode(t, run.Model, table.Values) {
			if phenotype := run.Lexicon[symbol].Phenotype; strings.HasPrefix(phenotype, "CD") {
				called++
			}
		}
		return called / (138 + 132 + 177)
	}
	run, _ := heldOutSlide(t, 1, func(string) bool { return true })
	s := run.Record.Settings
	s.Balance = 1
	if right, favoured := rare(run), rare(mustTrain(t, table, s, escell.Options{})); math.Abs(right-1) > 0.05 || favoured < right+0.05 {
		t.Errorf("the rare classes are called %.2f times as often as they occur, and %.2f with a balance of 1", right, favoured)
	}
}
