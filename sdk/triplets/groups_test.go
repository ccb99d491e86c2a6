package triplets

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// findings is a simulated table in which each finding is about one variation, and has a row for each of its drugs
// with each of its phenotypes.
func findings(seed uint64) *Set {
	random, s := rand.New(rand.NewPCG(seed, 0)), &Set{Side: []string{"gene", "synonym", "score", "finding"}}
	for id := range 400 {
		variation, drugs, phenotypes := random.IntN(300), random.Perm(60)[:1+random.IntN(2)], random.Perm(50)[:1+random.IntN(3)]
		for _, drug := range drugs {
			for _, phenotype := range phenotypes {
				s.Rows = append(s.Rows, Row{
					Triplet: New(fmt.Sprint("v", variation), fmt.Sprint("d", drug), fmt.Sprint("p", phenotype)),
					Side:    []string{fmt.Sprint("g", variation/3), fmt.Sprint("s", variation), fmt.Sprint(random.IntN(500)), fmt.Sprint(id)},
				})
			}
		}
	}
	return s.Distinct()
}

func TestFindingsAreHeldOutWhole(t *testing.T) {
	for seed := range uint64(5) {
		all := findings(seed)
		for _, sides := range []int{4, 3} { // With the finding's number, and without.
			all.Side = all.Side[:sides]
			groups := all.FindGroups(nil)
			kept, held := all.SplitGroups(groups, 200, seed)
			inTraining, parted := tally(kept.cells(3)), 0
			for _, id := range held.cells(3) {
				parted += min(inTraining[id], 1)
			}
			if named := strings.Contains(groups.Reason, `"finding"`); named != (sides == 4) || parted > (4-sides)*held.Len()/10 || held.Len() < 180 || held.Len() > 220 {
				t.Errorf("seed %d: rows that %s gave %d held out, of which %d have a sibling in training", seed, groups.Reason, held.Len(), parted)
			}
		}
	}
}

func TestUnrelatedRowsStayAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	name := func(prefix string, count int) string { return fmt.Sprint(prefix, random.IntN(count)) }
	for kind, draw := range map[string]func() Triplet{
		"a graph": func() Triplet { return New(name("e", 40), name("r", 20), name("e", 40)) },
		"a table": func() Triplet { return New(name("v", 300), name("d", 40), name("p", 30)) },
		"few predicates": func() Triplet {
			v := random.IntN(500)
			return New(fmt.Sprint("v", v), fmt.Sprint("r", v%3), name("p", 90))
		},
	} {
		s := &Set{Side: []string{"source"}}
		for range 1500 {
			s.Rows = append(s.Rows, Row{Triplet: draw(), Side: []string{name("paper", 400)}})
		}
		if groups := s.Distinct().FindGroups(nil); groups.Reason != "" {
			t.Errorf("%s has rows that %s", kind, groups.Reason)
		}
	}
}

func TestRestatementsAreHeldOutTogether(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 0)), new(Set)
	for i := range 600 {
		a, b := fmt.Sprint(random.IntN(50)), fmt.Sprint(50+random.IntN(50))
		pair := [][2]string{{"touches", "touches"}, {"hasPart", "partOf"}, {"owns", "ownedBy"}, {"likes", "likes"}}[i%4]
		if s.Rows = append(s.Rows, Row{Triplet: New(a, pair[0], b)}); i%4 < 2 || random.IntN(5) > 0 {
			s.Rows = append(s.Rows, Row{Triplet: New(b, pair[1], a)})
		}
	}
	s = s.Distinct()
	inverse := func(from, to string, reversed bool) bool { return reversed && from == "owns" && to == "ownedBy" }
	kept, held := s.SplitGroups(s.FindGroups(inverse), 200, 0)
	mirrors, leaked := map[string]string{"touches": "touches", "hasPart": "partOf", "owns": "ownedBy", "likes": "likes"}, map[string]int{}
	for _, row := range held.Rows {
		key := row.Key()
		leaked[key[1]] += 1 - NewSet(New(key[2], mirrors[key[1]], key[0])).Without(kept.Triplets()).Len()
	}
	// Not every "likes" is returned, so a new one may well be the mirror image of a known one.
	if held.Len() != 200 || leaked["touches"]+leaked["hasPart"]+leaked["owns"] > 0 || leaked["likes"] == 0 {
		t.Errorf("of %d held out, these have their mirror image in training: %v", held.Len(), leaked)
	}
}
