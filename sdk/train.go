package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// These keep the streams of randomness that come from one seed apart.
const (
	seedEpisodes = 0x65706973 << 32
	seedNoise    = 0x6e6f6973 << 32
	seedPairs    = 0x70616972 << 32
	seedRenewal  = 0x72656e65 << 32
)

// Train plays the game and returns the trained agents. A cancelled context stops it within a step,
// after a last call to job.Save.
func Train(ctx context.Context, job Job) (*Result, error) {
	result, err := train(ctx, job)
	if ctx.Err() == nil {
		err = job.attribute(err)
	}
	return result, err
}

func train(ctx context.Context, job Job) (*Result, error) {
	t, err := newTrainer(&job)
	if err != nil {
		return nil, err
	}
	defer t.close()
	if err := t.run(ctx); err != nil {
		if errors.Is(err, engine.ErrNotFinite) {
			return nil, t.diagnose(ctx)
		}
		if job.Save != nil && t.state.Step > 0 {
			err = errors.Join(err, job.Save(t.snapshot()))
		}
		return nil, err
	}
	weights := t.state.Best
	if weights == nil {
		weights = t.values()
	}
	agents, err := t.freeze(weights)
	if err != nil {
		return nil, err
	}
	result := &Result{Agents: agents, State: t.current()}
	for _, pair := range t.population.pairs() {
		if agents, err = t.freeze(pair); err != nil {
			return nil, err
		}
		result.Members = append(result.Members, agents)
	}
	return result, nil
}

// DescribeLoss returns the number that a job's training lowers, with the agents and the channel in their places.
// Its inputs are those that the game asked its [World] for.
func DescribeLoss(job Job) (graph.Value, error) {
	t, err := newTrainer(&job)
	if err != nil {
		return graph.Value{}, err
	}
	defer t.close()
	m, _ := t.linker().model(t.rules.Loss)
	return value(m.Outputs[0]), nil
}

type trainer struct {
	job        *Job
	rules      Rules
	agents     map[string]*ops.Function
	training   Training
	total      int
	learner    *engine.Learner
	population *population
	sampler    *sampler
	state      State  // without the weights, which the learner holds
	saved      *State // the last that was saved or resumed from
	figures    []figure
	latest     map[string]float64 // the figures of the last step
}

func newTrainer(job *Job) (*trainer, error) {
	t := &trainer{job: job, saved: job.Resume}
	var err error
	if t.training, err = job.Population.Suit(job.Training).Complete(); err != nil {
		return nil, err
	}
	if err := job.check(); err != nil {
		return nil, err
	}
	if job.World.Examples, err = job.examples(); err != nil {
		return nil, err
	}
	if t.rules, err = rulesOf(job); err != nil {
		return nil, err
	}
	t.total = cmp.Or(t.training.Steps, max(t.rules.Steps, 0), 1000)
	sender, senderErr := DescribeSender(job.Sender, t.rules.Spec)
	receiver, receiverErr := DescribeReceiver(job.Receiver, t.rules.Spec)
	if err := errors.Join(senderErr, receiverErr); err != nil {
		return nil, err
	}
	t.agents = map[string]*ops.Function{"sender": ops.FunctionOf(sender), "receiver": ops.FunctionOf(receiver)}

	fed, l := job.scaledAhead(), t.linker()
	l.prepare = fed.Prepare
	model, inputs := l.model(t.rules.Loss)
	model.Tape, t.figures = t.training.Machine == "gorgonia", l.figures
	if t.learner, err = model.Learner(t.training.optimizer(), job.Seed, cores.Count(job.Threads)); err != nil {
		return nil, err
	}
	for _, w := range t.learner.Weights {
		w.RateFactor = t.training.rateFactor(w.Param.Name)
	}
	if t.population, err = newPopulation(job.Population, t.learner.Weights, job.Seed, t.total); err != nil {
		return nil, err
	}
	if t.sampler, err = newSampler(fed, t.rules, inputs, t.learner.Inputs, t.total); err != nil {
		return nil, fmt.Errorf("game: %w", err)
	}
	// Agents that cannot be exported should fail now, not after the training.
	if _, err := t.freeze(t.values()); err != nil {
		return nil, err
	}
	if err := t.checkIndependence(); err != nil {
		return nil, err
	}
	if job.Resume != nil {
		return t, t.restore(job.Resume)
	}
	return t, nil
}

