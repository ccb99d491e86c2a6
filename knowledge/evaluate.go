package knowledge

import (
	"context"
	"errors"
	"slices"

	"github.com/escell/escell/sdk/triplets"
)

// Scores holds filtered ranks: each answer is ranked among the candidates that are not known to be true.
type Scores struct {
	Triplets int `json:"triplets"`
	// Ranks is over the subjects and the objects of all the rows, as published figures are.
	triplets.Ranks
	// MRRBySlot and BySlot are by the name of the slot that is missing.
	MRRBySlot map[string]float64        `json:"mrr_by_slot"`
	BySlot    map[string]triplets.Ranks `json:"by_slot"`
	// Unknown counts the rows with a name that training never saw. They are ranked like any other, and where
	// that name is the answer it counts as a miss. UnknownNames holds some of them, and Known leaves those rows out.
	Unknown      int            `json:"unknown"`
	UnknownNames []string       `json:"unknown_names,omitempty"`
	Known        triplets.Ranks `json:"known"`
	// InTraining and InValidation count the rows that are also in those sets, and so flatter the figures.
	InTraining   int `json:"in_training"`
	InValidation int `json:"in_validation"`
}

// Evaluate ranks each slot of each row. The filter holds the run's training, validation and test triplets,
// the set itself and any others that are true, with all that the ontology makes of them. A nested answer is ranked among all the triplets that
// stand inside any of these.
func (r *Run) Evaluate(ctx context.Context, set *triplets.Set, alsoTrue ...*triplets.Set) (Scores, error) {
	if set.Len() == 0 {
		return Scores{}, errors.New("there are no triplets to evaluate")
	}
	set = r.vocabulary.Respell(set)
	known, err := r.filter(set)
	if err != nil {
		return Scores{}, err
	}
	for _, more := range alsoTrue {
		more = r.vocabulary.Respell(more)
		reasoner, _ := r.reasoner() // The filter has just built one.
		known = known.with(more).with(entailed(reasoner, more))
	}
	ranks, err := r.ranks(ctx, set, known, triplets.Subject, triplets.Predicate, triplets.Object)
	if err != nil {
		return Scores{}, err
	}
	s := Scores{
		Triplets: set.Len(), Ranks: triplets.Summarise(slices.Concat(ranks[triplets.Subject], ranks[triplets.Object])),
		MRRBySlot: map[string]float64{}, BySlot: map[string]triplets.Ranks{},
	}
	for slot, name := range r.Training.Slots() {
		s.BySlot[name] = triplets.Summarise(ranks[slot])
		s.MRRBySlot[name] = s.BySlot[name].MRR
	}
	const maxNames = 10
	var ofKnown []float64
	for i, row := range set.Rows {
		switch known.sourceOf(row.Triplet) {
		case FromTraining:
			s.InTraining++
		case FromValidation:
			s.InValidation++
		}
		name, _, unknown := r.vocabulary.Unknown(row.Nested(), triplets.Subject)
		if !unknown {
			ofKnown = append(ofKnown, ranks[triplets.Subject][i], ranks[triplets.Object][i])
		} else if s.Unknown++; len(s.UnknownNames) < maxNames && !slices.Contains(s.UnknownNames, name) {
			s.UnknownNames = append(s.UnknownNames, name)
		}
	}
	s.Known = triplets.Summarise(ofKnown)
	return s, nil
}

// filter returns the run's known triplets, with those that the ontology derives from a set.
func (r *Run) filter(set *triplets.Set) (*filterSet, error) {
	reasoner, err := r.reasoner()
	return r.knownTriplets().with(entailed(reasoner, set)), err
}
