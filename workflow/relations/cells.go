package relations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/spatial"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow/internal/report"
	"github.com/escell/escell/workflow/internal/training"
)

// Cohort names tables of cells with coordinates.
type Cohort struct {
	Paths []string
	// Table says how to read them. Where labels are needed and it names no column, that is "word".
	Table tables.Options
	// Touch is the touching distance, as in [spatial.Link].
	Touch float64
	// Read, if set, is told how the tables were read.
	Read func(*cells.Table, *tables.Layout)
}

const wordColumn = "word"

// inputs lists the files that no output may replace.
func (c Cohort) inputs() []string {
	files, _ := tables.Files(c.Paths) // Reading them reports any fault.
	return slices.Concat(c.Paths, files, []string{c.Table.Labels})
}

// checkOutputs returns an error if one of the outputs, which may be empty, is an input.
func (c Cohort) checkOutputs(outputs ...string) (err error) {
	for i, path := range outputs {
		if path != "" && slices.Contains(outputs[:i], path) {
			return fmt.Errorf("%s cannot be both the table and the report; give each its own name", path)
		}
		err = errors.Join(err, atomicfile.Distinct(path, c.inputs()...))
	}
	return err
}

// advise adds a remedy to the error for the lack of a column that the user may not know was looked for.
func advise(err error, column, remedy string) error {
	if strings.Contains(err.Error(), fmt.Sprintf("no column %q", column)) {
		return fmt.Errorf("%w (%s)", err, remedy)
	}
	return err
}

// readLabels reads the cells' labels and positions. The tables need have no measurements.
func (c Cohort) readLabels(ctx context.Context) (*cells.Table, error) {
	c.Table.Label = cmp.Or(c.Table.Label, wordColumn)
	o, remove, err := tables.Spool(c.Paths, c.Table)
	if err != nil {
		return nil, err
	}
	defer remove()
	layout, err := tables.Inspect(ctx, c.Paths, o)
	if err != nil {
		return nil, advise(err, wordColumn, "give the output of escell encode, or name the column of labels with --label")
	}
	at := slices.IndexFunc(layout.Columns, func(c tables.Column) bool { return c.Role == tables.Position })
	if at < 0 {
		return nil, fmt.Errorf("%s has no coordinates; it needs two columns such as x and y", training.Title(c.Paths))
	}
	table, _, err := tables.ReadFeatures(ctx, c.Paths, []string{layout.Columns[at].Name}, o)
	if err == nil && c.Read != nil {
		c.Read(table, layout)
	}
	return table, err
}

// Relating describes one search for the spatial relations of a cohort.
type Relating struct {
	Cohort
	Test spatial.Options
	// Out is the table of triplets. Report, if set, is a page that shows them.
	Out, Report string
}

// Related is the result of [Cells].
type Related struct {
	Table      *cells.Table
	Neighbours *spatial.Neighbours
	*spatial.Findings
	// Found holds the relations that were written.
	Found []spatial.Relation
}

// Cells writes the spatial relations that stand out from shuffles, as a table that escell can train on.
func Cells(ctx context.Context, job Relating) (*Related, error) {
	if err := job.checkOutputs(job.Out, job.Report); err != nil {
		return nil, err
	}
	table, err := job.readLabels(ctx)
	if err != nil {
		return nil, err
	}
	r := &Related{Table: table}
	if r.Neighbours, err = spatial.Link(table, job.Touch); err == nil {
		r.Findings, err = r.Neighbours.Test(ctx, job.Test)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", training.Title(job.Paths), err)
	}
	r.Found = slices.DeleteFunc(slices.Clone(r.Relations), func(r spatial.Relation) bool { return !r.Found })
	type relation = spatial.Relation
	err = writeTable(job.Out,
		texts("subject", r.Found, func(r relation) string { return table.Classes[r.Subject] }),
		texts("predicate", r.Found, func(r relation) string { return r.Predicate.String() }),
		texts("object", r.Found, func(r relation) string { return table.Classes[r.Object] }),
		ints("count", r.Found, func(r relation) int { return r.Count }),
		floats("expected", r.Found, func(r relation) float64 { return r.Expected }),
		floats("z", r.Found, func(r relation) float64 { return r.Score }),
		floats("p", r.Found, func(r relation) float64 { return r.P }),
		ints("holds", r.Found, func(r relation) int { return r.Holds }),
		ints("samples", r.Found, func(r relation) int { return r.Samples }))
	if err != nil || job.Report == "" {
		return r, err
	}
	return r, atomicfile.Write(job.Report, r.page(training.Title(job.Paths)).Write)
}

