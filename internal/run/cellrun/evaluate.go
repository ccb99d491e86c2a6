package cellrun

import (
	"cmp"
	"context"
	"slices"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/eval"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/metrics"
)

// Evaluate names and explains the symbols, checks the exports, and scores the agents.
func (p *pipeline) Evaluate(_ context.Context, fit *run.Fit) error {
	p.fit = fit
	trial, kept, err := p.nameBoth()
	if err != nil {
		return err
	}
	o, r, spec := &p.result, &p.result.Record, fit.Kept.Spec
	o.Sender, o.Parts, p.receiver = kept.Sender, p.parts(), kept.receiver
	r.Header, r.Settings, r.Samples = fit.Header("", fit.Kept), p.settings, p.samplesByPart()
	r.Notes, r.Curve = append(r.Notes, p.split.Notes...), nil // The summary has the curves.
	r.Families, r.Informed, r.Classifies, r.Refitted = spec.Families > 0, spec.Context > 0, spec.Classifies, fit.Refitted()
	var validated *metrics.Interaction
	err = cores.All(p.evaluator.Threads,
		func() error { return p.modality.explain(kept) },
		func() (err error) { validated, err = p.scoreValidation(trial.Sender); return err })
	if err != nil {
		return err
	}
	if o.Sender, err = o.Sender.WithHierarchy(p.table.Parents); err != nil {
		return err
	}
	o.Sender = o.Sender.Guarded()
	if o.Receiver, err = o.Sender.ReceiverModel(p.receiver); err != nil {
		return err
	}
	if err := p.encodeAll(o.Sender); err != nil {
		return err
	}
	err = cores.All(p.evaluator.Threads, func() error { return p.scoreHeldOut(validated) }, p.checkExports)
	if err != nil {
		return err
	}
	if r.Findings != nil {
		r.Findings.Count(r.Summary)
	}
	if p.recordErrors(p.symbols); p.earlier != nil {
		return p.keepNames(p.symbols)
	}
	p.noteRounding()
	return nil
}

// scoreHeldOut gives the record its scores and its summary.
func (p *pipeline) scoreHeldOut(validated *metrics.Interaction) error {
	heldOut, err := p.playHeldOut(validated)
	if err != nil {
		return err
	}
	r := &p.result.Record
	return cores.All(p.evaluator.Threads,
		func() (err error) { r.Metrics, err = p.score(p.result.Played, heldOut); return err },
		func() (err error) { r.Summary, err = p.summarise(); return err },
		func() (err error) { r.Agreement, err = p.agreement(p.fit.Kept, heldOut); return err })
}

// encodeAll gives every cell its symbol, unless that has been done.
func (p *pipeline) encodeAll(sender *sendermodel.Sender) (err error) {
	if p.symbols == nil {
		p.symbols, err = p.evaluator.Symbols(sender.Function, numbers.Span[int32](0, p.table.Len()))
	}
	return err
}

// symbolsOf returns the symbols of some rows.
func (p *pipeline) symbolsOf(rows []int32) []int64 {
	length := len(p.symbols) / p.table.Len()
	symbols := make([]int64, 0, len(rows)*length)
	for _, row := range rows {
		symbols = append(symbols, p.symbols[int(row)*length:][:length]...)
	}
	return symbols
}

// checkExports compares the files of both agents with the agents themselves, on some training cells.
func (p *pipeline) checkExports() error {
	const maxCells, candidates = 128, 2
	o, spec := &p.result, p.fit.Kept.Spec
	rows := p.evaluator.Thin(p.split.Rows(cells.Training), maxCells)
	values := make([]float32, len(rows)*ops.Shape(o.Sender.Shape()).Size())
	if err := p.evaluator.Items().Gather(values, rows); err != nil {
		return err
	}
	symbols := make([]float32, len(rows)*o.Sender.Length)
	for i := range symbols {
		symbols[i] = float32(i % o.Sender.Function.Output("scores").Dim(-1))
	}
	heard := [][]float32{symbols, slices.Repeat(values, candidates)}[:len(o.Receiver.Function.Inputs())]
	if own := spec.ReceiverInput; len(own.Shape) > 0 {
		heard[1] = make([]float32, len(rows)*ops.Shape(own.Shape).Size())
		for i := range heard[1] {
			heard[1][i] = float32(i % cmp.Or(own.Range, 3))
		}
	}
	return cmp.Or(runfolder.CheckExport(o.Sender.Model, candidates, values), runfolder.CheckExport(o.Receiver, candidates, heard...))
}

func (p *pipeline) score(played *metrics.Interaction, rows []int32) (metrics.Scores, error) {
	return metrics.ScoreAll(played, p.table, rows, p.settings.World.Attributes)
}

