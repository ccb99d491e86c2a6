package study

import (
	"math"
	"strings"

	"github.com/escell/escell/sdk/cells/spatial"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow/internal/anova"
)

// The names of the tables.
const (
	compositionTable = "composition"
	wordsTable       = "composition-words"
	nichesTable      = "composition-niches"
	testsTable       = "tests"
	contactsTable    = "contacts"
	qualityTable     = "quality"
	stainingTable    = "staining"
)

var tableNames = []string{compositionTable, wordsTable, nichesTable, testsTable, contactsTable, qualityTable, stainingTable}

// column gives one column of a table from its rows.
type column[Row any] struct {
	name   string
	values func([]Row) tables.Values
}

func texts[Row any](name string, of func(Row) string) column[Row] {
	return column[Row]{name, func(rows []Row) tables.Values { return tables.Values{Texts: each(rows, of)} }}
}

func ints[Row any](name string, of func(Row) int) column[Row] {
	return column[Row]{name, func(rows []Row) tables.Values {
		return tables.Values{Ints: each(rows, func(row Row) int64 { return int64(of(row)) })}
	}}
}

func doubles[Row any](name string, of func(Row) float64) column[Row] {
	return column[Row]{name, func(rows []Row) tables.Values { return tables.Values{Doubles: each(rows, of)} }}
}

// floats is doubles with about seven digits.
func floats[Row any](name string, of func(Row) float64) column[Row] {
	return column[Row]{name, func(rows []Row) tables.Values {
		return tables.Values{Floats: each(rows, func(row Row) float32 { return float32(of(row)) })}
	}}
}

func frame[Row any](rows []Row, columns ...column[Row]) tables.Frame {
	return tables.Frame{
		Columns: each(columns, func(c column[Row]) string { return c.name }), Rows: len(rows),
		Values: func(column, first, count int) tables.Values { return columns[column].values(rows[first:][:count]) },
	}
}

// entry is a row about a sample, and one or two of its classes or measures.
type entry struct {
	*sample
	a, b int32
}

// sampleFrame is a frame whose first columns name the sample and its group.
func sampleFrame(rows []entry, columns ...column[entry]) tables.Frame {
	return frame(rows, append([]column[entry]{
		texts("sample", func(e entry) string { return e.name }), texts("group", func(e entry) string { return e.group }),
	}, columns...)...)
}

// entries returns count rows for each sample.
func (s *study) entries(count int) (rows []entry) {
	for _, sample := range s.samples {
		for a := range int32(count) {
			rows = append(rows, entry{sample: sample, a: a})
		}
	}
	return rows
}

func (s *study) makeTables() {
	s.Tables = map[string]tables.Frame{testsTable: s.testsFrame(), qualityTable: s.qualityFrame()}
	for i, l := range s.labels {
		s.Tables[l.table] = sampleFrame(s.entries(len(l.names)),
			texts("label", func(e entry) string { return l.names[e.a] }),
			ints("count", func(e entry) int { return e.count(i, l.codes[e.a]) }),
			doubles("fraction", func(e entry) float64 { return float64(e.count(i, l.codes[e.a])) / float64(e.labelled(i)) }))
	}
	if s.hasContacts() {
		s.Tables[contactsTable] = s.contactsFrame()
	}
	if s.stains() > 0 {
		s.Tables[stainingTable] = s.stainingFrame()
	}
}

// stains counts the measures that are of markers.
func (q *quality) stains() (count int) {
	for count < len(q.measures) && q.measures[count].marker >= 0 {
		count++
	}
	return count
}

func (s *study) testsFrame() tables.Frame {
	return frame(s.Tests,
		texts("kind", func(t Test) string { return t.Kind }),
		texts("label", func(t Test) string { return t.Label }),
		texts("other", func(t Test) string { return t.Other }),
		doubles("effect", func(t Test) float64 { return t.Effect }),
		doubles("p", func(t Test) float64 { return t.P }),
		doubles("q", func(t Test) float64 { return t.Q }),
		doubles("low", func(t Test) float64 { return t.Low }),
		doubles("high", func(t Test) float64 { return t.High }),
		texts("group", func(t Test) string { return t.Group }),
		texts("reference", func(t Test) string { return t.Reference }),
		ints("patients", func(t Test) int { return t.Patients }),
		doubles("share_p", func(t Test) float64 { return t.ShareP }),
		texts("column", func(t Test) string { return t.Column }))
}

// contactsFrame has a row for each two labels that a sample has.
func (s *study) contactsFrame() tables.Frame {
	l := s.labels[0]
	var rows []entry
	for _, sample := range s.samples {
		for a := 0; a < len(l.codes) && sample.contacts != nil; a++ {
			for b := a; b < len(l.codes); b++ {
				if sample.contacts.Expected(l.codes[a], l.codes[b]) > 0 {
					rows = append(rows, entry{sample, int32(a), int32(b)})
				}
			}
		}
	}
	of := func(method func(*spatial.Contacts, int, int) float64) func(entry) float64 {
		return func(e entry) float64 { return method(e.contacts, l.codes[e.a], l.codes[e.b]) }
	}
	count, expected := func(e entry) int { return e.contacts.Count(l.codes[e.a], l.codes[e.b]) }, of((*spatial.Contacts).Expected)
	return sampleFrame(rows,
		texts("label", func(e entry) string { return l.names[e.a] }),
		texts("other", func(e entry) string { return l.names[e.b] }),
		ints("count", count), floats("expected", expected),
		floats("log2_ratio", func(e entry) float64 { return enrichment(count(e), expected(e)) }),
		floats("z", of((*spatial.Contacts).Z)))
}

func (s *study) qualityFrame() tables.Frame {
	return sampleFrame(s.entries(1),
		texts("patient", func(e entry) string { return e.patient }),
		ints("cells", func(e entry) int { return e.cells }),
		floats("touch", func(e entry) float64 {
			if e.contacts == nil || e.contacts.Touch == 0 {
				return math.NaN()
			}
			return e.contacts.Touch
		}),
		floats("novel", func(e entry) float64 { return e.novel }),
		floats("doubtful", func(e entry) float64 { return e.doubtful }),
		texts("flags", func(e entry) string { return strings.Join(e.flags, "; ") }))
}

func (s *study) stainingFrame() tables.Frame {
	mean := func(sample *sample, m measure) float64 {
		if sample.staining == nil {
			return math.NaN()
		}
		return sample.staining.means[m.marker]
	}
	cohort := each(s.measures[:s.stains()], func(m measure) float64 {
		return anova.Median(each(s.samples, func(sample *sample) float64 { return mean(sample, m) }))
	})
	return sampleFrame(s.entries(len(cohort)),
		texts("marker", func(e entry) string { return s.measures[e.a].name }),
		floats("mean", func(e entry) float64 { return mean(e.sample, s.measures[e.a]) }),
		floats("cohort_mean", func(e entry) float64 { return cohort[e.a] }),
		floats("shift", func(e entry) float64 { return s.measures[e.a].of(e.sample) }),
		floats("correction", func(e entry) float64 { return s.correction(e.sample, s.measures[e.a]) }),
		ints("flagged", func(e entry) int {
			if s.measures[e.a].outliers[e.sample] {
				return 1
			}
			return 0
		}))
}

// correction returns the factor by which the run multiplies a marker's brightest population in a sample, or NaN without a run.
func (q *quality) correction(sample *sample, m measure) float64 {
	if q.model == nil || sample.staining == nil {
		return math.NaN()
	}
	for _, a := range sample.staining.correction {
		if a.Feature == q.markers[m.marker].feature {
			return float64(a.Bright)
		}
	}
	return 1
}
