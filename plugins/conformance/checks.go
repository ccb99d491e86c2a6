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
	"github.com/escell/escell/games"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk"
)

// checker checks one part.
type checker struct {
	entry sdk.Entry
	games []sdk.Entry // if there are any, the only ones to play
	world world
}

// world is simulated data with the parts that play on it.
type world interface {
	// job returns a training on the whole world.
	job() (sdk.Job, error)
	// learn trains a run, and says how it does and whether that is clearly above chance.
	learn(ctx context.Context, steps int) (figure string, learned bool, err error)
	// reopen saves that run to a folder, and compares what it reads back with the original.
	reopen(ctx context.Context, folder string) (string, error)
}

// parts names the parts that play.
type parts struct {
	registry               *sdk.Registry
	game, sender, receiver string
}

// setup is one way to try a part, which takes the place of the built-in one of its kind.
type setup struct {
	game, sender, receiver string
	world                  func(parts) world
}

// informed names the discrimination game in which the sender sees the distractors as its context.
const informed = "informed discrimination"

// setups lists them in the order in which they are tried. The first teaches the sender only through the receiver,
// so it shows a gradient that the receiver blocks.
func (c *checker) setups() []setup {
	table := simulate.Cohort(1)
	cells := func(length int) func(parts) world {
		return func(p parts) world { return &cellWorld{parts: p, table: table, length: length} }
	}
	attributes := func(w escell.World, length int) func(parts) world {
		return func(p parts) world {
			items, _ := w.Table() // The world is within the limits.
			return &cellWorld{parts: p, table: items, length: length, attributes: w}
		}
	}
	all := []setup{
		{"discrimination", "dense", "dot", cells(0)},
		{"discrimination", "gru", "gru", cells(3)},
		{informed, "dense", "dot", cells(0)},
		{"reconstruction", "dense", "dense", cells(0)},
		{"families", "dense", "dot", cells(0)},
		{"discrimination", "conv", "conv", func(p parts) world { return &cellWorld{parts: p, table: patchesOf(table)} }},
		{"discrimination", "dense", "dot", func(p parts) world { return &cellWorld{parts: p, table: table, neighbours: 2} }},
		{"completion", "complex", "product", newTripletWorld},
		{"reconstruction", "dense", "dense", attributes(escell.World{Attributes: 8, Values: 2}, 0)},
		{"reconstruction", "gru", "gru", attributes(escell.World{Attributes: 1, Values: 20}, 3)},
	}
	if len(c.games) == 0 || c.entry.Kind == sdk.KindGame {
		return all
	}
	var chosen []setup
	for _, game := range c.games {
		for _, s := range all {
			s.game = game.Name
			chosen = append(chosen, s)
		}
	}
	return chosen
}

// registry returns the built-in parts, the games to play, and the part itself under the given name.
func (c *checker) registry(name string) (*sdk.Registry, error) {
	registry, entry := escell.Builtins(), c.entry
	entry.Name = name
	for _, game := range c.games {
		if _, err := registry.Find(sdk.KindGame, game.Name); err != nil {
			if err := registry.Add(game); err != nil {
				return nil, err
			}
		}
	}
	return registry, registry.Add(entry, sdk.GameEntry(informed, "", games.Discrimination{Batch: 32, Informed: true, Alone: 0.5}))
}

