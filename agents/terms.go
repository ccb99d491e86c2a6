package agents

import (
	"slices"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// TermVectors embeds the terms of a triplet game, from [..., width] indices to [..., size]. A term's vector is
// that of its name plus a learned multiple of those of its traits and nested names. Senders and receivers
// that call it share their weights, and honour declared analogies.
func TermVectors(spec sdk.Spec, terms graph.Value, size int) graph.Value {
	if spec.Candidate.Range == 0 {
		return graph.Errorf("it is made for triplets; use it with escell triplets train")
	}
	const spread = 1e-3
	table := graph.Weights("shared/terms", spread, spec.Candidate.Range, size)
	part := func(from, to int) graph.Value {
		return lookUp(spec, table, graph.Slice(terms, len(terms.Shape())-1, from, to))
	}
	leading := make([]int, len(terms.Shape())-1) // A 0 keeps its axis.
	vectors, width := graph.Reshape(part(0, 1), append(leading, size)...), terms.Dim(-1)
	if width == 1 {
		return vectors
	}
	roles := graph.WeightsFrom("shared/roles", slices.Repeat([]float32{1}, (width-1)*size), width-1, size)
	return graph.Add(vectors, graph.Sum(graph.Mul(part(1, width), roles), -2))
}

// lookUp returns rows of the table. Those of tied terms are sums of other rows.
func lookUp(spec sdk.Spec, table, ids graph.Value) graph.Value {
	data, err := triplets.DataOf(spec.Tables)
	if err != nil {
		return graph.Errorf("%w", err)
	}
	if len(data.Ties) == 0 {
		return graph.Gather(table, 0, ids)
	}
	// Sums of multiples of 2^-16 are not rounded, so after training an analogy holds to the last bit.
	const grid = 192
	table = graph.Training(table, graph.Sub(graph.Add(table, graph.Scalar(grid)), graph.Scalar(grid)))

	place, sources, tied := make([]int32, spec.Candidate.Range), make([]int32, len(data.Ties)), 0
	for _, tie := range data.Ties {
		if place[tie.Term] == 0 {
			tied++
			place[tie.Term] = int32(tied)
		}
	}
	factors := make([]float32, (1+tied)*len(sources))
	for i, tie := range data.Ties {
		sources[i], factors[int(place[tie.Term])*len(sources)+i] = tie.Source, float32(tie.Factor)
	}
	sums := graph.MatMul(graph.Const(factors, 1+tied, len(sources)), graph.Gather(table, 0, graph.Indices(sources)))
	at := graph.Gather(graph.Indices(place), 0, ids)
	free := graph.Column(graph.Less(graph.Cast(at, graph.Float), graph.Scalar(1)))
	return graph.Where(free, graph.Gather(table, 0, ids), graph.Gather(sums, 0, at))
}

// question is what the sender of a triplet game sees, embedded.
type question struct {
	slot          graph.Value // [N, 1]
	first, second graph.Value // [N, size]
}

func newQuestion(spec sdk.Spec, seen graph.Value) question {
	width := seen.Dim(1) / 2
	return question{
		slot:   graph.Cast(graph.Slice(seen, 1, 0, 1), graph.Float),
		first:  TermVectors(spec, graph.Slice(seen, 1, 1, 1+width), spec.Symbols),
		second: TermVectors(spec, graph.Slice(seen, 1, 1+width, 1+2*width), spec.Symbols),
	}
}

func (q question) asks(slot int) graph.Value { return graph.Equal(q.slot, graph.Scalar(float64(slot))) }

// sign is -1 where the predicate is asked for, which undoes the first term, and 1 elsewhere.
func (q question) sign() graph.Value {
	return graph.Where(q.asks(triplets.Predicate), graph.Scalar(-1), graph.Scalar(1))
}

// send returns the message, with the N3 penalty on the squared moduli of the two terms. The first counts twice:
// every entity is an answer as often as it is a first term, and the receiver does not know the answer.
func (q question) send(message graph.Value, penalty float64, first, second graph.Value) graph.Value {
	if penalty < 0 {
		return graph.Errorf("its penalty is %v and cannot be negative", penalty)
	}
	cubes := func(squares graph.Value) graph.Value {
		return graph.Sum(graph.Mul(squares, graph.Sqrt(graph.Add(squares, graph.Scalar(1e-20)))))
	}
	rows := graph.Sum(graph.Abs(q.sign()))
	cost := graph.Div(graph.Scale(graph.Add(graph.Scale(cubes(first), 2), cubes(second)), penalty), rows)
	return graph.Training(graph.Penalized(message, cost), graph.Where(q.asks(triplets.Vector), q.first, message))
}

func square(x graph.Value) graph.Value { return graph.Mul(x, x) }
