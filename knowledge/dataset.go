package knowledge

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/knowledge/internal/reason"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/triplets"
)

// Data is what a model learns from and is evaluated on. Only Training is needed.
type Data struct {
	Training *triplets.Set
	// Validation sets the weights of the votes and calibrates the confidence. Without it, some of the training
	// triplets are held out.
	Validation *triplets.Set
	// Test gives the run's figures, and is filtered out of every reported rank.
	Test *triplets.Set
	// False holds triplets that are known to be false. With them the confidence is calibrated against these,
	// and not against corrupted validation triplets.
	False *triplets.Set
	// FalseTest holds false triplets that, with Test, measure the confidence, and have no part in calibrating it.
	FalseTest *triplets.Set
	// Ontology holds rules that the model must keep.
	Ontology *triplets.Ontology
}

// nested stands beside the three slots for the side of a model that ranks triplets and not names.
const nested = 3

// firstEntity is the number of the first entity. A pool that subjects and objects share lists them all, in order.
const firstEntity = triplets.Asked + 1

// sideNames are the outputs of receiver.onnx.
var sideNames = [4]string{"subject", "predicate", "object", "nested"}

// sideOf returns the side that ranks a term in a slot.
func sideOf(term triplets.Term, slot int) int {
	if term.Inner != nil {
		return nested
	}
	return slot
}

// dataset is the data as it is learned: split, numbered, and with the candidates for each slot.
type dataset struct {
	Data
	settings   Settings
	size       size
	vocabulary *triplets.Vocabulary
	// facts holds the distinct training triplets with those that the ontology adds, and codes their descriptions.
	facts *triplets.Set
	codes sdk.Table
	// names lists the numbers of the names that can fill each slot.
	names [3][]int32
	// pools holds the questions of each side, or nil. Subjects and objects may have the same pool.
	pools [4]*pool
	// known holds the triplets that are known to be true while choices are still being made.
	known *filterSet
	// filter holds the test triplets as well. Every reported rank leaves them all out.
	filter *filterSet
	notes  []string
	// byFindings says that the split took whole findings, and with them some names.
	byFindings bool

	// These are empty without an ontology.
	reasoner *reason.Reasoner
	classes  map[string]reason.Classes
	ties     []triplets.Tie
	rules    *Rules
}

// newDataset splits and numbers the data. Of the settings it reads only those that no size decides.
func newDataset(data Data, s Settings) (*dataset, error) {
	if data.Training.Len() == 0 {
		return nil, errors.New("there are no triplets to train on")
	}
	for _, row := range data.Training.Rows {
		// Saving a run writes its triplets as text, from which they must come back the same.
		for slot, term := range row.Triplet {
			if back, err := triplets.ParseTerm(term.String()); err != nil || back.Depth() != term.Depth() || slot == triplets.Predicate && term.Inner != nil {
				return nil, fmt.Errorf("%v has a nested predicate, a name in the form << >>, or a depth above %d", row.Triplet, triplets.MaxDepth)
			}
		}
	}
	c := &dataset{Data: data, settings: s}
	c.Training, c.Validation, c.Test = c.Training.Normalised(), c.Validation.Normalised(), c.Test.Normalised()
	traits, err := c.traits()
	if err != nil {
		return nil, err
	}
	heldOut, err := c.split()
	if err != nil {
		return nil, err
	}
	if err := c.applyOntology(); err != nil {
		return nil, err
	}
	if c.vocabulary, err = triplets.NewVocabulary(c.facts, traits); err != nil {
		return nil, err
	}
	c.respell()
	if err := c.checkValidation(); err != nil && !heldOut {
		return nil, err
	}
	c.known = newFilterSet(c.reasoner, c.Training, c.Validation)
	if c.filter = c.known; c.Test.Len() > 0 {
		c.filter = newFilterSet(c.reasoner, c.Training, c.Validation, c.Test)
	}
	c.dropContradictions()
	c.findRules()
	c.codes = sdk.Table{Width: 3 * c.vocabulary.Width(), Values: c.vocabulary.Encode(c.facts)}
	c.findNames()
	c.findPools()
	c.size = size{c.Training.Len(), len(c.vocabulary.Entities), !c.shared(), c.pools[nested] != nil, !heldOut, heldOut && c.byFindings}
	return c, nil
}

// prepare splits the data, and then resolves the settings, whose defaults follow from the size of the training set.
func prepare(data Data, overrides map[string]any) (*dataset, error) {
	s, err := configure(overrides, size{})
	if err != nil {
		return nil, err
	}
	c, err := newDataset(data, s)
	if err != nil {
		return nil, err
	}
	side := c.settings.Side
	c.settings, err = configure(overrides, c.size)
	c.settings.Side = side
	return c, err
}

