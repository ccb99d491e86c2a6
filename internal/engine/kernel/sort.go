package kernel

import (
	"math"
	"slices"
)

// Sort sorts x, which must hold no NaN. It goes by the bytes of the numbers, which for a few hundred or more is
// several times as fast as comparing them. Scratch is used if it is as long as x.
func Sort(x, scratch []float32) {
	const fewest = 100
	if len(x) < fewest {
		slices.Sort(x)
		return
	}
	if len(scratch) < len(x) {
		scratch = make([]float32, len(x))
	}
	var starts [4][256]int
	for _, v := range x {
		key := orderOf(v)
		starts[0][byte(key)]++
		starts[1][byte(key>>8)]++
		starts[2][byte(key>>16)]++
		starts[3][key>>24]++
	}
	from, to := x, scratch[:len(x)]
	for pass := range starts {
		next, total := &starts[pass], 0
		for digit, count := range next {
			next[digit], total = total, total+count
		}
		for _, v := range from {
			place := &next[byte(orderOf(v)>>(8*pass&31))]
			to[*place] = v
			*place++
		}
		from, to = to, from
	}
}

// orderOf returns whole numbers that rise as v does.
func orderOf(v float32) uint32 {
	bits := math.Float32bits(v)
	return bits ^ (uint32(int32(bits)>>31) | 1<<31)
}
