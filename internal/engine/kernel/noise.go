package kernel

import "math"

// Uniform fills dst with noise from the open interval (0, 1), in steps of 2^-23. A key names one
// stream, of which dst gets the elements from first on. They have the same bits in every instruction set.
func Uniform(dst []float32, key uint64, first int) {
	if len(dst) == 0 {
		return
	}
	// One round of SplitMix64 makes neighbouring keys unrelated.
	key += 0x9e3779b97f4a7c15
	key = (key ^ key>>30) * 0xbf58476d1ce4e5b9
	key = (key ^ key>>27) * 0x94d049bb133111eb
	key ^= key >> 31
	uniform(dst, uint32(key)+uint32(first)*counterStep, uint32(key>>32))
}

// Normal fills dst with standard normal noise: the quantiles at Uniform's values, to five digits.
func Normal(dst []float32, key uint64, first int) {
	if len(dst) > 0 {
		Uniform(dst, key, first)
		normalQuantile(dst, dst)
	}
}

// Gumbel fills dst with standard Gumbel noise: the quantiles at Uniform's values, to five digits.
func Gumbel(dst []float32, key uint64, first int) {
	if len(dst) > 0 {
		Uniform(dst, key, first)
		negLog(dst, dst)
		negLog(dst, dst)
	}
}

// counterStep is what the counter gains from one element to the next.
const counterStep = 0x9e3779b9

// uniformGo hashes a counter. The salt enters midway, so that two keys whose counters overlap
// still give different streams.
func uniformGo(dst []float32, start, salt uint32) {
	for i := range dst {
		h := start + uint32(i)*counterStep
		h = (h^h>>16)*0x21f0aaad + salt
		h = (h ^ h>>15) * 0x735a2d97
		h ^= h >> 15
		dst[i] = (float32(h>>9) + 0.5) * 0x1p-23
	}
}

func negLogGo(dst, x []float32) { each(dst, x, func(u float64) float64 { return -math.Log(u) }) }

func normalQuantileGo(dst, x []float32) {
	each(dst, x, func(u float64) float64 { return math.Sqrt2 * math.Erfinv(2*u-1) })
}