// scoreValidation has the trial's agents, which have not learned from the validation cells, play on them. It returns nil if there are none.
func (p *pipeline) scoreValidation(trialSender *sendermodel.Sender) (*metrics.Interaction, error) {
	rows := p.split.Rows(cells.Validation)
	if len(rows) == 0 {
		return nil, nil
	}
	validated, err := p.evaluator.Evaluate(trialSender, p.fit.Trial.Receiver, rows)
	if err != nil {
		return nil, err
	}
	validated.Samples = p.groupsOf(rows)
	scores := metrics.Score(validated)
	// These runs are chosen by their language, whose measures would slow a short default run.
	if trialSender.Length > 1 || validated.Answers != nil {
		scores, err = p.score(validated, rows)
	}
	p.result.Record.Validation = &scores
	return validated, err
}

// playHeldOut gives the result its play on the last part of the split that has cells, and returns those.
func (p *pipeline) playHeldOut(validated *metrics.Interaction) (heldOut []int32, err error) {
	o, r := &p.result, &p.result.Record
	r.Cells = map[string]int{}
	var scoredOn cells.Part
	for _, part := range []cells.Part{cells.Training, cells.Validation, cells.Test} {
		rows := p.split.Rows(part)
		if r.Cells[part.String()] = len(rows); len(rows) > 0 {
			scoredOn, heldOut = part, rows
		}
	}
	r.ScoredOn = scoredOn.String()
	if err := p.modality.addScores(validated); err != nil {
		return nil, err
	}
	if scoredOn == cells.Validation {
		// The trial's play stands, with the symbols of the kept sender, as only they match the lexicon.
		o.Played = validated
		o.Played.Symbols = p.symbolsOf(heldOut)
	} else if o.Played, err = p.evaluator.Evaluate(o.Sender, o.Receiver.Function, heldOut); err == nil && scoredOn == cells.Test {
		o.Played.Samples, o.Played.Further = p.groupsOf(heldOut), validated
	}
	return heldOut, err
}

// agreement compares the senders of a population on some rows. It is nil for a single sender.
func (p *pipeline) agreement(result *sdk.Result, rows []int32) (*metrics.PopulationAgreement, error) {
	const maxSenders, maxCells = 16, 10_000
	members := result.Members[:min(len(result.Members), p.settings.Population.Senders, maxSenders)]
	if len(members) < 2 {
		return nil, nil
	}
	spoken := make([]*metrics.Interaction, len(members))
	for i, member := range members {
		var err error
		if spoken[i], err = p.evaluator.Speak(member.Sender, cells.Thin(rows, maxCells)); err != nil {
			return nil, err
		}
	}
	return new(metrics.AgreeAll(spoken)), nil
}

func (p *pipeline) summarise() (*metrics.Summary, error) {
	o := &p.result
	words, err := o.Sender.WordsOf(p.symbols)
	if err != nil {
		return nil, err
	}
	return metrics.Summarise(metrics.Record{
		Table: p.table, Symbols: p.symbols, HeldOut: o.Played, Words: words, Curves: curvesOf(p.fit.Trial.State.Curve, o.Played), Threads: p.evaluator.Threads,
	})
}

func curvesOf(points []sdk.Point, played *metrics.Interaction) []metrics.Curve {
	loss := metrics.Curve{Measure: "loss", Split: "training"}
	validation := metrics.Curve{Measure: "identification", Split: "validation"}
	if played.Answers != nil {
		validation.Measure = "reconstruction"
	} else if played.Hits == nil && played.Named != nil {
		validation.Measure = "balanced accuracy"
	}
	for _, point := range points {
		loss.Steps, loss.Values = append(loss.Steps, point.Step), append(loss.Values, point.Loss)
		if point.Validation != nil && (played.Hits != nil || played.Answers != nil || played.Named != nil) {
			validation.Steps, validation.Values = append(validation.Steps, point.Step), append(validation.Values, *point.Validation)
		}
	}
	return slices.DeleteFunc(append([]metrics.Curve{loss, validation}, metrics.FigureCurves(points)...), func(c metrics.Curve) bool { return c.Steps == nil })
}

// Score scores a finished run on every measured cell of a table with its features.
func (o Result) Score(table *cells.Table, threads int) (scores metrics.Scores, err error) {
	rows := table.MeasuredRows()
	evaluator, err := eval.Evaluator{Table: table, Threads: threads}.WithNeighbours(o.Sender.Neighbours, table.Samples)
	if err != nil {
		return scores, err
	}
	played, err := evaluator.Evaluate(o.Sender, o.Receiver.Function, rows)
	if err != nil {
		return scores, err
	}
	played.Samples = numbers.Pick(table.Groups, rows)
	if played.Samples == nil {
		played.Samples = numbers.Pick(table.Samples, rows)
	}
	scores, err = metrics.ScoreAll(played, table, rows, o.Record.Settings.World.Attributes)
	named := o.Sender.ClassesAmong(table.Classes)
	for class, name := range table.Classes {
		if !slices.Contains(named, int32(class)) {
			scores.UnknownClasses = append(scores.UnknownClasses, name)
		}
	}
	return scores, err
}
