package nicherun

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
)

// maxEmerging is the most niches that emerge unasked.
const maxEmerging = 12

// survey holds the places by which niches are tested.
type survey struct {
	roots cluster.Matrix
	// shares are those among the size cells of the middle scale, and beside holds the roots of a place close to each.
	shares, beside cluster.Matrix
	// onSpot holds the shares among the very nearest cells.
	onSpot cluster.Matrix
	size   int
	// known holds, in a continued run, the compositions at the earlier landmarks. They count towards a mixture.
	known []float32
	// units holds the places of each sample or, where samples are few, of each tile.
	units  [][]int32
	random *rand.Rand
}

func newSurvey(places *cells.Table, roots cluster.Matrix, onSpot sdk.Table, of sendermodel.Surroundings, random *rand.Rand) (*survey, error) {
	const minSamples, tiles = 4, 64
	chosen, beside, err := pairs(places, random)
	if err != nil {
		return nil, err
	}
	middle, types := len(of.Sizes)/2, len(of.Types)
	s := &survey{roots: roots.Pick(chosen), beside: roots.Pick(beside), shares: cluster.Matrix{Width: types}, size: of.Sizes[middle], random: random}
	s.onSpot = cluster.NewMatrix(len(chosen), types)
	for i, place := range chosen {
		for _, kind := range onSpot.Row(int(place)) {
			s.onSpot.Row(i)[kind] += 1 / float32(onSpot.Width)
		}
		s.shares.Values = append(s.shares.Values, places.Row(int(place))[middle*types:][:types]...)
	}
	units := places.Samples
	if len(slices.Compact(slices.Sorted(slices.Values(units)))) < minSamples {
		units = places.Tiled(places.Len()/tiles + 1).Groups
	}
	s.units = slices.DeleteFunc(numbers.Groups(numbers.Pick(units, chosen), int(slices.Max(units))+1), func(places []int32) bool { return len(places) == 0 })
	return s, nil
}

// emerge returns the centres of the niches that the places support. It starts with too many, and removes the weakest
// until each is distinct from the others and recurs.
func (s *survey) emerge() cluster.Matrix {
	centres := partition(s.roots, maxEmerging, 1, s.random)
	for {
		centres = refine(s.roots, centres)
		if centres.Len() == 1 {
			return centres
		}
		owners := assign(s.roots, centres)
		weakest := lowest(s.distinctness(centres, owners))
		if weakest < 0 {
			weakest = lowest(s.spread(owners, centres.Len()))
		}
		if weakest < 0 {
			weakest = lowest(s.recurrence(owners, centres.Len()))
		}
		if weakest < 0 {
			return centres
		}
		centres.Values = slices.Delete(centres.Values, weakest*centres.Width, (weakest+1)*centres.Width)
	}
}

// lowest returns the place of the lowest score, or -1 if they all reach 1.
func lowest(scores []float64) int {
	if least := slices.Min(scores); least < 1 {
		return slices.Index(scores, least)
	}
	return -1
}

// distinctness reaches 1 for a niche that fills wide stretches of tissue, or that no mixture of the others explains.
// Its own cells must also differ from those of each larger niche. The rest are borders between niches, halos around
// them, or patches that chance has made.
func (s *survey) distinctness(centres cluster.Matrix, owners []int32) []float64 {
	const minKappa, minChiSquare, minOnSpot, minPlaces = 0.6, 9, 3, 10
	means, sizes := meansOf(s.shares, owners, centres.Len())
	means.Values = append(means.Values, s.known...)
	weights := append(slices.Clone(sizes), slices.Repeat([]int{minPlaces}, means.Len()-len(sizes))...)
	onSpot, _ := meansOf(s.onSpot, owners, centres.Len())
	same, scores := make([]float64, len(sizes)), make([]float64, len(sizes))
	for i, beside := range assign(s.beside, centres) {
		if beside == owners[i] {
			same[beside]++
		}
	}
	for niche, size := range sizes {
		if size >= minPlaces {
			chance := float64(size) / float64(len(owners)+1)
			kappa := (same[niche]/float64(size) - chance) / (1 - chance)
			if s.known != nil {
				kappa = 0 // Only the new places are surveyed, so their width cannot be judged.
			}
			scores[niche] = max(kappa/minKappa, float64(s.size)*unexplained(means, weights, niche)/minChiSquare)
			for other := range int32(len(sizes)) {
				if pair := []int32{int32(niche), other}; sizes[other] > size {
					scores[niche] = min(scores[niche], float64(s.size)*unexplained(onSpot.Pick(pair), []int{1, 1}, 0)/minOnSpot)
				}
			}
		}
	}
	return scores
}

// unexplained returns the G statistic, for one cell, of a niche's composition against the likeliest mixture of the
// others'. Expectation maximisation finds that mixture.
func unexplained(means cluster.Matrix, sizes []int, niche int) (g float64) {
	const rounds, floor = 50, 1e-3
	weights, expected, observed := numbers.As[float64](sizes), make([]float64, means.Width), means.Row(niche)
	weights[niche] = 0
	for range rounds {
		total := 0.0
		clear(expected)
		for other, weight := range weights {
			total += weight
			for t, share := range means.Row(other) {
				expected[t] += weight * float64(share)
			}
		}
		g = 0
		for t, share := range observed {
			expected[t] = expected[t]/max(total, floor) + floor
			// The floor keeps a type that few cells have from deciding.
			seen := float64(share) + floor
			g += 2 * seen * math.Log(seen/expected[t])
		}
		for other := range weights {
			fit := 0.0
			for t, share := range means.Row(other) {
				fit += float64(share*observed[t]) / expected[t]
			}
			weights[other] *= fit / max(total, floor)
		}
	}
	return g
}

// spread reaches 1 for a niche that no one unit dominates, where each unit counts alike.
func (s *survey) spread(owners []int32, k int) []float64 {
	const maxShare = 0.6
	totals, largest := make([]float64, k), make([]float64, k)
	for _, places := range s.units {
		shares := make([]float64, k)
		for _, place := range places {
			shares[owners[place]] += 1 / float64(len(places))
		}
		for niche, share := range shares {
			totals[niche], largest[niche] = totals[niche]+share, max(largest[niche], share)
		}
	}
	for niche := range totals {
		totals[niche] *= maxShare / max(largest[niche], 1e-9)
	}
	return totals
}

// recurrence reaches 1 for a niche that k-means finds again, from other seeds, in random parts of the units. It is the
// mean Jaccard index of the niche and its best match (Hennig, 2007), over the least that will do.
func (s *survey) recurrence(owners []int32, k int) []float64 {
	const repeats, fraction, maxPlaces, minJaccard = 6, 0.7, 2000, 0.6
	scores := make([]float64, k)
	for range repeats {
		s.random.Shuffle(len(s.units), func(i, j int) { s.units[i], s.units[j] = s.units[j], s.units[i] })
		part := cells.Thin(slices.Concat(s.units[:max(int(fraction*float64(len(s.units))), 1)]...), maxPlaces)
		again := assign(s.roots, partition(s.roots.Pick(part), k, 2, s.random))
		both, sizes, sizesAgain := make([]float64, k*k), make([]float64, k), make([]float64, k)
		for i, niche := range owners {
			both[int(niche)*k+int(again[i])]++
			sizes[niche]++
			sizesAgain[again[i]]++
		}
		for niche := range k {
			best := 0.0
			for match, shared := range both[niche*k:][:k] {
				best = max(best, shared/max(sizes[niche]+sizesAgain[match]-shared, 1))
			}
			scores[niche] += best / (repeats * minJaccard)
		}
	}
	return scores
}
