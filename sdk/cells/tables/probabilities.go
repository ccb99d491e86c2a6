package tables

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// probabilities finds the sets of columns that add up to 1, or to 100, in every row: those that are named after
// classes, and those that stand side by side, one for each class, and whose largest tells the class. A fraction
// with a name such as P(Tumor) needs no set.
func (e *evidence) probabilities(p *plan, s *survey, open []int, profiles []profile) map[int]Column {
	var sets [][]int
	for affix, set := range e.namedAfterClasses(p, s, open) {
		fractions := !slices.ContainsFunc(set, func(j int) bool { return profiles[j].low < 0 || profiles[j].high > 1 })
		if e.addUp(set) || fractions && strings.TrimSpace(affix) == "p" {
			sets = append(sets, set)
		}
	}
	for first, size := 0, len(e.labels.classes); size > 1 && first+size <= len(open); first++ {
		if set := open[first : first+size]; e.addUp(set) && e.largestTellsClass(set) {
			sets = append(sets, set)
		}
	}
	verdicts := map[int]Column{}
	for _, j := range slices.Concat(sets...) {
		verdicts[s.numbers[j]] = Column{Role: Derived, Reason: "a classifier's confidence: the probability of a class"}
	}
	return verdicts
}

// namedAfterClasses returns the columns whose names are a class and one more word, by that word: "p " for p_Tcell.
func (e *evidence) namedAfterClasses(p *plan, s *survey, open []int) map[string][]int {
	classes := map[string]bool{}
	for _, class := range e.labels.classes {
		classes[words(class.Name)] = true
	}
	byAffix := map[string][]int{}
	for _, j := range open {
		name := words(p.names[s.numbers[j]])
		first, tail, _ := strings.Cut(name, " ")
		cut := max(strings.LastIndex(name, " "), 0)
		for affix, rest := range map[string]string{"": name, first + " ": tail, name[cut:]: name[:cut]} {
			if rest != "" && classes[rest] {
				byAffix[affix] = append(byAffix[affix], j)
			}
		}
	}
	return byAffix
}

func (e *evidence) addUp(set []int) bool {
	addTo := func(total float64) bool {
		complete := 0
		for _, row := range e.rows {
			sum := 0.0
			for _, j := range set {
				sum += float64(row.values[j])
			}
			if math.Abs(sum/total-1) > 0.02 {
				return false
			}
			if !math.IsNaN(sum) {
				complete++
			}
		}
		return complete >= min(enoughRows, len(e.rows))
	}
	return len(set) > 1 && (addTo(1) || addTo(100))
}

// largestTellsClass reports whether the place of a row's largest value names its class four times in five.
func (e *evidence) largestTellsClass(set []int) bool {
	counts, most, rows := map[[2]int]int{}, map[int]int{}, 0
	for _, row := range e.rows {
		if class := int(e.class(row)); class >= 0 {
			j := slices.MaxFunc(set, func(a, b int) int { return cmp.Compare(row.values[a], row.values[b]) })
			counts[[2]int{j, class}]++
			most[j], rows = max(most[j], counts[[2]int{j, class}]), rows+1
		}
	}
	right := 0
	for _, count := range most {
		right += count
	}
	return rows >= enoughRows && len(most) > 1 && 5*right >= 4*rows
}
