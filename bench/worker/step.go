package main

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/plugins"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// A result is the loss of each of the first steps, and then the mean loss of each tenth of the training.
const firstSteps, tenths = 4, 10

// prepareStep readies a training whose steps are timed. The first tenth is left out, and with it the building of the graph.
func prepareStep(r request) (work, error) {
	job, err := newJob(r)
	if err != nil {
		return nil, err
	}
	start := job
	start.Training.Checks = job.Training.Steps
	start.Callbacks = []func(sdk.Point, *sdk.Agents) error{func(p sdk.Point, _ *sdk.Agents) error {
		if p.Step == firstSteps {
			return sdk.ErrStop
		}
		return nil
	}}
	first, err := losses(start)
	if err == nil && r.Graph != "" {
		err = describe(job, r.Graph)
	}
	job.Training.Checks = tenths
	return func() (lap, error) {
		var since func() lap
		var took lap
		job.Progress = func(p sdk.Progress) {
			switch {
			case p.Point == nil:
			case since == nil:
				runtime.GC() // The garbage is from building the graph: a step makes none.
				since = stopwatch()
			default:
				took = since()
			}
		}
		curve, err := losses(job)
		const whole = float64(tenths) / (tenths - 1)
		return lap{took.clock * whole, took.processor * whole}, errors.Join(err, writeNumbers(r.Out, slices.Concat(first, curve)))
	}, err
}

func losses(job sdk.Job) ([]float64, error) {
	result, err := sdk.Train(context.Background(), job)
	if err != nil {
		return nil, err
	}
	var all []float64
	for _, point := range result.State.Curve {
		all = append(all, point.Loss)
	}
	return all, nil
}

// newJob returns the job that escell.Train would run, were no cells held out.
func newJob(r request) (sdk.Job, error) {
	var errs [6]error
	table := &cells.Table{Features: make([]string, r.Shape[1])}
	table.Values, errs[0] = readNumbers[float32](r.Values)
	table.Labels, errs[1] = readNumbers[int32](r.Labels)
	s, err := escell.Configure(table, r.Settings)
	if err = errors.Join(errs[0], errs[1], err); err != nil {
		return sdk.Job{}, err
	}
	job := sdk.Job{
		World: sdk.World{
			Size: r.Shape[0], Item: sdk.Item{Shape: r.Shape[1:]}, Labels: table.Labels, Classes: int(slices.Max(table.Labels)) + 1,
			Symbols: s.Symbols, Length: s.Length,
		},
		Items: sdk.Matrix{Values: table.Values, Width: len(table.Values) / r.Shape[0]}, Channel: s.Channel, Threads: r.Threads,
	}
	if len(r.Shape) == 2 {
		job.Prepare = cells.FitScaling(table, allRows(job)).Function()
	}
	registry, err := registryFor(r)
	if err != nil {
		return job, err
	}
	job.Training, errs[2] = s.Training.Complete()
	job.Game, _, errs[3] = registry.Game(s.Game)
	job.Sender, _, errs[4] = registry.Sender(s.Sender)
	job.Receiver, _, errs[5] = registry.Receiver(s.Receiver)
	return job, errors.Join(errs[:]...)
}

func registryFor(r request) (*sdk.Registry, error) {
	if !r.Plugin {
		return escell.Builtins(), nil
	}
	plugin, err := plugins.Start(context.Background(), os.Args[0], plugins.Options{}) // It ends when this process does.
	if err != nil {
		return nil, err
	}
	registry := new(sdk.Registry)
	return registry, registry.Add(plugin.Entries...)
}

func allRows(job sdk.Job) []int32 { return numbers.Span[int32](0, job.World.Size) }
