package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/triplets"
)

// Query is a triplet with one slot missing.
type Query struct {
	// Triplet holds the two given terms. What it has in the missing slot is ignored.
	Triplet triplets.Triplet
	Missing int
	// Side gives traits by column, such as the gene of a variation that the run has not seen. An empty one
	// says that it has none that the run knows.
	Side map[string]string
	// Top is the most answers to return. 0 means 10.
	Top int
	// New leaves out the answers that are already known to be true.
	New bool
}

// Answer is one way to complete a query.
type Answer struct {
	Name string `json:"name"`
	// Score ranks the answers. It is the output of receiver.onnx, and up to a constant the log of Share,
	// which is the answer's part of all the answers.
	Score float32 `json:"score"`
	Share float64 `json:"share"`
	// Confidence is the probability that the whole triplet is true, judged from all three of its slots.
	Confidence float64 `json:"confidence"`
	// Known says how the run knows the triplet to be true, if it does.
	Known    Source     `json:"known,omitempty"`
	Evidence []Evidence `json:"evidence"`
}

// Complete ranks the terms that could fill a query's missing slot, best first. It leaves out those that the
// ontology excludes. A nested answer is one of the triplets that the run knows.
func (r *Run) Complete(ctx context.Context, q Query) ([]Answer, error) {
	if q.Missing < triplets.Subject || q.Missing > triplets.Object || q.Top < 0 {
		return nil, errors.New("a query misses slot 0, 1 or 2, and asks for no fewer than 0 answers")
	}
	q.Triplet = r.vocabulary.Respell(triplets.NewSet(q.Triplet)).Rows[0].Triplet
	set, err := r.rowOf(q)
	if err != nil {
		return nil, err
	}
	list := r.candidatesOf(r.sideFor(q))
	if list.side == nested {
		list = r.trainingCandidates()
		for _, t := range r.Training.Triplets() {
			if t.Nested().Depth() == 1 {
				list.add(t)
			}
		}
	}
	var scores []float32
	if err := list.ask(ctx, []question{{r.encode(set).Row(0), q.Missing}}, forScores, func(_ int, all []float32) error {
		scores = slices.Clone(all)
		_, err := triplets.Rank(all, 0, nil)
		return err
	}); err != nil {
		return nil, err
	}
	known := r.knownTriplets().sourceOf
	var skip []int32
	var total float64
	for place, score := range scores {
		if total += math.Exp(float64(score)); score == excludedCount || q.New && known(q.Triplet.With(q.Missing, list.term(place))) != "" {
			skip = append(skip, int32(place))
		}
	}
	answers, completed := []Answer{}, set.With(nil)
	for _, place := range best(scores, min(cmp.Or(q.Top, 10), len(scores)), skip) {
		t := q.Triplet.With(q.Missing, list.term(place))
		completed.Rows = append(completed.Rows, triplets.Row{Triplet: t, Side: set.Rows[0].Side})
		answers = append(answers, Answer{Name: t[q.Missing].String(), Score: scores[place], Share: math.Exp(float64(scores[place])) / total, Known: known(t)})
	}
	confidences, err := r.Confidence(ctx, completed)
	if err != nil {
		return nil, err
	}
	evidence, err := r.Explain(completed, q.Missing)
	if err != nil {
		return nil, err
	}
	for i := range answers {
		answers[i].Confidence, answers[i].Evidence = confidences[i], evidence[i]
	}
	return answers, nil
}

// rowOf returns the query as a set of one row. It refuses a name that neither the run nor a trait knows.
func (r *Run) rowOf(q Query) (*triplets.Set, error) {
	v, slots := r.vocabulary, r.Training.Slots()
	set := &triplets.Set{Columns: r.Training.Columns, Rows: []triplets.Row{{Triplet: q.Triplet}}}
	for _, trait := range v.Traits {
		set.Side = append(set.Side, trait.Column)
	}
	set.Rows[0].Side = make([]string, len(set.Side))
	var described [3]bool
	for _, column := range slices.Sorted(maps.Keys(q.Side)) {
		i := triplets.Column(set.Side, column)
		if i < 0 {
			return nil, suggest.Unknown("side column", column, set.Side)
		}
		if value := q.Side[column]; value != "" && !slices.ContainsFunc(v.Values, func(known string) bool { return label.Canonical(known) == label.Canonical(value) }) {
			return nil, fmt.Errorf("%w; if it is a new one, leave it empty, as in --side %s=", suggest.Unknown(set.Side[i], value, v.Values), set.Side[i])
		}
		set.Rows[0].Side[i], described[v.Traits[i].Slot] = q.Side[column], true
	}
	for slot, term := range q.Triplet {
		name, in, unknown := v.Unknown(term, slot)
		if _, listed := r.candidatesOf(slot).place(term); term.Inner == nil && !listed && !unknown && len(v.Paths) == 0 {
			name, in, unknown = term.Name, slot, true // It is a name of another slot.
		}
		if slot == q.Missing || !unknown || described[slot] {
			continue
		}
		err := suggest.Unknown(slots[in], name, r.namesFor(in))
		if i := slices.IndexFunc(v.Traits, func(t triplets.Trait) bool { return t.Slot == slot }); i >= 0 {
			err = fmt.Errorf("%w; for a new %s, give its %s, as in --side %[3]s=NAME", err, slots[slot], v.Traits[i].Column)
		}
		return nil, err
	}
	return set, nil
}

func (r *Run) namesFor(slot int) []string {
	switch v := r.vocabulary; {
	case slot == triplets.Predicate:
		return v.Predicates
	case len(v.Paths) > 0:
		return v.Entities
	}
	return namesOf(r.vocabulary, r.pools[slot])
}

// sideFor chooses between names and nested triplets, by which more often fill that slot of the query's predicate.
func (r *Run) sideFor(q Query) int {
	lead := 0
	for _, row := range r.Training.Rows {
		if row.Triplet[triplets.Predicate] == q.Triplet[triplets.Predicate] && row.Triplet[q.Missing].Inner != nil {
			lead++
		} else if row.Triplet[triplets.Predicate] == q.Triplet[triplets.Predicate] {
			lead--
		}
	}
	if lead > 0 || len(r.pools[q.Missing]) == 0 {
		return nested
	}
	return q.Missing
}
