package cellrun

import (
	"cmp"
	"context"
	"slices"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/phenotypes"
)

// Outcome is a finished lesson. Most of its fields become those of the same names in a run's record.
type Outcome struct {
	Sender      *sendermodel.Sender
	Receiver    export.Model
	Spec        sdk.Spec
	Steps       int
	Parts       []cells.Part
	Notes       []string
	Samples     map[string][]string
	Corrections map[string]cells.Correction
	Refitted    bool
	Findings    *phenotypes.Findings

	Cells      map[string]int
	ScoredOn   cells.Part
	Played     *metrics.Interaction
	Metrics    metrics.Scores
	Validation *metrics.Scores
	World      map[string]metrics.Scores
	Agreement  *metrics.PopulationAgreement
	Summary    *metrics.Summary
	Figures    map[string]float64
}

// conclude turns trained agents into checked ONNX models, and scores them.
func (l *Lesson) conclude(ctx context.Context, kept, trial *sdk.Result) (*Outcome, error) {
	tried, err := l.name(trial.Agents, nil, cells.Training)
	final := tried
	if err == nil && kept != trial {
		final, err = l.name(kept.Agents, tried.calibration, cells.Training, cells.Validation)
	}
	if err != nil {
		return nil, err
	}
	o := &Outcome{Sender: final.Sender, Spec: kept.Spec, Steps: kept.State.Step, Refitted: kept != trial}
	o.Parts, o.Notes, o.Samples, o.Corrections = l.parts(), l.split.Notes, l.samplesByPart(), l.corrections
	if l.plan.Job.World.Attributes == 0 {
		if o.Sender, o.Findings, err = l.explain(ctx, final); err != nil {
			return nil, err
		}
	}
	o.Sender = o.Sender.Guarded()
	if o.Receiver, err = o.Sender.ReceiverModel(kept.Receiver); err != nil {
		return nil, err
	}
	if err := l.checkExports(o); err != nil {
		return nil, err
	}
	if err := l.judge(o, tried.Sender, trial.Receiver); err != nil {
		return nil, err
	}
	if o.Agreement, err = l.agreement(kept, l.split.Rows(o.ScoredOn)); err != nil {
		return nil, err
	}
	o.Figures = kept.State.Figures()
	o.Summary, err = l.summarise(o, trial.State.Curve)
	return o, err
}

// checkExports compares the files of both agents with the agents themselves, on some training cells.
func (l *Lesson) checkExports(o *Outcome) error {
	const mostCells, candidates = 512, 2
	rows := l.evaluator.Thin(l.split.Rows(cells.Training), mostCells)
	values := make([]float32, len(rows)*ops.Shape(o.Sender.Shape()).Size())
	if err := l.evaluator.Items().Gather(values, rows); err != nil {
		return err
	}
	symbols := make([]float32, len(rows)*o.Sender.Length)
	for i := range symbols {
		symbols[i] = float32(i % o.Spec.Symbols)
	}
	heard := [][]float32{symbols, slices.Repeat(values, candidates)}[:len(o.Receiver.Function.Inputs())]
	if own := o.Spec.ReceiverInput; len(own.Shape) > 0 {
		heard[1] = make([]float32, len(rows)*ops.Shape(own.Shape).Size())
		for i := range heard[1] {
			heard[1][i] = float32(i % cmp.Or(own.Range, 3))
		}
	}
	return cmp.Or(runfolder.CheckExport(o.Sender.Model, candidates, values), runfolder.CheckExport(o.Receiver, candidates, heard...))
}

func (l *Lesson) score(played *metrics.Interaction, rows []int32) (metrics.Scores, error) {
	return metrics.ScoreAll(played, l.table, rows, l.plan.Job.World.Attributes)
}

// judge scores the agents on the last part of the split that has cells. The validation cells are played by the
// trial's agents, which have not learned from them.
func (l *Lesson) judge(o *Outcome, trialSender *sendermodel.Sender, trialReceiver graph.Function) (err error) {
	o.Cells = map[string]int{}
	var heldOut []int32
	for _, part := range []cells.Part{cells.Training, cells.Validation, cells.Test} {
		rows := l.split.Rows(part)
		if o.Cells[part.String()] = len(rows); len(rows) > 0 {
			heldOut, o.ScoredOn = rows, part
		}
	}
	if rows := l.split.Rows(cells.Validation); len(rows) > 0 {
		validated, err := l.evaluator.Evaluate(trialSender, trialReceiver, rows)
		if err != nil {
			return err
		}
		validated.Samples = l.groupsOf(rows)
		// These runs are chosen by their language, whose measures would slow a short default run.
		if o.Validation = new(metrics.Score(validated)); o.Sender.Length > 1 || validated.Answers != nil || l.plan.Job.World.Attributes > 0 {
			if *o.Validation, err = l.score(validated, rows); err != nil {
				return err
			}
		}
		o.Played = validated
	}
	if o.ScoredOn == cells.Validation {
		// The trial's play stands, with the symbols of the kept sender, as only they match the lexicon.
		o.Played.Symbols, err = l.evaluator.Symbols(o.Sender.Function, heldOut)
	} else {
		validated := o.Played
		if o.Played, err = l.evaluator.Evaluate(o.Sender, o.Receiver.Function, heldOut); err == nil && o.ScoredOn == cells.Test {
			o.Played.Samples, o.Played.Further = l.groupsOf(heldOut), validated
		}
	}
	if err != nil {
		return err
	}
	if o.Metrics, err = l.score(o.Played, heldOut); err != nil || l.plan.Job.World.Attributes == 0 {
		return err
	}
	o.World = map[string]metrics.Scores{}
	for name, rows := range map[string][]int32{"training": l.split.Rows(cells.Training), "all": numbers.Span[int32](0, l.table.Len())} {
		played, err := l.evaluator.Evaluate(o.Sender, o.Receiver.Function, rows)
		if err == nil {
			o.World[name], err = l.score(played, rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// agreement compares the senders of a population on some rows. It is nil for a single sender.
func (l *Lesson) agreement(result *sdk.Result, rows []int32) (*metrics.PopulationAgreement, error) {
	const mostSenders, mostCells = 16, 10_000
	members := result.Members[:min(len(result.Members), l.plan.Job.Population.Senders, mostSenders)]
	if len(members) < 2 {
		return nil, nil
	}
	spoken := make([]*metrics.Interaction, len(members))
	for i, member := range members {
		var err error
		if spoken[i], err = l.evaluator.Speak(member.Sender, cells.Thin(rows, mostCells)); err != nil {
			return nil, err
		}
	}
	return new(metrics.AgreeAll(spoken)), nil
}

func (l *Lesson) summarise(o *Outcome, curve []sdk.Point) (*metrics.Summary, error) {
	symbols, err := l.evaluator.Symbols(o.Sender.Function, numbers.Span[int32](0, l.table.Len()))
	if err != nil {
		return nil, err
	}
	words, err := o.Sender.WordsOf(symbols)
	if err != nil {
		return nil, err
	}
	return metrics.Summarise(metrics.Record{
		Table: l.table, Symbols: symbols, HeldOut: o.Played, Words: words, Curves: curvesOf(curve, o.Played), Threads: l.evaluator.Threads,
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
