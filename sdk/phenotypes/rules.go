package phenotypes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
)

// Rule is a few thresholds on raw values that together pick out a symbol's cells.
type Rule struct {
	Gates []Gate `json:"gates"`
	// Precision is the share of the held-out cells inside the gates that have the symbol, and Recall the share of
	// those with the symbol, Cells in all, that are inside. Each is nil where it has no cell to count.
	Precision *float64 `json:"precision,omitempty"`
	Recall    *float64 `json:"recall,omitempty"`
	Cells     int      `json:"cells"`
}

// Gate keeps the cells whose value is above a threshold, or else at most that. A missing value fails either way.
type Gate struct {
	Feature   string  `json:"feature"`
	Above     bool    `json:"above"`
	Threshold float32 `json:"threshold"`
}

// String writes the rule as in "CD3 > 1.2 and CD8 <= 0.4". A nil rule is empty.
func (r *Rule) String() string {
	if r == nil {
		return ""
	}
	parts := make([]string, len(r.Gates))
	for i, gate := range r.Gates {
		sign := "<="
		if gate.Above {
			sign = ">"
		}
		parts[i] = fmt.Sprintf("%s %s %v", gate.Feature, sign, gate.Threshold)
	}
	return strings.Join(parts, " and ")
}

// Rules fits a rule to each symbol, and measures it on held-out rows and their symbols. A symbol has none if fewer
// than [cells.MinDescribed] cells were given it, or no threshold helps.
func (c *Strata) Rules(heldOut []int32, symbols []int64) []*Rule {
	const maxRules = 512
	rules, shared, commonest := make([]*Rule, len(c.counts)), c.newSearch(), numbers.Top(c.counts, maxRules)
	cores.Each(c.Threads, len(commonest), func(i int) {
		symbol, search := commonest[i], *shared
		if c.counts[symbol] < cells.MinDescribed {
			return
		}
		cuts := search.fit(c.starts[symbol], c.starts[symbol+1])
		if len(cuts) == 0 {
			return
		}
		rule, columns := new(Rule), make([]int, len(cuts))
		for i, cut := range cuts {
			columns[i] = search.features[cut.feature]
			rule.Gates = append(rule.Gates, Gate{c.table.Features[columns[i]], cut.above, search.edges[cut.feature][cut.bin]})
		}
		rule.measure(c.table, columns, heldOut, symbols, int64(symbol))
		rules[symbol] = rule
	})
	return rules
}

func (r *Rule) measure(table *cells.Table, columns []int, rows []int32, symbols []int64, symbol int64) {
	var inside, both int
	for i, row := range rows {
		values, passes := table.Row(int(row)), true
		for g := 0; g < len(columns) && passes; g++ {
			x := values[columns[g]]
			passes = !missing(x) && (x > r.Gates[g].Threshold) == r.Gates[g].Above
		}
		if passes {
			inside++
		}
		if symbols[i] == symbol {
			if r.Cells++; passes {
				both++
			}
		}
	}
	if inside > 0 {
		r.Precision = new(rounded(float64(both) / float64(inside)))
	}
	if r.Cells > 0 {
		r.Recall = new(rounded(float64(both) / float64(r.Cells)))
	}
}

// A search knows each cell's value only by its bin. One more bin holds the missing values.
const bins = 63

// search finds rules on the strata's cells.
type search struct {
	features []int
	edges    [][]float32 // a value in bin b is above edge b-1 and at most edge b
	binned   [][]uint8   // by feature and cell
	weights  []float32
	whole    []histogram // of all the cells
	inside   []int32
}

type histogram [bins + 1]float32

// cut keeps the bins up to bin, or those above it.
type cut struct {
	feature, bin int
	above        bool
}

func (c cut) keeps(bin uint8) bool { return bin < bins && (int(bin) > c.bin) == c.above }

