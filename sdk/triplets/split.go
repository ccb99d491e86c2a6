package triplets

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// nameInSlot is a name in the role of a subject, a predicate or an object.
type nameInSlot struct {
	name string
	slot int
}

// nameCounts counts the rows that have each name in each slot.
type nameCounts map[nameInSlot]int

// add changes the counts of some rows' names, and returns the least of them afterwards.
func (c nameCounts) add(s *Set, rows []int, by int) (least int) {
	least = s.Len()
	for _, row := range rows {
		for slot, term := range s.Rows[row].Triplet {
			term.eachName(slot, "", func(name string, slot int, _ string) {
				c[nameInSlot{name, slot}] += by
				least = min(least, c[nameInSlot{name, slot}])
			})
		}
	}
	return least
}

// Split holds out up to count distinct triplets, chosen by the seed. Every name stays in a kept row, in each
// slot that it had, so fewer are held out of a set in which most names occur once.
func (s *Set) Split(count int, seed uint64) (kept, held *Set) {
	return s.Distinct().SplitGroups(Groups{}, count, seed)
}

// SplitGroups is Split for a set of distinct triplets, in which each group is held out whole or not at all.
// Findings are sampled as new ones would arrive, so their names need not stay.
func (s *Set) SplitGroups(g Groups, count int, seed uint64) (kept, held *Set) {
	groups, counts := g.members(s.Len()), nameCounts{}
	for _, rows := range groups {
		counts.add(s, rows, 1)
	}
	random, out := rand.New(rand.NewPCG(seed, 0)), make([]bool, s.Len())
	order := random.Perm(len(groups))
	if g.Findings {
		order = s.systematicSample(groups, order, counts, float64(count)/float64(s.Len()), random)
	}
	for _, group := range order {
		rows := groups[group]
		if !g.Findings {
			if len(rows) > count {
				continue
			}
			if counts.add(s, rows, -1) == 0 {
				counts.add(s, rows, 1)
				continue
			}
		}
		count -= len(rows)
		for _, row := range rows {
			out[row] = true
		}
	}
	kept, held = s.With(nil), s.With(nil)
	for i, row := range s.Rows {
		if out[i] {
			held.Rows = append(held.Rows, row)
		} else {
			kept.Rows = append(kept.Rows, row)
		}
	}
	return kept, held
}

// systematicSample takes a share of the groups at even steps, once they are sorted by size and by how rare their
// rarest name is. So the sample has its due of large and of hard findings, and its figures vary less with the seed.
func (s *Set) systematicSample(groups [][]int, order []int, counts nameCounts, share float64, random *rand.Rand) (sample []int) {
	rarest := make([]int, len(groups))
	for i, rows := range groups {
		rarest[i] = counts.add(s, rows, -1)
		counts.add(s, rows, 1)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(len(groups[a])-len(groups[b]), rarest[a]-rarest[b]) })
	due := random.Float64()
	for _, group := range order {
		if due += share; due >= 1 && len(sample) < len(groups)-1 {
			due, sample = due-1, append(sample, group)
		}
	}
	if sample == nil && share > 0 && len(groups) > 1 {
		return order[:1]
	}
	return sample
}
