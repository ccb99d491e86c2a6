package relations

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/knowledge/analogy"
	"github.com/escell/escell/knowledge/concepts"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/workflow"
	"github.com/escell/escell/workflow/internal/report"
)

// Folder describes how a training runs, and where its result goes.
type Folder struct {
	// Changes are the settings that differ from the defaults.
	Changes map[string]any
	// Out is the run folder. Force allows an earlier run or checkpoint there to be replaced.
	Out   string
	Force bool
	// Options says how to train. Its Checkpoint is set to lie beside Out.
	Options escell.Options
}

// prepare returns an error if the training would lose an earlier run or an input.
func (f *Folder) prepare(inputs ...string) error {
	f.Options.Checkpoint = workflow.Checkpoint(f.Out)
	errs := []error{workflow.Ready(f.Out, f.Force, f.Options.Resume)}
	for _, name := range []string{membersFile, relationsFile} {
		errs = append(errs, atomicfile.Distinct(filepath.Join(f.Out, name), inputs...))
	}
	return errors.Join(errs...)
}

// finish saves a run with its report and any further files, and removes its checkpoint.
func (f *Folder) finish(save func(string, escell.SaveOptions) error, page report.Page, add func(dir string) error) error {
	err := save(f.Out, escell.SaveOptions{Force: f.Force, Add: func(dir string) error {
		if err := atomicfile.Write(filepath.Join(dir, runfolder.Report), page.Write); err != nil || add == nil {
			return err
		}
		return add(dir)
	}})
	if err != nil {
		return err
	}
	if err := os.Remove(f.Options.Checkpoint); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// IsRun reports whether a folder holds a run that this package wrote.
func IsRun(dir string) bool {
	return slices.Contains([]string{knowledge.Kind, analogy.Kind, concepts.Kind}, kindOf(dir))
}

func kindOf(dir string) string {
	var head struct{ Kind string }
	_ = runfolder.ReadRecord(dir, &head) // What cannot be read is of no kind.
	return head.Kind
}

// Report draws a run's report again from its folder alone, and returns the report's path.
func Report(dir string) (string, error) {
	path := filepath.Join(dir, runfolder.Report)
	switch kindOf(dir) {
	case knowledge.Kind:
		run, err := knowledge.Open(dir)
		if err != nil {
			return "", err
		}
		return path, atomicfile.Write(path, completionPage(run).Write)
	case concepts.Kind:
		return path, redraw(dir, path, conceptsPage)
	}
	return path, redraw(dir, path, analogyPage)
}

func redraw[Record any](dir, path string, page func(Record) report.Page) error {
	var record Record
	if err := runfolder.ReadRecord(dir, &record); err != nil {
		return err
	}
	return atomicfile.Write(path, page(record).Write)
}

// titleOf keeps the names of files and not their paths, as a report is meant to be sent on.
func titleOf(paths []string) string {
	if len(paths) > 1 {
		return fmt.Sprintf("%s and %d more", filepath.Base(paths[0]), len(paths)-1)
	}
	return filepath.Base(paths[0])
}

// trainingSection shows the loss and the settings of a run.
func trainingSection(curve []sdk.Point, settings any) report.Section {
	loss := report.Series{Name: "training", X: each(curve, func(p sdk.Point) float64 { return float64(p.Step) }), Y: each(curve, func(p sdk.Point) float64 { return p.Loss })}
	return report.Section{Title: "Training", Blocks: []report.Block{
		append(report.Row{{Title: "Loss", Caption: "The mean over the steps since the point before.", Chart: report.Lines{XLabel: "step", YLabel: "loss", Series: []report.Series{loss}}}}, report.OwnFigures(curve)...),
		settingsBlock(settings),
	}}
}

func settingsBlock(settings any) report.Block {
	text, _ := config.FormatTOML(settings) // They came from TOML or JSON.
	return report.Details{Summary: "Settings, as a file for --config", Blocks: []report.Block{report.Code(text)}}
}
