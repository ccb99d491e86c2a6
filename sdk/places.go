package sdk

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/escell/escell/internal/nearest"
	"github.com/escell/escell/sdk/graph"
)

// NearestTypes names the table, in a world of niches, that holds for each item the types of a few of its nearest cells.
const NearestTypes = "nearest types"

// maxNeighbours bounds the neighbours of one item.
const maxNeighbours = 256

// Covariate is a column that the user named for a game to use, such as a batch or an age. No agent sees it.
type Covariate struct {
	// Values holds a number for each item, or NaN. For a column of text it is a place in Levels.
	Values []float32
	Levels []string
}

// SampleWeight names the covariate, if a world has it, that says how often to draw each item beside the others of its class.
const SampleWeight = "sample_weight"

// Nearest returns, for each item, the rows of the k others that lie nearest to it in its sample, nearest first.
// An item stands in itself for those that it lacks. They are found anew at each call.
func (w World) Nearest(k int) (Table, error) {
	switch {
	case w.X == nil:
		return Table{}, errors.New("the cells have no positions; the table needs two columns such as x and y")
	case k < 1 || k > maxNeighbours:
		return Table{}, fmt.Errorf("a cell can have from 1 to %d neighbours, not %d", maxNeighbours, k)
	}
	if err := w.checkPlaces(); err != nil {
		return Table{}, err
	}
	rows, err := nearest.New(w.X, w.Y, w.Samples, nil).Table(k)
	return Table{Width: k, Values: rows}, err
}

// SamplesOf returns the samples, as indices, of the rows that the game draws under a name.
func (w World) SamplesOf(name string, shape ...int) graph.Value {
	return graph.Input(feedSamples+":"+name, graph.Index, slices.Clone(shape)...)
}

// CovariateOf returns a covariate's values for the rows that the game draws under a name.
func (w World) CovariateOf(covariate, name string, shape ...int) graph.Value {
	c, named := w.Covariates[covariate]
	if !named {
		return graph.Errorf("there is no covariate %q among %q; name its column with --covariates", covariate, slices.Sorted(maps.Keys(w.Covariates)))
	}
	return graph.Gather(graph.Const(c.Values), 0, w.Indices(name, shape...))
}

func (w World) checkPlaces() error {
	if w.Samples != nil && len(w.Samples) != w.Size || w.X != nil && len(w.X) != w.Size || len(w.X) != len(w.Y) {
		return fmt.Errorf("the world has %d items, with %d samples, %d X and %d Y positions", w.Size, len(w.Samples), len(w.X), len(w.Y))
	}
	if slices.ContainsFunc(w.Samples, func(sample int32) bool { return sample < 0 || int(sample) >= w.SampleCount }) {
		return fmt.Errorf("an item's sample is not one of the %d", w.SampleCount)
	}
	for name, c := range w.Covariates {
		if len(c.Values) != w.Size {
			return fmt.Errorf("the world has %d items, and the covariate %q has %d values", w.Size, name, len(c.Values))
		}
	}
	return nil
}
