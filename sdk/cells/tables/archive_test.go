package tables

import (
	"archive/zip"
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func zipped(t *testing.T, namesAndContents ...string) string {
	t.Helper()
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for i := 0; i < len(namesAndContents); i += 2 {
		member, _ := w.Create(namesAndContents[i])
		_, _ = member.Write([]byte(namesAndContents[i+1]))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestZippedTables(t *testing.T) {
	for _, content := range []string{clean, geoJSON} {
		want, _ := readText(t, content, Options{})
		got, _ := readText(t, zipped(t, "export/", "", "export/cells", content, "__MACOSX/export/._cells", "junk"), Options{})
		same(t, "values", got.Values, want.Values)
	}
	wantError(t, readError(t, Options{}, save(t, "a.zip", zipped(t, "a.csv", clean, "b.csv", clean))), `"b.csv"`, "unpack it")
	wantError(t, readError(t, Options{}, save(t, "a.zip", zipped(t, "b.zip", zipped(t, "a.csv", clean)))), "unpack it")
}

func TestAFlippedBitIsRefusedOrHarmless(t *testing.T) {
	book := contentOf(t, workbook(t, []any{"Sheet1", []any{"Class", "CD3", "CD8"}, []any{"T", 1.5, 2}, []any{"B", 3.5, 4}}))
	for name, content := range map[string]string{"xlsx": book, "zip": zipped(t, "a.csv", clean), "gzip": gzipped(clean), "GeoJSON": gzipped(strings.ReplaceAll(geoJSON, "CK", "CD4"))} {
		read := func(content string) (string, error) {
			table, layout, err := Read(t.Context(), []string{"-"}, Options{Stdin: strings.NewReader(content), Threads: 1})
			if err != nil {
				return "", err
			}
			return fmt.Sprint(table.Features, table.Values, layout.Candidates), nil
		}
		want, err := read(content)
		if err != nil {
			t.Fatal(err)
		}
		for at := 0; at < len(content); at += 1 + len(content)/300 {
			flipped := []byte(content)
			flipped[at] ^= 1 << (at % 7)
			if got, err := read(string(flipped)); err == nil && got != want {
				t.Errorf("%s with a bit of byte %d flipped gave %s, want %s", name, at, got, want)
			}
		}
	}
}

func TestMergedCells(t *testing.T) {
	book, err := excelize.OpenFile(workbook(t, []any{"Sheet1", []any{"Slide 7"}, []any{"Class", "Nuclei", nil, "Cells"}, []any{nil, "CD3", "CD8", "CD3"},
		[]any{"T", 1.5, 2, 3}, []any{nil, 4.5, 5, 6}, []any{"B", 7.5, 8, 9}, []any{nil, 1.5, 2, 3}}))
	if err != nil {
		t.Fatal(err)
	}
	for _, cells := range []string{"A1D1", "A2A3", "B2C2", "A4A5"} {
		_ = book.MergeCell("Sheet1", cells[:2], cells[2:])
	}
	path := filepath.Join(t.TempDir(), "merged.xlsx")
	if err := book.SaveAs(path); err != nil {
		t.Fatal(err)
	}
	table, _ := mustRead(t, Options{Label: "Class"}, path)
	same(t, "table", []any{table.Features, labelsOf(table)}, "[[Nuclei_CD3 Nuclei_CD8 Cells_CD3] [T T B ?]]")
}
