package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/records"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow/internal/training"
)

// Training describes one run from tables to a folder.
type Training struct {
	// Paths names the tables, and Table says how to read them.
	Paths []string
	Table tables.Options
	// Slide, in place of Paths, trains on pixels. Table then names the labels, and chooses among the channels.
	Slide *Slide
	// CellTypes, if set, names a file of cell types and their markers, which takes the place of labels, or
	// gives them a hierarchy; see [ReadCellTypes].
	CellTypes string
	// Gates gives their markers' thresholds, as "CD3=120,CD8=80", or as one number for all.
	Gates string
	// From, if set, is the folder of a run to continue; see [escell.Run.Continue]. Its colours are kept too. It may be Out.
	From string
	// Changes are the settings that differ from the preset's; see [escell.Configure].
	Changes map[string]any
	// Out is the run folder. Force allows an earlier run or checkpoint there to be replaced.
	Out   string
	Force bool
	// Options says how to train. Its Checkpoint is set to lie beside Out.
	Options escell.Options
	// Title heads the report in place of the tables' names, and Simulated marks the cells as simulated.
	Title     string
	Simulated bool
	// Read, if set, is told how the tables were read, before training starts.
	Read func(*cells.Table, *tables.Layout)
	// Add, if set, writes further files into the run's folder. Picture names a PNG among them that the report shows.
	Add     func(dir string, run *escell.Run) error
	Picture string
}

// Train reads the tables, trains, and writes the run folder with its symbols and its report.
func Train(ctx context.Context, t Training) (trained *escell.Run, err error) {
	in := new(input)
	defer in.close()
	inputs, outputs := append([]string{t.Table.Labels, t.CellTypes}, t.Paths...), []string(nil)
	if t.Slide != nil {
		inputs, outputs = append(inputs, t.Slide.files()...), []string{slidePicture, regionsMask}
	}
	folder := training.Folder{Changes: t.Changes, Out: t.Out, Force: t.Force, Options: t.Options}
	err = folder.Run(inputs, outputs, func(o escell.Options) (training.Result, error) {
		t.Options = o
		if trained, err = in.fit(ctx, t); err != nil {
			return training.Result{}, err
		}
		return training.Result{
			Save: trained.Save, Report: reportOf(trained),
			Add:          func(dir string) error { return in.addFiles(dir, trained) },
			Symbols:      func(dir string) error { return in.writeSymbols(ctx, dir, trained) },
			Interactions: func(w io.Writer) error { return writeInteractions(w, trained, in.table.Classes) },
		}, nil
	})
	if err != nil {
		return nil, err
	}
	return trained, nil
}

// Fit is [Train] without a run folder: it reads the tables and trains, and writes nothing.
func Fit(ctx context.Context, t Training) (*escell.Run, error) {
	in := new(input)
	defer in.close()
	return in.fit(ctx, t)
}

// Save writes a run that is in memory to a folder, with its report.
func Save(run *escell.Run, dir string, force bool) error {
	return run.Save(dir, escell.SaveOptions{Force: force, Add: func(dir string) error {
		_, err := training.WriteReport(dir, reportOf(run))
		return err
	}})
}

func (in *input) fit(ctx context.Context, t Training) (*escell.Run, error) {
	if err := in.open(ctx, t); err != nil {
		return nil, err
	}
	run, err := in.train(ctx)
	if err != nil {
		return nil, err
	}
	run.Record.Table, err = json.Marshal(in.origin(in.layout))
	return run, err
}

// addFiles writes what a run's folder holds beside its agents, its record, its symbols and its report.
func (in *input) addFiles(dir string, run *escell.Run) error {
	for _, add := range []func(string, *escell.Run) error{in.Add, in.addOwn} {
		if add != nil {
			if err := add(dir, run); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeSymbols writes symbols.csv, and the cells that are worth labelling.
func (in *input) writeSymbols(ctx context.Context, dir string, run *escell.Run) error {
	if run.Spatial() {
		return in.writeSpatialSymbols(ctx, run, filepath.Join(dir, runfolder.Symbols))
	}
	_, err := annotate(ctx, run.Model, Encoding{
		Paths: in.Paths, Table: in.options, Out: filepath.Join(dir, runfolder.Symbols), AnyScale: true, AsIs: true,
		pixels: in.pixels, trained: newTrainedRows(run, in.table, in.layout.Omitted),
	})
	found := run.Record.Findings
	if err != nil || found == nil || len(found.WorthLabelling) == 0 {
		return err
	}
	text, err := runfolder.ToLabelText(dir, found.WorthLabelling)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(filepath.Join(dir, runfolder.ToLabel), text)
}

func writeInteractions(w io.Writer, run *escell.Run, classes []string) error {
	rows := run.PlayedRows
	for row, part := range run.Parts {
		if run.PlayedRows == nil && part.String() == run.Record.ScoredOn {
			rows = append(rows, int32(row))
		}
	}
	return records.Interactions(w, run.Played, rows, classes)
}

// CheckSettings returns an error if the settings of a training have an unknown key or a value out of range.
func CheckSettings(overrides map[string]any) error {
	_, rest, tableErr := config.SplitTable(overrides)
	_, err := escell.Configure(nil, rest)
	return errors.Join(tableErr, err)
}
