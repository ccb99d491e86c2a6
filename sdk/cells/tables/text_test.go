package tables

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const clean = `cell,Centroid X µm,Centroid Y µm,Class,CD3,CD8
1,10.5,20,T cell,1.25,1234.5
2,11,21.5,B cell,-0.5,7
3,12,22,T cell,3,0.125
4,13,23,B cell,4.75,2e-05
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(swap(",", "\t", "\n", "\r\n"))
		return text
	}
	header, body, _ := strings.Cut(clean, "\n")
	want, _ := readText(t, clean, Options{Label: "Class"})
	same(t, "values", want.Values, []float32{1.25, 1234.5, -0.5, 7, 3, 0.125, 4.75, 2e-05})
	for name, text := range map[string]string{
		"tabs":                             swap(",", "\t"),
		"semicolons":                       swap(",", ";"),
		"pipes":                            swap(",", "|"),
		"semicolons and decimal commas":    swap(",", ";", ".", ","),
		"tabs and decimal commas":          swap(",", "\t", ".", ","),
		"quoted decimal commas":            swap("1.25", `"1,25"`, "-0.5", `"-0,5"`, "4.75", `"4,75"`),
		"thousands with commas":            swap("1234.5", `"1,234.5"`),
		"thousands with points":            swap("1234.5", "1.234,5", ",", ";", ".", ","),
		"percent":                          swap("1.25", "1.25 %", "4.75", "4.75%"),
		"byte-order mark":                  "\ufeff" + clean,
		"UTF-16 little-endian":             utf16(unicode.LittleEndian),
		"UTF-16 big-endian":                utf16(unicode.BigEndian),
		"Windows-1252 header":              swap("µ", "\xb5"),
		"CRLF":                             swap("\n", "\r\n"),
		"doubled CR":                       swap("\n", "\r\r\n"),
		"CR":                               swap("\n", "\r"),
		"no last line break":               strings.TrimSpace(clean),
		"title":                            "Cells of slide 7\n" + clean,
		"title with separators":            "Cells,,,,,\nExported,2024-01-02,,,,\nCount,4,,,,\n,,,,,\n" + clean,
		"title with commas and semicolons": "Slide 7, stained, scanned\n\n" + swap(",", ";", ".", ","),
		"separator hint":                   "sep=;\n" + swap(",", ";"),
		"many comments":                    strings.Repeat("# a remark, with a comma\n", 40) + clean,
		"groups above the header":          "Object,Place,Place,Result,Marker,Marker\n" + clean,
		"empty rows":                       "\n\n" + swap("\n", "\n\n,,,,,\n  \n\"\",\"\"\n"),
		"row of dashes":                    header + "\n-,-,-,,-,-\n" + body,
		"trailing separators":              swap("\n", ",,\n"),
		"trailing separators in rows only": header + "\n" + strings.ReplaceAll(body, "\n", ",\n"),
		"trailing separator in the header": header + ",\n" + body,
		"empty first column":               "," + strings.TrimSuffix(swap("\n", "\n,"), ","),
		"all quoted":                       `"` + strings.TrimSuffix(swap(",", `","`, "\n", "\"\n\""), `"`),
		"spaces after commas":              swap(",", ", "),
		"R's row names":                    header + "\n" + strings.NewReplacer("1,10", "a,1,10", "2,11", "b,2,11", "3,12", "c,3,12", "4,13", "d,4,13").Replace(body),
		"files joined end to end":          swap("3,12", header+"\n3,12"),
		"gzip":                             gzipped(clean),
		"gzip of UTF-16":                   gzipped(utf16(unicode.LittleEndian)),
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := readText(t, text, Options{Label: "class"})
			same(t, "from a file", got, want)
			got, _ = mustRead(t, Options{Label: "Class", Stdin: strings.NewReader(text)}, "-")
			same(t, "from standard input", got, want)
		})
	}
}

