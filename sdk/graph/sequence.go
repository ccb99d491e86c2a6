package graph

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
)

// Stack joins values of one shape [N, ...] as the positions of a sequence, [N, len(values), ...].
func Stack(values ...Value) Value {
	positions := make([]Value, len(values))
	for i, v := range values {
		shape := v.Shape()
		positions[i] = Reshape(v, slices.Concat([]int{0, 1}, shape[min(len(shape), 1):])...)
	}
	return Concat(1, positions...)
}

// Position returns one position of a sequence [N, L, D], as [N, D].
func Position(x Value, i int) Value { return Flatten(Slice(x, 1, i, i+1), 1) }

// State is what a recurrent cell carries from one position to the next. A value that is not set counts as zeros,
// and costs nothing.
type State struct {
	Width int
	// Hidden is [N, Width]. So is Memory, which is an LSTM's cell state.
	Hidden, Memory Value
}

// A Cell advances a state by one input [N, D]. Calls with one name share their weights.
type Cell func(name string, x Value, s State) State

// gates returns a maker of dense layers over an input and the hidden state side by side, each with a first bias.
func (s State) gates(name string, x Value) func(gate string, bias float32) Value {
	inputs, both := x.Dim(-1), x
	if s.Hidden != (Value{}) {
		both = Concat(1, x, s.Hidden)
	}
	return func(gate string, bias float32) Value {
		weights := Weights(name+gate+".weight", 1/math.Sqrt(float64(inputs+s.Width)), inputs+s.Width, s.Width)
		if both == x {
			weights = Slice(weights, 0, 0, inputs)
		}
		return Add(MatMul(both, weights), filled(name+gate+".bias", bias, s.Width))
	}
}

// filled returns a trainable vector that starts with one value throughout.
func filled(name string, value float32, width int) Value {
	if width < 1 || width > ops.MaxIndex {
		return failf("%s cannot have a width of %s", name, size(width))
	}
	return WeightsFrom(name, slices.Repeat([]float32{value}, width), width)
}

// RNN is Elman's [Cell].
func RNN(name string, x Value, s State) State {
	s.Hidden = Tanh(s.gates(name, x)("", 0))
	return s
}

// GRU is the gated recurrent [Cell]. Its reset gate acts after the hidden state's product, as in PyTorch.
func GRU(name string, x Value, s State) State {
	gate, past, recalled := s.gates(name, x), Scalar(0), Weights(name+".hidden.bias", 0, s.Width)
	if s.Hidden != (Value{}) {
		past, recalled = s.Hidden, Dense(name+".hidden", s.Hidden, s.Width)
	}
	fresh := Tanh(Add(Dense(name+".input", x, s.Width), Mul(Sigmoid(gate(".reset", 0)), recalled)))
	s.Hidden = Add(fresh, Mul(Sigmoid(gate(".update", 0)), Sub(past, fresh)))
	return s
}

// LSTM is the long short-term memory [Cell]. Its forget gate starts open, with a bias of 1.
func LSTM(name string, x Value, s State) State {
	// A product for each gate leaves each one's values side by side, with nothing to slice apart.
	gate := s.gates(name, x)
	memory := Mul(Sigmoid(gate(".input", 0)), Tanh(gate(".cell", 0)))
	if s.Memory != (Value{}) {
		memory = Add(memory, Mul(Sigmoid(gate(".forget", 1)), s.Memory))
	}
	return State{s.Width, Mul(Sigmoid(gate(".output", 0)), Tanh(memory)), memory}
}

// LayerNorm standardises the last axis, then gives each of its places a trainable gain and bias.
func LayerNorm(name string, x Value) Value {
	width := x.Dim(-1)
	return Add(Mul(standardise(x, 1e-5), filled(name+".gain", 1, width)), Weights(name+".bias", 0, width))
}

// standardise gives the last axis a mean of 0 and a variance of 1.
func standardise(x Value, epsilon float64) Value {
	centred := Sub(x, Column(Mean(x, -1)))
	return Div(centred, Sqrt(Add(Column(Mean(Mul(centred, centred), -1)), Scalar(epsilon))))
}

// Past holds the keys and values of the positions that an attention layer has seen. The zero value is empty.
type Past struct{ keys, values []Value }

// Attention is multi-head self-attention over x [N, L, D]. Each position attends to all of x and, if past is not
// nil, to the positions of the earlier calls with it. So a decoder passes one position at a time.
func Attention(name string, x Value, heads int, past *Past) Value {
	length, width := x.Dim(1), x.Dim(-1)
	if x.Err() == nil && (heads < 1 || width%heads != 0) {
		return failf("the layer %q cannot divide a width of %s among %d heads", name, size(width), heads)
	}
	byHead := func(part string) Value { return Transpose(Split(Dense(name+part, x, width), heads, -1), 0, 2, 1, 3) }
	if past == nil {
		past = new(Past)
	}
	past.keys, past.values = append(past.keys, byHead(".key")), append(past.values, byHead(".value"))
	scores := MatMul(byHead(".query"), Transpose(Concat(2, past.keys...), 0, 1, 3, 2))
	mixed := MatMul(Softmax(Scale(scores, math.Sqrt(float64(heads)/float64(width)))), Concat(2, past.values...))
	return Dense(name+".output", Reshape(Transpose(mixed, 0, 2, 1, 3), 0, length, width), width)
}

// Transformer is one layer of [Attention] and a feed-forward network of the given width. Each is added to x,
// with a [LayerNorm] before it.
func Transformer(name string, x Value, heads, hidden int, past *Past) Value {
	x = Add(x, Attention(name+".attention", LayerNorm(name+".norm1", x), heads, past))
	return Add(x, Dense(name+".output", Hidden(name+".hidden", LayerNorm(name+".norm2", x), hidden), x.Dim(-1)))
}
