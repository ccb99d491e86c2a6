package sendermodel_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
)

// larger returns a sender whose symbol is the place of the larger of two features.
func larger(t *testing.T) *sendermodel.Sender {
	x := graph.Input("features", graph.Float, graph.N, 2)
	classes := []string{"T", "B"}
	lexicon, calibration := sendermodel.NewLexicon([]int32{0, 1}, classes), sendermodel.NewCalibration(classes, []float64{0.5, 0.5})
	sender := calibration.Confident(graph.NewFunction(x).With("symbol", graph.ArgMax(x)).With("scores", x), lexicon)
	s, err := sendermodel.New(sender, sendermodel.Description{Features: []string{"CD3", "CD20"}, Lexicon: lexicon}, calibration, stain.Checker{Profile: make(cells.Profile, 2)})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestMetadataThatDoesNotFitTheGraphIsAnError(t *testing.T) {
	whole := larger(t)
	for _, c := range []struct{ key, value, want string }{
		{"escell.features", `["CD3"]`, "does not fit"},
		{"escell.features", `["CD3",`, "damaged"},
		{"escell.features", "", "not a sender for cells"},
		{"escell.lexicon", `[{"symbol":0}]`, "does not fit"},
		{"escell.patch", `{"size":0}`, "does not fit"},
		{"escell.format", "99", "update escell"},
		{"escell.profile", `[{}]`, "damaged"},
	} {
		model := export.Model{Function: whole.Function, Metadata: maps.Clone(whole.Metadata)}
		model.Metadata[c.key] = c.value
		s, err := sendermodel.Read(model)
		if err == nil {
			_, err = s.Checker()
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s = %s gave %v, want %q", c.key, c.value, err, c.want)
		}
	}
}

func TestMergingPhenotypesMakesTheSenderSure(t *testing.T) {
	apart := larger(t)
	lexicon := slices.Clone(apart.Lexicon)
	lexicon[1].Phenotype, lexicon[1].Taught = "T", "B"
	merged, err := apart.WithLexicon(lexicon)
	if err != nil {
		t.Fatal(err)
	}
	// Scores that differ by ln 3 are odds of three to one.
	for s, want := range map[*sendermodel.Sender]float32{apart: 0.75, merged: 1} {
		if got, err := s.Function.Run("confidence", []float32{1.0986, 0}); err != nil || got[0] < want-1e-3 || got[0] > want+1e-3 {
			t.Errorf("with %v the confidence is %v, %v; want %v", s.Lexicon, got, err, want)
		}
	}
	if got := merged.ClassesAmong([]string{"b", "x"}); !slices.Equal(got, []int32{-1, 0}) {
		t.Errorf("a renamed symbol names the classes %v, want its trained one", got)
	}
}

func TestNoWordLooksLikeADate(t *testing.T) {
	d := sendermodel.Description{Lexicon: sendermodel.NewLexicon([]int32{0, 0, 1, -1}, []string{"3", "CD8+"}), Messages: [][]int64{{1}, {2}, {3}, {7, 2, 5}}}
	d.Number()
	var words []string
	for _, w := range d.Lexicon {
		words = append(words, w.Word)
	}
	if want := []string{"3/v1", "3/v2", "CD8+", "s7-2-5"}; !slices.Equal(words, want) {
		t.Errorf("the words are %q, want %q", words, want)
	}
}
