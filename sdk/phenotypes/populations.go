package phenotypes

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
)

// Family is the symbols that share a phenotype.
type Family struct {
	Name    string
	Symbols []int64
	// Class is the table's class of that name, or -1. Cells with another label are left out of the family: they
	// would be found as a population of their own.
	Class int32
}

// Population is some of a family's symbols, whose cells a gap parts from the family's other cells.
type Population struct {
	Family  string  `json:"family"`
	Symbols []int64 `json:"symbols"`
	// Share is that of the family's cells. [Findings.Count] takes it over the whole table, and sets Presence.
	Share float64 `json:"share"`
	// Gap is how far the cells thin out in the valley that last set it apart: up to 1, where it is empty.
	Gap float64 `json:"gap"`
	// Shelf says that there is no valley, but a fall in density that levels off where the smaller part begins.
	Shelf bool `json:"shelf,omitempty"`
	// Markers are those that differ most from the rest of the family.
	Markers []markerContrast `json:"markers"`
	// Recurs counts the Replays, fresh clusterings of other shares of the family's cells, that also gave it clusters of its own.
	Recurs  int `json:"recurs"`
	Replays int `json:"replays"`
	Presence

	members, others []int // places in the strata
}

// markerContrast is how a marker differs between two groups of cells.
type markerContrast struct {
	Marker string `json:"marker"`
	// Shift is the difference of the means after arcsinh, in standard deviations within the groups.
	Shift float64 `json:"shift"`
}

// Populations returns the distinct populations of a family, the largest first, or nil if it is one cloud.
// Of a family of more than 64 symbols, only the commonest are looked at.
func (c *Strata) Populations(family Family) []Population {
	const maxSymbols = 64
	var symbols []int64
	members := map[int64][]int{}
	for _, symbol := range family.Symbols {
		for i := c.starts[symbol]; i < c.starts[symbol+1]; i++ {
			if labels := c.table.Labels; family.Class < 0 || labels[c.Rows[i]] < 0 || labels[c.Rows[i]] == family.Class {
				members[symbol] = append(members[symbol], i)
			}
		}
		if members[symbol] != nil {
			symbols = append(symbols, symbol)
		}
	}
	slices.SortStableFunc(symbols, func(a, b int64) int { return c.counts[b] - c.counts[a] })
	symbols = symbols[:min(len(symbols), maxSymbols)]
	found := c.divide(symbols, members, gap{})
	if len(found) < 2 {
		return nil
	}
	for i := range found {
		p := &found[i]
		for _, symbol := range symbols {
			if slices.Contains(p.Symbols, symbol) {
				p.members = append(p.members, members[symbol]...)
			} else {
				p.others = append(p.others, members[symbol]...)
			}
		}
		slices.Sort(p.Symbols)
		p.Family, p.Share = family.Name, rounded(c.mass(p.members)/(c.mass(p.members)+c.mass(p.others)))
		p.Markers = c.contrasts(p.members, p.others)
	}
	slices.SortStableFunc(found, func(a, b Population) int { return int(math.Round(1000 * (b.Share - a.Share))) })
	return found
}

// divide splits some symbols at their clearest gap, and then each side again.
func (c *Strata) divide(symbols []int64, members map[int64][]int, last gap) []Population {
	whole := []Population{{Symbols: symbols, Gap: rounded(last.depth), Shelf: last.shelf}}
	if len(symbols) < 2 {
		return whole
	}
	const maxCells = 6000
	var places []int32
	all := cloud{masses: make([]float32, len(symbols)), sizes: make([]int, len(symbols))}
	for part, symbol := range symbols {
		few := cells.Thin(members[symbol], maxCells/len(symbols))
		for _, i := range few {
			weight := c.weights[i] * float32(len(members[symbol])) / float32(len(few))
			places, all.weights, all.parts = append(places, int32(i)), append(all.weights, weight), append(all.parts, part)
			all.masses[part] += weight
		}
		all.sizes[part] = len(few)
	}
	all.cells = columns(c.scaled.Pick(places), c.levelled)
	side, found := all.split()
	if side == nil {
		return whole
	}
	var in, out []int64
	for part, symbol := range symbols {
		if side[part] {
			in = append(in, symbol)
		} else {
			out = append(out, symbol)
		}
	}
	if found.shelf && !c.gateParts(in, out) {
		return whole
	}
	return append(c.divide(in, members, found), c.divide(out, members, found)...)
}

// gateParts reports whether some marker is positive on far more of one group's cells than of the other's. With no
// valley between them, groups that differ only in their background or their shape are no populations.
func (c *Strata) gateParts(in, out []int64) bool {
	const minDifference = 0.4
	markers := c.markers()
	differences := make([]float32, len(markers))
	for side, symbols := range [][]int64{in, out} {
		total := 0
		for _, symbol := range symbols {
			total += c.counts[symbol]
		}
		for _, symbol := range symbols {
			for m, level := range c.levels(int(symbol), markers) {
				differences[m] += float32(1-2*side) * level.positive * float32(c.counts[symbol]) / float32(total)
			}
		}
	}
	return slices.ContainsFunc(differences, func(d float32) bool { return max(d, -d) >= minDifference })
}

func (c *Strata) mass(places []int) (sum float64) {
	for _, i := range places {
		sum += float64(c.weights[i])
	}
	return sum
}

// contrasts returns the markers that differ most between two groups, each by its most telling column.
func (c *Strata) contrasts(members, others []int) []markerContrast {
	const most, least = 4, 1.0
	width := c.scaled.Width
	means, variances := cluster.NewMatrix(2, width), make([]float32, width)
	for side, places := range [][]int{members, others} {
		mass, mean := float32(c.mass(places)), means.Row(side)
		for _, i := range places {
			for f, x := range c.scaled.Row(i) {
				mean[f] += x * c.weights[i] / mass
				variances[f] += x * x * c.weights[i] / mass / 2
			}
		}
	}
	shifts, sizes := make([]float64, width), make([]float32, width)
	for f, squares := range variances {
		a, b := means.Row(0)[f], means.Row(1)[f]
		shifts[f] = float64(a-b) / math.Sqrt(float64(max(squares-(a*a+b*b)/2, 0))+0.01)
		if slices.Contains(c.levelled, f) {
			sizes[f] = float32(math.Abs(shifts[f]))
		}
	}
	var contrasts []markerContrast
	for _, f := range numbers.Ranked(sizes) {
		if len(contrasts) == most || len(contrasts) > 0 && sizes[f] < least {
			break
		}
		if name := Marker(c.table.Features[f]); !slices.ContainsFunc(contrasts, func(c markerContrast) bool { return c.Marker == name }) {
			contrasts = append(contrasts, markerContrast{name, math.Round(10*shifts[f]) / 10})
		}
	}
	return contrasts
}
