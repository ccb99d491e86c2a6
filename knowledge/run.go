package knowledge

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/escell/escell"
	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/knowledge/internal/reason"
	"github.com/escell/escell/sdk/triplets"
)

// Run is a trained model with the triplets that it knows, and the record of how it came about.
type Run struct {
	// Data holds the sets as they were used, after any split or refit. It must not be changed.
	Data
	Record Record
	*model
	// knownTriplets numbers the triplets of the sets at its first use.
	knownTriplets func() *filterSet
	// stackings holds the fitted votes, only while a refit is to take their weights.
	stackings [len(sideNames)]stacking
}

// reasoner returns nil without an ontology. Each caller gets its own, as one is not safe for concurrent use.
func (r *Run) reasoner() (*reason.Reasoner, error) {
	if r.Ontology == nil {
		return nil, nil
	}
	return reason.New(r.Ontology)
}

// Kind marks the run.json of a triplet model.
const Kind = "triplets"

// ScoredOnNothing is the [Record.ScoredOn] of a run in which no triplet could be held out. It has no figures.
const ScoredOnNothing = "nothing"

// Record is the content of run.json.
type Record struct {
	run.Header
	// Settings spells out every setting, defaults included.
	Settings Settings `json:"settings"`
	// ScoredOn is the set that Metrics comes from: "test" or, when there is none, "validation" or [ScoredOnNothing].
	ScoredOn string `json:"scored_on"`
	Metrics  Scores `json:"metrics"`
	// Validation holds the figures on the validation triplets, if there are any.
	Validation *Scores `json:"validation,omitempty"`
	Seconds    float64 `json:"seconds"`
	// TrainingSeconds is the part of Seconds that the ranking needs: the first training, and the weighing of its votes.
	TrainingSeconds float64 `json:"training_seconds"`
	// Weights holds the weights of the agents and the votes, for each slot that votes were found to help.
	// In a graph, each common predicate has weights of its own that depart from these.
	Weights []voteWeight `json:"weights,omitempty"`
	// Calibration defines the confidence, and Reliability measures it on the ScoredOn set and its corruptions or,
	// if GivenFalse is set, the false triplets that it was calibrated against or, if FalseTest is, those of the test.
	Calibration calibrationFit `json:"calibration"`
	Reliability Reliability    `json:"reliability"`
	GivenFalse  bool           `json:"given_false,omitempty"`
	FalseTest   bool           `json:"false_test,omitempty"`
	// Examples holds a few triplets of the ScoredOn set.
	Examples []scoredExample `json:"examples,omitempty"`
	// Rules is nil without an ontology.
	Rules *Rules `json:"rules,omitempty"`
}

// scoredExample is a triplet with its confidence, and the evidence for its object.
type scoredExample struct {
	Triplet    triplets.Key `json:"triplet"`
	Confidence float64      `json:"confidence"`
	Evidence   []Evidence   `json:"evidence"`
}

// KnownFile is the file of a run that holds its triplets.
const KnownFile = "triplets.json"

// The keys of the models' metadata.
const (
	keyVocabulary  = "escell.vocabulary"
	keyCandidates  = "escell.candidates"
	keyCalibration = "escell.calibration"
)

// Vocabulary returns the numbering of the run's names. It must not be changed.
func (r *Run) Vocabulary() *triplets.Vocabulary { return r.vocabulary }

// WithThreads returns the run with a limit on the threads that it uses. 0 means every core.
func (r *Run) WithThreads(threads int) *Run {
	limited, m := *r, *r.model
	m.threads, limited.model = threads, &m
	return &limited
}

// known is the content of triplets.json.
type known struct {
	Columns    [3]string          `json:"columns"`
	Training   []triplets.Key     `json:"training"`
	Validation []triplets.Key     `json:"validation"`
	Test       []triplets.Key     `json:"test,omitempty"`
	Ontology   *triplets.Ontology `json:"ontology,omitempty"`
}

func keysOf(s *triplets.Set) []triplets.Key {
	keys := make([]triplets.Key, s.Len())
	for i := range keys {
		keys[i] = s.Rows[i].Key()
	}
	return keys
}

