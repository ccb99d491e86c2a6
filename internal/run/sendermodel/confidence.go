package sendermodel

import (
	"maps"
	"math"
	"slices"

	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/phenotypes"
)

// Calibration turns a sender's scores into the probability that its phenotype is right. The scores
// first get whatever they lack of the classes' shares. The log odds of the chosen phenotype are then scaled
// and shifted as the validation cells suggest. Without classes the probability is the sender's own.
type Calibration struct {
	Slope   float64                     `json:"slope"`
	Classes map[string]classCalibration `json:"classes,omitempty"`
}

type classCalibration struct {
	// Share is the factor by which the class is likelier than its score says.
	Share float64 `json:"share"`
	Shift float64 `json:"shift"`
}

// NewCalibration returns the calibration that only multiplies each class's likelihood by a factor.
func NewCalibration(classes []string, factors []float64) *Calibration {
	c := &Calibration{Slope: 1, Classes: map[string]classCalibration{}}
	for class, factor := range factors {
		c.Classes[classes[class]] = classCalibration{Share: factor}
	}
	return c
}

// Adopt takes the slope and the shifts that were fitted for another training of the same agents.
func (c *Calibration) Adopt(fitted *Calibration) {
	c.Slope = fitted.Slope
	for name, class := range c.Classes {
		class.Shift = fitted.Classes[name].Shift
		c.Classes[name] = class
	}
}

// Confident gives a sender the output "confidence": the probability of the chosen symbol's phenotype.
func (c *Calibration) Confident(sender graph.Function, lexicon []phenotypes.Word) graph.Function {
	odds, shift := c.Odds(sender.Output("scores"), lexicon)
	return sender.With("confidence", graph.Sigmoid(graph.Add(graph.Scale(odds, c.Slope), shift)))
}

// Probabilities returns the probability of each phenotype, and their names. That of the chosen symbol's phenotype is
// its confidence, and the others share the rest by their likelihoods.
func (c *Calibration) Probabilities(scores graph.Value, lexicon []phenotypes.Word) (graph.Value, []string) {
	const never = 1e9
	g := c.group(scores, lexicon)
	odds, shift := g.odds()
	confidence := graph.Column(graph.Sigmoid(graph.Add(graph.Scale(odds, c.Slope), shift)))
	without := func(mask graph.Value) graph.Value {
		return graph.Softmax(graph.Sub(g.logits, graph.Scale(mask, never)))
	}
	return graph.Add(graph.Mul(without(g.others), confidence), graph.Mul(without(g.chosen), graph.Sub(graph.Scalar(1), confidence))), g.names
}

// Odds returns the log odds of the chosen symbol's phenotype, where each is as likely as its best symbol, and that
// phenotype's shift. A symbol that names no phenotype stands alone.
func (c *Calibration) Odds(scores graph.Value, lexicon []phenotypes.Word) (odds, shift graph.Value) {
	return c.group(scores, lexicon).odds()
}

// grouped holds a column for each phenotype. Chosen is 1 in that of a cell's symbol, and others is 1 in the rest.
type grouped struct {
	names                  []string
	logits, chosen, others graph.Value
	shifts                 []float32
}

func (g grouped) odds() (odds, shift graph.Value) {
	const surest = 1e-6
	likely := graph.Softmax(g.logits)
	logOf := func(mask graph.Value) graph.Value {
		return graph.Log(graph.Add(graph.Sum(graph.Mul(likely, mask), -1), graph.Scalar(surest)))
	}
	return graph.Sub(logOf(g.chosen), logOf(g.others)), graph.Sum(graph.Mul(g.chosen, graph.Const(g.shifts)), -1)
}

