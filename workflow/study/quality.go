package study

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell"
	"github.com/escell/escell/workflow/internal/anova"
	"github.com/escell/escell/workflow/internal/report"
)

// A sample stands out if its modified z-score is past maxZ (Iglewicz and Hoaglin, 1993), and the difference is large enough to matter.
const (
	maxZ = 3.5
	// minShift is in standard deviations of the cells of one type, and minExcess a share of the cells.
	minShift  = 1.5
	minExcess = 0.05
)

// quality is what is known of the samples' staining.
type quality struct {
	model   *escell.Model
	markers []marker
	// measures holds the shift of each marker, and then the shares of novel and doubtful cells.
	measures []measure
}

// measure is a number that tells of a sample's quality.
type measure struct {
	name string
	// marker is the place among the markers, or -1.
	marker int
	of     func(*sample) float64
	// outliers holds the samples that stand out. Test compares the groups; its Q is corrected for the measures.
	outliers map[*sample]bool
	test     anova.Result
}

// judgeQuality flags the samples that stand out, and says if the groups differ in staining.
func (s *study) judgeQuality(ctx context.Context) error {
	for m, marker := range s.markers {
		if s.findShifts(m) {
			s.measures = append(s.measures, measure{name: marker.name, marker: m, of: func(s *sample) float64 { return s.staining.shift(m) }})
		}
	}
	if s.novel != "" {
		s.measures = append(s.measures, measure{name: "novel cells", marker: -1, of: func(s *sample) float64 { return s.novel }})
	}
	if s.confidence != "" {
		s.measures = append(s.measures, measure{name: "doubtful cells", marker: -1, of: func(s *sample) float64 { return s.doubtful }})
	}
	for i := range s.measures {
		s.measures[i].flag(s.samples)
	}
	var flagged []string
	for _, sample := range s.samples {
		if sample.staining != nil && sample.staining.refusal != nil {
			sample.flags = append(sample.flags, sample.staining.refusal.Error())
		}
		if sample.flags != nil {
			flagged = append(flagged, fmt.Sprintf("%s (%s)", sample.name, list(sample.flags)))
		}
	}
	if flagged != nil {
		s.notef("These samples stand out from the cohort, and stay in the tests: %s.", list(flagged))
	}
	return s.testQuality(ctx)
}

func (st *staining) shift(marker int) float64 {
	if st == nil {
		return math.NaN()
	}
	return st.shifts[marker]
}

// findShifts compares a marker in each sample with the cohort, type by type, and takes the median over the types.
// So another mix of types is no shift. It reports false for a column that describes the sample, such as an age.
func (s *study) findShifts(m int) bool {
	means, deviations := map[int32][]float64{}, map[int32][]float64{}
	var stained []*staining
	for _, sample := range s.samples {
		if st := sample.staining; st != nil {
			stained = append(stained, st)
			for class, levels := range st.types {
				means[class], deviations[class] = append(means[class], float64(levels.means[m])), append(deviations[class], float64(levels.deviations[m]))
			}
		}
	}
	typical, varies := map[int32][2]float64{}, false
	for class := range means {
		if deviation := anova.Median(deviations[class]); deviation > 0 && len(means[class]) >= min(len(stained), 3) {
			typical[class], varies = [2]float64{anova.Median(means[class]), deviation}, true
		}
	}
	for _, st := range stained {
		var shifts []float64
		for class, levels := range st.types {
			if cohort, known := typical[class]; known {
				shifts = append(shifts, (float64(levels.means[m])-cohort[0])/cohort[1])
			}
		}
		if st.shifts == nil {
			st.shifts = make([]float64, len(s.markers))
		}
		st.shifts[m] = anova.Median(shifts)
	}
	return varies
}

func (m *measure) flag(samples []*sample) {
	median := anova.Median(each(samples, m.of))
	deviation := anova.Median(each(samples, func(s *sample) float64 { return math.Abs(m.of(s) - median) })) / 0.6745
	m.outliers = map[*sample]bool{}
	for _, s := range samples {
		switch x := m.of(s); {
		case !(math.Abs(x-median) > maxZ*deviation):
			continue
		case m.marker < 0 && x-median > minExcess:
			s.flags = append(s.flags, report.Percent(x)+" "+m.name)
		case m.marker >= 0 && x-median > minShift:
			s.flags = append(s.flags, m.name+" bright")
		case m.marker >= 0 && median-x > minShift:
			s.flags = append(s.flags, m.name+" dim")
		default:
			continue
		}
		m.outliers[s] = true
	}
}

// ofUnits returns the mean over each unit's samples.
func (m *measure) ofUnits(units []*unit) []float64 {
	return each(units, func(u *unit) (mean float64) {
		values := slices.DeleteFunc(each(u.samples, m.of), math.IsNaN)
		for _, x := range values {
			mean += x
		}
		return mean / float64(len(values))
	})
}

func (s *study) testQuality(ctx context.Context) error {
	family := anova.NewFamily(s.anova())
	for i := range s.measures {
		if s.measures[i].test.Q = math.NaN(); s.testable {
			family.Add(s.measures[i].ofUnits(s.units))
		}
	}
	if !s.testable {
		return nil
	}
	results, err := family.Test(ctx)
	var markers, others []string
	for i, r := range results {
		m := &s.measures[i]
		if m.test = r; m.differs() && m.marker >= 0 {
			markers = append(markers, m.name)
		} else if m.differs() {
			others = append(others, m.name)
		}
	}
	if markers != nil {
		s.notef("The groups differ in the staining of %s, in most cell types at once. That can pass for biology: check whether they were stained or imaged apart.", list(markers))
	}
	if others != nil {
		s.notef("The groups differ in their share of %s, which can be a sign of other staining and can pass for biology.", strings.Join(others, " and "))
	}
	return err
}

// differs reports whether the groups differ in a measure, by enough to move cells from one label to another.
func (m *measure) differs() bool {
	const minMarker, minShare = 0.25, 0.02
	return m.test.Q <= alpha && (math.Abs(m.test.Effect) >= minMarker || m.marker < 0 && math.Abs(m.test.Effect) >= minShare)
}
