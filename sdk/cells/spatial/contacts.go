package spatial

import (
	"fmt"
	"math"
	"sync"
)

// Contacts holds the number of pairs of cells that touch in one sample, for each two labels. These are join counts,
// whose mean and variance over all shuffles of the labels are known exactly (Cliff and Ord, 1981).
type Contacts struct {
	// Touch is the touching distance. It is 0 if the cells have too few positions to tell.
	Touch float64

	sizes  []int // the cells of each label
	counts []int // by [triangle]
	// cells counts the labelled cells, edges their pairs that touch, and wedges the pairs of those that share a cell.
	cells, edges, wedges float64
}

// grids keeps the memory of one sample's search for the next.
var grids = sync.Pool{New: func() any { return new(grid) }}

// CountContacts counts the contacts of one sample. Labels holds a number below classes for each cell, or a negative
// one for a cell that is left out. A touching distance of 0 is chosen as in [Link], from this sample alone.
func CountContacts(x, y []float32, labels []int32, classes int, touch float64) (*Contacts, error) {
	switch {
	case len(x) != len(y) || len(x) != len(labels):
		return nil, fmt.Errorf("there are %d x, %d y and %d labels; give one of each for every cell", len(x), len(y), len(labels))
	case classes < 0 || classes > maxLabels:
		return nil, fmt.Errorf("the cells have %d labels, and the limit is %d", classes, maxLabels)
	}
	g := grids.Get().(*grid)
	defer grids.Put(g)
	g.load(x, y, nil)
	touch, err := g.touching(touch)
	if err != nil || touch == 0 {
		return new(Contacts), err
	}
	if err := g.cut(touch * (1 + slack)); err != nil {
		return nil, err
	}
	placed := make([]uint16, len(g.sites))
	for i, s := range g.sites {
		placed[i] = uint16(min(uint32(labels[s.row]), uint32(classes)))
	}
	c := newJoinCounter(placed, classes)
	g.pairs(touch*touch*(1+slack), func(pairs []pair) {
		for _, p := range pairs {
			c.add(p.first, p.second)
		}
	})
	return c.contacts(touch), nil
}

// joinCounter makes Contacts from pairs of sites. The label of an unlabelled site is the number of classes.
type joinCounter struct {
	labels  []uint16
	classes int
	counts  []int
	degrees []int32
}

func newJoinCounter(labels []uint16, classes int) *joinCounter {
	return &joinCounter{labels, classes, make([]int, triangle(0, classes)), make([]int32, len(labels))}
}

// triangle gives each unordered pair of labels a place that does not depend on the number of labels.
func triangle(a, b int) int { return max(a, b)*(max(a, b)+1)/2 + min(a, b) }

func (j *joinCounter) add(first, second int32) {
	if at := triangle(int(j.labels[first]), int(j.labels[second])); at < len(j.counts) {
		j.counts[at]++
		j.degrees[first]++
		j.degrees[second]++
	}
}

func (j *joinCounter) contacts(touch float64) *Contacts {
	sizes := make([]int, j.classes+1)
	var ends, wedges int
	for i, degree := range j.degrees {
		sizes[j.labels[i]]++
		ends, wedges = ends+int(degree), wedges+int(degree)*int(degree-1)/2
	}
	return &Contacts{touch, sizes[:j.classes], j.counts, float64(len(j.labels) - sizes[j.classes]), float64(ends / 2), float64(wedges)}
}

// Count returns the number of pairs that touch.
func (c *Contacts) Count(a, b int) int {
	if !c.has(a, b) {
		return 0
	}
	return c.counts[triangle(a, b)]
}

// has reports whether the sample has cells of both labels.
func (c *Contacts) has(a, b int) bool {
	return min(a, b) >= 0 && max(a, b) < len(c.sizes) && c.sizes[a] > 0 && c.sizes[b] > 0
}

// Expected returns the mean of the count over all shuffles of the labels.
func (c *Contacts) Expected(a, b int) float64 {
	switch {
	case !c.has(a, b):
		return 0
	case a == b:
		return c.edges * c.chance(a, 2, b, 0)
	}
	return 2 * c.edges * c.chance(a, 1, b, 1)
}

// Z returns the count's distance from Expected in standard deviations over all shuffles, or NaN if it cannot vary.
func (c *Contacts) Z(a, b int) float64 {
	if !c.has(a, b) {
		return math.NaN()
	}
	// These are the chances that two edges both count, if they share a cell and if they do not.
	sharing, apart := c.chance(a, 1, b, 2)+c.chance(a, 2, b, 1), 4*c.chance(a, 2, b, 2)
	if a == b {
		sharing, apart = c.chance(a, 3, b, 0), c.chance(a, 4, b, 0)
	}
	mean := c.Expected(a, b)
	variance := mean + 2*c.wedges*sharing + (c.edges*(c.edges-1)-2*c.wedges)*apart - mean*mean
	if variance <= 1e-14*mean*mean {
		return math.NaN()
	}
	return (float64(c.Count(a, b)) - mean) / math.Sqrt(variance)
}

// chance returns the probability that a shuffle gives i chosen cells the label a, and j others the label b.
func (c *Contacts) chance(a, i, b, j int) float64 {
	if c.sizes[a] < i || c.sizes[b] < j {
		return 0
	}
	p := 1.0
	for k := range i {
		p *= float64(c.sizes[a]-k) / (c.cells - float64(k))
	}
	for k := range j {
		p *= float64(c.sizes[b]-k) / (c.cells - float64(i+k))
	}
	return p
}
