package analogy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/triplets"
)

// Data is what a retrieval model learns from and is evaluated on.
type Data struct {
	// Items holds the features. Those whose names start with the word "subject" or "object" are all that the
	// embedding of that slot sees. If it has Groups, a group is never split between training and the test.
	Items *cells.Table
	// Triplets lists, for each item, all that is true of it. An item may have none.
	Triplets [][]triplets.Key
	// Vectors holds a vector for each word. Without it, a word's vector is the mean of its training items.
	Vectors map[string][]float32
	// Pairs is set by [PairsOf].
	Pairs *pairSource
}

// Settings decides the result of a training.
type Settings struct {
	run.Common
	Dimension    int     `json:"dimension" help:"the size of each of the four joint spaces"`
	TestFraction float64 `json:"test_fraction" help:"the share of the items that is held out for the reported figures; may be 0"`
	Unseen       float64 `json:"unseen" help:"the share of the test items' triplets that training never sees; may be 0"`
}

// CheckSettings returns an error if overrides to the [Settings] have an unknown key or a value out of range.
func CheckSettings(overrides map[string]any) error {
	_, err := configure(overrides)
	return err
}

// configure lays overrides, as they come from a TOML file, over the default settings.
func configure(overrides map[string]any) (Settings, error) {
	s, err := settings.Apply(Settings{
		Common:    run.Defaults("retrieval", "analogy", "joint", sdk.Training{Rate: 0.02, Warmup: 0.05, Decay: 0.01}),
		Dimension: 32, TestFraction: 0.2, Unseen: 0.15,
	}, settings.Normalise(overrides))
	switch {
	case err != nil:
	case s.Dimension < 2 || s.Dimension > 2048:
		err = fmt.Errorf("dimension is %d and must be from 2 to 2048", s.Dimension)
	case !(s.TestFraction >= 0 && s.TestFraction < 1 && s.Unseen >= 0 && s.Unseen < 1):
		err = errors.New("test_fraction and unseen must be at least 0 and below 1")
	default:
		_, err = s.Training.Complete()
	}
	return s, err
}

// Train learns the joint embeddings and the analogies. Overrides are the [Settings] that differ from the defaults,
// and may be nil. The data is only read.
func Train(ctx context.Context, data Data, overrides map[string]any, o escell.Options) (*Run, error) {
	s, err := configure(overrides)
	if err == nil {
		err = data.Items.Check()
	}
	if err != nil {
		return nil, err
	}
	if len(data.Triplets) != data.Items.Len() {
		return nil, fmt.Errorf("there are %d items, and triplets for %d", data.Items.Len(), len(data.Triplets))
	}
	p := &pipeline{data: data, result: &Run{features: data.Items.Features, Record: Record{Settings: s, Pairs: data.Pairs, OwnVectors: data.Vectors == nil}}}
	if err := run.Train(ctx, p, o); err != nil {
		return nil, err
	}
	return p.result, nil
}

// pipeline is one run of retrieval. It is a [run.Kind].
type pipeline struct {
	data   Data
	split  split
	result *Run
}

// Split holds out some items, and some of their triplets altogether.
func (p *pipeline) Split(context.Context) (plan run.Plan, err error) {
	items, r, s := p.data.Items, p.result, &p.result.Record.Settings
	p.split = newSplit(p.data, *s)
	rows := p.split.training
	if r.vocabulary, err = newVocabulary(p.data, rows); err != nil {
		return plan, err
	}
	job := sdk.Job{
		Items: sdk.Matrix{Values: items.Values, Width: len(items.Features)}, Rows: rows, Seed: s.Seed,
		Prepare: cells.FitScaling(items, rows).Function(), Channel: sdk.Channel{Kind: sdk.Continuous},
		World: sdk.World{Size: len(rows), Item: sdk.Item{Shape: []int{len(items.Features)}}, Symbols: triplets.Parts * s.Dimension},
	}
	job.World.Tables, err = r.vocabulary.tables(p.data, rows, job.Prepare)
	return run.Plan{Settings: s, Parts: run.PartsOf(&s.Common), Trial: job, Digests: run.DigestsOf(job)}, err
}

// Evaluate exports the agents, and has them retrieve the test items.
func (p *pipeline) Evaluate(ctx context.Context, fit *run.Fit) error {
	r, rows := p.result, p.split.training
	r.profile, r.Record.Header = cells.NewProfile(p.data.Items, rows), fit.Header(Kind, fit.Kept)
	r.Record.TrainingItems, r.Record.TestItems, r.Record.Triplets = len(rows), len(p.split.test), len(r.vocabulary.Phrases)
	if err := r.exportModels(fit.Kept.Agents, p.data.Items.Row(int(rows[0]))); err != nil {
		return err
	}
	return r.evaluate(ctx, p.data, p.split)
}

func (r *Run) exportModels(agents *sdk.Agents, item []float32) error {
	var queries []int32
	for i, phrase := range r.vocabulary.Phrases[:min(len(r.vocabulary.Phrases), 16)] {
		queries = append(append(queries, phrase[:]...), int32(i%2))
	}
	messages, err := agents.Sender.Run("message", numbers.As[float32](queries))
	if err != nil {
		return err
	}
	var errs [2]error
	r.sender, errs[0] = run.Export(agents.Sender, map[string]any{keyLexicon: r.vocabulary}, numbers.As[float32](queries))
	r.receiver, errs[1] = run.Export(agents.Receiver, map[string]any{keyFeatures: r.features, keyProfile: r.profile}, messages, slices.Repeat(item, len(queries)/4))
	return errors.Join(errs[:]...)
}
