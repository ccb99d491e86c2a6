package thresholds

import (
	"cmp"
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

const (
	binCount    = 128
	maxLeaves   = 24
	maxFeatures = 48  // below the root, a wide table's search keeps to the root's best features
	minGain     = 8   // a smaller gain is not worth a split
	shrinkage   = 0.4 // the share of its Newton step that a leaf takes
	longestStep = 4
	ridge       = 5 // added to a leaf's curvature, so that a leaf of few cells moves little
)

// split sends the rows whose feature is at most at to the left.
type split struct {
	feature  int
	bin      uint8 // the last bin on the left
	at, gain float32
}

type node struct {
	split                 // the best one, whether it was made or not
	rows        []int     // those drawn for this tree
	total       []float32 // the sum of their slopes
	step        []float32 // what a leaf adds to the logits
	left, right *node
}

// addTree grows a tree on the given rows, best split first, adds it to the logits of all rows
// and returns it with its splits.
func (b *booster) addTree(rows []int) (root *node, splits []split) {
	root = b.newNode(rows, nil)
	ranked := make([]split, b.features)
	for feature := range ranked {
		ranked[feature] = b.bestSplit(root, feature)
	}
	slices.SortStableFunc(ranked, func(a, b split) int { return cmp.Compare(b.gain, a.gain) })
	root.split = ranked[0]
	features := make([]int, min(maxFeatures, b.features))
	for i := range features {
		features[i] = ranked[i].feature
	}

	for leaves := []*node{root}; len(leaves) < maxLeaves; {
		best := slices.MaxFunc(leaves, func(a, b *node) int { return cmp.Compare(a.gain, b.gain) })
		if best.gain <= minGain {
			break
		}
		b.divide(best, features)
		splits = append(splits, best.split)
		leaves[slices.Index(leaves, best)] = best.left
		leaves = append(leaves, best.right)
	}

	for row, values := range b.rows {
		add(b.logits[row*b.classes:][:b.classes], b.predict(root, values))
	}
	return root, splits
}

// predict returns what a tree adds to the logits of a cell.
func (b *booster) predict(n *node, values []float32) []float32 {
	for n.left != nil {
		if values[n.feature] <= n.at {
			n = n.left
		} else {
			n = n.right
		}
	}
	if n.step == nil {
		for class := range b.classes {
			newton := n.total[2*class] / (n.total[2*class+1] + ridge)
			n.step = append(n.step, shrinkage*max(-longestStep, min(longestStep, newton)))
		}
	}
	return n.step
}

// newNode returns a leaf that knows its best split on any of the features.
func (b *booster) newNode(rows, features []int) *node {
	n := &node{rows: rows, total: make([]float32, b.width)}
	b.newest = b.newest[:0]
	for _, row := range rows {
		b.newest = append(b.newest, b.slope(row)...)
	}
	kernel.SumColumns(n.total, b.newest, b.width)
	for _, feature := range features {
		if s := b.bestSplit(n, feature); s.gain > n.gain {
			n.split = s
		}
	}
	return n
}

// divide makes a leaf's best split, midway between the nearest cells on its two sides.
func (b *booster) divide(n *node, features []int) {
	last := b.lastOnLeft(n)
	var left, right []int
	below, above := float32(-math.MaxFloat32), float32(math.MaxFloat32)
	for _, row := range n.rows {
		if v := b.value(row, n.feature); v <= last {
			left, below = append(left, row), max(below, v)
		} else {
			right, above = append(right, row), min(above, v)
		}
	}
	n.at = (below + above) / 2
	n.left, n.right = b.newNode(left, features), b.newNode(right, features)
}

// lastOnLeft refines a leaf's best split, value by value, within the two bins beside it.
// A bin can hold hundreds of cells, and a true gate may lie anywhere among them.
func (b *booster) lastOnLeft(n *node) float32 {
	left := make([]float32, len(n.total))
	var near []int
	taken, next := 0, uint8(binCount) // The bins between two that are in use may be empty.
	for _, row := range n.rows {
		if bin := b.bins[n.feature][row]; bin > n.bin {
			next = min(next, bin)
		}
	}
	for _, row := range n.rows {
		if bin := b.bins[n.feature][row]; bin < n.bin {
			add(left, b.slope(row))
			taken++
		} else if bin <= next {
			near = append(near, row)
		}
	}
	slices.SortStableFunc(near, func(i, j int) int { return cmp.Compare(b.value(i, n.feature), b.value(j, n.feature)) })

	last, best := b.value(near[0], n.feature), float32(0)
	var lefts, values []float32
	for i, row := range near {
		add(left, b.slope(row))
		taken++
		v := b.value(row, n.feature)
		if taken == len(n.rows) || i+1 < len(near) && b.value(near[i+1], n.feature) == v {
			continue
		}
		lefts, values = append(lefts, left...), append(values, v)
	}
	for some := range slices.Chunk(lefts, binCount*len(left)) {
		for _, f := range b.cuts.fits(some, n.total) {
			if f > best {
				last, best = values[0], f
			}
			values = values[1:]
		}
	}
	return last
}

// bestSplit returns the split of the newest leaf, on one feature, that lowers the loss most.
func (b *booster) bestSplit(n *node, feature int) split {
	var used [binCount]bool
	bins, places := b.bins[feature], b.places[:len(n.rows)]
	for i, row := range n.rows {
		places[i], used[bins[row]%binCount] = int32(bins[row]), true
	}
	kernel.ScatterRows(b.histogram, b.newest, b.width, places)

	// The first cut has nothing on its left, and each further one the next bin that is in use.
	var cutAfter, numbers [binCount + 1]int32
	count := 1
	for bin := range int32(binCount) {
		if cutAfter[count], numbers[count] = bin, int32(count); used[bin] {
			count++
		}
	}
	lefts := b.lefts[:count*b.width]
	kernel.GatherRows(lefts[b.width:], b.histogram, b.width, cutAfter[1:count])
	kernel.ScatterRows(lefts, lefts, b.width, numbers[1:count])
	clear(b.histogram)

	best, fits := split{feature: feature}, b.cuts.fits(lefts, n.total)
	for i := 1; i < count-1; i++ {
		if gain := fits[i] - fits[0]; gain > best.gain {
			best.bin, best.gain = uint8(cutAfter[i]), gain
		}
	}
	return best
}

func add(sums, slope []float32) {
	slope = slope[:len(sums)]
	for i := range sums {
		sums[i] += slope[i]
	}
}
