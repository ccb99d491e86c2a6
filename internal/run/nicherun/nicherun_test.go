package nicherun

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/cellrun"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk/cells"
)

func settingsOf(t *testing.T, overrides map[string]any) cellrun.Settings {
	t.Helper()
	overrides["preset"] = "niches"
	s, err := cellrun.Configure(nil, overrides)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func train(t *testing.T, table *cells.Table, overrides map[string]any) *cellrun.Result {
	t.Helper()
	result, err := Train(t.Context(), table, settingsOf(t, overrides), run.Options{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// errorRate returns the share of the cells that are not in the commonest true niche of their symbol.
func errorRate(symbols []int64, truth []int32) float64 {
	var counts [maxEmerging][maxEmerging]int
	for row, symbol := range symbols {
		counts[symbol][truth[row]]++
	}
	right := 0
	for _, own := range counts {
		right += slices.Max(own[:])
	}
	return 1 - float64(right)/float64(len(truth))
}

func TestTheNumberOfNichesEmerges(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for seconds")
	}
	for _, planted := range []int{1, 2, 3, 5} {
		table, truth := simulate.Niches(planted, 5, 6000, uint64(planted))
		result := train(t, table, map[string]any{})
		if found, wrong := len(result.Sender.Lexicon), errorRate(result.Symbols, truth); found != planted || wrong > 0.07 {
			t.Errorf("%d niches were planted; found %d, with %.3f of the cells wrong", planted, found, wrong)
		}
	}
}

func TestANicheOfOneSampleDoesNotStay(t *testing.T) {
	table, truth := simulate.Niches(3, 8, 4000, 1)
	for row, niche := range truth {
		if niche == 2 && table.Samples[row] > 0 {
			table.Labels[row] = cells.Unlabelled
		}
	}
	if lexicon := train(t, table, map[string]any{"test_fraction": 0}).Sender.Lexicon; len(lexicon) != 2 {
		t.Errorf("got %v, want the two niches that recur", lexicon)
	}
}

// Where most types are wrong, k-means spends a niche on noise. Only the game can tell, as noise does not hold across a region.
func TestTheGameImprovesOnItsStart(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for seconds")
	}
	table, truth := simulate.Niches(4, 4, 12_000, 1)
	random := rand.New(rand.NewPCG(1, 1))
	for row := range table.Labels {
		if random.Float64() < 0.8 {
			table.Labels[row] = random.Int32N(int32(len(table.Classes)))
		}
	}
	start, played := train(t, table, map[string]any{"symbols": 4, "training.steps": 1}), train(t, table, map[string]any{"symbols": 4})
	before, after := errorRate(start.Symbols, truth), errorRate(played.Symbols, truth)
	t.Logf("wrong: %.3f at the start, and %.3f after the game", before, after)
	if gain := *played.Record.Metrics.Coherence - *start.Record.Metrics.Coherence; after > before-0.05 || gain < 0.1 {
		t.Errorf("the game took the errors from %.3f to %.3f, and added %.3f to the coherence; want 0.05 fewer and 0.1 more", before, after, gain)
	}
}

func TestContinuingKeepsTheNichesAndAddsANewOne(t *testing.T) {
	continued := func(from *cellrun.Result, table *cells.Table) *cellrun.Result {
		result, err := Train(t.Context(), table, settingsOf(t, map[string]any{}), run.Options{}, from)
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	table, _ := simulate.Niches(3, 2, 5000, 1)
	first := train(t, table, map[string]any{"symbols": 3})
	if same := continued(first, table); !slices.Equal(same.Symbols, first.Symbols) || !slices.Equal(same.Sender.Lexicon, first.Sender.Lexicon) {
		t.Errorf("on the same cells the niches changed, to %v", same.Sender.Lexicon)
	}

	// The fifth simulated niche is mostly neutrophils, which now have a name that the first run never saw.
	more, truth := simulate.Niches(5, 2, 8000, 2)
	more.Classes[slices.Index(more.Classes, "neutrophil")] = "granulocyte"
	for row, niche := range truth {
		if niche == 3 {
			more.Labels[row] = cells.Unlabelled
		}
	}
	second := continued(first, more)
	lexicon := second.Sender.Lexicon
	if len(lexicon) != 4 || !slices.Equal(lexicon[:3], first.Sender.Lexicon) || !strings.Contains(lexicon[3].Word, "granulocyte") {
		t.Fatalf("got %v, want the three niches and one of granulocytes", lexicon)
	}
	wrong, counted := 0, 0
	for row, niche := range truth {
		if niche != 3 {
			if counted++; (niche == 4) != (second.Symbols[row] == 3) {
				wrong++
			}
		}
	}
	if third := continued(second, more); wrong > counted/25 || !slices.Equal(third.Symbols, second.Symbols) {
		t.Errorf("%d of %d cells are wrongly in or out of the new niche, and a third run has %d niches", wrong, counted, len(third.Sender.Lexicon))
	}
}

// A wide view blurs small follicles, and spends a symbol on their halos.
func TestSmallNichesAreSeenNarrowly(t *testing.T) {
	random, table := rand.New(rand.NewPCG(1, 1)), &cells.Table{Features: []string{"x"}, Classes: []string{"fibroblast", "B cell", "tumour"}}
	var truth []int32
	for range 10_000 {
		x, y, niche := 100*random.Float64(), 100*random.Float64(), int32(0)
		if math.Hypot(math.Mod(x, 50)-25, math.Mod(y, 50)-25) < 10 {
			niche = 1 + int32(x/50)
		}
		table.X, table.Y, truth = append(table.X, float32(x)), append(table.Y, float32(y)), append(truth, niche)
		table.Labels = append(table.Labels, niche*int32(min(random.IntN(4), 1)))
	}
	table.Values = table.X
	if wrong := errorRate(train(t, table, map[string]any{"symbols": 3}).Symbols, truth); wrong > 0.045 {
		t.Errorf("%.3f of the cells are in the wrong niche", wrong)
	}
}

func TestTestCellsHaveNoPartInTheWeights(t *testing.T) {
	table, _ := simulate.Niches(3, 1, 6000, 1)
	receiver := func() ([]byte, []cells.Part) {
		result := train(t, table, map[string]any{"training.steps": 10})
		file, err := export.Marshal(result.Receiver) // It holds the sender's weights too, and no gloss.
		if err != nil {
			t.Fatal(err)
		}
		return file, result.Parts
	}
	before, parts := receiver()
	for row, part := range parts {
		if part == cells.Test {
			table.Labels[row] = 0
		}
	}
	if after, _ := receiver(); !slices.Contains(parts, cells.Test) || !bytes.Equal(before, after) {
		t.Error("changing the types of the test cells changed the agents")
	}
}

func TestCellsWithoutATypeOrAPosition(t *testing.T) {
	table, _ := simulate.Niches(2, 2, 1500, 1)
	table.Labels[0], table.Y[1] = cells.Unlabelled, float32(math.NaN())
	for row := 1500; row < 3000; row++ {
		table.Labels[row] = cells.Unlabelled
	}
	symbols := train(t, table, map[string]any{"symbols": 2}).Symbols
	if symbols[0] < 0 || symbols[1] != -1 || slices.Max(symbols[1500:]) != -1 {
		t.Errorf("got %d with no type, %d with no position and %d in a sample with no type; want a niche, -1 and -1", symbols[0], symbols[1], symbols[1500])
	}
}

func TestUnsuitableTablesAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*cells.Table){
		"such as x and y":         func(t *cells.Table) { t.X, t.Y = nil, nil },
		"--label":                 func(t *cells.Table) { t.Labels, t.Classes = nil, nil },
		"niches need at least":    func(t *cells.Table) { *t = *t.Pick([]int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}) },
		"lie at the one position": func(t *cells.Table) { clear(t.X[500:]); clear(t.Y[500:]) },
	} {
		table, _ := simulate.Niches(2, 1, 5000, 1)
		spoil(table)
		if _, err := Train(t.Context(), table, settingsOf(t, map[string]any{}), run.Options{}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestWordsNameWhatSetsANicheApart(t *testing.T) {
	counts := [][]int{{800, 100, 100, 0}, {300, 0, 100, 600}, {290, 0, 110, 600}, {1, 0, 0, 0}}
	var got []string
	for _, w := range newLexicon([]string{"B cell", "FDC", "T cell", "7"}, counts, nil) {
		got = append(got, w.Word+": "+w.Gloss)
	}
	want := []string{"B cell + FDC: B cell 80%, FDC 10%, T cell 10%", "type 7: 7 60%, B cell 30%, T cell 10%", "type 7 (2): 7 60%, B cell 29%, T cell 11%", "niche 3: "}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
