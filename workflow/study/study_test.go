package study

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/internal/simulate"
)

func save(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// cohort returns a table with a few cells for each of some rows of sample columns.
func cohort(header string, samples ...string) string {
	text := header + ",label\n"
	for i, sample := range samples {
		text += strings.Repeat(sample+",A\n", 5+i) + strings.Repeat(sample+",B\n", 3+i*i%7)
	}
	return text
}

// numberedRows returns count rows, with the number modulo each divisor in the format.
func numberedRows(count int, format string, divisors ...int) (rows []string) {
	for i := range count {
		rows = append(rows, fmt.Sprintf(format, each(divisors, func(d int) any { return i % d })...))
	}
	return rows
}

func TestDesigns(t *testing.T) {
	for name, c := range map[string]struct {
		cells, sheet string
		options      Options
		want         string
		tests        bool
	}{
		"samples":             {cells: cohort("sample,arm", numberedRows(6, "s%d,g%d", 6, 2)...), want: "unpaired: g0 (3), g1 (3); the replicate is each sample", tests: true},
		"images of a patient": {cells: cohort("image,Patient ID,arm", numberedRows(12, "i%d,p%d,g%d", 12, 4, 2)...), want: "g0 (2), g1 (2); the replicate is each Patient ID. Too few"},
		"fields of a slide":   {cells: cohort("Sample Name,Slide ID,arm", numberedRows(12, "i%d,s%d,g%d", 12, 6, 2)...), want: "g0 (3), g1 (3); the replicate is each Slide ID", tests: true},
		"an array":            {cells: cohort("core,slide,arm", numberedRows(12, "c%d,s%d,g%d", 12, 3, 2)...), want: "unpaired: g0 (6), g1 (6)", tests: true},
		"paired":              {cells: cohort("patient,arm", numberedRows(10, "p%d,g%d", 5, 2)...), want: " paired: g0 (5), g1 (5)", tests: true},
		"regions of an image": {cells: cohort("image,arm", numberedRows(10, "i%d,g%d", 5, 2)...), want: " paired: g0 (5), g1 (5)", tests: true},
		"a lost pair":         {cells: cohort("patient,arm", numberedRows(9, "p%d,g%d", 5, 2)...), want: "left out of the paired tests: p4", tests: true},
		"a named replicate":   {cells: cohort("image,cage,arm", numberedRows(16, "i%d,c%d,g%d", 16, 8, 2)...), options: Options{Patient: "Cage"}, want: "g0 (4), g1 (4)", tests: true},
		"a small group":       {cells: cohort("sample,arm", append(numberedRows(6, "s%d,g%d", 6, 2), "x,g2", "y,NA")...), want: "the tests: y. These groups have fewer than 3 patients, and are left out of the tests: g2", tests: true},
		"one group":           {cells: cohort("sample,arm", numberedRows(6, "s%d,g%d", 6, 1)...), want: "Too few"},
		"a control":           {cells: cohort("sample,arm", "a,KO", "b,ko", "c,KO", "d,WT", "e,WT", "f,WT"), want: "WT (3), KO (3)", tests: true},
		"a sheet wins":        {cells: cohort("sample,arm", numberedRows(6, "s%d,old%d", 6, 6)...), sheet: "Sample;Arm\n" + strings.Join(numberedRows(7, "s%d;g%d", 7, 2), "\n"), want: "g0 (3), g1 (3)", tests: true},
		"a sheet of patients": {cells: cohort("image,patient", numberedRows(12, "i%d,00%d", 12, 6)...), sheet: "patient,arm\n" + strings.Join(numberedRows(6, "%d,g%d", 6, 2), "\n"), want: "g0 (3), g1 (3)", tests: true},
		"a sheet of files":    {cells: cohort("image", numberedRows(8, "i%d.ome.tif", 8)...), sheet: "name,mouse,arm\n" + strings.Join(numberedRows(8, "i%d,m%d,g%d", 8, 6, 2), "\n"), want: "g0 (3), g1 (3); the replicate is each mouse", tests: true},
		"a sheet of visits":   {cells: cohort("image,patient", numberedRows(10, "i%d,p%d", 10, 5)...), sheet: "sample,patient,arm\n" + strings.Join(numberedRows(10, "i%d,p%d,g%d", 10, 5, 2), "\n"), want: " paired: g0 (5), g1 (5)", tests: true},
		"a mistyped sample":   {cells: cohort("sample", "s1", "s2"), sheet: "sample,arm\ns1,a\nz2,b\n", want: "has no row for s2, and its rows for z2 match no cells"},
		"a contradiction":     {cells: cohort("sample", "s1", "s2"), sheet: "sample,arm\ns1,a\ns2,b\ns1,b\n", want: "lines 2 and 4 both describe"},
		"another sheet":       {cells: cohort("sample", "s1", "s2"), sheet: "sample,arm\nx,a\ny,b\n", want: "no row of"},
		"no groups":           {cells: cohort("sample", "s1", "s2"), want: "with --samples"},
		"two labels":          {cells: cohort("sample,arm,cell_type", "s1,a,T"), want: "choose one with --label"},
		"a wrong reference":   {cells: cohort("sample,arm", "s1,a", "s2,b"), options: Options{Reference: "c"}, want: "the reference"},
	} {
		dir, o := t.TempDir(), c.options
		o.Paths, o.By, o.Out = []string{save(t, dir, "cells.csv", c.cells)}, "arm", filepath.Join(dir, "out")
		if c.sheet != "" {
			o.Samples = save(t, dir, "sheet.csv", c.sheet)
		}
		result, err := Compare(t.Context(), o)
		got, tests := fmt.Sprint(err), false
		if err == nil {
			got, tests = result.Design+" "+strings.Join(result.Notes, " "), len(result.Tests) > 0
		}
		if !strings.Contains(got, c.want) || tests != c.tests {
			t.Errorf("%s: got %q and tests %v, want %q and %v", name, got, tests, c.want, c.tests)
		}
	}
}

// simulated writes the simulated study, with CD3 multiplied by a gain in the responders.
func simulated(t *testing.T, dir string, gain float32) string {
	t.Helper()
	table, responds := simulate.Study(1)
	var text strings.Builder
	text.WriteString("image,patient,responds,age,x,y,label,PanCK,CD3,CD20,CD68\n")
	for i, patient := range table.Groups {
		row := table.Row(i)
		if responds[patient] {
			row[1] *= gain
		}
		fmt.Fprintf(&text, "%s,%d,%v,%d,%g,%g,%s,%g,%g,%g,%g\n", table.SampleNames[table.Samples[i]], patient, responds[patient], 40+patient,
			table.X[i], table.Y[i], table.Classes[table.Labels[i]], row[0], row[1], row[2], row[3])
	}
	return save(t, dir, "cells.csv", text.String())
}

func TestPlantedDifferencesAreFound(t *testing.T) {
	for gain, wantNotes := range map[float32]int{1: 1, 1.4: 2} {
		result, err := Compare(t.Context(), Options{Paths: []string{simulated(t, t.TempDir(), gain)}, By: "responds"})
		if err != nil {
			t.Fatal(err)
		}
		found := map[string]float64{}
		for _, test := range result.Tests {
			if test.Found() && (test.Kind == kindAbundance || test.Name() == "T cell with Tumour") {
				found[test.Name()] = test.Effect
			}
		}
		if len(found) != 2 || math.Abs(found["B cell"]-math.Log2(3)) > 0.5 || found["T cell with Tumour"] < 1 {
			t.Errorf("found %v, want three times the B cells, and T cells with tumour", found)
		}
		// More B cells are not brighter CD20.
		notes := result.Notes
		if len(notes) != wantNotes || !strings.HasSuffix(notes[0], ": P01-1 (CD68 bright).") || gain > 1 && !strings.Contains(notes[1], "staining of CD3,") {
			t.Errorf("a gain of %v gave the notes %q", gain, notes)
		}
	}
}

func TestColumnsOfEncodedCells(t *testing.T) {
	for row, want := range map[string]string{
		"symbol,word,phenotype\n1,T/1,T":                            "composition:T composition-words:T/1",
		"symbol,word,phenotype\n1,T,T":                              "composition:T",
		"word_input,symbol,word,phenotype,niche\nT/1,0,nest,T,nest": "composition:T composition-niches:nest composition-words:T/1",
		"niche,word_input,symbol,word,phenotype\nnest,nest,0,T/1,T": "composition:T composition-niches:nest composition-words:T/1",
		"niche\nnest": "composition:nest",
	} {
		text := "sample,arm," + strings.Replace(row, "\n", "\ns,a,", 1) + "\n"
		result, err := Compare(t.Context(), Options{Paths: []string{save(t, t.TempDir(), "cells.csv", text)}, By: "arm"})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, name := range []string{compositionTable, nichesTable, wordsTable} {
			if frame, made := result.Tables[name]; made {
				got = append(got, name+":"+frame.Values(2, 0, 1).Texts[0])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gave %q, want %q", row, got, want)
		}
	}
}

func TestAPhenotypesOnlyWordIsNotTestedAgain(t *testing.T) {
	text := "sample,arm,word,phenotype\n"
	for i := range 6 {
		for w, word := range []string{"B/1,B", "T/1,T", "T/2,T"} {
			text += strings.Repeat(fmt.Sprintf("s%d,g%d,%s\n", i, i%2, word), 3+i*w)
		}
	}
	result, err := Compare(t.Context(), Options{Paths: []string{save(t, t.TempDir(), "cells.csv", text)}, By: "arm"})
	if err != nil {
		t.Fatal(err)
	}
	if got := slices.Sorted(slices.Values(each(result.Tests, Test.Name))); !slices.Equal(got, []string{"B", "T", "T/1", "T/2"}) {
		t.Errorf("tested %q, want each phenotype and the two words of T", got)
	}
}

func TestOnlyAStudysFilesAreReplaced(t *testing.T) {
	dir := t.TempDir()
	o := Options{Paths: []string{simulated(t, dir, 1)}, By: "responds", Out: dir}
	mine := save(t, dir, "quality.csv", "sample,notes\ns1,torn\n")
	if _, err := Compare(t.Context(), o); err == nil || !strings.Contains(err.Error(), "--force") {
		t.Fatalf("over the user's %s: got %v, want a refusal", mine, err)
	}
	o.Force = true
	if _, err := Compare(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	o.Paths, o.Force = []string{save(t, dir, "plain.csv", cohort("sample,responds", "a,yes"))}, false
	if _, err := Compare(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	if got := each(paths, filepath.Base); !slices.Equal(got, []string{"cells.csv", "composition.csv", "plain.csv", "quality.csv", "report.html", "tests.csv"}) {
		t.Errorf("the folder holds %q, want no contacts or staining of the earlier study", got)
	}
}
