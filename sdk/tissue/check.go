package tissue

import (
	"fmt"
	"image"
	"math"
	"slices"
)

// pieces describes the connected components of one id.
type pieces struct {
	// count leaves out those that may continue from another window, so it errs on the low side.
	count int32
	// longest is the longest side of any, within a window.
	longest int32
}

func piecesIn(window image.Rectangle, components []image.Rectangle) (p pieces) {
	for _, piece := range components {
		if (piece.Min.X == 0 || piece.Min.X > window.Min.X) && (piece.Min.Y == 0 || piece.Min.Y > window.Min.Y) {
			p.count++
		}
		p.longest = max(p.longest, int32(longSide(piece)))
	}
	return p
}

func longSide(r image.Rectangle) int { return max(r.Dx(), r.Dy()) }

const useLabels = "give a label mask with an id for each cell (from Cellpose, Mesmer or StarDist, or by labelling its connected components)"

// check returns an error unless the ids tell cells apart. The cells may be in any order.
func (m *Mask) check(cells []Cell, shapes []pieces) error {
	if len(cells) == 0 {
		return nil
	}
	if len(cells) == 1 && (shapes[0].count > 1 || slices.Contains([]uint64{1, math.MaxUint8, math.MaxUint16}, cells[0].ID)) {
		return fmt.Errorf("%s holds only 0 and %d, so it is binary and does not tell cells apart; %s", m.Name, cells[0].ID, useLabels)
	}
	var scattered, strays int
	var top uint64
	var atLimit bool // The first id or the last that a type holds is scattered.
	for i, cell := range cells {
		if top = max(top, cell.ID); m.isScattered(cell, shapes[i], len(cells)) {
			scattered, strays = scattered+1, strays+max(int(shapes[i].count)-1, 0)
			atLimit = atLimit || cell.ID == 1 || cell.ID == math.MaxUint8 || cell.ID == math.MaxUint16
		}
	}
	// A real mask may have a few cells in pieces.
	const fewStrays, cellsPerStray, maxClasses = 10, 10, 64
	many := strays > max(min(fewStrays, len(cells)), len(cells)/cellsPerStray)
	switch full := top == math.MaxUint8 || top == math.MaxUint16; {
	case many && len(cells) <= maxClasses:
		return fmt.Errorf("%s has only %d ids for some %d separate objects, so they stand for classes and do not tell cells apart; %s",
			m.Name, len(cells), strays+len(cells), useLabels)
	case many, full && atLimit && len(cells) > int(top/2):
		return fmt.Errorf("%s does not tell cells apart: %d of its %d ids are each in places far apart, so its ids overflowed their type "+
			"or start again in each tile, or it is an image of intensities; give a label mask with an id for each cell, saved with 32 bits",
			m.Name, scattered, len(cells))
	}
	return m.checkSpans(cells)
}

// isScattered reports whether an id lies in pieces that are too far apart, or too many, for one cell. The fragments
// of a ring of cytoplasm lie within the usual distance between cells.
func (m *Mask) isScattered(cell Cell, p pieces, ids int) bool {
	const far, manyPieces = 3, 20
	side, spacing := longSide(cell.Bounds), math.Sqrt(float64(m.Width)*float64(m.Height)/float64(ids))
	wide := float64(side) > min(far*spacing, float64(longSide(m.Bounds()))/2)
	return wide && (side > far*int(p.longest) || p.count >= manyPieces)
}

// checkSpans refuses an id that is past the limit, one that spans the image and dwarfs the others, and several that span it.
func (m *Mask) checkSpans(cells []Cell) error {
	const span, times = 0.9, 10
	largest := slices.MaxFunc(cells, func(a, b Cell) int { return a.Area - b.Area })
	if largest.Area > maxCellArea {
		return fmt.Errorf("%s: the id %d covers %d pixels, and the limit for a cell is %d; if it is the background, set it to 0",
			m.Name, largest.ID, largest.Area, maxCellArea)
	}
	spans := func(c Cell) bool {
		return float64(c.Bounds.Dx()) >= span*float64(m.Width) && float64(c.Bounds.Dy()) >= span*float64(m.Height)
	}
	var dwarfed, spanning int
	for _, cell := range cells {
		if times*cell.Area < largest.Area {
			dwarfed++
		} else if spans(cell) {
			spanning++
		}
	}
	switch {
	case spanning > 1 && 2*spanning >= len(cells):
		return fmt.Errorf("%s: %d of its %d ids span the image, so they stand for classes and do not tell cells apart; %s", m.Name, spanning, len(cells), useLabels)
	case spans(largest) && 2*dwarfed >= len(cells):
		return fmt.Errorf("%s does not tell cells from the background: the id %d spans the image and covers %.0f%% of it; set the background to 0",
			m.Name, largest.ID, 100*float64(largest.Area)/float64(m.Width)/float64(m.Height))
	}
	return nil
}
