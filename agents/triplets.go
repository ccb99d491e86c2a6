package agents

import (
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// n3Penalty is the setting that the triplet senders have in common.
type n3Penalty struct {
	Penalty float64 `json:"penalty" help:"the weight of the N3 penalty on the vectors"`
}

// complExSender is the triplet sender that multiplies complex vectors (Trouillon and others, 2016), with the N3
// penalty of Lacroix and others (2018).
type complExSender struct{ n3Penalty }

// Send implements sdk.Sender.
func (c complExSender) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	q := newQuestion(spec, seen)
	a, b := halves(q.first), halves(q.second)
	return q.send(a.times(b, q.sign()), c.Penalty, a.squared(), b.squared())
}

// DistMult is the triplet sender that multiplies real vectors (Yang and others, 2015).
type DistMult struct{ n3Penalty }

// Send implements sdk.Sender.
func (d DistMult) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	q := newQuestion(spec, seen)
	return q.send(graph.Mul(q.first, q.second), d.Penalty, square(q.first), square(q.second))
}

// transESender is the triplet sender that moves the subject by the predicate (Bordes and others, 2013).
type transESender struct{ n3Penalty }

// Send implements sdk.Sender.
func (t transESender) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	q := newQuestion(spec, seen)
	return q.send(graph.Add(graph.Mul(q.first, q.sign()), q.second), t.Penalty, square(q.first), square(q.second))
}

// rotatESender is the triplet sender that turns the subject by the predicate's phases (Sun and others, 2019).
type rotatESender struct{ n3Penalty }

// Send implements sdk.Sender.
func (r rotatESender) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	q := newQuestion(spec, seen)
	a, b := halves(q.first), halves(q.second)
	modulus := graph.Where(q.asks(triplets.Predicate), graph.Scalar(1), graph.Sqrt(graph.Add(b.squared(), graph.Scalar(1e-12))))
	turn := complexes{graph.Div(b.re, modulus), graph.Div(b.im, modulus)}
	return q.send(a.times(turn, q.sign()), r.Penalty, a.squared(), b.squared())
}

// complexes holds rows of complex numbers.
type complexes struct{ re, im graph.Value }

func halves(x graph.Value) complexes {
	size := x.Dim(1)
	if x.Err() == nil && size%2 != 0 {
		x = graph.Errorf("complex vectors need an even dimension, not %d", size)
	}
	return complexes{graph.Slice(x, 1, 0, size/2), graph.Slice(x, 1, size/2, size)}
}

func (a complexes) squared() graph.Value { return graph.Add(square(a.re), square(a.im)) }

// times returns the product, for which a is conjugated in the rows whose sign is -1.
func (a complexes) times(b complexes, sign graph.Value) graph.Value {
	im := graph.Mul(a.im, sign)
	return graph.Concat(1, graph.Sub(graph.Mul(a.re, b.re), graph.Mul(im, b.im)), graph.Add(graph.Mul(a.re, b.im), graph.Mul(im, b.re)))
}

// productReceiver is the triplet receiver that scores a term by the dot product of its vector with the message.
type productReceiver struct{}

// Receive implements sdk.Receiver.
func (productReceiver) Receive(spec sdk.Spec, message, candidates graph.Value) graph.Value {
	return graph.Match(message, TermVectors(spec, candidates, message.Dim(-1)))
}

// distanceReceiver is the triplet receiver that scores a term by how near its vector is to the message.
type distanceReceiver struct {
	Scale float64 `json:"scale" help:"how much the score falls for each unit of Euclidean distance"`
}

// Receive implements sdk.Receiver.
func (d distanceReceiver) Receive(spec sdk.Spec, message, candidates graph.Value) graph.Value {
	vectors := TermVectors(spec, candidates, message.Dim(-1))
	squares := graph.Add(graph.Match(graph.Scale(message, -2), vectors), graph.Sum(square(vectors), -1))
	squares = graph.Add(squares, graph.Column(graph.Sum(square(message), -1)))
	return graph.Scale(graph.Sqrt(graph.Max(squares, graph.Scalar(1e-6))), -d.Scale)
}
