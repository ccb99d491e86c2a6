package nearest

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// scatter returns cells in one of several awkward layouts, some with no position or kind.
func scatter(seed uint64) (x, y []float32, samples, kinds []int32) {
	random := rand.New(rand.NewPCG(seed, 1))
	unit := math.Pow(10, float64(random.IntN(13)-6))
	for range 1 + random.IntN(400) {
		a, b := random.NormFloat64(), random.NormFloat64()
		switch seed % 5 {
		case 1: // ties and repeats
			a, b = math.Round(3*a)/unit, math.Round(3*b)/unit
		case 2: // a line
			b = 0
		case 3: // outliers
			a, b = a/random.NormFloat64(), math.Pow(b, 7)
		case 4: // far from the origin
			a += 1e5
		}
		if random.IntN(40) == 0 {
			a = math.NaN()
		}
		x, y = append(x, float32(a*unit)), append(y, float32(b*unit))
		samples, kinds = append(samples, int32(max(random.IntN(9)-6, 0))), append(kinds, int32(random.IntN(4)-1))
	}
	return x, y, samples, kinds
}

func TestSearchesAgreeWithSortingEveryCell(t *testing.T) {
	const k, width = 5, 3
	sizes := []int{1, 7, 8, 60}
	for seed := range uint64(40) {
		x, y, samples, kinds := scatter(seed)
		table, err := New(x, y, samples, nil).Table(k)
		if err != nil {
			t.Fatal(err)
		}
		s, got := New(x, y, samples, kinds).Searcher(), make([]float32, len(sizes)*width)
		for row := range int32(len(x)) {
			distance := func(i int32) float32 { return distance2(x[i]-x[row], y[i]-y[row]) }
			var all []int32
			for i := range int32(len(x)) {
				if samples[i] == samples[row] && distance(i) >= 0 {
					all = append(all, i)
				}
			}
			slices.SortStableFunc(all, func(a, b int32) int {
				return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(x[a], x[b]), cmp.Compare(y[a], y[b]))
			})
			others := slices.DeleteFunc(slices.Clone(all), func(i int32) bool { return i == row })
			if want := append(others, slices.Repeat([]int32{row}, k)...)[:k]; !slices.Equal(table[row*k:][:k], want) {
				t.Fatalf("seed %d, row %d: the nearest are %v, want %v", seed, row, table[row*k:][:k], want)
			}

			all = slices.DeleteFunc(all, func(i int32) bool { return kinds[i] < 0 })
			if err := s.Shares(got, row, sizes); err != nil {
				t.Fatal(err)
			}
			for j, size := range sizes {
				within := slices.DeleteFunc(slices.Clone(all), func(i int32) bool { return distance(i) > distance(all[min(size, len(all))-1]) })
				var counts [width]float64
				for _, i := range within {
					counts[kinds[i]]++
				}
				for kind, count := range counts {
					have, want := float64(got[j*width+kind]), count/float64(len(within))
					if math.Abs(have-want) > 1e-6 || math.IsNaN(have) != math.IsNaN(want) {
						t.Fatalf("seed %d, row %d: kind %d has %v of the nearest %d, want %v", seed, row, kind, have, size, want)
					}
				}
				around, _ := s.Around(row, size)
				slices.Sort(around)
				if slices.Sort(within); !slices.Equal(around, within) {
					t.Fatalf("seed %d, row %d: Around(%d) = %v, want %v", seed, row, size, around, within)
				}
			}
		}
	}
}

func TestAPileOfCellsIsRefused(t *testing.T) {
	zeros := make([]float32, 100_000)
	if _, err := New(zeros, zeros, nil, nil).Table(8); err == nil || !strings.Contains(err.Error(), "100000 cells lie at the one position (0, 0)") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkShares(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	x, y, kinds := make([]float32, 80_000), make([]float32, 80_000), make([]int32, 80_000)
	for i := range x {
		x[i], y[i], kinds[i] = random.Float32(), random.Float32(), random.Int32N(27)
	}
	for b.Loop() {
		ix, shares := New(x, y, nil, kinds), make([]float32, 3*27)
		s := ix.Searcher()
		for _, row := range ix.Order {
			_ = s.Shares(shares, row, []int{30, 100, 300})
		}
	}
}