func (k known) set(keys []triplets.Key) (*triplets.Set, error) {
	s := &triplets.Set{Columns: k.Columns, Rows: make([]triplets.Row, len(keys))}
	for i, key := range keys {
		for slot, text := range key {
			var err error
			if s.Rows[i].Triplet[slot], err = triplets.ParseTerm(text); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// exports returns the two models with all that another runtime needs to use them.
func (r *Run) exports() (sender, receiver export.Model, err error) {
	candidates := map[string][]string{}
	for slot, ids := range r.pools {
		candidates[sideNames[slot]] = namesOf(r.vocabulary, ids)
	}
	sender, senderErr := runfolder.NewModel(r.sender, map[string]any{keyVocabulary: r.vocabulary})
	receiver, receiverErr := runfolder.NewModel(r.receiver, map[string]any{keyCandidates: candidates, keyCalibration: r.Record.Calibration})
	return sender, receiver, errors.Join(senderErr, receiverErr)
}

// Save writes sender.onnx, receiver.onnx, run.json and triplets.json to a folder, which appears whole or not at all.
func (r *Run) Save(dir string, o escell.SaveOptions) error {
	sender, receiver, err := r.exports()
	if err != nil {
		return err
	}
	return runfolder.Write(dir, o.Force, runfolder.Content{Sender: sender, Receiver: receiver, Record: r.Record, Add: func(dir string) error {
		k := known{r.Training.Columns, keysOf(r.Training), keysOf(r.Validation), keysOf(r.Test), r.Ontology}
		err := atomicfile.Write(filepath.Join(dir, KnownFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(k) })
		if err != nil || o.Add == nil {
			return err
		}
		return o.Add(dir)
	}})
}

// Open reads a run folder.
func Open(dir string) (*Run, error) {
	r := new(Run)
	sender, receiver, err := run.Open(dir, Kind, "triplets train", &r.Record)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(dir, KnownFile))
	if err != nil {
		return nil, err
	}
	if err := r.restore(sender, receiver, data); err != nil {
		return nil, fmt.Errorf("%s is damaged, or mixes the files of different runs: %w", dir, err)
	}
	return r, nil
}

func (r *Run) restore(sender, receiver export.Model, data []byte) error {
	var k known
	var candidates map[string][]string
	v := new(triplets.Vocabulary)
	if err := errors.Join(json.Unmarshal(data, &k), runfolder.ReadMetadata(sender, map[string]any{keyVocabulary: v}),
		runfolder.ReadMetadata(receiver, map[string]any{keyCandidates: &candidates})); err != nil {
		return err
	}
	var errs [3]error
	r.Ontology = k.Ontology
	r.Training, errs[0] = k.set(k.Training)
	r.Validation, errs[1] = k.set(k.Validation)
	r.Test, errs[2] = k.set(k.Test)
	var pools [3][]int32
	for slot := range pools {
		for _, name := range candidates[sideNames[slot]] {
			pools[slot] = append(pools[slot], v.ID(triplets.Term{Name: name}, slot))
		}
		if slices.Contains(pools[slot], triplets.Blank) || !slices.IsSorted(pools[slot]) {
			return errors.New("the receiver's candidates are not the sender's names")
		}
	}
	if in := sender.Function.Inputs(); len(in) != 1 || in[0].Dim(1) != 3 || in[0].Dim(2) != v.Width() {
		return errors.New("the sender does not take its vocabulary's triplets")
	}
	if r.Training.Len() == 0 || len(receiver.Function.Inputs()) != 1+min(len(v.Paths), 1) {
		return errors.New("it has no training triplets, or the receiver takes other inputs")
	}
	r.model = newModel(v, pools, sender.Function, receiver.Function, 0)
	reasoner, err := r.reasoner()
	r.knownTriplets = sync.OnceValue(func() *filterSet { return newFilterSet(reasoner, r.Training, r.Validation, r.Test) })
	return errors.Join(append(errs[:], err)...)
}
