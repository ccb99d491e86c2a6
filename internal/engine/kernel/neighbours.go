package kernel

import "math"

// Lanes is the number of searches for neighbours, or of labellings, that a kernel handles at once.
const Lanes = 16

// Distances holds a squared distance in each lane, as the bits of a float32. They rise as the distance does.
type Distances [Lanes]uint32

// Counts holds a count in each lane.
type Counts [Lanes]int32

// SquaredDistances sets dst to the distances of each point (x, y) from the point (x0, y0) of each lane. They have the
// same bits in every instruction set.
func SquaredDistances(dst []Distances, x, y []float32, x0, y0 *[Lanes]float32) {
	if len(dst) > 0 {
		need(x, len(dst))
		need(y, len(dst))
		squaredDistances(dst, x, y, x0, y0)
	}
}

func squaredDistancesGo(dst []Distances, x, y []float32, x0, y0 *[Lanes]float32) {
	for i := range dst {
		for lane := range Lanes {
			dx, dy := x[i]-x0[lane], y[i]-y0[lane]
			dst[i][lane] = math.Float32bits(float32(dx*dx) + float32(dy*dy)) // The conversions forbid a fused multiply-add.
		}
	}
}

// CountBelow returns, in each lane, the number of distances below the bound.
func CountBelow(rows []Distances, bounds *Distances) (counts Counts) {
	if len(rows) > 0 {
		countBelow(&counts, rows, bounds)
	}
	return counts
}

func countBelowGo(counts *Counts, rows []Distances, bounds *Distances) {
	for lane, bound := range bounds {
		var count uint32
		for i := range rows {
			count += (rows[i][lane] - bound) >> 31
		}
		counts[lane] += int32(count)
	}
}

// CountKindsBelow is CountBelow for rows that each have a kind. It adds to the row of counts of that kind.
func CountKindsBelow(counts []float32, rows []Distances, kinds Indices, bounds *Distances) {
	if len(rows) > 0 {
		kinds.need(len(rows), len(counts)/Lanes)
		countKindsBelow(counts, rows, kinds.rows, bounds)
	}
}

func countKindsBelowGo(counts []float32, rows []Distances, kinds []int32, bounds *Distances) {
	for i := range rows {
		own := (*[Lanes]float32)(counts[kinds[i]*Lanes:])
		for lane, bound := range bounds {
			own[lane] += float32((rows[i][lane] - bound) >> 31)
		}
	}
}

// Depth is the number of distances that Smallest finds.
const Depth = 8

// Smallest sets dst, in each lane, to the smallest distances that are not below the bound, in rising order.
// If there are too few, what follows them means nothing.
func Smallest(dst *[Depth]Distances, rows []Distances, bounds *Distances) {
	if len(rows) > 0 {
		smallest(dst, rows, bounds)
	}
}

func smallestGo(dst *[Depth]Distances, rows []Distances, bounds *Distances) {
	for lane, bound := range bounds {
		var kept [Depth]uint32
		for k := range kept {
			kept[k] = math.MaxUint32
		}
		for i := range rows {
			if excess := rows[i][lane] - bound; excess < kept[Depth-1] { // A distance below the bound wraps around.
				for k := range kept {
					kept[k], excess = min(kept[k], excess), max(kept[k], excess)
				}
			}
		}
		for k, excess := range kept {
			dst[k][lane] = bound + excess
		}
	}
}
