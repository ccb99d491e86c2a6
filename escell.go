package escell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/cellrun"
	"github.com/escell/escell/internal/run/checkpoint"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/metrics"
)

// Options says how a training runs. Nothing here changes its result.
type Options struct {
	// Registry holds the parts that the settings name. Nil means [Builtins].
	Registry *sdk.Registry
	// Threads is the most threads to use. 0 means every core.
	Threads int
	// Progress, if set, is called some ten times a second, by one goroutine at a time.
	Progress func(sdk.Progress)
	// Callbacks are called in order at each of the training's checks. One that returns [sdk.ErrStop] ends the
	// training there, which is the one way in which an option changes the result.
	Callbacks []func(Check) error
	// Checkpoint, if set, is the file that keeps the state of an unfinished training. It is written twice a
	// minute, and when the context is cancelled. Remove it once the run is saved.
	Checkpoint string
	// Resume continues from the Checkpoint, if it exists, and ends on the same weights as an unbroken run.
	Resume bool
}

// Check is how a training stands at one of its checks.
type Check struct {
	Step int
	// Loss is the mean over the steps since the check before.
	Loss float64
	// Played is the play on up to 2,000 validation cells, and Scores are its figures. No symbol has a name yet,
	// so there is no accuracy among them.
	Played *metrics.Interaction
	Scores metrics.Scores
	// Figures holds what the parts report with graph.Measured and graph.Watch, as means like the loss.
	Figures map[string]float64
}

// Builtins returns a registry of the built-in senders, receivers and games, to which others can be added.
func Builtins() *sdk.Registry { return run.Builtins() }

// Train learns a language from a table. It holds out test cells, from which the run's figures come, and which
// have no part in the scaling, the training or any choice. The table is only read.
func Train(ctx context.Context, table *cells.Table, s Settings, o Options) (*Run, error) {
	job := sdk.Job{
		World:   sdk.World{Symbols: s.Symbols, Length: s.Length, Attributes: s.World.Attributes},
		Channel: s.Channel, Population: s.Population, Discrete: true, Seed: s.Seed, Threads: o.Threads, Progress: o.Progress,
	}
	partsErr := run.Choose(&job, o.Registry, &s.Game, &s.Sender, &s.Receiver)
	if err := errors.Join(partsErr, s.check(), s.checkFor(table)); err != nil {
		return nil, err
	}
	s.Training, _ = s.Population.Suit(s.Training).Complete() // It has just been checked.
	job.Training = s.Training
	l, err := cellrun.New(cellrun.Plan{
		Table: table, Job: job, TestFraction: s.TestFraction, Refit: s.Refit, FewLabels: s.FewLabels, Replays: s.Replays, Follow: follow(o.Callbacks),
		SplitCells: s.Split == "cells", AsIs: s.AsIs, Balance: s.Balance,
	})
	if err != nil {
		return nil, err
	}
	saved, err := checkpoint.For(o.Checkpoint, o.Resume, checkpoint.Identity{Job: job, Settings: s, Data: l.Digests})
	if err != nil {
		return nil, err
	}
	outcome, err := l.Teach(ctx, saved)
	if err != nil {
		return nil, err
	}
	return newRun(outcome, s, job.Origins()), nil
}

// follow returns the function that calls each callback, or nil if there is none.
func follow(callbacks []func(Check) error) func(sdk.Point, *metrics.Interaction, metrics.Scores) error {
	if len(callbacks) == 0 {
		return nil
	}
	return func(point sdk.Point, played *metrics.Interaction, scores metrics.Scores) (stop error) {
		for _, callback := range callbacks {
			if err := callback(Check{point.Step, point.Loss, played, scores, point.Figures}); errors.Is(err, sdk.ErrStop) {
				stop = err
			} else if err != nil {
				return fmt.Errorf("callback: %w", err)
			}
		}
		return stop
	}
}

// Load reads the sender of a run. Path is the run's folder, or its sender.onnx wherever that has been copied to.
// A folder's model has the names that its lexicon.csv gives the symbols.
func Load(path string) (*Model, error) {
	lexicon := ""
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path, lexicon = filepath.Join(path, runfolder.Sender), filepath.Join(path, runfolder.Lexicon)
	}
	file, err := export.ReadFile(path)
	if err != nil {
		return nil, err
	}
	sender, err := sendermodel.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if lexicon != "" {
		if sender, err = sender.WithLexiconFile(lexicon); err != nil {
			return nil, err
		}
	}
	return newModel(sender), nil
}

// Open reads a whole run folder.
func Open(dir string) (*Run, error) {
	run := new(Run)
	if err := runfolder.ReadRecord(dir, &run.Record); err != nil {
		return nil, err
	}
	var senderErr, receiverErr error
	run.Model, senderErr = Load(dir)
	run.receiver, receiverErr = export.ReadFile(filepath.Join(dir, runfolder.Receiver))
	if err := errors.Join(senderErr, receiverErr); err != nil {
		return nil, err
	}
	if run.Record.Summary != nil {
		run.Record.Summary.Rename(run.sender.Words())
	}
	return run, nil
}
