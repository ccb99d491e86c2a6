package nearest

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/internal/numbers"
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
	sizes := []int{1, 8, 9, 20, 60}
	for seed := range uint64(40) {
		x, y, samples, kinds := scatter(seed)
		table, err := New(x, y, samples, nil).Table(k)
		if err != nil {
			t.Fatal(err)
		}
		// The rows come in the index's order and then in their own, which has those with no position too.
		ix := New(x, y, samples, kinds)
		rows := append(slices.Clone(ix.Order), numbers.Span[int32](0, len(x))...)
		shares, around := make([]float32, len(rows)*len(sizes)*width), map[[2]int][]int32{}
		if err := ix.Searcher().Shares(shares, rows, sizes); err != nil {
			t.Fatal(err)
		}
		for _, size := range sizes {
			if err := ix.Around(rows, size, func(i int, found []int32) { around[[2]int{i, size}] = slices.Clone(found) }); err != nil {
				t.Fatal(err)
			}
		}
		for place, row := range rows {
			got := shares[place*len(sizes)*width:]
			distance := func(i int32) float32 {
				dx, dy := x[i]-x[row], y[i]-y[row]
				return float32(dx*dx) + float32(dy*dy)
			}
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
				if around := around[[2]int{place, size}]; !slices.Equal(around, within) {
					t.Fatalf("seed %d, row %d: Around(%d) = %v, want %v", seed, row, size, around, within)
				}
			}
		}
	}
}

// Stray cells around a crowd make searches widen and narrow, and a lattice makes many of its cells tie.
func TestSharesInACrowdAndAroundIt(t *testing.T) {
	const side, strays, size = 70, 200, 100
	random := rand.New(rand.NewPCG(2, 1))
	var x, y []float32
	var kinds []int32
	for i := range side*side + strays {
		a, b := float32(i%side), float32(i/side)
		if i >= side*side {
			far := math.Pow(10, 2+4*random.Float64())
			a, b = float32(far*random.NormFloat64()), float32(far*random.NormFloat64())
		}
		x, y, kinds = append(x, a), append(y, b), append(kinds, random.Int32N(2))
	}
	ix, shares := New(x, y, nil, kinds), make([]float32, 2*len(x))
	if err := ix.Searcher().Shares(shares, ix.Order, []int{size}); err != nil {
		t.Fatal(err)
	}
	for place, row := range ix.Order {
		if row%37 != 0 && row < side*side {
			continue
		}
		distances := make([]float32, len(x))
		for i := range x {
			dx, dy := x[i]-x[row], y[i]-y[row]
			distances[i] = float32(dx*dx) + float32(dy*dy)
		}
		limit := slices.Sorted(slices.Values(distances))[size-1]
		var counts [2]float64
		for i, distance := range distances {
			if distance <= limit {
				counts[kinds[i]]++
			}
		}
		if want := counts[0] / (counts[0] + counts[1]); math.Abs(float64(shares[2*place])-want) > 1e-6 {
			t.Fatalf("the cell at (%v, %v) has a share of %v, want %v", x[row], y[row], shares[2*place], want)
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
		ix, shares := New(x, y, nil, kinds), make([]float32, 1024*3*27)
		s := ix.Searcher()
		for rows := range slices.Chunk(ix.Order, 1024) {
			_ = s.Shares(shares[:len(rows)*3*27], rows, []int{30, 100, 300})
		}
	}
}
