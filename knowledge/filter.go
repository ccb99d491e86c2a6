package knowledge

import (
	"slices"
	"sync"

	"github.com/escell/escell/knowledge/internal/reason"
	"github.com/escell/escell/sdk/triplets"
)

// Source says how a run knows that a triplet is true. It is empty for one that it does not know.
type Source string

// The sources. A triplet that has several goes by the first.
const (
	FromTraining   Source = "training"
	FromValidation Source = "validation"
	FromTest       Source = "test"
	// FromOntology is for a triplet that follows from those of the three sets.
	FromOntology Source = "ontology"
)

// filterSet holds the triplets that are known to be true, which the filtered ranks of Bordes and others (2013) leave
// out. Each term has a number, even one that no model knows, so a pass over the rows hashes no text. It is immutable.
type filterSet struct {
	// numbers has a map for each call of with, which thus copies none.
	numbers []map[string]int32
	terms   []triplets.Term
	rows    [][3]int32
	// sourceOf looks up the triplets that newFilterSet was given.
	sourceOf func(triplets.Triplet) Source
}

// newFilterSet takes the training, the validation and any test triplets, and adds all that follows from them.
// The reasoner may be nil.
func newFilterSet(reasoner *reason.Reasoner, sets ...*triplets.Set) *filterSet {
	k, ends := new(filterSet), []int{}
	for _, s := range sets {
		k = k.with(s)
		ends = append(ends, len(k.rows))
	}
	for _, s := range sets {
		k = k.with(entailed(reasoner, s))
	}
	sources := sync.OnceValue(func() map[[3]int32]Source {
		sources := make(map[[3]int32]Source, len(k.rows))
		for i, row := range slices.Backward(k.rows) {
			sources[row] = FromOntology
			if set := slices.IndexFunc(ends, func(end int) bool { return i < end }); set >= 0 {
				sources[row] = []Source{FromTraining, FromValidation, FromTest}[set]
			}
		}
		return sources
	})
	k.sourceOf = func(t triplets.Triplet) Source {
		return sources()[[3]int32{k.number(t[0]), k.number(t[1]), k.number(t[2])}]
	}
	return k
}

func entailed(reasoner *reason.Reasoner, s *triplets.Set) *triplets.Set {
	if reasoner == nil || s == nil {
		return nil
	}
	return reasoner.Entailed(s)
}

// with returns the filter set followed by the rows of a set, which may be nil.
func (k *filterSet) with(s *triplets.Set) *filterSet {
	if s.Len() == 0 {
		return k
	}
	added := map[string]int32{}
	more := &filterSet{append(slices.Clip(k.numbers), added), slices.Clip(k.terms), slices.Grow(slices.Clip(k.rows), s.Len()), k.sourceOf}
	for _, row := range s.Rows {
		var numbers [3]int32
		for slot, term := range row.Triplet {
			if numbers[slot] = more.number(term); numbers[slot] < 0 {
				numbers[slot] = int32(len(more.terms))
				added[term.String()], more.terms = numbers[slot], append(more.terms, term)
			}
		}
		more.rows = append(more.rows, numbers)
	}
	return more
}

// number returns -1 for a term that is in no row.
func (k *filterSet) number(term triplets.Term) int32 {
	text := term.String()
	for _, numbers := range k.numbers {
		if number, known := numbers[text]; known {
			return number
		}
	}
	return -1
}

// questionKey is equal for the questions that have the same answers: those with the same two given terms and the same
// slot, whose answers are either all nested or all names.
func (k *filterSet) questionKey(row [3]int32, slot int) uint64 {
	first, second := triplets.Given(slot)
	return uint64(row[first])<<34 | uint64(row[second])<<4 | uint64(slot)<<2 | uint64(sideOf(k.terms[row[slot]], slot))
}
