package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk"
)

// trial is the checking of one part.
type trial struct {
	entry sdk.Entry
	arena arena
}

// arena is a simulated world with a cast.
type arena interface {
	// job returns a training on the whole world.
	job() (sdk.Job, error)
	// learn trains a run, and says how it does on held-out items and whether that is clearly above chance.
	learn(ctx context.Context, steps int) (figure string, learned bool, err error)
	// reopen saves that run to a folder, and compares what it reads back with the original.
	reopen(ctx context.Context, folder string) (string, error)
}

// cast names the parts that play.
type cast struct {
	registry               *sdk.Registry
	game, sender, receiver string
}

// shapes finds the first arena in which the part can take a step, and prefers one in which all of it learns.
func (t *trial) shapes(ctx context.Context) (string, error) {
	registry, entry := escell.Builtins(), t.entry
	entry.Name += " (on trial)" // It may be a built-in part itself.
	if err := registry.Add(entry); err != nil {
		return "", err
	}
	table := simulate.Cohort(1)
	cells := func(length int) func(cast) arena {
		return func(c cast) arena { return &cellArena{cast: c, table: table, length: length} }
	}
	var first error
	var fitting arena
	var fit string
	// The first game teaches the sender only through the receiver, so it shows a gradient that the receiver blocks.
	for i, setup := range []struct {
		game, sender, receiver string
		arena                  func(cast) arena
	}{
		{"discrimination", "dense", "dot", cells(0)},
		{"discrimination", "gru", "gru", cells(3)},
		{"reconstruction", "dense", "dense", cells(0)},
		{"families", "dense", "dot", cells(0)},
		{"discrimination", "conv", "conv", func(c cast) arena { return &cellArena{cast: c, table: patchesOf(table)} }},
		{"completion", "complex", "product", newTripletArena},
	} {
		// A part that is made for sequences may play single symbols with some of its weights idle, so the second
		// arena is worth a try after the first has fitted. A later one could hide a fault.
		if fitting != nil && i > 1 {
			break
		}
		c := cast{registry, setup.game, setup.sender, setup.receiver}
		role := map[sdk.Kind]*string{sdk.KindGame: &c.game, sdk.KindSender: &c.sender, sdk.KindReceiver: &c.receiver}[entry.Kind]
		if role == nil {
			return "", fmt.Errorf("the kind %q is not sender, receiver or game", entry.Kind)
		}
		*role = entry.Name
		t.arena = setup.arena(c)
		if _, err := t.train(ctx, 1, nil); err != nil {
			first = cmp.Or(first, err)
			continue
		}
		*role = t.entry.Name
		detail := fmt.Sprintf("fit, in the game %s with the sender %s and the receiver %s", c.game, c.sender, c.receiver)
		if _, err := t.gradients(ctx); err == nil {
			return detail, nil
		}
		if fitting == nil {
			fitting, fit = t.arena, detail
		}
	}
	if t.arena = fitting; fitting == nil {
		return "", first
	}
	return fit, nil
}

// train runs a few steps and returns the last state. Adjust, if set, changes the job first.
func (t *trial) train(ctx context.Context, steps int, adjust func(*sdk.Job)) (*sdk.State, error) {
	job, err := t.arena.job()
	if err != nil {
		return nil, err
	}
	job.Training, job.Seed, job.Threads = sdk.Training{Steps: steps, Rate: 0.01, Checks: 2}, 1, 1
	if adjust != nil {
		adjust(&job)
	}
	result, err := sdk.Train(ctx, job)
	if err != nil {
		return nil, err
	}
	return result.State, nil
}

const fewSteps = 10

