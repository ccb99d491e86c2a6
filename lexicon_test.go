package escell_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk/cells"
)

func TestLexiconFile(t *testing.T) {
	table := simulate.Cohort(0)
	// Names that a spreadsheet would take for a formula, a date or two cells.
	table.Classes = []string{"=A", "1", "C, D", "Dé", "E"}
	settings := brief(table)
	settings.Symbols, settings.Replays = 10, 0
	run, dir := mustTrain(t, table, settings, escell.Options{}), filepath.Join(t.TempDir(), "run")
	if err := run.Save(dir, escell.SaveOptions{}); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "lexicon.csv")
	if text, _ := os.ReadFile(path); !strings.Contains(string(text), "\n0,'=A/1,'=A,") || !strings.Contains(string(text), "\n2,'1/v1,'1,") {
		t.Errorf("the file does not keep its names as text:\n%s", text)
	}
	if loaded, err := escell.Load(dir); err != nil || !slices.Equal(onnxOf(t, &escell.Run{Model: loaded}), onnxOf(t, run)) {
		t.Fatalf("the file as it was written changes the model (%v)", err)
	}
	open := func(text string) (*escell.Run, error) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return escell.Open(dir)
	}

	// Two phenotypes become one, one is renamed, and symbol 8 joins symbol 6.
	edited, err := open("My names\r\n\r\nSymbol;Phenotype;Word\r\n0;AB;AB\r\n1;AB;AB\r\n;;\r\n2,0;AB;AB\r\n3;AB\r\n4;C\r\n5; C \r\n8;;Dé/1\r\n")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, w := range edited.Lexicon {
		got = append(got, w.Word+"|"+w.Phenotype+"|"+w.Taught)
	}
	want := []string{"AB|AB|=A", "AB|AB|=A", "AB|AB|1", "1/v2|AB|1", "C, D/1|C|C, D", "C, D/2|C|C, D", "Dé/1|Dé|", "Dé/2|Dé|", "Dé/1|Dé|E", "E/2|E|"}
	if !slices.Equal(got, want) {
		t.Errorf("the lexicon is %q, want %q", got, want)
	}
	before, _ := run.Name(table.Values)
	after, _ := edited.Name(table.Values)
	var gained float32
	counted, summary := 0, edited.Record.Summary
	for i, symbol := range after.Symbols {
		if symbol < 4 {
			gained += after.Confidence[i] - before.Confidence[i]
		}
		if symbol < 3 {
			counted++
		}
	}
	if !slices.Equal(before.Symbols, after.Symbols) || gained <= 0 {
		t.Errorf("a merge must keep the symbols and raise their confidence; it changed by %v", gained)
	}
	if last := summary.Lexicon[len(summary.Lexicon)-2]; last.Word.Word != "AB" || last.Count != counted || summary.Classes[2] != "C" {
		t.Errorf("the summary has %q with %d cells, want AB with %d, and the classes %q", last.Word.Word, last.Count, counted, summary.Classes)
	}

	// Other spellings of a class are that class, in the file and in a table to score.
	respelt, err := open("symbol,phenotype\n2,1.0\n8,De\u0301\n9,d\xc3\xa9\n")
	if err != nil || respelt.Lexicon[2].Phenotype != "1" || respelt.Lexicon[8].Phenotype != "Dé" || respelt.Lexicon[9].Phenotype != "Dé" {
		t.Errorf("other spellings gave %v (%v)", respelt, err)
	}
	asTrained, _ := run.Evaluate(table)
	table.Classes = []string{"=a", "1.0", "C,  D", "De\u0301", "E"}
	if scores, err := run.Evaluate(table); err != nil || *scores.Accuracy != *asTrained.Accuracy || scores.UnknownClasses != nil {
		t.Errorf("with other spellings the unknown classes are %q (%v)", scores.UnknownClasses, err)
	}

	for text, want := range map[string]string{
		"symbol,word\n10,x\n":                   "line 2",
		"symbol,word\n1,x\n1,y\n":               "lines 2 and 3",
		"symbol,word\n1,x, y\n":                 "more cells",
		"symbol,word,phenotype\n1,x,a\n2,x,b\n": "two phenotypes",
		"symbol,word,format\n1,x,99\n":          "update escell",
		"1,x\n":                                 "no header",
		"symbol,word\n1,caf\ufffd\n":            "UTF-8",
		"symbol,word,Word\n1,x,y\n":             "two columns",
	} {
		if _, err := open(text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "lexicon.csv") {
			t.Errorf("%q gave the error %v, want one with %q", text, err, want)
		}
	}
	if err := run.Save(dir, escell.SaveOptions{Force: true}); err != nil {
		t.Fatal(err)
	}
	if fresh, err := escell.Load(dir); err != nil || fresh.Lexicon[1].Word != "=A/2" {
		t.Errorf("a new run did not rewrite the file (%v)", err)
	}
}

func TestWithoutLabelsPopulationsAreNamed(t *testing.T) {
	truth := simulate.Cohort(0)
	table := &cells.Table{Features: truth.Features, Values: truth.Values}
	settings := escell.DefaultSettings(table)
	settings.Symbols, settings.Replays = 16, 1
	run := mustTrain(t, table, settings, escell.Options{})
	symbols, _ := run.Encode(table.Values)
	for class, name := range truth.Classes {
		// Most of each class's cells must have symbols that are mostly its own.
		own, all, kept, size := make([]int, 16), make([]int, 16), 0, 0
		for i, symbol := range symbols {
			if all[symbol]++; int(truth.Labels[i]) == class {
				own[symbol]++
			}
		}
		for symbol, count := range own {
			if size += count; 2*count > all[symbol] {
				kept += count
			}
		}
		if 10*kept < 7*size {
			t.Errorf("%d of the %d cells of %q have symbols of their own", kept, size, name)
		}
	}
	for _, w := range run.Lexicon {
		if w.Phenotype == "" || !strings.HasPrefix(w.Word+"/", w.Phenotype+"/") || w.Gloss == "" {
			t.Errorf("symbol %d is %+v", w.Symbol, w)
		}
	}
	if found := run.Record.Findings; len(found.Populations) < 2 || found.Populations[0].Replays != 1 || len(found.WorthLabelling) != 50 {
		t.Errorf("the findings are %+v", found)
	}
}

func TestFewLabelsAreEnough(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for seconds")
	}
	truth, table := simulate.Cohort(0), simulate.Cohort(0)
	given := make([]int, len(table.Classes))
	for i, label := range table.Labels {
		if given[label]++; given[label] > 5 {
			table.Labels[i] = cells.Unlabelled
		}
	}
	settings := escell.DefaultSettings(table)
	settings.Training.Steps, settings.Replays, settings.TestFraction = 200, 0, 0
	run := mustTrain(t, table, settings, escell.Options{})
	if scores, err := run.Evaluate(truth); err != nil || *scores.BalancedAccuracy < 0.8 {
		t.Errorf("the balanced accuracy is %v (%v)", *scores.BalancedAccuracy, err)
	}
	if next := run.Record.Findings.WorthLabelling; len(next) != 50 || slices.ContainsFunc(next, func(row int32) bool { return table.Labels[row] >= 0 }) {
		t.Errorf("the cells to label next are %v, want 50 without a label", next)
	}
}
