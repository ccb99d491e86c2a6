package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// MaxRows is the limit on the cells that are inspected or loaded at once. Annotate has none.
const MaxRows = math.MaxInt32

// manyClasses is more than a small table has if its label is a class, with about one cell in each.
const manyClasses = 50

const pixelRows = "the rows are the pixels of an image, not cells; segment the image, and make a table of its cells with 'escell measure'"

// Inspect tells how Read would read the files, without holding their values in memory. A table with no measurements or
// no labelled cell is no error here.
func Inspect(ctx context.Context, paths []string, o Options) (*Layout, error) {
	c, err := openCohort(ctx, paths, o)
	if err != nil {
		return nil, err
	}
	defer c.close()
	_, layout, err := examine(ctx, c, nil, o)
	return layout, err
}

// Read loads files, or the tables in folders, as one cohort. It passes over them twice, first to learn their size
// and roles, so that it needs little more memory than the measurements take as float32.
func Read(ctx context.Context, paths []string, o Options) (*cells.Table, *Layout, error) {
	return read(ctx, paths, nil, o)
}

// ReadFeatures is Read for exactly these features, in this order, matched as in Annotate.
// It takes no notice of Options.Features and Options.Ignore.
func ReadFeatures(ctx context.Context, paths, features []string, o Options) (*cells.Table, *Layout, error) {
	if len(features) == 0 {
		return nil, nil, errors.New("name at least one feature")
	}
	return read(ctx, paths, features, o)
}

func read(ctx context.Context, paths, features []string, o Options) (*cells.Table, *Layout, error) {
	c, err := openCohort(ctx, paths, o)
	if err != nil {
		return nil, nil, err
	}
	defer c.close()
	p, layout, err := examine(ctx, c, features, o)
	if err != nil {
		return nil, nil, err
	}
	if features == nil {
		if c.noCells != "" && o.Features == nil {
			return nil, nil, fmt.Errorf("%s: %s, or name the measurements with --features to learn from these rows", c.title(), c.noCells)
		}
		if n := len(layout.Classes); n > manyClasses && 2*n > layout.Rows {
			return nil, nil, fmt.Errorf("%s: there are %d different labels among %d cells; --label should name a column of classes, not of ids or measurements",
				cmp.Or(o.Labels, c.title()), n, layout.Rows)
		}
		p.features = p.having(Feature)
		for _, i := range p.features {
			features = append(features, p.names[i])
		}
	}
	if len(features) == 0 {
		return nil, nil, fmt.Errorf("%s has no measurements; 'escell inspect' shows why each column is left out, and --features overrides that", c.title())
	}
	if (p.label != absent || p.join != nil) && len(layout.Classes) == 0 {
		return nil, nil, fmt.Errorf("%s: no cell has a label: they are all empty or Unclassified", cmp.Or(o.Labels, c.title()))
	}
	t := &cells.Table{Features: features}
	if err := load(ctx, t, p, layout.Rows); err != nil {
		return nil, nil, err
	}
	return t, layout, nil
}

