package overlay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"image"
	"math"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/internal/outline"
	"github.com/escell/escell/sdk/tissue/measure"
)

// means returns each cell's mean in each layer.
func (s *Scene) means(ctx context.Context, layers []layer, cells []placed) ([][]float32, error) {
	features := []string{}
	for _, layer := range layers {
		features = append(features, layer.Channel+" mean")
	}
	table, located, err := measure.Table(ctx, s.Image, s.Mask, features, measure.Options{})
	if err != nil {
		return nil, err
	}
	means := make([][]float32, len(cells))
	for i, cell := range cells {
		row, _ := tissue.Find(located, cell.ID)
		means[i] = table.Row(row)
	}
	return means, nil
}

// typical returns, for each symbol, the cells that are nearest to its average in brightness and size.
// Cells that the edge cuts come last.
func typical(symbols int, cells []placed, means [][]float32, layers []layer, region image.Rectangle) [][]int {
	const shown = 12
	members := make([][]int, symbols)
	for i, cell := range cells {
		members[cell.symbol] = append(members[cell.symbol], i)
	}
	trait := func(cell, j int) float64 {
		if j == len(layers) {
			return math.Log(float64(cells[cell].Area)) / 4
		}
		return math.Sqrt(float64(layers[j].level(means[cell][j], 2)))
	}
	distances := make([]float64, len(cells))
	for symbol, group := range members {
		for j := range len(layers) + 1 {
			centre := 0.0
			for _, i := range group {
				centre += trait(i, j) / float64(len(group))
			}
			for _, i := range group {
				gap := trait(i, j) - centre
				distances[i] += gap * gap
			}
		}
		for _, i := range group {
			if !cells[i].Bounds.In(region.Inset(1)) {
				distances[i] += 1e6
			}
		}
		slices.SortFunc(group, func(a, b int) int { return cmp.Or(cmp.Compare(distances[a], distances[b]), a-b) })
		members[symbol] = group[:min(len(group), shown)]
	}
	return members
}

// packCells lays the cells out as cells.js reads them: a list of arrays, little-endian and gzipped.
// A cell's rings are a count of corners and then each corner's step from the last, and a count of 0 ends them.
func packCells(cells []placed, means [][]float32, origin image.Point) []byte {
	var (
		ids              []uint64
		symbols, corners []int32
		facts            []float32
	)
	for _, cell := range cells {
		centre := anchor(cell)
		ids, symbols = append(ids, cell.ID), append(symbols, int32(cell.symbol))
		facts = append(facts, float32(centre.x)-float32(origin.X), float32(centre.y)-float32(origin.Y), float32(cell.Area), cell.confidence)
		last := origin
		for _, ring := range slices.Concat(outline.Trace(cell.runs)...) {
			corners = append(corners, int32(len(ring)))
			for _, p := range ring {
				corners, last = append(corners, int32(p.X-last.X), int32(p.Y-last.Y)), p
			}
		}
		corners = append(corners, 0)
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	for _, array := range []any{ids, symbols, facts, slices.Concat(means...), corners} {
		_ = binary.Write(packer, binary.LittleEndian, array) // A buffer takes every write.
	}
	_ = packer.Close()
	return packed.Bytes()
}
