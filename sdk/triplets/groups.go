package triplets

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Groups says which rows of a set give each other away, and so belong on one side of a split.
// The zero value leaves each row alone.
type Groups struct {
	// Findings says that a group is one finding, such as a variation with each of three drugs.
	Findings bool
	// Reason says in words what the rows of a group have in common. It is empty if no two rows are grouped.
	Reason string
	// parent is a union-find forest over the rows.
	parent []int
}

func (g *Groups) root(row int) int {
	for row < len(g.parent) && g.parent[row] != row {
		g.parent[row] = g.parent[g.parent[row]]
		row = g.parent[row]
	}
	return row
}

func (g *Groups) join(a, b int) {
	for len(g.parent) <= max(a, b) {
		g.parent = append(g.parent, len(g.parent))
	}
	a, b = g.root(a), g.root(b)
	g.parent[max(a, b)] = min(a, b)
}

// joinEqual joins the rows that have the same key, unless it is empty.
func (g *Groups) joinEqual(keys []string) {
	first := map[string]int{}
	for row, key := range keys {
		if earlier, known := first[key]; known {
			g.join(earlier, row)
		} else if key != "" {
			first[key] = row
		}
	}
}

// members lists the rows of each group, in the order of their first rows.
func (g *Groups) members(rows int) (groups [][]int) {
	place := make([]int, rows)
	for row := range rows {
		root := g.root(row)
		if root == row {
			place[row], groups = len(groups), append(groups, nil)
		}
		groups[place[root]] = append(groups[place[root]], row)
	}
	return groups
}

// GroupsBy returns the findings that a side column numbers or names.
func (s *Set) GroupsBy(column int) Groups {
	g := Groups{Findings: true, Reason: fmt.Sprintf("have the same %q", s.Side[column])}
	g.joinEqual(s.cells(column))
	return g
}

// FindGroups returns the related rows of a set of distinct triplets: the findings that a side column identifies
// or, in a table without one, that were spread over several rows; and the rows that restate each other.
// Implies, which may be nil, says whether an ontology derives one predicate from another, between the same two terms
// in the same order or reversed.
func (s *Set) FindGroups(implies func(from, to string, reversed bool) bool) Groups {
	terms := [3][]string{s.terms(Subject), s.terms(Predicate), s.terms(Object)}
	var g Groups
	if column := s.findingColumn(terms); column >= 0 {
		g = s.GroupsBy(column)
	} else {
		g = s.spreadFindings(terms)
	}
	if g.joinRestatements(s, terms, implies) && g.Reason == "" {
		g.Reason = "restate each other"
	}
	return g
}

func (s *Set) terms(slot int) []string {
	terms := make([]string, s.Len())
	for i, row := range s.Rows {
		terms[i] = row.Triplet[slot].String()
	}
	return terms
}

func (s *Set) cells(column int) []string {
	cells := make([]string, s.Len())
	for i, row := range s.Rows {
		cells[i] = row.Cell(column)
	}
	return cells
}

// minFindings is the fewest groups from which a split can take a fair sample.
const minFindings = 30

// maxCollision is the highest [collision] of a slot that has many names, unlike the predicate of most graphs.
const maxCollision = 0.15

// findingColumn returns the side column that identifies findings, or -1. Rows with the same value in it share a
// term, but no term determines the value, as it would a gene or a synonym. Of several it takes the finest.
func (s *Set) findingColumn(terms [3][]string) int {
	const minShared, maxDetermined = 0.8, 0.9
	best, most := -1, minFindings-1
	for column := range s.Side {
		cells, shared, determined := s.cells(column), 0.0, 0.0
		counts, repeats := tally(cells), 0
		for _, count := range counts {
			repeats += count - 1
		}
		values := len(counts)
		if values <= most || 20*repeats < s.Len() {
			continue
		}
		for _, slot := range terms {
			if collision(tally(slot)) <= maxCollision {
				shared = max(shared, agreement(cells, slot))
			}
			determined = max(determined, agreement(slot, cells))
		}
		if shared >= minShared && determined < maxDetermined {
			best, most = column, values
		}
	}
	return best
}

// tally counts the texts that are not empty.
func tally(texts []string) map[string]int {
	counts := map[string]int{}
	for _, text := range texts {
		if text != "" {
			counts[text]++
		}
	}
	return counts
}

// collision returns the chance that two random rows have the same text.
func collision(counts map[string]int) float64 {
	var squares, total int
	for _, count := range counts {
		squares, total = squares+count*count, total+count
	}
	return float64(squares) / float64(total*total)
}

