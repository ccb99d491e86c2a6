package study

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/escell/escell/workflow/internal/anova"
)

const (
	alpha = anova.Alpha
	// minExpected is the least number of contacts by chance at which a patient has a value for a pair. Below it,
	// a ratio would tell how common the two labels are, and not where they lie.
	minExpected = 5
)

// enrichment returns the log2 of contacts over chance.
func enrichment(count int, expected float64) float64 {
	return math.Log2((float64(count) + 1) / (expected + 1))
}

// counts returns a labelling's cells, by class and unit.
func (s *study) counts(labelling int) [][]float64 {
	return each(s.labels[labelling].codes, func(code int) []float64 {
		return each(s.units, func(u *unit) (count float64) {
			for _, sample := range u.samples {
				count += float64(sample.count(labelling, code))
			}
			return count
		})
	})
}

// shares turns counts by class and unit into each unit's fractions.
func shares(counts [][]float64) [][]float64 {
	fractions := each(counts, slices.Clone)
	for u := 0; len(counts) > 0 && u < len(counts[0]); u++ {
		var total float64
		for _, row := range counts {
			total += row[u]
		}
		for _, row := range fractions {
			row[u] /= total
		}
	}
	return fractions
}

// contacts returns each unit's enrichment for two classes of the main labels, or NaN.
func (s *study) contacts(a, b int) []float64 {
	a, b = s.labels[0].codes[a], s.labels[0].codes[b]
	return each(s.units, func(u *unit) float64 {
		count, expected := 0, 0.0
		for _, sample := range u.samples {
			if sample.contacts != nil {
				count, expected = count+sample.contacts.Count(a, b), expected+sample.contacts.Expected(a, b)
			}
		}
		if expected < minExpected {
			return math.NaN()
		}
		return enrichment(count, expected)
	})
}

func (s *study) hasContacts() bool {
	return slices.ContainsFunc(s.samples, func(s *sample) bool { return s.contacts != nil && s.contacts.Touch > 0 })
}

// test compares the groups in every label and every pair, as one family.
func (s *study) test(ctx context.Context) error {
	if !s.testable {
		return nil
	}
	family, main := anova.NewFamily(s.anova()), s.labels[0]
	var tests []Test
	mainCounts := s.counts(0)
	for i, l := range s.labels {
		counts := s.counts(i)
		var tested []int
		for class, values := range shares(counts) {
			// A phenotype with one word is tested once.
			repeat := l.table == wordsTable && slices.ContainsFunc(mainCounts, func(row []float64) bool { return slices.Equal(row, counts[class]) })
			if len(counts) > 1 && !repeat {
				tested, tests = append(tested, class), append(tests, Test{Kind: l.kind, Column: l.column, Label: l.names[class], values: values})
			}
		}
		family.AddComposition(counts, tested)
	}
	for a := 0; a < len(main.names) && len(main.names) > 1 && s.hasContacts(); a++ {
		for b := a; b < len(main.names); b++ {
			t := Test{Kind: kindContact, Column: main.column, Label: main.names[a], Other: main.names[b], values: s.contacts(a, b)}
			tests = append(tests, t)
			family.Add(t.values)
		}
	}
	results, err := family.Test(ctx)
	if err != nil {
		return err
	}
	for i, r := range results {
		if t := tests[i]; !math.IsNaN(r.P) {
			t.Group, t.Reference, t.Patients = s.groups[r.Group], s.groups[r.Reference], r.Patients
			t.Effect, t.Low, t.High, t.P, t.Q, t.ShareP = r.Effect, r.Low, r.High, r.P, r.Q, r.ShareP
			s.Tests = append(s.Tests, t)
		}
	}
	slices.SortStableFunc(s.Tests, func(a, b Test) int { return cmp.Compare(a.P, b.P) })
	return nil
}
