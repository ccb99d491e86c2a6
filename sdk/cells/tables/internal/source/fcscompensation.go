package source

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// maxCompensated bounds the side of a spillover matrix, which must be inverted.
const maxCompensated = 1024

// compensation undoes the spill of each dye into the other dyes' detectors.
type compensation struct {
	channels       []int // the parameters that it covers
	spill, inverse *mat.Dense
	// lacking holds the matrix's detectors that have no values in the file.
	lacking []string
}

// chooseCompensation returns what to apply to a file, given its first events, and notes the choice.
func (f *File) chooseCompensation(words keywords, parameters []parameter, head [][]float64, wanted string) (compensation, error) {
	if wanted == "no" {
		return compensation{}, nil
	}
	c, err := readCompensation(words, parameters, head)
	switch {
	case err != nil:
		return c, fmt.Errorf("%s: cannot use its spillover matrix: %w; export compensated values, or read the stored ones with --compensate no", f.Name, err)
	case c.channels == nil && wanted == "yes":
		return c, fmt.Errorf("%s has no spillover matrix for its detectors; leave out --compensate", f.Name)
	case c.lacking != nil && wanted == "" && slices.ContainsFunc(parameters, compensated):
		return compensation{}, nil
	case c.channels == nil:
		if c.lacking != nil {
			f.Note("not compensated, as none of its spillover matrix's detectors is in the file")
		}
		return c, nil
	case wanted == "" && (words.upper("TRANSFORMATION") == "CUSTOM" || c.transformed(head) || words["TRANSFORMATION"] != "" && c.applied(head)):
		f.Note("read the stored values, as a program has already compensated or transformed them; --compensate yes applies the spillover matrix all the same")
		return compensation{}, nil
	}
	f.Note("compensated %d channels with the file's spillover matrix; --compensate no reads the stored values", len(c.channels))
	if c.lacking != nil {
		f.Note("the spillover matrix also has %.20q, for which the file has no values, so their spill stays in", c.lacking)
	}
	return c, nil
}

// readCompensation reads "n, n detectors, n*n coefficients by rows", under the standard's name or a maker's.
func readCompensation(words keywords, parameters []parameter, head [][]float64) (c compensation, err error) {
	fields := strings.Split(cmp.Or(words["$SPILLOVER"], words["SPILL"], words["$SPILL"], words["SPILLOVER"]), ",")
	n := int(min(integer(fields[0]), maxCompensated+1))
	if len(fields) == 1 && n <= 0 || len(fields) == 1+n { // MACSQuant lists the detectors alone when there is no matrix.
		return c, nil
	}
	if n < 1 || n > maxCompensated || len(fields) != 1+n+n*n {
		return c, fmt.Errorf("it has %d entries for %.20q channels", len(fields)-1, fields[0])
	}
	var present []int // places in the matrix
	for i, name := range fields[1 : 1+n] {
		name = strings.TrimSpace(name)
		channel := slices.IndexFunc(parameters, func(p parameter) bool { return strings.EqualFold(p.short, name) })
		if place := integer(name); channel < 0 && 1 <= place && place <= int64(len(parameters)) {
			channel = int(place - 1)
		}
		if channel < 0 || len(head) > 0 && !slices.ContainsFunc(head, func(event []float64) bool { return !math.IsNaN(event[channel]) }) {
			c.lacking = append(c.lacking, name)
		} else {
			present, c.channels = append(present, i), append(c.channels, channel)
		}
	}
	if present == nil {
		return c, nil
	}
	c.spill, c.inverse = mat.NewDense(len(present), len(present), nil), new(mat.Dense)
	for i, row := range present {
		for j, column := range present {
			field := fields[1+n+row*n+column]
			if math.IsNaN(decimal(field)) {
				return c, fmt.Errorf("%.20q is not a number", field)
			}
			c.spill.Set(i, j, decimal(field))
		}
	}
	return c, c.inverse.Inverse(c.spill)
}

// compensated reports whether a detector has a name that analysis programs give it once they have applied the matrix.
func compensated(p parameter) bool {
	return strings.Contains(strings.ToLower(p.short), "comp") || strings.HasPrefix(p.short, "<")
}

// minEvents is the least that a judgement by values rests on.
const minEvents = 50

// transformed reports whether the values are as small as only an arcsinh, logicle or logarithm makes them.
func (c *compensation) transformed(head [][]float64) bool {
	const maxTransformed = 13
	return len(head) >= minEvents && !slices.ContainsFunc(head, func(event []float64) bool {
		return slices.ContainsFunc(c.channels, func(channel int) bool { return math.Abs(event[channel]) > maxTransformed })
	})
}

// applied reports whether the events are compensated already. In raw data, the events that are brightest in one
// detector show at least their spill in the others.
func (c *compensation) applied(head [][]float64) bool {
	if len(head) < minEvents {
		return false
	}
	var expected, lacking float64
	for i, from := range c.channels {
		brightest := slices.SortedFunc(slices.Values(head), func(a, b []float64) int { return cmp.Compare(b[from], a[from]) })
		for _, event := range brightest[:len(head)/10] {
			for j, to := range c.channels {
				if spill := c.spill.At(i, j) * event[from]; i != j && spill > 0 && !math.IsNaN(event[to]) {
					expected, lacking = expected+spill, lacking+min(max(spill-event[to], 0), spill)
				}
			}
		}
	}
	return lacking > expected/4
}

// apply multiplies the event's channels, as a row, by the inverse.
func (c *compensation) apply(event, scratch []float64) {
	clear(scratch)
	for i, channel := range c.channels {
		for j, weight := range c.inverse.RawRowView(i) {
			if weight != 0 { // A missing value spoils only the channels that it spills into.
				scratch[j] += event[channel] * weight
			}
		}
	}
	for j, channel := range c.channels {
		event[channel] = scratch[j]
	}
}