func (c *Calibration) group(scores graph.Value, lexicon []phenotypes.Word) grouped {
	const rarest = 1e-6
	var groups [][]int
	var names []string
	groupOf, sizes, widest := map[string]int{}, map[string]float64{}, 1
	for symbol, w := range lexicon {
		group, known := groupOf[w.Phenotype]
		if !known || w.Phenotype == "" {
			group, groups, names = len(groups), append(groups, nil), append(names, w.Phenotype)
			groupOf[w.Phenotype] = group
		}
		groups[group] = append(groups[group], symbol)
		widest = max(widest, len(groups[group]))
		sizes[w.Family()]++
	}
	var padded []int
	priors, shifts := make([]float32, len(groups)), make([]float32, len(groups))
	for g, group := range groups {
		padded = append(append(padded, group...), slices.Repeat(group[:1], widest-len(group))...)
		share := rarest
		for _, symbol := range group {
			taught := lexicon[symbol].Family()
			share += c.Classes[taught].Share / sizes[taught]
			shifts[g] += float32(c.Classes[taught].Shift) / float32(len(group))
		}
		priors[g] = float32(math.Log(share))
	}
	if len(padded) != len(lexicon) || !slices.IsSorted(padded) {
		scores = graph.Gather(scores, 1, graph.Indices(padded))
	}
	best := graph.Largest(graph.Split(scores, len(groups), widest), -1)
	others := graph.Cast(graph.Less(best, graph.Column(graph.Largest(best, -1))), graph.Float)
	return grouped{names, graph.Add(best, graph.Const(priors)), graph.Sub(graph.Scalar(1), others), others, shifts}
}

// Outcome is what became of one validation cell. Right is 1 if its symbol named its class, and otherwise 0.
type Outcome struct{ Odds, Right, Weight float64 }

// Fit is a logistic regression on the cells that were given each phenotype, by Newton steps on one number at a time.
// Normal priors hold the slope near 1 and each class's shift near the common one, so that few cells move them little.
func (c *Calibration) Fit(outcomes map[string][]Outcome) {
	const rounds, slopeSpread, commonSpread, classSpread, longestStep = 25, 0.5, 1.0, 1.0, 0.5
	names, common := slices.Sorted(maps.Keys(outcomes)), 0.0
	own, pools := make([]float64, len(names)), make([][]Outcome, len(names))
	for i, name := range names {
		pools[i] = pooled(outcomes[name])
	}
	// step moves one number, which the log odds of the classes from one place up to another hold x times.
	step := func(number *float64, mean, spread float64, from, to int, x func(Outcome) float64) {
		gradient, curvature := (mean-*number)/(spread*spread), 1/(spread*spread)
		for i := from; i < to; i++ {
			for _, o := range pools[i] {
				p := 1 / (1 + math.Exp(-c.Slope*o.Odds-common-own[i]))
				gradient, curvature = gradient+o.Weight*(o.Right-p)*x(o), curvature+o.Weight*p*(1-p)*x(o)*x(o)
			}
		}
		if move := gradient / curvature; !math.IsNaN(move) {
			*number += min(max(move, -longestStep), longestStep)
		}
	}
	one := func(Outcome) float64 { return 1 }
	for range rounds {
		step(&c.Slope, 1, slopeSpread, 0, len(names), func(o Outcome) float64 { return o.Odds })
		c.Slope = max(c.Slope, 0.01)
		step(&common, 0, commonSpread, 0, len(names), one)
		for i := range names {
			step(&own[i], 0, classSpread, i, i+1, one)
		}
	}
	for name, class := range c.Classes {
		if i, seen := slices.BinarySearch(names, name); seen {
			class.Shift = own[i]
		}
		class.Shift += common
		c.Classes[name] = class
	}
}

// pooled replaces the outcomes of nearly equal odds by their weighted mean.
func pooled(outcomes []Outcome) (pools []Outcome) {
	const width = 0.1
	places := map[int]int{}
	for _, o := range outcomes {
		if !(o.Weight > 0) {
			continue
		}
		place, known := places[int(o.Odds/width)]
		if !known {
			place, places[int(o.Odds/width)], pools = len(pools), len(pools), append(pools, Outcome{})
		}
		pool := &pools[place]
		pool.Weight += o.Weight
		pool.Odds, pool.Right = pool.Odds+(o.Odds-pool.Odds)*o.Weight/pool.Weight, pool.Right+(o.Right-pool.Right)*o.Weight/pool.Weight
	}
	return pools
}
