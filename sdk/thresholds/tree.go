package thresholds

import (
	"cmp"
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/numbers"
)

const (
	binCount    = 32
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
	split                  // the best one, whether it was made or not
	histogram   *histogram // while it is a leaf of a growing tree
	rows        []int32    // those drawn for this tree
	total       []float32  // the sum of their slopes
	step        []float32  // what a leaf adds to the logits
	left, right *node
}

// addTree grows a tree on the given rows, best split first, adds it to the logits of all rows
// and returns it with its splits.
func (b *booster) addTree(rows []int32) (root *node, splits []split) {
	root = b.newNode(rows, b.count(rows, b.bestFeatures(rows)))
	leaves := []*node{root}
	for len(leaves) < maxLeaves {
		best := slices.MaxFunc(leaves, func(a, b *node) int { return cmp.Compare(a.gain, b.gain) })
		if best.gain <= minGain {
			break
		}
		b.divide(best)
		splits = append(splits, best.split)
		leaves[slices.Index(leaves, best)] = best.left
		leaves = append(leaves, best.right)
	}
	for _, leaf := range leaves {
		b.spare, leaf.histogram = append(b.spare, leaf.histogram), nil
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

// bestFeatures returns those on which a tree may split: all, or those that split its root best.
func (b *booster) bestFeatures(rows []int32) []int {
	features := numbers.Span[int](0, b.features)
	if b.features <= maxFeatures {
		return features
	}
	var gains []float32
	for some := range slices.Chunk(features, maxFeatures) {
		h := b.count(rows, some)
		for i := range some {
			gains = append(gains, b.bestSplit(h, i).gain)
		}
		b.spare = append(b.spare, h)
	}
	slices.SortStableFunc(features, func(i, j int) int { return cmp.Compare(gains[j], gains[i]) })
	return features[:maxFeatures]
}

// newNode returns a leaf that knows its best split.
func (b *booster) newNode(rows []int32, h *histogram) *node {
	n := &node{rows: rows, histogram: h, total: h.total}
	for i := range h.features {
		if s := b.bestSplit(h, i); s.gain > n.gain {
			n.split = s
		}
	}
	return n
}

// divide makes a leaf's best split, midway between the nearest cells on its two sides.
func (b *booster) divide(n *node) {
	last, cut := b.lastOnLeft(n), 0
	below, above := float32(-math.MaxFloat32), float32(math.MaxFloat32)
	for i, row := range n.rows {
		if v := b.value(row, n.feature); v <= last {
			n.rows[cut], n.rows[i], cut, below = row, n.rows[cut], cut+1, max(below, v)
		} else {
			above = min(above, v)
		}
	}
	n.at = (below + above) / 2
	few, many := n.rows[:cut], n.rows[cut:]
	small, large := &n.left, &n.right
	if len(few) > len(many) {
		few, many, small, large = many, few, large, small
	}
	h := b.count(few, n.histogram.features)
	n.histogram.remove(h)
	*small, *large, n.histogram = b.newNode(few, h), b.newNode(many, n.histogram), nil
}

// lastOnLeft refines a leaf's best split, value by value, within the two bins beside it.
// A bin can hold hundreds of cells, and a true gate may lie anywhere among them.
func (b *booster) lastOnLeft(n *node) float32 {
	place, left, taken := slices.Index(n.histogram.features, n.feature), make([]float32, b.width), 0
	counts, next := n.histogram.counts[place], n.bin+1
	kernel.SumColumns(left, n.histogram.slopes[place*binCount*b.width:][:int(n.bin)*b.width], b.width)
	for _, count := range counts[:n.bin] {
		taken += int(count)
	}
	for counts[next] == 0 { // The bins between two that are in use may be empty.
		next++
	}
	type cell struct {
		value float32
		row   int32
	}
	near := make([]cell, 0, counts[n.bin]+counts[next])
	for _, row := range n.rows {
		if bin := b.bins[n.feature][row]; bin == n.bin || bin == next {
			near = append(near, cell{b.value(row, n.feature), row})
		}
	}
	slices.SortFunc(near, func(a, b cell) int { return cmp.Compare(a.value, b.value) })

	last, best := near[0].value, float32(0)
	var lefts, values []float32
	for i, c := range near {
		add(left, b.slope(c.row))
		if taken++; taken < len(n.rows) && (i+1 == len(near) || near[i+1].value != c.value) {
			lefts, values = append(lefts, left...), append(values, c.value)
		}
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

func add(sums, slope []float32) {
	slope = slope[:len(sums)]
	for i := range sums {
		sums[i] += slope[i]
	}
}
