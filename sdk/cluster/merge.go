package cluster

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/numbers"
)

// MergeSmall returns a partition in which every centre is the weighted mean of at least minSize rows, and no row
// counts towards two. The rows of smaller clusters go to the nearest centre that stays, so there may be fewer
// centres, and there are none if the rows are too few. Nil weights are all 1.
func (p Partition) MergeSmall(rows Matrix, weights []float32, minSize int) Partition {
	if rows.Len() < minSize {
		return Partition{Centres: NewMatrix(0, rows.Width)}
	}
	p.Owners, p.Distances, p.Sizes = slices.Clone(p.Owners), slices.Clone(p.Distances), slices.Clone(p.Sizes)
	// The smallest go first, as their rows may bring others up to size.
	for squares := rows.squares(); slices.Min(p.Sizes) < minSize; {
		smallest, dropped := slices.Min(p.Sizes), 0
		var kept []int32
		for centre, size := range p.Sizes {
			if size > smallest || size > 0 && 2*(dropped+1) > len(p.Sizes) {
				kept = append(kept, int32(centre))
			} else {
				dropped++
			}
		}
		p.Centres, p.Sizes = p.Centres.Pick(kept), p.Sizes[:len(kept)]
		p.assign(rows, squares)
	}
	p.Centres = p.Centres.Pick(numbers.Span[int32](0, len(p.Sizes)))
	p.recentre(rows.times(weights), weights)
	return p
}

// Repeat returns k centres: the partition's own, and then those of its largest clusters again, each moved a little
// in a random direction so that the copies share the cluster's rows. The partition must have a centre.
func (p Partition) Repeat(k int, random *rand.Rand) Matrix {
	const step = 0.1 // of the spread
	chosen, copies := numbers.Span[int32](0, len(p.Sizes)), slices.Repeat([]int{1}, len(p.Sizes))
	for len(chosen) < k {
		largest := 0
		for centre, size := range p.Sizes {
			if size*copies[largest] > p.Sizes[largest]*copies[centre] {
				largest = centre
			}
		}
		chosen = append(chosen, int32(largest))
		copies[largest]++
	}
	centres := p.Centres.Pick(chosen)
	for i := len(p.Centres.Values); i < len(centres.Values); i++ {
		centres.Values[i] += float32(step * math.Sqrt(float64(p.Spread)) * random.NormFloat64())
	}
	return centres
}