func rulesOf(job *Job) (rules Rules, err error) {
	defer blame("game", &err)
	if rules, err = job.Game.Rules(job.World); err != nil {
		return rules, err
	}
	rules.Spec.Examples = job.World.Examples
	switch spec := rules.Spec; {
	case rules.Draw == nil:
		return rules, errors.New("its rules have no Draw")
	case job.World.Length > 1 && spec.Length != job.World.Length:
		return rules, errors.New("it plays single symbols only; for sequences choose another, such as discrimination or reconstruction")
	case spec.Length < 0 || spec.Length > MaxLength || spec.Length > 1 && spec.Families > 0:
		return rules, fmt.Errorf("a message has from 1 to %d symbols, and only one where they come in families", MaxLength)
	case spec.Classifies && (spec.Outputs != job.World.Classes || spec.Outputs == 0 || spec.Length > 1):
		return rules, errors.New("a receiver that classifies hears one symbol, and has an output for each class")
	case len(spec.ReceiverInput.Shape) > 0 && (spec.Outputs == 0 || spec.Classifies):
		return rules, errors.New("a receiver with an input of its own needs Outputs, and cannot classify: a symbol alone would name no class")
	case spec.Families < 0 || spec.Families > 0 && (spec.Families != job.World.Classes || spec.Symbols%spec.Families != 0):
		return rules, fmt.Errorf("%d symbols in %d families do not give each of %d classes an equal family", spec.Symbols, spec.Families, job.World.Classes)
	}
	return rules, rules.Loss.Err()
}

func (t *trainer) linker() *linker {
	return &linker{agents: t.agents, channel: t.job.Channel, length: t.rules.Spec.Length, prepare: t.job.Prepare}
}

func (t *trainer) close() {
	t.sampler.wait()
	_ = t.learner.Close() // It cannot fail.
}

func (t *trainer) run(ctx context.Context) error {
	const reportEvery = 100 * time.Millisecond
	job, s := t.job, &t.state
	start, saveEvery := time.Now(), cmp.Or(job.SaveEvery, 30*time.Second)
	var reported, saved time.Duration
	for stopped := t.stalled(); s.Step < t.total && !stopped; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := t.step(); err != nil {
			return err
		}
		var point *Point
		if checks := t.training.Checks; s.Step*checks/t.total != (s.Step-1)*checks/t.total {
			if err := t.check(); err != nil {
				return err
			}
			point, stopped = new(s.Curve[len(s.Curve)-1]), t.stalled()
		}
		now := time.Since(start)
		if job.Progress != nil && (point != nil || now-reported >= reportEvery) {
			reported = now
			job.Progress(Progress{s.Step, t.total, float64(t.learner.Outputs[0][0]), point, maps.Clone(t.latest)})
		}
		if job.Save != nil && now-saved >= saveEvery {
			t.saved = t.snapshot()
			if err := job.Save(t.saved); err != nil {
				return err
			}
			saved = time.Since(start)
		}
	}
	return nil
}

func (t *trainer) step() error {
	step := t.state.Step
	if err := t.sampler.fill(step); err != nil {
		return err
	}
	t.learner.Env.Key = ops.Mix(t.job.Seed^seedNoise, uint64(step))
	t.learner.Env.Progress = float32(step) / float32(t.total)
	t.population.renew(step)
	t.population.swap(step, false)
	if err := t.learner.Step(t.training.rate(step, t.total)); err != nil {
		return fmt.Errorf("step %d: %w", step+1, err)
	}
	t.population.swap(step, true)
	t.measure()
	t.state.Step++
	t.state.LossSum += float64(t.learner.Outputs[0][0])
	return nil
}

// check adds a point to the curve.
func (t *trainer) check() error {
	s := &t.state
	for _, w := range t.population.weights {
		if size := kernel.SumSquares(w.Values); size-size != 0 {
			return engine.ErrNotFinite
		}
	}
	since := 0
	if len(s.Curve) > 0 {
		since = s.Curve[len(s.Curve)-1].Step
	}
	point := Point{Step: s.Step, Loss: s.LossSum / float64(s.Step-since), Figures: means(s.FigureSums)}
	var agents *Agents
	var err error
	if t.job.Validate != nil || len(t.job.Callbacks) > 0 {
		if agents, err = t.freeze(t.copiedValues()); err != nil {
			return err
		}
	}
	if t.job.Validate != nil {
		score, err := t.job.Validate(agents)
		if err != nil {
			return err
		}
		point.Validation = &score
	}
	s.Curve, s.LossSum, s.FigureSums = append(s.Curve, point), 0, nil
	if t.mayStop() && t.sinceBest() == 0 {
		s.Best = t.copiedValues()
	}
	for _, callback := range t.job.Callbacks {
		if err := callback(point, agents); errors.Is(err, ErrStop) {
			s.Stopped = true
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (t *trainer) mayStop() bool {
	return t.training.Patience > 0 && t.training.Steps == 0 && t.job.Validate != nil
}

func (t *trainer) stalled() bool {
	return t.state.Stopped || t.mayStop() && t.sinceBest() >= t.training.Patience
}

// sinceBest counts the checks after the one with the best validation score.
func (t *trainer) sinceBest() int {
	best, since := math.Inf(-1), 0
	for _, point := range t.state.Curve {
		if since++; point.Validation != nil && *point.Validation > best {
			best, since = *point.Validation, 0
		}
	}
	return since
}
