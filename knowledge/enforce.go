package knowledge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/knowledge/internal/reason"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// excludedCount is the score of an answer that the ontology rules out. Its confidence is 0.
const excludedCount = -1e9

// enforcement makes an ontology's rules hold in the exported graph, whatever the agents have learned.
//
// An answer scores the most that it scores for any question that implies this one. So a predicate never scores
// below its sub-properties, and inverse or symmetric questions, which imply each other, score alike to the bit.
// Then every answer that would put an entity in disjoint classes is excluded.
type enforcement struct {
	*dataset
	// narrower lists, for each number, itself and the numbers of the roles that imply it, repeated to one length.
	narrower sdk.Table
	// kinds sorts the entities by their classes that can rule anything out. The kind 0 has none.
	kinds []int32
	// limits holds, for each role and kind, Excluded if an entity of that kind cannot stand first in the role, and
	// -Excluded if it can. The last role stands for any other number.
	limits []float32
	count  int // of kinds
	// examples holds the classes of one entity of each kind.
	examples []reason.Classes
}

func (c *dataset) roleOf(id int32) reason.Role {
	return reason.Role{Predicate: c.vocabulary.Name(id), Reversed: int(id) >= c.vocabulary.Names()}
}

func (c *dataset) enforcement() (*enforcement, error) {
	const maxCopies = 256
	v, e := c.vocabulary, &enforcement{dataset: c}
	first, roles := v.FirstPredicate(), int32(2*len(v.Predicates))
	narrower, copies := map[int32][]int32{}, 1
	for id := first; id < first+roles; id++ {
		for _, role := range c.reasoner.Implied(c.roleOf(id)) {
			wider := v.ID(triplets.Term{Name: role.Predicate}, triplets.Predicate)
			if role.Reversed {
				wider = v.Reverse(wider)
			}
			if wider != id && wider != triplets.Blank {
				narrower[wider] = append(narrower[wider], id)
				if copies = max(copies, 1+len(narrower[wider])); copies > maxCopies {
					return nil, fmt.Errorf("more than %d predicates imply %s, which is the limit; leave it out of the ontology", maxCopies, role.Predicate)
				}
			}
		}
	}
	e.narrower.Width = copies
	for id := range int32(v.Size()) {
		e.narrower.Values = append(append(e.narrower.Values, slices.Repeat([]int32{id}, copies-len(narrower[id]))...), narrower[id]...)
	}

	kindOf, examples := map[string]int32{"": 0}, []reason.Classes{{}}
	e.kinds = make([]int32, v.Size())
	for _, entity := range v.Entities {
		key := strings.Join(c.reasoner.Exclusive(c.classes[entity]), "\n")
		if _, known := kindOf[key]; !known {
			kindOf[key], examples = int32(len(examples)), append(examples, c.classes[entity])
		}
		e.kinds[v.ID(triplets.Term{Name: entity}, triplets.Subject)] = kindOf[key]
	}
	e.examples, e.count, e.limits = examples, len(examples), slices.Repeat([]float32{-excludedCount}, int(roles+1)*len(examples))
	for role := range roles {
		for kind, classes := range examples {
			if c.reasoner.Clash(classes, c.reasoner.ClassesOf(c.roleOf(first+role))) != nil {
				e.limits[int(role)*e.count+kind] = excludedCount
			}
		}
	}
	return e, nil
}

// copies is the number of questions that the agents answer for each one that is asked.
func (e *enforcement) copies() int {
	if e == nil {
		return 1
	}
	return e.narrower.Width
}

// unseenAnswers returns the prior number of a question's answers beyond the known ones: 1, or for a sub-property its
// share of its parent's triplets. Otherwise a rare sub-property's guesses would outrank the parent's own.
func (e *enforcement) unseenAnswers(side int, questions graph.Value) graph.Value {
	if e.copies() == 1 || side == triplets.Predicate {
		return graph.Scalar(1)
	}
	v := e.vocabulary
	counts, shares := make([]float32, v.Size()), slices.Repeat([]float32{1}, v.Size())
	for row := range slices.Chunk(e.codes.Values, e.codes.Width) {
		counts[row[v.Width()]]++
		counts[v.Reverse(row[v.Width()])]++
	}
	for id, count := range counts {
		for _, role := range e.narrower.Row(id) {
			shares[role] = min(shares[role], (counts[role]+1)/(count+1))
		}
	}
	return graph.Gather(graph.Const(shares), 0, column(questions, firstTerm+v.Width()))
}

