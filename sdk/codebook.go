package sdk

import (
	"errors"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/sdk/graph"
)

// codebook rounds continuous messages to symbols. Each symbol stands for one row.
type codebook struct {
	rows  []float32
	width int
	// byLargest keeps a symbol as the place of the largest number, where the game gave the places a meaning.
	byLargest bool
}

// newCodebook finds the rows by k-means on what a sender says about the examples. A row that stands for fewer than
// minItems of them becomes the mean of all, since it would describe those few.
func newCodebook(spec Spec, sender graph.Function, minItems int) (*codebook, error) {
	const rounds, maxValues = 10, 1 << 19
	examples := len(spec.Examples.Rows)
	if examples == 0 {
		return nil, errors.New("a continuous message cannot be rounded to symbols in a world without items")
	}
	width, seen := spec.Symbols, len(spec.Examples.Values)/examples
	sample := spread(spec.Examples.Values, seen, min(examples, max(maxValues/width, width)))
	messages, err := sender.Run("message", sample)
	if err != nil {
		return nil, err
	}
	c := &codebook{spread(messages, width, width), width, spec.Families > 0}
	message := graph.Input("message", graph.Float, graph.N, width)
	counts := make([]float32, width)
	for range rounds {
		symbols, err := graph.NewFunction(message).With("symbol", graph.ArgMax(c.scores(message))).Run("symbol", messages)
		if err != nil {
			return nil, err
		}
		clear(counts)
		for i, symbol := range symbols {
			counts[int(symbol)]++
			row := c.rows[int(symbol)*width:][:width]
			for j, x := range messages[i*width:][:width] {
				row[j] += (x - row[j]) / counts[int(symbol)]
			}
		}
	}
	mean := make([]float32, width)
	for i, x := range messages {
		mean[i%width] += x / float32(len(messages)/width)
	}
	for symbol, count := range counts {
		if int(count) < minItems {
			copy(c.rows[symbol*width:], mean)
		}
	}
	return c, nil
}

// scores is highest for the nearest row.
func (c *codebook) scores(message graph.Value) graph.Value {
	if c.byLargest {
		return message
	}
	columns := graph.Transpose(graph.Const(c.rows, c.width, c.width), 1, 0)
	return graph.Add(graph.MatMul(message, columns), graph.Scale(graph.Sum(graph.Mul(columns, columns), 0), -0.5))
}

// spread returns a number of rows, taken evenly.
func spread(values []float32, width, count int) []float32 {
	rows, taken := make([]int32, count), make([]float32, count*width)
	for i := range rows {
		rows[i] = int32(i * (len(values) / width) / count)
	}
	kernel.GatherRows(taken, values, width, rows)
	return taken
}
