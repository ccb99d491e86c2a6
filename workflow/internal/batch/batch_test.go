package batch

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
)

func TestOnlyWhatIsMissingRunsAndAFailureStopsNothing(t *testing.T) {
	dir := t.TempDir()
	var tasks []Task
	for _, name := range []string{"a", "bad", "c"} {
		tasks = append(tasks, Task{name, []string{name}, filepath.Join(dir, name)})
	}
	var calls atomic.Int32
	command := func(_ context.Context, args []string, _ io.Writer) error {
		if calls.Add(1); args[0] == "bad" {
			return errors.New("no good")
		}
		return os.WriteFile(filepath.Join(dir, args[0]), nil, 0o666)
	}
	for _, want := range []int32{3, 4} {
		if err := Local(t.Context(), tasks, 2, command, func(Task) {}); err != nil || calls.Load() != want {
			t.Errorf("got %d calls and %v; want %d", calls.Load(), err, want)
		}
	}
	if missing := Missing(tasks); len(missing) != 1 || missing[0].Failure() != "no good" {
		t.Errorf("missing: %v", missing)
	}
}

func TestIDFollowsTheInputs(t *testing.T) {
	dir, seen := t.TempDir(), map[string]bool{}
	for _, content := range []string{"1", "22"} {
		if err := os.WriteFile(filepath.Join(dir, "table"), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		for _, description := range []string{"x", "x", "y"} {
			id, err := ID([]string{description}, dir)
			if seen[id] = true; err != nil {
				t.Fatal(err)
			}
		}
	}
	if len(seen) != 4 {
		t.Errorf("got %d ids; want one for each description and content", len(seen))
	}
}