// expand turns each question into those that imply it, as [N·copies, 1+2·width]. The first is the question itself.
// For a missing predicate the others ask about the two entities the other way round.
func (e *enforcement) expand(question graph.Value) graph.Value {
	v, copies := e.vocabulary, e.copies()
	width, row := v.Width(), func(x graph.Value) graph.Value { return graph.Reshape(x, 0, 1, -1) }
	slot, first, second := row(column(question, 0)), row(graph.Slice(question, 1, 1, 1+width)), row(graph.Slice(question, 1, 1+width, 1+2*width))
	roles := graph.Gather(graph.Indices(e.narrower.Values, v.Size(), copies), 0, graph.Reshape(column(question, 1+width), -1))

	// A role is described as training described it, with its usual traits.
	var described []int32
	for id := range int32(v.Size()) {
		described = v.Describe(described, triplets.Term{Name: v.Name(id)}, triplets.Predicate)
		described[len(described)-width] = id
	}
	seconds := graph.Gather(graph.Indices(described, v.Size(), width), 0, roles)
	seconds = graph.Where(graph.Equal(graph.Column(roles), index(triplets.Blank)), second, seconds)

	// Questions that imply each other must reach the agent as the same numbers, so the slot follows the role.
	backwards := graph.Less(index(v.Names()-1), graph.Column(roles))
	slots := graph.Where(backwards, index(triplets.Subject), index(triplets.Object))
	plain := graph.Equal(graph.Mul(graph.Sub(slot, index(triplets.Predicate)), graph.Sub(slot, index(triplets.Vector))), index(0))
	turned := graph.Less(index(0), graph.Mul(graph.Cast(graph.Equal(slot, index(triplets.Predicate)), graph.Index), graph.Column(graph.Range(copies))))
	expanded := graph.Concat(2, graph.Where(plain, slot, slots), graph.Where(turned, second, first), graph.Where(plain, graph.Where(turned, first, second), seconds))
	return graph.Reshape(expanded, -1, 1+2*width)
}

// apply turns the scores of the expanded questions [N·copies, K] into those of the asked ones [N, 1+2·width].
func (e *enforcement) apply(side int, scores, questions graph.Value) graph.Value {
	if e == nil {
		return scores
	}
	v, copies := e.vocabulary, e.copies()
	first, second := column(questions, firstTerm), column(questions, firstTerm+v.Width())
	if side == triplets.Predicate {
		return e.applyToPredicates(scores, first, second)
	}
	if copies > 1 && side != nested {
		scores = graph.Largest(graph.Reshape(scores, -1, copies, scores.Dim(1)), 1)
	} else if copies > 1 {
		// With the candidates first, the rows can be grouped although both their numbers are free.
		scores = graph.Transpose(graph.Largest(graph.Reshape(graph.Transpose(scores, 1, 0), 0, -1, copies), 2), 1, 0)
	}
	if i := slices.IndexFunc(v.Predicates, triplets.IsTypePredicate); i >= 0 && side != nested && e.pools[side] == e.pools[triplets.Object] {
		scores = graph.Where(graph.Equal(second, index(int(v.FirstPredicate())+i)), e.applyToTypes(scores, first), scores)
	}
	if !slices.Contains(e.limits, excludedCount) {
		return scores
	}
	table, roles := graph.Const(e.limits, len(e.limits)/e.count, e.count), e.roleRows()
	limitsOf := func(rows []int32) graph.Value { return graph.Gather(table, 0, at(rows, graph.Reshape(second, -1))) }
	scores = graph.Min(scores, graph.GatherElements(limitsOf(roles), 1, at(e.kinds, first)))
	if side == nested {
		return scores
	}
	reversed, kinds := make([]int32, len(roles)), make([]int32, len(e.names[side]))
	for id := range reversed {
		reversed[id] = roles[v.Reverse(int32(id))]
	}
	for i, id := range e.names[side] {
		kinds[i] = e.kinds[id]
	}
	return graph.Min(scores, graph.Gather(limitsOf(reversed), 1, graph.Indices(kinds)))
}

