package workflow

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/tissue/patches"
)

// input is the cells of a training, read and ready, with the settings that suit them. Whatever they come from is
// read as a table: files, or a frame in memory.
type input struct {
	Training
	table    *cells.Table
	layout   *tables.Layout
	settings escell.Settings
	// options can read the tables again, even one that came from standard input.
	options tables.Options
	unspool func()
	// earlier is the run that is continued, or nil.
	earlier *escell.Run
	// pixels holds the patches of a slide.
	pixels *patchTable
	// addOwn, if set, writes the files that only this kind of input has.
	addOwn func(dir string, run *escell.Run) error
}

func (in *input) close() {
	in.pixels.close()
	if in.unspool != nil {
		in.unspool()
	}
}

// open reads a training's cells, and resolves its settings. Close the input, even after an error.
func (in *input) open(ctx context.Context, t Training) (err error) {
	t.Table.Threads = t.Options.Threads
	if in.Training = t; t.From != "" {
		if err := in.openEarlier(ctx); err != nil {
			return err
		}
	}
	switch {
	case t.Slide != nil:
		err = in.readSlide(ctx)
	case len(t.Paths) == 0:
		return in.readWorld(ctx)
	default:
		err = in.readTables(ctx)
	}
	if err == nil {
		err = t.labelByTypes(ctx, in.table, in.layout)
	}
	if err != nil {
		return err
	}
	if t.Read != nil {
		t.Read(in.table, in.layout)
	}
	in.settings, err = escell.Configure(in.table, in.Changes)
	return err
}

func (in *input) readTables(ctx context.Context) (err error) {
	read := tables.Read
	if early, err := escell.Configure(nil, in.Changes); err == nil && len(early.Surroundings) > 0 {
		if in.CellTypes != "" {
			return errors.New("niches take each cell's type from a column; train with --cell-types first, then give that run's symbols.csv with --label phenotype")
		}
		read = tables.ReadPlaces
	} else if in.earlier != nil && in.earlier.Patch == nil && len(in.Table.Features)+len(in.Table.Ignore) == 0 {
		read = func(ctx context.Context, paths []string, o tables.Options) (*cells.Table, *tables.Layout, error) {
			return tables.ReadFeatures(ctx, paths, in.earlier.Features, o)
		}
	}
	if in.options, in.unspool, err = tables.Spool(in.Paths, in.Table); err == nil {
		in.table, in.layout, err = read(ctx, in.Paths, in.options)
	}
	return err
}

func (in *input) readSlide(ctx context.Context) error {
	if len(in.Paths) > 0 {
		return errors.New("train on tables or on an image, not on both")
	}
	size, _, sizeErr := settings.Cut[int](in.Changes, "patch")
	img, err := in.Slide.chosen(in.Table)
	if err = errors.Join(sizeErr, err); err != nil {
		return err
	}
	set, err := patches.Cut(ctx, img, in.Slide.Mask, patches.Options{Size: size, MaxTiles: maxTiles, Threads: in.Options.Threads})
	if err != nil {
		return err
	}
	in.pixels = &patchTable{set}
	in.Title, in.Picture = cmp.Or(in.Title, filepath.Base(img.Name)), cmp.Or(in.Picture, slidePicture)
	in.addOwn = func(dir string, run *escell.Run) error { return in.pixels.draw(ctx, dir, run, in.Training) }
	if in.options, in.unspool, err = tables.Spool(nil, in.Table); err != nil {
		return err
	}
	in.Paths, in.options = in.pixels.asTable(in.options)
	in.table, in.layout, err = in.pixels.read(ctx, in.options)
	return err
}

// withFrame returns the paths and the options that read a table in memory.
func withFrame(o tables.Options, name string, frame tables.Frame) ([]string, tables.Options) {
	frames := map[string]tables.Frame{name: frame}
	maps.Copy(frames, o.Frames)
	o.Frames = frames
	return []string{name}, o
}

// columnOf returns one feature of some cells.
func columnOf(table *cells.Table, feature, first, rows int) tables.Values {
	values := make([]float32, rows)
	for i := range values {
		values[i] = table.Row(first + i)[feature]
	}
	return tables.Values{Floats: values}
}