// shapes finds the first setup in which the part can take a step, and prefers one in which all of it learns.
func (c *checker) shapes(ctx context.Context) (string, error) {
	name := c.entry.Name + " (being checked)" // It may be a built-in part itself.
	registry, err := c.registry(name)
	if err != nil {
		return "", err
	}
	var first error
	var fitting world
	var fit string
	for i, s := range c.setups() {
		// A part that is made for sequences, or for context, may play the first setup with some of its weights idle.
		// So those two are worth a try after it has fitted. A later one could hide a fault.
		if fitting != nil && i > 2 {
			break
		}
		p := parts{registry, s.game, s.sender, s.receiver}
		role := map[sdk.Kind]*string{sdk.KindGame: &p.game, sdk.KindSender: &p.sender, sdk.KindReceiver: &p.receiver}[c.entry.Kind]
		if role == nil {
			return "", fmt.Errorf("the kind %q is not sender, receiver or game", c.entry.Kind)
		}
		*role = name
		c.world = s.world(p)
		if _, err := c.train(ctx, 1, nil); err != nil {
			first = cmp.Or(first, err)
			continue
		}
		*role = c.entry.Name
		detail := fmt.Sprintf("fit, in the game %s with the sender %s and the receiver %s", p.game, p.sender, p.receiver)
		if _, err := c.gradients(ctx); err == nil {
			return detail, nil
		}
		if fitting == nil {
			fitting, fit = c.world, detail
		}
	}
	if c.world = fitting; fitting == nil {
		return "", first
	}
	return fit, nil
}

// train runs a few steps and returns the last state. Adjust, if set, changes the job first.
func (c *checker) train(ctx context.Context, steps int, adjust func(*sdk.Job)) (*sdk.State, error) {
	job, err := c.world.job()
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
func (c *checker) gradients(ctx context.Context) (string, error) {
	state, err := c.train(ctx, fewSteps, nil)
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
		case owner == string(c.entry.Kind):
			stuck = append(stuck, name)
		}
	}
	const advice = "look for an ArgMax, a Cast or a StopGradient on the way, or for weights that all start at zero"
	switch {
	case stuck != nil:
		return "", fmt.Errorf("no gradient reaches the weights %q; %s", stuck, advice)
	case c.entry.Kind == sdk.KindGame && reached["receiver"]+reached["shared"] == 0:
		return "", errors.New("no gradient reaches the receiver; the loss must use its scores")
	case reached["sender"]+reached["shared"] == 0:
		return "", fmt.Errorf("no gradient reaches the sender; %s", advice)
	case c.entry.Kind == sdk.KindGame:
		return "reach both agents", nil
	}
	return fmt.Sprintf("reach its %d weights", reached[string(c.entry.Kind)]+reached["shared"]), nil
}

func (c *checker) seeding(ctx context.Context) (string, error) {
	var halfway *sdk.State
	first, err := c.train(ctx, fewSteps, func(job *sdk.Job) {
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
		again, err := c.train(ctx, fewSteps, func(job *sdk.Job) { job.Resume = from })
		if err != nil {
			return "", err
		}
		if !reflect.DeepEqual(first.Weights, again.Weights) {
			return "", errors.New("one seed gave two results; take all randomness from the graph's weights and noise, or from the deal's seed, and do not range over a map")
		}
	}
	if c.entry.Kind == sdk.KindGame {
		if err := c.redraw(ctx); err != nil {
			return "", err
		}
	}
	return "repeats exactly, also when resumed", nil
}

// redraw has the game draw each deal twice. A generator that is seeded once passes the other checks, but draws
// other episodes after a resume.
func (c *checker) redraw(ctx context.Context) error {
	_, err := c.train(ctx, fewSteps, func(job *sdk.Job) { job.Game = drawnTwice{job.Game} })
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
func (c *checker) learning(ctx context.Context) (figure string, err error) {
	for _, steps := range []int{300, 3000} {
		var learned bool
		if figure, learned, err = c.world.learn(ctx, steps); err != nil {
			return "", err
		}
		if figure = fmt.Sprintf("%s, after %d steps", figure, steps); learned {
			return figure, nil
		}
	}
	return "", errors.New("it did not learn: " + figure)
}

func (c *checker) exports(ctx context.Context) (string, error) {
	scratch, err := os.MkdirTemp("", "escell-conformance")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // Nothing depends on it.
	return c.world.reopen(ctx, filepath.Join(scratch, "run"))
}
