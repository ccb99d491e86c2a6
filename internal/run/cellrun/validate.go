package cellrun

import (
	"errors"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/metrics"
)

// A check during training plays on at most this many cells, with twice as many candidates in all its rounds.
// A validation score that cannot stop the training only draws a curve, and needs fewer.
const cellsInCheck, cellsInCurve = 2000, 500

// playBriefly plays on one thread, as a check must not take the cores from a training beside it.
func (p *pipeline) playBriefly(agents *sdk.Agents, rows []int32) (*metrics.Interaction, error) {
	return p.evaluator.Serial().Play(agents.Sender, agents.Receiver, rows, 2*max(len(rows), cellsInCurve))
}

// validate returns the agents' identification, or else their reconstruction or balanced accuracy.
func (p *pipeline) validate(agents *sdk.Agents, rows []int32) (float64, error) {
	played, err := p.playBriefly(agents, rows)
	if err != nil {
		return 0, err
	}
	if agents.Spec.Classifies {
		answers, err := answersOf(agents)
		if err != nil {
			return 0, err
		}
		for _, symbol := range played.Symbols {
			played.Named = append(played.Named, answers[symbol])
		}
		return metrics.BalancedAccuracy(played).Value, nil
	}
	if whole, _ := metrics.Reconstruction(played, p.settings.World.Attributes); whole != nil {
		return *whole, nil
	}
	if played.Hits == nil && p.settings.Training.Patience > 0 && agents.Spec.Outputs > 0 {
		return 0, errors.New("training.patience needs a validation score, and only the game knows what this receiver's outputs mean; leave it out")
	}
	return metrics.Identification(played).Value, nil
}
