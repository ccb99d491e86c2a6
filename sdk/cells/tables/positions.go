package tables

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// plane holds the cells' positions in the excerpt, each relative to its sample's mean.
type plane struct {
	rows []excerptRow
	x, y []float64
	// sample numbers the rows' samples, below samples.
	sample  []int
	samples int
	// The sums of squares and products.
	xx, xy, yy float64
}

// newPlane takes the places of the coordinates among the excerpt's values. It returns nil if the cells lie on a line.
func newPlane(e excerpt, x, y int) *plane {
	const maxRows = 1000
	p, numbered := new(plane), map[int32]int{}
	for i := 0; i < len(e.rows); i += 1 + len(e.rows)/maxRows {
		if row := e.rows[i]; !isNaN(row.values[x] + row.values[y]) {
			if _, known := numbered[row.sample]; !known {
				numbered[row.sample], p.samples = p.samples, p.samples+1
			}
			p.rows, p.sample = append(p.rows, row), append(p.sample, numbered[row.sample])
		}
	}
	p.x, p.y = p.centred(x), p.centred(y)
	for i, x := range p.x {
		p.xx, p.xy, p.yy = p.xx+x*x, p.xy+x*p.y[i], p.yy+p.y[i]*p.y[i]
	}
	if len(p.rows) < enoughRows || p.xy*p.xy >= 0.9*p.xx*p.yy {
		return nil
	}
	return p
}

// centred returns a column less each sample's mean, since a slide's coordinates are a field's plus an offset.
func (p *plane) centred(j int) []float64 {
	sums := make([][2]float64, p.samples)
	for i, row := range p.rows {
		if sum := &sums[p.sample[i]]; !isNaN(row.values[j]) {
			sum[0], sum[1] = sum[0]+float64(row.values[j]), sum[1]+1
		}
	}
	values := make([]float64, len(p.rows))
	for i, row := range p.rows {
		values[i] = float64(row.values[j]) - sums[p.sample[i]][0]/sums[p.sample[i]][1]
	}
	return values
}

// explains reports whether a column is a coordinate again: shifted, scaled, flipped or rotated.
func (p *plane) explains(j int) bool {
	const minCorrelation = 0.99
	if p == nil {
		return false
	}
	centred := p.centred(j)
	values, x, y := centred[:0], make([]float64, 0, len(centred)), make([]float64, 0, len(centred))
	var xx, xy, yy, xv, yv float64
	for i, v := range centred {
		if !math.IsNaN(v) && v != 0 {
			a, b := p.x[i], p.y[i]
			values, x, y = append(values, v), append(x, a), append(y, b)
			xx, xy, yy, xv, yv = xx+a*a, xy+a*b, yy+b*b, xv+a*v, yv+b*v
		}
	}
	fitted := x
	for i := range values { // Least squares, but for a positive factor.
		fitted[i] = (xv*yy-yv*xy)*x[i] + (yv*xx-xv*xy)*y[i]
	}
	// A marker of one of two distant regions correlates too, but does not order the cells within each.
	return len(values) >= enoughRows && stat.Correlation(values, fitted, nil) >= minCorrelation &&
		stat.Correlation(ranks(values), ranks(fitted), nil) >= minCorrelation
}

func ranks(values []float64) []float64 {
	sorted := slices.SortedFunc(slices.Values(values), cmp.Compare)
	ranked := make([]float64, len(values))
	for i, value := range values {
		rank, _ := slices.BinarySearch(sorted, value)
		ranked[i] = float64(rank)
	}
	return ranked
}

// onGrid reports whether the rows step through whole coordinates one by one, as an image's pixels do.
func (e excerpt) onGrid(x, y int) bool {
	steps := 0
	for i, row := range e.rows[1:] {
		before := e.rows[i]
		dx, dy, distance := row.values[x]-before.values[x], row.values[y]-before.values[y], float32(row.index-before.index)
		if dx == distance && dy == 0 || dy == distance && dx == 0 {
			steps++
		}
	}
	return 10*steps >= 8*len(e.rows)
}
