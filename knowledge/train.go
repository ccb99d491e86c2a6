package knowledge

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/checkpoint"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// Train learns a model of some triplets. Overrides are the [Settings] that differ from the defaults, as they come
// from a TOML file, and may be nil. The data is only read.
func Train(ctx context.Context, data Data, overrides map[string]any, o escell.Options) (*Run, error) {
	started := time.Now()
	p := &pipeline{data: data, overrides: overrides, threads: o.Threads}
	err := run.Train(ctx, p, o)
	if _, given := overrides["group"]; errors.Is(err, checkpoint.ErrChanged) && !given {
		// A checkpoint of format 1 is of a split by single rows.
		p.overrides = settings.Merge(overrides, map[string]any{"group": "none"})
		if singleErr := run.Train(ctx, p, o); !errors.Is(singleErr, checkpoint.ErrChanged) {
			err = singleErr
		}
	}
	if err != nil {
		return nil, err
	}
	p.result.Record.Seconds = time.Since(started).Seconds()
	return p.result, nil
}

// pipeline is one run of completion. It is a [run.Kind].
type pipeline struct {
	data      Data
	overrides map[string]any
	threads   int
	// trial is the data as it was split. Whole, for a refit, has the validation triplets among those of training.
	trial, whole *dataset
	result       *Run
}

// Split holds out the triplets that the user has not.
func (p *pipeline) Split(ctx context.Context) (plan run.Plan, err error) {
	c, err := prepare(p.data, p.overrides)
	if err != nil {
		return plan, err
	}
	p.trial = c
	plan = run.Plan{
		Settings: &c.settings, Parts: run.PartsOf(&c.settings.Common), Trial: c.job(ctx, p.threads), Observe: addMRR,
		Digests: func() map[string]string {
			return map[string]string{"the training set": digest(c.facts), "the validation set": digest(c.Validation), "the ontology": ontologyDigest(c.Ontology)}
		},
	}
	if !c.settings.Refit || c.Validation.Len() == 0 {
		return plan, nil
	}
	all := Data{Training: triplets.Join(c.Training, c.Validation), Validation: new(triplets.Set), Test: c.Test, Ontology: p.data.Ontology}
	if p.whole, err = newDataset(all, c.settings); err != nil {
		return plan, err
	}
	plan.Refit = new(p.whole.job(ctx, p.threads))
	return plan, nil
}

func addMRR(check *run.Check, point sdk.Point, _ *sdk.Agents) error {
	if point.Validation != nil {
		check.Figures = map[string]float64{"mrr": *point.Validation}
		maps.Copy(check.Figures, point.Figures)
	}
	return nil
}

// Evaluate weighs the votes and calibrates the confidence on the validation triplets, and ranks the held-out ones.
func (p *pipeline) Evaluate(ctx context.Context, fit *run.Fit) error {
	c := p.trial
	r, err := c.calibratedRun(ctx, fit.Trial, fit.TrialTime, p.threads)
	if err != nil {
		return err
	}
	p.result, r.Record.Header = r, fit.Header(Kind, fit.Trial)
	if err := r.record(ctx, c); err != nil {
		return err
	}
	r.Record.Notes = append(r.Record.Notes, c.notes...)
	if c.rules != nil {
		held, _ := c.heldOut()
		if c.rules.With, err = r.cost(ctx, r, held); err != nil {
			return err
		}
	}
	if c.rules != nil && c.settings.Compare {
		if c.rules.Without, err = p.withoutRules(ctx, fit); err != nil {
			return err
		}
	}
	if !fit.Refitted() {
		return nil
	}
	return p.keepRefit(ctx, fit.Kept)
}

// calibratedRun builds a run around agents that took some time to train, fits its votes and its confidence,
// and checks its exports.
func (c *dataset) calibratedRun(ctx context.Context, result *sdk.Result, took time.Duration, threads int) (*Run, error) {
	started := time.Now()
	r, err := c.newRun(ctx, result, nil, threads)
	if err != nil {
		return nil, err
	}
	r.Record.TrainingSeconds = (took + time.Since(started)).Seconds()
	// The check comes first, as it needs the most memory, and every ranker that is compiled adds to that.
	if err := r.checkExports(); err != nil {
		return nil, err
	}
	return r, r.calibrate(ctx, c)
}

