package workflow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/overlay"
)

// listedSymbols gives the rows of a table their symbols, and joins them to the mask on the cells' ids.
func listedSymbols(ctx context.Context, model *escell.Model, d Drawing) ([]overlay.Cell, error) {
	options, remove, err := tables.Spool([]string{d.Symbols}, d.Table)
	if err != nil {
		return nil, err
	}
	defer remove()
	d.Table = options
	header, err := tables.Header(ctx, d.Symbols, d.Table)
	if err != nil {
		return nil, err
	}
	read := encodeRows
	if slices.Contains(header, "symbol") && slices.Contains(header, "word") && (model.NicheTypes == nil || slices.Contains(header, "niche")) {
		read = encodedRows
	}
	table, naming, err := read(ctx, model, d)
	if err != nil {
		return nil, err
	}
	ids, column, err := tables.ReadIDs(ctx, d.Symbols, d.CellColumn, d.Table)
	if err != nil {
		return nil, err
	}
	if len(ids) != table.Len() {
		return nil, fmt.Errorf("%s changed while it was being read; try again", d.Symbols)
	}
	located, err := d.Mask.Cells(ctx, 0)
	if err != nil {
		return nil, err
	}
	rows, err := maskJoin{table, ids, located}.rows(d.Note)
	if err != nil {
		return nil, fmt.Errorf("the column %q of %s does not fit %s: %w", column, d.Symbols, d.Mask.Name, err)
	}
	rows = slices.DeleteFunc(rows, func(row int) bool { return naming.Symbols[row] < 0 })
	if len(rows) < len(located) {
		d.Note("%d of the mask's %d cells are not in %s, and have no symbol.", len(located)-len(rows), len(located), d.Symbols)
	}
	listed := make([]overlay.Cell, len(rows))
	for i, row := range rows {
		listed[i] = overlay.Cell{ID: ids[row], Symbol: int(naming.Symbols[row]), Confidence: naming.Confidence[row]}
	}
	return listed, nil
}

// encodeRows reads the model's features from a table, and names its cells.
func encodeRows(ctx context.Context, model *escell.Model, d Drawing) (table *cells.Table, naming escell.Naming, err error) {
	if model.Patch != nil {
		return nil, naming, fmt.Errorf("the run looks at pixels, and %s holds no symbols; leave --table out", d.Symbols)
	}
	if table, _, err = readFor(ctx, model, []string{d.Symbols}, d.Table, d.staining()); err != nil {
		return nil, naming, err
	}
	if model.Spatial() {
		naming, err = model.NameTable(ctx, table)
	} else {
		naming, err = model.Name(table.Values)
	}
	return table, naming, err
}

// encodedRows reads the symbols of a table that the model has encoded.
func encodedRows(ctx context.Context, model *escell.Model, d Drawing) (table *cells.Table, naming escell.Naming, err error) {
	d.Table.Label = "word"
	if table, _, err = tables.ReadFeatures(ctx, []string{d.Symbols}, []string{"symbol", "confidence"}, d.Table); err != nil {
		return nil, naming, err
	}
	for row, label := range table.Labels {
		number := table.Row(row)[0]
		symbol := int(number)
		if number != -1 && (float32(symbol) != number || symbol < 0 || symbol >= len(model.Lexicon) || label == cells.Unlabelled ||
			strings.TrimPrefix(table.Classes[label], "'") != strings.TrimPrefix(model.Lexicon[symbol].Word, "'")) {
			return nil, naming, fmt.Errorf("%s, row %d: its symbol and word are not this run's, or lexicon.csv has changed since; "+
				"give the table of measurements, or encode it again", d.Symbols, row+1)
		}
		naming.Symbols, naming.Confidence = append(naming.Symbols, int64(symbol)), append(naming.Confidence, table.Row(row)[1])
	}
	if len(naming.Symbols) != table.Len() {
		err = fmt.Errorf("%s has no words; give the table of measurements, or encode it again", d.Symbols)
	}
	return table, naming, err
}

// maskJoin finds the rows of a table that are the cells of a mask.
type maskJoin struct {
	table   *cells.Table
	ids     []uint64 // of the table's rows
	located []tissue.Cell
}

// minPlaces is how many cells it takes for their positions to tell one image from another.
const minPlaces = 10

// rows returns the rows whose cells are in the mask. If the ids start again in each of the table's samples, they are
// those of the one sample whose cells lie where the mask's do.
func (j maskJoin) rows(note func(string, ...any)) ([]int, error) {
	all := numbers.Span[int](0, len(j.ids))
	if j.unique(all) {
		if rows, fit := j.match(all); fit {
			return rows, nil
		}
		return nil, errors.New("its ids are missing from the mask, or belong to cells in other places; " +
			"give this image's table, or name the column of ids with --cell-column")
	}
	samples := make([][]int, len(j.table.SampleNames))
	for row, sample := range j.table.Samples {
		samples[sample] = append(samples[sample], row)
	}
	var best []int
	var fitting []string
	for sample, own := range samples {
		if rows, fit := j.match(own); fit && j.unique(own) && j.table.X != nil && len(rows) >= minPlaces {
			best, fitting = rows, append(fitting, j.table.SampleNames[sample])
		}
	}
	if len(fitting) != 1 {
		return nil, errors.New("its ids repeat, and no one image in it has its cells in the mask's places; give a table of this image alone")
	}
	note("The table holds %d images; the cells of %s lie where the mask's do.", len(samples), fitting[0])
	return best, nil
}

func (j maskJoin) unique(rows []int) bool {
	ids := make([]uint64, len(rows))
	for i, row := range rows {
		ids[i] = j.ids[row]
	}
	slices.Sort(ids)
	return len(slices.Compact(ids)) == len(rows)
}

// match returns those of some rows whose ids are in the mask, and whether they are most of them and lie in the right places.
// Ids from another image, or counted from 0, would otherwise give a plausible and wrong picture.
func (j maskJoin) match(some []int) (rows []int, fit bool) {
	var given, masked [2][]float64
	for _, row := range some {
		i, found := tissue.Find(j.located, j.ids[row])
		if !found {
			continue
		}
		if rows = append(rows, row); j.table.X != nil && !math.IsNaN(float64(j.table.X[row]+j.table.Y[row])) {
			given[0], given[1] = append(given[0], float64(j.table.X[row])), append(given[1], float64(j.table.Y[row]))
			masked[0], masked[1] = append(masked[0], j.located[i].X), append(masked[1], j.located[i].Y)
		}
	}
	return rows, 2*len(rows) >= min(len(some), len(j.located)) && samePlaces(given, masked)
}

// samePlaces reports whether the given positions follow the mask's, in any unit and origin and with either axis first.
func samePlaces(given, masked [2][]float64) bool {
	const least = 0.98
	// An axis along which the mask's cells do not spread says nothing.
	follows := func(i, j int) bool {
		return stat.StdDev(masked[j], nil) < 2 || math.Abs(stat.Correlation(given[i], masked[j], nil)) >= least
	}
	return len(given[0]) < minPlaces || follows(0, 0) && follows(1, 1) || follows(0, 1) && follows(1, 0)
}
