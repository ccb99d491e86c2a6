package relations

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/escell/escell"
	"github.com/escell/escell/knowledge/concepts"
	"github.com/escell/escell/sdk/triplets/tripletfile"
	"github.com/escell/escell/workflow/internal/report"
	"github.com/escell/escell/workflow/internal/training"
)

// The further files of a run of concepts.
const (
	membersFile   = "concepts.csv"
	relationsFile = "relations.csv"
)

// Discovery describes one search for the concepts of some triplets.
type Discovery struct {
	// Paths names the files of triplets, and Read says how to read them.
	Paths []string
	Read  tripletfile.Options
	// Types, if set, is a file of entities and their types, which only scores the concepts.
	Types string
	Folder
}

// TrainConcepts reads the files, trains, and writes the run folder with concepts.csv, relations.csv and a report.
func TrainConcepts(ctx context.Context, job Discovery) (run *concepts.Run, err error) {
	if err := concepts.CheckSettings(job.Changes); err != nil {
		return nil, err
	}
	inputs, outputs := append([]string{job.Types}, job.Paths...), []string{membersFile, relationsFile}
	err = training.Folder(job.Folder).Run(inputs, outputs, func(o escell.Options) (result training.Result, err error) {
		var data concepts.Data
		data.Triplets, _, err = tripletfile.ReadAll(ctx, job.Paths, job.Read)
		if err == nil && job.Types != "" {
			data.Types, err = tripletfile.ReadTypes(ctx, job.Types)
		}
		if err == nil {
			run, err = concepts.Train(ctx, data, job.Changes, o)
		}
		if errors.Is(err, concepts.ErrTypes) {
			err = fmt.Errorf("%s: %w", job.Types, err)
		}
		if err != nil {
			return result, err
		}
		run.Record.Title = training.Title(job.Paths)
		messages := each(run.Members, func(m concepts.Member) map[string]any {
			return map[string]any{"entity": m.Entity, "message": []int{run.Record.Concepts[m.Concept].Symbol}}
		})
		return training.Result{
			Save: run.Save, Report: fromRecord(conceptsPage), Interactions: jsonLines(messages),
			Add: func(dir string) error { return writeConcepts(dir, run) },
		}, nil
	})
	return run, err
}

func writeConcepts(dir string, run *concepts.Run) error {
	type member = concepts.Member
	type relation = concepts.Relation
	all := run.Record.Concepts
	return errors.Join(
		writeTable(filepath.Join(dir, membersFile),
			texts("entity", run.Members, func(m member) string { return m.Entity }),
			texts("concept", run.Members, func(m member) string { return all[m.Concept].Name }),
			ints("symbol", run.Members, func(m member) int { return all[m.Concept].Symbol }),
			ints("triplets", run.Members, func(m member) int { return m.Triplets })),
		writeTable(filepath.Join(dir, relationsFile),
			texts("subject", run.Relations, func(r relation) string { return r.Subject }),
			texts("predicate", run.Relations, func(r relation) string { return r.Predicate }),
			texts("object", run.Relations, func(r relation) string { return r.Object }),
			ints("count", run.Relations, func(r relation) int { return r.Count }),
			floats("share", run.Relations, func(r relation) float64 { return r.Share })))
}

func conceptsPage(r concepts.Record) report.Page {
	shares := func(all []concepts.Share) string {
		return strings.Join(each(all, func(s concepts.Share) string { return fmt.Sprintf("%s %.0f%%", s.Name, 100*s.Share) }), "; ")
	}
	figures := report.KeyFigures{
		{Label: "Concepts", Value: report.Count(len(r.Concepts)), Detail: fmt.Sprintf("of %d symbols", r.Settings.Symbols)},
		{Label: "Entities", Value: report.Count(r.Entities), Detail: "in " + report.Count(r.Triplets) + " triplets"},
	}
	list := report.Table{
		Columns: []string{"Concept", "Members", "Commonest roles", "Examples"},
		Caption: "A role's share is of the members that play it. " + membersFile + " lists every member.",
	}
	var scored []report.Block
	if j := r.TypeScores; j != nil && len(j.Groupings) > 0 {
		list.Columns = append(list.Columns, "Hidden types")
		figures = append(figures, report.KeyFigure{Label: "Agreement with the types", Value: fmt.Sprintf("%.3f", j.Groupings[0].Information), Detail: "normalised mutual information"})
		scores := report.Table{Columns: []string{"Grouping", "Groups", "Normalised mutual information", "Adjusted Rand index", "Purity"}, Bars: map[int][]float64{}}
		for _, g := range j.Groupings {
			scores.Rows = append(scores.Rows, []string{g.Name, report.Count(g.Groups), fmt.Sprintf("%.3f", g.Information), fmt.Sprintf("%.3f", g.AdjustedRand), report.Percent(g.Purity)})
			scores.Bars[2] = append(scores.Bars[2], g.Information)
		}
		scored = []report.Block{report.Prose(fmt.Sprintf("Training saw no type. The scores are over the %s entities that have one of %s types. "+
			"Purity is the share of them that have their group's commonest type.", report.Count(j.Typed), report.Count(j.Types))), scores}
	}
	glosses := map[string]string{}
	for _, c := range r.Concepts {
		row := []string{c.Name, report.Count(c.Size), shares(c.Roles), strings.Join(c.Examples[:min(len(c.Examples), 3)], ", "), shares(c.Types)}
		if list.Rows, glosses[c.Name] = append(list.Rows, row[:len(list.Columns)]), c.Name; len(c.Examples) > 0 {
			glosses[c.Name] += " (" + c.Examples[0] + ", …)"
		}
	}
	links := report.Table{
		Columns: []string{"Subject", "Predicate", "Object", "Triplets", "Share of the predicate"},
		Caption: "The commonest triplets of concepts. " + relationsFile + " lists them all.",
	}
	for _, t := range r.Relations {
		links.Rows = append(links.Rows, []string{glosses[t.Subject], t.Predicate, glosses[t.Object], report.Count(t.Count), report.Percent(t.Share)})
	}
	return report.Page{Kind: "concepts", Title: r.Title, Sections: []report.Section{
		{Title: "Summary", Blocks: []report.Block{figures, report.Prose("All that the scorer of triplets learns of an entity is one symbol. The entities that share a symbol are a concept.")}},
		{Title: "Against hidden types", Blocks: scored},
		{Title: "Concepts", Blocks: []report.Block{list}},
		{Title: "Relations between concepts", Blocks: []report.Block{links}},
		trainingSection(r.Curve, r.Settings),
	}}
}
