package sdk

import (
	"context"
	"errors"
	"fmt"

	"github.com/escell/escell/internal/engine"
)

// diagnose returns the error for a training that met a NaN or an infinity, with the op at which it arose.
//
// Checking every gradient would slow every step, so a bad one is noticed only once it has reached the weights.
// Training repeats exactly, so it is then run again with that check, from the last state that was saved.
func (t *trainer) diagnose(ctx context.Context) error {
	failed := t
	if t.learner.Diverged() {
		job := *t.job
		job.Resume = t.saved
		if again, err := newTrainer(&job); err == nil {
			defer again.close()
			again.learner.Strict = true
			for err == nil && ctx.Err() == nil && again.state.Step <= t.state.Step {
				err = again.step()
			}
			if errors.Is(err, engine.ErrNotFinite) {
				failed = again
			}
		}
	}
	cause := failed.learner.Diagnose()
	if cause == nil {
		cause = errors.New("the weights grew past all bounds")
	}
	return fmt.Errorf("step %d: %w: %w; keep a Log, Sqrt or Div away from zero, or lower training.rate from %g, or set training.clip",
		failed.state.Step+1, engine.ErrNotFinite, cause, t.training.Rate)
}
