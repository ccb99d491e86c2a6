package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
)

// Training describes one run from tables to a folder.
type Training struct {
	// Paths names the tables, and Table says how to read them.
	Paths []string
	Table tables.Options
	// Slide, in place of Paths, trains on pixels. Table then names the labels, and chooses among the channels.
	Slide  *Slide
	pixels *listing
	// CellTypes, if set, names a file of cell types and their markers, which takes the place of labels; see [ReadCellTypes].
	CellTypes string
	// Gates gives their markers' thresholds, as "CD3=120,CD8=80", or as one number for all.
	Gates string
	// Changes are the settings that differ from the preset's; see [escell.Configure].
	Changes map[string]any
	// Out is the run folder. Force allows an earlier run or checkpoint there to be replaced.
	Out   string
	Force bool
	// Options says how to train. Its Checkpoint is set to [Checkpoint] of Out.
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

// Checkpoint returns the file that keeps the state of an unfinished run. It lies beside the run's folder.
func Checkpoint(out string) string { return filepath.Clean(out) + ".checkpoint" }

// Ready returns an error if training into out could not be saved, or would lose an earlier run or an unfinished one.
// It first clears away what a training that was killed has left there.
func Ready(out string, force, resume bool) error {
	if err := errors.Join(atomicfile.Recover(out), atomicfile.Recover(Checkpoint(out))); err != nil {
		return err
	}
	if _, err := os.Stat(Checkpoint(out)); err == nil && !force && !resume {
		return fmt.Errorf("%s holds an unfinished run; continue it with --resume, or start again with --force", Checkpoint(out))
	}
	if err := runfolder.Vacant(out, force); err != nil {
		return err
	}
	return atomicfile.Writable(Checkpoint(out))
}

// Train reads the tables, trains, and writes the run folder with its symbols and its report.
func Train(ctx context.Context, t Training) (*escell.Run, error) {
	if err := t.checkOut(); err != nil {
		return nil, err
	}
	t.Options.Checkpoint = Checkpoint(t.Out)
	in, err := t.open(ctx)
	defer in.close()
	if err != nil {
		return nil, err
	}
	recorder := newRecorder(in.settings.Records, t.Out, &t.Options)
	defer recorder.close()
	run, err := t.fit(ctx, in)
	if err != nil {
		return nil, err
	}
	err = run.Save(t.Out, escell.SaveOptions{Force: t.Force, Add: func(dir string) error {
		return errors.Join(t.addFiles(ctx, dir, run, in), recorder.save(dir, run, in.table.Classes))
	}})
	if err != nil {
		return nil, err
	}
	recorder.finish()
	if err := os.Remove(t.Options.Checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return run, nil
}

// Fit is [Train] without a run folder: it reads the tables and trains, and writes nothing.
func Fit(ctx context.Context, t Training) (*escell.Run, error) {
	in, err := t.open(ctx)
	defer in.close()
	if err != nil {
		return nil, err
	}
	return t.fit(ctx, in)
}

// Save writes a run that is in memory to a folder, with its report.
func Save(run *escell.Run, dir string, force bool) error {
	return run.Save(dir, escell.SaveOptions{Force: force, Add: func(dir string) error {
		return writeReport(filepath.Join(dir, runfolder.Report), run)
	}})
}

// checkOut returns an error if the run's folder would take the place of an earlier run, or of an input.
func (t Training) checkOut() error {
	inputs, names := append([]string{t.Table.Labels, t.CellTypes}, t.Paths...), runfolder.Files()
	if t.Slide != nil {
		inputs, names = append(inputs, t.Slide.files()...), append(names, slidePicture, regionsMask)
	}
	errs := []error{Ready(t.Out, t.Force, t.Options.Resume)}
	for _, name := range names {
		errs = append(errs, atomicfile.Distinct(filepath.Join(t.Out, name), inputs...))
	}
	return errors.Join(errs...)
}

func (t Training) fit(ctx context.Context, in *input) (*escell.Run, error) {
	run, err := escell.Train(ctx, in.table, in.settings, t.Options)
	if err != nil {
		return nil, err
	}
	run.Record.Table, err = json.Marshal(t.origin(in.layout))
	return run, err
}

// addFiles writes what a run's folder holds beside its agents and its record.
func (t Training) addFiles(ctx context.Context, dir string, run *escell.Run, in *input) error {
	if t.Add != nil {
		if err := t.Add(dir, run); err != nil {
			return err
		}
	}
	if err := t.pixels.draw(ctx, dir, run, t); err != nil {
		return err
	}
	reported := make(chan error, 1)
	go func() { reported <- writeReport(filepath.Join(dir, runfolder.Report), run) }()
	symbols := Encoding{Paths: t.Paths, Table: in.options, Out: filepath.Join(dir, runfolder.Symbols), AnyScale: true, AsIs: true}
	symbols.pixels, symbols.trained = t.pixels, newTrainedRows(run, in.table, in.layout.Omitted)
	_, err := annotate(ctx, run.Model, symbols)
	if err == nil {
		err = writeToLabel(dir, run.Record.Findings)
	}
	_, worldErr := writeWorld(dir, in.settings.World)
	return errors.Join(err, worldErr, <-reported)
}

// CheckSettings returns an error if the settings of a training have an unknown key or a value out of range.
func CheckSettings(changes map[string]any) error {
	_, rest, tableErr := config.SplitTable(changes)
	_, err := escell.Configure(nil, rest)
	return errors.Join(tableErr, err)
}
