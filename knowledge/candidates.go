package knowledge

import (
	"context"
	"fmt"
	"slices"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// candidateList is the list of candidates on one side of a model.
type candidateList struct {
	*model
	side  int
	inner []triplets.Triplet
	at    map[triplets.Key]int
}

// candidatesOf lists a side's candidates. Those of the nested side are the triplets among the given terms.
func (m *model) candidatesOf(side int, terms ...triplets.Term) *candidateList {
	r := &candidateList{model: m, side: side, at: map[triplets.Key]int{}}
	if side != nested {
		return r
	}
	for _, term := range terms {
		if term.Inner != nil {
			r.add(*term.Inner)
		}
	}
	return r
}

// trainingCandidates lists the triplets that stand inside training triplets.
func (r *Run) trainingCandidates() *candidateList {
	inner := r.candidatesOf(nested)
	for _, row := range r.Training.Rows {
		for _, term := range row.Triplet {
			if term.Inner != nil {
				inner.add(*term.Inner)
			}
		}
	}
	return inner
}

func (r *candidateList) add(t triplets.Triplet) {
	if _, known := r.at[t.Key()]; !known {
		r.at[t.Key()], r.inner = len(r.inner), append(r.inner, t)
	}
}

// len is 0 for a side that the model does not have.
func (r *candidateList) len() int {
	switch {
	case r.side != nested:
		return len(r.pools[r.side])
	case len(r.vocabulary.Paths) == 0:
		return 0
	}
	return len(r.inner)
}

// place returns where a term stands among the candidates.
func (r *candidateList) place(term triplets.Term) (int, bool) {
	switch {
	case r.side != triplets.Predicate && r.side != nested && len(r.pools[r.side]) == len(r.vocabulary.Entities):
		id := r.vocabulary.ID(term, r.side)
		return int(id) - firstEntity, id != triplets.Blank
	case r.side != nested:
		return slices.BinarySearch(r.pools[r.side], r.vocabulary.ID(term, r.side))
	case term.Inner == nil:
		return 0, false
	}
	place, ok := r.at[term.Inner.Key()]
	return place, ok
}

func (r *candidateList) term(place int) triplets.Term {
	if r.side == nested {
		return r.inner[place].Nested()
	}
	return triplets.Term{Name: r.vocabulary.Name(r.pools[r.side][place])}
}

// candidates describes them all, as [1, K, width].
func (r *candidateList) candidates() graph.Value {
	var codes []int32
	for place := range r.len() {
		codes = r.vocabulary.Describe(codes, r.term(place), r.side%nested)
	}
	return graph.Indices(codes, 1, r.len(), r.vocabulary.Width())
}

// ranker joins the sender to the receiver's output for this list.
func (r *candidateList) ranker(purpose purpose) (*engine.Runner, error) {
	args := []graph.Value{r.sender.Output("message")}
	if len(r.receiver.Inputs()) > 1 {
		args = append(args, r.candidates())
	}
	receiver := r.receiver.Only(sideNames[r.side])
	if purpose == forOrder {
		receiver = graph.NewFunction(receiver.Inputs()...).With(sideNames[r.side], unnormalised(receiver.Output(sideNames[r.side])))
	}
	ranker, err := compile(graph.NewFunction(r.sender.Inputs()...).With("scores", receiver.Apply(sideNames[r.side], args...)))
	if err == nil {
		ranker.Paired = purpose == forOrder
	}
	return ranker, err
}

// unnormalised leaves out the last steps of a receiver, a LogSoftmax and an offset, where no rule follows them.
// They move all the scores of a question alike.
func unnormalised(scores graph.Value) graph.Value {
	n := ops.NodeOf(scores)
	if n.Is("Add") && n.In[0].Is("LogSoftmax") && slices.Equal(n.In[1].Dims(), []int{ops.Batch, 1}) {
		return graph.Value(ops.Wrap(n.In[0].In[0]))
	}
	return scores
}

// ask is model.ask over these candidates.
func (r *candidateList) ask(ctx context.Context, questions []question, purpose purpose, visit func(i int, scores []float32) error) error {
	if len(questions) == 0 {
		return nil
	}
	compile := func() (*engine.Runner, error) { return r.ranker(purpose) }
	if r.side != nested {
		compile = r.rankers[r.side][purpose]
	}
	ranker, err := compile()
	if err != nil {
		return err
	}
	if ranker.Width(0) != r.len() {
		return fmt.Errorf("the receiver scores %d candidates and names %d; its file is damaged", ranker.Width(0), r.len())
	}
	return r.model.ask(ctx, ranker, questions, visit)
}