func (c *dataset) notef(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// traits returns the side columns to use, and spells them out in the settings.
func (c *dataset) traits() (traits []triplets.Trait, err error) {
	if len(c.settings.Side) == 0 {
		traits = c.Training.FindTraits()
	}
	for _, text := range c.settings.Side {
		if text == "none" {
			continue
		}
		trait, err := c.Training.ParseTrait(text)
		if err != nil {
			return nil, err
		}
		traits = append(traits, trait)
	}
	c.settings.Side = nil
	for _, trait := range traits {
		c.notef("The column %q describes the %s, and informs the predictions.", trait.Column, c.Training.Slots()[trait.Slot])
		c.settings.Side = append(c.settings.Side, trait.Column+"="+c.Training.Slots()[trait.Slot])
	}
	if traits == nil {
		c.settings.Side = []string{"none"}
	}
	return traits, nil
}

// respell writes the names of the other sets as the training set does.
func (c *dataset) respell() {
	for _, set := range []**triplets.Set{&c.Validation, &c.Test, &c.False, &c.FalseTest} {
		*set = c.vocabulary.Respell(*set)
	}
}

// dropContradictions leaves out the false triplets that are also given as true.
func (c *dataset) dropContradictions() {
	given := c.False.Len()
	if given == 0 {
		return
	}
	c.False = c.False.With(slices.DeleteFunc(slices.Clone(c.False.Rows), func(row triplets.Row) bool { return c.known.sourceOf(row.Triplet) != "" }))
	if c.False.Len() < given {
		c.notef("%d false triplets are also given as true, and count as true.", given-c.False.Len())
	}
}

// checkValidation refuses validation triplets of another graph, against which the confidence would mean nothing.
func (c *dataset) checkValidation() error {
	var example string
	for _, row := range c.Validation.Rows {
		unknown := 0
		for slot, term := range row.Triplet {
			if name, _, found := c.vocabulary.Unknown(term, slot); found {
				unknown, example = unknown+1, name
			}
		}
		if unknown < 2 {
			return nil
		}
	}
	if c.Validation.Len() == 0 {
		return nil
	}
	return fmt.Errorf("every validation triplet has two names or more that no training triplet has, such as %q; check that both sets spell their names and order their columns alike", example)
}

// findNames gives subjects and objects one list, unless no name is both, as in a table of variations and phenotypes.
func (c *dataset) findNames() {
	v, width := c.vocabulary, c.vocabulary.Width()
	for row := range c.codes.Len() {
		for slot := range 3 {
			if id := c.codes.Row(row)[slot*width]; id != triplets.Blank {
				c.names[slot] = append(c.names[slot], id)
			}
		}
	}
	for slot, ids := range c.names {
		slices.Sort(ids)
		c.names[slot] = slices.Clip(slices.Compact(ids))
	}
	both := func(id int32) bool {
		_, found := slices.BinarySearch(c.names[triplets.Object], id)
		return found
	}
	if slices.ContainsFunc(c.names[triplets.Subject], both) {
		all := numbers.Span[int32](firstEntity, len(v.Entities))
		c.names[triplets.Subject], c.names[triplets.Object] = all, all
	}
}

func namesOf(v *triplets.Vocabulary, ids []int32) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = v.Name(id)
	}
	return names
}

// describe returns the descriptions of some names.
func describe(v *triplets.Vocabulary, ids []int32, slot int) sdk.Table {
	table := sdk.Table{Width: v.Width()}
	for _, id := range ids {
		table.Values = v.Describe(table.Values, triplets.Term{Name: v.Name(id)}, slot)
	}
	return table
}

// findPools sorts every question that the facts answer into its pool, in random order.
func (c *dataset) findPools() {
	v, width := c.vocabulary, c.vocabulary.Width()
	for side := range c.pools {
		c.pools[side] = &pool{questions: sdk.Table{Width: 2 + 2*width}, candidates: sdk.Table{Width: width}, dataset: c, side: side}
		if side != nested {
			c.pools[side].candidates = describe(v, c.names[side], side)
		}
	}
	if c.shared() {
		c.pools[triplets.Object] = c.pools[triplets.Subject]
	}
	inner := map[triplets.Key]int{}
	for _, turn := range rand.New(rand.NewPCG(c.settings.Seed, 2)).Perm(3 * c.facts.Len()) {
		codes, slot := c.codes.Row(turn/3), turn%3
		term := c.facts.Rows[turn/3].Triplet[slot]
		p := c.pools[sideOf(term, slot)]
		answer, _ := slices.BinarySearch(c.names[slot], codes[slot*width])
		if p.side == nested {
			var known bool
			if answer, known = inner[term.Inner.Key()]; !known {
				answer, inner[term.Inner.Key()] = len(inner), len(inner)
				p.candidates.Values = append(p.candidates.Values, codes[slot*width:][:width]...)
			}
		}
		p.questions.Values = append(v.Question(p.questions.Values, codes, slot), int32(answer))
	}
	for side, p := range c.pools {
		if p.questions.Len() == 0 {
			c.pools[side] = nil
		}
	}
}

// world returns the pools as the game takes them.
func (c *dataset) world() sdk.World {
	v, data := c.vocabulary, triplets.GameData{Ties: c.ties}
	for side, p := range c.pools {
		if p != nil && p.side == side {
			data.Pools = append(data.Pools, triplets.Pool{Questions: p.questions, Candidates: p.candidates})
		}
	}
	return sdk.World{Item: sdk.Item{Shape: []int{v.Width()}, Range: v.Size()}, Symbols: c.settings.Dimension, Tables: data.Tables()}
}
