package sendermodel

import (
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/metrics"
)

// A sender of sequences can say far more than a lexicon could list. Its lexicon has an entry for each message
// that training cells were commonly given, and any other message counts as the nearest of those.

// ListMessages gives a sender of sequences the outputs "entry" and "confidence", from what it said of the training
// cells. It also returns the class that each entry names, and the entries' messages.
func ListMessages(agents *sdk.Agents, spoken *metrics.Interaction) (graph.Function, []int32, [][]int64) {
	const maxEntries, maxValues = 1024, 1 << 20
	spec, uses, names := agents.Spec, metrics.Usage(spoken), metrics.NameSymbols(spoken)
	slices.SortStableFunc(uses, func(a, b metrics.Use) int { return b.Count - a.Count })
	uses = uses[:min(len(uses), maxEntries, max(maxValues/(spec.Length*spec.Symbols), 1))]

	classes, messages, purity := make([]int32, len(uses)), make([][]int64, len(uses)), make([]float32, len(uses))
	for i, use := range uses {
		classes[i], messages[i] = names.Of(use.Message...), append([]int64{}, use.Message...)
		if classes[i] >= 0 {
			labelled := 0
			for _, count := range use.ByClass {
				labelled += count
			}
			purity[i] = float32(use.ByClass[classes[i]]+1) / float32(labelled+2) // Laplace's rule of succession
		}
	}
	symbols, scores := agents.Sender.Output("symbol"), agents.Sender.Output("scores")
	likeness := likenessOf(symbols, spec.Symbols, messages)
	entry := graph.ArgMax(likeness)
	sure := graph.Gather(graph.Const(purity), 0, entry)
	if slices.Max(classes) < 0 {
		// With no phenotype to be right about, it is the sender's own probability of its first symbol.
		sure = graph.Largest(graph.Softmax(graph.Position(scores, 0)), -1)
	}
	confidence := graph.Mul(sure, graph.Scale(graph.Largest(likeness, -1), 1/float64(spec.Length)))
	return agents.Sender.With("entry", entry).With("confidence", confidence), classes, messages
}

// likenessOf counts the positions at which each row of symbols [N, L] agrees with each message.
func likenessOf(symbols graph.Value, vocabulary int, messages [][]int64) graph.Value {
	length := symbols.Dim(1)
	marks := make([]float32, length*vocabulary*len(messages))
	for entry, message := range messages {
		for position, symbol := range padded(message, length) {
			marks[(position*vocabulary+int(symbol))*len(messages)+entry] = 1
		}
	}
	return graph.MatMul(graph.Flatten(graph.OneHot(symbols, vocabulary), 1), graph.Const(marks, length*vocabulary, len(messages)))
}

// Entries returns the place in the lexicon of each of some messages, which have Length symbols each.
func (s *Sender) Entries(messages []int64) ([]int64, error) {
	if s.Length == 1 {
		return messages, nil
	}
	symbols := graph.Input("symbol", graph.Index, graph.N, s.Length)
	likeness := likenessOf(symbols, s.Function.Output("scores").Dim(-1), s.Messages)
	entries, err := graph.NewFunction(symbols).With("entry", graph.ArgMax(likeness)).Run("entry", numbers.As[float32](messages))
	return numbers.As[int64](entries), err
}

// WordsOf names the different messages among some. A sequence that the lexicon lacks is its own word, with the
// phenotype of the nearest that it has.
func (s *Sender) WordsOf(symbols []int64) ([]metrics.Word, error) {
	if s.Length == 1 {
		return s.Words(), nil
	}
	uses := metrics.Usage(&metrics.Interaction{Symbols: symbols, Length: s.Length})
	var different []int64
	for _, use := range uses {
		different = append(different, padded(use.Message, s.Length)...)
	}
	entries, err := s.Entries(different)
	if err != nil {
		return nil, err
	}
	words := make([]metrics.Word, len(uses))
	for i, entry := range entries {
		words[i] = metrics.Word{Message: uses[i].Message, Word: plainWord(uses[i].Message), Phenotype: s.Lexicon[entry].Phenotype}
		if slices.Equal(uses[i].Message, s.Messages[entry]) {
			words[i].Word, words[i].Gloss = s.Lexicon[entry].Word, s.Lexicon[entry].Gloss
		}
	}
	return words, nil
}

// padded returns a message with end marks up to its full length.
func padded(message []int64, length int) []int64 {
	return slices.Concat(message, make([]int64, length-len(message)))
}
