package thresholds

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// simulate draws standard normal features and labels each row with the given rule.
func simulate(seed uint64, rows, features, classes int, rule func(row []float32) int) ([][][]float32, *rand.Rand) {
	random, cells := rand.New(rand.NewPCG(seed, 0)), make([][][]float32, classes)
	for range rows {
		row := make([]float32, features)
		for i := range row {
			row[i] = float32(random.NormFloat64())
		}
		class := rule(row)
		cells[class] = append(cells[class], row)
	}
	return cells, random
}

func TestFindRecoversNestedGates(t *testing.T) {
	// 92% of cells are negative, and the second gate matters only among the rest.
	nested := func(row []float32) int {
		switch {
		case row[2] <= 1.4:
			return 0
		case row[5] <= -0.3:
			return 1
		}
		return 2
	}
	for seed, features := range []int{7, 30, 300} {
		cells, random := simulate(uint64(seed), 3000, features, 3, nested)
		gates := Find(cells, 2, random)
		for _, want := range []Gate{{Feature: 2, At: 1.4}, {Feature: 5, At: -0.3}} {
			if !slices.ContainsFunc(gates, func(g Gate) bool {
				return g.Feature == want.Feature && math.Abs(float64(g.At-want.At)) < 0.05 && g.Strength > 0.9
			}) {
				t.Errorf("%d features: Find gave %v, want a strong gate on feature %d near %v", features, gates, want.Feature, want.At)
			}
		}
	}
}

func TestGatesOnRandomLabelsAreWeaker(t *testing.T) {
	coin := rand.New(rand.NewPCG(1, 1))
	cells, random := simulate(1, 2000, 10, 3, func([]float32) int { return coin.IntN(3) })
	for _, gate := range Find(cells, 64, random) {
		if gate.Strength > 0.95 {
			t.Errorf("random labels gave %v, want a strength under 0.95", gate)
		}
	}
}

func TestNothingToSeparate(t *testing.T) {
	same := slices.Repeat([][]float32{{0, 1}}, 200)
	for name, cells := range map[string][][][]float32{
		"no classes":        nil,
		"no rows":           {nil, nil},
		"one class":         {nil, {{1, 2}, {3, 4}}},
		"constant features": {same, same},
	} {
		if gates := Find(cells, 8, rand.New(rand.NewPCG(1, 1))); len(gates) > 0 {
			t.Errorf("%s: Find gave %v, want no gate", name, gates)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	cells, random := simulate(1, 20000, 24, 24, func(row []float32) int { return slices.Index(row, slices.Max(row)) })
	for b.Loop() {
		Find(cells, 64, random)
	}
}

func TestStrategyRecoversGatesAndNothingElse(t *testing.T) {
	label := func(class func(x []float32) int) [][][]float32 {
		classes, random := make([][][]float32, 3), rand.New(rand.NewPCG(1, 1))
		for range 2000 {
			x := []float32{float32(random.NormFloat64()), float32(random.NormFloat64()), float32(random.NormFloat64())}
			classes[class(x)] = append(classes[class(x)], x)
		}
		return classes
	}
	side := map[bool]int{true: 1}
	leaves := Strategy(label(func(x []float32) int { return side[x[2] > 1] * (1 + side[x[0] > -0.5]) }))
	if len(leaves) != 3 || len(leaves[2]) != 2 {
		t.Fatalf("got the leaves %v, want three", leaves)
	}
	for i, want := range []Condition{{2, 1, true}, {0, -0.5, true}} {
		if got := leaves[2][i]; got.Feature != want.Feature || !got.Above || got.At < want.At-0.02 || got.At > want.At+0.02 {
			t.Errorf("got the condition %v, want %v", got, want)
		}
	}
	if leaves := Strategy(label(func(x []float32) int { return side[x[2]+x[1]/4 > 1] * (1 + side[x[0] > 0]) })); leaves != nil {
		t.Errorf("a slanted border gave the leaves %v", leaves)
	}
}
