package agents

import (
	"math"
	"slices"
)

// What the conv agents learn from the example patches before training.

const minArea = 1e-3

// gainsOf returns, for each plane of some patches, the factor that brings its pixels down to a size of about 1.
// They were scaled for the cells' means, from which single pixels can lie so far that every score would saturate.
func gainsOf(patches []float32, shape []int) []float32 {
	plane, squares := shape[1]*shape[2], make([]float64, shape[0])
	for at := 0; at+plane <= len(patches); at += plane {
		var sum float32
		for _, value := range patches[at : at+plane] {
			sum += value * value
		}
		squares[at/plane%shape[0]] += float64(sum) * float64(shape[0]) / float64(len(patches))
	}
	gains := make([]float32, shape[0])
	for i, square := range squares {
		gains[i] = float32(1 / math.Sqrt(max(square, 1)))
	}
	return gains
}

// ownMeans returns the mean of each channel over the marked pixels of some rows, for each patch.
func ownMeans(patches []float32, shape []int, fromRow, toRow int) (means []float32) {
	plane, from, to := shape[1]*shape[2], fromRow*shape[2], toRow*shape[2]
	for patch := range slices.Chunk(patches, shape[0]*plane) {
		own := patch[max(len(patch)-plane, 0):]
		for channel := range slices.Chunk(patch[:len(patch)-len(own)], plane) {
			sum, area := float32(0), float32(minArea)
			for i := from; i < to; i++ {
				sum, area = sum+channel[i]*own[i], area+own[i]
			}
			means = append(means, sum/area)
		}
	}
	return means
}

// trustInMeans returns 1 if the channels' means tell patches apart, and next to 0 if they are noise, as where regions
// differ in texture alone. Agents that start out sure of such noise never look further. The test is whether the upper
// and the lower half of a patch agree.
func trustInMeans(patches []float32, shape []int) float32 {
	const enough, least = 0.5, 0.05
	upper, lower := ownMeans(patches, shape, 0, shape[1]/2), ownMeans(patches, shape, shape[1]/2, shape[1])
	var together, all float64
	for i := range upper { // The means are standardised.
		together += float64(2 * upper[i] * lower[i])
		all += float64(upper[i]*upper[i] + lower[i]*lower[i])
	}
	agreement := max(together/(all+1e-9), 0) / enough
	return float32(min(max(agreement*agreement*agreement, least), 1))
}
