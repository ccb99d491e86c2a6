package cellrun

import (
	"encoding/json"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/phenotypes"
)

// Record is the content of run.json.
type Record struct {
	run.Header
	// Settings spells out every setting, defaults included.
	Settings Settings `json:"settings"`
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
	// Findings holds the sub-phenotypes, and the cells to label next.
	Findings *phenotypes.Findings `json:"findings,omitempty"`
	// For a run that continues this one, these hold a checksum of each cell whose label the user has corrected so far, and of
	// each other labelled cell whose symbol names another class.
	Corrected []uint32 `json:"corrected_cells,omitempty"`
	Misnamed  []uint32 `json:"misnamed_cells,omitempty"`
	// Landmarks describes the places that a run of niches learned from.
	Landmarks *Landmarks `json:"landmarks,omitempty"`
	// Summary holds what the report shows.
	Summary *metrics.Summary `json:"summary"`
}

// Landmarks lets a continued run of niches tell which places are new.
type Landmarks struct {
	// Values holds a row for each landmark: the mean square root of each feature, over ten places or more.
	Values []float32 `json:"values"`
	// Reach is the squared distance from the nearest landmark within which 99 places in 100 lay.
	Reach float32 `json:"reach"`
}

// Result is a finished run.
type Result struct {
	Record   Record
	Sender   *sendermodel.Sender
	Receiver export.Model
	// Parts says what each cell of the table was used for, and Played is the play that Record.Metrics comes from.
	Parts  []cells.Part
	Played *metrics.Interaction
	// PlayedRows, if set, holds the cells of that play, which are then only some of their part's.
	PlayedRows []int32
	// For niches, these hold each cell's symbol and the confidence in it.
	Symbols    []int64
	Confidence []float32
}
