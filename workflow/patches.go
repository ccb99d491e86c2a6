package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/tissue/patches"
)

// patchTable is a set of patches that can be read as a table of its cells, so that labels are joined to them, and their
// symbols written, as for any table.
type patchTable struct{ *patches.Set }

// asTable returns the paths and the options that read each cell's id, place and means.
func (l *patchTable) asTable(o tables.Options) ([]string, tables.Options) {
	table, key := l.Table, "cell"
	if table.Patches.Tiles {
		key = "tile"
	}
	values := func(column, first, rows int) tables.Values {
		switch column {
		case 0:
			ids := make([]string, rows)
			for i := range ids {
				ids[i] = strconv.FormatUint(l.Cells[first+i].ID, 10)
			}
			return tables.Values{Texts: ids}
		case 1:
			return tables.Values{Floats: table.X[first:][:rows]}
		case 2:
			return tables.Values{Floats: table.Y[first:][:rows]}
		}
		return columnOf(table, column-3, first, rows)
	}
	return withFrame(o, cmp.Or(l.Mask.Name, "the mask"), tables.Frame{Columns: append([]string{key, "x", "y"}, l.columns()...), Rows: table.Len(), Values: values})
}

func (l *patchTable) columns() []string { return patches.Means(l.Table.Features) }

func (l *patchTable) close() {
	if l != nil {
		_ = l.Close() // It holds only scratch.
	}
}

// read joins any labels to the cells, and readies the patches to be drawn in any order.
func (l *patchTable) read(ctx context.Context, o tables.Options) (*cells.Table, *tables.Layout, error) {
	switch {
	case l.Table.Len() == 0:
		return nil, nil, fmt.Errorf("%s is empty: it holds no cells", l.Mask.Name)
	case l.Table.Patches.Tiles && (o.Labels != "" || o.Label != ""):
		return nil, nil, errors.New("labels belong to cells; name the image's mask with --mask, or leave out the labels for a map of regions")
	case o.Labels == "" && cmp.Or(o.Label, o.Group) != "":
		return nil, nil, fmt.Errorf("an image has no column %q; name the table that holds it, beside each cell's id, with --labels", cmp.Or(o.Label, o.Group))
	}
	o.Features, o.Ignore = nil, nil
	paths, o := l.asTable(o)
	joined, layout, err := tables.ReadFeatures(ctx, paths, l.columns(), o)
	if err != nil {
		return nil, nil, err
	}
	table := l.Table
	table.Labels, table.Classes, table.Groups, table.GroupNames = joined.Labels, joined.Classes, joined.Groups, joined.GroupNames
	layout.Columns = nil // They are not the user's.
	return table, layout, l.Keep(ctx, keptBytes)
}
