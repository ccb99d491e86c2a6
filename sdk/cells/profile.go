package cells

import (
	"math"
	"math/bits"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

// Profile describes the size of each feature's values, well enough to tell when new cells are on another scale.
type Profile []magnitudeProfile

// magnitudeProfile describes one feature, leaving aside zeros and missing values.
type magnitudeProfile struct {
	// Quantiles holds the magnitudes at 25%, 50%, 75%, 90% and 98%. It is empty if there were too few values.
	Quantiles []float32 `json:"quantiles,omitempty"`
	Largest   float32   `json:"largest"`
	// Negative is the share of the values that are below zero.
	Negative float32 `json:"negative"`
	Count    int     `json:"count"`
	// Missing is the share of the cells that have no value.
	Missing float32 `json:"missing"`
}

var profileLevels = [...]float64{0.25, 0.5, 0.75, 0.9, 0.98}

// NewProfile describes the given rows of a table. Since a model stores it, each magnitude is the mean of
// [MinDescribed] values of neighbouring ranks, and a feature with fewer values has none.
func NewProfile(t *Table, rows []int32) Profile {
	const maxRows = 2000
	few := Thin(rows, maxRows)
	p := profileOf(len(t.Features), len(few), func(i int) []float32 { return t.Row(int(few[i])) }, smoothQuantiles)
	for f, top := range topValues(t, rows) {
		if p[f].Quantiles != nil {
			p[f].Largest = max(p[f].Largest, meanOf(top[:]))
		}
	}
	return p
}

func meanOf(values []float32) float32 {
	mean, _ := moments(values)
	return float32(mean)
}

func smoothQuantiles(sizes []float32) (quantiles []float32, largest float32) {
	if len(sizes) < MinDescribed {
		return nil, 0
	}
	kernel.Sort(sizes, nil)
	last := len(sizes) - MinDescribed
	for _, level := range profileLevels {
		first := min(max(int(level*float64(len(sizes)))-MinDescribed/2, 0), last)
		quantiles = append(quantiles, meanOf(sizes[first:][:MinDescribed]))
	}
	return quantiles, meanOf(sizes[last:])
}

// topValues returns the highest positive values of each feature, in rising order.
func topValues(t *Table, rows []int32) [][MinDescribed]float32 {
	const blockRows = 64
	width := len(t.Features)
	tops, block, maxima := make([][MinDescribed]float32, width), make([]float32, blockRows*width), make([]float32, width)
	for some := range slices.Chunk(rows, blockRows) {
		values := block[:len(some)*width]
		kernel.GatherRows(values, t.Values, width, some)
		kernel.MaxColumns(maxima, values, width)
		gaps := slices.ContainsFunc(maxima, missing)
		for f := range tops {
			top := tops[f][:]
			for i := f; i < len(values) && (gaps || maxima[f] > top[0]); i += width {
				if x := values[i]; x > top[0] && !missing(x) {
					top[0] = x
					slices.Sort(top)
				}
			}
		}
	}
	return tops
}

func profileOf(width, count int, row func(int) []float32, quantiles func([]float32) ([]float32, float32)) Profile {
	const signBit, infinity = 1 << 31, 0x7f800000
	p, rows, sizes := make(Profile, width), make([][]float32, count), make([]float32, count)
	for i := range rows {
		rows[i] = row(i)
	}
	for f := range p {
		var kept, negative, absent int
		for _, row := range rows {
			pattern := math.Float32bits(row[f])
			switch size := pattern &^ signBit; {
			case size >= infinity:
				absent++
			case size > 0:
				sizes[kept], negative = math.Float32frombits(size), negative+int(pattern>>31)
				kept++
			}
		}
		if p[f].Missing = float32(absent) / float32(max(count, 1)); kept > 0 {
			p[f].Quantiles, p[f].Largest = quantiles(sizes[:kept])
			p[f].Negative, p[f].Count = float32(negative)/float32(kept), kept
		}
	}
	return p
}

// quantilesOf returns the profile's quantiles of some positive numbers, which it overwrites, and the largest. Each
// call from Python pays for it, so it counts the numbers into bins, and sorts only the bins that hold a quantile.
func quantilesOf(sizes []float32) (quantiles []float32, largest float32) {
	least, most := uint32(math.MaxUint32), uint32(0)
	for _, x := range sizes {
		least, most = min(least, math.Float32bits(x)), max(most, math.Float32bits(x))
	}
	shift := max(bits.Len32(most-least)-8, 0)
	binOf := func(x float32) uint8 { return uint8((math.Float32bits(x) - least) >> (shift & 31)) }
	var counts [256]int32
	for _, x := range sizes {
		counts[binOf(x)]++
	}
	var wanted [256]uint8
	var places [len(profileLevels)]int // among the numbers of the wanted bins
	bin, below, passed := 0, 0, 0
	for i, level := range profileLevels {
		rank := int(math.Round(level * float64(len(sizes)-1)))
		for ; below+int(counts[bin]) <= rank; bin++ {
			below, passed = below+int(counts[bin]), passed+int(counts[bin])*int(1-wanted[bin])
		}
		wanted[bin], places[i] = 1, rank-passed
	}
	few := 0
	for _, x := range sizes {
		sizes[few] = x
		few += int(wanted[binOf(x)])
	}
	kernel.Sort(sizes[:few], nil)
	quantiles = make([]float32, len(places))
	for i, place := range places {
		quantiles[i] = sizes[place]
	}
	return quantiles, math.Float32frombits(most)
}
