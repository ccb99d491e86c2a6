// Package cellrun takes a table of cells to a finished pair of agents. It splits the cells, trains, names and explains
// the symbols, checks the exports, and scores the result on cells that had no part in any of that.
package cellrun

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"unsafe"

	"github.com/escell/escell/internal/run/checkpoint"
	"github.com/escell/escell/internal/run/eval"
	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/metrics"
)

// Plan is one training on a table.
type Plan struct {
	Table *cells.Table
	// Job holds the parts and how they train. Of its world, only Symbols, Length and Attributes are set.
	Job sdk.Job
	// These are the settings of the same names.
	TestFraction       float64
	Refit, AsIs        bool
	Balance            float64
	FewLabels, Replays int
	// SplitCells holds out single cells even where there are samples enough to hold out.
	SplitCells bool
	// Follow, if set, is told at each check how the agents play on some validation cells. It may return [sdk.ErrStop].
	Follow func(sdk.Point, *metrics.Interaction, metrics.Scores) error
}

// Lesson is a plan whose cells have been split.
type Lesson struct {
	plan Plan
	// table holds the measured cells of the plan's, corrected for their staining. Measured holds their rows there.
	table     *cells.Table
	measured  []int32
	evaluator eval.Evaluator
	split     cells.Split

	checker     stain.Checker
	corrections map[string]cells.Correction

	fewLabels bool // the agents learn from inferred labels too
}

// New splits a plan's cells.
func New(plan Plan) (*Lesson, error) {
	l := &Lesson{plan: plan}
	if err := l.divide(); err != nil {
		return nil, err
	}
	if plan.Job.World.Attributes > 0 && plan.TestFraction == 0 {
		clear(l.split.Parts) // A world's items are all different, so one that is held out is never learned.
	}
	if p := l.table.Patches; p != nil && len(l.learnable(l.split.Rows(cells.Training))) < 2 {
		return nil, fmt.Errorf("the image is too small to hold out a region from patches of %d pixels; use smaller patches, or a test fraction of 0", p.Size)
	}
	l.weighLabels()
	if err := l.correct(); err != nil {
		return nil, err
	}
	l.evaluator = eval.Evaluator{Table: l.table, Threads: plan.Job.Threads}
	return l, nil
}

// Teach trains the agents through a checkpoint, and returns them with all that is known of them.
func (l *Lesson) Teach(ctx context.Context, saved *checkpoint.File) (*Outcome, error) {
	kept, trial, err := l.fit(ctx, saved)
	if err != nil {
		return nil, err
	}
	outcome, err := l.conclude(ctx, kept, trial)
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, errors.Join(err, saved.Flush()) // A resume need not repeat the training.
	}
	return outcome, nil
}

// jobOn returns the job that learns from the given rows alone.
func (l *Lesson) jobOn(rows []int32) sdk.Job {
	job, rows := l.plan.Job, l.learnable(rows)
	job.Items, job.Rows = l.evaluator.Items(), rows
	world := &job.World
	world.Size, world.Labels, world.Classes = len(rows), l.labelsOf(rows), len(l.table.Classes)
	world.Item.Shape = []int{len(l.table.Features)}
	switch {
	case l.table.Patches != nil:
		patch := l.table.Patches.Patch
		places, each := l.table.Neighbours(rows)
		world.Item.Shape, world.Tables = patch.Shape(len(l.table.Features)), map[string]sdk.Table{sdk.Neighbours: {Width: each, Values: places}}
		// The pixels are scaled as their means are.
		job.Prepare, job.Turn = cells.FitScaling(l.table, rows).OfPatches(patch), true
	case world.Attributes == 0: // Their zeros and ones need no scaling.
		job.Prepare = cells.FitScaling(l.table, rows).Function()
	}
	return job
}

// learnable leaves out of some rows the cells whose patches hold pixels of a test cell's.
func (l *Lesson) learnable(rows []int32) []int32 {
	if l.table.Patches == nil {
		return rows
	}
	return l.table.Apart(rows, l.split.Rows(cells.Test))
}

// Digests identifies the table, for a checkpoint.
func (l *Lesson) Digests() map[string]string {
	t, hash := l.plan.Table, sha256.New()
	fmt.Fprintf(hash, "%q %q", t.Features, t.Classes)
	for _, data := range [][]byte{bytesOf(t.Values), bytesOf(t.Labels), bytesOf(t.Groups)} {
		hash.Write(data)
	}
	digests := map[string]string{"the table": fmt.Sprintf("%x", hash.Sum(nil))}
	if l.table.Groups != nil || l.table != t {
		// The samples decide the split and the corrections.
		digests[checkpoint.Samples] = fmt.Sprintf("%x", sha256.Sum256(bytesOf(t.Samples)))
	}
	return digests
}

func bytesOf[T float32 | int32](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}
