package study

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/lazy"
	"github.com/escell/escell/internal/natural"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/workflow/internal/anova"
)

const maxGroups = 50

// design is who is compared with whom.
type design struct {
	// groups has the reference first, and units is in the order of [anova.Design].
	groups []string
	units  []*unit
	paired bool
	// testable says that two groups or more have enough patients. The groups and units are then only those that are tested.
	testable bool
}

// unit is the samples of one patient in one group.
type unit struct {
	patient string
	group   int
	samples []*sample
}

func (d *design) anova() anova.Design {
	design := anova.Design{Groups: len(d.groups), Paired: d.paired}
	for _, u := range d.units {
		design.Of = append(design.Of, u.group)
	}
	return design
}

// trait is a column that describes the samples, with each one's value.
type trait struct {
	name   string
	values []string
}

// assign gives each sample its group and patient, and settles the design.
func (s *study) assign(context.Context) error {
	traits, err := s.traits()
	if err != nil {
		return err
	}
	groups := respell(traits[slices.IndexFunc(traits, func(t trait) bool { return t.name == s.By })].values)
	patients := s.replicates(traits, groups)
	var ungrouped []string
	for i, sample := range s.samples {
		if sample.group, sample.patient = groups[i], cmp.Or(patients.values[i], sample.name); sample.group == "" {
			ungrouped = append(ungrouped, sample.name)
		}
	}
	if err := s.orderGroups(groups); err != nil {
		return err
	}
	if ungrouped != nil {
		s.notef("These samples have no %s, and are left out of the tests: %s.", s.By, list(ungrouped))
	}
	slices.SortStableFunc(s.samples, func(a, b *sample) int {
		return cmp.Or(cmp.Compare(uint(slices.Index(s.groups, a.group)), uint(slices.Index(s.groups, b.group))), strings.Compare(natural.Key(a.name), natural.Key(b.name)))
	})
	s.chooseUnits()
	s.describe(patients.name)
	return nil
}

// traits returns the sheet's columns, and then the keys of the cells.
func (s *study) traits() (traits []trait, err error) {
	if s.sheet != nil {
		rows, err := s.sheet.join(s.samples, s.keys, s.By)
		if err != nil {
			return nil, err
		}
		if err := s.checkJoin(rows); err != nil {
			return nil, err
		}
		for column, name := range s.sheet.columns {
			values := make([]string, len(rows))
			for i, row := range rows {
				if row >= 0 {
					values[i] = s.sheet.cell(row, column)
				}
			}
			traits = append(traits, trait{name, values})
		}
	}
	for k, name := range s.keys {
		traits = append(traits, trait{name, each(s.samples, func(s *sample) string { return s.keys[k] })})
	}
	return traits, nil
}

// checkJoin refuses a sheet that lacks some samples and has rows left over, as a name is then likely to be mistyped.
func (s *study) checkJoin(rows []int) error {
	var missing, spare []string
	used := make([]bool, len(s.sheet.rows))
	for i, row := range rows {
		if row < 0 {
			missing = append(missing, s.samples[i].name)
		} else {
			used[row] = true
		}
	}
	for row := range s.sheet.rows {
		if !used[row] && s.sheet.cell(row, 0) != "" {
			spare = append(spare, s.sheet.cell(row, 0))
		}
	}
	if missing != nil && spare != nil {
		return fmt.Errorf("%s has no row for %s, and its rows for %s match no cells; correct the names, or leave a sample out by a row with no %s",
			s.Samples, list(missing), list(spare), s.By)
	}
	return nil
}

// respell gives all spellings of a value the first.
func respell(values []string) []string {
	first := map[string]string{}
	return each(values, func(value string) string {
		key := label.Key(value)
		first[key] = cmp.Or(first[key], value)
		return first[key]
	})
}

func distinct(values []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(values))), func(value string) bool { return value == "" })
}

// replicates returns the column of patients. Failing one, it is the coarsest column that stands for a piece of tissue,
// since two images of one piece are not independent. Its name is empty if each image is its own replicate.
func (s *study) replicates(traits []trait, groups []string) trait {
	var specimens, files []trait
	for _, t := range traits {
		t.values = respell(t.values)
		// A slide or a file that holds several groups is an array of many patients.
		nested := len(distinct(t.values)) == len(distinct(zip(t.values, groups)))
		switch name := plain(t.name); {
		case t.name == s.Patient:
			return t
		case t.name == s.By:
		case s.Patient == "" && patientName().MatchString(name):
			return t
		case specimenName().MatchString(name), slideName().MatchString(name) && nested:
			specimens = append(specimens, t)
		case fileName().MatchString(name) && nested && len(distinct(t.values)) > len(distinct(groups)):
			files = append(files, t)
		}
	}
	if specimens == nil {
		specimens = files
	}
	if specimens != nil {
		size := func(t trait) int { // A sample with no value counts as one of its own.
			return len(distinct(t.values)) + len(slices.DeleteFunc(slices.Clone(t.values), func(value string) bool { return value != "" }))
		}
		return slices.MinFunc(specimens, func(a, b trait) int { return size(a) - size(b) })
	}
	// The groups may be regions of each image.
	by := slices.Index(s.keys, s.By)
	images := each(s.samples, func(sample *sample) string {
		keys := slices.Clone(sample.keys[:s.imageKeys])
		if by >= 0 && by < len(keys) {
			keys = slices.Delete(keys, by, by+1)
		}
		return strings.Join(keys, " / ")
	})
	if len(distinct(images)) == len(images) {
		clear(images)
	}
	return trait{values: images}
}

