package relations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/knowledge/analogy"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/triplets"
	"github.com/escell/escell/workflow/internal/training"
)

// Search describes one search for what a triplet describes.
type Search struct {
	Triplet triplets.Key
	// Cohort names the cells or, for a run that learned from a table of items, the items.
	Cohort
	// Run, if set, is the folder of a retrieval model that ranks them by their features, with the Method or else
	// its own. Without it the cells' labels decide.
	Run    string
	Method analogy.Method
	// MinScore is the lowest score of a model's that counts as a result.
	MinScore float64
	// Top, if not 0, is the most results.
	Top int
	// Out, if set, is a table of the results. Report, if set, is a page with maps of the places.
	Out, Report string
}

// Results holds what a search found, the best first.
type Results struct {
	// Query is set when a run was asked.
	Query *analogy.Query
	// Total counts the results before Top.
	Total int
	// Highest is the model's best score, even if that is below MinScore.
	Highest float64

	columns []column
}

// Text returns a header and the first results as text.
func (r *Results) Text(most int) [][]string {
	rows := [][]string{each(r.columns, func(c column) string { return c.name })}
	first := r.columns[0].values
	for i := range min(most, len(first.Texts)+len(first.Ints)+len(first.Floats)) {
		rows = append(rows, each(r.columns, func(c column) string {
			switch v := c.values; {
			case v.Texts != nil:
				return v.Texts[i]
			case v.Ints != nil:
				return strconv.FormatInt(v.Ints[i], 10)
			}
			return strconv.FormatFloat(float64(c.values.Floats[i]), 'g', 6, 32)
		}))
	}
	return rows
}

// Find retrieves the places of a cohort, or the items of a table, that match a triplet.
func Find(ctx context.Context, s Search) (*Results, error) {
	if err := s.checkOutputs(s.Out, s.Report); err != nil {
		return nil, err
	}
	r := new(Results)
	find := s.byLabels
	if s.Run != "" {
		find = s.byModel
	}
	if err := find(ctx, r); err != nil || s.Out == "" {
		return r, err
	}
	return r, writeTable(s.Out, r.columns...)
}

func (s Search) byLabels(ctx context.Context, r *Results) error {
	table, err := s.readLabels(ctx)
	if err != nil {
		return err
	}
	places, err := analogy.Occurrences(s.Triplet, table, s.Touch)
	if err != nil {
		return err
	}
	return s.list(r, table, places)
}

func (s Search) byModel(ctx context.Context, r *Results) error {
	run, err := analogy.Open(s.Run)
	if err != nil {
		return err
	}
	query, err := run.Ask(s.Triplet, s.Method)
	if err != nil {
		return err
	}
	if r.Query = &query; run.Record.Pairs == nil {
		return s.rankItems(ctx, r, run)
	}
	if s.Table.Labels != "" {
		s.Table.Label = cmp.Or(s.Table.Label, wordColumn)
	}
	table, layout, err := tables.ReadFeatures(ctx, s.Paths, run.Record.Pairs.Markers, s.Table)
	if err != nil {
		return err
	}
	if s.Read != nil {
		s.Read(table, layout)
	}
	run.Record.Pairs.Touch = cmp.Or(s.Touch, run.Record.Pairs.Touch)
	places, err := run.Places(ctx, query, table)
	if err != nil {
		return fmt.Errorf("%s: %w", training.Title(s.Paths), err)
	}
	if len(places) > 0 {
		r.Highest = places[0].Score
	}
	return s.list(r, table, slices.DeleteFunc(places, func(p analogy.Place) bool { return p.Score < s.MinScore }))
}

func (s Search) list(r *Results, table *cells.Table, places []analogy.Place) error {
	type place = analogy.Place
	r.Total, places = len(places), places[:min(len(places), cmp.Or(s.Top, len(places)))]
	if table.Samples != nil {
		r.columns = []column{texts("sample", places, func(p place) string { return table.SampleNames[table.Samples[p.Subject]] })}
	}
	for i, rowOf := range []func(place) int32{func(p place) int32 { return p.Subject }, func(p place) int32 { return p.Object }} {
		of := []string{"", "object_"}[i]
		r.columns = append(r.columns,
			floats(of+"x", places, func(p place) float64 { return float64(table.X[rowOf(p)]) }),
			floats(of+"y", places, func(p place) float64 { return float64(table.Y[rowOf(p)]) }),
			ints(of+"row", places, func(p place) int { return int(rowOf(p)) + 1 }))
	}
	if r.columns = append(r.columns, floats("distance", places, func(p place) float64 { return p.Distance })); r.Query != nil {
		if r.columns = append(r.columns, floats("score", places, func(p place) float64 { return p.Score })); table.Labels != nil {
			r.columns = append(r.columns, texts("holds", places, func(p place) string { return strconv.FormatBool(p.Holds) }))
		}
	}
	if s.Report == "" {
		return nil
	}
	return atomicfile.Write(s.Report, s.placesPage(r, table, places).Write)
}

func (s Search) rankItems(ctx context.Context, r *Results, run *analogy.Run) error {
	if s.Report != "" {
		return errors.New("the report shows places in tissue, and this run learned from a table of items; use --out")
	}
	o, remove, err := tables.Spool(s.Paths, s.Table)
	if err != nil {
		return err
	}
	defer remove()
	table, layout, err := tables.ReadFeatures(ctx, s.Paths, run.Features(), o)
	if err != nil {
		return err
	}
	table.Groups = nil
	if triplets.Column(each(layout.Columns, func(c tables.Column) string { return c.Name }), itemColumn) >= 0 {
		o.Group = itemColumn // This is how the reader gives a column of text.
		if table, _, err = tables.ReadFeatures(ctx, s.Paths, run.Features(), o); err != nil {
			return err
		}
	}
	scores, err := run.Score(ctx, *r.Query, table.Values)
	if err != nil {
		return fmt.Errorf("%s: %w", training.Title(s.Paths), err)
	}
	var rows []int
	listed := make([]bool, len(table.GroupNames))
	for row, score := range scores {
		if r.Highest = max(r.Highest, score); score >= s.MinScore && (table.Groups == nil || !listed[table.Groups[row]]) {
			rows = append(rows, row)
		}
		if table.Groups != nil {
			listed[table.Groups[row]] = table.GroupNames[table.Groups[row]] != ""
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	r.Total, rows = len(rows), rows[:min(len(rows), cmp.Or(s.Top, len(rows)))]
	if table.Groups != nil {
		r.columns = []column{texts(itemColumn, rows, func(row int) string { return table.GroupNames[table.Groups[row]] })}
	}
	r.columns = append(r.columns, ints("row", rows, func(row int) int { return row + 1 }), floats("score", rows, func(row int) float64 { return scores[row] }))
	return nil
}
