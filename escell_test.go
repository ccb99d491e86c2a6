package escell_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// brief returns the default settings, cut short.
func brief(table *cells.Table) escell.Settings {
	s := escell.DefaultSettings(table)
	s.Training.Steps = 120
	return s
}

func mustTrain(t testing.TB, table *cells.Table, s escell.Settings, o escell.Options) *escell.Run {
	t.Helper()
	run, err := escell.Train(t.Context(), table, s, o)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func onnxOf(t *testing.T, run *escell.Run) []byte {
	t.Helper()
	file, err := run.ONNX()
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func mustEncode(t *testing.T, m *escell.Model, values []float32) []int64 {
	t.Helper()
	symbols, err := m.Encode(values)
	if err != nil {
		t.Fatal(err)
	}
	return symbols
}

func TestThreadsAndNeighboursChangeNothing(t *testing.T) {
	table := simulate.Cohort(0)
	files := make([][]byte, 3)
	var group sync.WaitGroup
	for i := range files {
		group.Go(func() {
			if run, err := escell.Train(t.Context(), table, brief(table), escell.Options{Threads: i + 1}); err == nil {
				files[i], _ = run.ONNX()
			}
		})
	}
	group.Wait()
	if files[0] == nil || !bytes.Equal(files[0], files[1]) || !bytes.Equal(files[0], files[2]) {
		t.Error("three trainings at once, on 1, 2 and 3 threads, did not give one file")
	}
}

// Nothing about the test cells may reach the model: spoiling them changes the figures and not one byte of it.
func TestTestCellsDoNotReachTheModel(t *testing.T) {
	table := simulate.Cohort(0)
	clean := mustTrain(t, table, brief(table), escell.Options{})
	for row, part := range clean.Parts {
		for f := 0; part == cells.Test && f < len(table.Features); f++ {
			table.Row(row)[f] = 1e6
		}
	}
	spoiled := mustTrain(t, table, brief(table), escell.Options{})
	if got := *spoiled.Record.Metrics.BalancedAccuracy; got != 0.2 {
		t.Errorf("with all test cells alike the balanced accuracy is %v; want chance", got)
	}
	fresh := simulate.Cohort(1).Values
	a, errA := clean.Name(fresh)
	b, errB := spoiled.Name(fresh)
	if errA != nil || errB != nil || !slices.Equal(a.Symbols, b.Symbols) || !slices.Equal(a.Confidence, b.Confidence) {
		t.Errorf("the test cells changed the model (%v, %v)", errA, errB)
	}
}

func TestResumeGivesTheSameFile(t *testing.T) {
	table := simulate.Cohort(0)
	want := onnxOf(t, mustTrain(t, table, brief(table), escell.Options{}))
	path := filepath.Join(t.TempDir(), "run.checkpoint")
	for stops := 0; stops < 100; stops++ {
		ctx, cancel := context.WithCancel(t.Context())
		left := 7
		run, err := escell.Train(ctx, table, brief(table), escell.Options{Checkpoint: path, Resume: true, Progress: func(sdk.Progress) {
			if left--; left == 0 {
				cancel()
			}
		}})
		cancel()
		if errors.Is(err, context.Canceled) {
			continue
		}
		if err != nil || stops == 0 || !bytes.Equal(onnxOf(t, run), want) {
			t.Fatalf("after %d stops: error %v, or another file than the unbroken run's", stops, err)
		}
		break
	}

	resume, other := escell.Options{Checkpoint: path, Resume: true}, brief(table)
	other.Seed = 9
	if _, err := escell.Train(t.Context(), table, other, resume); err == nil || !strings.Contains(err.Error(), "a setting changed") {
		t.Errorf("resuming with another seed: got %v", err)
	}
	table.Values[5]++
	if _, err := escell.Train(t.Context(), table, brief(table), resume); err == nil || !strings.Contains(err.Error(), "the table changed") {
		t.Errorf("resuming on other cells: got %v", err)
	}
}

func TestSavedRunGivesTheSameSymbols(t *testing.T) {
	table := simulate.Cohort(0)
	for i := 0; i < len(table.Values); i += 53 {
		table.Values[i] = float32(math.NaN())
	}
	for row := range table.Len() {
		table.Row(row)[2] = 0
	}
	run, dir := mustTrain(t, table, brief(table), escell.Options{}), filepath.Join(t.TempDir(), "run")
	if err := run.Save(dir, escell.SaveOptions{}); err != nil {
		t.Fatal(err)
	}
	opened, err := escell.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(mustEncode(t, opened.Model, table.Values), mustEncode(t, run.Model, table.Values)) {
		t.Error("the opened run gives other symbols")
	}
	if scores, err := opened.Evaluate(simulate.Cohort(1)); err != nil || *scores.BalancedAccuracy < 0.7 {
		t.Errorf("on another simulated cohort: %+v, %v", scores, err)
	}

	notes, stale := filepath.Join(dir, "notes.txt"), filepath.Join(dir, "symbols.csv")
	if err := errors.Join(os.WriteFile(notes, nil, 0o666), os.WriteFile(stale, nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	if run.Save(dir, escell.SaveOptions{}) == nil || run.Save(filepath.Dir(dir), escell.SaveOptions{Force: true}) == nil {
		t.Error("a run replaced another unasked, or a folder that is not a run")
	}
	if err := run.Save(dir, escell.SaveOptions{Force: true}); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(notes); err != nil {
		t.Errorf("replacing the run lost a file of the user's: %v", err)
	}
	if _, err := os.Stat(stale); err == nil {
		t.Error("the earlier model's symbols outlived it")
	}
}

func TestCutSenderIsAnError(t *testing.T) {
	table := simulate.Cohort(0)
	file, path := onnxOf(t, mustTrain(t, table, brief(table), escell.Options{})), filepath.Join(t.TempDir(), "cut.onnx")
	for end := 0; end < len(file)-30; end += 1 + len(file)/97 {
		if err := os.WriteFile(path, file[:end], 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := escell.Load(path); err == nil || !strings.Contains(err.Error(), "cut.onnx") {
			t.Fatalf("the first %d of %d bytes: got %v; want an error that names the file", end, len(file), err)
		}
	}
}

func TestBadTablesAreErrors(t *testing.T) {
	for want, spoil := range map[string]func(*cells.Table){
		"no cells":           func(c *cells.Table) { c.Values = nil },
		"whole number":       func(c *cells.Table) { c.Values = c.Values[1:] },
		"two features":       func(c *cells.Table) { c.Features[1] = c.Features[0] },
		"Labels[3] is 77":    func(c *cells.Table) { c.Labels[3] = 77 },
		"cells and 9 Labels": func(c *cells.Table) { c.Labels = c.Labels[:9] },
	} {
		table := simulate.Cohort(0)
		s := brief(table)
		spoil(table)
		if _, err := escell.Train(t.Context(), table, s, escell.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}

func TestConfigureDropsTheSettingsOfAReplacedPart(t *testing.T) {
	s, err := escell.Configure(nil, map[string]any{"preset": "paper-informed", "game": map[string]any{"name": "families"}, "receiver": map[string]any{"embedding": 4}})
	if err != nil || len(s.Game) != 1 || s.Receiver.Name() != "dot" || s.Receiver["embedding"] != 4.0 {
		t.Errorf("got %+v, %v", s, err)
	}
}
