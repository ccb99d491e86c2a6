package cells

import (
	"cmp"
	"slices"

	"github.com/escell/escell/internal/numbers"
)

// Tiles divides some rows, which must have positions, into compact tiles of about the given number of cells.
// No tile crosses a sample.
func (t *Table) Tiles(rows []int32, size int) (tiles [][]int32) {
	for _, places := range numbers.Groups(t.samplesOf(rows), max(len(t.SampleNames), 1)) {
		if len(places) > 0 {
			own := numbers.Pick(rows, places)
			tiles = t.cut(tiles, own, max((len(own)+size/2)/size, 1))
		}
	}
	return tiles
}

// Tiled returns the table with tiles as its groups, so that a split keeps close cells together. Cells without a
// position join the first.
func (t *Table) Tiled(size int) *Table {
	tiled := *t
	placed := slices.DeleteFunc(numbers.Span[int32](0, t.Len()), func(row int32) bool { return missing(t.X[row] + t.Y[row]) })
	tiles := t.Tiles(placed, size)
	tiled.Groups, tiled.GroupNames = make([]int32, t.Len()), make([]string, max(len(tiles), 1))
	for tile, rows := range tiles {
		for _, row := range rows {
			tiled.Groups[row] = int32(tile)
		}
	}
	return &tiled
}

// Grouped returns a copy of a table with positions in which a split keeps neighbours together. Its groups are the
// table's own; or, if allowed, its samples where there are four or more; or else tiles.
func (t *Table) Grouped(bySample bool) (grouped *Table, tiled bool) {
	const minSamples, minTiles, cellsInTile = 4, 10, 2000
	grouped = new(*t)
	switch {
	case t.Groups != nil:
	case bySample && len(t.SampleNames) >= minSamples:
		grouped.Groups, grouped.GroupNames = t.Samples, t.SampleNames
	default:
		return t.Tiled(min(t.Len()/minTiles+1, cellsInTile)), true
	}
	return grouped, false
}

// SamplesApart returns a number for each cell that differs between samples, and between the parts of a split.
// Neighbours that are sought among cells of one number cross neither.
func (t *Table) SamplesApart(parts []Part) []int32 {
	apart := make([]int32, len(parts))
	for row, part := range parts {
		if apart[row] = int32(part); t.Samples != nil {
			apart[row] += t.Samples[row] * int32(Unused+1)
		}
	}
	return apart
}

func (t *Table) samplesOf(rows []int32) []int32 {
	if t.Samples == nil {
		return make([]int32, len(rows))
	}
	return numbers.Pick(t.Samples, rows)
}

// cut appends a number of tiles of equal count, by halving the rows across their longer side as a k-d tree does.
func (t *Table) cut(tiles [][]int32, rows []int32, count int) [][]int32 {
	const probes = 256
	if count == 1 || len(rows) < 2 {
		return append(tiles, rows)
	}
	// The quartiles of a few cells stand for all, and ignore a stray one.
	few := Thin(rows, probes)
	xs, ys := slices.Sorted(slices.Values(numbers.Pick(t.X, few))), slices.Sorted(slices.Values(numbers.Pick(t.Y, few)))
	along, sorted := t.X, xs
	if low, high := len(few)/4, 3*len(few)/4; ys[high]-ys[low] > xs[high]-xs[low] {
		along, sorted = t.Y, ys
	}
	border, below := sorted[len(few)*(count/2)/count], 0
	for i, row := range rows {
		if cmp.Less(along[row], border) {
			rows[below], rows[i], below = row, rows[below], below+1
		}
	}
	if below == 0 { // Most of them lie at one position.
		below = len(rows) / 2
	}
	return t.cut(t.cut(tiles, rows[:below], count/2), rows[below:], count-count/2)
}
