package spatial

import (
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/numbers"
)

// region is a range of whole samples, prepared for counting their relations under many shuffles.
// Its sites count from the start of the range, and the label of an unlabelled one is the number of classes.
type region struct {
	classes int
	actual  []uint16
	// labelled lists the labelled sites, and pools holds each sample's labels in the same order.
	labelled []int32
	pools    [][]uint16
	// edges holds the two ends of the pairs that touch and of the pairs that are near, each once.
	edges [2][2]kernel.Indices
	// groups holds the labelled sites that have three neighbours or more. InOrder counts up to the size of any.
	groups  []group
	inOrder kernel.Indices
}

// group is some sites that have the same number of neighbours, so that the processor can predict the loops over those.
// They lie in one block of sites, whose labels stay in its cache.
type group struct {
	sites, neighbours kernel.Indices
	degree            int
}

const blockSize = 2048

func (n *Neighbours) region(labels []uint16, from, to int) *region {
	r := &region{classes: len(n.table.Classes), actual: labels[from:to], labelled: make([]int32, 0, to-from)}
	for start, end := range eachSample(n.sites[from:to]) {
		pool := make([]uint16, 0, end-start)
		for i := start; i < end; i++ {
			if int(r.actual[i]) < r.classes {
				r.labelled, pool = append(r.labelled, int32(i)), append(pool, r.actual[i])
			}
		}
		r.pools = append(r.pools, pool)
	}
	bounds := n.bounds[2*from : 2*to+1]
	r.listEdges(bounds, n.others, int32(from))
	r.listGroups(bounds, n.others, int32(from))
	return r
}

// listEdges takes the bounds of the region's sites, and the number of its first among the others.
func (r *region) listEdges(bounds []int, others []int32, first int32) {
	for ring := range r.edges {
		ends := 0
		for i := ring; i+1 < len(bounds); i += 2 {
			ends += bounds[i+1] - bounds[i]
		}
		// Every end is written, and half are overwritten, which spares a branch that cannot be predicted.
		lower, upper, count := make([]int32, ends/2+1), make([]int32, ends/2+1), 0
		for i := range r.actual {
			for _, j := range others[bounds[2*i+ring]:bounds[2*i+ring+1]] {
				lower[count], upper[count] = int32(i), j-first
				if j-first > int32(i) {
					count++
				}
			}
		}
		r.edges[ring] = [2]kernel.Indices{kernel.NewIndices(lower[:count]), kernel.NewIndices(upper[:count])}
	}
}

func (r *region) listGroups(bounds []int, others []int32, first int32) {
	r.inOrder = kernel.NewIndices(numbers.Span[int32](0, min(blockSize, len(r.actual))))
	for block := range slices.Chunk(r.labelled, blockSize) {
		degrees := make([]int32, len(block))
		for i, site := range block {
			degrees[i] = int32(bounds[2*int(site)+2] - bounds[2*int(site)])
		}
		for degree, members := range numbers.Groups(degrees, int(slices.Max(degrees))+1) {
			if degree < minAround || len(members) == 0 {
				continue
			}
			sites, neighbours := numbers.Pick(block, members), make([]int32, 0, degree*len(members))
			for _, site := range sites {
				for _, j := range others[bounds[2*int(site)]:][:degree] {
					neighbours = append(neighbours, j-first)
				}
			}
			r.groups = append(r.groups, group{kernel.NewIndices(sites), kernel.NewIndices(neighbours), degree})
		}
	}
}

// contacts returns the join counts for a predicate other than Among.
func (r *region) contacts(p Predicate) *Contacts {
	counter := newJoinCounter(r.actual, r.classes)
	for ring, edges := range r.edges {
		lower, upper := edges[0].Rows(), edges[1].Rows()
		for i := 0; i < len(lower) && (p == Avoids || p == Predicate(ring)); i++ {
			counter.add(lower[i], upper[i])
		}
	}
	return counter.contacts(0)
}
