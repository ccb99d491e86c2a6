package workflow_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow"
)

func TestAReplacedRunLeavesOnlyWhatTheUserAdded(t *testing.T) {
	out := filepath.Join(t.TempDir(), "run")
	training := workflow.Training{Out: out, Changes: map[string]any{
		"preset": "attributes", "training": map[string]any{"steps": 2}, "records": map[string]any{"lines": true, "interactions": true},
	}}
	if _, err := workflow.Train(t.Context(), training); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"to-label.csv", "notes.txt"} {
		if err := os.WriteFile(filepath.Join(out, name), []byte("x"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	training.Force = true
	delete(training.Changes, "records")

	reads := training
	reads.Table.Labels = filepath.Join(out, "to-label.csv")
	if _, err := workflow.Train(t.Context(), reads); err == nil || !strings.Contains(err.Error(), "to-label.csv") {
		t.Fatalf("a training that would remove its own labels gave %v", err)
	}

	if _, err := workflow.Train(t.Context(), training); err != nil {
		t.Fatal(err)
	}
	entries, _ := os.ReadDir(out)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if want := []string{"lexicon.csv", "notes.txt", "receiver.onnx", "report.html", "run.json", "sender.onnx", "symbols.csv", "to-label.edited.csv", "world.csv"}; !slices.Equal(names, want) {
		t.Errorf("the folder holds %v, want %v", names, want)
	}
}

func TestRowsThatAreNotCellsKeepTheirPlace(t *testing.T) {
	dir, text := t.TempDir(), "Object ID,Object type,Class,CD3,CD8\n"
	for i := range 200 {
		if i%50 == 0 {
			text += "region,Annotation,Stroma,,\n"
		}
		text += fmt.Sprintf("c%d,Cell,%s,%d.%d,%d.5\n", i, []string{"T", "B", "", ""}[i%4], 9*(i%2), i, i%7)
	}
	path, out := filepath.Join(dir, "cells.csv"), filepath.Join(dir, "run")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	training := workflow.Training{Paths: []string{path}, Table: tables.Options{Label: "Class"}, Out: out, Changes: map[string]any{"training.steps": 20}}
	run, err := workflow.Train(t.Context(), training)
	if err != nil {
		t.Fatal(err)
	}
	symbols, _ := tables.ReadRecords(t.Context(), filepath.Join(out, "symbols.csv"), tables.Options{})
	cell := 0
	for _, row := range symbols[1:] {
		want := ""
		if row.Cells[1] == "Cell" {
			want, cell = run.Parts[cell].String(), cell+1
		}
		if got := row.Cells[len(row.Cells)-1]; got != want {
			t.Fatalf("line %d has the split %q, want %q", row.Line, got, want)
		}
	}
	toLabel, _ := tables.ReadRecords(t.Context(), filepath.Join(out, "to-label.csv"), tables.Options{})
	for rank, cell := range run.Record.Findings.WorthLabelling {
		if got, want := fmt.Sprint(toLabel[rank+1].Cells[1:3]), fmt.Sprintf("[%d c%d]", cell+cell/50+2, cell); got != want {
			t.Errorf("to-label.csv has %s, want %s", got, want)
		}
	}
	if cell != 200 || len(toLabel) < 2 {
		t.Errorf("got %d cells and %d to label, want 200 and some", cell, len(toLabel)-1)
	}
}
