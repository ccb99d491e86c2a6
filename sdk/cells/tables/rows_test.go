package tables

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestRowsThatAreNotCells(t *testing.T) {
	const quPath = "%d,%s,T,%.2f,%.2f,"
	for name, c := range map[string]struct {
		header string
		cell   func(id int, a, b float64) string
		other  string
	}{
		"annotation": {"Object ID,Object type,Class,Nucleus: Area,Cell: CD3 mean,Area µm^2",
			func(id int, a, b float64) string { return fmt.Sprintf(quPath, id, "Cell", a, b) }, "x,Annotation,Stroma,,,8000"},
		"TMA core among detections": {"Object ID,Object type,Class,Nucleus: Area,Cell: CD3 mean,Area µm^2",
			func(id int, a, b float64) string { return fmt.Sprintf(quPath, id, "Detection", a, b) }, "x,TMA core,,1,1,8000"},
		"a nucleus as a detection": {"Object ID,Object type,Class,Nucleus: Area,Cell: CD3 mean,Area µm^2",
			func(id int, a, b float64) string { return fmt.Sprintf(quPath, id, "Cell", a, b) }, "x,Detection,Nucleus,5,,"},
		"annotation with no type": {"Cell ID,Name,Class,Nucleus: Area,Cell: CD3 mean,Num Detections",
			func(id int, a, b float64) string { return fmt.Sprintf(quPath, id, "T", a, b) }, "7,PathAnnotationObject,Stroma,NaN,NaN,200"},
		"spot": {"Object ID,Object type,Class,Nucleus: Area,Cell: CD3 mean,Num spots",
			func(id int, a, b float64) string { return fmt.Sprintf(quPath, id, "Detection", a, b) }, "x,Detection,Subcellular spot: Channel 2 object,,,1"},
		"compartment": {"Cell ID,Compartment,Class,Nucleus: Area,Cell: CD3 mean,note",
			func(id int, a, b float64) string { return fmt.Sprintf(quPath, id, "whole cell", a, b) }, "3,nucleus,T,1,2,"},
		"background by counts": {"cell_ID,fov,Class,Gene1,Gene2,note",
			func(id int, a, b float64) string { return fmt.Sprintf(quPath, id, "1", a, b) }, "0,1,Empty,900,901,"},
		"background by area": {"label,fov,Class,Nucleus: Area,CD3,DNA",
			func(id int, a, b float64) string { return fmt.Sprintf(quPath+"9999", id, "1", a, b) }, "0,1,Empty,500,0.1,3"},
		"unassigned": {"cell_id,fov,Class,Gene1,Gene2,note",
			func(id int, a, b float64) string { return fmt.Sprintf(quPath, id, "1", a, b) }, "UNASSIGNED,1,Empty,3,4,"},
	} {
		for _, rows := range []int{60, 20_000} {
			cellsOnly := generate(c.header, rows, func(i int, r *rand.Rand) string { return c.cell(i+1, 9*r.Float64(), 9*r.Float64()) })
			lines := strings.SplitAfter(cellsOnly, "\n")
			lines = slices.Insert(slices.Insert(lines, rows+1, c.other+"\n"), 1, c.other+"\n", c.other+"\n")
			path := save(t, "mixed.csv", strings.Join(lines, ""))
			want, _ := readText(t, cellsOnly, Options{Label: "Class"})
			got, layout := mustRead(t, Options{Label: "Class"}, path)
			same(t, name, []any{got.Features, got.Classes, layout.Rows, layout.Omitted}, []any{want.Features, want.Classes, rows, []int{0, 1, rows + 2}})
			if !slices.Equal(got.Values, want.Values) {
				t.Errorf("%s: the values differ from those of the cells alone", name)
			}
			wantNote(t, layout, "left out 3 rows")
			out := strings.Split(annotated(t, summing(got.Features[:2]...), Options{}, path), "\n")
			empty := func(row int) bool { return strings.HasSuffix(out[row+1], ",") }
			same(t, name+", annotated", []any{len(out) - 2, empty(0), empty(2), empty(rows + 2)}, []any{rows + 3, true, false, true})
		}
	}
}

