// Package prior gives classes their real shares in a classifier that was trained as if all were equally common.
package prior

import (
	"cmp"
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/sdk/cluster"
)

// impossible is the score of a class that has no symbol, and the bias of one that has no cell.
const impossible = -100

// Shares estimates the classes' shares among some cells from their scores, by the EM of Saerens and others (2002).
func Shares(scores cluster.Matrix) []float64 {
	const steps = 50
	k := scores.Width
	likelihoods, shares := make([]float32, len(scores.Values)), slices.Repeat([]float32{1 / float32(k)}, k)
	kernel.Softmax(likelihoods, scores.Values, k)
	m := cluster.Matrix{Values: likelihoods, Width: k}
	for range steps {
		weights := m.Dots(cluster.Matrix{Values: shares, Width: k})
		for i, total := range weights.Values {
			weights.Values[i] = 1 / max(total, 1e-30)
		}
		for class, sum := range weights.Cross(m).Values {
			shares[class] = (shares[class]*sum + 1) / float32(m.Len()+k)
		}
	}
	result := make([]float64, k)
	for class, share := range shares {
		result[class] = float64(share)
	}
	return result
}

// Biases returns what to add to each class's score, given the scores of some labelled cells and the classes' shares of
// all cells. It starts from logit adjustment (Menon and others, 2021). Then it moves each bias in turn to where the
// macro F1 of those cells, less a part of the error of their counts, is highest.
func Biases(scores cluster.Matrix, labels []int32, shares []float64) []float64 {
	// The likeliest class of each cell undercounts a rare class that overlaps a common one, so the start is tempered.
	const temper, passes = 0.8, 2
	s := search{scores: scores, labels: labels, shares: shares, cells: make([]float64, len(shares))}
	for _, label := range labels {
		s.cells[label]++
	}
	start := make([]float64, len(shares))
	for class, share := range shares {
		start[class] = max(temper*math.Log(share/slices.Max(shares)), impossible)
	}
	s.biases, s.leaders = slices.Clone(start), make([][2]leader, len(labels))
	for i := range labels {
		s.rank(i)
	}
	for range passes {
		for class := range shares {
			if s.cells[class] > 0 && shares[class] > 0 {
				s.move(class, s.best(class, start[class]))
			}
		}
	}
	return s.biases
}

type search struct {
	scores         cluster.Matrix
	labels         []int32
	shares, biases []float64
	cells          []float64   // of each class, among the labels
	leaders        [][2]leader // the best two classes of each cell
}

type leader struct {
	class int
	score float64 // with its bias
}

func (s *search) rank(cell int) {
	first, second := leader{0, math.Inf(-1)}, leader{0, math.Inf(-1)}
	for class, score := range s.scores.Row(cell) {
		if l := (leader{class, float64(score) + s.biases[class]}); l.score > first.score {
			first, second = l, first
		} else if l.score > second.score {
			second = l
		}
	}
	s.leaders[cell] = [2]leader{first, second}
}

func (s *search) move(class int, bias float64) {
	if bias == s.biases[class] {
		return
	}
	s.biases[class] = bias
	for i, l := range s.leaders {
		if l[0].class == class || l[1].class == class || float64(s.scores.Row(i)[class])+bias >= l[1].score {
			s.rank(i)
		}
	}
}

// best returns the best bias of one class within reach of its start, with the others as they are.
func (s *search) best(class int, start float64) float64 {
	// The scores are those of training cells, so a class of few cells must stay near its start.
	const reach, countWeight, stiffness = 2.5, 0.2, 2
	type flip struct {
		at           float64 // the bias at which the cell goes to the class
		rival, label int
	}
	var flips []flip
	called, right := make([]float64, len(s.shares)), make([]float64, len(s.shares))
	give := func(label, to int, times float64) {
		weight := times * s.shares[label] / s.cells[label]
		if called[to] += weight; to == label {
			right[to] += weight
		}
	}
	for i, label := range s.labels {
		other := s.leaders[i][0]
		if other.class == class {
			other = s.leaders[i][1]
		}
		rival := other.class
		switch at := other.score - float64(s.scores.Row(i)[class]); {
		case at < start-reach:
			rival = class
		case at < start+reach:
			flips = append(flips, flip{at, rival, int(label)})
		}
		give(int(label), rival, 1)
	}
	slices.SortFunc(flips, func(a, b flip) int { return cmp.Compare(a.at, b.at) })
	merit := func(class int) float64 {
		if s.cells[class] == 0 || s.shares[class] == 0 {
			return 0
		}
		return 2*right[class]/(s.shares[class]+called[class]) - countWeight*math.Abs(called[class]/s.shares[class]-1)
	}
	best, highest, total, low := start, math.Inf(-1), 0.0, start-reach
	for _, f := range append(flips, flip{start + reach, class, class}) {
		// Every bias from low to f.at names the cells alike.
		nearest := min(max(start, low), f.at)
		if value := total - stiffness*(nearest-start)*(nearest-start)/s.cells[class]; value > highest && f.at > low {
			if best, highest = (low+f.at)/2, value; nearest == start {
				best = start
			}
		}
		total -= merit(class) + merit(f.rival)
		give(f.label, f.rival, -1)
		give(f.label, class, 1)
		total, low = total+merit(class)+merit(f.rival), f.at
	}
	return best
}
