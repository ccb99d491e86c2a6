package triplets

import (
	"maps"
	"slices"
)

// Ties solves the declared analogies for some of their terms. It returns the ties, and the
// analogies that it could not use: those with a name that has no number, or with no whole solution.
func (v *Vocabulary) Ties(axioms []Axiom) (ties []Tie, unused []Axiom) {
	type sum = map[int32]int32
	tied := map[int32]sum{}
	add := func(to sum, id, factor int32) {
		parts, ok := tied[id]
		if !ok {
			parts = sum{id: 1}
		}
		for source, times := range parts {
			if to[source] += factor * times; to[source] == 0 {
				delete(to, source)
			}
		}
	}
	solve := func(ids []int32) bool {
		zero := sum{}
		for i, sign := range []int32{1, -1, -1, 1} {
			add(zero, ids[i], sign)
		}
		sources := slices.Sorted(maps.Keys(zero))
		at := slices.IndexFunc(sources, func(id int32) bool { return zero[id] == 1 || zero[id] == -1 })
		if at < 0 {
			return len(zero) == 0 // It follows from the earlier ones.
		}
		term, definition := sources[at], sum{}
		for _, source := range slices.Delete(sources, at, at+1) {
			definition[source] = -zero[source] * zero[term]
		}
		tied[term] = definition
		for _, earlier := range tied {
			if factor := earlier[term]; factor != 0 {
				delete(earlier, term)
				add(earlier, term, factor)
			}
		}
		return true
	}
	for _, a := range axioms {
		if a.Kind != Analogy {
			continue
		}
		slot, ok := v.SlotOf(a)
		ids := make([]int32, len(a.Terms))
		for i, name := range a.Terms {
			ids[i] = v.ID(Term{Name: name}, slot)
		}
		if !ok || !solve(ids) {
			unused = append(unused, a)
		}
	}
	for _, term := range slices.Sorted(maps.Keys(tied)) {
		for _, source := range slices.Sorted(maps.Keys(tied[term])) {
			ties = append(ties, Tie{term, source, tied[term][source]})
		}
	}
	return ties, unused
}

// SlotOf returns Subject for an analogy of known entities, and Predicate for one of known predicates.
func (v *Vocabulary) SlotOf(analogy Axiom) (slot int, known bool) {
	for _, slot := range []int{Subject, Predicate} {
		if !slices.ContainsFunc(analogy.Terms, func(name string) bool { return v.ID(Term{Name: name}, slot) == Blank }) {
			return slot, len(analogy.Terms) == Analogy.arity()
		}
	}
	return Subject, false
}
