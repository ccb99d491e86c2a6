package phenotypes

import (
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
)

// WorthLabelling returns up to n of the rows, the most useful first. Doubts holds how much is to be learned from
// each. The rows are clustered with those weights, and each cluster gives the doubtful cell nearest its centre. So the
// picks are spread out, and each stands for many others, where the most doubtful cells would be debris or all alike.
func WorthLabelling(table *cells.Table, rows []int32, doubts []float32, n int) []int32 {
	const rounds = 4
	if n = min(n, len(rows)); n < 1 {
		return nil
	}
	x := scale(table, rows, cells.FitScaling(table, rows))
	p := cluster.KMeans(x, doubts, n, rounds, fixedRand())
	picks, merits, masses := make([]int32, n), slices.Repeat([]float32{-1}, n), make([]float32, n)
	for i, owner := range p.Owners {
		masses[owner] += doubts[i]
		if merit := doubts[i] / (p.Distances[i] + 1e-3); merit > merits[owner] {
			picks[owner], merits[owner] = rows[i], merit
		}
	}
	var best []int32
	for _, owner := range numbers.Ranked(masses) {
		if p.Sizes[owner] > 0 {
			best = append(best, picks[owner])
		}
	}
	return best
}