// applyToTypes gives a class the best score among its subclasses, and excludes those that the subject cannot be of.
func (e *enforcement) applyToTypes(scores, subject graph.Value) graph.Value {
	places, within := e.typeTable()
	if places == nil {
		return scores
	}
	count, limits := scores.Dim(1), slices.Repeat([]float32{-excludedCount}, e.count*len(places))
	sources := numbers.Span[int32](0, count)
	for i, place := range places {
		sources[place] = int32(count + i)
		for kind, classes := range e.examples {
			if e.reasoner.Clash(classes, e.reasoner.Superclasses(e.vocabulary.Name(e.names[triplets.Object][place]))) != nil {
				limits[kind*len(places)+i] = excludedCount
			}
		}
	}
	best := graph.Largest(graph.Gather(scores, 1, graph.Indices(within.Values, len(places), within.Width)), 2)
	best = graph.Min(best, graph.Gather(graph.Const(limits, e.count, len(places)), 0, at(e.kinds, graph.Reshape(subject, -1))))
	return graph.Gather(graph.Concat(1, scores, best), 1, graph.Indices(sources))
}

// typeTable lists the classes among the objects, for a graph with rdf:type triplets. It returns their places, and
// for each the places of itself and its subclasses, repeated to one length.
func (e *enforcement) typeTable() (places []int32, within sdk.Table) {
	below := map[int32][]int32{}
	placeOf := func(name string) (int32, bool) {
		place, ok := slices.BinarySearch(e.names[triplets.Object], e.vocabulary.ID(triplets.Term{Name: name}, triplets.Object))
		return int32(place), ok
	}
	for place, id := range e.names[triplets.Object] {
		for class := range e.reasoner.Superclasses(e.vocabulary.Name(id)) {
			if above, ok := placeOf(class); ok {
				below[above] = append(below[above], int32(place))
				within.Width = max(within.Width, len(below[above]))
			}
		}
	}
	for place, id := range e.names[triplets.Object] {
		if lower := below[int32(place)]; len(lower) > 1 || e.reasoner.Exclusive(e.reasoner.Superclasses(e.vocabulary.Name(id))) != nil {
			places = append(places, int32(place))
			within.Values = append(append(within.Values, lower...), slices.Repeat(lower[:1], within.Width-len(lower))...)
		}
	}
	return places, within
}

// roleRows returns the row of limits for each number.
func (e *enforcement) roleRows() []int32 {
	v := e.vocabulary
	rows := slices.Repeat([]int32{int32(2 * len(v.Predicates))}, v.Size())
	for role := range int32(2 * len(v.Predicates)) {
		rows[v.FirstPredicate()+role] = role
	}
	return rows
}

func (e *enforcement) applyToPredicates(scores, subject, object graph.Value) graph.Value {
	v, copies, names := e.vocabulary, e.copies(), e.names[triplets.Predicate]
	if copies > 1 {
		// The first K columns are for the pair as it is, and the next K for the pair turned round.
		var sources []int32
		for _, id := range names {
			for _, role := range e.narrower.Row(int(id)) {
				place, ok := slices.BinarySearch(names, min(role, v.Reverse(role)))
				if !ok { // It is only ever found inside nested triplets.
					place, _ = slices.BinarySearch(names, id)
				} else if e.roleOf(role).Reversed {
					place += len(names)
				}
				sources = append(sources, int32(place))
			}
		}
		scores = graph.Largest(graph.Gather(graph.Reshape(scores, -1, copies*len(names)), 1, graph.Indices(sources, len(names), copies)), 2)
	}
	if !slices.Contains(e.limits, excludedCount) {
		return scores
	}
	roles := e.roleRows()
	for i, entity := range []graph.Value{subject, object} {
		limits := make([]float32, e.count*len(names))
		for place, id := range names {
			for kind := range e.count {
				limits[kind*len(names)+place] = e.limits[(int(roles[id])+i*len(v.Predicates))*e.count+kind]
			}
		}
		scores = graph.Min(scores, graph.Gather(graph.Const(limits, e.count, len(names)), 0, at(e.kinds, graph.Reshape(entity, -1))))
	}
	return scores
}
