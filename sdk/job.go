package sdk

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/escell/escell/sdk/graph"
)

// Job is one training.
type Job struct {
	World World
	// Items holds the raw items. It may be nil for a game that draws only indices.
	Items Source
	// Rows, if not nil, holds the source's row for each of the world's. It leaves out the held-out items.
	Rows []int32
	// Prepare, if set, scales raw items. It runs in training and becomes part of the trained agents.
	// It has one input and one output, and must accept any leading axes.
	Prepare graph.Function
	// Turn flips and rotates each item that a step is fed, as the seed and the step decide. It is for square patches.
	Turn bool

	Game     Game
	Sender   Sender
	Receiver Receiver
	Channel  Channel
	Training Training
	// Population says how many agents play, and when they are replaced.
	Population Population
	// Discrete rounds a continuous message to one of Spec.Symbols symbols after training, by k-means.
	Discrete bool

	// Seed decides the first weights, the episodes and the noise. Threads, where 0 means every core, decides
	// only the speed.
	Seed    uint64
	Threads int

	// The functions below may be nil. They are called on the goroutine that called Train.

	// Validate scores the agents at each check. Higher is better.
	Validate func(*Agents) (float64, error)
	// Progress is called at each check, and some ten times a second between them.
	Progress func(Progress)
	// Callbacks are called in order at each check, with the agents as they stand. One that returns [ErrStop]
	// ends the training there, and any other error fails it.
	Callbacks []func(Point, *Agents) error
	// Save is given the state every SaveEvery (0 means 30 seconds), and when training is cut short.
	Save      func(*State) error
	SaveEvery time.Duration
	// Resume continues from a state that the same job saved.
	Resume *State
}

// ErrStop is returned by a callback to end a training early, with success.
var ErrStop = errors.New("stop training")

// Progress tells how far a training has come.
type Progress struct {
	Step, Steps int
	// Loss is that of the latest step.
	Loss float64
	// Point is set at a check.
	Point *Point
	// Figures holds the parts' own figures in the latest step. See [Point].
	Figures map[string]float64
}

// Result is a finished training.
type Result struct {
	*Agents
	// Members holds every agent of a population, in pairs. Where one role has fewer, those come round again.
	Members []*Agents
	// State is the last one. Resuming from it runs no further step. The agents share its weights, so do not change them.
	State *State
}

func (job *Job) check() error {
	w := job.World
	outside := func(limit int, least int32) func(int32) bool {
		return func(i int32) bool { return i < least || int(i) >= limit }
	}
	if err := errors.Join(job.Channel.Check(w.Length), job.Population.Check(), w.checkPlaces()); err != nil {
		return err
	}
	switch {
	case w.Length < 0 || w.Length > MaxLength:
		return fmt.Errorf("length is %d and must be from 1 to %d", w.Length, MaxLength)
	case job.Game == nil || job.Sender == nil || job.Receiver == nil:
		return errors.New("a job needs a game, a sender and a receiver")
	case w.Size < 0 || w.Classes < 0 || w.Symbols < 0:
		return errors.New("the numbers of items, classes and symbols cannot be negative")
	case w.Labels != nil && len(w.Labels) != w.Size, job.Rows != nil && len(job.Rows) != w.Size:
		return fmt.Errorf("the world has %d items, with %d labels and %d rows", w.Size, len(w.Labels), len(job.Rows))
	case slices.ContainsFunc(w.Labels, outside(w.Classes, -1)):
		return fmt.Errorf("a label is not -1 or one of the %d classes", w.Classes)
	case job.Items == nil:
		return nil
	case job.Rows == nil && job.Items.Len() < w.Size, slices.ContainsFunc(job.Rows, outside(job.Items.Len(), 0)):
		return fmt.Errorf("the world has rows beyond the %d of its source", job.Items.Len())
	}
	return w.Item.input("items", graph.N).Err()
}
