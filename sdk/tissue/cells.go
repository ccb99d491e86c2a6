package tissue

import (
	"cmp"
	"context"
	"image"
	"slices"
	"sync"

	"github.com/escell/escell/sdk/tissue/internal/sweep"
)

// maxCellArea is the most pixels that one cell may have.
const maxCellArea = 1 << 24

// Cell is where one id of a mask lies.
type Cell struct {
	ID uint64
	// X and Y are the mean column and row of the cell's pixels, counted from 0.
	X, Y   float64
	Area   int
	Bounds image.Rectangle
}

// Cells reads the whole mask and returns its cells by rising id. It refuses a mask whose ids do not
// tell cells apart. Zero threads means all cores.
func (m *Mask) Cells(ctx context.Context, threads int) ([]Cell, error) {
	var (
		mu     sync.Mutex
		cells  []Cell
		shapes []pieces
		index  = map[uint64]int{}
	)
	type worker struct {
		sweep.Scanner
		sweep.Pieces
		found  []Cell
		shapes []pieces
	}
	err := sweep.Each(ctx, m.Windows(), threads, func(w *worker, window image.Rectangle) error {
		parts, err := w.Scan(m.Read, window)
		w.found, w.shapes = w.found[:0], w.shapes[:0]
		for _, part := range parts {
			w.found, w.shapes = append(w.found, sums(part)), append(w.shapes, piecesIn(window, w.Of(part)))
		}
		mu.Lock()
		defer mu.Unlock()
		for j, part := range w.found {
			if i, found := index[part.ID]; found {
				c := &cells[i]
				c.X, c.Y, c.Area, c.Bounds = c.X+part.X, c.Y+part.Y, c.Area+part.Area, c.Bounds.Union(part.Bounds)
				shapes[i] = pieces{shapes[i].count + w.shapes[j].count, max(shapes[i].longest, w.shapes[j].longest)}
			} else {
				if len(cells) == cap(cells) { // Append would copy far more often, while the other workers wait.
					cells = slices.Grow(cells, len(cells)*2/3)
				}
				index[part.ID], cells, shapes = len(cells), append(cells, part), append(shapes, w.shapes[j])
			}
		}
		return err
	})
	if err == nil {
		err = m.check(cells, shapes)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(cells, func(a, b Cell) int { return cmp.Compare(a.ID, b.ID) })
	for i := range cells {
		cell := &cells[i]
		cell.X, cell.Y = cell.X/float64(cell.Area), cell.Y/float64(cell.Area)
	}
	return cells, nil
}

// sums returns a part of a cell with the sums of its positions in X and Y. These are whole numbers, so the order
// in which parts are added does not matter.
func sums(part sweep.Part) Cell {
	left, right, sumX, sumY := part.Runs[0].Left, part.Runs[0].Right, 0, 0
	for _, run := range part.Runs {
		left, right = min(left, run.Left), max(right, run.Right)
		sumX += int(run.Left+run.Right-1) * run.Len() / 2
		sumY += int(run.Y) * run.Len()
	}
	bounds := image.Rect(int(left), int(part.Runs[0].Y), int(right), int(part.Runs[len(part.Runs)-1].Y)+1)
	return Cell{ID: part.ID, X: float64(sumX), Y: float64(sumY), Area: part.Area, Bounds: bounds}
}

// Find returns the index of an id among cells that are in rising order.
func Find(cells []Cell, id uint64) (index int, found bool) {
	return slices.BinarySearchFunc(cells, id, func(c Cell, id uint64) int { return cmp.Compare(c.ID, id) })
}