func (r *Related) page(title string) report.Page {
	const maxRows = 500
	classes, touch := r.Table.Classes, r.Neighbours.Touch
	list := report.Table{
		Columns: []string{"Subject", "Predicate", "Object", "Count", "By chance", "z", "Corrected p", "Holds in samples"},
		Caption: "The strongest first. The count is of pairs of cells or, for among, of subjects. A relation that holds both ways is listed both ways.",
	}
	for _, f := range r.Found[:min(len(r.Found), maxRows)] {
		list.Rows = append(list.Rows, []string{
			classes[f.Subject], f.Predicate.String(), classes[f.Object], report.Count(f.Count),
			fmt.Sprintf("%.1f", f.Expected), fmt.Sprintf("%.1f", f.Score), fmt.Sprintf("%.3g", f.P), fmt.Sprintf("%d of %d", f.Holds, f.Samples),
		})
	}
	if len(r.Found) > maxRows {
		list.Caption += fmt.Sprintf(" These are the first %d; the table of triplets has all.", maxRows)
	}
	var triplets report.Block = list
	if len(r.Found) == 0 {
		triplets = report.Note("No relation stands out from the shuffles.")
	}
	return report.Page{Kind: "spatial relations", Title: title, Sections: []report.Section{
		{Title: "Summary", Blocks: []report.Block{
			report.KeyFigures{
				{Label: "Triplets found", Value: report.Count(len(r.Found)), Detail: "of " + report.Count(len(r.Relations)) + " tested"},
				{Label: "Cells", Value: report.Count(r.Table.Len() - r.Neighbours.Unplaced), Detail: fmt.Sprintf("labels: %d; samples: %d", len(classes), max(len(r.Table.SampleNames), 1))},
				{Label: "Touching distance", Value: fmt.Sprintf("%.3g", touch), Detail: "between centres, in the table's units"},
			},
			report.Prose(fmt.Sprintf("Each count is compared with %s shuffles of the labels over the positions of each sample. If the labels lay at random, "+
				"the chance of finding any triplet at all would be at most %g. Two labels that merely share a compartment count as related, and so can signal that spills from a cell into its neighbour.",
				report.Count(r.Options.Shuffles), r.Options.Alpha)),
			report.Terms{
				{Name: "touches", Meaning: fmt.Sprintf("The two are within %.3g of each other more often than by chance.", touch)},
				{Name: "near", Meaning: fmt.Sprintf("They are from %.3g to %.3g apart more often than by chance.", touch, 2*touch)},
				{Name: "among", Meaning: fmt.Sprintf("More subjects than by chance have three cells or more within %.3g, over half of them objects.", 2*touch)},
				{Name: "avoids", Meaning: fmt.Sprintf("The two are within %.3g of each other less often than by chance.", 2*touch)},
			},
		}},
		{Title: "Who lies by whom", Blocks: []report.Block{r.heatMap()}},
		{Title: "Triplets", Blocks: []report.Block{triplets}},
	}}
}

// heatMap shows how often the commonest labels are neighbours, against chance.
func (r *Related) heatMap() report.Figure {
	const maxLabels = 48
	sizes := make([]int, len(r.Table.Classes))
	for _, label := range r.Table.Labels {
		if label >= 0 {
			sizes[label]++
		}
	}
	shown := numbers.As[int32](numbers.Top(sizes, maxLabels))
	names := numbers.Pick(r.Table.Classes, shown)
	chart := report.HeatMap{
		Rows: names, Columns: names, Label: "log2 of pairs over chance", Diverging: true, Min: -3, Max: 3,
		Values: each(shown, func(int32) []float64 { return make([]float64, len(shown)) }),
		Text:   each(shown, func(int32) []string { return make([]string, len(shown)) }),
	}
	for _, f := range r.Relations {
		row, hasRow := slices.BinarySearch(shown, f.Subject)
		column, hasColumn := slices.BinarySearch(shown, f.Object)
		if hasRow && hasColumn && f.Predicate == spatial.Avoids {
			chart.Values[row][column] = math.Log2((float64(f.Count) + 1) / (f.Expected + 1))
		}
		if hasRow && hasColumn && f.Found {
			chart.Text[row][column] = "•"
		}
	}
	caption := "Red pairs are neighbours more often than in the shuffles, and blue ones less often. A dot marks a pair with a triplet; the rest may be chance."
	if len(shown) < len(sizes) {
		caption += fmt.Sprintf(" These are the %d commonest labels.", len(shown))
	}
	return report.Figure{Title: "Neighbours against chance", Caption: caption, Chart: chart}
}
