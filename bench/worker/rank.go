package main

import (
	"context"
	"errors"

	"github.com/escell/escell/knowledge"
)

// prepareRank readies the filtered ranking of every entity, as subject and as object, for some of a run's own
// triplets. The shape is entities, triplets and calls.
func prepareRank(r request) (work, error) {
	run, err := knowledge.Open(r.Run)
	if err != nil {
		return nil, err
	}
	run = run.WithThreads(r.Threads)
	asked := run.Training.With(run.Training.Rows[1:][:r.Shape[1]])
	return func() (lap, error) {
		since := stopwatch()
		var scores knowledge.Scores
		for call := 0; call < r.Shape[2] && err == nil; call++ {
			scores, err = run.Evaluate(context.Background(), asked)
		}
		took := since()
		return took, errors.Join(err, writeNumbers(r.Out, scores.MRRBySlot["object"]))
	}, nil
}
