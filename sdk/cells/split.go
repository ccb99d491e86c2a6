package cells

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// Part is the use that a cell is put to.
type Part uint8

// The parts of a split.
const (
	Training Part = iota
	Validation
	Test
	// Unused is for a cell with no measurements.
	Unused
)

func (p Part) String() string {
	return [...]string{"training", "validation", "test", ""}[min(p, Unused)]
}

// Split gives each cell of a table to one part.
type Split struct {
	// Parts has an entry for each cell.
	Parts []Part
	// Notes names the classes that a part had to do without.
	Notes []string
}

// ValidationFraction is the share of the cells outside the test part that is kept for validation.
// With a fifth for the test, that makes the paper's 64/16/20.
const ValidationFraction = 0.2

// smallestSplitClass is the fewest cells from which some can be held out.
const smallestSplitClass = 5

// NewSplit holds out a fraction of the cells for the test, and a fifth of the rest for validation. Each class is
// split alike. If the table has Groups, each group goes to one part whole. Neighbouring patches
// overlap, so a table of those is otherwise split by regions of its image.
func NewSplit(t *Table, testFraction float64, seed uint64) (Split, error) {
	if err := t.Check(); err != nil {
		return Split{}, err
	}
	if !(testFraction >= 0 && testFraction < 1) {
		return Split{}, fmt.Errorf("the test fraction is %v and must be at least 0 and below 1", testFraction)
	}
	s, random := Split{Parts: make([]Part, t.Len())}, rand.New(rand.NewPCG(seed, 2))
	regions := t.Groups == nil && t.Patches != nil && t.Len() > 1
	if regions {
		t = t.regions(testFraction)
	}
	if t.Groups == nil {
		s.stratify(t, testFraction, random)
	} else if err := s.byGroup(t, testFraction, regions, random); err != nil {
		return Split{}, err
	}
	s.noteAbsences(t, testFraction > 0)
	return s, nil
}

// Rows returns the cells of the given parts, in the table's order.
func (s Split) Rows(parts ...Part) []int32 {
	// The parts come in random order, so a branch on them would cost more than all the rest.
	var wanted [256]int
	for _, part := range parts {
		wanted[part] = 1
	}
	count := 0
	for _, part := range s.Parts {
		count += wanted[part]
	}
	rows, next := make([]int32, count+1), 0
	for row, part := range s.Parts {
		rows[next] = int32(row)
		next += wanted[part]
	}
	return rows[:count:count]
}

// stratum returns a cell's class, where the unlabelled cells come after the last.
func (t *Table) stratum(row int) int {
	if t.Labels == nil || t.Labels[row] < 0 {
		return len(t.Classes)
	}
	return int(t.Labels[row])
}

// stratify holds out some of each class's training cells.
func (s *Split) stratify(t *Table, testFraction float64, random *rand.Rand) {
	left := make([]int, len(t.Classes)+1)
	for row, part := range s.Parts {
		if part == Training {
			left[t.stratum(row)]++
		}
	}
	tests, validations := make([]int, len(left)), make([]int, len(left))
	for class, n := range left {
		if n < smallestSplitClass {
			continue
		}
		if testFraction > 0 {
			tests[class] = min(max(int(math.Round(testFraction*float64(n))), 1), n-2)
		}
		validations[class] = max(int(math.Round(ValidationFraction*float64(n-tests[class]))), 1)
	}
	// Each cell in turn draws one of the places that its class has left.
	for row, part := range s.Parts {
		if part != Training {
			continue
		}
		class := t.stratum(row)
		if place := random.IntN(left[class]); place < tests[class] {
			s.Parts[row], tests[class] = Test, tests[class]-1
		} else if place < tests[class]+validations[class] {
			s.Parts[row], validations[class] = Validation, validations[class]-1
		}
		left[class]--
	}
}

func (s *Split) noteAbsences(t *Table, tested bool) {
	counts := make([][3]int, len(t.Classes)+1)
	for row, part := range s.Parts {
		counts[t.stratum(row)][part]++
	}
	for class, name := range t.Classes {
		n := counts[class]
		switch total := n[Training] + n[Validation] + n[Test]; {
		case total == 0:
		case n[Training] == total && total < smallestSplitClass:
			s.Notes = append(s.Notes, fmt.Sprintf("The class %q is too rare to split (%d of the %d cells needed): it is trained on, and not scored.", name, total, smallestSplitClass))
		case n[Training] == 0:
			s.Notes = append(s.Notes, fmt.Sprintf("The class %q is in none of the training groups, so it cannot be learned.", name))
		case tested && n[Test] == 0:
			s.Notes = append(s.Notes, fmt.Sprintf("The class %q is in none of the test groups, so it is not scored.", name))
		}
	}
}
