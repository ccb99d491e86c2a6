package tables

import (
	"slices"
	"testing"
)

func TestRename(t *testing.T) {
	path := save(t, "new.csv", "Nucleus PanCK (Opal 520) Mean,panck_sd,CD4,CD45,\"Size (px, total)\"\n1,2,3,4,5\n")
	for _, c := range []struct {
		rename, features []string
		want             string
	}{
		{[]string{"PanCK=CK"}, []string{"CK_sd", "Nucleus CK (Opal 520) Mean"}, "[2 1]"},
		{[]string{"PanCK=CK, Opal 520=Opal 690"}, []string{"Nucleus CK (Opal 690) Mean"}, "[1]"},
		{[]string{"CD4=Helper"}, []string{"Helper", "CD45"}, "[3 4]"},
		{[]string{"CD4=CD45", "CD45=CD4"}, []string{"CD4", "CD45"}, "[4 3]"},
		{[]string{"PanCK=CK,panck_sd=spread,Size (px, total)=Area"}, []string{"spread", "Area"}, "[2 5]"},
	} {
		table, _, err := ReadFeatures(t.Context(), []string{path}, c.features, Options{Rename: c.rename})
		if err != nil {
			t.Fatal(err)
		}
		same(t, c.rename[0], table.Values, c.want)
	}
	for entry, want := range map[string]string{"CK=PanCK": `has "CK" in its name`, "PanCK": "THEIRS=TRAINED", "CD4=CD45": "both", "CD4=A,cd4=B": "twice"} {
		wantError(t, readError(t, Options{Rename: []string{entry}}, path), "--rename", want)
	}
	_, _, err := ReadFeatures(t.Context(), []string{path}, []string{"Nucleus CK (Opal 520) Mean"}, Options{})
	wantError(t, err, `--rename "PanCK=CK"`)

	mixed := annotated(t, summing("CK", "CD3"), Options{Rename: []string{"PanCK=CK"}}, save(t, "a.csv", "CK,CD3\n1,2\n"), save(t, "b.csv", "CD3,PanCK\n4,3\n"))
	same(t, "a cohort with both names", mixed, "file,sum\na.csv,21\nb.csv,43\n")
}

func TestSamplesWithoutCoordinates(t *testing.T) {
	for _, column := range []string{"imageid", "sample_id", "Sample Name", "library_id", "fov_name", "PatientCode", "roi_key"} {
		path := save(t, "cells.csv", column+",CD3\na,1.5\nb,2.5\na,3.5\n")
		table, _, err := ReadFeatures(t.Context(), []string{path}, []string{"CD3"}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		same(t, column, []any{table.Samples, table.SampleNames}, "[[0 1 0] [a b]]")
	}
	frame := Frame{Columns: []string{"imageid", "X_position", "Y_position", "CD3"}, Rows: 2, Values: func(column, first, rows int) Values {
		return Values{Floats: slices.Clone([]float32{float32(column), 7}[first:][:rows])}
	}}
	table, _ := mustRead(t, Options{Frames: map[string]Frame{"obs": frame}}, "obs")
	same(t, "a frame", []any{table.SampleNames, table.X, table.Y, table.Features}, "[[0 7] [1 7] [2 7] [CD3]]")
}
