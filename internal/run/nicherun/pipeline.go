package nicherun

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/nearest"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/cellrun"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// The limits of a training.
const maxTypes, maxNiches, minCells = 500, 256, 100

// pipeline is one run. It is a [run.Kind].
type pipeline struct {
	settings cellrun.Settings
	random   *rand.Rand
	earlier  *continued
	// whole has every cell's surroundings as encoding finds them. In apart they never cross the split.
	whole, apart *Tissue
	// training is the sample of places that is learned from, and heldOut the one that is scored.
	training, heldOut *cells.Table
	types             sdk.Table // on the spot of each training place

	result cellrun.Result
}

// Train learns niches from the labels and positions of a table, which is only read. From, if set, is a run to continue.
func Train(ctx context.Context, table *cells.Table, s cellrun.Settings, o run.Options, from *cellrun.Result) (*cellrun.Result, error) {
	if err := s.Check(table); err != nil {
		return nil, err
	}
	var earlier *continued
	types := table.Classes
	if from != nil {
		var err error
		if earlier, types, err = newContinued(from, types, s); err != nil {
			return nil, err
		}
		if o, s.Sender, err = earlier.offer(o); err != nil {
			return nil, err
		}
	}
	whole, err := NewTissue(sendermodel.Surroundings{Types: types, Sizes: s.Surroundings}, table, o.Threads)
	switch {
	case err != nil:
		return nil, err
	case len(whole.Types) > maxTypes:
		return nil, fmt.Errorf("the cells have %d types, and the limit for niches is %d; name a coarser column with --label", len(whole.Types), maxTypes)
	case s.Symbols > maxNiches:
		return nil, fmt.Errorf("symbols is %d, and the limit for niches is %d", s.Symbols, maxNiches)
	}
	p := &pipeline{settings: s, whole: whole, earlier: earlier, random: rand.New(rand.NewPCG(s.Seed, 16))}
	if err := run.Train(ctx, p, o); err != nil {
		return nil, err
	}
	return &p.result, nil
}

// Split holds out test cells, samples the places of both parts, and finds the niches that the game starts from.
func (p *pipeline) Split(ctx context.Context) (plan run.Plan, err error) {
	const maxTraining, maxHeldOut = 40_000, 20_000
	if err := p.divide(); err != nil {
		return plan, err
	}
	var rows [cells.Unused][]int32
	for _, row := range p.apart.typed() {
		rows[p.result.Parts[row]] = append(rows[p.result.Parts[row]], row)
	}
	if len(rows[cells.Training]) < minCells {
		return plan, fmt.Errorf("%d training cells have a type and a position, and niches need at least %d", len(rows[cells.Training]), minCells)
	}
	p.training, p.result.PlayedRows, err = p.apart.samplePlaces(ctx, rows[cells.Training], maxTraining, p.random)
	if err != nil {
		return plan, err
	}
	p.types, err = p.apart.nearestTypes(p.result.PlayedRows)
	p.heldOut, p.result.Record.ScoredOn = p.training, cells.Training.String()
	if err == nil && len(rows[cells.Test]) > 0 {
		p.result.Record.ScoredOn = cells.Test.String()
		p.heldOut, p.result.PlayedRows, err = p.apart.samplePlaces(ctx, rows[cells.Test], maxHeldOut, p.random)
	}
	if err != nil {
		return plan, err
	}

	s, all := &p.settings, numbers.Span[int32](0, p.training.Len())
	job := sdk.Job{
		World:   sdk.World{Size: len(all), Item: sdk.Item{Shape: []int{p.whole.Width()}}, Tables: map[string]sdk.Table{sdk.NearestTypes: p.types}},
		Items:   sdk.Matrix{Values: p.training.Values, Width: p.whole.Width()},
		Channel: s.Channel, Population: s.Population, Discrete: true, Seed: s.Seed,
	}
	p.training.Place(&job.World, all)
	first, err := p.start()
	if err != nil {
		return plan, err
	}
	// The start reaches the agents as the world's classes.
	job.Prepare, job.World.Labels, job.World.Classes, job.World.Symbols = first.scaling, first.niches, first.count, first.count
	return run.Plan{
		Settings: s, Parts: run.Parts{Game: &s.Game, Sender: &s.Sender, Receiver: &s.Receiver, Training: &s.Training},
		Trial: job, Digests: run.DigestsOf(job), Observe: p.observe,
	}, nil
}

// divide holds out whole groups, samples or tiles. Nothing is chosen by validation, so those cells are trained on too.
func (p *pipeline) divide() error {
	// A continued run must not hold out the one slide that was added.
	grouped, tiled := p.whole.table.Grouped(p.settings.Split != "cells" && p.earlier == nil)
	grouped.Labels, grouped.Classes = nil, nil
	split, err := cells.NewSplit(grouped, p.settings.TestFraction, p.settings.Seed)
	if err != nil {
		return err
	}
	r := &p.result.Record
	p.result.Parts, r.Cells = slices.Repeat([]cells.Part{cells.Unused}, grouped.Len()), map[string]int{}
	var counts [cells.Unused]int
	partOf := slices.Repeat([]cells.Part{cells.Unused}, len(grouped.GroupNames))
	for _, row := range p.whole.index.Order {
		part := cells.Training
		if split.Parts[row] == cells.Test {
			part = cells.Test
		}
		p.result.Parts[row], partOf[grouped.Groups[row]] = part, part
		counts[part]++
	}
	for part, count := range counts {
		r.Cells[cells.Part(part).String()] = count
	}
	if unplaced := grouped.Len() - len(p.whole.index.Order); unplaced > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d cells have no position, and so no niche.", unplaced))
	}
	if !tiled {
		r.Samples = map[string][]string{}
		for group, part := range partOf {
			if part != cells.Unused {
				r.Samples[part.String()] = append(r.Samples[part.String()], grouped.GroupNames[group])
			}
		}
	}
	p.apart = new(*p.whole)
	if counts[cells.Test] > 0 {
		p.apart.index = nearest.New(grouped.X, grouped.Y, grouped.SamplesApart(p.result.Parts), p.whole.types)
	}
	return nil
}
