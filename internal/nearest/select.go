package nearest

import (
	"math"

	"github.com/escell/escell/internal/engine/kernel"
)

// bracket encloses the k-th distance in each lane: fewer than k are below low, and k or more below high.
type bracket struct {
	low, high           kernel.Distances
	belowLow, belowHigh kernel.Counts // The second is 0 until high has been counted.
}

// selectBounds returns, in each lane, the k-th smallest distance plus one bit. It fails if one is above the limit.
//
// Counts close in on the k-th from below, until it is one of the few that [kernel.Smallest] finds. In a plane the
// squared distances are about uniform, so interpolation from a guess mostly takes two or three counts.
func selectBounds(rows []kernel.Distances, k int, guess, limit float32) (bounds kernel.Distances, found bool) {
	const interpolations = 5
	b := bracket{high: everyLane(math.Float32bits(limit) + 1)}
	aim := float32(k) - kernel.Depth/2 - 0.5
	probes := everyLane(math.Float32bits(guess * max(aim, 0) / float32(k)))
	var next [kernel.Depth]kernel.Distances
	for pass := 0; k > kernel.Depth; pass++ {
		// Later passes take turns. One bisects, and one tries the last of the next few, which settles ties.
		exact := pass >= interpolations && (pass-interpolations)%2 == 0
		if exact {
			kernel.Smallest(&next, rows, &b.low)
			for lane, distance := range next[kernel.Depth-1] {
				if probes[lane] = b.high[lane]; distance >= b.low[lane] && distance < b.high[lane] {
					probes[lane] = distance + 1
				}
			}
		}
		open := false
		for lane, count := range kernel.CountBelow(rows, &probes) {
			if k-int(b.belowLow[lane]) <= kernel.Depth {
				continue
			}
			switch probe := probes[lane]; {
			case int(count) < k && probe == b.high[lane]:
				return bounds, false
			case int(count) < k:
				b.low[lane], b.belowLow[lane] = probe, count
			case exact: // The k-th ties with the last of the next few.
				b.low[lane], b.belowLow[lane] = probe-1, int32(k-1)
			default:
				b.high[lane], b.belowHigh[lane] = probe, count
			}
			open = open || k-int(b.belowLow[lane]) > kernel.Depth
			if pass < interpolations {
				probes[lane] = b.interpolate(lane, aim)
			} else {
				probes[lane] = b.low[lane] + (b.high[lane]-b.low[lane]+1)/2
			}
		}
		if !open {
			break
		}
	}
	kernel.Smallest(&next, rows, &b.low)
	for lane := range bounds {
		distance := next[k-1-int(b.belowLow[lane])][lane]
		if distance >= b.high[lane] {
			return bounds, false
		}
		bounds[lane] = distance + 1
	}
	return bounds, true
}

// interpolate returns a bound within the bracket that about so many distances are below.
func (b *bracket) interpolate(lane int, aim float32) uint32 {
	low, below := math.Float32frombits(b.low[lane]), float32(b.belowLow[lane])
	span, count := low, below
	switch {
	case b.belowHigh[lane] > 0:
		span, count = math.Float32frombits(b.high[lane])-low, float32(b.belowHigh[lane])-below
	case count == 0:
		return b.high[lane]
	}
	return min(math.Float32bits(low+span/count*max(aim-below, 0)), b.high[lane])
}