func (c *Strata) newSearch() *search {
	const cellsForEdges = 1000
	s := &search{features: c.telling(false), weights: c.weights}
	s.edges, s.binned, s.whole = make([][]float32, len(s.features)), make([][]uint8, len(s.features)), make([]histogram, len(s.features))
	cores.Each(c.Threads, len(s.features), func(place int) {
		f := s.features[place]
		values := sortedColumn(c.table, cells.Thin(c.Rows, cellsForEdges), f)
		edges := slices.Clone(cells.Thin(values, bins-1))
		for i, edge := range edges {
			// What is measured is the threshold as it is printed, with three digits for the feature's spread.
			digits := 3
			for size := max(edge, -edge); size > 3*(values[len(values)-1]-values[0]) && digits < 8; size /= 10 {
				digits++
			}
			if short, err := strconv.ParseFloat(strconv.FormatFloat(float64(edge), 'g', digits, 32), 32); err == nil {
				edges[i] = float32(short)
			}
		}
		slices.Sort(edges)
		edges = slices.Compact(edges)
		binned, whole := make([]uint8, len(c.Rows)), histogram{}
		for i, row := range c.Rows {
			bin := bins
			if x := c.table.Row(int(row))[f]; !missing(x) {
				bin, _ = slices.BinarySearch(edges, x)
			}
			binned[i] = uint8(bin)
			whole[bin] += c.weights[i]
		}
		s.edges[place], s.binned[place], s.whole[place] = edges, binned, whole
	})
	return s
}

// fit returns the cuts for the cells from one place up to another. Each new cut spares the symbol's cells, as later
// ones cannot win them back; then each is chosen again given the rest, and those that add little are dropped.
func (s *search) fit(from, to int) []cut {
	const maxCuts, sparing, minGain = 4, 4, 0.02
	var cuts []cut
	for len(cuts) < maxCuts {
		next, gain := s.best(cuts, from, to, sparing)
		if gain <= 0 {
			break
		}
		cuts = append(cuts, next)
	}
	for i := len(cuts) - 1; i >= 0; i-- {
		others := slices.Delete(slices.Clone(cuts), i, i+1)
		if next, gain := s.best(others, from, to, 1); gain > minGain || len(others) == 0 && gain > 0 {
			cuts[i] = next
		} else {
			cuts = others
		}
	}
	return cuts
}

// best returns the further cut that most raises the F score, in which recall has the given weight, and by how much.
func (s *search) best(cuts []cut, from, to int, recall float32) (best cut, gain float32) {
	s.keep(cuts)
	first, _ := slices.BinarySearch(s.inside, int32(from))
	last, _ := slices.BinarySearch(s.inside, int32(to))
	wanted := float32(to-from) * s.weights[from]
	score := func(hits, kept float32) float32 { return (1 + recall) * hits / (recall*wanted + kept) }
	for f, binned := range s.binned {
		var hits histogram
		for _, i := range s.inside[first:last] {
			hits[binned[i]&bins] += s.weights[i]
		}
		kept := s.whole[f]
		if len(cuts) > 0 {
			kept = histogram{}
			for _, i := range s.inside {
				kept[binned[i]&bins] += s.weights[i]
			}
		}
		var allHits, allKept, lowHits, lowKept float32
		for bin := range bins {
			allHits, allKept = allHits+hits[bin], allKept+kept[bin]
		}
		before := score(allHits+hits[bins], allKept+kept[bins]) + 1e-4
		for bin := range s.edges[f] {
			lowHits, lowKept = lowHits+hits[bin], lowKept+kept[bin]
			if g := score(lowHits, lowKept) - before; g > gain {
				best, gain = cut{f, bin, false}, g
			}
			if g := score(allHits-lowHits, max(allKept-lowKept, 0)) - before; g > gain {
				best, gain = cut{f, bin, true}, g
			}
		}
	}
	return best, gain
}

// keep sets inside to the cells that pass every cut.
func (s *search) keep(cuts []cut) {
	s.inside = slices.Grow(s.inside[:0], len(s.weights))[:len(s.weights)]
	for i := range s.inside {
		s.inside[i] = int32(i)
	}
	for _, cut := range cuts {
		// Half the cells may pass, so a count that needs no branch is several times faster.
		var passes [bins + 1]int
		for bin := range passes {
			if cut.keeps(uint8(bin)) {
				passes[bin] = 1
			}
		}
		n, binned := 0, s.binned[cut.feature]
		for _, i := range s.inside {
			s.inside[n] = i
			n += passes[binned[i]&bins]
		}
		s.inside = s.inside[:n]
	}
}
