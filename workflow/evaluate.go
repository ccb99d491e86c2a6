package workflow

import (
	"cmp"
	"context"
	"strings"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/tissue/patches"
)

// Evaluation names the cells that a run is scored on.
type Evaluation struct {
	// Paths names the tables, and Table says how to read them. The label column is the run's own unless it names another.
	Paths []string
	Table tables.Options
	// These are as in [Staining].
	AsIs, AnyScale bool
	Corrected      func(sample string, correction cells.Correction)
	// Slide, in place of Paths, is for a run that looks at pixels. Table.Labels then names the table of labels.
	Slide *Slide
}

func (e Evaluation) staining() Staining { return Staining{e.AsIs, e.AnyScale, e.Corrected} }

// Evaluate scores the run in a folder on every cell of some tables, or of a slide.
func Evaluate(ctx context.Context, dir string, e Evaluation) (scores metrics.Scores, err error) {
	run, trained, err := openWithOrigin(dir)
	if err != nil {
		return scores, err
	}
	if run.Model = run.WithThreads(e.Table.Threads); run.NicheTypes == nil {
		e.Table.Label = cmp.Or(e.Table.Label, trained.Options.Label)
	}
	e.Table = inherit(e.Table, trained.Options)
	var table *cells.Table
	if e.Slide == nil {
		table, _, err = readFor(ctx, run.Model, e.Paths, e.Table, e.staining())
	} else {
		var set *patches.Set
		if set, err = e.Slide.Patches(ctx, run.Model, patches.Options{MaxTiles: maxTiles, Threads: e.Table.Threads}, e.staining()); err != nil {
			return scores, err
		}
		pixels := &patchTable{set}
		defer pixels.close()
		table, _, err = pixels.read(ctx, e.Table)
	}
	if err != nil {
		return scores, err
	}
	return run.Evaluate(table)
}

// readFor reads a model's features from some tables, and corrects each sample. For niches it reads types and positions.
func readFor(ctx context.Context, model *escell.Model, paths []string, o tables.Options, s Staining) (*cells.Table, *tables.Layout, error) {
	if model.Patch != nil {
		return nil, nil, errNeedsImage
	}
	if model.NicheTypes != nil {
		return readPlaces(ctx, model, paths, o)
	}
	table, layout, err := tables.ReadFeatures(ctx, paths, model.Features, o)
	if err != nil {
		return nil, nil, err
	}
	table.Features = model.Features
	return table, layout, s.correct(model, table, strings.Join(paths, ", "), o.Threads)
}
