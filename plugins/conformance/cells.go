package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run/eval"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
)

// cellWorld is a table of simulated cells, of their patches, or of combinations of attributes.
type cellWorld struct {
	parts
	table      *cells.Table
	length     int
	neighbours int
	attributes escell.World
	run        *escell.Run
}

const vocabulary = 20

func (w *cellWorld) job() (sdk.Job, error) {
	table, rows := w.table, numbers.Span[int32](0, w.table.Len())
	job := sdk.Job{
		World: sdk.World{
			Size: len(rows), Item: sdk.Item{Shape: []int{len(table.Features)}},
			Labels: table.Labels, Classes: len(table.Classes), Symbols: vocabulary, Length: w.length,
		},
		Items: sdk.Matrix{Values: table.Values, Width: len(table.Features)}, Prepare: cells.FitScaling(table, rows).Function(),
	}
	if job.World.Attributes = w.attributes.Attributes; job.World.Attributes > 0 {
		job.Prepare = graph.Function{}
	}
	table.Place(&job.World, rows)
	if w.neighbours > 0 {
		evaluator, err := eval.Evaluator{Table: table}.WithNeighbours(w.neighbours, table.Samples)
		if err != nil {
			return job, err
		}
		job.Items, job.World.Item.Shape = evaluator.Items(), []int{1 + w.neighbours, len(table.Features)}
	}
	if patches := table.Patches; patches != nil {
		places, each := table.Neighbours(rows)
		job.World.Item.Shape, job.World.Tables = patches.Shape(len(table.Features)), map[string]sdk.Table{sdk.Neighbours: {Width: each, Values: places}}
		job.Items, job.Prepare = patches.Source, cells.FitScaling(table, rows).OfPatches(patches.Patch)
	}
	var errs [3]error
	job.Game, _, errs[0] = w.registry.Game(sdk.Part{"name": w.game})
	job.Sender, _, errs[1] = w.registry.Sender(sdk.Part{"name": w.sender})
	job.Receiver, _, errs[2] = w.registry.Receiver(sdk.Part{"name": w.receiver})
	return job, errors.Join(errs[:]...)
}

func (w *cellWorld) learn(ctx context.Context, steps int) (figure string, learned bool, err error) {
	settings := escell.Settings{
		Game: sdk.Part{"name": w.game}, Sender: sdk.Part{"name": w.sender}, Receiver: sdk.Part{"name": w.receiver},
		Length: w.length, Neighbours: w.neighbours, Symbols: vocabulary, Seed: 1, TestFraction: 0.3, Training: sdk.Training{Steps: steps, Rate: 0.01, Checks: 1},
	}
	if w.attributes.Attributes > 0 {
		settings.World, settings.TestFraction = w.attributes, 0
	}
	if w.run, err = escell.Train(ctx, w.table, settings, escell.Options{Registry: w.registry, Threads: 1}); err != nil {
		return "", false, err
	}
	scores := w.run.Record.Metrics
	measure, value, interval, choices := "identification", scores.Identification, scores.IdentificationInterval, scores.Candidates
	if value == nil { // The receiver picks among no candidates.
		measure, value, interval, choices = "balanced accuracy", scores.BalancedAccuracy, scores.BalancedAccuracyInterval, len(w.table.Classes)
	}
	if value == nil || len(interval) == 0 {
		return w.lowersLoss(ctx, settings.Training)
	}
	const margin = 0.05
	chance := 1 / float64(choices)
	return fmt.Sprintf("%s %.0f%% where chance is %.0f%%", measure, 100**value, 100*chance), interval[0] > chance+margin, nil
}

// lowersLoss judges a game whose chance level is not known, by the loss of untrained agents.
func (w *cellWorld) lowersLoss(ctx context.Context, training sdk.Training) (figure string, learned bool, err error) {
	job, err := w.job()
	if err != nil {
		return "", false, err
	}
	job.Training, job.Training.Checks, job.Threads = training, 100, 1
	result, err := sdk.Train(ctx, job)
	if err != nil {
		return "", false, err
	}
	curve := result.State.Curve
	first, last := curve[0].Loss, curve[len(curve)-1].Loss
	return fmt.Sprintf("a loss of %.3g where it began at %.3g", last, first), last < first-0.25*math.Abs(first), nil
}

// reopen goes through the run's files. Training has already checked both models against onnx-go's reading of them.
func (w *cellWorld) reopen(_ context.Context, folder string) (string, error) {
	if err := w.run.Save(folder, escell.SaveOptions{}); err != nil {
		return "", err
	}
	saved, err := escell.Open(folder)
	if err != nil {
		return "", err
	}
	job, err := w.job()
	if err != nil {
		return "", err
	}
	values := make([]float32, w.table.Len()*saved.Width())
	if err := job.Items.Gather(values, numbers.Span[int32](0, w.table.Len())); err != nil {
		return "", err
	}
	want, err := w.run.Encode(values)
	if err != nil {
		return "", err
	}
	got, err := saved.Encode(values)
	if err != nil {
		return "", err
	}
	if !slices.Equal(got, want) {
		return "", errors.New("sender.onnx gives other symbols than the trained sender")
	}
	return fmt.Sprintf("sender.onnx gives the same symbols for %d cells", w.table.Len()), nil
}
