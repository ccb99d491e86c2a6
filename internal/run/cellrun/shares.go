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
	byClass := sender.With("scores", bestOfGroups(sender.Output("scores"), numbers.Groups(classes, k))).Only("scores")
	scoresOf := func(places []int32) (cluster.Matrix, error) {
		said, err := p.evaluator.Apply(byClass, numbers.Pick(rows, places))
		if err != nil {
			return cluster.Matrix{}, err
		}
		return cluster.Matrix{Values: said[0], Width: k}, nil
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

// bestOfGroups returns, for each group of symbols, the score of its best member. An empty group scores far below any other.
func bestOfGroups[T int32 | int64](scores graph.Value, groups [][]T) graph.Value {
	symbols, widest := scores.Dim(1), len(slices.MaxFunc(groups, func(a, b []T) int { return len(a) - len(b) }))
	members, floors := make([]int, widest*len(groups)), make([]float32, len(groups))
	if slices.Equal(slices.Concat(groups...), numbers.Span[T](0, symbols)) && len(members) == symbols {
		return graph.Largest(graph.Split(scores, len(groups), widest), -1)
	}
	for i, group := range groups {
		if len(group) == 0 {
			floors[i] = -math.MaxFloat32 / 4
			continue
		}
		for j := range widest {
			members[j*len(groups)+i] = int(group[min(j, len(group)-1)])
		}
	}
	best := graph.Largest(graph.Split(graph.Gather(scores, 1, graph.Indices(members)), widest, len(groups)), 1)
	if slices.Min(floors) < 0 {
		return graph.Add(best, graph.Const(floors))
	}
	return best
}
