package workflow_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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
