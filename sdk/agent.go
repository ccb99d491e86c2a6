package sdk

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// Sender describes the agent that speaks.
type Sender interface {
	// Send scores the symbols, as [N, Symbols]. Seen is [N, item...], or [N, 1+Context, item...] with the
	// target first. When Spec.Length is above 1 the scores are [N, Length, Symbols]. A sender that needs
	// to know what it has said passes each position's scores to Spec.Transmit, and returns the
	// graph.Stack of those same scores.
	Send(spec Spec, seen graph.Value) graph.Value
}

// Receiver describes the agent that listens.
type Receiver interface {
	// Receive scores the candidates [N, K, item...], as [N, K]. The message is [N, Symbols]: one-hot, or
	// close to it during training. A game may offer every row the same candidates, as [1, K, item...].
	// When Spec.Outputs is set there are no candidates, and the result is [N, Outputs]. If the game gives
	// a Spec.ReceiverInput, it comes in their place, as [N, item...].
	// When Spec.Length is above 1 the message is [N, Length, Symbols], and every position after the end
	// mark holds the end mark.
	Receive(spec Spec, message, candidates graph.Value) graph.Value
}

// Spec is what a game asks of its agents.
type Spec struct {
	// Seen describes one item as the sender sees it, and Candidate as the receiver does.
	Seen, Candidate Item
	// Context is how many other items the sender sees after the target. Outside a game they are blank.
	Context int
	// Symbols is the size of the vocabulary, or the width of a continuous message.
	Symbols int
	// Length, if above 1, makes a message a sequence of up to that many symbols. Symbol 0 is then the end mark.
	Length int
	// Families, if not 0, divides the vocabulary into that many equal runs of symbols, one for each class.
	Families int
	// Outputs, if not 0, makes the receiver answer with that many numbers, in place of scoring candidates.
	Outputs int
	// ReceiverInput, if it has a shape, describes what such a receiver sees beside the message.
	ReceiverInput Item
	// Classifies says that those numbers score the world's classes. A symbol then names the one that scores highest.
	Classifies bool
	// Examples lets an agent fit its first weights to the data. The trainer fills it in.
	Examples Examples
	// Tables holds, by name, what a kind of game tells the agents that are made for it.
	Tables map[string]Table
}

// Item describes one thing that an agent sees.
type Item struct {
	// Shape is [F] for a cell's measurements, and [planes, side, side] for a patch of an image. A patch has a plane
	// for each channel, then one that is 1 on the cell's own pixels and 0 elsewhere. A cell that is seen with its k nearest
	// neighbours is [1+k, F], with the cell first and the farthest last.
	Shape []int
	// Range, if not 0, says that the item is made of indices below that number, and not of measurements.
	Range int
}

// input returns a graph input for items of this kind, laid out along the leading axes.
func (item Item) input(name string, leading ...int) graph.Value {
	typ := graph.Float
	if item.Range > 0 {
		typ = graph.Index
	}
	return graph.Input(name, typ, slices.Concat(leading, item.Shape)...)
}

// Examples is a sample of the training items, as even over the classes as their sizes allow.
type Examples struct {
	// Rows holds each example's row in the world.
	Rows []int32
	// Values holds the items one after another, scaled as the agents see them.
	Values []float32
	// Labels holds each example's class, or -1. It is nil in a world without labels.
	Labels []int32
	// Counts holds the number of training items of each class.
	Counts []int

	known *sync.Map // nil outside a training
}

// Once returns what compute gives, and calls it only once in a training for each key. With it a sender and a
// receiver can share something costly that they derive from the examples. They must not change it.
func Once[K comparable, V any](e Examples, key K, compute func() V) V {
	if e.known == nil {
		return compute()
	}
	// A copy of the examples with other values or labels has answers of its own.
	type question struct {
		key    K
		values *float32
		labels *int32
		sizes  [2]int
	}
	q := question{key, unsafe.SliceData(e.Values), unsafe.SliceData(e.Labels), [2]int{len(e.Values), len(e.Labels)}}
	answer, _ := e.known.LoadOrStore(q, sync.OnceValue(compute))
	return answer.(func() V)()
}

// message returns the shape of the scores, and of the message, for some rows.
func (s Spec) message(rows int) []int {
	if s.Length > 1 {
		return []int{rows, s.Length, s.Symbols}
	}
	return []int{rows, s.Symbols}
}

// receiverInput returns the input that a receiver takes beside the message, if it takes one.
func (s Spec) receiverInput() (graph.Value, bool) {
	switch {
	case s.Outputs == 0:
		return s.Candidate.input("candidates", graph.N, graph.K), true
	case len(s.ReceiverInput.Shape) > 0:
		return s.ReceiverInput.input("input", graph.N), true
	}
	return graph.Errorf("this game gives the receiver no candidates; choose a receiver that answers from the message alone"), false
}

// Send stands for the sender in a game's loss. It returns the sender's scores.
func (s Spec) Send(seen graph.Value) graph.Value { return call("sender", s.message(0), seen) }

// Transmit stands for the channel. It turns the sender's scores into a message.
func (s Spec) Transmit(scores graph.Value) graph.Value {
	return call("channel", make([]int, len(scores.Shape())), scores)
}

// Receive stands for the receiver in a game's loss. It returns the receiver's scores for the candidates or,
// in a game that sets Outputs and ReceiverInput, its outputs for that input.
func (s Spec) Receive(message, candidates graph.Value) graph.Value {
	return call("receiver", []int{0, cmp.Or(s.Outputs, candidates.Dim(1))}, candidates, message)
}

// Answer is Receive for a game that sets Outputs alone.
func (s Spec) Answer(message graph.Value) graph.Value {
	return call("receiver", []int{0, s.Outputs}, message)
}

func call(name string, shape []int, args ...graph.Value) graph.Value {
	return value(ops.Call(name, shape, ops.NodesOf(args)...).From(ops.Here()))
}

func value(n *ops.Node) graph.Value { return graph.Value(ops.Wrap(n)) }
