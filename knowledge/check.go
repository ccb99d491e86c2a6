package knowledge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/escell/escell/knowledge/internal/reason"
	"github.com/escell/escell/sdk/triplets"
)

// Verdict is the result of trying one axiom on a model.
type Verdict struct {
	Axiom triplets.Axiom `json:"axiom"`
	// Cases counts the consequences that were tried. It is 0 if the axiom bears on none of the run's names.
	Cases  int `json:"cases"`
	Broken int `json:"broken"`
	// Example describes one of the broken cases.
	Example string `json:"example,omitempty"`
}

// Check tries every axiom of the run's ontology on the exported functions, with no tolerance. Exclusions are
// tried on every entity, and implications on known triplets and on random ones. Stated types get no verdict of
// their own: they are what the other axioms are tried on.
func (r *Run) Check(ctx context.Context) ([]Verdict, error) {
	reasoner, err := r.reasoner()
	if reasoner == nil {
		return nil, err
	}
	c := &checker{Run: r, reasoner: reasoner, places: map[string]int{}}
	c.classes, _ = reasoner.Classify(r.Training, r.vocabulary.Entities)
	for _, axiom := range r.Ontology.Axioms {
		if _, repeated := c.places[keyOf(axiom)]; axiom.Kind != triplets.Type && !repeated {
			c.places[keyOf(axiom)], c.verdicts = len(c.verdicts), append(c.verdicts, Verdict{Axiom: axiom})
		}
	}
	err = errors.Join(c.implications(ctx), c.exclusions(ctx), c.analogies())
	return c.verdicts, err
}

type checker struct {
	*Run
	reasoner *reason.Reasoner
	classes  map[string]reason.Classes
	mu       sync.Mutex
	verdicts []Verdict
	places   map[string]int
}

func keyOf(a triplets.Axiom) string { return string(a.Kind) + "\n" + strings.Join(a.Terms, "\n") }

// record counts some cases, of which some are broken, for each of the axioms that they follow from.
func (c *checker) record(axioms []triplets.Axiom, cases, broken int, example string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, axiom := range axioms {
		if place, ok := c.places[keyOf(axiom)]; ok {
			v := &c.verdicts[place]
			if v.Cases, v.Broken = v.Cases+cases, v.Broken+broken; broken > 0 && (v.Example == "" || example < v.Example) {
				v.Example = example
			}
		}
	}
}

// implications tries that a triplet is never more believed than one that it implies.
func (c *checker) implications(ctx context.Context) error {
	const each = 24
	random, byPredicate := rand.New(rand.NewPCG(0, 0)), map[string][]triplets.Triplet{}
	for _, t := range c.Training.Triplets() {
		byPredicate[t[triplets.Predicate].Name] = append(byPredicate[t[triplets.Predicate].Name], t)
	}
	pairs := new(triplets.Set)
	var axioms []triplets.Axiom
	for _, verdict := range c.verdicts {
		for i := range each {
			t := c.Training.Rows[random.IntN(c.Training.Len())].Triplet
			if own := byPredicate[verdict.Axiom.Terms[0]]; own != nil && i%3 > 0 {
				t = own[random.IntN(len(own))]
			}
			if i%3 < 2 {
				t[triplets.Object] = c.Training.Rows[random.IntN(c.Training.Len())].Triplet[triplets.Object]
			}
			for _, pair := range c.implied(verdict.Axiom, t) {
				pairs.Rows, axioms = append(pairs.Rows, triplets.Row{Triplet: pair[0]}, triplets.Row{Triplet: pair[1]}), append(axioms, verdict.Axiom)
			}
		}
	}
	confidences, err := c.Confidence(ctx, pairs)
	if err != nil {
		return err
	}
	for i, axiom := range axioms {
		from, to, broken := confidences[2*i], confidences[2*i+1], 0
		if from > to {
			broken = 1
		}
		c.record([]triplets.Axiom{axiom}, 1, broken, fmt.Sprintf("%v has the confidence %.9g, but %v only %.9g", pairs.Rows[2*i].Triplet, from, pairs.Rows[2*i+1].Triplet, to))
	}
	return nil
}

