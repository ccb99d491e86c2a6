package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestOverlayDrawsWhatEncodeSays(t *testing.T) {
	t.Chdir(t.TempDir())
	var a, b, bright, ids []float32
	labels := "cell,label\n"
	for cell := range 60 {
		level, other := float32(cell%2*500+100+cell), float32(300+cell%7)
		a, b = append(a, level, level+9, 0, 0, 0), append(b, other, other+float32(cell%5), 0, 0, 0)
		bright, ids = append(bright, level*1e5, level*1e5+1e4, 0, 0, 0), append(ids, float32(cell+1), float32(cell+1), 0, 0, 0)
		labels += fmt.Sprintf("%d,%s\n", cell+1, []string{"B", "T"}[cell%2])
	}
	writeRowImage(t, "image.tif", a, b)
	writeRowImage(t, "three.tif", b, b, a)
	writeRowImage(t, "bright.tif", bright, bright)
	writeRowImage(t, "mask.tif", ids)
	writeRowImage(t, "folder/CD3.tif", a)
	writeRowImage(t, "folder/CD20.tif", b)
	for i, id := range ids {
		if id > 0 {
			ids[i] = float32(int(id) * 7 % 61)
		}
	}
	writeRowImage(t, "shuffled.tif", ids)
	if err := os.WriteFile("labels.csv", []byte(labels), 0o600); err != nil {
		t.Fatal(err)
	}
	run := func(line string) { mustCall(t, strings.Fields(line)...) }
	run("measure image.tif --mask mask.tif --channels CD3,CD20 --grow 1 --out cells.csv")
	run("train cells.csv --labels labels.csv --steps 60 --out run")
	run("overlay run image.tif --mask mask.tif --grow 1 --out measured.geojson")
	run("overlay run image.tif --mask mask.tif --grow 1 --table run/symbols.csv --out listed.geojson")
	run("overlay run image.tif --mask mask.tif --grow 1 --table cells.csv --out raw.geojson")
	run("overlay run three.tif --mask mask.tif --grow 1 --channels DAPI,cd20,CD3 --out reordered.geojson")
	measured, _ := os.ReadFile("measured.geojson")
	for _, name := range []string{"listed.geojson", "raw.geojson", "reordered.geojson"} {
		if other, _ := os.ReadFile(name); !bytes.Equal(other, measured) || bytes.Count(other, []byte(`"classification":{"name":"T",`)) != 30 {
			t.Errorf("%s differs from measured.geojson, or has not 30 T cells:\n%s", name, other)
		}
	}
	for _, slide := range []string{"one", "two"} {
		writeRowImage(t, "cohort/"+slide+".tif", a, b)
	}
	writeRowImage(t, "cohort/two-mask.tif", ids)
	cohort := strings.Fields("overlay run cohort/*.tif --mask cohort/*-mask.tif --grow 1 --title * --out figures/*.svg")
	_, stderr, code := call(t, cohort...)
	if figure, _ := os.ReadFile("figures/two.svg"); code != 1 || !strings.Contains(stderr, "1 of 2 slides failed") || !bytes.Contains(figure, []byte(">two</text>")) {
		t.Errorf("a cohort that lacks one mask gives exit %d and %q; want 1, and the other slide's figure with its title", code, stderr)
	}
	writeRowImage(t, "cohort/one-mask.tif", ids)
	mustCall(t, cohort...)
	encoded, _ := os.ReadFile("run/symbols.csv")
	for name, text := range map[string]string{
		"foreign.csv": strings.ReplaceAll(string(encoded), ",T", ",NK"),
		"twice.csv":   string(encoded) + strings.SplitN(string(encoded), "\n", 2)[1],
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		flags, message string
		code           int
	}{
		{"image.tif --grow 1 --zoom 2 --region 0,0,50,1 --show CD3=green:0:700,CD20=#ff00ff", "of 11 cells", 0},
		{"image.tif --grow 1 --region 3,0,1,1 --zoom 9 --out a.svg", "of 0 cells", 0},
		{"image.tif --grow 1 --out a.svg", "of 60 cells", 0},
		{"image.tif --grow 1 --out a.HTML", "in the run's order: CD3, CD20", 0},
		{"image.tif --grow 1 --out a.tif", "60 cells", 0},
		{"image.tif", "--nuclei or --grow", 1},
		{"three.tif --grow 1", "--channels", 1},
		{"bright.tif --grow 1 --as-is", "--any-scale", 1},
		{"bright.tif --grow 1", "Corrected the staining of bright.tif", 0},
		{"image.tif --table foreign.csv", "not this run's", 1},
		{"image.tif --table twice.csv", "one image", 1},
		{"image.tif --table labels.csv", "the model's", 1},
		{"image.tif --table run/symbols.csv --mask shuffled.tif", "other places", 1},
		{"image.tif --table run/symbols.csv --cell-column word", "whole numbers", 1},
		{"image.tif --grow 1 --out mask.tif", "also an input", 1},
		{"image.tif --grow 1 --out run/report.html", "also an input", 1},
		{"folder --grow 1 --out folder/CD3.tif", "also an input", 1},
		{"cohort/*.tif --mask cohort/*-mask.tif", "a * for each", 2},
		{"cohort/*e.tif --mask cohort/*e-mask.tif --out cohort/*e-mask.tif", "also an input", 1},
		{"image.tif --out a.jpg", ".geojson", 2},
		{"image.tif --out a.tif --zoom 2", "for png", 2},
		{"image.tif --region 1,2,3", "x,y,width,height", 2},
		{"image.tif --show CD3=greenish", "CD3=green", 2},
	} {
		_, stderr, code := call(t, strings.Fields("overlay run --mask mask.tif --out a.png "+c.flags)...)
		if code != c.code || !strings.Contains(stderr, c.message) {
			t.Errorf("%s: exit %d and %q; want %d and %q", c.flags, code, stderr, c.code, c.message)
		}
	}
}
