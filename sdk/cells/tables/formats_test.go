package tables

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// workbook saves sheets, each given as a name and then rows.
func workbook(t *testing.T, sheets ...[]any) string {
	t.Helper()
	book := excelize.NewFile()
	for _, sheet := range sheets {
		name := sheet[0].(string)
		_, _ = book.NewSheet(name)
		for i, row := range sheet[1:] {
			cells := row.([]any)
			if err := book.SetSheetRow(name, fmt.Sprint("A", i+1), &cells); err != nil {
				t.Fatal(err)
			}
		}
		rounded, _ := book.NewStyle(&excelize.Style{NumFmt: 1})
		_ = book.SetColStyle(name, "C", rounded)
	}
	path := filepath.Join(t.TempDir(), "book.xlsx")
	if err := book.SaveAs(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWorkbook(t *testing.T) {
	notes := []any{"Notes", []any{"Stained on", "Monday"}}
	cells := []any{"Cells", []any{"Slide 7"}, []any{}, []any{"cell", "label", "CD3", "CD8"},
		[]any{"007", "T", 1.234, "2.5"}, []any{}, []any{"008", "B", 0.0625}, []any{"009", nil, 3, 4}}
	path := workbook(t, notes, cells)
	table, layout := mustRead(t, Options{Label: "label"}, path)
	same(t, "table", []any{table.Values, labelsOf(table)}, "[[1.234 2.5 0.0625 NaN 3 4] [T B ?]]")
	wantNote(t, layout, `the sheet "Cells"`)
	same(t, "annotated", annotated(t, summing("CD8", "CD3"), Options{Stdin: strings.NewReader(gzipped(contentOf(t, path)))}, "-"),
		"cell,label,sum\n007,T,14.84\n008,B,\n009,,34\n")

	path = workbook(t, cells, []any{"More", []any{"CD3", "CD8"}, []any{1, 2}, []any{}, []any{3, "x"}, []any{5, 6}})
	wantError(t, readError(t, Options{}, path), `"Cells" "More"`, "--sheet")
	wantError(t, readError(t, Options{Sheet: "Moore"}, path), `nearest are "More"`)
	wantError(t, readError(t, Options{Sheet: "more"}, path), `row 4, column "CD8"`)
	long := []any{"Long", []any{"CD3", "CD8"}}
	table, _ = mustRead(t, Options{}, workbook(t, cells, append(long, slices.Repeat([]any{[]any{1.5, 2}}, 30)...)))
	same(t, "the rows of a long sheet beside a summary", table.Len(), 30)
	wantError(t, readError(t, Options{}, save(t, "cut.xlsx", contentOf(t, path)[:2000])), "cut short")
}

// fcsFile returns a file with the keywords, which are separated by "/", and the data.
func fcsFile(keywords string, order binary.ByteOrder, data any) string {
	text := "/$MODE/L/" + keywords + "/"
	events, _ := binary.Append(nil, order, data)
	start := 58 + len(text)
	return fmt.Sprintf("FCS3.1    %8d%8d%8d%8d%8d%8d%s%s", 58, start-1, start, start+len(events)-1, 0, 0, text, events)
}

const twoFloats = "$DATATYPE/F/$BYTEORD/4,3,2,1/$PAR/2/$TOT/2/$P1B/32/$P1N/FITC-A/$P2B/32/$P2N/PE-A/"

func TestFCS(t *testing.T) {
	floats := []float32{10, 7, 1, 4}
	for name, c := range map[string]struct{ file, want string }{
		"stains, with a doubled delimiter": {fcsFile(twoFloats+"$P1S/NK1//1/$P2S/ ", binary.BigEndian, floats), "[[NK1/1 PE-A] [10 7 1 4]]"},
		"an empty value":                   {fcsFile("$COM//"+twoFloats+"$P1S/a/$p2s/a", binary.BigEndian, floats), "[[a (FITC-A) a (PE-A)] [10 7 1 4]]"},
		// Half of the second dye spills into the first detector: (6.5, 7) is seen as (10, 7).
		"spillover": {fcsFile(twoFloats+"$SPILLOVER/2,PE-A,FITC-A,1,0.5,0,1", binary.BigEndian, floats), "[[FITC-A PE-A] [6.5 7 -1 4]]"},
		"MACSQuant's clock, and detectors without a matrix": {fcsFile(strings.Replace(twoFloats, "FITC-A", "Time", 1)+"$P1S/ticks/$SPILLOVER/1,PE-A",
			binary.BigEndian, floats), "[[PE-A] [7 4]]"},
		"integers": {fcsFile("$DATATYPE/I/$BYTEORD/1,2/$PAR/2/$TOT/1/$P1B/16/$P1N/log/$P1R/1024/$P1E/4,0/$P2B/16/$P2N/lin/$P2R/1000/$P2G/2",
			binary.LittleEndian, []uint16{512, 0x8000 + 10}), "[[log lin] [100 5]]"},
		"doubles": {fcsFile("$DATATYPE/D/$BYTEORD/1,2,3,4/$PAR/2/$TOT/1/$P1B/64/$P1N/Time/$P2B/64/$P2N/CD3",
			binary.LittleEndian, []float64{1, 2.5}), "[[CD3] [2.5]]"},
	} {
		table, _ := mustRead(t, Options{}, save(t, "a.fcs", c.file))
		same(t, name, []any{table.Features, table.Values}, c.want)
	}
	for part, file := range map[string]string{
		"declares 2 events and holds 1": fcsFile(twoFloats+"$X/y", binary.BigEndian, floats[:3]),
		"disagree":                      fcsFile(twoFloats+"$BEGINDATA/60", binary.BigEndian, floats),
		"singular":                      fcsFile(twoFloats+"SPILL/2,PE-A,FITC-A,1,1,1,1", binary.BigEndian, floats),
		"keywords are not where":        fcsFile(twoFloats, binary.BigEndian, floats)[:80],
	} {
		wantError(t, readError(t, Options{}, save(t, "a.fcs", file)), "a.fcs", part)
	}
}

const geoJSON = `{"type": "FeatureCollection", "bbox": [0, 0, 9, 9], "features": [
{"id": "a", "geometry": {"coordinates": [[[0,0],[9,0],[9,9],[0,0]]]}, "properties": {"objectType": "annotation", "childObjects": [
  {"id": "b", "geometry": {"coordinates": [[[0,0],[0,2],[4,2],[4,0],[0,0]]]},
   "properties": {"objectType": "cell", "classification": {"names": ["CD3", "NaN"]}, "measurements": {"CD8": 1.5, "CD3": NaN},
    "childObjects": [{"properties": {"objectType": "detection", "measurements": {"CD8": 9}}}]}}]}},
{"id": "TMACoreObject"}, {"properties": {"objectType": "detection", "classification": {"names": ["Subcellular spot", "Channel 2 object"]}}},
{"id": "PathCellObject", "geometry": {"coordinates": [[[[0,0],[6,0],[0,3],[0,0]]]]},
 "properties": {"classification": {"name": "T"}, "measurements": [{"name": "CD3", "value": 2}, {"name": "CK", "value": -Infinity}]}},
{"id": 7, "geometry": {"coordinates": [5, 6]}, "properties": {"object_type": "detection", "measurements": {"CK": 3, "CD8": 4, "CD3": "NaN"}}}
]}`

func TestGeoJSON(t *testing.T) {
	list := strings.TrimSuffix(geoJSON[strings.Index(geoJSON, "[\n"):], "}")
	for _, text := range []string{geoJSON, gzipped("\ufeff" + list)} {
		table, layout := mustRead(t, Options{Label: "Classification"}, save(t, "a.geojson", text))
		same(t, "values", []any{table.Features, table.Values}, "[[CD8 CD3 CK] [1.5 NaN NaN NaN 2 NaN 4 NaN 3]]")
		same(t, "cells", []any{labelsOf(table), table.X, table.Y}, "[[CD3: NaN T ?] [2 2 5] [1 1 6]]")
		wantNote(t, layout, `1 objects of type "annotation"`)
	}
	table, _ := readText(t, `[{"properties": {"classification": "{\"name\": \"T\"}", "measurements": "{\"CD3\": 2}"}}]`, Options{Label: "Classification"})
	same(t, "through GeoPandas", []any{table.Values, table.Classes}, "[[2] [T]]")
	wantError(t, readError(t, Options{}, save(t, "a.geojson", geoJSON[:len(geoJSON)-20])), "cell 3", "cut short")
	wantError(t, readError(t, Options{}, save(t, "a.geojson", strings.TrimSuffix(list, "]"))), "cut short")
	wantError(t, readError(t, Options{}, save(t, "a.geojson", `{"features": []}`)), "no cells")
}

func TestCutParquet(t *testing.T) {
	out := filepath.Join(t.TempDir(), "a.parquet")
	if _, err := Annotate(t.Context(), []string{save(t, "a.csv", clean)}, out, summing("CD3", "CD8"), Options{}); err != nil {
		t.Fatal(err)
	}
	whole := contentOf(t, out)
	wantError(t, readError(t, Options{}, save(t, "cut.parquet", whole[:len(whole)-10])), "cut.parquet", "cut short")
}

// Whatever the bytes, reading gives a table that holds together or an error, and asking for its features by name gives the same.
// The readers turn a library's panic into an error, so that must not hide one of ours.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		clean, long(3), "title\n\na;b;\r\n1,5;\"2\";\r\n", "a\tb\r1\t2\r", geoJSON,
		fcsFile(twoFloats+"$SPILLOVER/2,PE-A,FITC-A,1,0.5,0,1", binary.BigEndian, []float32{1, 2, 3, 4}),
		fcsFile("$DATATYPE/I/$BYTEORD/1,2/$PAR/1/$TOT/1/$P1B/16/$P1N/a/$P1R/1024/$P1E/4,0", binary.LittleEndian, []uint16{5}),
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		paths := []string{saveIn(t, dir, "fuzz", content)}
		_, recordsErr := ReadRecords(t.Context(), paths[0], Options{})
		table, layout, err := Read(t.Context(), paths, Options{Threads: 1})
		if message := fmt.Sprint(err, recordsErr); strings.Contains(message, "(runtime error") && !strings.HasPrefix(content, "P") {
			t.Fatal(message)
		}
		if err != nil {
			return
		}
		if len(table.Values) != layout.Rows*len(table.Features) {
			t.Fatalf("%d values for %d rows of %d features", len(table.Values), layout.Rows, len(table.Features))
		}
		again, _, err := ReadFeatures(t.Context(), paths, table.Features, Options{Threads: 1})
		if err != nil {
			t.Fatal(err)
		}
		same(t, "values by name", again.Values, table.Values)
	})
}
