package escell_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// A few far outliers draw a centre, a symbol and each feature's maximum to themselves.
func TestAModelDescribesNoRareCell(t *testing.T) {
	const count, rare = 600, 4
	random := rand.New(rand.NewPCG(1, 2))
	table := &cells.Table{Features: []string{"CD3", "CD8", "CD20", "CD68", "PanCK"}, Classes: []string{"T", "B", "odd"}}
	for row := range count {
		label, brightness := row%2, 1.0
		if row < rare {
			label, brightness = 2, 300
		}
		table.Labels = append(table.Labels, int32(label))
		for f := range table.Features {
			table.Values = append(table.Values, float32(brightness*math.Exp(0.3*random.NormFloat64()+float64(2*((f+label)%2)))))
		}
	}
	unlabelled := &cells.Table{Features: table.Features, Values: table.Values}
	for _, table := range []*cells.Table{table, unlabelled} {
		settings, err := escell.Configure(table, map[string]any{"test_fraction": 0.0})
		if err != nil {
			t.Fatal(err)
		}
		settings.Training = sdk.Training{Steps: 100}
		run, err := escell.Train(t.Context(), table, settings, escell.Options{Threads: 1})
		if err != nil {
			t.Fatal(err)
		}
		if novelty, err := run.Novelty(table.Values[:rare*len(table.Features)]); err != nil || slices.Min(novelty) <= 1 {
			t.Errorf("the rare cells have the novelty %v, %v; want above 1, as no prototype is theirs", novelty, err)
		}
		symbols, _ := run.Encode(table.Values)
		sizes := map[int64]int{}
		for _, symbol := range symbols {
			sizes[symbol]++
		}
		for symbol, size := range sizes {
			if word := run.Lexicon[symbol]; size < cells.MinDescribed && word.Rule != nil {
				t.Errorf("the symbol %d has %d cells and the rule %v", symbol, size, word.Rule)
			}
		}
		file, _ := run.ONNX()
		model, _ := export.Unmarshal(file)
		sender, _ := sendermodel.Read(model)
		checker, _ := sender.Checker()
		for _, p := range checker.Reference.Populations {
			if p.Cells < cells.MinDescribed {
				t.Errorf("a population of the staining reference describes %d cells", p.Cells)
			}
		}
		profile := checker.Profile
		for f, feature := range profile {
			for _, value := range append(feature.Quantiles, feature.Largest) {
				if i := slices.Index(table.Values, value); i >= 0 && i%len(profile) == f {
					t.Errorf("the profile of %s holds %v, the value of cell %d", table.Features[f], value, i/len(profile))
				}
			}
		}
	}
}
