package workflow

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/workflow/internal/sweep"
)

// Sweep is a grid or a random search over settings and seeds, as a TOML file describes it.
type Sweep struct {
	File string
	// Out is the folder for the trials and the results. Force replaces files there that no sweep wrote.
	Out   string
	Force bool
	// Flags are given to every trial.
	Flags   []string
	Threads int
	// Parts returns the parts that the file may name, and a function to call once they have been checked.
	Parts func() (registry *sdk.Registry, release func(), err error)
}

// Sweep trains every point with every seed, writes the results, and returns the ranking as text.
// That is empty while jobs still run on a cluster.
func (b Batch) Sweep(ctx context.Context, s Sweep) (ranking string, err error) {
	plan, err := sweep.Read(s.File)
	if err != nil {
		return "", err
	}
	if err := plan.CheckFolder(s.Out, s.File, s.Force); err != nil {
		return "", err
	}
	registry, release, err := s.Parts()
	if err != nil {
		return "", err
	}
	tasks, err := plan.Trials(s.Out, s.Flags, registry)
	release() // Each trial starts its own plugins.
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.File, err)
	}
	if ended, err := b.run(ctx, filepath.Join(s.Out, "slurm"), tasks, s.Threads); !ended {
		return "", err
	}
	results, err := plan.Collect(tasks)
	if err != nil {
		return "", err
	}
	b.noteFailures(results.Failed)
	if err := results.Write(s.Out, filepath.Base(s.File)); err != nil {
		return "", err
	}
	return results.Summary(s.Out), nil
}
