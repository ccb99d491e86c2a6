package metrics

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/escell/escell/sdk/cells"
)

// An edited summary must agree with that of a sender that said the edited words from the start.
func TestRenameAgreesWithCountingAgain(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	classes := []string{"A", "B", "C"}
	for range 20 {
		record := noise(600, 2, 3, 1, 6)
		record.Table.Classes, record.Table.Labels = classes, draw(600, func() int32 { return random.Int32N(3) })
		record.HeldOut.Labels = record.Table.Labels[:120]
		into, edited := draw(6, func() int64 { return random.Int64N(6) }), []Word{}
		for symbol := range int64(6) {
			record.Words = append(record.Words, Word{Message: []int64{symbol}, Word: fmt.Sprint("w", symbol), Phenotype: classes[symbol/2]})
			edited = append(edited, Word{Message: []int64{symbol}, Word: fmt.Sprint("w", into[symbol]), Phenotype: classes[into[symbol]/2]})
		}
		got, _ := Summarise(record)
		trained, _ := Summarise(record)
		got.Rename(edited)
		for i, symbol := range record.Symbols {
			record.Symbols[i] = into[symbol]
		}
		want, err := Summarise(record)
		if err != nil || len(got.Lexicon) != len(want.Lexicon) || !reflect.DeepEqual(got.Confusion, want.Confusion) || got.MacroF1.Value != want.MacroF1.Value {
			t.Fatalf("merging into %v gave the confusion %v, want %v (%v)", into, got.Confusion, want.Confusion, err)
		}
		for _, e := range got.Lexicon {
			w := want.Lexicon[slices.IndexFunc(want.Lexicon, func(w Entry) bool { return w.Word.Word == e.Word.Word })]
			if e.Count != w.Count || *e.Purity != *w.Purity || !reflect.DeepEqual(e.BySample, w.BySample) || math.Abs(float64(*e.Means[0]-*w.Means[0])) > 1e-5 {
				t.Errorf("merging into %v gave %+v, want %+v", into, e, w)
			}
		}
		for class, m := range got.Majorities {
			if m.Fraction != want.Majorities[class].Fraction {
				t.Errorf("merging into %v gave the majority %+v, want %+v", into, m, want.Majorities[class])
			}
		}
		var stored Summary
		if text, err := json.Marshal(got); err != nil || json.Unmarshal(text, &stored) != nil {
			t.Fatal(err)
		}
		if stored.Rename(record.Words); !reflect.DeepEqual(stored.Lexicon, trained.Lexicon) || stored.Trained != nil {
			t.Error("the trained words do not bring the trained summary back")
		}
	}
}

func TestAMergedGlossKeepsWhatIsTrueOfEach(t *testing.T) {
	for want, glosses := range map[string][]string{
		"CD3+ HLA DR+ PD-1-": {"CD3hi CD8+ HLA DR+ PD-1-", "HLA DRhi CD3+ PD-1- CD8lo"},
		"mixed":              {"CD3+", "CD3-"},
		"my own":             {"my own", "my own"},
	} {
		if got := sharedGloss(glosses); got != want {
			t.Errorf("%q share %q, want %q", glosses, got, want)
		}
	}
}

func TestNoiseStaysPaleInTransformedData(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	record := Record{Table: &cells.Table{Features: []string{"CD3", "CD19", "noise"}}}
	for row := range 2000 {
		values := draw(3, func() float32 { return 0.3 * float32(random.NormFloat64()) })
		values[row%2] += 4
		symbol := int64(row % 2)
		if values[2] > 0.45 { // A symbol that slices off the top of the noise.
			symbol = 2
		}
		record.Table.Values, record.Symbols = append(record.Table.Values, values...), append(record.Symbols, symbol)
	}
	s, err := Summarise(record)
	if err != nil || s.Lexicon[0].Levels[0] < 0.9 || s.Lexicon[2].Levels[2] > 0.4 {
		t.Errorf("a marker has the level %v, and noise %v (%v)", s.Lexicon[0].Levels[0], s.Lexicon[2].Levels[2], err)
	}
}
