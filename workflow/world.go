package workflow

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
)

// worldFile is the table of a world of attributes, in its run's folder.
const worldFile = "world.csv"

// ErrNoTable is returned by a training that has neither a table nor a world.
var ErrNoTable = errors.New("name a table of cells to train on, or settings with a world of attributes")

// readWorld takes the items from the settings' world of attributes.
func (in *input) readWorld(ctx context.Context) (err error) {
	if in.settings, err = escell.Configure(nil, in.Changes); err != nil {
		return err
	}
	world := in.settings.World
	if world == (escell.World{}) {
		return ErrNoTable
	}
	items, err := world.Table()
	if err != nil {
		return err
	}
	frame := worldFrame(items)
	in.Paths, in.Table = withFrame(in.Table, worldFile, frame)
	in.Table.Features, in.Simulated = items.Features, true
	in.Title = fmt.Sprintf("A world of %d attributes with %d values", world.Attributes, world.Values)
	in.addOwn = func(dir string, _ *escell.Run) error {
		columns := make([]tables.Values, len(frame.Columns))
		for i := range columns {
			columns[i] = frame.Values(i, 0, frame.Rows)
		}
		return tables.Write(filepath.Join(dir, worldFile), frame.Columns, func(w *tables.Writer) error { return w.Append(columns...) })
	}
	if err := in.readTables(ctx); err != nil {
		return err
	}
	return in.labelByTypes(ctx, in.table, in.layout)
}

// worldFrame returns a world's items, each after the name of its combination.
func worldFrame(items *cells.Table) tables.Frame {
	return tables.Frame{Columns: append([]string{"combination"}, items.Features...), Rows: items.Len(), Values: func(column, first, rows int) tables.Values {
		if column > 0 {
			return columnOf(items, column-1, first, rows)
		}
		names := make([]string, rows)
		for i := range names {
			var set []string
			for feature, x := range items.Row(first + i) {
				if x == 1 {
					set = append(set, items.Features[feature])
				}
			}
			names[i] = strings.Join(set, " ")
		}
		return tables.Values{Texts: names}
	}}
}
