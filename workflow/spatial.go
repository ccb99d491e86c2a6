package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
)

// A spatial model needs whole samples, so its tables are read into memory, where those of other models stream.

var errNeedsTable = errors.New("this run looks at each cell's surroundings, which it takes from a table with positions; give the image's table, which overlay takes as --table")

// NameRows names each row of some tables with a spatial model. For niches, the column of cell types is the label of
// the options or, without one, the column whose classes the model knows.
// The run may hold a model alone.
func NameRows(ctx context.Context, run *escell.Run, paths []string, o tables.Options, s Staining) (escell.Naming, error) {
	trained, err := originOf(run)
	if err != nil {
		return escell.Naming{}, err
	}
	o, unspool, err := tables.Spool(paths, inherit(o, trained.Options))
	if err != nil {
		return escell.Naming{}, err
	}
	defer unspool()
	named, err := nameTables(ctx, run.Model, paths, o, s)
	return named.Naming, err
}

// namedRows is what a spatial model says of each row of some files.
type namedRows struct {
	escell.Naming
	// For niches these hold each cell's own type. For a training, parts holds its use.
	types     []int32
	typeNames []string
	parts     []cells.Part
}

func newNamedRows(naming escell.Naming, length int, table *cells.Table, omitted []int) namedRows {
	rows := namedRows{types: byRow(table.Labels, omitted, -1), typeNames: table.Classes}
	rows.Symbols, rows.Confidence = byRow(naming.Symbols, omitted, -1), byRow(naming.Confidence, omitted, 0)
	if length > 1 {
		rows.Messages = slices.Concat(byRow(slices.Collect(slices.Chunk(naming.Messages, length)), omitted, make([]int64, length))...)
	}
	return rows
}

func nameTables(ctx context.Context, model *escell.Model, paths []string, o tables.Options, s Staining) (namedRows, error) {
	table, layout, err := readFor(ctx, model, paths, o, s)
	if err != nil {
		return namedRows{}, err
	}
	naming, err := model.WithThreads(o.Threads).NameTable(ctx, table)
	if err != nil {
		return namedRows{}, fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
	}
	if model.NicheTypes == nil {
		table.Labels = make([]int32, table.Len())
	}
	return newNamedRows(naming, model.Length, table, layout.Omitted), nil
}

// symbolsOf returns the symbols, or sequences, that a model of any kind gives the cells of a table.
func symbolsOf(ctx context.Context, model *escell.Model, table *cells.Table) ([]int64, error) {
	if !model.Spatial() {
		return model.Encode(table.Values)
	}
	naming, err := model.NameTable(ctx, table)
	if model.Length > 1 {
		return naming.Messages, err
	}
	return naming.Symbols, err
}

// encodeSpatial is Encode for a spatial model.
func encodeSpatial(ctx context.Context, model *escell.Model, e Encoding) (int, error) {
	o, unspool, err := tables.Spool(e.Paths, e.Table)
	if err != nil {
		return 0, err
	}
	defer unspool()
	named, err := nameTables(ctx, model, e.Paths, o, e.staining())
	if err != nil {
		return 0, err
	}
	return named.write(ctx, model, e.Paths, e.Out, o)
}

// writeSpatialSymbols writes the symbols.csv of a spatial run.
func (in *input) writeSpatialSymbols(ctx context.Context, run *escell.Run, out string) (err error) {
	var named namedRows
	if run.NicheTypes != nil {
		named = newNamedRows(run.Naming, 1, in.table, in.layout.Omitted)
	} else if named, err = nameTables(ctx, run.Model, in.Paths, in.options, Staining{AsIs: in.settings.AsIs, AnyScale: true}); err != nil {
		return err
	}
	named.parts = byRow(run.Parts, in.layout.Omitted, cells.Unused)
	_, err = named.write(ctx, run.Model, in.Paths, out, in.options)
	return err
}

// write writes the rows with their symbols. For niches the phenotype is the cell's own type, and "niche" repeats the word.
func (n namedRows) write(ctx context.Context, model *escell.Model, paths []string, out string, o tables.Options) (int, error) {
	words, phenotypes := namesOf(model)
	a := tables.Annotation{Columns: []string{"symbol", "word", "phenotype", "confidence"}}
	switch {
	case model.NicheTypes != nil:
		a.Columns = append(a.Columns, "niche")
	case model.Length > 1:
		a.Columns = append(a.Columns, "message")
	}
	if model.NicheTypes == nil {
		a.Features = model.Features
	}
	if n.parts != nil {
		a.Columns = append(a.Columns, "split")
	}
	a.FillRows = func(from, to int) ([]tables.Values, error) {
		if to > len(n.Symbols) {
			return nil, errors.New("a table changed while it was being read; try again")
		}
		codes := numbers.As[int32](n.Symbols[from:to])
		word := tables.Values{Codes: codes, Names: words}
		columns := []tables.Values{{Ints: n.Symbols[from:to]}, word, {Codes: codes, Names: phenotypes}, {Floats: n.Confidence[from:to]}}
		switch {
		case model.NicheTypes != nil:
			columns[2] = tables.Values{Codes: n.types[from:to], Names: n.typeNames}
			columns = append(columns, word)
		case model.Length > 1:
			columns = append(columns, tables.Values{Texts: formatMessages(n.Messages[from*model.Length:to*model.Length], model.Length)})
		}
		if n.parts != nil {
			columns = append(columns, splitColumn(n.parts[from:to]))
		}
		return columns, nil
	}
	return tables.Annotate(ctx, paths, out, a, o)
}

// readPlaces reads the types and positions that a model of niches needs.
func readPlaces(ctx context.Context, model *escell.Model, paths []string, o tables.Options) (*cells.Table, *tables.Layout, error) {
	o, unspool, err := tables.Spool(paths, o)
	if err != nil {
		return nil, nil, err
	}
	defer unspool()
	if o.Label == "" {
		if o.Label, err = findTypes(ctx, model.NicheTypes, paths, o); err != nil {
			return nil, nil, err
		}
	}
	return tables.ReadPlaces(ctx, paths, o)
}

// findTypes returns the column of cell types: the one that training used, or else the one with most cells of known types.
func findTypes(ctx context.Context, types, paths []string, o tables.Options) (column string, err error) {
	if hasDefaultLabel(ctx, paths, o) {
		return o.DefaultLabel, nil
	}
	layout, err := tables.Inspect(ctx, paths, o)
	if err != nil {
		return "", err
	}
	most := 0
	for _, candidate := range layout.Candidates {
		known := 0
		for _, class := range candidate.Classes {
			if label.Match([]string{class.Name}, types)[0] >= 0 {
				known += class.Cells
			}
		}
		if known > most {
			column, most = candidate.Name, known
		}
	}
	if column == "" {
		return "", fmt.Errorf("%s has no column of cell types such as %q, from which niches are told; name it with --label, or first give the cells their types with escell encode",
			strings.Join(paths, ", "), types[0])
	}
	return column, nil
}
