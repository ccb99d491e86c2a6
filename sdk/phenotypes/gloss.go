package phenotypes

import (
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
)

// Gloss describes a symbol's cells by their markers.
type Gloss struct {
	// Text is in the field's terms, such as "CD3+ CD8hi FoxP3-".
	Text string
	// Name holds only the strongest positive markers, such as "CD3+ CD8+", or is "Negative". Symbols that share it
	// are variants of one kind of cell.
	Name string
}

// The shares of a symbol's cells that decide a marker's level.
const (
	mostlyPositive = 0.6
	partlyPositive = 0.3
	mostlyBright   = 0.8
)

// level is how much of a marker a symbol's cells have.
type level struct {
	// positive and bright are shares of the cells, and mean is in standard deviations from that of all cells.
	positive, bright, mean float32
}

func (l level) String() string {
	switch {
	case l.bright >= mostlyBright:
		return "hi"
	case l.positive >= mostlyPositive:
		return "+"
	case l.positive >= partlyPositive:
		return "lo"
	}
	return "-"
}

// Glosses returns a gloss for each symbol. It is empty for one that fewer than [cells.MinDescribed] cells were given.
func (c *Strata) Glosses() []Gloss {
	markers := c.markers()
	levels := make([][]level, len(c.counts))
	var used []int
	for symbol := range levels {
		if c.counts[symbol] >= cells.MinDescribed {
			used, levels[symbol] = append(used, symbol), c.levels(symbol, markers)
		}
	}
	const maxRivals = 256
	rivals := slices.Clone(used)
	slices.SortStableFunc(rivals, func(a, b int) int { return c.counts[b] - c.counts[a] })
	rivals = rivals[:min(len(rivals), maxRivals)]

	glosses := make([]Gloss, len(levels))
	for _, symbol := range used {
		// A marker that is there counts by its brightness. One that is absent counts if like symbols have it.
		present, absent := make([]float32, len(markers)), make([]float32, len(markers))
		for _, rival := range rivals {
			var unlike float32
			for m, own := range levels[symbol] {
				unlike += max(own.positive-levels[rival][m].positive, 0)
			}
			weight := float32(math.Exp(-3*float64(unlike)) * math.Sqrt(float64(c.counts[rival])))
			for m := range markers {
				absent[m] += weight * max(levels[rival][m].positive-partlyPositive, 0)
			}
		}
		for m, own := range levels[symbol] {
			if own.positive >= partlyPositive {
				present[m], absent[m] = own.positive*(1+max(own.mean, 0)), 0
			}
			absent[m] *= 1 - own.positive/partlyPositive
		}
		glosses[symbol] = newGloss(markers, levels[symbol], present, absent)
	}
	return glosses
}

// measureMarkers returns the table's markers, without shapes, DNA stains and those that show one population, if it has others.
func (c *Strata) measureMarkers() []marker {
	const most = 256
	names, columns := columnsOf(c.table.Features)
	specific := slices.ContainsFunc(names, func(name string) bool { return !unspecific().MatchString(name) })
	strengths := make([]float32, len(names))
	for m := range names {
		for _, f := range columns[m] {
			strengths[m] = max(strengths[m], c.strengths[f])
		}
	}
	chosen := slices.DeleteFunc(numbers.Top(strengths, most), func(m int) bool { return specific && unspecific().MatchString(names[m]) })
	found, single := make([]marker, len(chosen)), make([]bool, len(chosen))
	cores.Each(c.Threads, len(chosen), func(i int) {
		found[i] = measure(c.table, c.typical, names[chosen[i]], columns[chosen[i]])
		single[i] = onePopulation(sortedColumn(c.table, c.typical, found[i].column))
	})
	var markers []marker
	for i, m := range found {
		if !single[i] {
			markers = append(markers, m)
		}
	}
	if markers == nil {
		return found
	}
	return markers
}

func (c *Strata) levels(symbol int, markers []marker) []level {
	levels, known := make([]level, len(markers)), make([]float32, len(markers))
	for _, row := range c.rowsOf(symbol) {
		values := c.table.Row(int(row))
		for m, marker := range markers {
			x := values[marker.column]
			if missing(x) {
				continue
			}
			if known[m]++; x > marker.positive {
				levels[m].positive++
			}
			if x > marker.bright {
				levels[m].bright++
			}
		}
	}
	for m, n := range known {
		levels[m] = level{levels[m].positive / max(n, 1), levels[m].bright / max(n, 1), c.means.Row(symbol)[markers[m].column]}
	}
	return levels
}

// newGloss writes the markers that are present, the strongest first, and then the most telling of those that are not.
func newGloss(markers []marker, levels []level, present, absent []float32) Gloss {
	const maxPresent, maxInName, minAbsent, minInAll, standsOut = 4, 3, 2, 4, 0.6
	var terms []string
	var named []int
	for _, m := range numbers.Ranked(present)[:min(maxPresent, len(markers))] {
		if present[m] > 0 {
			terms = append(terms, markers[m].name+levels[m].String())
		}
		// A marker that most cells have, such as CD45 in blood, would make every name longer and none clearer.
		if levels[m].positive >= mostlyPositive && levels[m].mean >= standsOut && len(named) < maxInName {
			named = append(named, m)
		}
	}
	gloss := Gloss{Name: "Negative"}
	if len(terms) > 0 {
		gloss.Name = terms[0]
	}
	if slices.Sort(named); named != nil {
		parts := make([]string, len(named))
		for i, m := range named {
			parts[i] = markers[m].name + "+"
		}
		gloss.Name = strings.Join(parts, " ")
	}
	room := max(len(terms)+minAbsent, minInAll)
	for _, m := range numbers.Ranked(absent) {
		if present[m] == 0 && len(terms) < room {
			terms = append(terms, markers[m].name+"-")
		}
	}
	gloss.Text = strings.Join(terms, " ")
	return gloss
}
