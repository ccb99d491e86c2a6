package concepts

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/triplets"
)

// Kind marks the run.json of a set of concepts.
const Kind = "concepts"

// Settings decides the result of a training.
type Settings struct {
	run.Common
	Symbols int         `json:"symbols" help:"the most concepts"`
	Channel sdk.Channel `json:"channel"`
}

// CheckSettings returns an error if overrides to the [Settings] have an unknown key or a value out of range.
func CheckSettings(overrides map[string]any) error {
	_, err := configure(overrides)
	return err
}

// configure lays overrides, as they come from a TOML file, over the default settings.
func configure(overrides map[string]any) (Settings, error) {
	const maxSymbols = 1024
	s, err := settings.Apply(Settings{
		Common:  run.Defaults("concepts", "concept", "dot", sdk.Training{Rate: 0.03, Warmup: 0.05}),
		Symbols: 32, Channel: sdk.Channel{Kind: sdk.Gumbel},
	}, settings.Normalise(overrides))
	switch {
	case err != nil:
	case s.Symbols < 2 || s.Symbols > maxSymbols:
		err = fmt.Errorf("symbols is %d and must be from 2 to %d", s.Symbols, maxSymbols)
	case s.Channel.Kind == sdk.Continuous:
		err = errors.New("a concept is a symbol, so the channel cannot be continuous")
	default:
		_, err = s.Training.Complete()
	}
	return s, errors.Join(err, s.Channel.Check(1))
}

// Run is a set of concepts with the agents that found them.
type Run struct {
	Record Record
	// Members holds every entity: concept by concept, and those with the most triplets first.
	Members []Member
	// Relations holds every triplet of concepts that stands for a triplet of entities, the commonest first.
	Relations []Relation

	net              *network
	sender, receiver export.Model
}

// Record is the content of run.json.
type Record struct {
	run.Header
	Settings Settings `json:"settings"`
	Entities int      `json:"entities"`
	Triplets int      `json:"triplets"`
	// Concepts lists the symbols that are in use, the largest first, and Relations the commonest of the run's.
	Concepts  []Concept  `json:"concepts"`
	Relations []Relation `json:"relations"`
	// TypeScores is nil without types.
	TypeScores *typeScores `json:"judgement,omitempty"`
}

// Data is what concepts are found in, and evaluated by.
type Data struct {
	Triplets *triplets.Set
	// Types, if there are any, are pairs of an entity and a type. Training never sees them: they only give the
	// record its TypeScores. An entity with several counts under the rarest.
	Types [][2]string
}

// ErrTypes is returned, before any training, for types that cannot score the concepts.
var ErrTypes = errors.New("scores need two different types or more")

// Train finds the concepts of a set of triplets. Overrides are the [Settings] that differ from the defaults, and may
// be nil. The data is only read.
func Train(ctx context.Context, data Data, overrides map[string]any, o escell.Options) (*Run, error) {
	set := data.Triplets
	s, err := configure(overrides)
	if err != nil {
		return nil, err
	}
	if set.Len() < 2 {
		return nil, fmt.Errorf("concepts need two triplets or more, and there are %d", set.Len())
	}
	set = set.Normalised().Distinct()
	net := newNetwork(set)
	typeOf := rarestTypes(aligned(data.Types, net.entities))
	if names, _ := labelsOf(net.entities, typeOf); data.Types != nil && len(names) < 2 {
		return nil, fmt.Errorf("%w, and the entities have %d; the types must name entities as the triplets do, such as %q", ErrTypes, len(names), net.entities[0])
	}
	p := &pipeline{set: set, result: &Run{net: net, Record: Record{Settings: s, Entities: len(net.entities), Triplets: set.Len()}}, options: o}
	if data.Types != nil {
		p.typeOf = typeOf
	}
	if err := run.Train(ctx, p, o); err != nil {
		return nil, err
	}
	return p.result, nil
}

// pipeline is one search for concepts. It is a [run.Kind].
type pipeline struct {
	set     *triplets.Set
	typeOf  map[string]string // nil without types
	options escell.Options
	result  *Run
}

// Split holds out no triplet, as it is the types that are hidden from training.
func (p *pipeline) Split(context.Context) (run.Plan, error) {
	s := &p.result.Record.Settings
	job := sdk.Job{World: p.result.net.world(s.Symbols), Channel: s.Channel, Seed: s.Seed}
	return run.Plan{Settings: s, Parts: run.PartsOf(&s.Common), Trial: job, Digests: run.DigestsOf(job)}, nil
}

// Evaluate describes the concepts, exports the agents, and compares the concepts with any types.
func (p *pipeline) Evaluate(ctx context.Context, fit *run.Fit) error {
	r, net, agents := p.result, p.result.net, fit.Kept.Agents
	r.Record.Header = fit.Header(Kind, fit.Kept)
	entities := net.seen()
	seen := numbers.As[float32](entities.Values)
	symbols, err := agents.Sender.Run("symbol", seen)
	if err != nil {
		return err
	}
	r.describe(symbols)

	const maxChecked = 256
	checked := min(len(symbols), maxChecked)
	inputs := agents.Receiver.Inputs()
	candidates := slices.Repeat([]float32{1}, checked*inputs[len(inputs)-1].Dim(-1))
	var errs [2]error
	r.sender, errs[0] = run.Export(agents.Sender, map[string]any{"escell.entities": net.entities, "escell.predicates": net.predicates}, seen[:checked*entities.Width])
	r.receiver, errs[1] = run.Export(agents.Receiver, nil, [][]float32{symbols[:checked], candidates}[:len(inputs)]...)
	if err := errors.Join(errs[:]...); err != nil || p.typeOf == nil {
		return err
	}
	return r.evaluate(ctx, p.set, p.typeOf, p.options)
}

// Save writes sender.onnx, receiver.onnx and run.json to a folder, which appears whole or not at all.
func (r *Run) Save(dir string, o escell.SaveOptions) error {
	return runfolder.Write(dir, o.Force, runfolder.Content{Sender: r.sender, Receiver: r.receiver, Record: r.Record, Add: o.Add})
}
