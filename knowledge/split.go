package knowledge

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/triplets"
)

// split holds out what the user has not, and says where the sets overlap. It reports whether it chose the
// validation triplets itself.
func (c *dataset) split() (heldOut bool, err error) {
	given := c.Training.Len()
	if c.Training = c.Training.Distinct(); c.Training.Len() < given {
		c.notef("%d training rows repeat an earlier triplet, and count once.", given-c.Training.Len())
	}
	if c.Test == nil && c.settings.TestFraction > 0 {
		wanted := int(c.settings.TestFraction * float64(c.Training.Len()))
		if c.Test, err = c.holdOut(wanted, wanted, c.settings.Seed+1); err != nil {
			return false, err
		}
		if c.Test.Len() == 0 {
			return false, fmt.Errorf("nothing can be held out for the test: %s; give more triplets, or a file of test triplets with --test", c.whyNone(wanted))
		}
		c.noteGaps(c.Test, "test", wanted)
	}
	c.holdOutFalse()
	// A validation triplet that was trained on would teach the votes and the confidence to trust memory alone.
	if given = c.Validation.Len(); given > 0 {
		if c.Validation = c.Validation.Without(c.Training.Triplets()); c.Validation.Len() < given {
			c.notef("%d of the %d validation triplets are also training triplets, and are left out of validation.", given-c.Validation.Len(), given)
		}
	}
	if c.Validation != nil && (given == 0 || c.Validation.Len() > 0) {
		return false, nil
	}
	wanted := min(c.Training.Len()/10, maxValidation)
	// The rows of a finding are ranked alike, so it takes more of them for as steady a figure.
	if c.Validation, err = c.holdOut(wanted, min(2*wanted, maxValidation), c.settings.Seed); err != nil || c.Test.Len() > 0 {
		return true, err
	}
	if c.Validation.Len() == 0 {
		c.notef("Nothing can be held out, so nothing is measured: %s.", c.whyNone(wanted))
	} else {
		c.noteGaps(c.Validation, "validation", wanted)
	}
	return true, nil
}

// holdOutFalse keeps a fifth of the false triplets from the calibration, if there are test triplets to measure
// them with and no false ones among those.
func (c *dataset) holdOutFalse() {
	const step = 5
	if c.Test.Len() == 0 || c.FalseTest.Len() > 0 || c.False.Len() < step*minFalse {
		return
	}
	rows := c.False.Distinct().Rows
	c.False, c.FalseTest = c.False.With(nil), c.False.With(nil)
	for i, place := range rand.New(rand.NewPCG(c.settings.Seed, 4)).Perm(len(rows)) {
		set := c.False
		if i%step == 0 {
			set = c.FalseTest
		}
		set.Rows = append(set.Rows, rows[place])
	}
}

func (c *dataset) whyNone(wanted int) string {
	switch {
	case wanted == 0:
		return "the triplets are too few"
	case c.byFindings:
		return "all the rows are of one group"
	}
	return "each triplet has a name that training would then never see in that slot"
}

// holdOut moves about count triplets out of training, or ofFindings if they come as findings, and keeps related rows together.
func (c *dataset) holdOut(count, ofFindings int, seed uint64) (held *triplets.Set, err error) {
	groups, err := c.groups()
	if err != nil {
		return nil, err
	}
	if groups.Findings {
		count = ofFindings
	}
	c.Training, held = c.Training.SplitGroups(groups, count, seed)
	if note := fmt.Sprintf("Rows that %s are held out together; --group changes that.", groups.Reason); groups.Reason != "" && held.Len() > 0 && !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
	c.byFindings = groups.Findings
	return held, nil
}

func (c *dataset) groups() (triplets.Groups, error) {
	switch c.settings.Group {
	case "none":
		return triplets.Groups{}, nil
	case "":
		if c.Ontology == nil {
			return c.Training.FindGroups(nil), nil
		}
		_, reasoner, err := alignedWith(c.Ontology, c.Training)
		if err != nil {
			return triplets.Groups{}, err
		}
		return c.Training.FindGroups(reasoner.Implies), nil
	}
	column := triplets.Column(c.Training.Side, c.settings.Group)
	if column < 0 {
		return triplets.Groups{}, suggest.Unknown("column to group by", c.settings.Group, c.Training.Side)
	}
	return c.Training.GroupsBy(column), nil
}

// noteGaps says what the figures on some held-out triplets leave out.
func (c *dataset) noteGaps(held *triplets.Set, name string, wanted int) {
	if 4*held.Len() < 3*wanted {
		c.notef("Only %d %s triplets could be held out, and not %d.", held.Len(), name, wanted)
	}
	rows := map[string]int{}
	for _, row := range c.Training.Rows {
		rows[row.Triplet[triplets.Predicate].Name]++
	}
	for _, row := range held.Rows {
		delete(rows, row.Triplet[triplets.Predicate].Name)
	}
	if len(rows) == 0 {
		return
	}
	const maxShown = 5
	missing := slices.SortedFunc(maps.Keys(rows), func(a, b string) int { return cmp.Or(rows[b]-rows[a], cmp.Compare(a, b)) })
	total := 0
	for _, count := range rows {
		total += count
	}
	// A small validation set lacks the rare predicates as a matter of course.
	const minExpected = 5
	if held == c.Validation && rows[missing[0]]*held.Len() < minExpected*c.Training.Len() {
		return
	}
	list := fmt.Sprintf("%q", missing[0])
	for _, predicate := range missing[1:min(len(missing), maxShown)] {
		list += fmt.Sprintf(", %q", predicate)
	}
	if len(missing) > maxShown {
		list += fmt.Sprintf(" and %d more", len(missing)-maxShown)
	}
	c.notef("There is no %s triplet for the %s %s, so the figures say nothing of %d training triplets.", name, c.Training.Slots()[triplets.Predicate], list, total)
}
