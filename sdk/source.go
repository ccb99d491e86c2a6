package sdk

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// Source holds the raw items. It must be safe for concurrent use.
type Source interface {
	// Len returns the number of items.
	Len() int
	// Gather copies the items of the given rows into dst, one after another.
	Gather(dst []float32, rows []int32) error
}

// Matrix is a Source in memory: one row of Width values for each item.
type Matrix struct {
	Values []float32
	Width  int
}

// Len implements Source.
func (m Matrix) Len() int { return len(m.Values) / max(m.Width, 1) }

// Gather implements Source. The rows must be in range.
func (m Matrix) Gather(dst []float32, rows []int32) error {
	kernel.GatherRows(dst, m.Values, m.Width, rows)
	return nil
}

// examples samples the training items for agents and games to look at.
func (job *Job) examples() (Examples, error) {
	const maxItems, maxValues = 20_000, 1 << 23
	world, width := job.World, ops.Shape(job.World.Item.Shape).Size()
	e := Examples{known: new(sync.Map)}
	groups := world.Members()
	for _, members := range groups {
		e.Counts = append(e.Counts, len(members))
	}
	if job.Items == nil {
		return e, nil
	}
	var unlabelled []int32
	for row := range int32(world.Size) {
		if world.Labels == nil || world.Labels[row] < 0 {
			unlabelled = append(unlabelled, row)
		}
	}
	// Small groups are taken whole, and what they leave goes to the larger ones.
	groups = append(groups, unlabelled)
	slices.SortStableFunc(groups, func(a, b []int32) int { return len(a) - len(b) })
	random, room := rand.New(rand.NewPCG(job.Seed, 1)), min(maxItems, max(maxValues/width, 1))
	for i, rows := range groups {
		take := min(len(rows), (room-len(e.Rows))/(len(groups)-i))
		for j := range take {
			k := j + random.IntN(len(rows)-j)
			rows[j], rows[k] = rows[k], rows[j]
		}
		e.Rows = append(e.Rows, rows[:take]...)
	}
	slices.Sort(e.Rows)

	stored := make([]int32, len(e.Rows))
	for i, row := range e.Rows {
		if stored[i] = job.stored(row); world.Labels != nil {
			e.Labels = append(e.Labels, world.Labels[row])
		}
	}
	e.Values = make([]float32, len(stored)*width)
	if err := job.Items.Gather(e.Values, stored); err != nil {
		return e, err
	}
	raw := world.Item.input("items", graph.N)
	scaled := (&linker{prepare: job.Prepare}).scaled(ops.NodeOf(raw))
	var err error
	e.Values, err = graph.NewFunction(raw).With("scaled", value(scaled)).Run("scaled", e.Values)
	return e, err
}

// scaledAhead returns the job whose items the steps are fed. Where the examples hold every item, already scaled,
// it reads those, and no step scales again. The numbers are the same either way.
func (job *Job) scaledAhead() *Job {
	e, width := job.World.Examples, ops.Shape(job.World.Item.Shape).Size()
	if job.Items == nil || len(e.Rows) != job.World.Size || len(e.Values) != len(e.Rows)*width {
		return job
	}
	ahead := *job
	ahead.Items, ahead.Rows, ahead.Prepare = Matrix{Values: e.Values, Width: width}, nil, graph.Function{}
	return &ahead
}

// stored returns the source's row for one of the world's.
func (job *Job) stored(row int32) int32 {
	if job.Rows == nil {
		return row
	}
	return job.Rows[row]
}
