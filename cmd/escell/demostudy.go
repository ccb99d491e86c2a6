package main

import (
	"context"
	"path/filepath"

	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow/study"
)

const demoStudyFolder = "study"

// writeDemoStudy writes the cells of a simulated study to a folder, and compares its groups.
func writeDemoStudy(ctx context.Context, dir string, threads int) (*study.Result, error) {
	table, responds := simulate.Study(0)
	responses := make([]string, len(responds))
	for patient, responder := range responds {
		if responses[patient] = "Non-responder"; responder {
			responses[patient] = "Responder"
		}
	}
	columns := []tables.Values{
		{Codes: table.Samples, Names: table.SampleNames}, {Codes: table.Groups, Names: table.GroupNames}, {Codes: table.Groups, Names: responses},
		{Floats: table.X}, {Floats: table.Y}, {Codes: table.Labels, Names: table.Classes},
	}
	for f := range table.Features {
		values := make([]float32, table.Len())
		for row := range values {
			values[row] = table.Row(row)[f]
		}
		columns = append(columns, tables.Values{Floats: values})
	}
	path, names := filepath.Join(dir, "simulated-study.csv"), append([]string{"image", "patient", "response", "x", "y", "phenotype"}, table.Features...)
	if err := tables.Write(path, names, func(w *tables.Writer) error { return w.Append(columns...) }); err != nil {
		return nil, err
	}
	return study.Compare(ctx, study.Options{
		Paths: []string{path}, Table: tables.Options{Threads: threads}, By: "response",
		Out: filepath.Join(dir, demoStudyFolder), Title: "Simulated study", Simulated: true,
	})
}
