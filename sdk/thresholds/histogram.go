package thresholds

import (
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

// histogram holds, for each of some features and each of its bins, the number of a leaf's rows and the sum of their slopes.
type histogram struct {
	features []int
	counts   [maxFeatures][binCount]int32
	slopes   []float32
	total    []float32 // the sum of all the rows' slopes
}

// count returns the histogram of some rows.
func (b *booster) count(rows []int32, features []int) *histogram {
	var h *histogram
	if last := len(b.spare) - 1; last >= 0 {
		h, b.spare = b.spare[last], b.spare[:last]
	} else {
		h = &histogram{slopes: make([]float32, min(b.features, maxFeatures)*binCount*b.width)}
	}
	// A new one is cleared too: a fresh page that is read before it is written faults twice.
	clear(h.counts[:])
	clear(h.slopes)
	h.features, h.total = features, make([]float32, b.width)
	b.picked = slices.Grow(b.picked[:0], len(rows)*b.width)[:len(rows)*b.width]
	kernel.GatherRows(b.picked, b.slopes, b.width, rows)
	kernel.SumColumns(h.total, b.picked, b.width)
	for i, feature := range features {
		bins, counts, places := b.bins[feature], &h.counts[i], b.places[:len(rows)]
		for j, row := range rows {
			places[j] = int32(bins[row])
			counts[bins[row]%binCount]++
		}
		kernel.ScatterRows(h.slopes[i*binCount*b.width:], b.picked, b.width, places)
	}
	return h
}

// remove takes some of its rows out of a histogram, which is quicker than counting the others.
func (h *histogram) remove(some *histogram) {
	subtract := func(from, x []float32) {
		kernel.Binary(kernel.Sub, from, 1, len(from), kernel.Operand{Data: from, Col: 1}, kernel.Operand{Data: x, Col: 1})
	}
	h.total = slices.Clone(h.total)
	subtract(h.total, some.total)
	subtract(h.slopes, some.slopes)
	for i := range h.features {
		for bin, count := range some.counts[i] {
			h.counts[i][bin] -= count
		}
	}
}

// bestSplit returns the split on one of a histogram's features that lowers the loss most.
func (b *booster) bestSplit(h *histogram, place int) split {
	// The first cut has nothing on its left, and each further one the next bin that is in use.
	var cutAfter, numbers [binCount + 1]int32
	count := 1
	for bin, rows := range h.counts[place] {
		if cutAfter[count], numbers[count] = int32(bin), int32(count); rows > 0 {
			count++
		}
	}
	lefts := b.lefts[:count*b.width]
	kernel.GatherRows(lefts[b.width:], h.slopes[place*binCount*b.width:], b.width, cutAfter[1:count])
	kernel.ScatterRows(lefts, lefts, b.width, numbers[1:count])

	best, fits := split{feature: h.features[place]}, b.cuts.fits(lefts, h.total)
	for i := 1; i < count-1; i++ {
		if gain := fits[i] - fits[0]; gain > best.gain {
			best.bin, best.gain = uint8(cutAfter[i]), gain
		}
	}
	return best
}
