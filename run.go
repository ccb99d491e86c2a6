package escell

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run/cellrun"
	"github.com/escell/escell/internal/run/eval"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/phenotypes"
)

// Run is a trained pair of agents with the record of how they came about. Its Model is the sender.
type Run struct {
	*Model
	Record Record
	// Parts says what each cell of the table was used for. It is nil in a run that was opened from a folder.
	Parts []cells.Part
	// Played is the play that Record.Metrics comes from. It too is nil in a run that was opened.
	Played *metrics.Interaction

	receiver export.Model
}

// Record is the content of run.json.
type Record struct {
	Format int `json:"format"`
	// Settings spells out every setting, defaults included.
	Settings Settings `json:"settings"`
	// Plugins identifies the plugins that served its parts. It is a record only: nothing runs or needs them again.
	Plugins []sdk.Origin `json:"plugins,omitempty"`
	// Table says how the table was read. It belongs to whoever read it.
	Table json.RawMessage `json:"table,omitempty"`
	// Cells counts the cells of each part.
	Cells map[string]int `json:"cells"`
	// Samples names the samples or groups of each part, if the split kept them whole.
	Samples map[string][]string `json:"samples,omitempty"`
	// Corrections holds the correction of each sample that needed one, by its name.
	Corrections map[string]cells.Correction `json:"corrections,omitempty"`
	// ScoredOn is the part that Metrics comes from: "test" or, when there is none, "validation" or else "training".
	ScoredOn string         `json:"scored_on"`
	Metrics  metrics.Scores `json:"metrics"`
	// Validation holds the figures of the validation cells, by which runs may be compared and chosen.
	Validation *metrics.Scores `json:"validation,omitempty"`
	// Figures holds what the parts reported with graph.Measured and graph.Watch, as means over the last steps.
	Figures map[string]float64 `json:"figures,omitempty"`
	Steps   int                `json:"steps"`
	// Families and Informed describe the game: its symbols come in families, and its sender saw the distractors.
	Families bool `json:"families"`
	Informed bool `json:"informed"`
	// Classifies says that the receiver named each symbol's phenotype, so the accuracies are those of its answers.
	Classifies bool `json:"classifies,omitempty"`
	// Refitted says that the agents learned from the validation cells too. Figures for those cells then come from
	// a second training without them.
	Refitted bool `json:"refitted"`
	// World holds, for a world of attributes, the figures on the "training" combinations and on "all" of them.
	World map[string]metrics.Scores `json:"world,omitempty"`
	// Agreement is the mean agreement between two senders of a population, on the cells of Metrics.
	Agreement *metrics.PopulationAgreement `json:"population_agreement,omitempty"`
	// Notes are things that the user should know, such as a class too rare to split.
	Notes []string `json:"notes,omitempty"`
	// Findings holds the sub-phenotypes, and the cells to label next.
	Findings *phenotypes.Findings `json:"findings,omitempty"`
	// Summary holds what the report shows.
	Summary *metrics.Summary `json:"summary"`
}

func newRun(o *cellrun.Outcome, s Settings, plugins []sdk.Origin) *Run {
	return &Run{Model: newModel(o.Sender), Parts: o.Parts, Played: o.Played, receiver: o.Receiver, Record: Record{
		Format: runfolder.Format, Settings: s, Plugins: plugins, Steps: o.Steps, Notes: o.Notes,
		Samples: o.Samples, Corrections: o.Corrections,
		Families: o.Spec.Families > 0, Informed: o.Spec.Context > 0, Classifies: o.Spec.Classifies, Refitted: o.Refitted,
		Cells: o.Cells, ScoredOn: o.ScoredOn.String(), Metrics: o.Metrics, Validation: o.Validation, Figures: o.Figures,
		World: o.World, Agreement: o.Agreement, Findings: o.Findings, Summary: o.Summary,
	}}
}

// SaveOptions changes how a run is saved. The zero value is safe.
type SaveOptions struct {
	// Force allows an earlier run at the same path to be replaced. Files that were added to it are kept, and so is
	// an edited lexicon.csv or to-label.csv, as lexicon.edited.csv or to-label.edited.csv.
	Force bool
	// Add, if set, writes further files into the folder before it appears.
	Add func(dir string) error
}

// Save writes sender.onnx, receiver.onnx, lexicon.csv and run.json to a folder, which appears whole or not at all.
func (r *Run) Save(dir string, o SaveOptions) error {
	return runfolder.Write(dir, o.Force, runfolder.Content{Sender: r.sender.Model, Receiver: r.receiver, Record: r.Record, Add: func(dir string) error {
		if err := r.sender.WriteLexicon(filepath.Join(dir, runfolder.Lexicon)); err != nil || o.Add == nil {
			return err
		}
		return o.Add(dir)
	}})
}

// Evaluate scores the run on every cell of a table, whose features must be the model's, in its order.
// It takes the values as they are, so call [Model.Correct] on each sample first. Classes are matched by name, in any
// letter case. Cells with no measurement are left out.
func (r *Run) Evaluate(table *cells.Table) (scores metrics.Scores, err error) {
	if err = table.Check(); err == nil {
		err = r.sees(table)
	}
	if err != nil {
		return scores, err
	}
	if !slices.EqualFunc(table.Features, r.Features, strings.EqualFold) {
		return scores, fmt.Errorf("the table's features must be the model's, in order: %.300q", r.Features)
	}
	rows := table.MeasuredRows()
	played, err := eval.Evaluator{Table: table, Threads: r.threads}.Evaluate(r.sender, r.receiver.Function, rows)
	if err != nil {
		return scores, err
	}
	if played.Samples = numbers.Pick(table.Groups, rows); played.Samples == nil {
		played.Samples = numbers.Pick(table.Samples, rows)
	}
	scores, err = metrics.ScoreAll(played, table, rows, r.Record.Settings.World.Attributes)
	named := r.sender.ClassesAmong(table.Classes)
	for class, name := range table.Classes {
		if !slices.Contains(named, int32(class)) {
			scores.UnknownClasses = append(scores.UnknownClasses, name)
		}
	}
	return scores, err
}
