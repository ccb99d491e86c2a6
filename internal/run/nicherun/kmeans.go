package nicherun

import (
	"math/rand/v2"

	"github.com/escell/escell/sdk/cluster"
)

// partition returns the centres of the tightest of several k-means partitions.
func partition(rows cluster.Matrix, k, tries int, random *rand.Rand) cluster.Matrix {
	const rounds = 12
	var best cluster.Partition
	for try := range tries {
		if next := cluster.KMeans(rows, nil, k, rounds, random); try == 0 || next.Spread < best.Spread {
			best = next
		}
	}
	return best.Centres
}

// assign returns the nearest centre of each row.
func assign(rows, centres cluster.Matrix) []int32 {
	dots, own := rows.Dots(centres), centres.Dots(centres)
	owners := make([]int32, rows.Len())
	for i := range owners {
		scores := dots.Row(i)
		for j := range scores {
			if scores[j] -= own.Row(j)[j] / 2; scores[j] > scores[owners[i]] {
				owners[i] = int32(j)
			}
		}
	}
	return owners
}

// meansOf returns the mean and the number of the rows of each of k owners.
func meansOf(rows cluster.Matrix, owners []int32, k int) (means cluster.Matrix, sizes []int) {
	members, sizes := cluster.NewMatrix(len(owners), k), make([]int, k)
	for _, owner := range owners {
		sizes[owner]++
	}
	for i, owner := range owners {
		members.Row(i)[owner] = 1 / float32(sizes[owner])
	}
	return members.Cross(rows), sizes
}

// refine moves the centres by Lloyd's algorithm.
func refine(rows, centres cluster.Matrix) cluster.Matrix {
	const rounds = 8
	for range rounds {
		means, sizes := meansOf(rows, assign(rows, centres), centres.Len())
		for i, size := range sizes {
			if size > 0 {
				copy(centres.Row(i), means.Row(i))
			}
		}
	}
	return centres
}
