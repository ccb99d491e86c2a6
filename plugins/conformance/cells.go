package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// cellArena is a table of simulated cells, or of their patches.
type cellArena struct {
	cast
	table  *cells.Table
	length int
	run    *escell.Run
}

const vocabulary = 20

func (a *cellArena) job() (sdk.Job, error) {
	table, rows := a.table, numbers.Span[int32](0, a.table.Len())
	job := sdk.Job{
		World: sdk.World{
			Size: len(rows), Item: sdk.Item{Shape: []int{len(table.Features)}},
			Labels: table.Labels, Classes: len(table.Classes), Symbols: vocabulary, Length: a.length,
		},
		Items: sdk.Matrix{Values: table.Values, Width: len(table.Features)}, Prepare: cells.FitScaling(table, rows).Function(),
	}
	if patches := table.Patches; patches != nil {
		places, each := table.Neighbours(rows)
		job.World.Item.Shape, job.World.Tables = patches.Shape(len(table.Features)), map[string]sdk.Table{sdk.Neighbours: {Width: each, Values: places}}
		job.Items, job.Prepare = patches.Source, cells.FitScaling(table, rows).OfPatches(patches.Patch)
	}
	var errs [3]error
	job.Game, _, errs[0] = a.registry.Game(sdk.Part{"name": a.game})
	job.Sender, _, errs[1] = a.registry.Sender(sdk.Part{"name": a.sender})
	job.Receiver, _, errs[2] = a.registry.Receiver(sdk.Part{"name": a.receiver})
	return job, errors.Join(errs[:]...)
}

func (a *cellArena) learn(ctx context.Context, steps int) (figure string, learned bool, err error) {
	settings := escell.Settings{
		Game: sdk.Part{"name": a.game}, Sender: sdk.Part{"name": a.sender}, Receiver: sdk.Part{"name": a.receiver},
		Length: a.length, Symbols: vocabulary, Seed: 1, TestFraction: 0.3, Training: sdk.Training{Steps: steps, Rate: 0.01, Checks: 1},
	}
	if a.run, err = escell.Train(ctx, a.table, settings, escell.Options{Registry: a.registry, Threads: 1}); err != nil {
		return "", false, err
	}
	scores := a.run.Record.Metrics
	measure, value, interval, choices := "identification", scores.Identification, scores.IdentificationInterval, scores.Candidates
	if value == nil { // The receiver picks among no candidates.
		measure, value, interval, choices = "balanced accuracy", scores.BalancedAccuracy, scores.BalancedAccuracyInterval, len(a.table.Classes)
	}
	if value == nil || len(interval) == 0 {
		return "", false, errors.New("the run has no figure to compare with chance")
	}
	const margin = 0.05
	chance := 1 / float64(choices)
	return fmt.Sprintf("%s %.0f%% where chance is %.0f%%", measure, 100**value, 100*chance), interval[0] > chance+margin, nil
}

// reopen goes through the run's files. Training has already checked both models against onnx-go's reading of them.
func (a *cellArena) reopen(_ context.Context, folder string) (string, error) {
	if err := a.run.Save(folder, escell.SaveOptions{}); err != nil {
		return "", err
	}
	saved, err := escell.Open(folder)
	if err != nil {
		return "", err
	}
	values := a.table.Values
	if a.table.Patches != nil {
		values = a.table.Patches.Source.(sdk.Matrix).Values
	}
	want, err := a.run.Encode(values)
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
	return fmt.Sprintf("sender.onnx gives the same symbols for %d cells", a.table.Len()), nil
}
