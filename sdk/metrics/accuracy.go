package metrics

import "math"

// Estimate is a measured share with its 95% interval. With nothing to measure, all three are zero.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// wilson returns Wilson's score interval for a share seen in n independent trials.
func wilson(share, n float64) Estimate { return wilsonAt(share, n, 1.959963984540054) }

// wilsonAt is wilson at z standard errors.
func wilsonAt(share, n, z float64) Estimate {
	if n <= 0 {
		return Estimate{}
	}
	shrink := 1 + z*z/n
	centre := (share + z*z/(2*n)) / shrink
	half := z * math.Sqrt(share*(1-share)/n+z*z/(4*n*n)) / shrink
	return Estimate{share, max(0, min(share, centre-half)), min(1, max(share, centre+half))}
}

// Identification returns the share of rounds in which the receiver found the target.
//
// Rounds that reuse a target are not new evidence, so the interval counts cells and not rounds. It is
// Wilson's, on the smaller of two effective sample sizes: Kish's, which takes each target to succeed or
// fail as a whole, and the one implied by the variance between targets.
func Identification(p *Interaction) Estimate {
	rounds := len(p.Hits)
	targets := partitionBy(rounds, func(round int) int {
		if len(p.Targets) != rounds {
			return round
		}
		return int(p.Targets[round])
	})
	hits, total := make([]int, len(targets.sizes)), 0
	for round, hit := range p.Hits {
		if hit {
			hits[targets.of[round]]++
			total++
		}
	}
	share := ratio(total, rounds)
	var concentration, variance float64
	for target, size := range targets.sizes {
		weight := ratio(size, rounds)
		residual := weight * (ratio(hits[target], size) - share)
		concentration += weight * weight
		variance += residual * residual
	}
	return p.acrossSamples(wilson(share, ratio(1, max(concentration, ratio(variance, share*(1-share))))), (*Interaction).hitsBySample, shareOfHits)
}

// Confusion counts labelled rows by true class (the first index) and named class. Each row has one
// column more than there are classes, for symbols that name none. It is nil without Labels and Named.
func Confusion(p *Interaction) [][]int {
	if len(perRow(p, p.Labels)) == 0 || len(perRow(p, p.Named)) == 0 {
		return nil
	}
	classes := p.classes()
	counts := grid(classes, classes+1)
	for row, class := range p.labelled {
		named := int(p.Named[row])
		if named < 0 || named > classes {
			named = classes
		}
		counts[class][named]++
	}
	return counts
}

// tallies holds, for each class, how many labelled rows have it, how many were named it, and how many both.
type tallies []tally

type tally struct{ labelled, called, right float64 }

// talliesBy counts the labelled rows into the tallies that of returns for each.
func (p *Interaction) talliesBy(of func(row int) tallies) {
	if len(perRow(p, p.Named)) == 0 {
		return
	}
	for row, class := range p.labelled {
		t, named := of(row), int(p.Named[row])
		t[class].labelled++
		if named >= 0 && named < len(t) {
			t[named].called++
		}
		if named == class {
			t[class].right++
		}
	}
}

func (p *Interaction) tallies() tallies {
	t := make(tallies, p.classes())
	p.talliesBy(func(int) tallies { return t })
	return t
}

// Accuracy returns the share of labelled rows whose symbol names their class, with Wilson's interval.
func Accuracy(p *Interaction) Estimate {
	return p.acrossSamples(shareOfHits(p.tallies()), (*Interaction).talliesBySample, shareOfHits)
}

func shareOfHits(t tallies) Estimate {
	var right, all float64
	for _, class := range t {
		right, all = right+class.right, all+class.labelled
	}
	return wilson(ratio(right, all), all)
}

// BalancedAccuracy returns the mean recall of the classes that have labelled rows.
func BalancedAccuracy(p *Interaction) Estimate {
	recall := func(t tallies) Estimate {
		return t.mean(1, func(class tally) Estimate { return wilson(class.right/class.labelled, class.labelled) })
	}
	return p.acrossSamples(recall(p.tallies()), (*Interaction).talliesBySample, recall)
}

// MacroF1 returns the mean F1 score of the classes that have labelled rows. It falls both when a class is missed and
// when it is called too often.
func MacroF1(p *Interaction) Estimate {
	f1 := func(t tallies) Estimate {
		// Each error counts against two classes, which at most doubles the variance.
		return t.mean(math.Sqrt2, func(class tally) Estimate {
			union := class.labelled + class.called - class.right
			jaccard, toF1 := wilson(class.right/union, union), func(j float64) float64 { return 2 * j / (1 + j) }
			return Estimate{toF1(jaccard.Value), toF1(jaccard.Low), toF1(jaccard.High)}
		})
	}
	return p.acrossSamples(f1(p.tallies()), (*Interaction).talliesBySample, f1)
}

// mean averages a score over the classes that have labelled rows. It combines their intervals by the method of variance
// estimates recovery (MOVER), so a rare class with no error still widens the result, and widens that by a factor.
func (t tallies) mean(factor float64, score func(tally) Estimate) Estimate {
	var total, below, above, classes float64
	for _, class := range t {
		if class.labelled > 0 {
			e := score(class)
			total, classes = total+e.Value, classes+1
			below, above = math.Hypot(below, factor*(e.Value-e.Low)), math.Hypot(above, factor*(e.High-e.Value))
		}
	}
	return Estimate{ratio(total, classes), max(0, ratio(total-below, classes)), min(1, ratio(total+above, classes))}
}

func grid(rows, columns int) [][]int {
	flat, counts := make([]int, rows*columns), make([][]int, rows)
	for i := range counts {
		counts[i] = flat[i*columns : (i+1)*columns : (i+1)*columns]
	}
	return counts
}

func sum(counts []int) int {
	total := 0
	for _, count := range counts {
		total += count
	}
	return total
}
