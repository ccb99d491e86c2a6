package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/escell/escell"
)

const slideHeader = "sample,label,CD3,CD20,PanCK\n"

// simulatedSlide returns the rows of one sample of four types of cell, with a gain on each marker.
func simulatedSlide(sample, cells int, gains ...float64) (rows []string) {
	random := rand.New(rand.NewPCG(uint64(sample), 1))
	for range cells {
		class := min(random.IntN(6), 3)
		row := fmt.Sprintf("s%d,%s", sample, []string{"T", "B", "Tumour", "Other"}[class])
		for marker, gain := range gains {
			level := map[bool]float64{true: 40, false: 10}[marker == class]
			row += fmt.Sprintf(",%.2f", gain*level*math.Exp(0.25*random.NormFloat64()))
		}
		rows = append(rows, row+"\n")
	}
	return rows
}

func columnOf(t *testing.T, path, name string) (values []string) {
	t.Helper()
	rows := readRows(t, path)
	for _, row := range rows[1:] {
		values = append(values, row[slices.Index(rows[0], name)])
	}
	return values
}

func TestEachSampleIsCorrectedHoweverItIsFiled(t *testing.T) {
	t.Chdir(t.TempDir())
	writeText(t, "train.csv", slideHeader+strings.Join(simulatedSlide(0, 1500, 1, 1, 1), ""))
	mustCall(t, "train", "train.csv", "--label", "label", "--steps", "300", "--out", "run")
	slides := [][]string{simulatedSlide(1, 4000, 1, 1, 1), simulatedSlide(2, 4000, 1, 1, 0.4), simulatedSlide(3, 4000, 2.5, 1, 1)}
	var mixed, alone []string
	for i := range 4000 {
		mixed = append(mixed, slides[0][i], slides[1][i], slides[2][i])
	}
	for i, slide := range slides {
		writeText(t, fmt.Sprint(i, ".csv"), slideHeader+strings.Join(slide, ""))
		mustCall(t, "encode", "run", fmt.Sprint(i, ".csv"), "--out", "out.csv")
		alone = append(alone, columnOf(t, "out.csv", "confidence")...)
	}
	writeText(t, "mixed.csv", slideHeader+strings.Join(mixed, ""))
	mustCall(t, "encode", "run", "0.csv", "1.csv", "2.csv", "--out", "many.csv")
	_, said, _ := call(t, "encode", "run", "mixed.csv", "--out", "out.csv", "--corrections", "corrections.csv")
	together := columnOf(t, "out.csv", "confidence")
	for i := range together {
		if together[i] != alone[i%3*4000+i/3] {
			t.Fatalf("row %d has the confidence %s in the merged table, and %s in its own", i, together[i], alone[i%3*4000+i/3])
		}
	}
	if !slices.Equal(alone, columnOf(t, "many.csv", "confidence")) {
		t.Error("many files give other results than each alone")
	}
	if !strings.Contains(said, "s2: PanCK ×2.") || !strings.Contains(said, "s3: CD3 ×0.") || strings.Contains(said, "s1") {
		t.Errorf("encode said %q", said)
	}
	row := slices.Index(columnOf(t, "corrections.csv", "feature"), "PanCK")
	if gain, _ := strconv.ParseFloat(columnOf(t, "corrections.csv", "gain")[row], 64); math.Abs(gain-2.5) > 0.1 {
		t.Errorf("the gain of PanCK is %v, want 2.5", gain)
	}

	f1 := func(flags ...string) float64 {
		var scores struct {
			F1 float64 `json:"macro_f1"`
		}
		_ = json.Unmarshal([]byte(mustCall(t, append([]string{"eval", "run", "mixed.csv", "--json"}, flags...)...)), &scores)
		return scores.F1
	}
	if with, without := f1(), f1("--as-is"); with < 0.98 || without > 0.85 {
		t.Errorf("macro F1 is %.3f, and %.3f with --as-is", with, without)
	}

	writeText(t, "dead.csv", slideHeader+strings.Join(slices.Concat(slides[0], simulatedSlide(7, 100, 1, 0, 1), slides[1]), ""))
	for _, line := range []string{"encode run dead.csv --out out.csv", "eval run dead.csv", "train dead.csv --label label --out other"} {
		if _, stderr, code := call(t, strings.Fields(line)...); code != 1 || !strings.Contains(stderr, `"s7"`) || !strings.Contains(stderr, "marker CD20") {
			t.Errorf("%s: exit %d and %q; want the sample and the marker", line, code, stderr)
		}
	}
}

func TestWholeSamplesAreHeldOutAndCorrectedInTraining(t *testing.T) {
	t.Chdir(t.TempDir())
	text, random := slideHeader, rand.New(rand.NewPCG(1, 1))
	for sample := range 8 {
		gain := func() float64 { return math.Exp2(2*random.Float64() - 1) }
		text += strings.Join(simulatedSlide(sample, 400, gain(), gain(), gain()), "")
	}
	writeText(t, "cells.csv", text+"s0,T,,,\n")
	train := func(flags ...string) escell.Record {
		stdout := mustCall(t, append(strings.Fields("train cells.csv --label label --steps 300 --out run --force"), flags...)...)
		run, err := escell.Open("run")
		if err != nil || !strings.Contains(stdout, run.Record.Samples["test"][0]) {
			t.Fatalf("train printed %q (%v); want the samples that it tested", stdout, err)
		}
		return run.Record
	}
	asIs, other, record := train("--as-is"), train("--seed", "1"), train()
	if *record.Metrics.MacroF1 < 0.97 || *asIs.Metrics.MacroF1 > *record.Metrics.MacroF1-0.03 || slices.Equal(record.Samples["test"], other.Samples["test"]) {
		t.Errorf("macro F1 is %.3f, and %.3f as is; two seeds test on %v and %v", *record.Metrics.MacroF1, *asIs.Metrics.MacroF1, record.Samples["test"], other.Samples["test"])
	}
	samples, parts := columnOf(t, "run/symbols.csv", "sample"), columnOf(t, "run/symbols.csv", "split")
	for row, sample := range samples[:3200] {
		if !slices.Contains(record.Samples[parts[row]], sample) {
			t.Fatalf("a cell of %s is in the part %q, and the run has %v", sample, parts[row], record.Samples)
		}
	}
	mustCall(t, "encode", "run", "cells.csv", "--out", "out.csv")
	words := columnOf(t, "out.csv", "word")
	if !slices.Equal(words, columnOf(t, "run/symbols.csv", "word")) || words[3200]+columnOf(t, "out.csv", "phenotype")[3200]+parts[3200] != "" {
		t.Error("encode gives the training cells other words than symbols.csv, or the blank cell has a name")
	}
}
