package escell_test

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk/cells"
)

// kindsTable has cells of some kinds, in turn. Kind 0 is dim, and each other kind is bright for the marker of its number.
func kindsTable(seed uint64, rows int, kinds ...int32) (*cells.Table, []int32) {
	random, truth := rand.New(rand.NewPCG(seed, 15)), make([]int32, rows)
	table := &cells.Table{Features: []string{"CD45", "CD3", "CD20", "CD68", "CK", "SMA"}}
	for row := range truth {
		truth[row] = kinds[row%len(kinds)]
		for marker := range int32(len(table.Features)) {
			x := 20 * math.Exp(0.3*random.NormFloat64())
			if marker > 0 && marker == truth[row] {
				x *= 10
			}
			table.Values = append(table.Values, float32(x))
		}
	}
	return table, truth
}

func mustConfigure(t *testing.T, table *cells.Table, changes map[string]any) escell.Settings {
	t.Helper()
	settings, err := escell.Configure(table, changes)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func wordsOf(run *escell.Run) (words []string) {
	for _, w := range run.Lexicon {
		words = append(words, w.Word)
	}
	return words
}

// shareCalled returns the share of some cells that a run gives the wanted word.
func shareCalled(t *testing.T, run *escell.Run, table *cells.Table, want func(row int) string) float64 {
	t.Helper()
	symbols, err := run.Encode(table.Values)
	if err != nil {
		t.Fatal(err)
	}
	var right, all float64
	for row, symbol := range symbols {
		if word := want(row); word != "" {
			if all++; run.Lexicon[symbol].Word == word {
				right++
			}
		}
	}
	return right / all
}

func TestVocabularyEmergesWithoutLabels(t *testing.T) {
	table, truth := kindsTable(1, 2400, 0, 0, 0, 1, 1, 2, 3, 4)
	run, names := mustTrain(t, table, escell.DefaultSettings(table), escell.Options{}), []string{"Negative", "CD3+", "CD20+", "CD68+", "CK+"}
	if share := shareCalled(t, run, table, func(row int) string { return names[truth[row]] }); len(run.Lexicon) != len(names) || share < 0.98 {
		t.Errorf("the words are %q, and %.3f of the cells have the right one; want %q", wordsOf(run), share, names)
	}
}

func TestAskedSymbolsAreRoundedAloud(t *testing.T) {
	table, truth := kindsTable(2, 600, 0, 1, 2)
	table.Labels, table.Classes = truth, []string{"Other", "T", "B"}
	settings := brief(table)
	settings.Symbols, settings.Replays = 10, 0
	run := mustTrain(t, table, settings, escell.Options{})
	if notes := strings.Join(run.Record.Notes, " "); len(run.Lexicon) != 9 || !strings.Contains(notes, "rounded to 9") {
		t.Errorf("the words are %q and the notes %q", wordsOf(run), notes)
	}
}

func TestFamiliesNeedsItsSteps(t *testing.T) {
	table, truth := kindsTable(3, 1500, 0, 0, 0, 1, 2)
	table.Labels, table.Classes = truth, []string{"Other", "T", "B"}
	identification := func(steps int) float64 {
		settings := escell.DefaultSettings(table)
		settings.Training.Steps, settings.Replays, settings.Refit = steps, 0, false
		return *mustTrain(t, table, settings, escell.Options{}).Record.Metrics.Identification
	}
	if cut, played := identification(1), identification(400); cut > 0.9 || played < 0.99 {
		t.Errorf("identification is %.3f after one step and %.3f after 400", cut, played)
	}
}

// One marker's background differs between two slides, which no correction of staining is allowed to mend here.
func TestViewsMakesSymbolsMeanTheSameOnEachSlide(t *testing.T) {
	table, _ := kindsTable(4, 3000, 0, 0, 1, 2, 3)
	table.SampleNames = []string{"a", "b"}
	for row := range table.Len() {
		if table.Samples = append(table.Samples, int32(row%2)); row%2 == 1 {
			table.Row(row)[0] *= 3
		}
	}
	// imbalance is the total variation distance between the slides' use of the symbols.
	imbalance := func(steps int) (sum float64) {
		settings := mustConfigure(t, table, map[string]any{"symbols": 12, "replays": 0, "as_is": true})
		settings.Training.Steps = steps
		symbols, err := mustTrain(t, table, settings, escell.Options{}).Encode(table.Values)
		if err != nil {
			t.Fatal(err)
		}
		var differences [12]float64
		for row, symbol := range symbols {
			differences[symbol] += float64(1 - 2*(row%2))
		}
		for _, d := range differences {
			sum += math.Abs(d) / float64(len(symbols))
		}
		return sum
	}
	if cut, played := imbalance(1), imbalance(0); played > 0.75*cut {
		t.Errorf("the slides' symbols differ by %.2f after one step and by %.2f after the game", cut, played)
	}
}

func TestContinuedRunKeepsItsWords(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for seconds")
	}
	table, truth := kindsTable(5, 2000, 0, 0, 1, 2)
	table.Labels, table.Classes = slices.Repeat([]int32{cells.Unlabelled}, table.Len()), []string{"Other", "T", "B"}
	copy(table.Labels, truth[:40])
	settings := escell.DefaultSettings(table)
	settings.Training.Steps, settings.TestFraction = 400, 0
	dir := filepath.Join(t.TempDir(), "run")
	if err := mustTrain(t, table, settings, escell.Options{}).Save(dir, escell.SaveOptions{}); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "lexicon.csv"), []byte("symbol,word,phenotype,gloss\n1,Helper,T cell,Mine\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	first, err := escell.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	words := []string{"Other", "Helper", "B"}
	next := func(t *testing.T, table *cells.Table, truth []int32, words ...string) *escell.Run {
		run, err := first.Continue(t.Context(), table, settings, escell.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if w := run.Lexicon[1]; !slices.Equal(wordsOf(run), words) || w.Phenotype != "T cell" || w.Gloss != "Mine" {
			t.Fatalf("the words are %q, want %q; the edited one is %+v", wordsOf(run), words, w)
		}
		if share := shareCalled(t, run, table, func(row int) string { return words[truth[row]] }); share < 0.97 {
			t.Errorf("%.3f of the cells have the right word", share)
		}
		return run
	}

	t.Run("corrections", func(t *testing.T) {
		corrected := *table
		corrected.Labels = slices.Clone(table.Labels)
		// The user calls the five dim cells with the most CD3 T cells.
		var dim []int
		for row := 40; row < table.Len(); row += 4 {
			dim = append(dim, row)
		}
		slices.SortFunc(dim, func(a, b int) int { return int(1000 * (table.Row(b)[1] - table.Row(a)[1])) })
		wanted := map[int]string{}
		for _, row := range dim[:5] {
			corrected.Labels[row], wanted[row] = 1, "Helper"
		}
		if share := shareCalled(t, next(t, &corrected, truth, words...), table, func(row int) string { return wanted[row] }); share < 1 {
			t.Errorf("%.1f of the corrected cells follow", share)
		}
	})
	t.Run("a new class", func(t *testing.T) {
		more, truth := kindsTable(6, 2000, 0, 0, 1, 2, 3)
		more.Labels, more.Classes = slices.Repeat([]int32{cells.Unlabelled}, more.Len()), []string{"Other", "T", "B", "Macrophage"}
		copy(more.Labels, truth[:50])
		if notes := next(t, more, truth, append(words, "Macrophage")...).Record.Notes; !strings.Contains(strings.Join(notes, " "), `3 is new: "Macrophage"`) {
			t.Errorf("the notes are %q", notes)
		}
	})
	t.Run("a new population with no label", func(t *testing.T) {
		more, truth := kindsTable(7, 2000, 0, 0, 0, 1, 1, 2, 2, 3)
		next(t, more, truth, append(words, "CD68+")...)
	})
	t.Run("a renamed class", func(t *testing.T) {
		renamed := *table
		renamed.Classes = []string{"Other", "T", "Follicular"}
		next(t, &renamed, truth, "Other", "Helper", "Follicular")
	})
	t.Run("other features", func(t *testing.T) {
		other := *table
		other.Features = slices.Repeat([]string{"x"}, len(table.Features))
		if _, err := first.Continue(t.Context(), &other, settings, escell.Options{}); err == nil {
			t.Error("a table of other features was taken")
		}
	})
}
