package metrics

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// acrossSamples widens the interval of a score to cover the variation between samples. The variance is the jackknife's,
// which leaves out one sample at a time, over the play's own samples and the further ones. The interval is Wilson's at
// the sample size that this variance implies, with Student's t for z (Korn and Graubard, 1998).
func (p *Interaction) acrossSamples(e Estimate, bySample func(*Interaction) map[int32]tallies, score func(tallies) Estimate) Estimate {
	own := bySample(p)
	all := sortedValues(own)
	if p.Further != nil {
		all = append(all, sortedValues(bySample(p.Further))...)
	}
	if len(own) == 0 || len(all) < 2 {
		return e
	}
	total := make(tallies, len(all[0]))
	for _, sample := range all {
		total.add(sample, 1)
	}
	n, without := float64(len(all)), make([]float64, len(all))
	for i, sample := range all {
		total.add(sample, -1)
		without[i] = score(total).Value
		total.add(sample, 1)
	}
	variance := stat.PopVariance(without, nil) * (n - 1) * n / float64(len(own))
	if pooled := score(total).Value; variance > 0 {
		wide := wilsonAt(e.Value, math.Max(pooled*(1-pooled), variance)/variance, distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975))
		e.Low, e.High = min(e.Low, wide.Low), max(e.High, wide.High)
	}
	return e
}

func sortedValues(samples map[int32]tallies) (values []tallies) {
	for _, sample := range slices.Sorted(maps.Keys(samples)) {
		values = append(values, samples[sample])
	}
	return values
}

func (t tallies) add(other tallies, times float64) {
	for i, class := range other[:min(len(t), len(other))] {
		t[i] = tally{t[i].labelled + times*class.labelled, t[i].called + times*class.called, t[i].right + times*class.right}
	}
}

// talliesBySample counts the labelled rows of each sample that has any.
func (p *Interaction) talliesBySample() map[int32]tallies {
	samples, classes := map[int32]tallies{}, p.classes()
	if len(perRow(p, p.Samples)) > 0 {
		p.talliesBy(func(row int) tallies { return talliesOf(samples, p.Samples[row], classes) })
	}
	return samples
}

// hitsBySample counts the rounds whose target is in each sample, as if they were the rows of one class.
func (p *Interaction) hitsBySample() map[int32]tallies {
	samples := map[int32]tallies{}
	if len(perRow(p, p.Samples)) == 0 || len(p.Targets) != len(p.Hits) {
		return samples
	}
	for round, target := range p.Targets {
		if target < 0 || int(target) >= len(p.Samples) {
			continue
		}
		t := talliesOf(samples, p.Samples[target], 1)
		if t[0].labelled++; p.Hits[round] {
			t[0].right++
		}
	}
	return samples
}

func talliesOf(samples map[int32]tallies, sample int32, classes int) tallies {
	t := samples[sample]
	if t == nil {
		t = make(tallies, classes)
		samples[sample] = t
	}
	return t
}

// replicates returns the number of samples whose variation the intervals cover, or 0.
func (p *Interaction) replicates() (count int) {
	for play := p; play != nil && len(perRow(p, p.Samples)) > 0; play = play.Further {
		count += max(len(play.talliesBySample()), len(play.hitsBySample()))
	}
	if count < 2 {
		return 0
	}
	return count
}
