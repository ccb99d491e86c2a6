package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestSweepPicksOnValidationAndDoesOnlyWhatIsMissing(t *testing.T) {
	dir := t.TempDir()
	writeCohort(t, dir, "cells.csv", unchanged)
	file, out := filepath.Join(dir, "sweep.toml"), filepath.Join(dir, "out")
	text := "tables = ['cells.csv']\nseeds = [0, 1]\n[settings]\npreset = 'paper-target'\ntable.label = 'label'\n[search]\ntraining.steps = [2, 400, -1]\n"
	stdout := mustCall(t, "sweep", writeText(t, file, text), "--out", out)

	rows := readRows(t, filepath.Join(out, "results.csv"))
	cell := func(row int, column string) string { return rows[row][slices.Index(rows[0], column)] }
	if len(rows) != 4 || cell(1, "training.steps") != "400" || cell(3, "failed") != "2" || !strings.Contains(stdout, "(2 failed)") {
		t.Fatalf("got %q; want the longer training first and the impossible one last, as failed", rows)
	}
	trials := readRows(t, filepath.Join(out, "trials.csv"))
	runOf := func(row int) string { return trials[row][slices.Index(trials[0], "run")] }
	if len(trials) != 7 || !strings.Contains(trials[6][len(trials[0])-1], "training.steps is -1") {
		t.Fatalf("got %q; want a row for each trial, and the last with its error", trials)
	}
	mean := 0.0
	for _, run := range []string{runOf(1), runOf(2)} {
		var record struct{ Validation map[string]any }
		if err := json.Unmarshal([]byte(readText(t, filepath.Join(out, run, "run.json"))), &record); err != nil {
			t.Fatal(err)
		}
		mean += record.Validation["macro_f1"].(float64) / 2
	}
	if got, _ := strconv.ParseFloat(cell(1, "validation_macro_f1"), 64); math.Abs(got-mean) > 1e-6 {
		t.Errorf("the table has %v, and the runs' mean is %v", got, mean)
	}
	if page := readText(t, filepath.Join(out, "report.html")); !strings.Contains(page, "training.steps is -1") {
		t.Error("the page does not show why a trial failed")
	}

	if err := os.RemoveAll(filepath.Join(out, runOf(3))); err != nil {
		t.Fatal(err)
	}
	_, stderr, _ := call(t, "sweep", file, "--out", out)
	if !strings.Contains(stderr, "3 of 6 tasks were done before") || !slices.EqualFunc(rows, readRows(t, filepath.Join(out, "results.csv")), slices.Equal) {
		t.Errorf("a second sweep said %q, or gave another table", stderr)
	}
	mustCall(t, "train", filepath.Join(dir, "cells.csv"), "--config", filepath.Join(out, "best.toml"), "--out", filepath.Join(dir, "best"))
	wantFailure(t, 1, "already exists", "sweep", file, "--out", filepath.Join(dir, "best"))
	wantFailure(t, 1, `"training.steps"`, "sweep", writeText(t, file, strings.Replace(text, "steps", "step", 1)), "--out", out)
	wantFailure(t, 2, "--time needs --slurm", "sweep", file, "--out", out, "--time", "5")
}

func TestSweepOfTripletsFollowsItsFiles(t *testing.T) {
	dir := t.TempDir()
	writeText(t, filepath.Join(dir, "train.tsv"), simulatedTriplets(0, 20))
	valid := writeText(t, filepath.Join(dir, "valid.tsv"), simulatedTriplets(20, 22))
	file, out := filepath.Join(dir, "sweep.toml"), filepath.Join(dir, "out")
	text := "triplets = 'train.tsv'\nseeds = [0]\n[settings]\ndimension = 4\ntraining.steps = 5\nfiles.valid = ['valid.tsv']\n[search]\nsender = ['complex', 'transe']\n"
	if stdout := mustCall(t, "sweep", writeText(t, file, text), "--out", out); !strings.Contains(stdout, "mrr") || strings.Contains(stdout, "failed") {
		t.Errorf("got %q; want two points ranked by mrr", stdout)
	}
	writeText(t, valid, simulatedTriplets(20, 23))
	if _, stderr, _ := call(t, "sweep", file, "--out", out); !strings.Contains(stderr, "1 of 2 done") {
		t.Errorf("after the validation file changed, got %q; want both trials again", stderr)
	}
	wantFailure(t, 1, `"dimension"`, "sweep", writeText(t, file, strings.Replace(text, "dimension", "dimensions", 1)), "--out", out)
	wantFailure(t, 1, `"transe"`, "sweep", writeText(t, file, strings.Replace(text, "transe", "trans", 1)), "--out", out)
}

func TestSweepRanksByAMeasureOfTheLanguage(t *testing.T) {
	t.Chdir(t.TempDir())
	writeText(t, "cells.csv", simulatedCells())
	const text = "tables = ['cells.csv']\nseeds = [0]\n[settings]\npreset = 'reconstruction'\ntraining.steps = 20\n"
	for top, want := range map[string]string{"": "reconstruction", "metric = 'topographic_similarity'\n": "topographic_similarity"} {
		if got := mustCall(t, "sweep", writeText(t, "sweep.toml", top+text), "--out", "out"); !strings.Contains(got, "By validation "+want) {
			t.Errorf("got %q; want a ranking by %s", got, want)
		}
	}
}

func TestSweepsOfAnImageAndOfAWorld(t *testing.T) {
	stored, err := filepath.Abs("testdata/formats/1")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	const search = "[search]\ntraining.steps = [1, 2]\n"
	image := fmt.Sprintf("image = '%s/image.tif'\nmask = '%[1]s/mask.tif'\nseeds = [0]\n[settings]\ntable.labels = '%[1]s/labels.csv'\ntest_fraction = 0\n", stored)
	for want, text := range map[string]string{"macro_f1": image, "reconstruction": "seeds = [0]\n[settings]\npreset = 'attributes'\n"} {
		if got := mustCall(t, "sweep", writeText(t, "sweep.toml", text+search), "--out", want); !strings.Contains(got, want+", as") || strings.Contains(got, "failed") {
			t.Errorf("got %q; want two points ranked by %s", got, want)
		}
	}
	wantFailure(t, 1, "name what to train on", "sweep", writeText(t, "sweep.toml", search), "--out", "none")
}

func TestOneSlideOnAnotherScaleIsRefusedAmongMany(t *testing.T) {
	dir, slides := t.TempDir(), t.TempDir()
	for i := range 15 {
		writeCohort(t, slides, strconv.Itoa(i)+".csv", unchanged)
	}
	run := filepath.Join(dir, "run")
	mustCall(t, "train", filepath.Join(slides, "0.csv"), "--label", "label", "--steps", "5", "--out", run)
	writeCohort(t, slides, "odd.csv", math.Asinh)
	wantFailure(t, 1, "odd.csv", "encode", run, slides, "--out", filepath.Join(dir, "out.csv"))
}
