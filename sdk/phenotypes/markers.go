package phenotypes

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/lazy"
	"github.com/escell/escell/sdk/cells"
)

var (
	// brackets hold dyes and units, as in "CD8 (Opal 540) Mean (Normalized Counts)".
	brackets = lazy.Regexp(`\([^()]*\)|\[[^\[\]]*\]`)
	// filler matches the words of a column's name that say where, how or with which tag a marker was measured.
	filler = lazy.Regexp(`(?i)^(entire|whole|cells?|cell_?mask|nucleus|nuclei|nuclear|nuc|cytoplasm|cytoplasmic|cyto|membrane|ring|(nuclei|cyto|cell)(ring)?mask|` +
		`mean|median|avg|average|sum|total|min|max|sd|std|std\.?dev\.?|dev\.?|variance|p\d\d?|[a-z]*intensity(edge)?|expression|od|` +
		`asinh|arcsinh|log|log1p|logicle|norm|normali[sz]ed|scaled|raw|comp|\d{2,3}[A-Z][a-z]|[A-Z][a-z]\d{2,3}Di)$`)
	average = lazy.Regexp(`(?i)mean|median|avg|average`)
	spread  = lazy.Regexp(`(?i)(^|[^a-z])(min|max|sd|std|stdev|stddev|variance|p1|p25|p75|p99)(intensity|[^a-z0-9]|$)`)
	shape   = lazy.Regexp(shapeWords)
	// unspecific matches what every cell has: a shape, scatter and DNA.
	unspecific = lazy.Regexp(shapeWords + `|^(fsc|ssc|dapi|hoechst|dna|autofluorescence)`)
)

const shapeWords = `(?i)area|perimeter|axis|eccentricity|solidity|extent|circularity|compactness|orientation|diameter|caliper|length|^size`

// IsShape reports whether a column measures a cell's size or shape, and no stain.
func IsShape(column string) bool { return shape().MatchString(column) }

// Marker returns the marker that a column measures: "CD8" for "Nucleus CD8 (Opal 540) Mean" or "CD8_Cytoplasm".
// It returns the whole name if no part of it is left.
func Marker(column string) string {
	words := strings.FieldsFunc(brackets().ReplaceAllString(column, " "), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("_:,|", r)
	})
	// p16, p53 and p63 are proteins unless another word names the marker.
	kept := slices.DeleteFunc(slices.Clone(words), filler().MatchString)
	if len(kept) == 0 {
		if i := slices.IndexFunc(words, func(w string) bool { return len(w) > 1 && w[0]|' ' == 'p' && unicode.IsDigit(rune(w[1])) }); i >= 0 {
			return words[i]
		}
		return column
	}
	return strings.Join(kept, " ")
}

// marker is one stain, with the column that stands for it and the raw values that part its levels.
type marker struct {
	name   string
	column int
	// Cells above positive are positive, and bright is their median.
	positive, bright float32
}

// columnsOf returns the columns of each marker, in the table's order.
func columnsOf(features []string) (names []string, columns [][]int) {
	places := map[string]int{}
	for f, feature := range features {
		name := Marker(feature)
		place, known := places[name]
		if !known {
			place, places[name] = len(names), len(names)
			names, columns = append(names, name), append(columns, nil)
		}
		columns[place] = append(columns[place], f)
	}
	return names, columns
}

// rank says how well a column tells a marker's level: 2 for an average, 0 for an extreme or a deviation, and else 1.
func rank(column string) int {
	switch {
	case average().MatchString(column):
		return 2
	case spread().MatchString(column):
		return 0
	}
	return 1
}

// measure picks the column that stands for a marker, and finds its levels among some rows. It takes an average
// over any other statistic, and then the compartment that parts the cells most clearly.
func measure(table *cells.Table, rows []int32, name string, columns []int) marker {
	highest := 0
	for _, f := range columns {
		highest = max(highest, rank(table.Features[f]))
	}
	var best marker
	clearest := -1.0
	for _, f := range columns {
		if rank(table.Features[f]) < highest {
			continue
		}
		values := sortedColumn(table, rows, f)
		m := marker{name: name, column: f, positive: math.MaxFloat32, bright: math.MaxFloat32}
		cut, clarity := threshold(values)
		if cut > 0 {
			m.positive, m.bright = values[cut-1]/2+values[cut]/2, values[(cut+len(values))/2]
		}
		if clarity > clearest {
			best, clearest = m, clarity
		}
	}
	return best
}

// threshold returns how many of the sorted values are negative, or 0 if they are all alike. Most markers are bright
// on a few cells, and Otsu's method would cut their background in two; so the dim values are flattened first. A marker
// that is on many cells, or that has no bright tail, is cut on a plain logarithmic scale.
func threshold(sorted []float32) (cut int, clarity float64) {
	const common, minSkew = 0.15, 0.3
	if len(sorted) < 2 {
		return 0, 0
	}
	plain, bright := slices.Clone(sorted), slices.Clone(sorted)
	standardise(plain, smoothCofactor(sorted))
	standardise(bright, sizeAt(sorted, 0.9))
	kernel.Softplus(bright, bright)
	var skew float32
	for _, z := range plain {
		skew += z * z * z / float32(len(plain))
	}
	if cut, clarity = otsu(sorted, bright); skew < minSkew || float64(cut) < (1-common)*float64(len(sorted)) {
		cut, _ = otsu(sorted, plain)
	}
	return intoValley(plain, cut), clarity
}

// evenness is the power of the two sides' sizes in a cut's score. Otsu's own is 1.
const evenness = 0.8

// otsu returns the cut of the sorted values that leaves the most variance of their transforms between its two sides.
// Uneven sides cost a little less than in Otsu's own method.
func otsu(sorted, values []float32) (cut int, clarity float64) {
	n := len(sorted)
	var total, squares, below float64
	for _, x := range values {
		total, squares = total+float64(x), squares+float64(x)*float64(x)
	}
	variance := squares/float64(n) - total*total/float64(n*n)
	sizes := make([]float32, n)
	for i := range sizes {
		sizes[i] = float32(max(i, 1)) * float32(n-i) / (float32(n) * float32(n))
	}
	kernel.Log(sizes, sizes)
	kernel.Binary(kernel.Mul, sizes, 1, n, kernel.Operand{Data: sizes, Col: 1}, kernel.Operand{Data: []float32{evenness}})
	kernel.Exp(sizes, sizes)
	for i := 1; i < n; i++ {
		below += float64(values[i-1])
		// A handful of specks is not a population.
		if sorted[i] == sorted[i-1] || n-i < n/500 {
			continue
		}
		gap := (total-below)/float64(n-i) - below/float64(i)
		if score := float64(sizes[i]) * gap * gap / variance; score > clarity {
			cut, clarity = i, score
		}
	}
	return cut, clarity
}
