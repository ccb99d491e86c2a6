package sdk

import (
	"slices"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// sample is what a graph.Sample drew in each round.
type sample struct {
	scores, drawn graph.Value
	source        *ops.Source
}

// sample resolves a graph.Sample, by the Gumbel-max trick.
func (l *linker) sample(n *ops.Node) *ops.Node {
	scores := value(n.In[0])
	if l.frozen != nil {
		return ops.NodeOf(graph.ArgMax(scores))
	}
	drawn := graph.ArgMax(graph.Add(scores, graph.Gumbel(scores)))
	l.samples = append(l.samples, sample{scores, drawn, n.Source})
	return ops.NodeOf(drawn)
}

// charge adds the terms of the channel and of the samples to the loss of each round. The length cost adds to its
// value. The entropy bonus and the policy gradient (Williams's REINFORCE) change only its gradient, so that the
// losses of different channels can be compared.
func (c Channel) charge(losses graph.Value, utterances []utterance, samples []sample) graph.Value {
	if c.Kind != Reinforce && c.LengthCost == 0 && c.Entropy == 0 {
		utterances = nil
	}
	if losses.Err() != nil || len(utterances)+len(samples) == 0 {
		return losses
	}
	for _, u := range utterances {
		if !slices.Equal(losses.Shape(), u.said.Shape()[:1]) {
			return graph.Errorf("game: this channel needs one loss for each of the %d messages of a step, and the loss is %v", u.said.Dim(0), losses)
		}
		if c.LengthCost != 0 {
			losses = graph.Add(losses, graph.Scale(graph.Sum(u.heard, 1), c.LengthCost))
		}
	}
	advantage := graph.StopGradient(losses)
	if n := float64(losses.Dim(0)); n > 1 && c.Baseline != "none" {
		// A round's own loss is left out of its baseline, which keeps the gradient unbiased.
		advantage = graph.Scale(graph.Sub(advantage, graph.Mean(advantage)), n/(n-1))
	}
	addGradient := func(term graph.Value) { losses = graph.Add(losses, graph.Sub(term, graph.StopGradient(term))) }
	for _, u := range utterances {
		logs := graph.LogSoftmax(u.scores)
		if c.Kind == Reinforce {
			addGradient(graph.Mul(advantage, u.total(graph.Sum(graph.Mul(logs, u.said), -1))))
		}
		if c.Entropy != 0 {
			negativeEntropy := u.total(graph.Sum(graph.Mul(graph.Exp(logs), logs), -1))
			if u.sequence {
				negativeEntropy = graph.Div(negativeEntropy, u.total(graph.Scalar(1)))
			}
			addGradient(graph.Scale(negativeEntropy, c.Entropy))
		}
	}
	for _, s := range samples {
		if !slices.Equal(losses.Shape(), s.drawn.Shape()[:1]) {
			return value(ops.Failf("Sample(%v) needs one loss for each of its rows, and the game's loss is %v", s.scores, losses).From(s.source))
		}
		logs := graph.Reshape(graph.Pick(graph.LogSoftmax(s.scores), s.drawn), 0, -1)
		addGradient(graph.Mul(advantage, graph.Sum(logs, 1)))
	}
	return losses
}
