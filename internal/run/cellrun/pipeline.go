// Package cellrun is the kind of run that learns from a table of cells: their measurements, their pixels, or a world of
// attributes in their place. It splits the cells, names and explains the symbols, and scores the agents on held-out cells.
package cellrun

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/checkpoint"
	"github.com/escell/escell/internal/run/eval"
	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/metrics"
)

// pipeline is one run on a table. It is a [run.Kind].
type pipeline struct {
	settings Settings
	given    *cells.Table
	modality modality
	// table holds the measured cells of the given one, corrected for their staining. Measured holds their rows there.
	table     *cells.Table
	measured  []int32
	split     cells.Split
	evaluator eval.Evaluator
	checker   stain.Checker
	fewLabels bool // the agents learn from pseudo-labels too
	// supervisions holds what the trial is taught, and then what a refit is.
	supervisions [2]supervision
	earlier      *earlier // nil unless a run is continued
	// receiver goes with the result's sender, and markerNames holds the positive markers of each of its symbols.
	receiver    graph.Function
	markerNames []string
	symbols     []int64 // what that sender says of each cell

	fit    *run.Fit
	result Result
}

// modality is what depends on the kind of row that the agents see. [measurements] is the plain one, and the others
// embed it and replace what differs.
type modality interface {
	// adjustSplit changes the split, or refuses it.
	adjustSplit() error
	// correct learns the staining, and corrects the table.
	correct() error
	// trainable returns those of some rows that may be learned from, each as often as it counts.
	trainable(rows []int32) []int32
	// describe gives a job the shape and the scaling of its items.
	describe(job *sdk.Job)
	// explain adds glosses and further outputs to the result's sender, and findings to its record.
	explain(n named) error
	// addScores adds further figures to the record. Validated is the play on the validation cells, or nil.
	addScores(validated *metrics.Interaction) error
}

func modalityOf(p *pipeline) modality {
	switch plain := (measurements{p}); {
	case p.given.Patches != nil:
		return pixels{plain}
	case p.settings.World != World{}:
		return attributes{plain}
	case p.settings.Neighbours > 0:
		return neighbours{plain}
	default:
		return plain
	}
}

// Train learns a language from a table, which is only read. From, if not nil, is a run to continue.
func Train(ctx context.Context, table *cells.Table, s Settings, o run.Options, from *Result) (*Result, error) {
	if err := s.Check(table); err != nil {
		return nil, err
	}
	p := &pipeline{settings: s, given: table, evaluator: eval.Evaluator{Threads: o.Threads}}
	if p.modality = modalityOf(p); from != nil {
		if err := checkContinuation(from, table, s); err != nil {
			return nil, err
		}
		p.earlier = &earlier{Result: from}
	}
	if err := run.Train(ctx, p, o); err != nil {
		return nil, err
	}
	return &p.result, nil
}

// Split holds out the validation and test cells, and corrects the samples by what the others show.
func (p *pipeline) Split(context.Context) (run.Plan, error) {
	err := p.divide()
	if err == nil {
		err = p.modality.adjustSplit()
	}
	if err == nil {
		p.weighLabels()
		p.shorten()
		p.easeDistillation()
		err = p.supervise()
	}
	if uncorrected := p.table; err == nil {
		if err = p.modality.correct(); err == nil && p.table != uncorrected {
			err = p.supervise()
		}
	}
	if err != nil {
		return run.Plan{}, err
	}
	s, training := &p.settings, p.split.Rows(cells.Training)
	p.evaluator.Table = p.table
	plan := run.Plan{
		Settings: s, Parts: run.Parts{Game: &s.Game, Sender: &s.Sender, Receiver: &s.Receiver, Training: &s.Training},
		Digests: p.digests,
	}
	refits := s.Refit && s.Training.Patience == 0 && len(p.split.Rows(cells.Validation)) > 0 // A rare class has no cell to spare.
	cores.Each(p.evaluator.Threads, 2, func(i int) {
		if i == 0 {
			plan.Trial = p.jobOn(training)
			p.checker.Features, p.checker.Profile = p.table.Features, cells.NewProfile(p.table, training)
		} else if refits {
			plan.Refit = new(p.jobOn(p.split.Rows(cells.Training, cells.Validation)))
		}
	})
	watched := cells.Thin(p.split.Rows(cells.Validation), cellsInCheck)
	if len(watched) == 0 {
		watched = cells.Thin(training, cellsInCheck)
	} else {
		scored := watched
		if s.Training.Patience == 0 {
			scored = cells.Thin(watched, cellsInCurve)
		}
		plan.Trial.Validate = func(agents *sdk.Agents) (float64, error) { return p.validate(agents, scored) }
	}
	plan.Observe = func(check *run.Check, _ sdk.Point, agents *sdk.Agents) (err error) {
		if check.Played, err = p.playBriefly(agents, watched); err == nil {
			check.Scores, err = p.score(check.Played, watched)
		}
		return err
	}
	return plan, nil
}

// jobOn returns the job that learns from the given rows alone, without its parts.
func (p *pipeline) jobOn(rows []int32) sdk.Job {
	s, rows := p.settings, p.modality.trainable(rows)
	job := sdk.Job{
		Items: p.evaluator.Items(), Rows: rows, Channel: s.Channel, Population: s.Population, Discrete: true, Seed: s.Seed,
		World: sdk.World{
			Size: len(rows), Item: sdk.Item{Shape: []int{len(p.table.Features)}}, Labels: p.targetsOf(rows), Classes: len(p.targetClasses()),
			Symbols: s.Symbols, Length: s.Length,
		},
	}
	p.table.Place(&job.World, rows)
	p.modality.describe(&job)
	if weights := p.weightsOf(rows); weights != nil {
		covariates := map[string]sdk.Covariate{sdk.SampleWeight: {Values: weights}}
		maps.Copy(covariates, job.World.Covariates)
		job.World.Covariates = covariates
	}
	return job
}

// digests identifies the table, for a checkpoint.
func (p *pipeline) digests() map[string]string {
	t, hash := p.given, sha256.New()
	fmt.Fprintf(hash, "%q %q", t.Features, t.Classes)
	for _, data := range [][]byte{numbers.Bytes(t.Values), numbers.Bytes(t.Labels), numbers.Bytes(t.Groups), numbers.Bytes(t.Weights)} {
		hash.Write(data)
	}
	digests := map[string]string{"the table": fmt.Sprintf("%x", hash.Sum(nil))}
	if p.settings.Neighbours > 0 || t.Covariates != nil {
		digests["the positions and covariates"] = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, t.X, t.Y, t.Covariates)))
	}
	if p.earlier != nil {
		digests["the run that is continued"] = fmt.Sprintf("%x", sha256.Sum256(numbers.Bytes(p.earlier.symbols)))
	}
	if p.table.Groups != nil || p.table != t || p.fewLabels {
		// The samples decide the split and the corrections.
		digests[checkpoint.Samples] = fmt.Sprintf("%x", sha256.Sum256(numbers.Bytes(t.Samples)))
	}
	return digests
}
