package cellrun

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/run/checkpoint"
	"github.com/escell/escell/internal/run/eval"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/metrics"
)

// A check during training plays on at most this many cells, with this many candidates in all its rounds.
const cellsInCheck, candidatesInCheck = 2000, 4000

// fit trains the agents that are kept. The trial is those that learned from the training cells alone, so that the
// validation cells can follow and score them. Without a refit the two are the same.
func (l *Lesson) fit(ctx context.Context, saved *checkpoint.File) (kept, trial *sdk.Result, err error) {
	job, watched := l.jobOn(l.split.Rows(cells.Training)), cells.Thin(l.split.Rows(cells.Validation), cellsInCheck)
	refit := len(watched) > 0 && l.plan.Refit && job.Training.Patience == 0
	if len(watched) > 0 {
		job.Validate = func(agents *sdk.Agents) (float64, error) { return l.validate(agents, watched) }
	} else {
		watched = cells.Thin(l.split.Rows(cells.Training), cellsInCheck)
	}
	if l.plan.Follow != nil {
		job.Callbacks = append(job.Callbacks, func(point sdk.Point, agents *sdk.Agents) error {
			err := l.follow(point, agents, watched)
			if refit && errors.Is(err, sdk.ErrStop) {
				return errors.New("a callback cannot stop a training that refits; set refit to false")
			}
			return err
		})
	}
	if refit {
		return l.refit(ctx, saved, job)
	}
	kept, err = saved.Train(ctx, "training", job)
	return kept, kept, err
}

// refit trains twice, side by side where there are threads for it. The agents that are kept learn from the
// validation cells too: a rare class has no cell to spare.
func (l *Lesson) refit(ctx context.Context, saved *checkpoint.File, first sdk.Job) (kept, trial *sdk.Result, err error) {
	final, threads := l.jobOn(l.split.Rows(cells.Training, cells.Validation)), cores.Count(first.Threads)
	first.Threads, final.Threads = max(threads/2, 1), threads-threads/2
	if first.Progress != nil {
		first.Progress, final.Progress = joinProgress(first.Progress)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(threads)
	group.Go(func() (err error) {
		trial, err = saved.Train(ctx, "training", first)
		return err
	})
	group.Go(func() (err error) {
		if err = context.Cause(ctx); err == nil {
			kept, err = saved.Train(ctx, "refit", final)
		}
		return err
	})
	err = group.Wait()
	return kept, trial, err
}

// joinProgress returns a callback for each of the two trainings. Show hears of their mean, and of the trial's checks.
func joinProgress(show func(sdk.Progress)) (trial, final func(sdk.Progress)) {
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

// glance plays briefly on one thread, as a check must not take the cores from a training beside it.
func (l *Lesson) glance(agents *sdk.Agents, rows []int32) (*metrics.Interaction, error) {
	return eval.Evaluator{Table: l.table, Threads: 1}.Play(agents.Sender, agents.Receiver, rows, candidatesInCheck)
}

// validate returns the agents' identification, or else their reconstruction or balanced accuracy.
func (l *Lesson) validate(agents *sdk.Agents, rows []int32) (float64, error) {
	played, err := l.glance(agents, rows)
	if err != nil {
		return 0, err
	}
	if agents.Spec.Classifies {
		answers, err := answersOf(agents)
		if err != nil {
			return 0, err
		}
		for _, symbol := range played.Symbols {
			played.Named = append(played.Named, answers[symbol])
		}
		return metrics.BalancedAccuracy(played).Value, nil
	}
	if whole, _ := metrics.Reconstruction(played, l.plan.Job.World.Attributes); whole != nil {
		return *whole, nil
	}
	if played.Hits == nil && l.plan.Job.Training.Patience > 0 && agents.Spec.Outputs > 0 {
		return 0, errors.New("training.patience needs a validation score, and only the game knows what this receiver's outputs mean; leave it out")
	}
	return metrics.Identification(played).Value, nil
}

func (l *Lesson) follow(point sdk.Point, agents *sdk.Agents, rows []int32) error {
	played, err := l.glance(agents, rows)
	if err != nil {
		return err
	}
	scores, err := l.score(played, rows)
	if err != nil {
		return err
	}
	return l.plan.Follow(point, played, scores)
}