func TestHeadersOfOtherShapes(t *testing.T) {
	for text, want := range map[string][]string{
		"488,555,647\n1.5,2.5,3.5\n4.5,5.5,6.5\n":                              {"488", "555", "647"},
		"Image,Cells,Cells,Nuclei\nNumber,Area,CD3,Area\n1,9,1,5\n1,8,2,4\n":   {"Cells_Area", "Cells_CD3", "Nuclei_Area"},
		"\"CD3\" \"CD8\"\n\"1\" 0.5 1.5\n\"2\" 2.5 3.5\n\"3\" 4.5 5.5\n":       {"CD3", "CD8"},
		"\"Mean (counts, total)\",\"two\nlines\"\n0.5,1.5\n2.5,3.5\n4.5,5.5\n": {"Mean (counts, total)", "two\nlines"},
		"CD3\n1\n2\n": {"CD3"},
	} {
		table, _ := readText(t, text, Options{})
		same(t, text, table.Features, want)
	}
}

func TestThousandOrOne(t *testing.T) {
	const doubtful = "CD3\tCD8\n1,234\t5\n2,500\t6\n"
	wantError(t, readError(t, Options{}, save(t, "a.tsv", doubtful)), `column "CD3"`, "line 2", "--decimal")
	wantError(t, readError(t, Options{}, save(t, "a.csv", "CD3,CD8\n\"1,234\",5\n7,6\n")), `column "CD3"`, "--decimal")
	wantError(t, readError(t, Options{}, save(t, "a.csv", "CD3;CD8\n1.234;5\n987;6\n")), `column "CD3"`, "--decimal")
	wantError(t, readError(t, Options{Decimal: "dot"}, save(t, "a.tsv", doubtful)), "point or comma")
	wantError(t, readError(t, Options{Decimal: "comma"}, save(t, "a.tsv", "a\tb\n0.5\t1\n2\t3\n")), "line 2", "decimal mark")
	late := strings.Repeat("1,234\t5\n", 50_000)
	for name, c := range map[string]struct {
		text, decimal string
		want          float32
	}{
		"told comma":             {doubtful, "comma", 1.234},
		"told point":             {doubtful, "point", 1234},
		"its own column says":    {doubtful + "0,5\t7\n", "", 1.234},
		"another says comma":     {doubtful + "3\t7,25\n", "", 1.234},
		"another says point":     {doubtful + "3\t7.25\n", "", 1234},
		"only the last row says": {doubtful + late + "3\t7,25\n", "", 1.234},
	} {
		table, _ := readText(t, c.text, Options{Decimal: c.decimal})
		same(t, name, table.Values[0], c.want)
	}
}

func TestMissingValues(t *testing.T) {
	table, layout := readText(t, "CD3,CD8,Notes\n#N/A,1,\nNA,2,\nNaN,3,\nInf,4,\n,5,\n-inf,6,\n1e39,7,\n2.5,8,\n", Options{})
	same(t, "values", table.Values, "[NaN 1 NaN 2 NaN 3 NaN 4 NaN 5 NaN 6 NaN 7 2.5 8]")
	same(t, "columns", layout.Columns, []Column{{"CD3", Feature, "numbers", 7}, {"CD8", Feature, "numbers", 0}, {"Notes", Other, "empty", 0}})
	wantNote(t, layout, `"CD3" is missing in 7 of 8`)
}

// long has rows in several blocks, with quoted line breaks among them. Row i starts on line 2+2i.
func long(rows int) string {
	return generate("cell,note,CD3,CD8", rows, func(i int, _ *rand.Rand) string {
		return fmt.Sprintf("%d,\"say \"\"%d\"\",\nthen\",%d.5,%d", i, i%7, i, i%10)
	})
}

