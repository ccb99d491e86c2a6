package knowledge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/escell/escell/knowledge/internal/reason"
	"github.com/escell/escell/sdk/triplets"
)

// Rules tells what became of a run's ontology.
type Rules struct {
	// Enforced counts the axioms that hold by construction, by kind. Unenforced lists those that do not.
	Enforced   map[triplets.Kind]int `json:"enforced"`
	Unenforced []string              `json:"unenforced,omitempty"`
	// Entailed counts the triplets that follow from the training triplets, and were learned with them.
	Entailed int `json:"entailed"`
	// Conflicts lists the entities that the data puts in disjoint classes.
	Conflicts []triplets.Conflict `json:"conflicts,omitempty"`
	// With is this model, and Without one that was trained alike with no ontology.
	With    Cost  `json:"with"`
	Without *Cost `json:"without,omitempty"`
}

// Cost is how one model does on the held-out triplets, and what it takes.
type Cost struct {
	triplets.Ranks
	// Cases is how many consequences of the rules were tried, and Broken how many of them failed.
	Cases  int `json:"cases"`
	Broken int `json:"broken"`
	// TrainingSeconds and RankingSeconds are by the clock.
	TrainingSeconds float64 `json:"training_seconds"`
	RankingSeconds  float64 `json:"ranking_seconds"`
}

// applyOntology aligns the ontology with the training set, and adds what follows from it to the facts.
func (c *dataset) applyOntology() (err error) {
	if c.facts = c.Training; c.Ontology == nil {
		return nil
	}
	if c.Ontology, c.reasoner, err = alignedWith(c.Ontology, c.Training); err != nil {
		return err
	}
	c.noteUnbound(namesIn(c.Training))
	c.facts = c.Training.With(slices.Concat(c.Training.Rows, c.reasoner.Entailed(c.Training).Rows))
	return nil
}

// alignedWith returns an ontology in the names of a set, and its reasoner.
func alignedWith(o *triplets.Ontology, set *triplets.Set) (*triplets.Ontology, *reason.Reasoner, error) {
	o = o.Align(namesIn(set))
	reasoner, err := reason.New(o)
	return o, reasoner, err
}

// namesIn lists a set's distinct names, with those inside nested triplets.
func namesIn(set *triplets.Set) []string {
	names := map[string]bool{}
	var add func(triplets.Triplet)
	add = func(t triplets.Triplet) {
		for _, term := range t {
			if term.Inner != nil {
				add(*term.Inner)
			} else {
				names[term.Name] = true
			}
		}
	}
	for _, row := range set.Rows {
		add(row.Triplet)
	}
	return slices.Sorted(maps.Keys(names))
}

// noteUnbound says so if the ontology, or its types alone, speak of none of the names.
func (c *dataset) noteUnbound(names []string) {
	used, typed := map[string]bool{}, map[string]bool{}
	for _, axiom := range c.Ontology.Axioms {
		if used[axiom.Terms[0]], used[axiom.Terms[len(axiom.Terms)-1]] = true, true; axiom.Kind == triplets.Type {
			typed[axiom.Terms[0]] = true
		}
	}
	some := func(set map[string]bool) []string { return slices.Sorted(maps.Keys(set))[:min(len(set), 3)] }
	switch {
	case !slices.ContainsFunc(names, func(name string) bool { return used[name] }):
		c.notef("No name of the triplets is in the ontology, so its rules bind nothing. It has names such as %q.", some(used))
	case len(typed) > 0 && !slices.ContainsFunc(names, func(name string) bool { return typed[name] }):
		c.notef("No entity of the triplets has a stated type. The types are of names such as %q.", some(typed))
	}
}

// findRules classifies the entities, solves the analogies, and notes what cannot be enforced.
func (c *dataset) findRules() {
	if c.Ontology == nil {
		return
	}
	var unused []triplets.Axiom
	c.ties, unused = c.vocabulary.Ties(c.Ontology.Axioms)
	c.Ontology.Unenforced = slices.Clone(c.Ontology.Unenforced)
	for _, analogy := range unused {
		c.Ontology.Unenforced = append(c.Ontology.Unenforced, fmt.Sprintf("%v: a name is in no training triplet, or it has no whole solution beside the other analogies", analogy))
		c.Ontology.Axioms = slices.DeleteFunc(c.Ontology.Axioms, func(a triplets.Axiom) bool { return a.Kind == triplets.Analogy && slices.Equal(a.Terms, analogy.Terms) })
	}
	c.rules = &Rules{Enforced: map[triplets.Kind]int{}, Unenforced: c.Ontology.Unenforced, Entailed: c.facts.Len() - c.Training.Len()}
	for _, axiom := range c.Ontology.Axioms {
		c.rules.Enforced[axiom.Kind]++
		// A tied name's vector would be moved off its place by its own traits.
		if slot, _ := c.vocabulary.SlotOf(axiom); axiom.Kind == triplets.Analogy {
			for _, usual := range c.vocabulary.Usual {
				for _, name := range axiom.Terms {
					usual[c.vocabulary.ID(triplets.Term{Name: name}, slot)] = triplets.Asked
				}
			}
		}
	}
	c.classes, c.rules.Conflicts = c.reasoner.Classify(c.Training, c.vocabulary.Entities)
	if conflicts := c.rules.Conflicts; conflicts != nil {
		c.notef("The data puts %d entities in disjoint classes, such as %s: %s. The report lists them.", len(conflicts), conflicts[0].Entity, conflicts[0].Reason)
	}
	if unenforced := c.rules.Unenforced; len(unenforced) > 0 {
		c.notef("%d statements of the ontology are not enforced, such as %q. escell triplets check lists them.", len(unenforced), unenforced[0])
	}
}

// cost measures a model, which may have been trained without the run's ontology, by the run's rules and filter.
func (r *Run) cost(ctx context.Context, of *Run, held *triplets.Set) (Cost, error) {
	known, err := r.filter(held)
	if err != nil {
		return Cost{}, err
	}
	started := time.Now()
	ranks, err := of.ranks(ctx, held, known, triplets.Subject, triplets.Object)
	if err != nil {
		return Cost{}, err
	}
	cost := Cost{Ranks: triplets.Summarise(slices.Concat(ranks[:]...)), TrainingSeconds: of.Record.TrainingSeconds, RankingSeconds: time.Since(started).Seconds()}
	measured := *of
	measured.Ontology = r.Ontology
	verdicts, err := measured.Check(ctx)
	for _, verdict := range verdicts {
		cost.Cases, cost.Broken = cost.Cases+verdict.Cases, cost.Broken+verdict.Broken
	}
	return cost, err
}