// agreement returns how much more often than by chance rows of the same key have the same value (Cohen's kappa).
// It is 0 where too few keys repeat to tell.
func agreement(keys, values []string) float64 {
	const minRepeats = 10
	first, counts := map[string]string{}, tally(values)
	var repeats, same float64
	for row, key := range keys {
		if key == "" || values[row] == "" {
			continue
		}
		if earlier, known := first[key]; !known {
			first[key] = values[row]
		} else if repeats++; earlier == values[row] {
			same++
		}
	}
	if repeats < minRepeats || len(counts) < 2 {
		return 0
	}
	chance := collision(counts)
	return (same/repeats - chance) / (1 - chance)
}

// spreadFindings finds, in a table, the findings that fill a row for each combination of their terms, as one about
// a variation does for two drugs and three phenotypes. It takes the table to be of this kind if rows share two terms
// far more often than by chance, and the groups stay small. A finding is about the slot with the most names.
func (s *Set) spreadFindings(terms [3][]string) Groups {
	const minExcess, maxMeanSize = 0.15, 12
	counts := [3]map[string]int{tally(terms[Subject]), tally(terms[Predicate]), tally(terms[Object])}
	// A few predicates, or a name that is both a subject and an object, make it a graph and not a table.
	if collision(counts[Predicate]) > maxCollision || slices.ContainsFunc(terms[Object], func(name string) bool { return counts[Subject][name] > 0 }) {
		return Groups{}
	}
	slots := []int{Subject, Predicate, Object}
	slices.SortStableFunc(slots, func(a, b int) int { return len(counts[b]) - len(counts[a]) })
	about := terms[slots[0]]
	var pairs [2][]string
	var spread [2]bool
	for i, slot := range slots[1:] {
		for row, term := range terms[slot] {
			pairs[i] = append(pairs[i], about[row]+"\x00"+term)
		}
		excess, sharing := 0.0, tally(pairs[i])
		for row, pair := range pairs[i] {
			share := float64(counts[slot][terms[slot][row]]) / float64(s.Len())
			byChance := 1 - math.Pow(1-share, float64(counts[slots[0]][about[row]]-1))
			excess += float64(min(sharing[pair]-1, 1)) - byChance
		}
		spread[i] = excess >= minExcess*float64(s.Len())
	}
	g := Groups{Findings: true, Reason: "spell out one finding about a " + s.Slots()[slots[0]]}
	switch {
	case spread[0] && spread[1]:
		g.joinEqual(blocks(about, pairs[0], terms[slots[2]]))
	case spread[0]:
		g.joinEqual(pairs[0])
	case spread[1]:
		g.joinEqual(pairs[1])
	}
	if groups := len(g.members(s.Len())); groups == s.Len() || groups < minFindings || groups*maxMeanSize < s.Len() {
		return Groups{}
	}
	return g
}

// blocks returns a key for each row that is the same within a complete block: one first term, and all the second
// terms that have exactly the same third terms with it. Pairs holds each row's first two terms.
func blocks(firsts, pairs, thirds []string) []string {
	lists := map[string][]string{}
	for row, pair := range pairs {
		lists[pair] = append(lists[pair], thirds[row])
	}
	keys, ofPair := make([]string, len(pairs)), map[string]string{}
	for row, pair := range pairs {
		if ofPair[pair] == "" {
			slices.Sort(lists[pair])
			ofPair[pair] = firsts[row] + "\x00" + strings.Join(lists[pair], "\x00")
		}
		keys[row] = ofPair[pair]
	}
	return keys
}

// joinRestatements joins the rows that follow from each other by the ontology, or that the set always writes both
// ways round. Where some rows lack their mirror image, new triplets will often be such images, and none is joined.
func (g *Groups) joinRestatements(s *Set, terms [3][]string, implies func(from, to string, reversed bool) bool) (joined bool) {
	const minMirrored, minRows = 0.99, 10
	byEnds := make(map[[2]string][]int, s.Len())
	for row := range s.Rows {
		ends := [2]string{terms[Subject][row], terms[Object][row]}
		byEnds[ends] = append(byEnds[ends], row)
	}
	predicates, rows, mirrored := terms[Predicate], tally(terms[Predicate]), map[[2]string]int{}
	mirrors := func(row int) []int { return byEnds[[2]string{terms[Object][row], terms[Subject][row]}] }
	for row, predicate := range predicates {
		for _, other := range mirrors(row) {
			mirrored[[2]string{predicate, predicates[other]}]++
		}
	}
	join := func(row, other int) {
		if row != other {
			g.join(row, other)
			joined = true
		}
	}
	for row, predicate := range predicates {
		for _, other := range mirrors(row) {
			both := mirrored[[2]string{predicate, predicates[other]}]
			if both >= minRows && float64(both) >= minMirrored*float64(max(rows[predicate], rows[predicates[other]])) || implies != nil && implies(predicate, predicates[other], true) {
				join(row, other)
			}
		}
		if implies == nil {
			continue
		}
		for _, other := range byEnds[[2]string{terms[Subject][row], terms[Object][row]}] {
			if implies(predicate, predicates[other], false) {
				join(row, other)
			}
		}
	}
	return joined
}
