// Package reason draws the conclusions of an ontology: class and property hierarchies, inverses, domains, ranges and
// disjointness. They are a subset of the OWL 2 RL rules, under the open-world assumption.
package reason

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/triplets"
)

// Role is a predicate, read from subject to object or, if Reversed, the other way.
type Role struct {
	Predicate string
	Reversed  bool
}

// Reverse returns the role read the other way.
func (r Role) Reverse() Role { return Role{r.Predicate, !r.Reversed} }

// step leads from one thing to what an axiom makes of it.
type step[T comparable] struct {
	to T
	by triplets.Axiom
}

// reach returns all that the steps lead to from the starts, each with the axioms of a shortest way.
func reach[T comparable](steps map[T][]step[T], starts map[T][]triplets.Axiom, order func(a, b T) int) map[T][]triplets.Axiom {
	found := maps.Clone(starts)
	for pending := slices.SortedFunc(maps.Keys(starts), order); len(pending) > 0; pending = pending[1:] {
		for _, s := range steps[pending[0]] {
			if _, known := found[s.to]; !known {
				found[s.to], pending = append(slices.Clip(found[pending[0]]), s.by), append(pending, s.to)
			}
		}
	}
	return found
}

// Classes is a set of classes, each with the axioms that put something in it.
type Classes map[string][]triplets.Axiom

// Reasoner draws the conclusions of an ontology. It is for one goroutine at a time.
type Reasoner struct {
	supers, disjoint, types map[string][]step[string]
	implies                 map[Role][]step[Role]
	domains                 map[Role][]step[string]
	roles                   map[Role][]Role
	classes                 map[Role]Classes
}

// New returns an error, with the axioms at fault, if the ontology leaves some class or predicate no
// possible member.
func New(o *triplets.Ontology) (*Reasoner, error) {
	r := &Reasoner{
		supers: map[string][]step[string]{}, disjoint: map[string][]step[string]{}, types: map[string][]step[string]{},
		implies: map[Role][]step[Role]{}, domains: map[Role][]step[string]{}, roles: map[Role][]Role{}, classes: map[Role]Classes{},
	}
	for _, a := range o.Axioms {
		if !a.Valid() {
			return nil, fmt.Errorf("the axiom %q is of an unknown kind, or has the wrong number of terms", a)
		}
		r.add(a)
	}
	const maxShown = 10
	var errs []error
	for _, class := range slices.Sorted(maps.Keys(r.named())) {
		if fault := r.Clash(r.closed(Classes{class: nil}), nil); fault != nil {
			errs = append(errs, fmt.Errorf("nothing can be of the class %s, because %s", triplets.Short(class), because(fault)))
		}
	}
	for _, predicate := range r.Predicates() {
		for _, role := range []Role{{predicate, false}, {predicate, true}} {
			if fault := r.Clash(r.ClassesOf(role), nil); fault != nil {
				errs = append(errs, fmt.Errorf("no triplet can have the predicate %s, because %s", triplets.Short(predicate), because(fault)))
				break
			}
		}
	}
	if errs != nil {
		return nil, fmt.Errorf("the ontology contradicts itself in %d places; remove or mend one axiom of each:\n%w", len(errs), errors.Join(errs[:min(len(errs), maxShown)]...))
	}
	return r, nil
}