// implied returns pairs of triplets over t's entities, of which the first implies the second by the axiom.
func (c *checker) implied(a triplets.Axiom, t triplets.Triplet) [][2]triplets.Triplet {
	first, last := triplets.Term{Name: a.Terms[0]}, triplets.Term{Name: a.Terms[len(a.Terms)-1]}
	s, o := t[triplets.Subject], t[triplets.Object]
	var pairs [][2]triplets.Triplet
	switch a.Kind {
	case triplets.SubProperty:
		pairs = [][2]triplets.Triplet{{{s, first, o}, {s, last, o}}}
	case triplets.Inverse, triplets.Symmetric:
		pairs = [][2]triplets.Triplet{{{s, first, o}, {o, last, s}}, {{o, last, s}, {s, first, o}}}
	case triplets.SubClass:
		if i := slices.IndexFunc(c.vocabulary.Predicates, triplets.IsTypePredicate); i >= 0 {
			is := triplets.Term{Name: c.vocabulary.Predicates[i]}
			pairs = [][2]triplets.Triplet{{{s, is, first}, {s, is, last}}}
		}
	default:
	}
	return slices.DeleteFunc(pairs, func(pair [2]triplets.Triplet) bool {
		_, _, one := c.vocabulary.Unknown(pair[0].Nested(), triplets.Subject)
		_, _, other := c.vocabulary.Unknown(pair[1].Nested(), triplets.Subject)
		return one || other
	})
}

// group is the candidates that are of the same classes.
type group struct {
	classes reason.Classes
	places  []int
}

// exclusions asks for the subject and the object of every predicate, and tries that each entity of a class that
// is disjoint from the domain or the range is excluded.
func (c *checker) exclusions(ctx context.Context) error {
	for _, slot := range []int{triplets.Subject, triplets.Object} {
		list, groups := c.candidatesOf(slot), map[string]*group{}
		for place := range list.len() {
			classes := c.classes[list.term(place).Name]
			key := strings.Join(slices.Sorted(maps.Keys(classes)), "\n")
			if groups[key] == nil {
				groups[key] = &group{classes: classes}
			}
			groups[key].places = append(groups[key].places, place)
		}
		// The other entity is left unknown, so that it rules out nothing itself.
		asked := new(triplets.Set)
		var faults []map[*group][]triplets.Axiom
		for _, predicate := range c.vocabulary.Predicates {
			found := map[*group][]triplets.Axiom{}
			for _, g := range groups {
				if fault := c.reasoner.Clash(g.classes, c.reasoner.ClassesOf(reason.Role{Predicate: predicate, Reversed: slot == triplets.Object})); fault != nil {
					found[g] = fault
				}
			}
			if len(found) > 0 {
				asked.Rows, faults = append(asked.Rows, triplets.Row{Triplet: triplets.New("", predicate, "")}), append(faults, found)
			}
		}
		codes, questions := c.encode(asked), make([]question, asked.Len())
		for i := range questions {
			questions[i] = question{codes.Row(i), slot}
		}
		if err := list.ask(ctx, questions, forScores, func(i int, scores []float32) error {
			for g, fault := range faults[i] {
				broken := slices.DeleteFunc(slices.Clone(g.places), func(place int) bool { return scores[place] == excludedCount })
				example := ""
				if len(broken) > 0 {
					example = fmt.Sprintf("%v is offered as the %s of %v", list.term(broken[0]), sideNames[slot], asked.Rows[i].Triplet[triplets.Predicate])
				}
				c.record(fault, len(g.places), len(broken), example)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) analogies() error {
	size := c.Record.Settings.Dimension
	for _, verdict := range c.verdicts {
		a := verdict.Axiom
		slot, known := c.vocabulary.SlotOf(a)
		if a.Kind != triplets.Analogy || !known {
			continue
		}
		v, err := c.Vectors(slot, a.Terms...)
		if err != nil {
			return err
		}
		for i := range size {
			left, right, broken := v[i]-v[size+i], v[2*size+i]-v[3*size+i], 0
			if left != right {
				broken = 1
			}
			c.record([]triplets.Axiom{a}, 1, broken, fmt.Sprintf("element %d of the two differences is %.9g and %.9g", i, left, right))
		}
	}
	return nil
}
