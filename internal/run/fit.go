package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/run/checkpoint"
	"github.com/escell/escell/sdk"
)

// Fit holds the trained agents of a run.
type Fit struct {
	// Trial and Kept are the results of the plan's two jobs. Without a refit they are the same.
	Trial, Kept *sdk.Result
	// TrialTime is how long the trial trained.
	TrialTime time.Duration
	// Job is the trial's, with its parts.
	Job sdk.Job

	options    Options
	checkpoint *checkpoint.File
}

// Refitted reports whether the agents that are kept learned from the validation data too.
func (f *Fit) Refitted() bool { return f.Kept != f.Trial }

// WithParts gives another job the run's parts, training and threads.
func (f *Fit) WithParts(job sdk.Job) sdk.Job {
	job.Game, job.Sender, job.Receiver = f.Job.Game, f.Job.Sender, f.Job.Receiver
	job.Training, job.Threads = f.Job.Training, f.Job.Threads
	return job
}

// Baseline trains a further job for comparison, with parts of its own. The checkpoint keeps it under its name.
func (f *Fit) Baseline(ctx context.Context, name string, parts Parts, job sdk.Job) (*sdk.Result, error) {
	job, err := parts.Build(job, f.options)
	if err != nil {
		return nil, err
	}
	return f.checkpoint.Train(ctx, name, job)
}

// train runs the trial and any refit, side by side where there are threads for it.
func (f *Fit) train(ctx context.Context, plan Plan) error {
	trial := f.Job
	if len(f.options.Callbacks) > 0 {
		trial.Callbacks = append(trial.Callbacks, f.callback(plan))
	}
	trainTrial := func(ctx context.Context) (err error) {
		started := time.Now()
		f.Trial, err = f.checkpoint.Train(ctx, "training", trial)
		f.TrialTime = time.Since(started)
		return err
	}
	if plan.Refit == nil {
		err := trainTrial(ctx)
		f.Kept = f.Trial
		return err
	}
	refit, threads := f.WithParts(*plan.Refit), cores.Count(trial.Threads)
	trial.Threads, refit.Threads = max(threads/2, 1), threads-threads/2
	if trial.Progress != nil {
		trial.Progress, refit.Progress = joinProgress(trial.Progress)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(threads)
	group.Go(func() error { return trainTrial(ctx) })
	group.Go(func() (err error) {
		if err = context.Cause(ctx); err == nil {
			f.Kept, err = f.checkpoint.Train(ctx, "refit", refit)
		}
		return err
	})
	return group.Wait()
}

// callback returns the trainer's callback that calls those of the options.
func (f *Fit) callback(plan Plan) func(sdk.Point, *sdk.Agents) error {
	return func(point sdk.Point, agents *sdk.Agents) (stop error) {
		check := Check{Step: point.Step, Loss: point.Loss, Figures: point.Figures}
		if plan.Observe != nil {
			if err := plan.Observe(&check, point, agents); err != nil {
				return err
			}
		}
		for _, callback := range f.options.Callbacks {
			if err := callback(check); errors.Is(err, sdk.ErrStop) {
				stop = err
			} else if err != nil {
				return fmt.Errorf("callback: %w", err)
			}
		}
		if stop != nil && plan.Refit != nil {
			return errors.New("a callback cannot stop a training that refits; set refit to false")
		}
		return stop
	}
}

// joinProgress returns a callback for each of the two trainings. Show hears of their mean, and of the trial's checks.
func joinProgress(show func(sdk.Progress)) (trial, refit func(sdk.Progress)) {
	var mu sync.Mutex
	var latest [2]sdk.Progress
	follow := func(i int) func(sdk.Progress) {
		return func(p sdk.Progress) {
			mu.Lock()
			defer mu.Unlock()
			latest[i] = p
			other := latest[1-i]
			p.Step, p.Steps = (p.Step+other.Step)/2, (p.Steps+cmp.Or(other.Steps, p.Steps))/2
			if i > 0 {
				p.Point = nil
			}
			show(p)
		}
	}
	return follow(0), follow(1)
}
