package metrics

import (
	"math"
	"math/rand/v2"
	"testing"
)

// simulatedSamples plays on samples of three classes, each of which has its own rate of errors.
func simulatedSamples(random *rand.Rand, samples int, level, spread float64) *Interaction {
	p := &Interaction{Classes: 3}
	for sample := range samples {
		right := 1 / (1 + math.Exp(-level-spread*random.NormFloat64()))
		for range 400 {
			class := int32(min(random.IntN(6), 2))
			named := class
			if random.Float64() > right {
				named = (class + 1 + random.Int32N(2)) % 3
			}
			p.Symbols, p.Labels, p.Named, p.Samples = append(p.Symbols, 0), append(p.Labels, class), append(p.Named, named), append(p.Samples, int32(sample))
		}
	}
	return p
}

func TestIntervalsCoverNewSamples(t *testing.T) {
	const trials = 300
	for _, c := range []struct {
		test, validation int
		level, spread    float64
	}{{1, 1, 1, 0.7}, {1, 2, 2.5, 0.7}, {2, 2, 0, 1}, {6, 5, 1.5, 0.7}, {3, 0, 2, 0}} {
		random := rand.New(rand.NewPCG(1, 2))
		truth := MacroF1(simulatedSamples(random, 2000, c.level, c.spread)).Value
		var covered, byCells float64
		for range trials {
			p := simulatedSamples(random, c.test, c.level, c.spread)
			p.Further = simulatedSamples(random, c.validation, c.level, c.spread)
			if e := MacroF1(p); e.Low <= truth && truth <= e.High {
				covered += 1.0 / trials
			}
			p.Samples = nil
			if e := MacroF1(p); e.Low <= truth && truth <= e.High {
				byCells += 1.0 / trials
			}
		}
		t.Logf("%+v: %.2f, and %.2f from the cells alone", c, covered, byCells)
		if covered < 0.92 || c.spread > 0 && byCells > 0.8 {
			t.Errorf("%+v: the intervals cover %.2f of the time, and those of the cells alone %.2f", c, covered, byCells)
		}
	}
}

func TestMacroF1(t *testing.T) {
	p := &Interaction{Symbols: make([]int64, 8), Classes: 4, Labels: []int32{0, 0, 0, 0, 1, 1, 2, -1}, Named: []int32{0, 0, 1, 3, 1, 1, 0, 2}}
	if got, want := MacroF1(p).Value, (4.0/7+0.8+0)/3; math.Abs(got-want) > 1e-12 {
		t.Errorf("macro F1 is %v, want %v", got, want)
	}
}
