package metrics

import (
	"math"

	"github.com/escell/escell/sdk/cells"
)

// Scores are the figures of a run on some cells. Shares run from 0 to 1, and each interval is of 95%.
// A figure that the cells cannot give, such as an accuracy without labels, is nil.
type Scores struct {
	Cells int `json:"cells"`
	// Samples is the number of samples whose variation the intervals cover, or 0 if they cover only that of the cells.
	Samples int `json:"samples,omitempty"`
	// MacroF1 is the mean of the classes' F1 scores, and CountError the mean relative error of their Counts.
	MacroF1         *float64  `json:"macro_f1,omitempty"`
	MacroF1Interval []float64 `json:"macro_f1_interval,omitempty"`
	CountError      *float64  `json:"count_error,omitempty"`
	Counts          []Count   `json:"counts,omitempty"`
	// Identification is how often the receiver finds the target among Candidates cells, one of each class.
	Identification         *float64  `json:"identification,omitempty"`
	IdentificationInterval []float64 `json:"identification_interval,omitempty"`
	Candidates             int       `json:"candidates,omitempty"`
	// BalancedAccuracy is how often the symbol names the cell's class, averaged over the classes.
	BalancedAccuracy         *float64  `json:"balanced_accuracy,omitempty"`
	BalancedAccuracyInterval []float64 `json:"balanced_accuracy_interval,omitempty"`
	Accuracy                 *float64  `json:"accuracy,omitempty"`
	AccuracyInterval         []float64 `json:"accuracy_interval,omitempty"`
	CalibrationError         *float64  `json:"calibration_error,omitempty"`
	SymbolsUsed              int       `json:"symbols_used"`
	// Coherence, for niches, is how often a cell has the same symbol as one of about its 200 nearest.
	Coherence *float64 `json:"coherence,omitempty"`
	// Entropy is that of the symbols, in bits.
	Entropy float64 `json:"entropy"`
	Language
	// UnknownClasses lists the table's classes that no symbol names. Their cells count as misnamed.
	UnknownClasses []string `json:"unknown_classes,omitempty"`
}

// Count says how many of the labelled cells have a class, and how many of them were called it.
type Count struct {
	Class    string `json:"class"`
	Labelled int    `json:"labelled"`
	Called   int    `json:"called"`
}

// Score returns the figures of a record of play, but for those of its [Language].
func Score(p *Interaction) Scores {
	s := Scores{Cells: p.Len(), SymbolsUsed: SymbolsUsed(p), Entropy: Entropy(p), Samples: p.replicates()}
	spread := func(e Estimate) (*float64, []float64) { return &e.Value, []float64{e.Low, e.High} }
	if len(p.Hits) > 0 {
		s.Identification, s.IdentificationInterval = spread(Identification(p))
		s.Candidates = len(p.Candidates) / len(p.Hits)
	}
	if p.Named != nil {
		s.MacroF1, s.MacroF1Interval = spread(MacroF1(p))
		s.BalancedAccuracy, s.BalancedAccuracyInterval = spread(BalancedAccuracy(p))
		s.Accuracy, s.AccuracyInterval = spread(Accuracy(p))
		s.CalibrationError = new(CalibrationError(p))
	}
	return s
}

// ScoreAll is [Score] with the counts and the language's figures, for a play on some rows of a table. Attributes, if not 0, says
// that a row is that many equal runs of features, each with a single 1 among zeros.
func ScoreAll(p *Interaction, table *cells.Table, rows []int32, attributes int) (scores Scores, err error) {
	scores = Score(p)
	if t := p.tallies(); p.Named != nil && len(t) == len(table.Classes) {
		var sum, classes float64
		for class, n := range t {
			scores.Counts = append(scores.Counts, Count{table.Classes[class], int(n.labelled), int(n.called)})
			if n.labelled > 0 {
				sum, classes = sum+math.Abs(n.called/n.labelled-1), classes+1
			}
		}
		scores.CountError = new(ratio(sum, classes))
	}
	scores.Language, err = languageOf(p, table, rows, attributes)
	return scores, err
}