func TestFaultsAreNamedWithTheirPlace(t *testing.T) {
	big := long(30_000)
	for name, c := range map[string]struct {
		text  string
		parts []string
	}{
		"word":                  {strings.Replace(clean, "4.75", "4.7S", 1), []string{"line 5", `column "CD3"`, `"4.7S"`, "--ignore"}},
		"word in the first row": {"Class,CD3\nT,high\nB,1\nT,2\nB,3\n", []string{"line 2", `column "CD3"`}},
		"word far down":         {strings.Replace(big, ",29000.5,", ",oops,", 1), []string{"line 58002", `column "CD3"`}},
		"stray decimal comma":   {strings.Replace(clean, "4.75", `"4,75"`, 1), []string{"line 5", "decimal mark"}},
		"words in most rows":    {"a,CD3\n1,<LOD\n2,<LOD\n3,<LOD\n4,0.5\n", []string{"line 2", "<LOD"}},
		"same name twice":       {"CD3,CD8,CD3 \n1,2,3\n", []string{`both named "CD3"`, "column 3"}},
		"short row":             {strings.Replace(clean, ",7\n", "\n", 1), []string{"line 3", "5 cells", "header has 6"}},
		"long row":              {strings.Replace(clean, "B cell,-", "B,cell,-", 1), []string{"line 3", "7 cells"}},
		"long last row":         {"a,b,c\n1,2,3\n4,5,6,7\n", []string{"line 3", "4 cells"}},
		"all rows long":         {"a,b\n1.5,2,3\n4.5,5,6\n", []string{"line 2", "3 cells"}},
		"cut in a row":          {big[:len(big)-8], []string{"line 60000"}},
		"open quote":            {strings.Replace(clean, "T cell,3", "\"T cell,3", 1) + "5,1,1,T\",1,1,1\n", []string{"line 4"}},
		"cut gzip":              {gzipped(big)[:100_000], []string{"line ", "cut short"}},
		"gzip with no end":      {strings.TrimSuffix(gzipped(clean), "\x00\x00"), []string{"cut short"}},
		"totals row":            {clean + "Total,46.5,86.5,,8.5,1241.6\n", []string{"line 6", "footer"}},
		"no header":             {"1.5,2\n3.5,4\n", []string{"line 1", "header"}},
		"stray quotes":          {"id,kind,CD3\n1,\"T,2\n2,B,3\n3,T\",4\n", []string{"line 2", "up to line 4"}},
		"a name too few":        {"CellID,CD3,CD8\n1,0.5,0.25,0.1\n2,1.5,0.75,0.2\n", []string{"line 2", "4 cells"}},
		"two rows of footer":    {"id,kind,CD3\n1,T,2\n2,B,3\n,Mean,2.5\n,SEM,0.5\n", []string{"line 4", "footer"}},
		"a remark below":        {"id,CD3,CD8\n1,2,3\n2,3,4\n3,4,5\nExported today,,\n", []string{"line 5", "footer"}},
		"one cell to a row":     {"\"id,CD3,CD8\"\n\"1,2,3\"\n", []string{"line 1", "in one cell"}},
		"no rows":               {"CD3,CD8\n", []string{"no rows"}},
		"empty":                 {"\n\n", []string{"is empty"}},
		"no measurements":       {"cell,x,y\n1,2,3\n", []string{"no measurements", "--features"}},
		"UTF-16 with no mark":   {strings.Join(strings.Split(clean, ""), "\x00"), []string{"byte-order mark"}},
		"image":                 {"II*\x00\x08\x00", []string{"escell measure"}},
		"h5ad":                  {"\x89HDF\r\n\x1a\n", []string{"import anndata, escell\n", "read_h5ad"}},
	} {
		t.Run(name, func(t *testing.T) {
			path := save(t, "cells.csv", c.text)
			wantError(t, readError(t, Options{}, path), append(c.parts, "cells.csv")...)
		})
	}
}

