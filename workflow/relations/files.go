package relations

import (
	"encoding/json"
	"io"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/knowledge/concepts"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/workflow/internal/report"
	"github.com/escell/escell/workflow/internal/training"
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

// Report draws a run's report again from its folder alone, and returns the report's path.
func Report(dir string) (string, error) {
	switch run.KindOf(dir) {
	case knowledge.Kind:
		return training.WriteReport(dir, func(dir string) (report.Page, error) {
			opened, err := knowledge.Open(dir)
			if err != nil {
				return report.Page{}, err
			}
			return completionPage(opened), nil
		})
	case concepts.Kind:
		return training.WriteReport(dir, fromRecord(conceptsPage))
	}
	return training.WriteReport(dir, fromRecord(analogyPage))
}

// fromRecord returns the function that lays out the run.json of a folder.
func fromRecord[Record any](page func(Record) report.Page) func(dir string) (report.Page, error) {
	return func(dir string) (report.Page, error) {
		var record Record
		if err := runfolder.ReadRecord(dir, &record); err != nil {
			return report.Page{}, err
		}
		return page(record), nil
	}
}

// jsonLines returns the function that writes a line for each item.
func jsonLines[T any](items []T) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		for _, item := range items {
			if err := encoder.Encode(item); err != nil {
				return err
			}
		}
		return nil
	}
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
