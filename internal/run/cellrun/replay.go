package cellrun

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/phenotypes"
)

// replay plays the game again, briefly, from other seeds and on other shares of the cells, to see which
// populations come back.
func (p *pipeline) replay(ctx context.Context, strata *phenotypes.Strata, rows []int32, found []phenotypes.Population) error {
	const steps = 100
	for i := 0; i < p.settings.Replays && len(found) > 0; i++ {
		seed := p.settings.Seed + uint64(i) + 1
		job := p.fit.WithParts(p.jobOn(p.someOf(rows, rand.New(rand.NewPCG(seed, 4)))))
		job.Seed, job.Training.Steps, job.Training.Checks = seed, steps, 1
		result, err := sdk.Train(ctx, job)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			continue // A share of a tiny table may be too little to play on. The population then counts fewer replays.
		}
		symbols, err := p.evaluator.Symbols(result.Sender, strata.Rows)
		if err != nil {
			return err
		}
		for j := range found {
			strata.Compare(&found[j], symbols)
		}
	}
	return nil
}

// someOf returns a random share of each class's rows, and a smaller one of a large class's.
func (p *pipeline) someOf(rows []int32, random *rand.Rand) []int32 {
	const share, cellsInAll, cellsOfClass = 0.7, 10_000, 400
	labels, counts := p.table.LabelsOf(rows), map[int32]float64{}
	if labels == nil {
		labels = slices.Repeat([]int32{cells.Unlabelled}, len(rows))
	}
	for _, label := range labels {
		counts[label]++
	}
	room := max(cellsInAll/float64(len(counts)), cellsOfClass)
	var some []int32
	for i, label := range labels {
		// Where labels are few, they are all needed.
		if random.Float64() < min(share, room/counts[label]) || p.fewLabels && label >= 0 {
			some = append(some, rows[i])
		}
	}
	return some
}
