package tables

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestColumnsThatFollowACoordinate(t *testing.T) {
	text := generate("fov,x,y,u,flipped mean,rotated,stitched,Regional,Gradient,CD3", 300, func(i int, r *rand.Rand) string {
		// The cells lie in two regions far apart, and one marker is bright in one of them.
		fov, side := i%3, float64(r.IntN(2))
		x, y := 950*side+50*r.Float64(), 1000*r.Float64()
		return fmt.Sprintf("%d,%.1f,%.1f,%.1f,%.1f,%.1f,%.1f,%.1f,%.1f,%.2f", fov, x, y, y-8+r.Float64(), 1000-y, 0.6*x+0.8*y,
			y+5000*float64(fov), 500*side+r.Float64(), y*math.Exp(r.NormFloat64()/3), r.Float64())
	})
	table, _ := readText(t, text, Options{})
	same(t, "features", table.Features, "[Regional Gradient CD3]")
}

func TestValuesOverruleNames(t *testing.T) {
	header := "kind,CD3 mean,CD3 mean (200),CD8 mean,CD8 bins,CD8 min,Image mean,sample,FLAG,Spots,CD8 positive,acq,n"
	text := generate(header, 300, func(i int, r *rand.Rand) string {
		class, cd8 := i%3, 300*r.Float64()
		return fmt.Sprintf("%d,%.2f,%d,%.2f,%d,%d,%.1f,s%d,%.2f,%.2f,%.3f,%d,%d", class, 100*float64(class)+r.Float64(), class/2, cd8, 1+int(cd8/100),
			r.IntN(2), 3.5*float64(i%2), i%2, 50*r.Float64(), 9*r.Float64(), r.Float64(), i/50, i%50)
	})
	for _, label := range []string{"kind", ""} {
		table, _ := readText(t, text, Options{Label: label})
		same(t, "features", strings.Join(table.Features, "|"), "CD3 mean|CD8 mean|CD8 min|FLAG|Spots")
		same(t, "samples", table.SampleNames, "[s0 s1]")
	}
}

func TestMissingValuesAreNoProbabilities(t *testing.T) {
	text := generate("kind,A,B,C", 100, func(i int, r *rand.Rand) string {
		if i%2 == 0 {
			return fmt.Sprintf("A,%.2f,,%.2f", 5+r.Float64(), r.Float64())
		}
		return fmt.Sprintf("B,,%.2f,%.2f", 5+r.Float64(), r.Float64())
	})
	table, _ := readText(t, text, Options{Label: "kind"})
	same(t, "features", table.Features, "[A B C]")
}

func TestVendorsHeaders(t *testing.T) {
	table, _ := readText(t, "object_id,timestep,User Label,Mean Intensity_0,Bounding Box Minimum_0,Center of the object_0,Center of the object_1\n"+
		"0,0,0,1.5,1,2,3\n1,0,T,2.5,4,5,6\n", Options{Label: "User Label"})
	same(t, "ilastik", []any{table.Features, labelsOf(table), table.X, table.Y}, "[[Mean Intensity_0] [? T] [2 5] [3 6]]")
	table, _ = readText(t, "Image,Nuclei,Nuclei,Cells\nImageNumber,ObjectNumber,AreaShape_Area,AreaShape_Area\n1,1,7.5,9.5\n2,1,6.5,8.5\n", Options{})
	same(t, "CellProfiler", []any{table.Features, table.SampleNames}, "[[Nuclei_AreaShape_Area Cells_AreaShape_Area] [1 2]]")
}

func TestColumnsOfOneName(t *testing.T) {
	path := save(t, "cells.csv", "X,Y,CD3,CD8,X,CD3\n1,2,3.5,4,1,3.5\n5,6,7.5,8,5,7.5\n")
	table, _ := mustRead(t, Options{}, path)
	same(t, "copies", []any{table.Features, table.X}, "[[CD3 CD8] [1 5]]")
	same(t, "annotated", annotated(t, summing("CD3", "CD8"), Options{}, path), "X,Y,sum\n1,2,43.5\n5,6,87.5\n")

	path = save(t, "cells.csv", "CD3,CD8,CD3\n1.5,2,1.5\n3.5,4,9.5\n")
	for ignored, want := range map[string]string{"CD3 (column 3)": "[1.5 2 3.5 4]", "CD3": "[2 4]"} {
		table, _ = mustRead(t, Options{Ignore: []string{ignored}}, path)
		same(t, ignored, table.Values, want)
	}
	_, _, err := ReadFeatures(t.Context(), []string{path}, []string{"CD3"}, Options{})
	wantError(t, err, `both named "CD3"`, "--rename")
	if _, _, err := ReadFeatures(t.Context(), []string{path}, []string{"CD3"}, Options{Rename: []string{"CD3 (column 3)=spare"}}); err != nil {
		t.Error(err)
	}
}

func TestEncodings(t *testing.T) {
	path := save(t, "cells.csv", "Class,Area \xb5m^2\nna\xefve,1.5\n")
	table, _ := mustRead(t, Options{Label: "Class"}, path)
	same(t, "Windows-1252", []any{table.Features, table.Classes}, "[[Area µm^2] [naïve]]")
	if _, _, err := ReadFeatures(t.Context(), []string{path}, []string{"Area \ufffdm^2"}, Options{}); err != nil {
		t.Errorf("a stored model's name with a lost character: %v", err)
	}
	table, _ = readText(t, "Class,CD3\nnai\u0308ve,1.5\nnaïve,1.5\n1.0,2\n", Options{Label: "Class"})
	same(t, "canonical labels", table.Classes, "[1 naïve]")
	wantError(t, readError(t, Options{}, save(t, "mixed.csv", "note,Area µm\n"+strings.Repeat("a,1.5\n", 90_000)+"\xe9,1\n")), "mixed.csv, line 90002", "UTF-8")
}