// keepRefit puts the refitted agents in the result, with all the choices of the trial. No validation triplet is left
// to score them on, so the trial's record stays, except for the ranks of any test triplets.
func (p *pipeline) keepRefit(ctx context.Context, kept *sdk.Result) error {
	r, err := p.whole.newRun(ctx, kept, p.result, p.threads)
	if err == nil {
		err = r.checkExports()
	}
	if err != nil {
		return err
	}
	r.Record, p.result = p.result.Record, r
	note := fmt.Sprintf("The saved model then learned from the %d validation triplets too. The figures are from before that", p.trial.Validation.Len())
	if p.trial.Test.Len() > 0 {
		note += ", except the test ranks"
		r.Record.Metrics, err = r.Evaluate(ctx, p.trial.Test)
	}
	r.Record.Notes = append(r.Record.Notes, note+".")
	return err
}

// withoutRules trains on the same triplets with no ontology, and measures that model by the run's rules.
func (p *pipeline) withoutRules(ctx context.Context, fit *run.Fit) (*Cost, error) {
	data := p.trial.Data
	data.Ontology = nil
	plain, err := prepare(data, p.overrides)
	if err != nil {
		return nil, err
	}
	started := time.Now()
	result, err := fit.Baseline(ctx, "without rules", run.PartsOf(&plain.settings.Common), plain.job(ctx, p.threads))
	if err != nil {
		return nil, err
	}
	other, err := plain.calibratedRun(ctx, result, time.Since(started), p.threads)
	if err != nil {
		return nil, err
	}
	held, _ := p.trial.heldOut()
	cost, err := p.result.cost(ctx, other, held)
	return &cost, err
}

// NewJob returns the job that Train would run, with the vocabulary that numbers its names. It serves those who
// play the completion game with other agents or over another channel.
func NewJob(data Data, overrides map[string]any, o escell.Options) (sdk.Job, *triplets.Vocabulary, error) {
	c, err := prepare(data, overrides)
	if err != nil {
		return sdk.Job{}, nil, err
	}
	job, err := run.PartsOf(&c.settings.Common).Build(c.plainJob(), o)
	return job, c.vocabulary, err
}

// plainJob returns the job without its parts and its validation.
func (c *dataset) plainJob() sdk.Job {
	return sdk.Job{World: c.world(), Channel: sdk.Channel{Kind: sdk.Continuous}, Seed: c.settings.Seed}
}

// job is plainJob with the validation, if there are triplets for it.
func (c *dataset) job(ctx context.Context, threads int) sdk.Job {
	job := c.plainJob()
	if c.Validation.Len() > 0 {
		job.Validate = c.validator(ctx, threads)
	}
	return job
}

// validator returns the function that gives the agents' own mean reciprocal rank on some of the validation triplets.
// It filters as [Run.Evaluate] does.
func (c *dataset) validator(ctx context.Context, threads int) func(*sdk.Agents) (float64, error) {
	const maxTriplets = 500
	some := thin(c.Validation, maxTriplets)
	rankingTasks := newModel(c.vocabulary, c.names, graph.Function{}, graph.Function{}, threads).rankingTasks(some, c.filter, triplets.Subject, triplets.Object)
	return func(agents *sdk.Agents) (float64, error) {
		a := &assembly{dataset: c, agents: agents}
		m, sum := newModel(c.vocabulary, c.names, a.sender(), a.receiver(), threads), 0.0
		for _, t := range rankingTasks {
			ranks, err := t.by(m).ranks(ctx)
			if err != nil {
				return 0, err
			}
			sum += triplets.Summarise(ranks).MRR * float64(len(ranks))
		}
		return sum / float64(2*some.Len()), nil
	}
}

// thin returns at most some rows of a set, evenly spaced.
func thin(s *triplets.Set, limit int) *triplets.Set { return s.With(cells.Thin(s.Rows, limit)) }

func ontologyDigest(o *triplets.Ontology) string {
	text, _ := json.Marshal(o) // It holds only strings.
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func digest(s *triplets.Set) string {
	hash := sha256.New()
	for _, row := range s.Rows {
		fmt.Fprintf(hash, "%q%q", row.Key(), row.Side)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
