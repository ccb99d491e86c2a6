package sendermodel_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk/graph"
)

// typed returns a sender whose scores are its features, with two symbols for Tc.
func typed(t *testing.T) *sendermodel.Sender {
	x, classes := graph.Input("features", graph.Float, graph.N, 5), []string{"B", "T", "Tc", "Th"}
	lexicon, calibration := sendermodel.NewLexicon([]int32{0, 1, 2, 2, 3}, classes), sendermodel.NewCalibration(classes, []float64{1, 1, 1, 1})
	calibration.Slope = 0.8
	function := calibration.Confident(graph.NewFunction(x).With("symbol", graph.ArgMax(x)).With("scores", x), lexicon)
	s, err := sendermodel.New(function, sendermodel.Description{Features: strings.Split("abcde", ""), Lexicon: lexicon}, calibration, stain.Checker{})
	if err == nil {
		s, err = s.WithHierarchy(map[string]string{"B": "Immune", "T": "Immune", "Tc": "T", "Th": "T", "NK": "Immune", "Immune": ""})
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func outline(s *sendermodel.Sender) string {
	var paths []string
	for _, node := range s.Types {
		if paths = append(paths, node.Name); node.Parent >= 0 {
			paths[len(paths)-1] = s.Types[node.Parent].Name + ">" + node.Name
		}
	}
	return strings.Join(paths, " ")
}

func TestADoubtfulCellGetsTheParentType(t *testing.T) {
	s := typed(t)
	for want, cell := range map[string][]float32{"Tc": {0, 0, 9, 9, 0}, "T": {0, 0, 9, 0, 8.5}, "Immune": {9, 0, 8, 0, 0}} {
		got, err := s.Function.Run(sendermodel.ConfidentType, cell)
		if err != nil || s.Types[int(got[0])].Name != want {
			t.Errorf("the scores %v gave the type %v of %s (%v), want %s", cell, got, outline(s), err, want)
		}
	}
	if got, _ := s.Function.Run(sendermodel.ConfidentType, []float32{0, 9, 0, 0, 0}); s.Types[int(got[0])].Name != "T" {
		t.Errorf("a T cell of no subtype is called %q", s.Types[int(got[0])].Name)
	}
}

func TestParentsAreTheSumOfTheirChildrenAfterAnyEdit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for edit, want := range map[string]string{
		"B T Tc Tc Th":         "Immune Immune>B Immune>T T>Tc T>Th T>T (no subtype)",
		"B Tcell Tc Tc Th":     "Immune Immune>B Immune>Tcell Tcell>Tc Tcell>Th Tcell>Tcell (no subtype)",
		"B T Tc Memory Th":     "Immune Immune>B Immune>T T>Tc Tc>Memory Tc>Tc (no subtype) T>Th T>T (no subtype)",
		"B T Mature Mature NK": "Immune Immune>B Immune>NK Immune>T T>Mature T>T (no subtype)",
		"X T Tc Tc X":          "Immune Immune>T T>Tc T>T (no subtype) Immune>X",
		"T T T T T":            "Immune Immune>T",
	} {
		s := typed(t)
		lexicon := slices.Clone(s.Lexicon)
		for i, name := range strings.Fields(edit) {
			lexicon[i].Taught, lexicon[i].Phenotype = lexicon[i].Phenotype, name
		}
		s, err := s.WithLexicon(lexicon)
		if err != nil {
			t.Fatal(err)
		}
		if outline(s) != want {
			t.Errorf("the phenotypes %s gave %s, want %s", edit, outline(s), want)
		}
		for range 10 {
			cell := make([]float32, 5)
			for i := range cell {
				cell[i] = 4 * float32(random.NormFloat64())
			}
			p, err := s.Function.Run(sendermodel.TypeProbabilities, cell)
			confidence, _ := s.Function.Run("confidence", cell)
			if err != nil {
				t.Fatal(err)
			}
			sums := map[int]float32{}
			for i, node := range s.Types {
				sums[node.Parent] += p[i]
				if node.Phenotype == lexicon[slices.Index(cell, slices.Max(cell))].Phenotype && math.Abs(float64(p[i]-confidence[0])) > 1e-3 {
					t.Errorf("%s: the phenotype has a probability of %v, and a confidence of %v", edit, p[i], confidence[0])
				}
			}
			for parent, sum := range sums {
				if whole := append([]float32{1}, p...)[parent+1]; math.Abs(float64(sum-whole)) > 1e-6 {
					t.Errorf("%s: type %d has a probability of %v, and its children %v", edit, parent, whole, sum)
				}
			}
		}
	}
}
