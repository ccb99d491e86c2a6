package knowledge

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/run/checkpoint"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// Train learns a model of some triplets. Changes are the [Settings] that differ from the defaults, as they come
// from a TOML file, and may be nil. The data is only read.
func Train(ctx context.Context, data Data, changes map[string]any, o escell.Options) (*Run, error) {
	started := time.Now()
	c, job, spelled, saved, err := begin(data, changes, o)
	if _, given := changes["group"]; err != nil && o.Resume && !given {
		// The checkpoint may be of a split by single rows, which was once the only kind.
		var singleErr error
		if c, job, spelled, saved, singleErr = begin(data, settings.Merge(changes, map[string]any{"group": "none"}), o); singleErr == nil {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	run, err := c.fit(ctx, saved, "training", nil, o)
	if err == nil {
		err = run.record(ctx, c)
	}
	if err == nil && c.rules != nil {
		held, _ := c.heldOut()
		c.rules.With, err = run.cost(ctx, run, held)
	}
	if err == nil && c.rules != nil && c.settings.Compare {
		c.rules.Without, err = c.withoutRules(ctx, run, changes, saved, o)
	}
	if err == nil && c.settings.Refit && c.Validation.Len() > 0 {
		run, err = c.refit(ctx, run, data.Ontology, saved, o)
	}
	if err != nil {
		return nil, errors.Join(err, saved.Flush())
	}
	run.Record.Settings, run.Record.Seconds, run.Record.Plugins = spelled, time.Since(started).Seconds(), job.Origins()
	return run, nil
}

// begin prepares the data and the job, and opens their checkpoint.
func begin(data Data, changes map[string]any, o escell.Options) (c *dataset, job sdk.Job, spelled Settings, saved *checkpoint.File, err error) {
	if c, err = newDataset(data, changes); err != nil {
		return nil, job, spelled, nil, err
	}
	if job, spelled, err = c.job(o); err != nil {
		return nil, job, spelled, nil, err
	}
	identity := spelled
	identity.Group = "" // The digests of the sets cover it.
	saved, err = checkpoint.For(o.Checkpoint, o.Resume, checkpoint.Identity{Job: job, Settings: identity, Data: func() map[string]string {
		return map[string]string{"the training set": digest(c.facts), "the validation set": digest(c.Validation), "the ontology": ontologyDigest(c.Ontology)}
	}})
	return c, job, spelled, saved, err
}

// fit trains the agents and builds a run around them. If earlier is not nil, the run takes its votes' weights and its
// calibration from that record.
func (c *dataset) fit(ctx context.Context, saved *checkpoint.File, stage string, earlier *Record, o escell.Options) (*Run, error) {
	started := time.Now()
	job, _, err := c.job(o)
	if err != nil {
		return nil, err
	}
	if c.Validation.Len() > 0 {
		job.Validate = c.validator(ctx, o.Threads)
	}
	result, err := saved.Train(ctx, stage, job)
	if err != nil {
		return nil, err
	}
	run, err := c.newRun(ctx, result, earlier, o.Threads)
	if err != nil || earlier != nil {
		return run, err
	}
	run.Record.TrainingSeconds = time.Since(started).Seconds()
	return run, run.calibrate(ctx, c)
}

// refit trains again, on the validation triplets too, with all the choices of the first run. No validation triplet is
// then left, so the first run's record stays, except for the ranks of any test triplets.
func (c *dataset) refit(ctx context.Context, first *Run, ontology *triplets.Ontology, saved *checkpoint.File, o escell.Options) (*Run, error) {
	data := Data{Training: triplets.Join(c.Training, c.Validation), Validation: new(triplets.Set), Test: c.Test, Ontology: ontology}
	whole, err := newDataset(data, map[string]any{"side": c.settings.Side, "seed": c.settings.Seed})
	if err != nil {
		return nil, err
	}
	whole.settings = c.settings
	run, err := whole.fit(ctx, saved, "refit", &first.Record, o)
	if err == nil {
		err = run.checkExports()
	}
	if err != nil {
		return nil, err
	}
	run.Record = first.Record
	note := fmt.Sprintf("The saved model then learned from the %d validation triplets too. The figures are from before that", c.Validation.Len())
	if c.Test.Len() > 0 {
		note += ", except the test ranks"
		run.Record.Metrics, err = run.Evaluate(ctx, c.Test)
	}
	run.Record.Notes = append(run.Record.Notes, note+".")
	return run, err
}

// withoutRules trains on the same triplets with no ontology, and measures that model by the run's rules.
func (c *dataset) withoutRules(ctx context.Context, run *Run, changes map[string]any, saved *checkpoint.File, o escell.Options) (*Cost, error) {
	data := c.Data
	data.Ontology = nil
	plain, err := newDataset(data, changes)
	if err != nil {
		return nil, err
	}
	other, err := plain.fit(ctx, saved, "without rules", nil, o)
	if err != nil {
		return nil, err
	}
	held, _ := c.heldOut()
	cost, err := run.cost(ctx, other, held)
	return &cost, err
}

// NewJob returns the job that Train would run, with the vocabulary that numbers its names. It serves those who
// play the completion game with other agents or over another channel.
func NewJob(data Data, changes map[string]any, o escell.Options) (sdk.Job, *triplets.Vocabulary, error) {
	c, err := newDataset(data, changes)
	if err != nil {
		return sdk.Job{}, nil, err
	}
	job, _, err := c.job(o)
	return job, c.vocabulary, err
}

// job builds the parts that the settings name. It leaves the settings as they were asked for, since an agent from
// a file is spelled out without its path.
func (c *dataset) job(o escell.Options) (job sdk.Job, spelled Settings, err error) {
	spelled = c.settings
	job, err = spelled.Complete(sdk.Job{World: c.world(), Channel: sdk.Channel{Kind: sdk.Continuous}}, o)
	return job, spelled, err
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
			t.model = m
			ranks, err := t.ranks(ctx)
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
