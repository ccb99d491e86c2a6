// Package training is the life of a run from files to a folder, for every kind of data. It guards the folder and the
// inputs, keeps the checkpoint and the records, and saves the run with its report.
package training

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/workflow/internal/report"
)

// Folder describes how a training runs, and where its result goes.
type Folder struct {
	Changes map[string]any
	Out     string
	Force   bool
	Options escell.Options
}

// Result is what a kind of data puts in the folder.
type Result struct {
	// Save is the run's own method.
	Save func(dir string, o escell.SaveOptions) error
	// Add, if set, writes further files, and Symbols a table with a row for each item.
	Add, Symbols func(dir string) error
	// Report lays out the run's record, and may show what Add wrote.
	Report func(dir string) (report.Page, error)
	// Interactions writes a JSON line for each round on the held-out data.
	Interactions func(io.Writer) error
}

// Run calls train, which reads the data and trains with the options that it is given, and saves its result.
// Inputs are the files that it reads, and outputs the names that it adds to those of every run.
func (f Folder) Run(inputs, outputs []string, train func(escell.Options) (Result, error)) error {
	wanted, _, err := settings.Cut[run.Records](f.Changes, "records")
	err = errors.Join(err, runfolder.Ready(f.Out, f.Force, f.Options.Resume))
	for _, name := range append(runfolder.Files(), outputs...) {
		err = errors.Join(err, atomicfile.Distinct(filepath.Join(f.Out, name), inputs...))
	}
	if err != nil {
		return err
	}
	f.Options.Checkpoint = runfolder.Checkpoint(f.Out)
	recorder := newRecorder(wanted, f.Out, &f.Options)
	defer recorder.close()
	result, err := train(f.Options)
	if err != nil {
		return err
	}
	err = result.Save(f.Out, escell.SaveOptions{Force: f.Force, Add: func(dir string) error {
		if result.Add != nil {
			if err := result.Add(dir); err != nil {
				return err
			}
		}
		jobs := []func() error{func() error {
			_, err := WriteReport(dir, result.Report)
			return errors.Join(err, recorder.save(dir, result.Interactions))
		}}
		if result.Symbols != nil {
			jobs = append(jobs, func() error { return result.Symbols(dir) })
		}
		return cores.All(f.Options.Threads, jobs...)
	}})
	if err != nil {
		return err
	}
	recorder.finish()
	if err := os.Remove(f.Options.Checkpoint); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// WriteReport writes the report of the run in a folder, and returns its path.
func WriteReport(dir string, layOut func(dir string) (report.Page, error)) (string, error) {
	page, err := layOut(dir)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, runfolder.Report)
	return path, atomicfile.Write(path, page.Write)
}

// Title names a run after its files. It leaves out their paths, as a report is meant to be sent on.
func Title(paths []string) string {
	switch first := filepath.Base(paths[0]); {
	case len(paths) > 1:
		return fmt.Sprintf("%s and %d more", first, len(paths)-1)
	case first == "-":
		return "Standard input"
	default:
		return first
	}
}
