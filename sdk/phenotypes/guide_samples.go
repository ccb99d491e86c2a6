package phenotypes

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
)

// samples divides some cells by their sample. Groups stand in where samples are not known, and without either there is one.
type samples struct {
	names   []string
	of      []int32
	members [][]int32
}

func samplesOf(table *cells.Table, rows []int32) samples {
	of, names := table.SamplesOrGroups()
	s := samples{names: names, of: numbers.Pick(of, rows)}
	if len(s.names) < 2 || s.of == nil {
		s.names, s.of = []string{""}, make([]int32, len(rows))
	}
	s.members = numbers.Groups(s.of, len(s.names))
	return s
}

type affine struct{ gain, offset float32 }

var identity = affine{gain: 1}

// aligned is one column of some cells, with the differences of staining among their samples taken out.
type aligned struct {
	values []float32
	// For each sample: what was done to its values, whether they are one population, and their median.
	maps    []affine
	single  []bool
	medians []float32
}

// sortedAt returns the values of some cells, without the missing ones.
func (a aligned) sortedAt(places []int32) []float32 {
	values := slices.DeleteFunc(numbers.Pick(a.values, places), missing)
	kernel.Sort(values, nil)
	return values
}

// landmarks are the medians of a sample's negative and positive cells. Valley says that a clear one lies between them.
type landmarks struct {
	background, bright float32
	valley             bool
}

// align maps each sample that has both negative and positive cells onto the median such sample. A sample's mean or
// spread would not do, as they change with its composition. With asIs it only reads the column.
func (s samples) align(table *cells.Table, rows []int32, column int, asIs bool) aligned {
	const minCells, maxCells = 100, 3000
	n := len(s.members)
	a := aligned{make([]float32, len(rows)), slices.Repeat([]affine{identity}, n), make([]bool, n), make([]float32, n)}
	for i, row := range rows {
		a.values[i] = table.Row(int(row))[column]
	}
	if n < 2 || asIs {
		return a
	}
	marks := map[int]landmarks{}
	var backgrounds, brights []float32
	for sample, members := range s.members {
		values := a.sortedAt(cells.Thin(members, maxCells))
		if len(values) < minCells {
			continue
		}
		a.single[sample], a.medians[sample] = onePopulation(values), values[len(values)/2]
		if m, ok := landmarksOf(values); ok && !a.single[sample] {
			marks[sample], backgrounds, brights = m, append(backgrounds, m.background), append(brights, m.bright)
		}
	}
	if len(marks) < 2 {
		return a
	}
	slices.Sort(backgrounds)
	slices.Sort(brights)
	reference := landmarks{background: backgrounds[len(marks)/2], bright: brights[len(marks)/2]}
	for sample, m := range marks {
		a.maps[sample] = m.onto(reference)
	}
	for i, sample := range s.of {
		a.values[i] = a.values[i]*a.maps[sample].gain + a.maps[sample].offset
	}
	return a
}

// landmarksOf is false unless enough of the sorted values stand well clear of the background.
func landmarksOf(sorted []float32) (landmarks, bool) {
	const minCells, minSeparation = 20, 6 // in standard deviations of the background
	cut, _ := threshold(sorted)
	if cut < minCells || len(sorted)-cut < minCells {
		return landmarks{}, false
	}
	m := landmarks{sorted[cut/2], sorted[(cut+len(sorted))/2], parted(sorted, cut)}
	// A background that has been subtracted is too near zero to tell a gain.
	spread := m.background - sorted[cut/6]
	return m, m.valley || m.bright-m.background > minSeparation*spread && 2*spread < m.background
}

// onto returns the map to some other landmarks, if the difference is large enough to be one of staining. Without a
// valley, both landmarks must have moved the same way, as a sample may just have dimmer cells.
func (m landmarks) onto(reference landmarks) affine {
	const minShift, minGain = 0.2, 1.3
	if span := reference.bright - reference.background; m.valley && span > 0 {
		gain := span / (m.bright - m.background)
		if math.Abs(float64(m.background+m.bright-reference.background-reference.bright)) < 2*minShift*float64(span) {
			return identity
		}
		return affine{gain, reference.background - gain*m.background}
	}
	if m.background <= 0 || reference.background <= 0 {
		return identity
	}
	low, high := reference.background/m.background, reference.bright/m.bright
	switch {
	case min(low, high) > minGain:
		return affine{gain: min(low, high)}
	case max(low, high) < 1/minGain:
		return affine{gain: max(low, high)}
	}
	return identity
}

// parted reports whether the sorted values have a deep valley near a cut.
func parted(sorted []float32, cut int) bool {
	const maxDip = 0.3
	a := newAxis(sorted, cut)
	return a.count(sorted).dip(a.bin(sorted[cut])) < maxDip
}

// onePopulation reports whether the sorted values have the skewness and the kurtosis of a Gaussian on some scale
// between the logarithmic and the linear.
func onePopulation(sorted []float32) bool {
	const maxSkew, maxKurtosis, errors, maxRange = 0.15, 0.3, 3, 8
	n := float64(len(sorted))
	if n < 2 || sorted[0] == sorted[len(sorted)-1] {
		return true
	}
	// Counts that are often zero have a population at zero, and values that span decades hold more than one.
	median, lowest := sorted[len(sorted)/2], sorted[len(sorted)/500]
	if sorted[0] == sorted[len(sorted)/5] || lowest >= 0 && sorted[len(sorted)*99/100] > maxRange*median {
		return false
	}
	z, size := make([]float32, len(sorted)), sizeAt(sorted, 0.5)
	for _, factor := range []float32{0.01, 0.3, 0.6, 1, 2, 4, 100} {
		copy(z, sorted)
		standardise(z, max(factor*size, -3*lowest))
		var skew, kurtosis float64
		for _, x := range z {
			skew, kurtosis = skew+float64(x*x*x)/n, kurtosis+float64(x*x*x*x)/n
		}
		if math.Abs(skew) < maxSkew+errors*math.Sqrt(6/n) && math.Abs(kurtosis-3) < min(maxKurtosis+errors*math.Sqrt(24/n), 0.9) {
			cut, _ := otsu(sorted, z)
			return cut == 0 || !parted(sorted, cut)
		}
	}
	return false
}
