package agents

import (
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/graph"
)

// prototypeAgent is the default sender, and with weights of its own the default receiver, for cells without labels.
// Each symbol has a prototype in a [cluster.Embedding], and scores a cell by how near it is. The prototypes start as
// a k-means partition that favours rare populations, and the game moves them. It also learns each feature's weight, and how
// much of its dim and its bright end to heed.
type prototypeAgent struct {
	Firmness float64 `json:"firmness" help:"how sharply a cell prefers its nearest prototype at the start"`
}

// Send implements sdk.Sender.
func (p prototypeAgent) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	return p.score(spec, graph.Flatten(seen, 1))
}

// Receive implements sdk.Receiver. A candidate's score is the log probability of the symbol for it.
func (p prototypeAgent) Receive(spec sdk.Spec, message, candidates graph.Value) graph.Value {
	return logLikelihood(message, graph.LogSoftmax(p.score(spec, graph.Flatten(candidates, 2))))
}

func (p prototypeAgent) score(spec sdk.Spec, x graph.Value) graph.Value {
	const minSpread = 0.01
	examples := cluster.Matrix{Values: spec.Examples.Values, Width: x.Dim(-1)}
	switch {
	case x.Err() != nil:
		return x
	case p.Firmness <= 0:
		return graph.Errorf("prototypes needs a firmness above 0; it has %v", p.Firmness)
	case spec.Length > 1 || examples.Len() == 0 || examples.Len() != len(spec.Examples.Rows):
		return graph.Errorf("prototypes needs a game of one symbol in which it sees one whole cell")
	case examples.Width*spec.Symbols > maxWeights:
		return graph.Errorf("%v is too wide for %d symbols; use fewer features or symbols", x, spec.Symbols)
	}
	type prototypesOf struct{ symbols int }
	start := sdk.Once(spec.Examples, prototypesOf{spec.Symbols}, func() prototypesStart { return startPrototypes(spec.Examples, spec.Symbols) })
	if start.err != nil {
		return graph.Errorf("prototypes: %w", start.err)
	}
	// The scores are the log likelihoods of round Gaussians, but for a term that all the symbols share.
	centres := graph.WeightsFrom("prototypes", start.Centres.Transposed().Values, examples.Width, spec.Symbols)
	precision := p.Firmness / float64(start.Spread+minSpread)
	weighted := graph.Mul(centres, graph.Exp(graph.Weights("metric", 0, examples.Width, 1)))
	bias := graph.Scale(graph.Sum(graph.Mul(centres, weighted), 0), -precision/2)
	dim := graph.Mul(graph.Softplus(graph.Scale(x, -3)), graph.Weights("dim", 0, examples.Width))
	bright := graph.Mul(graph.Softplus(graph.Scale(graph.Sub(x, graph.Scalar(1)), 2)), graph.Weights("bright", 0, examples.Width))
	return graph.Add(graph.MatMul(start.embedding.Place(graph.Add(x, graph.Add(dim, bright))), graph.Scale(weighted, precision)), bias)
}

type prototypesStart struct {
	embedding *cluster.Embedding
	cluster.Partition
	err error
}

// startPrototypes keeps the better of two partitions, as one now and then misses a population.
func startPrototypes(examples sdk.Examples, symbols int) (start prototypesStart) {
	const tries, rounds = 2, 15
	random := fixedRand()
	if start.embedding, start.err = cluster.EmbeddingOf(examples); start.err != nil {
		return start
	}
	for try := range tries {
		if next := cluster.KMeans(start.embedding.Places, start.embedding.Rarity, symbols, rounds, random); try == 0 || next.Spread < start.Spread {
			start.Partition = next
		}
	}
	places := start.embedding.Places
	start.Centres = start.MergeSmall(places, start.embedding.Rarity, min(cells.MinDescribed, places.Len())).Repeat(symbols, random)
	return start
}
