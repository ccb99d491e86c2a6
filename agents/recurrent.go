package agents

import (
	"slices"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// recurrentAgent holds the settings of rnnAgent, gruAgent and lstmAgent, each of which is both a sender and a receiver.
// The sender starts from a state made of what it sees, and reads each symbol that it has said.
// The receiver reads the message, and answers from its last state.
type recurrentAgent struct {
	Hidden    int `json:"hidden" help:"the width of the state"`
	Embedding int `json:"embedding" help:"the size of a symbol's embedding"`
	Layers    int `json:"layers" help:"the number of cells on top of one another"`
}

// The recurrent agents, by their cell.
type (
	// RNN is recurrentAgent with Elman's cell.
	rnnAgent recurrentAgent
	// GRU is recurrentAgent with a gated recurrent unit.
	gruAgent recurrentAgent
	// LSTM is recurrentAgent with a long short-term memory.
	lstmAgent recurrentAgent
)

// Send implements sdk.Sender.
func (r rnnAgent) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	return recurrentAgent(r).send(graph.RNN, spec, seen)
}

// Send implements sdk.Sender.
func (r gruAgent) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	return recurrentAgent(r).send(graph.GRU, spec, seen)
}

// Send implements sdk.Sender.
func (r lstmAgent) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	return recurrentAgent(r).send(graph.LSTM, spec, seen)
}

// Receive implements sdk.Receiver.
func (r rnnAgent) Receive(spec sdk.Spec, message, candidates graph.Value) graph.Value {
	return recurrentAgent(r).receive(graph.RNN, spec, message, candidates)
}

// Receive implements sdk.Receiver.
func (r gruAgent) Receive(spec sdk.Spec, message, candidates graph.Value) graph.Value {
	return recurrentAgent(r).receive(graph.GRU, spec, message, candidates)
}

// Receive implements sdk.Receiver.
func (r lstmAgent) Receive(spec sdk.Spec, message, candidates graph.Value) graph.Value {
	return recurrentAgent(r).receive(graph.LSTM, spec, message, candidates)
}

func (r recurrentAgent) send(cell graph.Cell, spec sdk.Spec, seen graph.Value) graph.Value {
	if err := checkLayers(r.Layers); err != nil {
		return graph.Errorf("%w", err)
	}
	seen = graph.Flatten(seen, 1)
	states := make([]graph.State, r.Layers)
	for i := range states {
		states[i] = graph.State{Width: r.Hidden, Hidden: graph.Tanh(graph.Dense(layer("start", i), seen, r.Hidden))}
	}
	return speak(spec, graph.Dense("first", seen, r.Embedding), func(_ int, x graph.Value) graph.Value {
		return advance(cell, states, x)
	})
}

func (r recurrentAgent) receive(cell graph.Cell, spec sdk.Spec, message, candidates graph.Value) graph.Value {
	if err := checkLayers(r.Layers); err != nil {
		return graph.Errorf("%w", err)
	}
	symbols := embed(graph.Reshape(message, 0, -1, spec.Symbols), r.Embedding)
	states := slices.Repeat([]graph.State{{Width: r.Hidden}}, r.Layers)
	var last graph.Value
	for i := range max(spec.Length, 1) {
		last = advance(cell, states, graph.Position(symbols, i))
	}
	return answer(spec, last, candidates)
}

// advance passes one input up through the layers, and returns the hidden values of the last.
func advance(cell graph.Cell, states []graph.State, x graph.Value) graph.Value {
	for i := range states {
		states[i] = cell(layer("cell", i), x, states[i])
		x = states[i].Hidden
	}
	return x
}
