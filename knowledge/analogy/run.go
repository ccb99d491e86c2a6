package analogy

import (
	"errors"
	"fmt"

	"github.com/escell/escell"
	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk/cells"
)

// Kind marks the run.json of a retrieval model.
const Kind = "analogy"

// The keys of the models' metadata.
const (
	keyLexicon  = "escell.phrases"
	keyFeatures = "escell.features"
	keyProfile  = "escell.profile"
)

// Run is a trained retrieval model with the record of how it came about.
type Run struct {
	Record Record

	sender, receiver export.Model
	vocabulary       vocabulary
	features         []string
	profile          cells.Profile
}

// Record is the content of run.json.
type Record struct {
	run.Header
	Settings Settings `json:"settings"`
	// Pairs is set when the items are pairs of cells.
	Pairs *pairSource `json:"pairs,omitempty"`
	// OwnVectors says that the words' vectors are the means of their items.
	OwnVectors    bool `json:"own_vectors"`
	TrainingItems int  `json:"training_items"`
	TestItems     int  `json:"test_items"`
	// Triplets counts the different triplets of the training items.
	Triplets int `json:"triplets"`
	// Unseen scores the triplets that training never saw, and Seen some that it did. Both rank the test items.
	Unseen Scores `json:"unseen"`
	Seen   Scores `json:"seen"`
}

// Features names an item's features, in the order in which the run takes them.
func (r *Run) Features() []string { return r.features }

// Save writes sender.onnx, receiver.onnx and run.json to a folder, which appears whole or not at all.
func (r *Run) Save(dir string, o escell.SaveOptions) error {
	return runfolder.Write(dir, o.Force, runfolder.Content{Sender: r.sender, Receiver: r.receiver, Record: r.Record, Add: o.Add})
}

// Open reads a run folder.
func Open(dir string) (*Run, error) {
	r := new(Run)
	var err error
	if r.sender, r.receiver, err = run.Open(dir, Kind, "triplets analogy", &r.Record); err != nil {
		return nil, err
	}
	if err := errors.Join(runfolder.ReadMetadata(r.sender, map[string]any{keyLexicon: &r.vocabulary}),
		runfolder.ReadMetadata(r.receiver, map[string]any{keyFeatures: &r.features, keyProfile: &r.profile})); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if !r.vocabulary.valid() || len(r.features) == 0 || len(r.profile) != len(r.features) ||
		r.Record.Pairs != nil && len(r.features) != len(pairFeatures(r.Record.Pairs.Markers)) {
		return nil, fmt.Errorf("the models in %s do not belong to its %s; train again", dir, runfolder.Record)
	}
	return r, nil
}
