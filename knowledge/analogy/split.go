package analogy

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/triplets"
)

// minMatches is how many test items a triplet needs to be scored.
const minMatches = 3

// split says what training may see.
type split struct {
	training, test []int32
	// unseen holds the triplets that were held out, and seen some others that the test items have.
	unseen, seen []triplets.Key
}

func mirror(t triplets.Key) triplets.Key { return triplets.Key{t[2], t[1], t[0]} }

func compareKeys(a, b triplets.Key) int { return slices.Compare(a[:], b[:]) }

// newSplit holds out items for the test, and then triplets. Training loses every item that has such a triplet or
// its mirror image, and keeps every word in its slot.
func newSplit(data Data, s Settings) split {
	const maxTestItems, maxQueries = 30_000, 200
	random := rand.New(rand.NewPCG(s.Seed, 0))
	var p split
	p.training, p.test = splitItems(data.Items, s.TestFraction, random)
	p.test = cells.Thin(p.test, maxTestItems)

	matches, items, uses := map[triplets.Key]int{}, map[triplets.Key][]int32{}, map[slotWord]int{}
	for _, item := range p.test {
		for _, t := range data.Triplets[item] {
			matches[t]++
		}
	}
	for _, item := range p.training {
		for _, t := range data.Triplets[item] {
			items[t] = append(items[t], item)
		}
		count(uses, data.Triplets[item], 1)
	}
	maps.DeleteFunc(matches, func(t triplets.Key, n int) bool {
		return n < minMatches || uses[slotWord{0, t[0]}]*uses[slotWord{1, t[1]}]*uses[slotWord{2, t[2]}] == 0
	})
	queries := slices.SortedFunc(maps.Keys(matches), compareKeys)
	random.Shuffle(len(queries), func(i, j int) { queries[i], queries[j] = queries[j], queries[i] })

	dropped, wanted := map[int32]bool{}, min(int(math.Ceil(s.Unseen*float64(len(queries)))), maxQueries)
	for _, t := range queries {
		if len(p.unseen) == wanted {
			break
		}
		lost := slices.DeleteFunc(slices.Concat(items[t], items[mirror(t)]), func(item int32) bool { return dropped[item] })
		slices.Sort(lost)
		lost, spare := slices.Compact(lost), true
		for _, item := range lost {
			spare = count(uses, data.Triplets[item], -1) && spare
		}
		for _, item := range lost {
			if dropped[item] = spare; !spare {
				count(uses, data.Triplets[item], 1)
			}
		}
		if spare {
			p.unseen = append(p.unseen, t)
		}
	}
	p.training = slices.DeleteFunc(p.training, func(item int32) bool { return dropped[item] })
	for _, t := range queries {
		if len(p.seen) < maxQueries && slices.ContainsFunc(items[t], func(item int32) bool { return !dropped[item] }) {
			p.seen = append(p.seen, t)
		}
	}
	return p
}

type slotWord struct {
	slot int
	word string
}

// count adds to the uses of some triplets' words, and reports whether all are still in use.
func count(uses map[slotWord]int, all []triplets.Key, by int) (inUse bool) {
	inUse = true
	for _, t := range all {
		for slot, word := range t {
			uses[slotWord{slot, word}] += by
			inUse = inUse && uses[slotWord{slot, word}] > 0
		}
	}
	return inUse
}

// splitItems gives whole groups to the test until it has its share of them. At least one is left for training.
func splitItems(items *cells.Table, fraction float64, random *rand.Rand) (training, test []int32) {
	groups := items.Len()
	if items.Groups != nil {
		groups = len(items.GroupNames)
	}
	order, held := random.Perm(groups), min(int(math.Ceil(fraction*float64(groups))), groups-1)
	for item := range int32(items.Len()) {
		group := item
		if items.Groups != nil {
			group = items.Groups[item]
		}
		if order[group] < held {
			test = append(test, item)
		} else {
			training = append(training, item)
		}
	}
	return training, test
}
