package cells

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/internal/engine/kernel"
)

// Correction undoes one sample's staining. It lists the features that it changes, so it is empty for a sample that
// is left as it is.
type Correction []Adjustment

// Adjustment replaces each value x of one feature by Cofactor * sinh(Stretch * asinh(Gain * x / Cofactor) + Shift).
// With a Stretch of 1 and no Shift, that is Gain * x.
type Adjustment struct {
	// Feature is the feature's place in a row, and Marker the stain that it measures.
	Feature  int     `json:"feature"`
	Marker   string  `json:"marker"`
	Gain     float32 `json:"gain"`
	Stretch  float32 `json:"stretch"`
	Shift    float32 `json:"shift"`
	Cofactor float32 `json:"cofactor"`
	// Dim and Bright say how much that is: the factors by which it multiplies the dimmest and the brightest population.
	Dim    float32 `json:"dim"`
	Bright float32 `json:"bright"`
}

// Apply corrects rows of the given width in place.
func (c Correction) Apply(values []float32, width int) {
	const tile = 512
	if len(c) == 0 {
		return
	}
	var up, down [tile]float32
	for rows := range slices.Chunk(values, tile*width) {
		n := len(rows) / width
		for _, a := range c {
			column := rows[a.Feature:]
			if a.Stretch == 1 && a.Shift == 0 {
				for i := range n {
					column[i*width] *= a.Gain
				}
				continue
			}
			for i := range n {
				up[i] = column[i*width] * (a.Gain / a.Cofactor)
			}
			kernel.Asinh(up[:n], up[:n])
			for i := range n {
				up[i] = float32(up[i]*a.Stretch) + a.Shift
				down[i] = -up[i]
			}
			kernel.Exp(up[:n], up[:n])
			kernel.Exp(down[:n], down[:n])
			for i := range n {
				if !missing(column[i*width]) {
					column[i*width] = a.Cofactor / 2 * (up[i] - down[i])
				}
			}
		}
	}
}

// String names each marker with its factor, as in "CK ×1.98, CD3 ×0.52 (dim) to ×1.21 (bright)".
func (c Correction) String() string {
	const shown = 12
	var markers, texts []string
	for _, a := range c {
		if slices.Contains(markers, a.Marker) {
			continue
		}
		text := fmt.Sprintf("%s ×%.3g", a.Marker, a.Bright)
		if math.Abs(float64(a.Dim/a.Bright)-1) > 0.05 {
			text = fmt.Sprintf("%s ×%.2g (dim) to ×%.2g (bright)", a.Marker, a.Dim, a.Bright)
		}
		markers, texts = append(markers, a.Marker), append(texts, text)
	}
	if len(texts) > shown+1 {
		texts = append(texts[:shown], fmt.Sprintf("and %d more markers", len(markers)-shown))
	}
	return strings.Join(texts, ", ")
}