func examine(ctx context.Context, c *cohort, features []string, o Options) (*plan, *Layout, error) {
	if err := c.omitNonCells(ctx); err != nil {
		return nil, nil, err
	}
	p, err := newPlan(ctx, c, features, o)
	if err != nil {
		return nil, nil, err
	}
	s, err := surveyCells(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	labels := s.labelNames.merge()
	if err := inferRoles(p, s, labels); err != nil {
		return nil, nil, err
	}
	used := slices.Concat(p.having(Feature), p.x, p.y, []int{p.label, p.group})
	if err := c.checkNamesakes(used, func(i int) bool { return p.columns[i].ignored || p.columns[i].Role == Other }, "--ignore"); err != nil {
		return nil, nil, err
	}
	if p.using(pixelCounter) != nil {
		c.noCells = pixelRows
	}
	if c.noCells != "" {
		c.notes = append(c.notes, c.noCells)
	} else if p.using(cellKey) == nil && s.plane(p) != nil && s.excerpt.onGrid(s.coordinates(p)) {
		c.notes = append(c.notes, "by their positions, "+pixelRows)
	}
	layout := &Layout{Rows: s.rows, Omitted: c.omitted, Classes: labels.classes, Candidates: s.labelCandidates(p)}
	for _, column := range p.columns {
		layout.Columns = append(layout.Columns, column.Column)
	}
	layout.Notes = abridge(c.notes)
	if s.joiner != nil {
		note, err := s.joiner.outcome(s.rows)
		if err != nil {
			return nil, nil, err
		}
		layout.Notes = append(layout.Notes, note)
	}
	_, _, groupNotes := s.groups()
	layout.Notes = slices.Concat(layout.Notes, abridge(labels.notes), abridge(groupNotes), abridge(missingNotes(layout)))
	if unlabelled := s.rows - labels.cells(); unlabelled > 0 && len(labels.of) > 0 {
		layout.Notes = append(layout.Notes, fmt.Sprintf("%d of %d cells are unlabelled", unlabelled, s.rows))
	}
	return p, layout, nil
}

// missingNotes gives one line to all columns with the same count, as cells without a cytoplasm lack all its measurements.
func missingNotes(layout *Layout) (notes []string) {
	byCount := map[int][]string{}
	for _, column := range layout.Columns {
		if column.Missing > 0 {
			byCount[column.Missing] = append(byCount[column.Missing], column.Name)
		}
	}
	for _, count := range slices.Backward(slices.Sorted(maps.Keys(byCount))) {
		names := byCount[count]
		subject := fmt.Sprintf("%q is", names[0])
		if len(names) == 2 {
			subject = fmt.Sprintf("%q and %q are each", names[0], names[1])
		} else if len(names) > 2 {
			subject = fmt.Sprintf("%q and %d more columns are each", names[0], len(names)-1)
		}
		notes = append(notes, fmt.Sprintf("%s missing in %d of %d cells", subject, count, layout.Rows))
	}
	return notes
}

// abridge keeps a thousand files or columns from making a thousand lines.
func abridge(notes []string) []string {
	const shown = 10
	if len(notes) <= shown+1 {
		return notes
	}
	return append(notes[:shown:shown], fmt.Sprintf("and %d more like that", len(notes)-shown))
}

// load is the second pass, which fills a table whose size is known.
func load(ctx context.Context, t *cells.Table, p *plan, rows int) error {
	width, wanted := len(p.features), slices.Clone(p.features)
	t.Values = make([]float32, rows*width)
	var x, y []int // places in wanted
	for i := range p.x {
		x, y = append(x, slot(&wanted, p.x[i])), append(y, slot(&wanted, p.y[i]))
	}
	if x != nil {
		t.X, t.Y = make([]float32, rows), make([]float32, rows)
	}
	tagger := newTagger(p)
	room := func(needed bool) []int32 {
		if !needed {
			return nil
		}
		return make([]int32, 0, rows)
	}
	codes := tags{room(p.label != absent || p.join != nil), room(p.group != absent), room(tagger.samples != nil)}
	changed := fmt.Errorf("%s changed while it was being read; try again", p.title())
	work := func(b *source.Block) error {
		if b.First+b.Rows > rows {
			return changed
		}
		for row := range b.Rows {
			values, at := b.Numbers[row*len(wanted):], b.First+row
			copy(t.Values[at*width:], values[:width])
			for i := range x {
				t.X[at] += values[x[i]] / float32(len(x))
				t.Y[at] += values[y[i]] / float32(len(y))
			}
		}
		return keepAsText(b)
	}
	loaded, err := p.scan(ctx, source.Request{Numbers: wanted, Keep: tagger.keep}, func() source.Worker {
		return source.Worker{Work: work, Commit: func(b *source.Block) error { return tagger.tag(&codes, b) }}
	})
	if err != nil {
		return err
	}
	if loaded != rows {
		return changed
	}
	if labels := tagger.labelNames.merge(); codes.labels != nil {
		t.Labels, t.Classes = recode(codes.labels, labels.of), labels.names()
	}
	if names, of, _ := tagger.groups(); codes.groups != nil {
		t.Groups, t.GroupNames = recode(codes.groups, of), names
	}
	if codes.samples != nil {
		t.Samples, t.SampleNames = codes.samples, tagger.samplesNamed()
	}
	if p.covariates != nil {
		return loadCovariates(ctx, t, p)
	}
	return nil
}
