package measure

import (
	"context"
	"fmt"
	"image"
	"slices"
	"sort"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/internal/sweep"
)

// Options says how to measure. The zero value measures whole cells on all cores.
type Options struct {
	// Nuclei, if set, splits each cell in two: its nucleus, where this mask is not 0, and its cytoplasm.
	// The two masks need not share ids. A compartment with no pixels takes the statistics of the whole cell.
	Nuclei *tissue.Mask
	// Threads is the number of cores to use. Zero means all of them.
	Threads int

	// budget bounds the bytes of rows and of unfinished cells that are held at once. Tests lower it.
	budget int
}

// Stream measures every cell, and passes them to emit in blocks, by rising id. Rows holds one value for each of
// [Columns] for each cell, and is reused after emit returns. Pixels that are NaN or infinite are left out.
func Stream(ctx context.Context, img *tissue.Image, mask *tissue.Mask, options Options, emit func(block []tissue.Cell, rows []float32) error) error {
	for _, m := range []*tissue.Mask{mask, options.Nuclei} {
		if m != nil {
			if err := m.Fits(img); err != nil {
				return err
			}
		}
	}
	all, err := mask.Cells(ctx, options.Threads)
	if err != nil {
		return err
	}
	// A cell's pixels are held in every channel at once.
	const maxValues = 1 << 27
	if i := slices.IndexFunc(all, func(c tissue.Cell) bool { return c.Area*len(img.Planes) > maxValues }); i >= 0 {
		return fmt.Errorf("%s: the id %d covers %d pixels, and with %d channels the limit for a cell is %d; if it is the background, set it to 0",
			mask.Name, all[i].ID, all[i].Area, len(img.Planes), maxValues/len(img.Planes))
	}
	if options.budget == 0 {
		options.budget = 128 << 20
	}
	windows := img.Windows()
	b := &batch{img: img, mask: mask, nuclei: options.Nuclei, width: len(Columns(img, options))}
	for len(all) > 0 {
		count, needed := plan(all, windows, b.width, len(img.Planes), options.budget)
		b.cells, all = all[:count], all[count:]
		b.ids = sweep.Resize(b.ids, count)
		for i, cell := range b.cells {
			b.ids[i] = cell.ID
		}
		if cap(b.rows) < count*b.width {
			b.rows = make([]float32, count*b.width)
		}
		b.rows, b.waiting = b.rows[:count*b.width], map[int]*unfinished{}
		if err := sweep.Each(ctx, needed, options.Threads, b.visit); err != nil {
			return err
		}
		if len(b.waiting) > 0 {
			return fmt.Errorf("%s changed while it was being read; measure it again", mask.Name)
		}
		if err := emit(b.cells, b.rows); err != nil {
			return err
		}
	}
	return nil
}

// plan returns how many of the first cells one sweep can take within the budget, and the windows that hold them.
// A cell that spans windows keeps its pixels from the first of them to the last.
func plan(all []tissue.Cell, windows []image.Rectangle, width, channels, budget int) (count int, needed []image.Rectangle) {
	size := windows[0].Size()
	across := sort.Search(len(windows), func(i int) bool { return windows[i].Min.Y > 0 })
	// Every sweep must hold the cells along the lower edge of a row of windows, so these come on top of the budget.
	const tallCell = 64
	band := 4 * (channels + 1) * tallCell * windows[across-1].Max.X
	for count = min(len(all), max(budget/(4*width), 1)); ; count /= 2 {
		change, used := make([]int, len(windows)+1), make([]bool, len(windows))
		for _, cell := range all[:count] {
			left, right := cell.Bounds.Min.X/size.X, (cell.Bounds.Max.X-1)/size.X
			top, bottom := cell.Bounds.Min.Y/size.Y, (cell.Bounds.Max.Y-1)/size.Y
			for y := top; y <= bottom; y++ {
				for x := left; x <= right; x++ {
					used[y*across+x] = true
				}
			}
			if left != right || top != bottom {
				change[top*across+left] += 4 * (channels + 1) * cell.Area
				change[bottom*across+right+1] -= 4 * (channels + 1) * cell.Area
			}
		}
		held, peak := 0, 0
		needed = needed[:0]
		for i, window := range windows {
			held += change[i]
			peak = max(peak, held)
			if used[i] {
				needed = append(needed, window)
			}
		}
		if peak <= budget+band || count == 1 {
			return count, needed
		}
	}
}

// Table measures the named features of every cell, reading only the channels that they need. With no features it
// takes every column but x and y, which are in the table's X and Y. Row i of the table is cell i of located.
func Table(ctx context.Context, img *tissue.Image, mask *tissue.Mask, features []string, options Options) (table *cells.Table, located []tissue.Cell, err error) {
	if features == nil {
		features = Columns(img, options)[columnArea:]
	}
	img, places, err := narrow(img, features, options.Nuclei != nil)
	if err != nil {
		return nil, nil, err
	}
	table = &cells.Table{Features: slices.Clone(features)}
	err = Stream(ctx, img, mask, options, func(block []tissue.Cell, rows []float32) error {
		located = append(located, block...)
		table.Values = slices.Grow(table.Values, len(block)*len(places))
		for row := range slices.Chunk(rows, len(rows)/len(block)) {
			table.X, table.Y = append(table.X, row[columnX]), append(table.Y, row[columnY])
			for _, place := range places {
				table.Values = append(table.Values, row[place])
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return table, located, nil
}
