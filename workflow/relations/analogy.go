package relations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/knowledge/analogy"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/triplets"
	"github.com/escell/escell/sdk/triplets/tripletfile"
	"github.com/escell/escell/sdk/triplets/wordvectors"
	"github.com/escell/escell/workflow/internal/training"
)

// Retrieval describes one training of a retrieval model.
type Retrieval struct {
	// Cohort names tables of cells if its Table has a Label or Labels, and then the items are pairs of neighbours.
	// Otherwise it names one table of items: a triplet and features in each row. Rows that have the same name in
	// a column "item" are one item.
	Cohort
	// Columns names the columns of the triplets in a table of items.
	Columns []string
	// Vectors, if set, is a file of word vectors.
	Vectors string
	Folder
}

// TrainAnalogy reads the files, trains, and writes the run folder with its report.
func TrainAnalogy(ctx context.Context, job Retrieval) (run *analogy.Run, err error) {
	if err := analogy.CheckSettings(job.Changes); err != nil {
		return nil, err
	}
	err = training.Folder(job.Folder).Run(append([]string{job.Vectors}, job.Paths...), nil, func(o escell.Options) (result training.Result, err error) {
		data, err := job.readData(ctx)
		if err != nil {
			return result, err
		}
		if run, err = analogy.Train(ctx, data, job.Changes, o); err != nil {
			return result, err
		}
		run.Record.Title = training.Title(job.Paths)
		queries := slices.Concat(run.Record.Unseen.Queries, run.Record.Seen.Queries)
		return training.Result{Save: run.Save, Report: fromRecord(analogyPage), Interactions: jsonLines(queries)}, nil
	})
	return run, err
}

func (job Retrieval) readData(ctx context.Context) (analogy.Data, error) {
	read := job.readItems
	if job.Table.Label != "" || job.Table.Labels != "" {
		read = job.readPairs
	}
	data, err := read(ctx)
	if err != nil {
		return data, err
	}
	if job.Vectors != "" {
		words := map[string]bool{}
		var names []string
		for _, t := range slices.Concat(data.Triplets...) {
			for _, word := range t {
				if !words[word] {
					words[word], names = true, append(names, word)
				}
			}
		}
		if data.Vectors, err = wordvectors.Read(ctx, job.Vectors, names); err != nil {
			return data, err
		}
	}
	return data, nil
}

func (job Retrieval) readPairs(ctx context.Context) (analogy.Data, error) {
	job.Table.Label = cmp.Or(job.Table.Label, wordColumn)
	table, layout, err := tables.Read(ctx, job.Paths, job.Table)
	if err != nil {
		return analogy.Data{}, err
	}
	if job.Read != nil {
		job.Read(table, layout)
	}
	data, err := analogy.PairsOf(table, job.Touch)
	if err != nil {
		err = fmt.Errorf("%s: %w", training.Title(job.Paths), err)
	}
	return data, err
}

const itemColumn = "item"

func (job Retrieval) readItems(ctx context.Context) (data analogy.Data, err error) {
	if len(job.Paths) != 1 {
		return data, errors.New("items come in one table; for tables of cells, give their labels with --labels or --label")
	}
	o, remove, err := tables.Spool(job.Paths, job.Table)
	if err != nil {
		return data, err
	}
	defer remove()
	path, columns := job.Paths[0], job.Columns
	if columns == nil {
		columns = []string{"subject", "predicate", "object"}
	}
	file, err := tripletfile.Read(ctx, path, tripletfile.Options{Columns: columns, Header: "yes", Unlabelled: true, Table: o})
	if err != nil {
		return data, advise(err, "subject", "name the columns of a table of items with --columns, or give the labels of a table of cells with --labels or --label")
	}
	layout, err := tables.Inspect(ctx, job.Paths, o)
	if err != nil {
		return data, err
	}
	// In a table of cells "subject 1" would name a patient, and "object 1" a cell.
	numbered := regexp.MustCompile(`(?i)^(subject|object)[ _.-]?\d+$`)
	var features []string
	others := append(file.Columns[:], itemColumn)
	if file.TruthColumn >= 0 {
		others = append(others, file.Header[file.TruthColumn])
	}
	for _, c := range layout.Columns {
		wanted := c.Role == tables.Feature || numbered.MatchString(c.Name) && o.Features == nil && o.Ignore == nil
		if wanted && triplets.Column(others, c.Name) < 0 {
			features = append(features, c.Name)
		}
	}
	table, layout, err := tables.ReadFeatures(ctx, job.Paths, features, o)
	if err != nil {
		return data, err
	}
	if table.Len() != file.All.Len() {
		return data, fmt.Errorf("%s has %d rows of features and %d triplets; remove the rows that are not items", path, table.Len(), file.All.Len())
	}
	if job.Read != nil {
		job.Read(table, layout)
	}
	return mergeItems(table, file), nil
}

// mergeItems makes one item of the rows that name the same one, with the features of the first.
// A false row gives its item no triplet.
func mergeItems(rows *cells.Table, file *tripletfile.File) analogy.Data {
	set, isFalse := file.All, map[int]bool{}
	for i := range file.False.Len() {
		isFalse[file.False.Rows[i].Line] = true
	}
	data := analogy.Data{Items: &cells.Table{Features: rows.Features, GroupNames: rows.GroupNames}}
	column, numbers := triplets.Column(set.Side, itemColumn), map[string]int{}
	for i, row := range set.Rows {
		name := ""
		if column >= 0 && column < len(row.Side) {
			name = row.Side[column]
		}
		if _, known := numbers[name]; !known || name == "" {
			numbers[name], data.Triplets = len(data.Triplets), append(data.Triplets, nil)
			if data.Items.Values = append(data.Items.Values, rows.Row(i)...); rows.Groups != nil {
				data.Items.Groups = append(data.Items.Groups, rows.Groups[i])
			}
		}
		if known := &data.Triplets[numbers[name]]; !isFalse[row.Line] && !slices.Contains(*known, row.Key()) {
			*known = append(*known, row.Key())
		}
	}
	return data
}
