package phenotypes

import (
	"math"
	"slices"
)

// intoValley moves a cut of the sorted values to the emptiest stretch between its two sides' medians, if the cells
// clearly thin out there. Otsu's method alone cuts into a population that is small or widely spread.
func intoValley(values []float32, cut int) int {
	const (
		steps       = 48
		window      = 8 // in steps
		maxShare    = 0.25
		minEvidence = 3 // in standard errors
	)
	n := len(values)
	if cut <= 0 || cut >= n {
		return cut
	}
	low, high := values[cut/2], values[(cut+n)/2]
	step := (high - low) / steps
	below := func(x float32) int {
		at, _ := slices.BinarySearch(values, x)
		return at
	}
	around := func(x float32) float64 { return float64(below(x+window/2*step) - below(x-window/2*step)) }
	floor := values[cut-1]/2 + values[cut]/2
	atCut := around(floor)
	for i := range steps {
		if x := low + float32(i)*step; around(x) < around(floor) {
			floor = x
		}
	}
	inValley, peak := around(floor), min(around(low), around(high))
	if inValley > maxShare*peak || peak-inValley < minEvidence*math.Sqrt(peak+inValley) || 2*inValley >= atCut {
		return cut
	}
	return below(floor)
}
