package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/tissue/patches"
)

// listing is a set of patches with a temporary table of its cells, so that labels are joined to them, and their
// symbols written, as for any table.
type listing struct {
	*patches.Set
	path string
}

// listFor lists the patches that a trained model looks at.
func (s Slide) listFor(ctx context.Context, model *escell.Model, o patches.Options, staining Staining) (*listing, error) {
	set, err := s.Patches(ctx, model, o, staining)
	if err != nil {
		return nil, err
	}
	return list(set)
}

func list(set *patches.Set) (*listing, error) {
	dir, err := os.MkdirTemp("", "escell-cells-")
	if err != nil {
		return nil, err
	}
	l, table, key := &listing{set, filepath.Join(dir, "the mask's cells.csv")}, set.Table, "cell"
	if table.Patches.Tiles {
		key = "tile"
	}
	columns := make([]tables.Values, 3+len(table.Features))
	columns[1].Floats, columns[2].Floats = table.X, table.Y
	for row, cell := range set.Cells {
		columns[0].Texts = append(columns[0].Texts, strconv.FormatUint(cell.ID, 10))
		for i, mean := range table.Row(row) {
			columns[3+i].Floats = append(columns[3+i].Floats, mean)
		}
	}
	err = tables.Write(l.path, append([]string{key, "x", "y"}, l.columns()...), func(w *tables.Writer) error { return w.Append(columns...) })
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *listing) columns() []string { return patches.Means(l.Table.Features) }

func (l *listing) close() {
	if l != nil {
		_, _ = l.Close(), os.RemoveAll(filepath.Dir(l.path)) // Both are only scratch.
	}
}

// read joins any labels to the cells, and readies the patches to be drawn in any order.
func (l *listing) read(ctx context.Context, o tables.Options) (*cells.Table, *tables.Layout, error) {
	switch {
	case l.Table.Len() == 0:
		return nil, nil, fmt.Errorf("%s is empty: it holds no cells", l.Mask.Name)
	case l.Table.Patches.Tiles && (o.Labels != "" || o.Label != ""):
		return nil, nil, errors.New("labels belong to cells; name the image's mask with --mask, or leave out the labels for a map of regions")
	case o.Labels == "" && cmp.Or(o.Label, o.Group) != "":
		return nil, nil, fmt.Errorf("an image has no column %q; name the table that holds it, beside each cell's id, with --labels", cmp.Or(o.Label, o.Group))
	}
	o.Features, o.Ignore = nil, nil
	joined, layout, err := tables.ReadFeatures(ctx, []string{l.path}, l.columns(), o)
	if err != nil {
		return nil, nil, errors.New(strings.ReplaceAll(cmp.Or(context.Cause(ctx), err).Error(), l.path, l.Mask.Name))
	}
	table := l.Table
	table.Labels, table.Classes, table.Groups, table.GroupNames = joined.Labels, joined.Classes, joined.Groups, joined.GroupNames
	layout.Columns = nil // They are not the user's.
	return table, layout, l.Keep(ctx, keptBytes)
}
