package sdk

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

var errBatchDependent = errors.New("sender: its answer for one item depends on the other cells in its batch, so a cell would get " +
	"another symbol alone; do not reduce, normalise or attend over the first axis outside graph.Training, and in PyTorch " +
	"export in eval mode, with batch_first=True and running statistics")

// checkIndependence returns an error if the exported sender answers for an item alone otherwise than in a batch.
// Weights that start at one value, such as zero, would hide that, so they are jittered.
func (t *trainer) checkIndependence() error {
	const batch, jitter, tolerance = 6, 0.1, 1e-3
	random, l, weights := rand.New(rand.NewPCG(1, 2)), t.linker(), t.values()
	l.prepare = graph.Function{} // The trial items are drawn as scaled ones.
	l.frozen = func(param *ops.Node) []float32 {
		if known := weights[param.Name]; slices.ContainsFunc(known, func(x float32) bool { return x != known[0] }) {
			return known
		}
		values := make([]float32, param.Shape.Size())
		copy(values, weights[param.Name])
		for i := range values {
			values[i] += jitter * (2*random.Float32() - 1)
		}
		return values
	}
	seen, sender := t.rules.Spec.Seen, l.frozenSender(t.rules.Spec, nil)
	names, width := sender.Names(), ops.Shape(seen.Shape).Size()
	items := make([]float32, batch*width)
	for i := range items {
		if items[i] = float32(random.NormFloat64()); seen.Range > 0 {
			items[i] = float32(random.IntN(min(seen.Range, 3))) // Low indices are valid in any slot of an item.
		}
	}
	runner, err := sender.Only(names[len(names)-1]).Compile(0) // The scores, or the continuous message.
	if err != nil {
		return err
	}
	outputs, err := runner.Run(items)
	if err != nil {
		return nil //nolint:nilerr // A sender need not accept made-up items.
	}
	together := slices.Clone(outputs[0])
	for row := range batch {
		if outputs, err = runner.Run(items[row*width:][:width]); err != nil {
			return errBatchDependent
		}
		alone := outputs[0]
		// Masked scores are left out of the scale, which they would swamp.
		scale := 1e-3
		for _, x := range alone {
			if size := math.Abs(float64(x)); size < 1e6 {
				scale = max(scale, size)
			}
		}
		for i, x := range together[row*len(alone):][:len(alone)] {
			if math.Abs(float64(x-alone[i])) > tolerance*max(scale, math.Abs(float64(x))) || math.IsNaN(float64(x)) != math.IsNaN(float64(alone[i])) {
				return errBatchDependent
			}
		}
	}
	return nil
}
