package cells

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// byGroup gives whole groups to the parts, at random but so that each part has each class where it can. If even, it
// keeps the way that splits the classes most evenly. It looks at how many cells each class has, and never at a measurement.
func (s *Split) byGroup(t *Table, testFraction float64, even bool, random *rand.Rand) error {
	counts := make([]map[int]int, len(t.GroupNames)) // cells by group and class
	var groups []int
	totals := make([]int, len(t.Classes)+1)
	for row, group := range t.Groups {
		if counts[group] == nil {
			counts[group], groups = map[int]int{}, append(groups, int(group))
		}
		counts[group][t.stratum(row)]++
		totals[t.stratum(row)]++
	}
	if len(groups) < 2 {
		return fmt.Errorf("every cell is in the group %q, and a split by group needs at least two; leave out --group", t.GroupNames[groups[0]])
	}
	tests := 0
	if testFraction > 0 {
		tests = min(max(int(math.Round(testFraction*float64(len(groups)))), 1), len(groups)-1)
	}
	rest := len(groups) - tests
	validations := min(max(int(math.Round(ValidationFraction*float64(rest))), 1), rest-1)
	if !even {
		// It takes three held-out groups to say much of how they vary.
		validations = max(validations, min(3-tests, rest/2))
	}
	partAt := func(place int) Part {
		switch {
		case place < tests:
			return Test
		case place < tests+validations:
			return Validation
		}
		return Training
	}

	want := [3]float64{(1 - testFraction) * (1 - ValidationFraction), (1 - testFraction) * ValidationFraction, testFraction}
	var best []int
	least := math.Inf(1)
	for range min(max(20_000/len(groups), 1), 50) {
		random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
		have := make([][3]int, len(totals))
		for place, group := range groups {
			for class, n := range counts[group] {
				have[class][partAt(place)] += n
			}
		}
		if cost := unevenness(have, totals, want, even); cost < least {
			least, best = cost, slices.Clone(groups)
		}
	}
	parts := make([]Part, len(t.GroupNames))
	for place, group := range best {
		parts[group] = partAt(place)
	}
	for row, group := range t.Groups {
		s.Parts[row] = parts[group]
	}
	if validations == 0 {
		s.stratify(t, 0, random)
		s.Notes = append(s.Notes, "Only one group is left for training, so the validation cells come from it too.")
	}
	return nil
}

// unevenness measures, if even, how far the classes are from the wanted shares. A class that is missing from a part
// costs more than any imbalance, and most when that part is training.
func unevenness(have [][3]int, totals []int, want [3]float64, even bool) float64 {
	cost := 0.0
	for class, total := range totals {
		for part, share := range want {
			if total == 0 || share == 0 {
				continue
			}
			if even {
				cost += math.Abs(float64(have[class][part])/float64(total) - share)
			}
			if have[class][part] == 0 {
				cost += [3]float64{100, 2, 4}[part]
			}
		}
	}
	return cost
}
