package phenotypes

import (
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
)

// Replay tests how stable the populations of one family are, after Hennig (2007). It clusters a random share of the
// family's cells afresh, and notes which of the populations come back.
func (c *Strata) Replay(populations []Population, random *rand.Rand) {
	const share, maxCells, clustersOfSymbol, maxClusters, rounds = 0.7, 2000, 3, 64, 3
	if len(populations) == 0 {
		return
	}
	// Each population is thinned by itself, so that a rare one keeps its cells.
	var places []int32
	var weights []float32
	var owners []int
	clusters := 0
	for owner, p := range populations {
		few := cells.Thin(p.members, maxCells/len(populations))
		for _, i := range few {
			if random.Float64() < share {
				weight := c.weights[i] * float32(len(p.members)) / float32(len(few))
				places, weights, owners = append(places, int32(i)), append(weights, weight), append(owners, owner)
			}
		}
		clusters += clustersOfSymbol * len(p.Symbols)
	}
	clusters = min(clusters, maxClusters)
	rows := columns(scale(c.table, numbers.Pick(c.Rows, places), c.scaling()), c.levelled)
	masses := cluster.NewMatrix(clusters, len(populations))
	for i, centre := range cluster.KMeans(rows, nil, clusters, rounds, random).Owners {
		masses.Row(int(centre))[owners[i]] += weights[i]
	}
	for i := range populations {
		if populations[i].Replays++; matched(masses, i) {
			populations[i].Recurs++
		}
	}
}

// matched reports whether the clusters that are mostly of one population match it with an F1 score of 0.7. Masses has a
// row for each cluster, with its cells of each population.
func matched(masses cluster.Matrix, population int) bool {
	const minF1 = 0.7
	var hits, called, size float32
	for row := range slices.Chunk(masses.Values, masses.Width) {
		var all float32
		for _, mass := range row {
			all += mass
		}
		if size += row[population]; 2*row[population] > all {
			hits, called = hits+row[population], called+all
		}
	}
	return size > 0 && 2*hits >= minF1*(called+size)
}
