package analogy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/knowledge/internal/pipeline"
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
	Pairs *Pairing
}

// Settings decides the result of a training.
type Settings struct {
	pipeline.Parts
	Dimension    int     `json:"dimension" help:"the size of each of the four joint spaces"`
	TestFraction float64 `json:"test_fraction" help:"the share of the items that is held out for the reported figures; may be 0"`
	Unseen       float64 `json:"unseen" help:"the share of the test items' triplets that training never sees; may be 0"`
}

// CheckSettings returns an error if changes to the [Settings] have an unknown key or a value out of range.
func CheckSettings(changes map[string]any) error {
	_, err := configure(changes)
	return err
}

// configure lays changes, as they come from a TOML file, over the default settings.
func configure(changes map[string]any) (Settings, error) {
	s, err := settings.Apply(Settings{
		Parts:     pipeline.Named("retrieval", "analogy", "joint", sdk.Training{Rate: 0.02, Warmup: 0.05, Decay: 0.01}),
		Dimension: 32, TestFraction: 0.2, Unseen: 0.15,
	}, settings.Spell(changes))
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

// Train learns the joint embeddings and the analogies. Changes are the [Settings] that differ from the defaults,
// and may be nil. The data is only read.
func Train(ctx context.Context, data Data, changes map[string]any, o escell.Options) (*Run, error) {
	s, err := configure(changes)
	if err == nil {
		err = data.Items.Check()
	}
	if err != nil {
		return nil, err
	}
	if len(data.Triplets) != data.Items.Len() {
		return nil, fmt.Errorf("there are %d items, and triplets for %d", data.Items.Len(), len(data.Triplets))
	}
	parts := newSplit(data, s)
	l, err := newVocabulary(data, parts.training)
	if err != nil {
		return nil, err
	}
	job := sdk.Job{
		Items: sdk.Matrix{Values: data.Items.Values, Width: len(data.Items.Features)}, Rows: parts.training,
		Prepare: cells.FitScaling(data.Items, parts.training).Function(), Channel: sdk.Channel{Kind: sdk.Continuous},
		World: sdk.World{Size: len(parts.training), Item: sdk.Item{Shape: []int{len(data.Items.Features)}}, Symbols: triplets.Parts * s.Dimension},
	}
	if job.World.Tables, err = l.tables(data, parts.training, job.Prepare); err != nil {
		return nil, err
	}
	agents, history, err := s.Train(ctx, job, &s, o)
	if err != nil {
		return nil, err
	}
	run := &Run{vocabulary: l, features: data.Items.Features, profile: cells.NewProfile(data.Items, parts.training), Record: Record{
		Format: runfolder.Format, Kind: Kind, Settings: s, Pairs: data.Pairs, OwnVectors: data.Vectors == nil, History: history,
		TrainingItems: len(parts.training), TestItems: len(parts.test), Triplets: len(l.Phrases),
	}}
	if err := run.exportModels(agents, data.Items.Row(int(parts.training[0]))); err != nil {
		return nil, err
	}
	return run, run.evaluate(ctx, data, parts)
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
	r.sender, errs[0] = pipeline.Publish(agents.Sender, map[string]any{keyLexicon: r.vocabulary}, numbers.As[float32](queries))
	r.receiver, errs[1] = pipeline.Publish(agents.Receiver, map[string]any{keyFeatures: r.features, keyProfile: r.profile}, messages, slices.Repeat(item, len(queries)/4))
	return errors.Join(errs[:]...)
}
