package agents

import (
	"math"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/graph"
)

// nicheAgent is the default sender and receiver for niches. Both read a place with one linear layer, whose weights they
// share. It starts as the nearest-centroid rule of the world's classes if there is one for each symbol, and otherwise
// of a k-means partition. The receiver also learns which niches adjoin, so that the game maximises the mutual
// information between the symbols of nearby places, as in invariant information clustering (Ji et al., 2019).
type nicheAgent struct {
	Firmness float64 `json:"firmness" help:"how sharply a place prefers its nearest centroid at the start"`
}

// Send implements sdk.Sender.
func (n nicheAgent) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	return n.score(spec, graph.Flatten(seen, 1))
}

// Receive implements sdk.Receiver. A candidate's score is the log probability that a place close to it gets the symbol.
func (n nicheAgent) Receive(spec sdk.Spec, message, candidates graph.Value) graph.Value {
	// Same is the chance of the same symbol at the start. Speed lets the receiver keep up with the sender.
	const same, speed = 0.9, 30
	logits := make([]float32, spec.Symbols*spec.Symbols)
	for i := range spec.Symbols {
		logits[i*spec.Symbols+i] = float32(math.Log(same/(1-same)*float64(max(spec.Symbols-1, 1))) / speed)
	}
	adjoining := graph.LogSoftmax(graph.Scale(graph.WeightsFrom("adjoining", logits, spec.Symbols, spec.Symbols), speed))
	own := graph.Softmax(n.score(spec, graph.Flatten(candidates, 2)))
	return graph.Match(message, graph.MatMul(own, adjoining))
}

func (n nicheAgent) score(spec sdk.Spec, x graph.Value) graph.Value {
	examples := cluster.Matrix{Values: spec.Examples.Values, Width: x.Dim(-1)}
	switch {
	case x.Err() != nil:
		return x
	case n.Firmness <= 0:
		return graph.Errorf("niche needs a firmness above 0; it has %v", n.Firmness)
	case spec.Length > 1 || examples.Len() == 0 || examples.Len() != len(spec.Examples.Rows):
		return graph.Errorf("niche needs a game of one symbol in which it sees one whole item")
	case max(examples.Width, spec.Symbols)*spec.Symbols > maxWeights:
		return graph.Errorf("%v is too wide for %d symbols; use fewer features or symbols", x, spec.Symbols)
	}
	type centroidsOf struct{ symbols int }
	start := sdk.Once(spec.Examples, centroidsOf{spec.Symbols}, func() centroids { return fitCentroids(examples, spec) })
	// In these units the weights are near 1, and the place's mean has no share in their gradient.
	weights := graph.WeightsFrom("shared/niche.weight", start.directions, examples.Width, spec.Symbols)
	bias := graph.WeightsFrom("shared/niche.bias", start.bias, spec.Symbols)
	weights = graph.Scale(weights, n.Firmness*start.scale)
	bias = graph.Sub(graph.Scale(bias, n.Firmness), graph.Flatten(graph.MatMul(graph.Const(start.mean, 1, examples.Width), weights), 0))
	return graph.Add(graph.MatMul(x, weights), bias)
}

// centroids holds the scores (x-mean)·directions·scale + bias: minus half the squared distance from each centroid,
// in units of its mean over the examples, but for a term that all the symbols share.
type centroids struct {
	mean, directions, bias []float32
	scale                  float64
}

func fitCentroids(examples cluster.Matrix, spec sdk.Spec) centroids {
	const rounds, minSpread = 15, 1e-3
	owners, members := spec.Examples.Labels, cluster.NewMatrix(examples.Len(), spec.Symbols)
	if len(spec.Examples.Counts) != spec.Symbols {
		owners = cluster.KMeans(examples, nil, spec.Symbols, rounds, fixedRand()).Owners
	}
	sizes, mean, squares := make([]float32, spec.Symbols), make([]float32, examples.Width), 0.0
	for i, owner := range owners {
		if owner >= 0 {
			members.Row(i)[owner], sizes[owner] = 1, sizes[owner]+1
		}
		for f, x := range examples.Row(i) {
			mean[f], squares = mean[f]+x/float32(len(owners)), squares+float64(x*x)/float64(len(owners))
		}
	}
	centres, bias := members.Cross(examples), make([]float32, spec.Symbols)
	for symbol, size := range sizes {
		for f, sum := range centres.Row(symbol) {
			centre := mean[f] // One of very few examples would describe them.
			if size >= cells.MinDescribed {
				centre = sum / size
			}
			squares -= float64(centre * centre * size / float32(len(owners)))
			centres.Row(symbol)[f] = centre - mean[f]
			bias[symbol] -= (centre - mean[f]) * (centre - mean[f]) / 2
		}
	}
	spread := max(squares, minSpread)
	for i := range centres.Values {
		centres.Values[i] /= float32(math.Sqrt(spread))
	}
	for i := range bias {
		bias[i] /= float32(spread)
	}
	return centroids{mean, centres.Transposed().Values, bias, 1 / math.Sqrt(spread)}
}
