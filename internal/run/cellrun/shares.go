package cellrun

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/prior"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/graph"
)

// classShares holds each class's share of all the cells, and the factor of it that a sender's scores lack.
type classShares struct{ all, lacking []float64 }

// applyShares gives the classes their real shares in a sender that learned from some rows as if all were equally
// common. Classes holds the class of the game's world for each symbol. Senders of other games, whose symbols are named only afterwards, stay as they are.
func (p *pipeline) applyShares(agents *sdk.Agents, classes, rows []int32) (graph.Function, classShares, error) {
	const maxCells, minOfClass = 40_000, 200
	sender, k := agents.Sender, len(p.targetClasses())
	if k == 0 {
		return sender, classShares{}, nil
	}
	labels := p.targetsOf(rows)
	shares := sharesOf(labels, k)
	if agents.Spec.Families == 0 && !agents.Spec.Classifies {
		return sender, classShares{shares, shares}, nil
	}
	scoresOf := func(places []int32) (cluster.Matrix, error) {
		said, err := p.evaluator.Apply(sender.Only("scores"), numbers.Pick(rows, places))
		if err != nil {
			return cluster.Matrix{}, err
		}
		return prior.BestOfClass(said[0], classes, k), nil
	}
	var picked, unlabelled []int32
	for _, members := range numbers.Groups(labels, k) {
		picked = append(picked, p.evaluator.Thin(members, max(min(maxCells, 1<<23/len(classes))/k, minOfClass))...)
	}
	for i, label := range labels {
		if label < 0 {
			unlabelled = append(unlabelled, int32(i))
		}
	}
	known, err := scoresOf(picked)
	if err != nil {
		return sender, classShares{}, err
	}
	// People label about as many cells of each class, so the shares must come from the others too.
	if len(unlabelled) > 0 && !p.fewLabels {
		unknown, err := scoresOf(p.evaluator.Thin(unlabelled, min(maxCells, 1<<23/len(classes))))
		if err != nil {
			return sender, classShares{}, err
		}
		weight := float64(len(unlabelled)) / float64(len(labels))
		for class, share := range prior.Shares(unknown) {
			shares[class] += weight * (share - shares[class])
		}
	}
	biases := prior.Biases(known, numbers.Pick(labels, picked), shares)
	all, lacking, bySymbol := make([]float64, len(p.table.Classes)), make([]float64, len(p.table.Classes)), make([]float32, len(classes))
	for target, class := range p.targetClasses() {
		biases[target] *= 1 - p.settings.Balance
		all[class], lacking[class] = all[class]+shares[target], max(lacking[class], shares[target]/math.Exp(biases[target]))
	}
	for symbol, class := range classes {
		bySymbol[symbol] = float32(biases[class])
	}
	for class, top := 0, slices.Max(lacking); class < len(lacking); class++ {
		lacking[class] /= top
	}
	scores := graph.Add(sender.Output("scores"), graph.Const(bySymbol))
	return sender.With("symbol", graph.ArgMax(scores)).With("scores", scores), classShares{all, lacking}, nil
}
