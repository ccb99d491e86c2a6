package convert

import (
	"slices"

	"github.com/escell/escell/export/internal/batching"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// The inputs of RNN, GRU and LSTM.
const (
	inputWeights = 1 + iota
	hiddenWeights
	biases
	sequenceLengths
	firstHidden
	firstMemory
	peepholes
)

// recurrent unrolls an RNN, a GRU or an LSTM over its input [length, batch, features].
func recurrent(c Call) []value {
	x, direction := c.arg(0), c.text("direction", "forward")
	switch {
	case c.has(sequenceLengths) || c.has(peepholes) || c.int("layout", 0) != 0 || c.int("input_forget", 0) != 0 || c.Attrs["clip"] != nil:
		return []value{c.errorf("packed sequences, peepholes, clip, layout and input_forget are not supported")}
	case len(x.Shape()) != 3 || x.Dim(0) < 1 || x.Dim(0) > maxUnrolled:
		return []value{c.errorf("the sequence %v needs a fixed length of at most %d", x, maxUnrolled)}
	case c.Training:
		x = wrap(batching.FixedLength(ops.NodeOf(x)))
	}
	directions := []bool{direction == "reverse"}
	if direction == "bidirectional" {
		directions = []bool{false, true}
	}
	var sequences, hiddens, memories []value
	for d, backwards := range directions {
		cell := newCell(c, d)
		order, outputs := span(0, x.Dim(0)), make([]value, x.Dim(0))
		if backwards {
			slices.Reverse(order)
		}
		for _, t := range order {
			cell.advance(position(x, t))
			outputs[t] = withAxes(cell.hidden, 0)
		}
		sequences = append(sequences, withAxes(join(0, outputs), 1))
		hiddens, memories = append(hiddens, withAxes(cell.hidden, 0)), append(memories, withAxes(cell.memory, 0))
	}
	return []value{join(1, sequences), join(0, hiddens), join(0, memories)}
}

// position returns one element of the first axis, without that axis.
func position(x value, i int) value {
	if x.Dim(0) != 1 {
		x = graph.Slice(x, 0, i, i+1)
	}
	return withoutAxes(x, 0)
}

// cell is one direction of a recurrent layer. Each gate has its own products, so that nothing is sliced at each step.
type cell struct {
	Call
	gates          []gate
	activations    []string
	hidden, memory value
}

type gate struct{ input, hidden, inputBias, hiddenBias, bias value }

func newCell(c Call, direction int) *cell {
	width := c.arg(hiddenWeights).Dim(2)
	r := &cell{Call: c, activations: map[string][]string{"RNN": {"Tanh"}, "GRU": {"Sigmoid", "Tanh"}, "LSTM": {"Sigmoid", "Tanh", "Tanh"}}[c.Op]}
	if given, _ := c.Attrs["activations"].([]string); len(given) > 0 {
		r.activations = given[direction*len(r.activations):]
	}
	optional := func(i int, shape ...int) value {
		if !c.has(i) {
			return graph.Expand(graph.Scalar(0), shape...)
		}
		return position(c.arg(i), direction)
	}
	count := map[string]int{"RNN": 1, "GRU": 3, "LSTM": 4}[c.Op]
	w, h, b := position(c.arg(inputWeights), direction), position(c.arg(hiddenWeights), direction), optional(biases, 2*count*width)
	part := func(x value, i int) value { return graph.Slice(x, 0, i*width, (i+1)*width) }
	for i := range count {
		r.gates = append(r.gates, gate{graph.Transpose(part(w, i), 1, 0), graph.Transpose(part(h, i), 1, 0), part(b, i), part(b, count+i), graph.Add(part(b, i), part(b, count+i))})
	}
	r.hidden, r.memory = optional(firstHidden, 1, width), optional(firstMemory, 1, width)
	return r
}

func (r *cell) activate(which int, x value) value {
	if name := r.activations[which]; slices.Contains([]string{"Relu", "Sigmoid", "Tanh"}, name) {
		return apply(name, nil, x)
	}
	return r.errorf("its activations must be Relu, Sigmoid or Tanh")
}

func (g gate) sum(x, hidden value) value {
	return graph.Add(graph.Add(graph.MatMul(x, g.input), g.bias), graph.MatMul(hidden, g.hidden))
}

// advance takes one step. ONNX orders a GRU's gates as update, reset and new, and an LSTM's as input, output,
// forget and cell.
func (r *cell) advance(x value) {
	opened := func(i int) value { return r.activate(0, r.gates[i].sum(x, r.hidden)) }
	switch r.Op {
	case "RNN":
		r.hidden = opened(0)
	case "LSTM":
		r.memory = graph.Add(graph.Mul(opened(0), r.activate(1, r.gates[3].sum(x, r.hidden))), graph.Mul(opened(2), r.memory))
		r.hidden = graph.Mul(opened(1), r.activate(2, r.memory))
	case "GRU":
		g, reset := r.gates[2], opened(1)
		sum := g.sum(x, graph.Mul(reset, r.hidden))
		if r.int("linear_before_reset", 0) != 0 {
			sum = graph.Add(graph.Add(graph.MatMul(x, g.input), g.inputBias), graph.Mul(reset, graph.Add(graph.MatMul(r.hidden, g.hidden), g.hiddenBias)))
		}
		fresh := r.activate(1, sum)
		r.hidden = graph.Add(fresh, graph.Mul(opened(0), graph.Sub(r.hidden, fresh)))
	}
}
