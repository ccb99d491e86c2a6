package cellrun

import (
	"slices"

	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk/cells"
)

// calibrate fits the confidence of agents that have not learned from the validation cells. Where labels are few, those
// are too few to go by, and the probabilities of the pseudo-labels count as some more.
func (p *pipeline) calibrate(n named) error {
	const maxCells, maxInferred, inferredWeight = 20_000, 3000, 150
	if len(p.table.Classes) == 0 {
		return nil
	}
	rows := slices.DeleteFunc(p.split.Rows(cells.Validation), func(row int32) bool { return p.table.Labels[row] < 0 })
	rows = p.evaluator.Thin(rows, maxCells)
	labels, labelled, confidence := p.table.LabelsOf(rows), len(rows), p.supervisions[0].confidence
	sampled := sharesOf(labels, len(n.shares))
	if confidence != nil {
		inferred := p.evaluator.Thin(slices.DeleteFunc(p.split.Rows(cells.Training), func(row int32) bool { return confidence[row] == 0 }), maxInferred)
		rows, labels = slices.Concat(rows, inferred), slices.Concat(labels, p.labelsOf(inferred))
	}
	if len(rows) == 0 {
		return nil
	}
	lexicon := p.lexiconOf(n.targets)
	odds, _ := n.calibration.Odds(n.scorer.Output("scores"), lexicon)
	said, err := p.evaluator.Apply(n.scorer.With("odds", odds).Only("symbol", "odds"), rows)
	if err != nil {
		return err
	}
	outcomes := map[string][]sendermodel.Outcome{}
	for i, label := range labels {
		named, o, sure := lexicon[int(said[0][i])].Phenotype, sendermodel.Outcome{Odds: float64(said[1][i])}, 1.0
		if i < labelled {
			// People who label a few cells pick rare kinds on purpose, so each class is weighed by its share of all the cells.
			o.Weight = n.shares[label] / sampled[label]
		} else {
			o.Weight, sure = inferredWeight/float64(len(rows)-labelled), float64(confidence[rows[i]])
		}
		if o.Right = sure; named != p.table.Classes[label] {
			o.Right = min(1-sure, sure)
		}
		outcomes[named] = append(outcomes[named], o)
	}
	n.calibration.Fit(outcomes)
	return nil
}
