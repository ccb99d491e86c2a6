package sdk

import (
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// MaxLength bounds the symbols of one message.
const MaxLength = 64

// utterance holds the message of each round, as the sender said it.
type utterance struct {
	scores, said graph.Value // [N, Symbols] or [N, Length, Symbols]
	// heard is [N, Length]: 1 up to and including the end mark, and 0 after it. It is unset for single symbols.
	heard    graph.Value
	sequence bool
}

// say returns the symbol for some scores. It is drawn once, so that what a sender feeds back to itself is what
// it sends.
func (l *linker) say(scores *ops.Node) graph.Value {
	said, known := l.said[scores]
	switch {
	case known:
		return said
	case l.frozen != nil:
		said = l.channel.decide(value(scores))
	default:
		said = l.channel.sample(value(scores), l.channel.inverseTemperature(func(param graph.Value) graph.Value {
			return value(l.weight("sender", ops.NodeOf(param)))
		}))
	}
	if l.said == nil {
		l.said = map[*ops.Node]graph.Value{}
	}
	l.said[scores] = said
	return said
}

// transmit returns the message that reaches the receiver during training.
func (l *linker) transmit(scores *ops.Node) graph.Value {
	u := utterance{scores: value(scores), sequence: l.length > 1}
	if len(l.fedBack) == 0 {
		u.said = l.say(scores)
	} else {
		u.said = l.repeat(scores)
	}
	message := u.said
	if u.sequence {
		u.heard = heardOf(graph.ArgMax(u.said))
		if l.channel.Kind != Reinforce {
			u.heard = withGradientOf(u.heard, chanceHeard(u.said))
		}
		end := endMark(message.Dim(-1))
		message = graph.Add(graph.Mul(graph.Sub(message, end), graph.Column(u.heard)), end)
	}
	l.utterances = append(l.utterances, u)
	return l.channel.corrupt(message, u.sequence)
}

// repeat builds a message from the symbols that its sender fed back.
func (l *linker) repeat(scores *ops.Node) graph.Value {
	var said []graph.Value
	for _, position := range positionsOf(scores) {
		said = append(said, l.say(position))
		l.fedBack[position] = true
	}
	if len(said) != l.length {
		return graph.Errorf("%w", errFedBack)
	}
	return graph.Stack(said...)
}

// positionsOf returns the rows [N, width] that a node is the graph.Stack of, or nil if it is something else.
func positionsOf(stack *ops.Node) (positions []*ops.Node) {
	for _, in := range stack.In {
		if !stack.Is("Concat") || !in.Is("Reshape") || len(in.In[0].Shape) != 2 {
			return nil
		}
		positions = append(positions, in.In[0])
	}
	return positions
}

func endMark(symbols int) graph.Value {
	mark := make([]float32, symbols)
	mark[0] = 1
	return graph.Const(mark)
}

func isEnd(symbols graph.Value) graph.Value { return graph.Equal(symbols, graph.Indices([]int{0})) }

// before returns, for each position of [N, Length], the sum over the positions before it.
func before(x graph.Value) graph.Value {
	length := x.Dim(1)
	earlier := make([]float32, length*length)
	for from := range length {
		for to := from + 1; to < length; to++ {
			earlier[from*length+to] = 1
		}
	}
	return graph.MatMul(x, graph.Const(earlier, length, length))
}

// heardOf marks with 1 the positions of [N, Length] symbols that no end mark comes before.
func heardOf(symbols graph.Value) graph.Value {
	return graph.Cast(graph.Less(before(graph.Cast(isEnd(symbols), graph.Float)), graph.Scalar(0.5)), graph.Float)
}

// chanceHeard is heardOf for relaxed symbols: the product of the earlier chances of going on.
func chanceHeard(said graph.Value) graph.Value {
	const aboveOne = 1 + 1e-5 // keeps the logarithm finite at a certain end
	ends := graph.Flatten(graph.Slice(said, 2, 0, 1), 1)
	return graph.Exp(before(graph.Log(graph.Sub(graph.Scalar(aboveOne), ends))))
}

// cutAtEnd turns every symbol after the end mark into the end mark.
func cutAtEnd(symbols graph.Value) graph.Value {
	return graph.Mul(symbols, graph.Cast(heardOf(symbols), graph.Index))
}

// total sums a number for each symbol over those that were heard.
func (u utterance) total(x graph.Value) graph.Value {
	if !u.sequence {
		return x
	}
	return graph.Sum(graph.Mul(x, graph.StopGradient(u.heard)), 1)
}
