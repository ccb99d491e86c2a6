package anova

import (
	"math"
	"slices"
)

// composition tests the parts of a whole. A part differs if its share does, on the logit scale, and if it moves in the
// same direction against the median part. The second is LinDA's test of centred log ratios (Zhou et al., 2022) with the
// median for the bias, whose variance is added. Its p-value is the larger of the two, which makes an intersection-union test (Berger, 1982).
type composition struct {
	shares, ratios []*variable
	// common lists the parts with enough cells to be the reference.
	common []int
	// These are scratch space.
	bias, column []float64
}

// newComposition takes the counts by part and unit.
func (d Design) newComposition(counts [][]float64) *composition {
	const minCommon, minCommonParts = 5, 3
	c, totals := &composition{bias: make([]float64, d.Groups)}, make([]float64, len(d.Of))
	for part, row := range counts {
		for unit, count := range row {
			totals[unit] += count
		}
		if Median(slices.Clone(row)) >= minCommon {
			c.common = append(c.common, part)
		}
	}
	if len(c.common) < minCommonParts {
		c.common = nil
		for part := range counts {
			c.common = append(c.common, part)
		}
	}
	// Half a cell of the typical unit is added to every share, so that a zero is the same in small and large units.
	prior := 0.5 / max(Median(slices.Clone(totals)), 1)
	logs, centres := make([][]float64, len(counts)), make([]float64, len(totals))
	for part, row := range counts {
		logits := make([]float64, len(row))
		for unit, count := range row {
			share := count / totals[unit]
			logs[part], logits[unit] = append(logs[part], math.Log2(share+prior)), math.Log2((share+prior)/(1-share+prior))
		}
		c.shares = append(c.shares, d.newVariable(logits))
	}
	for _, part := range c.common {
		for unit, x := range logs[part] {
			centres[unit] += x / float64(len(c.common))
		}
	}
	for _, row := range logs {
		for unit := range row {
			row[unit] -= centres[unit]
		}
		c.ratios = append(c.ratios, d.newVariable(row))
	}
	return c
}

// fit fits every part, and takes each group's median part from the ratios' means.
func (c *composition) fit(of []int) {
	for part := range c.shares {
		c.shares[part].fit(of)
		c.ratios[part].fit(of)
	}
	for g := range c.bias {
		c.column = c.column[:0]
		for _, part := range c.common {
			c.column = append(c.column, c.ratios[part].means[g])
		}
		c.bias[g] = Median(c.column)
	}
	// The median is an estimate too. That of K values has π/2K times the variance of one.
	c.column = c.column[:0]
	for _, part := range c.common {
		c.column = append(c.column, c.ratios[part].error)
	}
	biasError := math.Pi / 2 * Median(c.column) / float64(len(c.common))
	for _, ratio := range c.ratios {
		ratio.error += biasError
		for g := range c.bias {
			ratio.means[g] -= c.bias[g]
		}
	}
}

func (c *composition) p(part int, bound float64) float64 {
	share, ratio := c.shares[part], c.ratios[part]
	var agreement float64
	for g, size := range share.sizes {
		agreement += size * share.means[g] * ratio.means[g]
	}
	if agreement <= 0 {
		return 1
	}
	return max(share.p(bound), ratio.p(bound))
}

// Median sorts values, and returns the median of those that are not NaN, or NaN if there are none.
func Median(values []float64) float64 {
	slices.Sort(values)
	for len(values) > 0 && math.IsNaN(values[0]) {
		values = values[1:]
	}
	if len(values) == 0 {
		return math.NaN()
	}
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}
