package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/images"
	"github.com/escell/escell/workflow"
)

var newFixtures = flag.String("fixtures", "", "add a folder of this name to testdata/formats")

// The stored checkpoint is of a training that was stopped at this step.
const fixtureStop = 180

// TestAddFixtures stores one of each format, from simulated data, as this version writes it.
func TestAddFixtures(t *testing.T) {
	if *newFixtures == "" {
		t.Skip("it runs only with -fixtures NAME")
	}
	home, _ := filepath.Abs(filepath.Join("testdata", "formats", *newFixtures))
	if _, missing := os.Stat(home); missing == nil {
		t.Fatalf("%s exists, and fixtures are never rewritten; choose another name", home)
	}
	stored := t.TempDir()
	t.Chdir(stored)
	writeText(t, "cells.csv", simulatedCells())
	writeText(t, "triplets.tsv", simulatedTriplets(0, 24))
	writeText(t, "items.csv", simulatedItems())
	writeSimulatedImage(t)
	for _, line := range []string{
		"train cells.csv --label label --steps 200 --symbols 9 --set sender.hidden=8 --set receiver.hidden=8 --out cells-run",
		"train image.tif --mask mask.tif --labels labels.csv --label label --steps 100 --symbols 4 --patch 8 --out pixels-run",
		"triplets train triplets.tsv --set dimension=16 --steps 200 --out triplets-run",
		"triplets analogy items.csv --steps 200 --set dimension=8 --set sender.hidden=8 --set receiver.hidden=[8] --out analogy-run",
		"triplets concepts triplets.tsv --steps 200 --symbols 4 --out concepts-run",
		"train cells.csv --label label --steps 200 --symbols 9 --sender dense --set sender.hidden=[8] --receiver dot --set receiver.hidden=[] --set refit=false --set replays=0 --out plain",
	} {
		mustCall(t, strings.Fields(line)...)
	}
	writeText(t, "cells-run/lexicon.csv", strings.Replace(readText(t, "cells-run/lexicon.csv"), "T/1,T,", "Helper,Helper,", 1))
	plain, err := escell.Open("plain")
	if err != nil {
		t.Fatal(err)
	}
	settings, err := config.FormatTOML(plain.Record.Settings)
	if err != nil {
		t.Fatal(err)
	}
	writeText(t, "settings.toml", settings+"\n[table]\nlabel = 'label'\n")
	writeText(t, "sweep.toml", "format = 1\ntables = ['cells.csv']\nseeds = [0]\npoints = 2\n\n[settings]\ntable.label = 'label'\ntraining.steps = 10\n\n"+
		"[search]\nsender = ['gated', 'dense']\ntraining.rate = {min = 0.001, max = 0.1, log = true}\n")
	trainUnfinished(t, false)
	for _, pattern := range []string{"plain", "*-run/*.html", "*-run/*.png", "*-run/symbols.csv"} { // Nothing reads these back.
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	enterCopy(t, stored)
	answers := fixtureAnswers(t)
	maps.Copy(answers, relationAnswers(t))
	for name, lines := range answers {
		err = errors.Join(err, atomicfile.WriteBytes(filepath.Join(stored, "answers", name), []byte(strings.Join(lines, "\n"))))
	}
	if err != nil || t.Failed() {
		t.Fatal(err)
	}
	if err := os.CopyFS(home, os.DirFS(stored)); err != nil {
		t.Fatal(err)
	}
}

// trainUnfinished trains up to fixtureStop or, on a resume, from there to the end. It returns the first step that it heard of.
func trainUnfinished(t *testing.T, resume bool) (first int) {
	t.Helper()
	training := workflow.Training{Paths: []string{"cells.csv"}, Out: "resumed"}
	changes, err := config.ReadTOML("settings.toml")
	if err == nil {
		training.Table, training.Changes, err = config.SplitTable(changes)
	}
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	training.Options = escell.Options{Resume: resume, Progress: func(p sdk.Progress) {
		if first == 0 {
			first = p.Step
		}
		if !resume && p.Step >= fixtureStop {
			stop()
		}
	}}
	if _, err := workflow.Train(ctx, training); (err == nil) != resume {
		t.Fatalf("with resume %v, the training ended in %v", resume, err)
	}
	return first
}

func bestCompletions(t *testing.T) (names []string) {
	t.Helper()
	for gene := range 8 {
		var answers []struct{ Name string }
		stdout := mustCall(t, "triplets", "complete", "triplets-run", fmt.Sprint("gene", gene), "marks", "?", "--top", "1", "--json")
		if err := json.Unmarshal([]byte(stdout), &answers); err != nil || len(answers) != 1 {
			t.Fatalf("got %s (%v); want one answer", stdout, err)
		}
		names = append(names, answers[0].Name)
	}
	return names
}

func TestStoredRelationRunsGiveTheSameAnswers(t *testing.T) {
	sets, _ := filepath.Glob("testdata/formats/*/items.csv")
	if len(sets) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, set := range sets {
		t.Run(filepath.Base(filepath.Dir(set)), func(t *testing.T) {
			enterCopy(t, filepath.Dir(set))
			for name, got := range relationAnswers(t) {
				if want := strings.Split(readText(t, filepath.Join("answers", name)), "\n"); !slices.Equal(got, want) {
					t.Errorf("%s: got %q; want %q", name, got, want)
				}
			}
			for _, run := range []string{"triplets-run", "analogy-run", "concepts-run"} {
				mustCall(t, "report", run)
				mustCall(t, "export", run, "--out", run+".onnx")
				record := filepath.Join(run, "run.json")
				writeText(t, record, strings.Replace(readText(t, record), `"format": 1`, `"format": 9`, 1))
				if _, stderr, code := call(t, "report", run); code != 1 || !strings.Contains(stderr, "format 9") {
					t.Errorf("%s of a newer format: exit %d and %q", run, code, stderr)
				}
			}
		})
	}
}

// relationAnswers is fixtureAnswers for the runs of retrieval and of concepts.
func relationAnswers(t *testing.T) map[string][]string {
	t.Helper()
	answers := map[string][]string{}
	for _, method := range []string{"words", "direct", "analogy"} {
		mustCall(t, "triplets", "find", "thing0", "way1", "thing2", "items.csv", "--run", "analogy-run", "--method", method, "--top", "1", "--min-score", "0", "--out", "found.csv")
		answers["analogy.txt"] = append(answers["analogy.txt"], method+","+readRows(t, "found.csv")[1][0])
	}
	sender, err := export.ReadFile("concepts-run/sender.onnx")
	if err != nil {
		t.Fatal(err)
	}
	// Each question is an entity without a number of its own, which plays one of the first roles.
	for role := range 4 {
		seen := make([]float32, sender.Function.Inputs()[0].Dim(1))
		seen[1] = float32(1 + role)
		symbol, err := sender.Function.Run("symbol", seen)
		if err != nil {
			t.Fatal(err)
		}
		answers["concepts.txt"] = append(answers["concepts.txt"], fmt.Sprint(symbol[0]))
	}
	return answers
}

// simulatedItems returns a table of items whose features show their three words.
func simulatedItems() string {
	text, random := "subject,predicate,object,subject size,object size,angle\n", rand.New(rand.NewPCG(1, 1))
	for i := range 180 {
		subject, way, object := i%3, i/3%2, i/6%3
		text += fmt.Sprintf("thing%d,way%d,thing%d", subject, way, object)
		for _, word := range []int{subject, object, way} {
			text += fmt.Sprintf(",%.2f", float64(word)+0.2*random.NormFloat64())
		}
		text += "\n"
	}
	return text
}

// writeSimulatedImage writes image.tif, mask.tif and labels.csv: a grid of square cells of two types.
func writeSimulatedImage(t *testing.T) {
	t.Helper()
	const pitch, across, side = 8, 8, 64
	stains, ids := [][]float32{make([]float32, side*side), make([]float32, side*side)}, make([]float32, side*side)
	labels, random := "cell,label\n", rand.New(rand.NewPCG(1, 1))
	for cell := range across * across {
		level := 100 + random.IntN(100)
		for pixel := range 25 {
			at := (cell/across*pitch+1+pixel/5)*side + cell%across*pitch + 1 + pixel%5
			ids[at], stains[cell%2][at], stains[1-cell%2][at] = float32(cell+1), float32(level+random.IntN(20)), float32(random.IntN(20))
		}
		labels += fmt.Sprintf("%d,%s\n", cell+1, []string{"T", "B"}[cell%2])
	}
	writeText(t, "labels.csv", labels)
	for path, pages := range map[string][][]float32{"image.tif": stains, "mask.tif": {ids}} {
		img, err := tissue.NewImage(side, side, nil, pages)
		if err == nil {
			err = atomicfile.Write(path, func(w io.Writer) error { return images.WriteImage(w, img) })
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
