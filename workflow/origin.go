package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow/internal/training"
)

// origin is what run.json keeps under "table".
type origin struct {
	Title     string         `json:"title"`
	Simulated bool           `json:"simulated,omitempty"`
	Picture   string         `json:"picture,omitempty"`
	Options   tables.Options `json:"options"`
	Layout    *tables.Layout `json:"layout"`
}

// origin keeps the names of the files and not their paths, as a run is meant to be sent on.
func (t Training) origin(layout *tables.Layout) origin {
	o := origin{Title: t.Title, Simulated: t.Simulated, Picture: t.Picture, Options: t.Table, Layout: layout}
	if o.Options.Labels != "" {
		o.Options.Labels = filepath.Base(o.Options.Labels)
	}
	if o.Title == "" {
		o.Title = training.Title(t.Paths)
	}
	return o
}

func originOf(run *escell.Run) (origin, error) {
	o := origin{Title: "escell run", Layout: new(tables.Layout)}
	if run.Record.Table == nil {
		return o, nil
	}
	if err := json.Unmarshal(run.Record.Table, &o); err != nil || o.Layout == nil {
		return o, fmt.Errorf("the entry \"table\" of %s is damaged", runfolder.Record)
	}
	return o, nil
}

// trainedOptions returns how a run's tables were read.
func trainedOptions(dir string) tables.Options {
	var record struct{ Table origin }
	_ = runfolder.ReadRecord(dir, &record) // Encoding needs no record, and a bare ONNX file has none.
	return record.Table.Options
}

// inherit has new tables compensated, and their samples told apart, as the training tables were.
func inherit(o, trained tables.Options) tables.Options {
	o.Compensate, o.DefaultGroup = cmp.Or(o.Compensate, trained.Compensate), trained.Group
	o.DefaultLabel = trained.Label
	return o
}

// hasDefaultLabel reports whether the first table has the column that labelled the training cells. It keeps quiet about
// errors, which come again when the tables are read.
func hasDefaultLabel(ctx context.Context, paths []string, o tables.Options) bool {
	files, err := tables.Files(paths)
	if err != nil || len(files) == 0 || o.DefaultLabel == "" {
		return false
	}
	header, err := tables.Header(ctx, files[0], o)
	return err == nil && slices.Contains(header, o.DefaultLabel)
}

func openWithOrigin(dir string) (*escell.Run, origin, error) {
	run, err := escell.Open(dir)
	if err != nil {
		return nil, origin{}, err
	}
	trained, err := originOf(run)
	return run, trained, err
}
