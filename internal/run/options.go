package run

import (
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/metrics"
)

// Options says how a training runs. Nothing here changes its result.
type Options struct {
	// Registry holds the parts that the settings name. Nil means the built-in ones.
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
	// so there is no accuracy among them. Both are empty in a training on triplets.
	Played *metrics.Interaction
	Scores metrics.Scores
	// Figures holds what the parts report with graph.Measured and graph.Watch, as means like the loss.
	// A model that completes triplets adds "mrr", on some validation triplets.
	Figures map[string]float64
}

// SaveOptions changes how a run is saved. The zero value is safe.
type SaveOptions struct {
	// Force allows an earlier run at the same path to be replaced. Files that were added to it are kept, and so is
	// an edited lexicon.csv or to-label.csv, as lexicon.edited.csv or to-label.edited.csv.
	Force bool
	// Add, if set, writes further files into the folder before it appears.
	Add func(dir string) error
}
