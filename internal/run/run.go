// Package run is the one life of every run, whatever it learns from: split, fit, evaluate, record.
//
// A kind of data resolves its settings once, and implements [Kind]. [Train] then builds the parts, opens the
// checkpoint, trains with the callbacks and any refit, and has the kind evaluate the result. The kinds are package
// cellrun, for measurements, pixels and attributes, and the packages under knowledge.
package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/escell/escell/internal/run/checkpoint"
	"github.com/escell/escell/sdk"
)

// Kind is what one kind of data brings to a run.
type Kind interface {
	// Split holds out data, and says what is to be trained on the rest.
	Split(ctx context.Context) (Plan, error)
	// Evaluate turns the trained agents into models whose exports are checked, and fills in the kind's record.
	Evaluate(ctx context.Context, fit *Fit) error
}

// Plan is what a kind trains.
type Plan struct {
	// Settings points to all the run's settings, and Parts to some among them.
	Settings any
	Parts    Parts
	// Trial learns from the training data alone, so the validation data can follow and score it. Refit, if set,
	// learns from both, and its agents are kept. [Train] fills in their parts, training, threads and progress.
	Trial sdk.Job
	Refit *sdk.Job
	// Digests returns a digest of each input, under a name for an error, such as "the table". A checkpoint of other
	// inputs is refused.
	Digests func() map[string]string
	// Observe, if set, adds the kind's own figures to what the callbacks are told.
	Observe func(check *Check, point sdk.Point, agents *sdk.Agents) error
}

// DigestsOf returns the Digests of a plan whose job holds all its data, as tables and a matrix of items.
func DigestsOf(job sdk.Job) func() map[string]string {
	return func() map[string]string {
		hash := sha256.New()
		for _, name := range slices.Sorted(maps.Keys(job.World.Tables)) {
			_ = binary.Write(hash, binary.LittleEndian, job.World.Tables[name].Values) // A hash takes any write.
		}
		if items, ok := job.Items.(sdk.Matrix); ok {
			_ = binary.Write(hash, binary.LittleEndian, items.Values)
		}
		return map[string]string{"the data": fmt.Sprintf("%x", hash.Sum(nil))}
	}
}

// Train takes a kind through its run.
func Train(ctx context.Context, kind Kind, o Options) error {
	plan, err := kind.Split(ctx)
	if err != nil {
		return err
	}
	fit := &Fit{options: o}
	if fit.Job, err = plan.Parts.Build(plan.Trial, o); err != nil {
		return err
	}
	fit.checkpoint, err = checkpoint.For(o.Checkpoint, o.Resume, checkpoint.Identity{Job: fit.Job, Settings: plan.Settings, Data: plan.Digests})
	if err != nil {
		return err
	}
	if err = fit.train(ctx, plan); err == nil {
		err = cmp.Or(kind.Evaluate(ctx, fit), context.Cause(ctx))
	} else if ctx.Err() == nil {
		return err
	}
	if err != nil {
		return errors.Join(err, fit.checkpoint.Flush()) // A resume need not repeat a training that has ended.
	}
	return nil
}
