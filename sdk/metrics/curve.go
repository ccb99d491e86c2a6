package metrics

import (
	"maps"
	"math"
	"slices"

	"github.com/escell/escell/sdk"
)

// Curve is the course of one measure over training. Curves of one Measure share a figure.
type Curve struct {
	// Measure is, for example, "loss" or "identification".
	Measure string `json:"measure"`
	// Split names the cells that it was measured on: "training" or "validation".
	Split  string    `json:"split"`
	Steps  []int     `json:"steps"`
	Values []float64 `json:"values"`
}

// FigureCurves returns a curve for each figure that the parts of a training reported, in order of name.
func FigureCurves(points []sdk.Point) (curves []Curve) {
	byName := map[string]Curve{}
	for _, point := range points {
		for name, value := range point.Figures {
			byName[name] = Curve{name, "training", append(byName[name].Steps, point.Step), append(byName[name].Values, value)}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		curves = append(curves, byName[name])
	}
	return curves
}

const curveLimit = 100

// thinned averages neighbouring points until few enough are left, and drops values that JSON cannot hold.
func (c Curve) thinned() Curve {
	thin := Curve{Measure: c.Measure, Split: c.Split}
	n := min(len(c.Steps), len(c.Values))
	stride := (n + curveLimit - 1) / curveLimit
	for start := 0; start < n; start += stride {
		end := min(n, start+stride)
		var run moments
		for _, value := range c.Values[start:end] {
			run.add(value)
		}
		if mean := run.mean(); run.n > 0 && finite(mean) {
			thin.Steps, thin.Values = append(thin.Steps, c.Steps[end-1]), append(thin.Values, mean)
		}
	}
	return thin
}

func finite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }
