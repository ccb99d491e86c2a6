package nicherun

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/nearest"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// samplePlaces returns a table of the surroundings of some of the given cells, which are in the index's order. It
// takes every fourth, since closer cells have much the same surroundings. Of a large cohort it takes them from a random
// choice of tiles, so that each place keeps its neighbours and a training's cost stops growing.
func (t *Tissue) samplePlaces(ctx context.Context, rows []int32, maxPlaces int, random *rand.Rand) (*cells.Table, []int32, error) {
	const thinning, minPlaces, placesInTile, maxValues = 4, 2000, 100, 1 << 23
	rows = cells.Thin(rows, max(len(rows)/thinning, minPlaces))
	if room := min(maxPlaces, maxValues/t.Width()); len(rows) > room {
		tiles := t.table.Tiles(rows, placesInTile)
		random.Shuffle(len(tiles), func(i, j int) { tiles[i], tiles[j] = tiles[j], tiles[i] })
		rows = slices.Concat(tiles...)[:room]
	}
	places := t.table.Pick(rows)
	places.Features, places.Values, places.Labels, places.Classes = t.Features(), make([]float32, len(rows)*t.Width()), nil, nil
	return places, rows, t.each(ctx, rows, func(first int, shares []float32) error {
		copy(places.Values[first*t.Width():], shares)
		return nil
	})
}

// nearestTypes returns the types of the few cells that lie nearest to each of some, which have types themselves.
func (t *Tissue) nearestTypes(rows []int32) (sdk.Table, error) {
	const width = 6
	table := sdk.Table{Width: width, Values: make([]int32, len(rows)*width)}
	return table, t.index.Around(rows, width, func(place int, around []int32) {
		for i := range width {
			table.Values[place*width+i] = t.types[around[i%len(around)]]
		}
	})
}

// typed returns the cells that have a type and a position, in the index's order.
func (t *Tissue) typed() []int32 {
	return slices.DeleteFunc(slices.Clone(t.index.Order), func(row int32) bool { return t.types[row] < 0 })
}

// pairs returns some places, and for each one of the nearest places, about as far as the game looks.
func pairs(places *cells.Table, random *rand.Rand) (chosen, beside []int32, err error) {
	const maxPairs, reach = 4000, 48
	chosen = cells.Thin(numbers.Span[int32](0, places.Len()), maxPairs)
	beside = make([]int32, len(chosen))
	return chosen, beside, nearest.New(places.X, places.Y, places.Samples, nil).Around(chosen, reach, func(i int, around []int32) {
		beside[i] = around[random.IntN(len(around))]
	})
}