func (r *Reasoner) add(a triplets.Axiom) {
	first, last := a.Terms[0], a.Terms[len(a.Terms)-1]
	imply := func(from, to Role) {
		r.implies[from] = append(r.implies[from], step[Role]{to, a})
		r.implies[from.Reverse()] = append(r.implies[from.Reverse()], step[Role]{to.Reverse(), a})
	}
	switch a.Kind {
	case triplets.SubClass:
		r.supers[first] = append(r.supers[first], step[string]{last, a})
	case triplets.Disjoint:
		r.disjoint[first] = append(r.disjoint[first], step[string]{last, a})
		r.disjoint[last] = append(r.disjoint[last], step[string]{first, a})
	case triplets.Type:
		r.types[first] = append(r.types[first], step[string]{last, a})
	case triplets.SubProperty:
		imply(Role{first, false}, Role{last, false})
	case triplets.Inverse, triplets.Symmetric:
		imply(Role{first, false}, Role{last, true})
		imply(Role{last, true}, Role{first, false})
	case triplets.Domain, triplets.Range:
		role := Role{first, a.Kind == triplets.Range}
		r.domains[role] = append(r.domains[role], step[string]{last, a})
	case triplets.Analogy: // It binds vectors, and has no logical consequence.
	}
}

// named returns the classes that have a superclass or are disjoint from one.
func (r *Reasoner) named() map[string][]step[string] {
	named := maps.Clone(r.supers)
	maps.Copy(named, r.disjoint)
	return named
}

