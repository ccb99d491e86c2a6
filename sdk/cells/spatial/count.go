package spatial

import (
	"math/bits"
	"math/rand/v2"

	"github.com/escell/escell/internal/engine/kernel"
)

const (
	// lanes is the number of shuffles that are counted together.
	lanes = kernel.Lanes
	// A table of pairs serves half of the lanes.
	half = lanes / 2
	// smallTable is the size up to which the places in a table fit in 16 bits.
	smallTable = 1 << 16
)

// counter counts a region's relations under several shuffles at once, each in a lane of its own.
type counter struct {
	*region
	labels []kernel.Labels
	// tables holds one for each predicate but Avoids, and each half of the lanes. It counts pairs of cells by the label
	// of the first, that of the second, and the lane. The unlabelled have a label too.
	tables    []uint32
	tableSize int
	// These are scratch space.
	shuffled   [4][]uint16
	majorities []kernel.Labels
	places     [128]kernel.Labels
	counts     []int
}

func (r *region) newCounter() *counter {
	c := &counter{region: r, labels: make([]kernel.Labels, len(r.actual)), tableSize: (r.classes + 1) * (r.classes + 1) * half}
	c.tables = make([]uint32, 2*int(Avoids)*c.tableSize, 2*int(Avoids)*c.tableSize+len(window{}))
	c.majorities, c.counts = make([]kernel.Labels, min(blockSize, len(r.actual))), make([]int, 4*r.classes*r.classes)
	for i, label := range r.actual {
		for lane := range lanes {
			c.labels[i][lane] = label
		}
	}
	return c
}

// observed returns the counts under the actual labels.
func (r *region) observed() []int {
	c := r.newCounter()
	c.count()
	return c.countsOf(0)
}

// shuffle gives the lanes the shuffles from first on, and counts them.
func (c *counter) shuffle(seed uint64, first int) {
	for lane := 0; lane < lanes; lane += len(c.shuffled) {
		for i := range c.shuffled {
			random, shuffled := rand.NewPCG(seed, uint64(first+lane+i)), c.shuffled[i][:0]
			for _, pool := range c.pools {
				shuffled = append(shuffled, pool...)
				permute(shuffled[len(shuffled)-len(pool):], random.Uint64())
			}
			c.shuffled[i] = shuffled
		}
		spread(c.labels, lane, c.labelled, &c.shuffled)
	}
	c.count()
}

// spread sets four lanes of the labels of some sites.
func spread(labels []kernel.Labels, lane int, sites []int32, from *[4][]uint16) {
	a, b, c, d := from[0][:len(sites)], from[1][:len(sites)], from[2][:len(sites)], from[3][:len(sites)]
	for i, site := range sites {
		to := (*[4]uint16)(labels[site][lane&(lanes-4):])
		to[0], to[1], to[2], to[3] = a[i], b[i], c[i], d[i]
	}
}

// permute is Fisher and Yates's shuffle. Its random numbers are those of wyrand from the given state, which are much
// cheaper than PCG's, and each gives two places.
func permute(labels []uint16, state uint64) {
	for n := len(labels); n > 1; n -= 2 {
		state += 0xa0761d6478bd642f
		high, low := bits.Mul64(state, state^0xe7037ed1a0b428db)
		i, rest := bits.Mul64(high^low, uint64(n))
		j, _ := bits.Mul64(rest, uint64(n-1))
		labels[i], labels[n-1] = labels[n-1], labels[i]
		labels[j], labels[n-2] = labels[n-2], labels[j]
	}
}

func (c *counter) table(p Predicate, lane int) []uint32 {
	return c.tables[(2*int(p)+lane/half)*c.tableSize:][:c.tableSize]
}

func (c *counter) count() {
	clear(c.tables)
	for ring, edges := range c.edges {
		c.tally(Predicate(ring), edges[0], edges[1], c.labels)
	}
	for _, g := range c.groups {
		kernel.Majorities(c.majorities[:len(g.sites.Rows())], c.labels, g.neighbours, g.degree, uint16(c.classes))
		c.tally(Among, g.sites, c.inOrder, c.majorities)
	}
}

// tally counts pairs of a site and a row of other labels.
func (c *counter) tally(p Predicate, sites, rows kernel.Indices, others []kernel.Labels) {
	low, high, stride := c.table(p, 0), c.table(p, half), c.classes+1
	if c.tableSize > smallTable {
		for n, site := range sites.Rows() {
			a, b := &c.labels[site], &others[rows.Rows()[n]]
			for lane := range half {
				low[(int(a[lane])*stride+int(b[lane]))*half+lane]++
				high[(int(a[half+lane])*stride+int(b[half+lane]))*half+lane]++
			}
		}
		return
	}
	for first, count := 0, len(sites.Rows()); first < count; first += len(c.places) {
		places := c.places[:min(len(c.places), count-first)]
		kernel.PairCodes(places, c.labels, others, sites.From(first), rows.From(first), uint16(stride*half), half)
		increment((*window)(low[:len(window{})]), (*window)(high[:len(window{})]), places)
	}
}

// window is a small table and what follows it. No place lies outside it, so it needs no bounds checks.
type window [smallTable + half]uint32

func increment(low, high *window, places []kernel.Labels) {
	add := func(table *window, p *[half]uint16) {
		table[p[0]]++
		table[int(p[1])+1]++
		table[int(p[2])+2]++
		table[int(p[3])+3]++
		table[int(p[4])+4]++
		table[int(p[5])+5]++
		table[int(p[6])+6]++
		table[int(p[7])+7]++
	}
	for i := range places {
		add(low, (*[half]uint16)(places[i][:half]))
	}
	for i := range places {
		add(high, (*[half]uint16)(places[i][half:]))
	}
}

// countsOf returns the count of each relation in a lane, by predicate, subject and object. The next call overwrites them.
func (c *counter) countsOf(lane int) []int {
	classes := c.classes
	avoids := c.counts[int(Avoids)*classes*classes:]
	clear(avoids)
	for p := range Avoids {
		table, counts := c.table(p, lane)[lane%half:], c.counts[int(p)*classes*classes:]
		for a := range classes {
			for b := range classes {
				count := int(table[(a*(classes+1)+b)*half])
				if p != Among {
					if a != b {
						count += int(table[(b*(classes+1)+a)*half])
					}
					avoids[a*classes+b] += count
				}
				counts[a*classes+b] = count
			}
		}
	}
	return c.counts
}
