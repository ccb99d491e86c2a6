package tables

import (
	"cmp"
	"context"
	"slices"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables/internal/number"
	"github.com/escell/escell/sdk/cells/tables/internal/sink"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
	"github.com/escell/escell/sdk/cells/tables/internal/vector"
)

// Annotation describes new columns that are computed from features.
type Annotation struct {
	// Features are found in the table in any order, and failing an exact match, in other letter case or punctuation.
	Features []string
	// Columns names the new columns. An input column of the same name gets "_input" after its own.
	Columns []string
	// Fill returns one Values for each new column, from one row of features for each cell. It is called
	// concurrently on blocks of rows, and must not keep values. Its result is copied as soon as it returns.
	Fill func(firstRow int, values []float32) ([]Values, error)
	// FillRows, in place of Fill, is given only the range of the rows. There then need be no Features.
	FillRows func(from, to int) ([]Values, error)
	// Correct, if set, returns a sample's correction from a subsample of its cells, which it may change. It is called
	// concurrently, in a pass before the first Fill. Corrected is then told of each sample in turn, and Fill gets corrected values.
	Correct   func(values []float32) (cells.Correction, error)
	Corrected func(sample string, correction cells.Correction)

	corrections *sampleCorrections
}

// Annotate writes one row for each input row, in order: the columns that are not features, as they came, and
// then the new ones. A cohort also gets a column "file". The output is as in Write, and is never one of the inputs.
// Of the options that give columns their roles, only the group plays a part: it tells samples apart.
func Annotate(ctx context.Context, paths []string, out string, a Annotation, o Options) (rows int, err error) {
	format, err := sink.FormatOf(out)
	if err = cmp.Or(err, checkColumns(a.Columns)); err != nil {
		return 0, err
	}
	group := o.Group
	o.Group = "" // It would add a column of files.
	c, err := openCohort(ctx, paths, o)
	if err != nil {
		return 0, err
	}
	defer c.close()
	if err := atomicfile.Distinct(out, append([]string{o.Labels}, c.paths...)...); err != nil {
		return 0, err
	}
	features, err := c.findFeatures(a.Features)
	if err != nil {
		return 0, err
	}
	if a.Correct != nil {
		if group != "file" {
			o.Group = group
		}
		if a.corrections, err = c.correctSamples(ctx, features, o.groupIn(c), a); err != nil {
			return 0, err
		}
	}
	keep, names := c.carried(features, a.Columns)
	return c.write(ctx, out, format, features, keep, names, a)
}

func (a Annotation) fill(b *source.Block) ([]Values, error) {
	if a.FillRows != nil {
		return a.FillRows(b.First, b.First+b.Rows)
	}
	return a.Fill(b.First, b.Numbers)
}

// write streams the kept columns to out under the given names, followed by the annotation's.
func (c *cohort) write(ctx context.Context, out string, format sink.Format, features, keep []int, names []string, a Annotation) (rows int, err error) {
	kinds := make([]vector.Kind, len(keep))
	if format.Typed { // Text is spared the rules for names, which take milliseconds to compile.
		for j, r := range rulesFor(names...) {
			kinds[j] = c.outputKind(keep[j], r)
		}
	}
	var sampleColumns []int // places in keep
	if a.corrections != nil {
		for _, column := range a.corrections.columns {
			sampleColumns = append(sampleColumns, slices.Index(keep, column))
		}
	}
	for _, file := range c.files {
		file.LastScan()
	}
	err = format.Write(out, append(names, a.Columns...), func(s sink.Sink) error {
		rows, err = c.scan(ctx, source.Request{Numbers: features, Keep: keep}, func() source.Worker {
			batch, added := s.NewBatch(), newVectors(len(a.Columns))
			var columns []*vector.Vector
			work := func(b *source.Block) error {
				if a.corrections != nil {
					a.corrections.apply(b, sampleColumns)
				}
				values, err := a.fill(b)
				if err != nil {
					return err
				}
				if err := storeAll(added, values, a.Columns, b.Rows); err != nil {
					return err
				}
				columns = columns[:0]
				for j, column := range keep {
					if columns = append(columns, &b.Kept[j]); format.Typed {
						if err := convert(b, j, c.place(b.Part, column), kinds[j]); err != nil {
							return err
						}
					}
				}
				columns = append(columns, added...)
				return batch.Prepare(columns)
			}
			return source.Worker{Work: work, Commit: func(*source.Block) error { return batch.Commit() }}
		})
		return err
	})
	if err != nil {
		return 0, err
	}
	return rows, nil
}

// carried returns the columns that pass to the output, with their names there.
func (c *cohort) carried(features []int, added []string) (keep []int, names []string) {
	used := make([]bool, len(c.names))
	for _, i := range features {
		used[i] = true
	}
	for i, name := range c.names {
		if used[i] {
			continue
		}
		if slices.Contains(added, name) {
			name = unusedName(name, "_input", slices.Concat(c.names, added, names))
		}
		keep, names = append(keep, i), append(names, name)
	}
	return keep, names
}

// outputKind returns the kind that all files give a column. Text stays text, which keeps an id such as 007 whole,
// except in a coordinate.
func (c *cohort) outputKind(column int, r *rule) vector.Kind {
	versions := c.versions(column)
	if len(versions) == 0 {
		return vector.Text
	}
	kind := versions[0].Kind
	if kind != vector.Text && !slices.ContainsFunc(versions, func(v source.Column) bool { return v.Kind != kind }) {
		return kind
	}
	if slices.ContainsFunc(versions, func(v source.Column) bool { return v.Wordy || v.Padded }) {
		return vector.Text
	}
	if r.use == centre || r.use == edge || r.use == guess {
		return vector.Double
	}
	return vector.Text
}

// convert gives kept column j of a block, which is the file's column at, the kind that outputKind chose.
func convert(b *source.Block, j, at int, kind vector.Kind) error {
	v := &b.Kept[j]
	if v.Kind == kind {
		return nil
	}
	if v.ToText(); kind == vector.Text {
		return nil
	}
	for row, cell := range v.Texts {
		if kind == vector.Int || kind == vector.Bool { // Only a file that lacks the column gets here.
			v.Ints, v.Nulls = append(v.Ints, 0), append(v.Nulls, true)
			continue
		}
		mark := number.Unknown
		if at != absent {
			mark = b.File.Columns[at].Mark
		}
		value, class := number.Parse(cell, mark)
		if class == number.Word || class == number.Unclear {
			return b.File.NotANumber(cell, class, at, b.Lines[row])
		}
		v.Doubles = append(v.Doubles, value)
	}
	v.Kind, v.Texts = kind, v.Texts[:0]
	return nil
}