// gradients reads Adam's memory, whose variance stays zero for a weight that has never had a gradient.
func (t *trial) gradients(ctx context.Context) (string, error) {
	state, err := t.train(ctx, fewSteps, nil)
	if err != nil {
		return "", err
	}
	var stuck []string
	reached := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(state.Weights)) {
		owner, _, _ := strings.Cut(name, "/")
		switch w := state.Weights[name]; {
		case len(w.Variance) == 0: // It is a state, which is not learned.
		case slices.Max(w.Variance) > 0:
			reached[owner] += len(w.Values)
		case owner == string(t.entry.Kind):
			stuck = append(stuck, name)
		}
	}
	const advice = "look for an ArgMax, a Cast or a StopGradient on the way, or for weights that all start at zero"
	switch {
	case stuck != nil:
		return "", fmt.Errorf("no gradient reaches the weights %q; %s", stuck, advice)
	case t.entry.Kind == sdk.KindGame && reached["receiver"]+reached["shared"] == 0:
		return "", errors.New("no gradient reaches the receiver; the loss must use its scores")
	case reached["sender"]+reached["shared"] == 0:
		return "", fmt.Errorf("no gradient reaches the sender; %s", advice)
	case t.entry.Kind == sdk.KindGame:
		return "reach both agents", nil
	}
	return fmt.Sprintf("reach its %d weights", reached[string(t.entry.Kind)]+reached["shared"]), nil
}

func (t *trial) seeding(ctx context.Context) (string, error) {
	var halfway *sdk.State
	first, err := t.train(ctx, fewSteps, func(job *sdk.Job) {
		job.SaveEvery, job.Save = 1, func(state *sdk.State) error {
			if state.Step <= fewSteps/2 {
				halfway = state
			}
			return nil
		}
	})
	if err != nil {
		return "", err
	}
	for _, from := range []*sdk.State{nil, halfway} {
		again, err := t.train(ctx, fewSteps, func(job *sdk.Job) { job.Resume = from })
		if err != nil {
			return "", err
		}
		if !reflect.DeepEqual(first.Weights, again.Weights) {
			return "", errors.New("one seed gave two results; take all randomness from the graph's weights and noise, or from the deal's seed, and do not range over a map")
		}
	}
	if t.entry.Kind == sdk.KindGame {
		if err := t.redraw(ctx); err != nil {
			return "", err
		}
	}
	return "repeats exactly, also when resumed", nil
}

// redraw has the game draw each deal twice. A generator that is seeded once passes the other checks, but draws
// other episodes after a resume.
func (t *trial) redraw(ctx context.Context) error {
	_, err := t.train(ctx, fewSteps, func(job *sdk.Job) { job.Game = drawnTwice{job.Game} })
	return err
}

type drawnTwice struct{ sdk.Game }

func (g drawnTwice) Rules(world sdk.World) (sdk.Rules, error) {
	rules, err := g.Game.Rules(world)
	draw := rules.Draw
	rules.Draw = func(deal sdk.Deal) error {
		twin := deal
		twin.Rows = map[string][]int32{}
		for name, rows := range deal.Rows {
			twin.Rows[name] = slices.Clone(rows)
		}
		if err := errors.Join(draw(deal), draw(twin)); err != nil || maps.EqualFunc(deal.Rows, twin.Rows, slices.Equal) {
			return err
		}
		return errors.New("one deal gave two sets of episodes; draw from the deal's seed alone, and keep no state between deals")
	}
	return rules, err
}

// learning gives a part that is slow to learn a second, longer training.
func (t *trial) learning(ctx context.Context) (figure string, err error) {
	for _, steps := range []int{300, 3000} {
		var learned bool
		if figure, learned, err = t.arena.learn(ctx, steps); err != nil {
			return "", err
		}
		if figure = fmt.Sprintf("%s, after %d steps", figure, steps); learned {
			return figure, nil
		}
	}
	return "", errors.New("it did not learn: " + figure)
}

func (t *trial) exports(ctx context.Context) (string, error) {
	scratch, err := os.MkdirTemp("", "escell-conformance")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // Nothing depends on it.
	return t.arena.reopen(ctx, filepath.Join(scratch, "run"))
}
