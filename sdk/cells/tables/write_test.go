package tables

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/cells"
)

func TestAnnotateFindsItsFeatures(t *testing.T) {
	a := summing("HLA-DR", "CD8+")
	for _, text := range []string{
		"id,HLA-DR,CD8+\nc,1,2\n", "CD8+,id,HLA-DR\n2,c,1\n", "id;hla-dr;cd8+ \nc;1;2,0\n", "id,HLA.DR,CD8+\nc,1,2\n",
	} {
		same(t, text, annotated(t, a, Options{}, save(t, "in.csv", text)), "id,sum\nc,21\n")
	}
	same(t, "extras", annotated(t, a, Options{}, save(t, "in.csv", "cd8+,CD8-,HLA-DR,CD8+\n7,8,1,2\n")), "cd8+,CD8-,sum\n7,8,21\n")
	_, err := Annotate(t.Context(), []string{save(t, "in.csv", "id,HLA-DR,CD8-\nc,1,2\n")}, t.TempDir()+"/out.csv", a, Options{})
	wantError(t, err, "in.csv lacks 1", `"CD8+"; the nearest are "CD8-"`)
}

func TestAnnotateWritesCellsBackAsTheyCame(t *testing.T) {
	in := save(t, "in.csv", `,id,sum,sum_input,a,b
0,007,"x,""y""",-1.50,1,0
1,1e5,=1+1,+3,2,0
2,1234567890123456789,@me,-,NA,0
3, NA ,<script>,-2+3,4,0
`)
	same(t, "output", annotated(t, summing("a", "b"), Options{}, in), `,id,sum_input_input,sum_input,sum
0,007,"x,""y""",-1.50,1
1,1e5,'=1+1,+3,2
2,1234567890123456789,'@me,-,
3, NA ,<script>,'-2+3,4
`)
}

func TestAnnotateKeepsTheOrderOfRows(t *testing.T) {
	a := Annotation{Features: []string{"CD3"}, Columns: []string{"row"}, Fill: func(first int, values []float32) ([]Values, error) {
		rows := make([]int64, len(values))
		for i := range rows {
			rows[i] = int64(first + i)
		}
		return []Values{{Ints: rows}}, nil
	}}
	in := save(t, "in.csv", long(30_000))
	for _, name := range []string{"out.tsv.gz", "out.parquet"} {
		out := filepath.Join(t.TempDir(), name)
		if rows, err := Annotate(t.Context(), []string{in}, out, a, Options{}); err != nil || rows != 30_000 {
			t.Fatalf("wrote %d rows: %v", rows, err)
		}
		table, _ := mustRead(t, Options{Features: []string{"cell,row"}, Label: "note"}, out)
		for i := range 30_000 {
			if row := table.Row(i); row[0] != float32(i) || row[1] != float32(i) || int(table.Labels[i]) != i%7 {
				t.Fatalf("%s: row %d is %v with label %d", name, i, row, table.Labels[i])
			}
		}
	}
}

func TestAFailureLosesNothing(t *testing.T) {
	dir := t.TempDir()
	text := long(20_000)
	in, out := saveIn(t, dir, "in.csv", text), saveIn(t, dir, "out.csv", "precious")
	good, vetoed, wrong := summing("CD3", "CD8"), summing("CD3", "CD8"), summing("CD3", "CD8")
	vetoed.Correct = func([]float32) (cells.Correction, error) { return nil, errors.New("vetoed") }
	wrong.Fill = func(int, []float32) ([]Values, error) { return []Values{{Ints: []int64{1}}}, nil }
	for part, c := range map[string]struct {
		in, out string
		a       Annotation
	}{
		"also an input":   {in, dir + "/./in.csv", good},
		"is also an":      {dir, in, good},
		"vetoed":          {in, out, vetoed},
		"1 values for":    {in, out, wrong},
		"line 40002":      {save(t, "bad.csv", text+"1,a,oops,2\n"), out, good},
		"end the name in": {in, dir + "/out.xlsx", good},
	} {
		_, err := Annotate(t.Context(), []string{c.in}, c.out, c.a, Options{})
		wantError(t, err, part)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 || contentOf(t, in) != text || contentOf(t, out) != "precious" {
		t.Errorf("the folder was changed; it holds %v", entries)
	}
}

func TestAFullDiskIsAnError(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("needs /dev/full")
	}
	_, err := Annotate(t.Context(), []string{save(t, "in.csv", long(20_000))}, "/dev/full", summing("CD3", "CD8"), Options{})
	wantError(t, err, "cannot write /dev/full", "no space")
}

func TestWriteAndReadBack(t *testing.T) {
	nan := float32(math.NaN())
	for _, name := range []string{"out.csv", "out.tsv", "out.CSV.gz", "out.parquet"} {
		out := filepath.Join(t.TempDir(), name)
		err := Write(out, []string{"z", "float", "double", "text", "class"}, func(w *Writer) error {
			return errors.Join(
				w.Append(Values{Ints: []int64{1 << 62, -2}}, Values{Floats: []float32{0.1, nan}}, Values{Doubles: []float64{1e-9, 1234567.25}},
					Values{Texts: []string{"a\tb,c", ""}}, Values{Codes: []int32{1, -1}, Names: []string{"T", "B"}}),
				w.Append(make([]Values, 5)...))
		})
		records, readErr := ReadRecords(t.Context(), out, Options{})
		if err != nil || readErr != nil {
			t.Fatal(err, readErr)
		}
		var rows []string
		for _, record := range records {
			rows = append(rows, strings.Join(record.Cells, "|"))
		}
		same(t, name, rows, []string{"z|float|double|text|class", "4611686018427387904|0.1|1e-09|a\tb,c|B", "-2||1234567.25||"})
	}
	wantError(t, Write(t.TempDir()+"/a.csv", []string{"a", "a"}, nil), "both named")
	wantError(t, Write(t.TempDir()+"/a.csv", []string{"a"}, func(w *Writer) error { return w.Append(Values{Codes: []int32{0}}) }), "past the 0 names")
}