func zip(a, b []string) []string {
	both := make([]string, len(a))
	for i := range a {
		if a[i] != "" {
			both[i] = a[i] + "\x00" + b[i]
		}
	}
	return both
}

var controlName = lazy.Regexp(`^(control|ctrl|mock|sham|vehicle|placebo|healthy|normal|naive|wt|wildtype|baseline|before|pre|pretreatment|untreated)s?$`)

func (s *study) orderGroups(groups []string) error {
	s.groups = distinct(groups)
	natural.Sort(s.groups)
	if len(s.groups) == 0 {
		return fmt.Errorf("no sample has a value of %q; name another column with --by", s.By)
	}
	if len(s.groups) > maxGroups {
		return fmt.Errorf("the column %q has %d different values, and the limit is %d; name a column of groups with --by", s.By, len(s.groups), maxGroups)
	}
	reference := slices.IndexFunc(s.groups, func(group string) bool { return controlName().MatchString(plain(group)) })
	if s.Reference != "" {
		if reference = label.Match([]string{s.Reference}, s.groups)[0]; reference < 0 {
			return fmt.Errorf("the reference: %w", suggest.Unknown("group", s.Reference, s.groups))
		}
	}
	if reference > 0 {
		s.groups = slices.Concat(s.groups[reference:reference+1], s.groups[:reference], s.groups[reference+1:])
	}
	return nil
}

// chooseUnits leaves out the groups with too few patients. The design is paired if most patients are in every
// group, and else it has the patients who are in one.
func (s *study) chooseUnits() {
	s.units = unitsOf(s.samples, s.groups)
	var large, small []string
	for g, size := range groupSizes(s.units, len(s.groups)) {
		if size >= anova.MinPatients {
			large = append(large, s.groups[g])
		} else {
			small = append(small, s.groups[g])
		}
	}
	if len(large) < 2 {
		return
	}
	units, groupsOf := unitsOf(s.samples, large), map[string]int{}
	for _, u := range units {
		groupsOf[u.patient]++
	}
	having := func(groups int) []*unit {
		return slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return groupsOf[u.patient] != groups })
	}
	enough := func(units []*unit) bool { return slices.Min(groupSizes(units, len(large))) >= anova.MinPatients }
	complete, single := having(len(large)), having(1)
	switch {
	case enough(complete) && (!enough(single) || len(complete) >= len(single)):
		s.units, s.paired = complete, true
	case enough(single):
		s.units = single
	default:
		return
	}
	s.groups, s.testable = large, true
	if small != nil {
		s.notef("These groups have fewer than %d patients, and are left out of the tests: %s.", anova.MinPatients, list(small))
	}
	for _, u := range s.units {
		delete(groupsOf, u.patient)
	}
	if left := slices.Sorted(maps.Keys(groupsOf)); left != nil && s.paired {
		s.notef("These patients are not in every group, and are left out of the paired tests: %s.", list(left))
	} else if left != nil {
		s.notef("These patients are in more than one group, and are left out of the unpaired tests: %s.", list(left))
	}
}

// unitsOf returns the units of some groups, patient by patient. Samples without a labelled cell are in none.
func unitsOf(samples []*sample, groups []string) (units []*unit) {
	known := map[[2]string]*unit{}
	for _, sample := range samples {
		key, group := [2]string{sample.patient, sample.group}, slices.Index(groups, sample.group)
		if group < 0 || sample.labelled(0) == 0 {
			continue
		}
		if known[key] == nil {
			known[key] = &unit{patient: sample.patient, group: group}
			units = append(units, known[key])
		}
		known[key].samples = append(known[key].samples, sample)
	}
	slices.SortFunc(units, func(a, b *unit) int { return cmp.Or(strings.Compare(a.patient, b.patient), a.group-b.group) })
	return units
}

func groupSizes(units []*unit, groups int) []int {
	sizes := make([]int, groups)
	for _, u := range units {
		sizes[u.group]++
	}
	return sizes
}

// describe puts the design into words.
func (s *study) describe(patientColumn string) {
	var groups []string
	for g, size := range groupSizes(s.units, len(s.groups)) {
		groups = append(groups, fmt.Sprintf("%s (%d)", s.groups[g], size))
	}
	pairing := "unpaired"
	if s.paired {
		pairing = "paired"
	}
	s.Design = fmt.Sprintf("%s by %s, %s: %s; the replicate is each %s.", s.labels[0].column, s.By, pairing, strings.Join(groups, ", "), cmp.Or(patientColumn, "sample"))
	if !s.testable {
		s.notef("Too few samples to test, so there are no p-values: that needs two groups of at least %d patients, either all different or the same in each. "+
			"If a further column tells the patients apart, name it with --patient.", anova.MinPatients)
	}
}

func each[From, To any](from []From, of func(From) To) []To {
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = of(x)
	}
	return to
}
