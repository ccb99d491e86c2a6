package agents

import (
	"math"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// Gated is the default sender, and with weights of its own the default receiver. A small network scores the
// families from a cell's features and from gates: sharp thresholds at which single features separate the
// labelled training cells. A linear layer scores the variants within each family.
//
// In a game without families the network scores the symbols themselves. Without labels there are no gates.
type Gated struct {
	Hidden   int     `json:"hidden" help:"the width of the hidden layer"`
	Gates    int     `json:"gates" help:"the most thresholds to take from the labelled training cells"`
	Sparsity float64 `json:"sparsity" help:"how hard features and gates that add little are pushed out; it weighs less as the rare classes grow"`
	Noise    float64 `json:"noise" help:"the standard deviation of the noise on the network's scaled features during training"`
	Blur     float64 `json:"blur" help:"the same for the choice within a family, where it moves the borders of variants into gaps between populations"`
}

// Send implements sdk.Sender. The best score in a family is the family's own, so the variants cannot change
// which family wins.
func (g Gated) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	x := graph.Flatten(seen, 1)
	if spec.Families == 0 {
		return g.network(spec.Examples, x, spec.Symbols)
	}
	families, variants := g.network(spec.Examples, x, spec.Families), scoreVariants(spec, x, g.Blur, 1)
	return graph.Flatten(graph.Add(variants, graph.Column(graph.Sub(families, graph.Largest(variants, -1)))), 1)
}

// Receive implements sdk.Receiver. A candidate's score is the log probability that the sender would have said
// this of it.
func (g Gated) Receive(spec sdk.Spec, message, candidates graph.Value) graph.Value {
	if spec.Length > 1 {
		return graph.Errorf("gated hears one symbol, and length is %d; choose a receiver of sequences, such as lstm", spec.Length)
	}
	x := graph.Flatten(candidates, 2)
	if spec.Families == 0 {
		return graph.Match(message, graph.LogSoftmax(g.network(spec.Examples, x, spec.Symbols)))
	}
	families, variants := g.network(spec.Examples, x, spec.Families), scoreVariants(spec, x, g.Blur, 1)
	// The floor keeps a disagreement about the variant from outweighing a clear family.
	const floor = 0.01
	within := graph.Log(graph.Add(graph.Softmax(variants), graph.Scalar(floor)))
	return logLikelihood(message, graph.Flatten(graph.Add(within, graph.Column(graph.LogSoftmax(families))), 2))
}

// logLikelihood returns the log probability of the message for each candidate, given that of each symbol. After training, a
// message may be a mixture of symbols that have been merged, and then their probabilities add up.
func logLikelihood(message, logs graph.Value) graph.Value {
	const minProbability = 1e-30
	return graph.Training(graph.Match(message, logs), graph.Log(graph.Add(graph.Match(message, graph.Exp(logs)), graph.Scalar(minProbability))))
}

// network returns width scores for each cell. It is a linear model beside a hidden layer, and a group lasso
// lets the data decide which features and gates stay.
func (g Gated) network(examples sdk.Examples, x graph.Value, width int) graph.Value {
	if g.Hidden < 1 || g.Gates < 0 || g.Sparsity < 0 {
		return graph.Errorf("gated needs hidden of at least 1, and gates and sparsity of at least 0; it has %+v", g)
	}
	if x.Err() != nil {
		return x
	}
	inputs := g.gatedInputs(examples, x)
	n := inputs.Dim(-1)
	linear := graph.Weights("linear.weight", 0, n, width)
	inner := graph.Weights("hidden.weight", 1/math.Sqrt(float64(3*n)), n, g.Hidden)

	hidden := graph.Relu(graph.Add(graph.MatMul(inputs, inner), graph.Weights("hidden.bias", 0, g.Hidden)))
	scores := graph.Add(graph.Dense("scores", hidden, width), graph.MatMul(inputs, linear))
	lasso := rowNorms(linear, inner)
	// Like any prior, the penalty fades as the cells grow in number. The offset keeps it from emptying a tiny table's network.
	const offset = 200
	return graph.Penalized(scores, graph.Scale(lasso, g.Sparsity/(balancedSize(examples)+offset)))
}

// rowNorms returns the sum of the lengths of the rows of two matrices side by side. As a penalty it drives whole rows to zero.
func rowNorms(left, right graph.Value) graph.Value {
	squares := graph.Add(graph.Sum(graph.Mul(left, left), 1), graph.Sum(graph.Mul(right, right), 1))
	return graph.Sum(graph.Sqrt(graph.Add(squares, graph.Scalar(1e-8))))
}

// balancedSize returns how many cells a table of equal classes would need to tell as much as the training cells.
// The rare classes decide it.
func balancedSize(examples sdk.Examples) float64 {
	// A stray class of a cell or two must not set the penalty for the whole table.
	const fewest = 20
	var classes, inverses float64
	for _, count := range examples.Counts {
		if count > 0 {
			classes, inverses = classes+1, inverses+1/float64(max(count, fewest))
		}
	}
	if classes == 0 {
		return float64(len(examples.Rows))
	}
	return classes * classes / inverses
}
