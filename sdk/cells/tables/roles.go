package tables

import (
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// enoughRows is the least that a judgement of a column by its values rests on.
const enoughRows = 20

// inferRoles settles the roles that the names left open, from what the survey found.
func inferRoles(p *plan, s *survey, labels merged) error {
	profiles := s.excerpt.profiles(len(s.numbers))
	var open []int // places in s.numbers
	for j, i := range s.numbers {
		c, fault := &p.columns[i], s.faults[j]
		numbers := s.rows - s.blanks[j] + fault.Unclear
		// A few words among numbers are mistakes. A few whole numbers among words are names.
		text := fault.Words > numbers && (profiles[j].whole || fault.Words > 10*numbers)
		switch file := p.lacking(i); {
		case c.Role != Feature && (text || numbers == 0):
			p.x, p.y = nil, nil
		case fault.First != nil && c.chosen:
			return fault.First
		case text:
			c.set(Other, "text")
		case fault.First != nil:
			return fmt.Errorf("%w (or leave the column out with --ignore)", fault.First)
		case c.Role != Feature:
		case numbers == 0 && !c.chosen:
			c.set(Other, "empty")
		case file != nil:
			return fmt.Errorf("%s has no column %q, which other files have; leave out that file, or that column with --ignore", file.Name, c.Name)
		default:
			c.Missing, open = s.blanks[j], append(open, j)
		}
	}
	e := evidence{excerpt: s.excerpt, labels: labels}
	var means, counts int
	for _, j := range open {
		if !profiles[j].whole {
			means++
			e.continuous = append(e.continuous, j)
		} else if profiles[j].high > 1 {
			counts++
		}
	}
	e.amongMeans = 10*means > counts // A table of counts has a few shapes with fractions.
	verdicts := e.probabilities(p, s, open, profiles)
	plane := s.plane(p)
	for _, j := range open {
		i := s.numbers[j]
		var verdict Column
		if plane.explains(j) {
			verdict.Role, verdict.Reason = Position, "follows the coordinates"
		} else if p.columns[i].rule == unknown {
			padded := slices.ContainsFunc(p.versions(i), func(c source.Column) bool { return c.Padded })
			verdict.Role, verdict.Reason = e.suspect(j, profiles[j], i == 0, padded, sizeName().MatchString(words(p.names[i])))
		} else {
			verdict.Role, verdict.Reason = e.suspectMeasurement(j, profiles[j])
		}
		if verdict.Role != Feature {
			verdicts[i] = verdict
		}
	}
	if len(verdicts) == len(open) {
		return nil // With nothing else to go on, flags are what the user has for measurements.
	}
	for i, verdict := range verdicts {
		if c := &p.columns[i]; !c.chosen {
			c.Role, c.Reason, c.Missing = verdict.Role, verdict.Reason, 0
		}
	}
	return nil
}

// profile sums up one column of the excerpt.
type profile struct {
	low, high float32
	whole     bool
	count     int
}

func (e excerpt) profiles(width int) []profile {
	profiles := slices.Repeat([]profile{{low: math.MaxFloat32, high: -math.MaxFloat32, whole: true}}, width)
	for _, row := range e.rows {
		for j, value := range row.values {
			if p := &profiles[j]; !isNaN(value) {
				p.low, p.high, p.count = min(p.low, value), max(p.high, value), p.count+1
				p.whole = p.whole && math.Trunc(float64(value)) == float64(value)
			}
		}
	}
	return profiles
}

// evidence is what a column with an unfamiliar name is judged against.
type evidence struct {
	excerpt
	labels     merged
	amongMeans bool  // the measurements have fractions, and so are not counts
	continuous []int // the columns that have fractions
}

func (e *evidence) class(row excerptRow) int32 {
	if len(e.labels.classes) == 0 {
		return cells.Unlabelled
	}
	return e.labels.of[row.label]
}

// suspect returns Feature, or the role that the values of column j give away.
func (e *evidence) suspect(j int, p profile, first, padded, size bool) (Role, string) {
	switch {
	case p.whole && padded:
		return ID, "codes with leading zeros"
	case p.count > 0 && (p.low > 1e12 || p.low > 1<<24 && p.high-p.low < p.low/100):
		return ID, "numbers too long for a measurement"
	case p.count < enoughRows || p.low == p.high:
		return Feature, ""
	case (first || e.amongMeans && p.high-p.low >= enoughRows) && p.whole && e.countsRows(j):
		return ID, "counts the rows"
	case p.whole && e.neverRepeats(j):
		return ID, "numbers the cells: no whole number comes twice"
	case e.fixedWithin(j, func(row excerptRow) int32 { return row.sample }):
		return Other, "the same for every cell of a sample"
	case !p.whole:
		return Feature, ""
	case e.fixedWithin(j, e.class):
		return Derived, "the label again: one value for each class"
	// Among counts, a rare marker may be no more than 0 or 1. Among mean intensities it never is.
	case p.low == 0 && p.high == 1 && (e.amongMeans || e.flagsAClass(j)):
		return Derived, "a flag: only 0 and 1"
	case e.numbersClusters(j):
		return Derived, "the label again: a cluster number that tells the class"
	case e.amongMeans && e.binsAnother(j):
		return Derived, callReason
	case e.amongMeans && !size && e.numbersBlocks(j):
		return Other, "numbers the images: one value for each run of rows"
	}
	return Feature, ""
}

const callReason = "a call: a threshold on another column"

// suspectMeasurement is suspect for a column that is named as a measurement. It takes more to overrule that, since
// the minimum of a dim marker may well be 0 or 1.
func (e *evidence) suspectMeasurement(j int, p profile) (Role, string) {
	switch {
	case p.count < enoughRows || p.low == p.high:
	case e.fixedWithin(j, func(row excerptRow) int32 { return row.sample }):
		return Other, "the same for every cell of a sample"
	case !p.whole:
	case e.fixedWithin(j, e.class):
		return Derived, "the label again: one value for each class"
	case p.low == 0 && p.high == 1 && e.flagsAClass(j):
		return Derived, "a flag: only 0 and 1"
	case e.amongMeans && e.binsAnother(j):
		return Derived, callReason
	}
	return Feature, ""
}

// numbersBlocks reports whether a column keeps each of its values for one long run of rows. In a table that was
// sorted by a marker, the runs in its tail are short.
func (e *evidence) numbersBlocks(j int) bool {
	runs := map[float32]int{}
	for i, row := range e.rows {
		value := row.values[j]
		if isNaN(value) || runs[value] > 0 && value != e.rows[i-1].values[j] {
			return false
		}
		runs[value]++
	}
	return slices.Min(slices.Collect(maps.Values(runs))) >= max(enoughRows, len(e.rows)/len(runs)/4)
}

// countsRows reports whether a column nearly always rises by one from row to row. It may start again in each image.
func (e *evidence) countsRows(j int) bool {
	steps := 0
	for i, row := range e.rows[1:] {
		if before := e.rows[i]; row.values[j]-before.values[j] == float32(row.index-before.index) {
			steps++
		}
	}
	return 10*steps >= 8*len(e.rows)
}

// neverRepeats reports whether whole numbers are all different within each sample, though they lie so close that
// measurements would often coincide. That is what is left of a count of the rows after sorting or filtering.
func (e *evidence) neverRepeats(j int) bool {
	const unlikely = 12 // This many pairs are expected to coincide, so none does in one column of 160,000.
	bySample := map[int32][]float32{}
	for _, row := range e.rows {
		if !isNaN(row.values[j]) {
			bySample[row.sample] = append(bySample[row.sample], row.values[j])
		}
	}
	pairs := 0.0
	for _, values := range bySample {
		slices.Sort(values)
		n, span := len(values), float64(values[len(values)-1]-values[0])+1
		if len(slices.Compact(values)) < n {
			return false
		}
		pairs += float64(n*(n-1)/2) / span
	}
	return pairs >= unlikely
}

// fixedWithin reports whether a column differs between groups of several rows, and never within one.
func (e *evidence) fixedWithin(j int, group func(excerptRow) int32) bool {
	values, rows := map[int32]float32{}, 0
	for _, row := range e.rows {
		if g, value := group(row), row.values[j]; g >= 0 && !isNaN(value) {
			if seen, ok := values[g]; ok && seen != value {
				return false
			}
			values[g], rows = value, rows+1
		}
	}
	return rows >= max(enoughRows, 3*len(values)) && len(slices.Compact(slices.Sorted(maps.Values(values)))) > 1
}

// overruleNames makes a feature of a column that is named like an id, a sample or a call, and whose first rows hold
// what only a measurement can: fractions that are nearly all different, and not those of a probability.
func (p *plan) overruleNames(ctx context.Context) error {
	var doubtful, places []int
	numbered := regexp.MustCompile(`(` + numbering + `|key|code|label|barcodes?)s?\b|^unnamed|^$`)
	for i, c := range p.columns {
		if at := p.place(0, i); (c.Role == ID || c.Role == Sample || c.rule.use == call) && at != absent && !p.wordy(i) && !numbered.MatchString(words(c.Name)) {
			doubtful, places = append(doubtful, i), append(places, at)
		}
	}
	if doubtful == nil {
		return nil
	}
	return peek(ctx, p.files[0], places, nil, func(b *source.Block) bool {
		for j, i := range doubtful {
			fractions, beyond := map[float32]bool{}, false
			for row := range b.Rows {
				if value := b.Numbers[row*len(places)+j]; !isNaN(value) && value != float32(math.Trunc(float64(value))) {
					fractions[value], beyond = true, beyond || value < 0 || value > 1
				}
			}
			if beyond && len(fractions) >= max(enoughRows, min(b.Rows/2, 200)) {
				p.columns[i].rule = measured
				p.columns[i].set(Feature, "a measurement, by its values")
			}
		}
		return false
	})
}
