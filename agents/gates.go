package agents

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/thresholds"
)

// fixedRand returns the same generator to every agent, so that a sender and a receiver start from the same
// gates and variants. The examples already depend on the run's seed.
func fixedRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// gatedInputs returns what the network sees of the cells: their features and gates or, if a gating strategy explains
// the labels, only which of its leaves they are in. The features would then add nothing but chance correlations.
func (g Gated) gatedInputs(examples sdk.Examples, x graph.Value) graph.Value {
	inputs, features := graph.Noise(x, g.Noise), x.Dim(-1)
	if g.Gates < 1 {
		return inputs
	}
	if leaves := thresholds.StrategyOf(examples, features); len(leaves) > 1 {
		return inLeaves(leaves, x)
	}
	if gates := findGates(examples, features, g.Gates); len(gates) > 0 {
		return graph.Concat(-1, inputs, openGates(gates, x))
	}
	return inputs
}

// inLeaves returns, for each cell and leaf, a positive number if all the leaf's conditions hold, and otherwise 0.
func inLeaves(leaves [][]thresholds.Condition, x graph.Value) graph.Value {
	const sharpness, height = 500, 3
	all := slices.Concat(leaves...)
	picks, offsets := make([]float32, x.Dim(-1)*len(all)), make([]float32, len(all))
	paths, biases, i := make([]float32, len(all)*len(leaves)), make([]float32, len(leaves)), 0
	for leaf, conditions := range leaves {
		biases[leaf] = height * float32(1-len(conditions))
		for _, c := range conditions {
			slope := float32(-sharpness)
			if c.Above {
				slope = sharpness
			}
			picks[c.Feature*len(all)+i], offsets[i], paths[i*len(leaves)+leaf] = slope, -slope*c.At, height
			i++
		}
	}
	holds := graph.Sigmoid(graph.Add(graph.MatMul(x, graph.Const(picks, x.Dim(-1), len(all))), graph.Const(offsets)))
	return graph.Relu(graph.Add(graph.MatMul(holds, graph.Const(paths, len(all), len(leaves))), graph.Const(biases)))
}

func findGates(examples sdk.Examples, features, limit int) []thresholds.Gate {
	type gatesOf struct{ features int }
	all := sdk.Once(examples, gatesOf{features}, func() []thresholds.Gate {
		return thresholds.Find(thresholds.Classes(examples, features), math.MaxInt, fixedRand())
	})
	// Few classes have few borders, and further gates only slow the sender.
	const minGates, gatesOfClass = 48, 10
	return all[:min(limit, len(all), max(minGates, gatesOfClass*len(examples.Counts)))]
}

// openGates returns, for each cell and gate, the gate's strength: negative below the threshold and positive above.
// A weak gate needs larger weights to matter, and so pays more of the penalty.
func openGates(gates []thresholds.Gate, x graph.Value) graph.Value {
	const (
		sharpness = 15   // a gate swings within about a fifth of a standard deviation
		noise     = 0.87 // the width of uniform noise, which keeps the network from trusting a gate where the smooth feature does as well
	)
	// A product picks the features, as some ONNX runtimes cannot gather several at once.
	picks, offsets, strengths := make([]float32, x.Dim(-1)*len(gates)), make([]float32, len(gates)), make([]float32, len(gates))
	for i, gate := range gates {
		picks[gate.Feature*len(gates)+i], offsets[i], strengths[i] = sharpness, -sharpness*gate.At, gate.Strength
	}
	open := graph.Tanh(graph.Add(graph.MatMul(x, graph.Const(picks, x.Dim(-1), len(gates))), graph.Const(offsets)))
	noisy := graph.Add(graph.Scale(graph.Sub(graph.Uniform(open), graph.Scalar(0.5)), noise), open)
	return graph.Mul(graph.Training(noisy, open), graph.Const(strengths))
}
