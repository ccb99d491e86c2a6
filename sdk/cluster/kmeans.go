package cluster

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/numbers"
)

// Partition gives each row of a matrix to its nearest centre.
type Partition struct {
	Centres Matrix
	// Owners holds each row's centre, and Distances its squared distance from it.
	Owners    []int32
	Distances []float32
	// Sizes counts the rows of each centre.
	Sizes []int
	// Spread is the weighted mean of the squared offsets from the centres, over rows and columns.
	Spread float32
}

// KMeans moves k centres for some rounds to the weighted means of their rows. Nil weights are all 1.
// With fewer than k distinct rows some centres repeat, and with no row all are zero.
func KMeans(rows Matrix, weights []float32, k, rounds int, random *rand.Rand) Partition {
	weighted := rows.times(weights)
	if weights == nil {
		weights = slices.Repeat([]float32{1}, rows.Len())
	}
	if rows.Len() == 0 || k < 1 {
		return Partition{Centres: NewMatrix(max(k, 0), rows.Width), Sizes: make([]int, max(k, 0))}
	}
	squares := rows.squares()
	p := Partition{Centres: seeds(rows, squares, weights, k, random), Owners: make([]int32, rows.Len()), Distances: make([]float32, rows.Len()), Sizes: make([]int, k)}
	p.assign(rows, squares)
	for round, moved := 0, true; round < rounds && moved; round++ {
		p.recentre(weighted, weights)
		moved = p.assign(rows, squares)
	}
	var cost, mass float64
	for i, weight := range weights {
		cost, mass = cost+float64(weight*p.Distances[i]), mass+float64(weight)
	}
	if mass > 0 {
		p.Spread = float32(cost / mass / float64(rows.Width))
	}
	return p
}

// recentre moves each centre that has rows to their weighted mean. The rows come multiplied by their weights, and nil weights are all 1.
func (p Partition) recentre(rows Matrix, weights []float32) {
	sums, masses := NewMatrix(len(p.Sizes), rows.Width), make([]float32, len(p.Sizes))
	kernel.ScatterRows(sums.Values, rows.Values, rows.Width, p.Owners)
	for i, owner := range p.Owners {
		if weights == nil {
			masses[owner]++
		} else {
			masses[owner] += weights[i]
		}
	}
	for i, sum := range sums.Values {
		if mass := masses[i/rows.Width]; mass > 0 {
			p.Centres.Values[i] = sum / mass
		}
	}
}

// assign finds the nearest centre as the one with the largest x·c - c·c/2, a tile of rows at a time.
// It reports whether any row has changed its centre.
func (p Partition) assign(rows Matrix, squares []float32) (moved bool) {
	k, bias := p.Centres.Len(), p.Centres.squares()
	for j := range bias {
		bias[j] /= -2
	}
	tile := min(rows.Len(), max(1<<12/k, 16))
	product := kernel.NewProduct(kernel.Shape{M: tile, N: k, K: rows.Width, TransB: true, ConstB: true}, 1)
	scores, best := make([]float32, tile*k), make([]float32, tile)
	for start := 0; start < rows.Len(); start += tile {
		first := min(start, rows.Len()-tile) // The last tile overlaps the one before.
		product.Run(0, scores, rows.Values[first*rows.Width:], p.Centres.Values, bias)
		kernel.ArgMaxRows(best, scores, k)
		for i, owner := range best {
			moved = moved || p.Owners[first+i] != int32(owner)
			p.Owners[first+i], p.Distances[first+i] = int32(owner), max(squares[first+i]-2*scores[i*k+int(owner)], 0)
		}
	}
	clear(p.Sizes)
	for _, owner := range p.Owners {
		p.Sizes[owner]++
	}
	return moved
}

// seeds picks rows as greedy k-means++ does. Far rows are tried more often, and the one that brings most rows
// closer is taken, so a small distinct population gets a centre and a lone outlier seldom does.
func seeds(rows Matrix, squares, weights []float32, k int, random *rand.Rand) Matrix {
	const tries = 6
	n := rows.Len()
	chosen, tried := make([]int32, k), make([]int32, tries)
	nearest, running, distances := slices.Repeat([]float32{math.MaxFloat32}, n), make([]float64, n), make([]float32, tries*n)
	product := kernel.NewProduct(kernel.Shape{M: tries, N: n, K: rows.Width, TransB: true, ConstB: true}, 1)
	all, factors := kernel.Operand{Data: distances, Row: n, Col: 1}, slices.Repeat([]float32{-2}, tries)
	for c := range chosen {
		total := 0.0
		for i, weight := range weights {
			total += float64(weight) * float64(nearest[i])
			running[i] = total
		}
		for t := range tried {
			tried[t] = int32(min(sort.SearchFloat64s(running, total*random.Float64()), n-1))
		}
		product.Run(0, distances, rows.Pick(tried).times(factors).Values, rows.Values, squares)
		kernel.Binary(kernel.Add, distances, tries, n, all, kernel.Operand{Data: numbers.Pick(squares, tried), Row: 1})
		kernel.Binary(kernel.Min, distances, tries, n, all, kernel.Operand{Data: nearest, Col: 1})
		costs := Matrix{distances, n}.Dots(Matrix{weights, n}).Values
		best := max(slices.Index(costs, slices.Min(costs)), 0)
		chosen[c] = tried[best]
		kernel.Relu(nearest, distances[best*n:][:n])
	}
	return rows.Pick(chosen)
}

// Variances returns, for each centre, the mean squared offset of its rows along each column, and then the same
// over all the rows.
func (p Partition) Variances(rows Matrix) (each Matrix, pooled []float32) {
	each, pooled = NewMatrix(p.Centres.Len(), rows.Width), make([]float32, rows.Width)
	for i, owner := range p.Owners {
		centre, variance, share := p.Centres.Row(int(owner)), each.Row(int(owner)), 1/float32(p.Sizes[owner])
		for f, x := range rows.Row(i) {
			variance[f] += share * (x - centre[f]) * (x - centre[f])
		}
	}
	for i, variance := range each.Values {
		pooled[i%rows.Width] += variance * float32(p.Sizes[i/rows.Width]) / float32(max(rows.Len(), 1))
	}
	return each, pooled
}