// Predicates lists the predicates that some axiom speaks of.
func (r *Reasoner) Predicates() []string {
	var names []string
	for _, role := range slices.Concat(slices.Collect(maps.Keys(r.implies)), slices.Collect(maps.Keys(r.domains))) {
		names = append(names, role.Predicate)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// because joins some axioms into a reason.
func because(axioms []triplets.Axiom) string {
	var reasons []string
	for _, a := range axioms {
		if !slices.Contains(reasons, a.String()) {
			reasons = append(reasons, a.String())
		}
	}
	return strings.Join(reasons, "; ")
}

func (r *Reasoner) closed(classes Classes) Classes { return reach(r.supers, classes, strings.Compare) }

// Superclasses returns a class and all that it lies within.
func (r *Reasoner) Superclasses(class string) Classes { return r.closed(Classes{class: nil}) }

func compareRoles(a, b Role) int {
	return cmp.Or(strings.Compare(a.Predicate, b.Predicate), strings.Compare(fmt.Sprint(a.Reversed), fmt.Sprint(b.Reversed)))
}

// Implied returns the roles that hold wherever one does, itself included.
func (r *Reasoner) Implied(role Role) []Role {
	if r.roles[role] == nil {
		r.roles[role] = slices.SortedFunc(maps.Keys(reach(r.implies, map[Role][]triplets.Axiom{role: nil}, compareRoles)), compareRoles)
	}
	return r.roles[role]
}

// Implies reports whether one predicate implies another, between the same terms in the same order or reversed.
func (r *Reasoner) Implies(from, to string, reversed bool) bool {
	return slices.Contains(r.Implied(Role{from, false}), Role{to, reversed})
}

// ClassesOf returns the classes of whatever stands first in a role: a predicate's subjects or, reversed, its objects.
func (r *Reasoner) ClassesOf(role Role) Classes {
	if r.classes[role] == nil {
		classes, ways := Classes{}, reach(r.implies, map[Role][]triplets.Axiom{role: nil}, compareRoles)
		for _, implied := range r.Implied(role) {
			for _, domain := range r.domains[implied] {
				classes[domain.to] = append(slices.Clip(ways[implied]), domain.by)
			}
		}
		r.classes[role] = r.closed(classes)
	}
	return r.classes[role]
}

// TypesOf returns the classes that the ontology states of an entity, with their superclasses.
func (r *Reasoner) TypesOf(entity string) Classes {
	classes := Classes{}
	for _, stated := range r.types[entity] {
		classes[stated.to] = []triplets.Axiom{stated.by}
	}
	return r.closed(classes)
}

// Clash returns the axioms by which nothing can be in both sets of classes, or nil if something can. With b nil
// it looks for a clash within a.
func (r *Reasoner) Clash(a, b Classes) []triplets.Axiom {
	if b == nil {
		b = a
	}
	for _, class := range r.Exclusive(a) {
		for _, other := range r.disjoint[class] {
			if way, ok := b[other.to]; ok {
				return slices.Concat(a[class], way, []triplets.Axiom{other.by})
			}
		}
	}
	return nil
}

// Exclusive returns, in order, those of the classes that are disjoint from some class. Only they can rule anything out.
func (r *Reasoner) Exclusive(classes Classes) []string {
	var names []string
	for class := range classes {
		if r.disjoint[class] != nil {
			names = append(names, class)
		}
	}
	slices.Sort(names)
	return names
}

// Entailed returns the triplets that follow from some others and are not among them, each with its source's
// side columns unless it is turned round.
func (r *Reasoner) Entailed(s *triplets.Set) *triplets.Set {
	entailed := s.With(nil)
	for _, row := range s.Rows {
		predicate := row.Triplet[triplets.Predicate].Name
		for _, role := range r.Implied(Role{predicate, false}) {
			made := triplets.Row{Triplet: row.With(triplets.Predicate, triplets.Term{Name: role.Predicate}), Side: row.Side}
			if role.Reversed {
				made.Triplet[triplets.Subject], made.Triplet[triplets.Object], made.Side = row.Triplet[triplets.Object], row.Triplet[triplets.Subject], nil
			}
			if role != (Role{predicate, false}) {
				entailed.Rows = append(entailed.Rows, made)
			}
		}
		if triplets.IsTypePredicate(predicate) {
			for _, class := range slices.Sorted(maps.Keys(r.Superclasses(row.Triplet[triplets.Object].Name))) {
				entailed.Rows = append(entailed.Rows, triplets.Row{Triplet: row.With(triplets.Object, triplets.Term{Name: class}), Side: row.Side})
			}
		}
	}
	return entailed.Distinct().Without(s.Triplets())
}

// Classify returns the classes of each entity: those stated, and those that its triplets give it by domains and
// ranges. An entity for which these clash keeps only its stated classes, or none if they clash as well.
func (r *Reasoner) Classify(s *triplets.Set, entities []string) (map[string]Classes, []triplets.Conflict) {
	uses := map[string][]triplets.Triplet{}
	for _, row := range s.Rows {
		for _, slot := range []int{triplets.Subject, triplets.Object} {
			if term := row.Triplet[slot]; term.Inner == nil && len(r.given(row.Triplet, slot)) > 0 {
				uses[term.Name] = append(uses[term.Name], row.Triplet)
			}
		}
	}
	all := make(map[string]Classes, len(entities))
	var conflicts []triplets.Conflict
	for _, entity := range entities {
		stated := r.TypesOf(entity)
		classes, sources := maps.Clone(stated), map[string]string{}
		for _, t := range uses[entity] {
			for _, slot := range []int{triplets.Subject, triplets.Object} {
				for class, way := range r.given(t, slot) {
					if _, known := classes[class]; !known && t[slot].Inner == nil && t[slot].Name == entity {
						classes[class], sources[class] = way, t.String()
					}
				}
			}
		}
		if fault := r.Clash(classes, nil); fault != nil {
			conflict := triplets.Conflict{Entity: entity, Reason: because(fault)}
			for _, class := range fault[len(fault)-1].Terms {
				if sources[class] != "" {
					conflict.Triplets = append(conflict.Triplets, sources[class])
				}
			}
			if conflicts, classes = append(conflicts, conflict), stated; r.Clash(stated, nil) != nil {
				classes = Classes{}
			}
		}
		all[entity] = classes
	}
	return all, conflicts
}

// given returns the classes that a triplet gives to its subject or its object.
func (r *Reasoner) given(t triplets.Triplet, slot int) Classes {
	if class := t[triplets.Object].Name; slot == triplets.Subject && triplets.IsTypePredicate(t[triplets.Predicate].Name) {
		return r.closed(Classes{class: {triplets.NewAxiom(triplets.Type, t[triplets.Subject].String(), class)}})
	}
	return r.ClassesOf(Role{t[triplets.Predicate].Name, slot == triplets.Object})
}
