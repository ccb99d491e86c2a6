package workflow

import (
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
)

func TestGates(t *testing.T) {
	// CD8 is bright on one cell in seven. Scaled has its own gap far below the gate of 0.5.
	table, random := &cells.Table{Features: []string{"Cell: CD8 mean", "Scaled"}}, rand.New(rand.NewPCG(1, 2))
	const rows = 1400
	for i := range rows {
		cd8 := 20 * math.Exp(0.3*random.NormFloat64())
		if i%7 == 0 {
			cd8 = 400 * math.Exp(0.3*random.NormFloat64())
		}
		table.Values = append(table.Values, float32(cd8), []float32{0.05, 0.06, 0.45, 0.5}[i%4])
	}
	const cd8, scaled = ",,CD8\nall,pos cell,pos\n", ",,CD8,Scaled\nall,pos cell,,pos\n"
	for _, c := range []struct {
		name, text, flag string
		want             int
		failure          string
	}{
		{"a.csv", cd8, "", rows / 7, ""},
		{"a.yml", "cell_type_markers:\n  pos cell: [CD8]\n", "", rows / 7, ""},
		{"a.csv", scaled, "", rows / 2, ""},
		{"a.csv", scaled, "0.5", rows / 4, ""},
		{"a.csv", scaled, "0.055, scaled=0.5, CD8=1", rows / 4, ""},
		{"a.csv", scaled + ",gate,,0.5\n", "", rows / 4, ""},
		{"a.csv", ",,Scaled\ngates,,\"0,5\"\nall,pos cell,pos\n", "Scaled=0.055", 3 * rows / 4, ""},
		{"a.yml", "\ufeffcell_types:\n  pos cell: [Scaled]\ngates:\n  Scaled: 0.5\n", "", rows / 4, ""},
		{"a.csv", scaled, "CD9=1", 0, "CD8"},
		{"a.csv", scaled, "Scaled=0,5", 0, "with a point"},
		{"a.csv", scaled + ",gate,,high\n", "", 0, "line 3"},
		{"", "", "0.5", 0, "--cell-types"},
	} {
		training, labelled := Training{Gates: c.flag}, *table
		if c.name != "" {
			training.CellTypes = filepath.Join(t.TempDir(), c.name)
			if err := os.WriteFile(training.CellTypes, []byte(c.text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		err := training.labelByTypes(t.Context(), &labelled, new(tables.Layout))
		got := 0
		for _, class := range labelled.Labels {
			if labelled.Classes[class] == "pos cell" {
				got++
			}
		}
		if got != c.want || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%q with --gates %q gave %d cells (%v), want %d (%s)", c.text, c.flag, got, err, c.want, c.failure)
		}
	}
}

func TestAstirsHierarchyArrangesLabels(t *testing.T) {
	training := Training{CellTypes: filepath.Join(t.TempDir(), "a.yml")}
	text := "cell_types:\n  T: [CD3]\nhierarchy:\n  immune:\n    lymphoid: [T, B]\n    myeloid:\n      - Mac\n  stromal: [stromal]\n"
	if err := os.WriteFile(training.CellTypes, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	table := &cells.Table{Classes: []string{"B", "T", "stromal"}}
	err := training.labelByTypes(t.Context(), table, new(tables.Layout))
	if want := map[string]string{"B": "lymphoid", "T": "lymphoid", "lymphoid": "immune", "immune": "", "stromal": ""}; err != nil || !maps.Equal(table.Parents, want) {
		t.Errorf("got the parents %v (%v), want %v", table.Parents, err, want)
	}
}
