package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSearchKernelsAgreeWithSorting(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		for _, n := range ragged {
			x, y, x0, y0 := random(r, n), random(r, n), [Lanes]float32(random(r, Lanes)), [Lanes]float32(random(r, Lanes))
			x[n/2], y[n/2], x0[3], y0[3] = x[0], y[0], x[0], y[0]
			rows, want, kinds := make([]Distances, n), make([]Distances, n), make([]int32, n)
			SquaredDistances(rows, x, y, &x0, &y0)
			if squaredDistancesGo(want, x, y, &x0, &y0); !slices.Equal(rows, want) {
				t.Fatalf("%d rows: the distances differ from the twin's", n)
			}
			var bounds Distances
			for lane := range bounds {
				bounds[lane] = rows[r.IntN(n)][lane] + r.Uint32N(2)
			}
			bounds[3], bounds[4] = 0, math.Float32bits(inf)
			for i := range kinds {
				kinds[i] = r.Int32N(3)
			}
			var least [Depth]Distances
			counts, byKind := CountBelow(rows, &bounds), make([]float32, 3*Lanes)
			CountKindsBelow(byKind, rows, NewIndices(kinds), &bounds)
			Smallest(&least, rows, &bounds)
			for lane, bound := range bounds {
				var rest []uint32
				var below [3]float32
				for i, row := range rows {
					if row[lane] < bound {
						below[kinds[i]]++
					} else {
						rest = append(rest, row[lane])
					}
				}
				if got := [3]float32{byKind[lane], byKind[Lanes+lane], byKind[2*Lanes+lane]}; got != below || int(counts[lane]) != n-len(rest) {
					t.Fatalf("%d rows, lane %d: counts of %d and %v, want %v", n, lane, counts[lane], got, below)
				}
				slices.Sort(rest)
				for k, want := range rest[:min(len(rest), Depth)] {
					if least[k][lane] != want {
						t.Fatalf("%d rows, lane %d: distance %d is %#x, want %#x", n, lane, k, least[k][lane], want)
					}
				}
			}
		}
	})
}

func TestLabelKernelsAgreeWithCounting(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		const none = 512
		labels := make([]Labels, 50)
		for i := range len(labels) * Lanes {
			labels[i/Lanes][i%Lanes] = uint16(r.IntN(1+i%4)) * 129
		}
		for _, length := range append(ragged, 600) {
			dst, lists := make([]Labels, 20), make([]int32, 20*length)
			for i := range lists {
				lists[i] = r.Int32N(50)
			}
			codes := make([]Labels, 19)
			PairCodes(codes, labels, labels, NewIndices(lists), NewIndices(lists).From(1), 70, 8)
			for i := range len(codes) * Lanes {
				if got, want := codes[i/Lanes][i%Lanes], 70*labels[lists[i/Lanes]][i%Lanes]+8*labels[lists[i/Lanes+1]][i%Lanes]; got != want {
					t.Fatalf("code %d is %d, want %d", i, got, want)
				}
			}
			Majorities(dst, labels, NewIndices(lists), length, none)
			for i := range len(dst) * Lanes {
				want, votes := uint16(none), map[uint16]int{}
				for _, row := range lists[i/Lanes*length:][:length] {
					label := labels[row][i%Lanes]
					if votes[label]++; 2*votes[label] > length {
						want = label
					}
				}
				if got := dst[i/Lanes][i%Lanes]; got != want {
					t.Fatalf("the majority of %v is %d, want %d", votes, got, want)
				}
			}
		}
	})
}
