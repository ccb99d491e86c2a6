package spatial

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// region is a range of whole samples, prepared for counting their relations under many shuffles.
// Its sites count from the start of the range, and the label of an unlabelled one is the number of classes.
type region struct {
	classes int
	actual  []uint16
	// labelled lists the labelled sites, and pools holds each sample's labels in the same order.
	labelled []int32
	pools    [][]uint16
	// edges holds the pairs that touch and the pairs that are near, each once.
	edges [2][][2]int32
	// around holds each site that has three neighbours or more, followed by those. It is indexed by their number, so
	// that the loops over them have a length that the processor can predict.
	around [][]int32
}

func (n *Neighbours) region(labels []uint16, from, to int) *region {
	r := &region{classes: len(n.table.Classes), actual: labels[from:to]}
	for start, end := range eachSample(n.sites[from:to]) {
		var pool []uint16
		for i := start; i < end; i++ {
			if int(r.actual[i]) < r.classes {
				r.labelled, pool = append(r.labelled, int32(i)), append(pool, r.actual[i])
			}
		}
		r.pools = append(r.pools, pool)
	}
	for i := from; i < to; i++ {
		for ring := range r.edges {
			for _, j := range n.others[n.bounds[2*i+ring]:n.bounds[2*i+ring+1]] {
				if int(j) > i {
					r.edges[ring] = append(r.edges[ring], [2]int32{int32(i - from), j - int32(from)})
				}
			}
		}
		others := n.others[n.bounds[2*i]:n.bounds[2*i+2]]
		if len(others) < minAround {
			continue
		}
		for len(r.around) <= len(others) {
			r.around = append(r.around, nil)
		}
		list := append(r.around[len(others)], int32(i-from))
		for _, j := range others {
			list = append(list, j-int32(from))
		}
		r.around[len(others)] = list
	}
	return r
}

// contacts returns the join counts for a predicate other than Among.
func (r *region) contacts(p Predicate) *Contacts {
	counter := newJoinCounter(r.actual, r.classes)
	for ring, edges := range r.edges {
		for i := 0; i < len(edges) && (p == Avoids || p == Predicate(ring)); i++ {
			counter.add(edges[i][0], edges[i][1])
		}
	}
	return counter.contacts(0)
}

// counter counts a region's relations under several shuffles at once. Each has a lane of some bits in every word of
// packed, which lets one pass find the majorities of all.
type counter struct {
	*region
	width        uint // of a lane, in bits
	packed       []uint64
	labels, pool []uint16
	// table counts pairs by label, label and lane. It has a row and a column for the unlabelled.
	table [][8]int
	// counts holds, for each lane, the count of each relation by predicate, subject and object.
	counts [][]int
}

func (r *region) newCounter() *counter {
	c := &counter{region: r, width: 8, packed: make([]uint64, len(r.actual)), labels: slices.Clone(r.actual), table: make([][8]int, (r.classes+1)*(r.classes+1))}
	for max(r.classes, len(r.around)) >= 1<<(c.width-1) {
		c.width *= 2
	}
	for range 64 / c.width {
		c.counts = append(c.counts, make([]int, 4*r.classes*r.classes))
	}
	return c
}

// observed returns the counts under the actual labels.
func (c *counter) observed() []int {
	return slices.Clone(c.count(1, func(int) { copy(c.labels, c.actual) })[0])
}

// shuffled returns the counts under the shuffles from first on: as many as there are lanes, and none from end on.
func (c *counter) shuffled(seed uint64, first, end int) [][]int {
	return c.count(min(len(c.counts), end-first), func(lane int) {
		random, sites := rand.NewPCG(seed, uint64(first+lane)), c.labelled
		for _, actual := range c.pools {
			pool := append(c.pool[:0], actual...)
			for i := len(pool) - 1; i >= 0; i-- { // Fisher and Yates
				j, _ := bits.Mul64(random.Uint64(), uint64(i+1))
				c.labels[sites[i]], pool[j] = pool[j], pool[i]
			}
			c.pool, sites = pool, sites[len(pool):]
		}
	})
}

func (c *counter) count(lanes int, setLabels func(lane int)) [][]int {
	clear(c.packed)
	for lane, counts := range c.counts[:lanes] {
		setLabels(lane)
		clear(counts)
		shift := uint(lane) * c.width % 64
		for i, label := range c.labels {
			c.packed[i] |= uint64(label) << shift
		}
	}
	c.countPairs(lanes)
	c.countMajorities(lanes)
	return c.counts[:lanes]
}

func (c *counter) countPairs(lanes int) {
	classes := c.classes
	for ring, edges := range c.edges {
		clear(c.table)
		c.tally(edges)
		for lane, counts := range c.counts[:lanes] {
			for a := range classes {
				for b := range classes {
					pairs := c.table[a*(classes+1)+b][lane]
					if a != b {
						pairs += c.table[b*(classes+1)+a][lane]
					}
					counts[(ring*classes+a)*classes+b] = pairs
					counts[(int(Avoids)*classes+a)*classes+b] += pairs
				}
			}
		}
	}
}

// tally adds some edges to the table, in every lane.
func (c *counter) tally(edges [][2]int32) {
	packed, table, stride := c.packed, c.table, uint64(c.classes+1)
	if c.width > 8 {
		for lane := range c.counts {
			shift, full := uint(lane)*c.width, uint64(1)<<c.width-1
			for _, edge := range edges {
				table[packed[edge[0]]>>shift&full*stride+packed[edge[1]]>>shift&full][lane]++
			}
		}
		return
	}
	const alternate = 0x00ff00ff00ff00ff // One product gives the places of four lanes.
	for _, edge := range edges {
		a, b := packed[edge[0]], packed[edge[1]]
		even, odd := a&alternate*stride+b&alternate, a>>8&alternate*stride+b>>8&alternate
		table[uint16(even)][0]++
		table[uint16(odd)][1]++
		table[uint16(even>>16)][2]++
		table[uint16(odd>>16)][3]++
		table[uint16(even>>32)][4]++
		table[uint16(odd>>32)][5]++
		table[even>>48][6]++
		table[odd>>48][7]++
	}
}

// countMajorities is [majority] in every lane at once. The top bit of each lane is free to take a carry.
func (c *counter) countMajorities(lanes int) {
	top, full := (c.width-1)%64, uint64(1)<<c.width-1
	ones := ^uint64(0) / full
	highs, packed := ones<<top, c.packed
	lows, used := highs-ones, highs>>(64-uint(lanes)*c.width)
	for degree, list := range c.around {
		for ; len(list) > 0; list = list[degree+1:] {
			others := list[1 : degree+1]
			var leader, lead, against uint64
			for _, j := range others {
				empty := ^(lead + lows) & highs
				leader ^= (leader ^ packed[j]) & (empty - empty>>top)
				lead += ones - (((leader^packed[j])+lows)&highs)>>top<<1
			}
			for _, j := range others {
				against += ((leader ^ packed[j]) + lows) & highs >> top
			}
			// A leader wins if no more than (degree-1)/2 are against it.
			for won := ^(against + lows - ones*uint64((degree-1)/2)) & used; won != 0; won &= won - 1 {
				shift := uint(bits.TrailingZeros64(won)) - top
				if subject, object := int(packed[list[0]]>>shift&full), int(leader>>shift&full); max(subject, object) < c.classes {
					c.counts[shift>>bits.TrailingZeros(c.width)][(int(Among)*c.classes+subject)*c.classes+object]++
				}
			}
		}
	}
}
