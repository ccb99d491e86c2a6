package phenotypes

import "math"

// Recurrent reports whether a population has earned a symbol: it came back in most replays.
func (p Population) Recurrent() bool { return 2*p.Recurs >= p.Replays }

// Merge returns the groups into which the symbols of a family are merged, the largest first. Each of the given populations
// is a group, and any other symbol joins the one whose cells are most like its own. With no population there is one group.
func (c *Strata) Merge(symbols []int64, populations []Population) [][]int64 {
	if len(populations) < 2 {
		return [][]int64{symbols}
	}
	groups, owners := make([][]int64, len(populations)), map[int]int{}
	for i, p := range populations {
		for _, symbol := range p.Symbols {
			owners[int(symbol)] = i
		}
	}
	for _, symbol := range symbols {
		owner, owned := owners[int(symbol)]
		if !owned && c.counts[symbol] > 0 {
			owner = owners[c.Nearest(int(symbol), func(other int) bool { _, owned := owners[other]; return owned })]
		}
		groups[owner] = append(groups[owner], symbol)
	}
	return groups
}

// Nearest returns the symbol whose cells are most like those of another, among those that accept passes, or else that other.
func (c *Strata) Nearest(symbol int, accept func(other int) bool) int {
	nearest, least := symbol, float32(math.MaxFloat32)
	for other := range c.counts {
		var distance float32
		for f, mean := range c.means.Row(symbol) {
			distance += (mean - c.means.Row(other)[f]) * (mean - c.means.Row(other)[f])
		}
		if distance < least && accept(other) {
			nearest, least = other, distance
		}
	}
	return nearest
}