func TestRowsThatOnlyLookLikeOthers(t *testing.T) {
	for header, first := range map[string]string{"cell_ID,fov,Area": "1", "cell,compartment,CD3": "background"} {
		text := generate(header, 50, func(i int, r *rand.Rand) string {
			kind := first
			if first == "background" && i > 5 {
				kind = "stroma"
			}
			return fmt.Sprintf("%d,%s,%.2f", i, kind, 30+9*r.Float64())
		})
		table, _ := readText(t, text, Options{})
		same(t, header, table.Len(), 50)
	}
}

func TestASecondRowForOneCell(t *testing.T) {
	for _, header := range []string{"cell,a,b,CD3", "rn,x,y,CD3"} {
		text := generate(header, 100, func(i int, r *rand.Rand) string {
			return fmt.Sprintf("%d,%.2f,%.2f,%.2f", i+1, r.Float64(), r.Float64(), r.Float64())
		})
		lines := strings.SplitAfter(text, "\n")
		want, _ := readText(t, text, Options{})
		got, layout := readText(t, text+lines[4]+lines[9], Options{})
		same(t, header, []any{got.Values, layout.Omitted}, []any{want.Values, []int{100, 101}})
		got, layout = readText(t, text+strings.Repeat(strings.Join(lines[1:], ""), 2), Options{})
		same(t, "resampled", got.Len(), 300)
		wantNote(t, layout, "resampling")
	}
	counts, _ := readText(t, "CD3E,CD8A\n0,1\n0,1\n2,3\n", Options{})
	same(t, "equal counts of cells with no id", counts.Len(), 3)
	long := generate("cell,marker,value", 90, func(i int, r *rand.Rand) string { return fmt.Sprintf("%d,M%d,%.2f", i/3, i%3, r.Float64()) })
	wantError(t, readError(t, Options{}, save(t, "long.csv", long)), "line 3", `several rows with the same "cell"`)
}

func TestJoinsBesideOmittedRows(t *testing.T) {
	table := save(t, "cells.csv", "Object type,CD3\nAnnotation,\nCell,1.5\nCell,2.5\n")
	got, _ := mustRead(t, Options{Labels: save(t, "labels.csv", "label\nStroma\nT\nB\n")}, table)
	same(t, "by row", labelsOf(got), "[T B]")
	table = save(t, "cells.csv", "fov,cell_ID,CD3\n1,1,1.5\n2,1.0,2.5\n")
	got, _ = mustRead(t, Options{Labels: save(t, "meta.csv", "fov,cell_id,cell_ID,cell_type\n2.0,c_2_1,1,B\n1.00,c_1_1,1,T\n")}, table)
	same(t, "by the exact name", labelsOf(got), "[T B]")
}

func TestPixels(t *testing.T) {
	pixels := func(header, prefix string) string {
		return save(t, "roi.txt", generate(header+"X,Y,CD3,CD8", 400, func(i int, r *rand.Rand) string {
			return fmt.Sprintf("%s%d,%d,%.2f,%.2f", strings.ReplaceAll(prefix, "N", fmt.Sprint(384*i)), i%20, i/20, r.Float64(), r.Float64())
		}))
	}
	hyperion := pixels("Start_push,End_push,Pushes_duration,", "N,N,384,")
	wantError(t, readError(t, Options{}, hyperion), "pixels", "escell measure", "--features")
	table, _ := mustRead(t, Options{Features: []string{"*"}}, hyperion)
	same(t, "on request", table.Features, "[CD3 CD8]")
	wantError(t, readError(t, Options{}, save(t, "a.csv", "Object type,Area\nAnnotation,9.5\nTile,8.5\n")), "no row is a cell", "--features")
	_, layout := mustRead(t, Options{}, pixels("", ""))
	wantNote(t, layout, "pixels")
}
