package agents

import (
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// conceptSender is the sender of the concepts game. An entity's scores are the mean of those of its roles, plus some of
// its own. Its own count for more as it has more triplets, since one or two would just be overfitted.
type conceptSender struct {
	Own float64 `json:"own" help:"the weight of an entity's own scores beside those of its roles, where it has many triplets"`
}

// Send implements sdk.Sender.
func (c conceptSender) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	if spec.Seen.Range == 0 || seen.Dim(1) < 2 {
		return graph.Errorf("it is made for the concepts game; use it with escell triplets concepts")
	}
	places := seen.Dim(1) - 1
	vectors := graph.Gather(graph.Weights("scores", 0.1, spec.Seen.Range, spec.Symbols), 0, seen)
	filled := graph.Min(graph.Cast(graph.Slice(seen, 1, 1, 1+places), graph.Float), graph.Scalar(1))
	count := graph.Column(graph.Sum(filled, 1))
	share := graph.Scale(count, 1/float64(places))
	weights := graph.Concat(1, graph.Scale(graph.Mul(share, share), c.Own), graph.Div(filled, graph.Max(count, graph.Scalar(1))))
	return graph.Sum(graph.Mul(vectors, graph.Column(weights)), 1)
}