func TestBlocksAndThreadsChangeNothing(t *testing.T) {
	const rows = 30_000
	for _, threads := range []int{1, 4} {
		table, _ := readText(t, long(rows), Options{Label: "note", Threads: threads})
		same(t, "rows", table.Len(), rows)
		for i := range table.Len() {
			if row := table.Row(i); row[0] != float32(i)+0.5 || row[1] != float32(i%10) || int(table.Labels[i]) != i%7 {
				t.Fatalf("%d threads: row %d is %v with label %d", threads, i, row, table.Labels[i])
			}
		}
	}
}

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	n := 0
	for n+len(e) <= len(p) || n == 0 {
		n += copy(p[n:], e)
	}
	return n, nil
}

func TestLimits(t *testing.T) {
	stream := func(start string, rest endless) Options {
		return Options{Stdin: io.MultiReader(strings.NewReader(start), rest)}
	}
	wantError(t, readError(t, stream("", "aaaaaaaa"), "-"), "line 1", "16 MiB")
	wantError(t, readError(t, stream(long(5000)+"1,\"", "a\n"), "-"), "line 10002", "never closed")
	wantError(t, readError(t, stream("", "\x00"), "-"), "not a table")
	wantError(t, readError(t, Options{}, save(t, "wide.csv", strings.Repeat("a,", 70_000)+"a\n")), "65536 columns")
	ids := generate("id,CD3", 5000, func(i int, _ *rand.Rand) string { return fmt.Sprintf("c%d,1", i) })
	wantError(t, readError(t, Options{Label: "id"}, save(t, "ids.csv", ids)), "line 1026", "1024 classes")
	bomb := gzipped(clean) + strings.Repeat(gzipped(strings.Repeat(strings.Repeat(" ", 1<<16)+"\n", 16)), 100)
	wantError(t, readError(t, Options{}, save(t, "bomb.gz", bomb)), "400 times")
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	a := summing("CD3", "CD8")
	fill := a.Fill
	a.Fill = func(first int, values []float32) ([]Values, error) {
		cancel()
		return fill(first, values)
	}
	o := Options{Stdin: io.MultiReader(strings.NewReader("CD3,CD8\n"), endless("1,2\n"))}
	if _, err := Annotate(ctx, []string{"-"}, t.TempDir()+"/out.csv", a, o); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestSpoolLetsStandardInputBeReadTwice(t *testing.T) {
	text := long(20_000)
	o, remove, err := Spool([]string{"-"}, Options{Stdin: strings.NewReader(text)})
	if err != nil {
		t.Fatal(err)
	}
	defer remove()
	a := summing("CD3", "CD8")
	want := annotated(t, a, Options{}, save(t, "cells.csv", text))
	for range 2 {
		same(t, "spooled", annotated(t, a, o, "-"), want)
	}
	same(t, "streamed", annotated(t, a, Options{Stdin: strings.NewReader(gzipped(text))}, "-"), want)
}

func TestReadRecords(t *testing.T) {
	for text, want := range map[string][]Record{
		"NA\tnull\t007\n\n\"Weird\" Al\t1,2-diol \t\"a\tb\"\n": {{1, []string{"NA", "null", "007"}}, {3, []string{`"Weird" Al`, "1,2-diol ", "a\tb"}}},
		"My triplets\n\na;b;c;\r\nd;e;f;\r\n":                  {{3, []string{"a", "b", "c"}}, {4, []string{"d", "e", "f"}}},
		"a\tb\nc\td\te\nf\tg\th\n":                             {{1, []string{"a", "b"}}, {2, []string{"c", "d", "e"}}, {3, []string{"f", "g", "h"}}},
		"CD4 T cells\nB cells\n":                               {{1, []string{"CD4 T cells"}}, {2, []string{"B cells"}}},
	} {
		got, err := ReadRecords(t.Context(), save(t, "records.txt", text), Options{})
		if g, w := fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want); err != nil || g != w {
			t.Errorf("%q: got %s, %v; want %s", text, g, err, w)
		}
	}
}
