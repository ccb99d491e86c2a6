package agents_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/testenv"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
)

// ruleTable simulates log-normal intensities. The rule labels each cell from their logarithms, and may change them.
func ruleTable(seed uint64, rows, features, classes int, rule func(z []float64) int) *cells.Table {
	table, random := &cells.Table{}, rand.New(rand.NewPCG(seed, 0))
	for i := range features {
		table.Features = append(table.Features, strings.Repeat("f", i+1))
	}
	for i := range classes {
		table.Classes = append(table.Classes, strings.Repeat("c", i+1))
	}
	z := make([]float64, features)
	for range rows {
		for i := range z {
			z[i] = random.NormFloat64()
		}
		table.Labels = append(table.Labels, int32(rule(z)))
		for _, x := range z {
			table.Values = append(table.Values, float32(100*math.Exp(x/2)))
		}
	}
	return table
}

func trainGated(t *testing.T, table *cells.Table, changes map[string]any) (*escell.Run, error) {
	t.Helper()
	settings, err := escell.Configure(table, changes)
	if err != nil {
		t.Fatal(err)
	}
	settings.Refit = false // It would double the time of every test.
	return escell.Train(t.Context(), table, settings, escell.Options{Threads: 1})
}

func gatedSteps(n int) map[string]any { return map[string]any{"training": map[string]any{"steps": n}} }

// rareGates leaves 92% of cells negative.
func rareGates(z []float64) int {
	switch {
	case z[0] < 1.4:
		return 0
	case z[1] < 0:
		return 1
	}
	return 2
}

func TestGatedRecoversLabellers(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for seconds")
	}
	for name, c := range map[string]struct {
		table *cells.Table
		least float64
	}{
		"gates among noise": {ruleTable(1, 5000, 60, 3, rareGates), 0.98},
		"linear":            {ruleTable(2, 4000, 7, 4, func(z []float64) int { return slices.Index(z, slices.Max(z[:4])) }), 0.95},
		"32 classes": {ruleTable(3, 4000, 7, 32, func(z []float64) (class int) {
			for _, x := range z[:5] {
				if class *= 2; x > 0 {
					class++
				}
			}
			return class
		}), 0.96},
	} {
		run, err := trainGated(t, c.table, gatedSteps(500))
		if err != nil {
			t.Fatal(name, err)
		}
		if m := run.Record.Metrics; *m.BalancedAccuracy < c.least || *m.Identification < 0.96 {
			t.Errorf("%s: balanced accuracy %.3f and identification %.3f, want %v and 0.96", name, *m.BalancedAccuracy, *m.Identification, c.least)
		}
	}
}

func TestHiddenPopulationGetsTheOnlyExtraSymbol(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for seconds")
	}
	// One cell in twenty is bright for three markers, which the labels ignore.
	var hidden []bool
	table := ruleTable(4, 3000, 8, 3, func(z []float64) int {
		if hidden = append(hidden, len(hidden)%20 == 0); hidden[len(hidden)-1] {
			z[5], z[6], z[7] = z[5]+4, z[6]+4, z[7]+4
		}
		return rareGates(z)
	})
	run, err := trainGated(t, table, nil)
	if err != nil {
		t.Fatal(err)
	}
	symbols, err := run.Encode(table.Values)
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, w := range run.Lexicon {
		words = append(words, w.Word)
	}
	if want := []string{"c/1", "c/2", "cc", "ccc"}; !slices.Equal(words, want) {
		t.Fatalf("the words are %q, want %q", words, want)
	}
	var negative, wrong float64
	for row, symbol := range symbols {
		if symbol < 2 && hidden[row] {
			negative++
		}
		if symbol < 2 && hidden[row] != (symbol == 1) {
			wrong++
		}
	}
	if wrong > 0.15*negative {
		t.Errorf("c/2 is wrong on %v cells, where %v are hidden among the negative", wrong, negative)
	}
}

func TestGatedPlaysWithOtherPartsAndOddTables(t *testing.T) {
	plain := func() *cells.Table { return ruleTable(5, 400, 4, 3, rareGates) }
	odd := plain()
	odd.Classes = append(odd.Classes, "one cell", "no cell")
	odd.Labels[0], odd.Labels[1], odd.Values[9] = 3, cells.Unlabelled, float32(math.NaN())
	unlabelled := plain()
	unlabelled.Labels, unlabelled.Classes = nil, nil
	for name, c := range map[string]struct {
		table   *cells.Table
		changes map[string]any
	}{
		"stray classes and gaps": {odd, map[string]any{}},
		"one symbol a class":     {plain(), map[string]any{"symbols": 3}},
		"another sender":         {plain(), map[string]any{"sender": "dense"}},
		"another receiver":       {plain(), map[string]any{"receiver": "dot"}},
		"an informed sender":     {plain(), map[string]any{"game": map[string]any{"name": "discrimination", "informed": true}}},
		"no labels":              {unlabelled, map[string]any{"preset": "default", "game": "discrimination", "symbols": 8}},
	} {
		c.changes["training"] = map[string]any{"steps": 200, "checks": 1}
		run, err := trainGated(t, c.table, c.changes)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := *run.Record.Metrics.Identification; got < 0.55 {
			t.Errorf("%s: identification is %.2f, want 0.55 where chance is at most 0.33", name, got)
		}
	}
}

func TestGatedRefusesBadSettings(t *testing.T) {
	for _, key := range []string{"hidden", "gates", "sparsity"} {
		_, err := trainGated(t, ruleTable(6, 400, 4, 3, rareGates), map[string]any{"sender": map[string]any{key: -1}})
		if err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("sender.%s = -1 gave %v, want an error that names it", key, err)
		}
	}
}

func TestGatedOnRealCells(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for seconds")
	}
	// A classifier labelled the first table, and gates the others.
	for _, c := range []struct {
		file, label           string
		named, identification float64
	}{
		{"inform_lung_4marker.csv", "Phenotype", 0.89, 0.9},
		{"halo_tma_tcells.csv", "label", 0.99, 0.99},
		{"scimap_cycif.csv", "label", 0.88, 0.91},
	} {
		table, _, err := tables.Read(t.Context(), []string{testenv.Data(t, "cells", c.file)}, tables.Options{Label: c.label})
		if err != nil {
			t.Fatal(err)
		}
		run, err := trainGated(t, table, map[string]any{"split": "cells"})
		if err != nil {
			t.Fatal(err)
		}
		if m := run.Record.Metrics; *m.MacroF1 < c.named || *m.Identification < c.identification {
			t.Errorf("%s: macro F1 %.3f and identification %.3f, want %v and %v", c.file, *m.MacroF1, *m.Identification, c.named, c.identification)
		}
	}
}
