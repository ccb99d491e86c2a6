package knowledge

import (
	"math"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// assembly builds the two exported functions around trained agents. The votes and the rules are part of these
// functions and not of the agents, so they serve any sender and receiver.
type assembly struct {
	*dataset
	agents    *sdk.Agents
	stackings [4]stacking
	// enforced is nil for a model without the ontology's rules.
	enforced *enforcement
}

// question turns "triplet" [N, 3, width], with Asked in one slot, into what the agent sees.
func (a *assembly) question() (triplet, question graph.Value) {
	v, width := a.vocabulary, a.vocabulary.Width()
	triplet = graph.Input("triplet", graph.Index, graph.N, 3, width)
	var terms, asks [3]graph.Value
	for slot := range terms {
		terms[slot] = graph.Reshape(graph.Slice(triplet, 1, slot, slot+1), 0, width)
		asks[slot] = graph.Equal(column(terms[slot], 0), index(triplets.Asked))
	}
	// Asking for both the predicate and the object adds up to triplets.Vector.
	slot := graph.Add(graph.Cast(asks[triplets.Predicate], graph.Index), graph.Mul(graph.Cast(asks[triplets.Object], graph.Index), index(triplets.Object)))
	reverse := make([]int32, v.Size())
	for id := range reverse {
		reverse[id] = v.Reverse(int32(id))
	}
	first := graph.Where(asks[triplets.Subject], terms[triplets.Object], terms[triplets.Subject])
	second := graph.Where(asks[triplets.Subject], at(reverse, terms[triplets.Predicate]), terms[triplets.Predicate])
	return triplet, graph.Concat(1, slot, first, graph.Where(asks[triplets.Predicate], terms[triplets.Object], second))
}

// send returns, for each question, the sender's message followed by the question itself.
func (a *assembly) send(questions graph.Value) graph.Value {
	return graph.Concat(1, a.agents.Sender.Apply("message", questions), graph.Cast(questions, graph.Float))
}

// parts splits what send returns into the sender's message and the question.
func (a *assembly) parts(message graph.Value) (sent, questions graph.Value) {
	size := a.agents.Spec.Symbols
	return graph.Slice(message, 1, 0, size), graph.Cast(graph.Slice(message, 1, size, message.Dim(1)), graph.Index)
}

// messageSize is the width of what send returns.
func (a *assembly) messageSize() int { return a.agents.Spec.Symbols + 1 + 2*a.vocabulary.Width() }

func (a *assembly) plainSender() graph.Function {
	triplet, question := a.question()
	return graph.NewFunction(triplet).With("message", a.send(question))
}

// sender takes "triplet" and gives "message". Under rules that is one message for each question whose answers
// also answer this one, in a row.
func (a *assembly) sender() graph.Function {
	if a.enforced.copies() == 1 {
		return a.plainSender()
	}
	triplet, question := a.question()
	message := graph.Reshape(a.send(a.enforced.expand(question)), -1, a.enforced.copies()*a.messageSize())
	return graph.NewFunction(triplet).With("message", message)
}

// receive returns the agent's scores for candidates [1, K, width].
func (a *assembly) receive(sent, candidates graph.Value) graph.Value {
	scores := a.agents.Receiver.Apply("scores", sent, candidates)
	if scores.Err() == nil && scores.Dim(0) == sent.Dim(0) {
		return scores
	}
	// The receiver cannot share one set of candidates among the rows, so each row gets a copy.
	rows := graph.Cast(graph.Less(graph.Column(column(sent, 0)), graph.Scalar(math.Inf(-1))), graph.Index)
	return a.agents.Receiver.Apply("scores", sent, graph.Add(rows, candidates))
}

// receiver takes "message", and gives the scores of every candidate for each side.
func (a *assembly) receiver() graph.Function {
	v := a.vocabulary
	message := graph.Input("message", graph.Float, graph.N, a.enforced.copies()*a.messageSize())
	sent, questions := a.parts(graph.Reshape(message, -1, a.messageSize()))
	_, asked := a.parts(graph.Slice(message, 1, 0, a.messageSize()))
	inner := graph.Input("candidates", graph.Index, 1, graph.K, v.Width())
	f := graph.NewFunction(message)
	if a.pools[nested] != nil {
		f = graph.NewFunction(message, inner)
	}
	for side, p := range a.pools {
		if p == nil {
			continue
		}
		if p.side != side {
			f = f.With(sideNames[side], f.Output(sideNames[p.side]))
			continue
		}
		candidates := inner
		if side != nested {
			candidates = graph.Indices(p.candidates.Values, 1, p.candidates.Len(), v.Width())
		}
		shares := graph.LogSoftmax(a.stackings[side].scores(a.receive(sent, candidates), questions, candidates))
		f = f.With(sideNames[side], a.enforced.apply(side, graph.Add(shares, p.offset(shares, questions, a.enforced.unseenAnswers(side, questions))), asked))
	}
	return f
}

// offset returns what to add to each question's log-probabilities, so that scores compare between a question with
// one answer and one with a hundred. It renormalises over the answers that are not yet known, and multiplies by the
// expected number of answers: the known ones, plus more.
func (p *pool) offset(shares, questions, more graph.Value) graph.Value {
	const minLeft = 1e-3
	if p.counts == nil {
		p.counts = p.indexBy(firstTerm, p.secondTerm(), maxPostings, func([]int32) int32 { return 0 })
	}
	_, counts := p.own(p.counts, questions)
	expected := graph.Add(graph.Column(graph.Sum(counts, 1)), more)
	if p.side == nested { // Its candidates are not those of training.
		return graph.Log(expected)
	}
	answers, known := p.knownAnswers(questions)
	taken := graph.Column(graph.Sum(graph.Mul(graph.Exp(graph.GatherElements(shares, 1, answers)), known), 1))
	return graph.Log(graph.Div(expected, graph.Max(graph.Sub(graph.Scalar(1), taken), graph.Scalar(minLeft))))
}

// knownAnswers returns some answers for each question, with 1 for those that are known to be true and 0 for the rest.
func (p *pool) knownAnswers(questions graph.Value) (answers, known graph.Value) {
	return p.own(p.byFirstTerm(), questions)
}

// own looks up the first term of each question, and keeps the counts of the entries with its second term.
func (p *pool) own(l *answerIndex, questions graph.Value) (answers, counts graph.Value) {
	found := l.lookUp(column(questions, firstTerm))
	return found.answer, graph.Mul(found.count, same(found.other, column(questions, p.secondTerm())))
}

// sideName says in words what a side ranks.
func (c *dataset) sideName(side int) string {
	slots := c.Training.Slots()
	switch {
	case side == nested:
		return "nested triplet"
	case side != triplets.Predicate && c.shared():
		return slots[triplets.Subject] + " or " + slots[triplets.Object]
	}
	return slots[side]
}

// shared reports whether subjects and objects come from one list of names.
func (c *dataset) shared() bool { return sharesNames(c.names) }
