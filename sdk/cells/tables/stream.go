package tables

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// Stream is a cohort that is read one sample at a time. Its columns get their roles from their names and first rows.
type Stream struct{ plan *plan }

// OpenStream opens files, or the tables in folders, as one cohort. Options.Label and Options.Labels play no part.
func OpenStream(ctx context.Context, paths []string, o Options) (*Stream, error) {
	o.Label, o.Labels = "", ""
	c, err := openCohort(ctx, paths, o)
	if err != nil {
		return nil, err
	}
	var p *plan
	if err = c.omitNonCells(ctx); err == nil {
		p, err = newPlan(ctx, c, nil, o)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return &Stream{p}, nil
}

// Close removes any temporary copies of the files.
func (s *Stream) Close() { s.plan.close() }

// Notes returns lines to show the user.
func (s *Stream) Notes() []string { return abridge(s.plan.notes) }

// Find returns the name of the column that a user means, which may differ in letter case or punctuation.
func (s *Stream) Find(name string) (string, error) {
	i, err := find(name, s.plan.names)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.plan.title(), err)
	}
	return s.plan.names[i], nil
}

// Columns returns the columns of a role, or all for "". Those of a Sample come with the finest first, those of a Label are the likely
// labels, those of a Position are the coordinates, and those of a Feature are in every file.
func (s *Stream) Columns(role Role) (names []string) {
	p := s.plan
	columns := p.having(role)
	switch role {
	case "":
		return slices.Clone(p.names)
	case Sample:
		columns = p.sampleColumns()
	case Label:
		columns = p.using(className)
	case Position:
		columns = slices.Concat(p.x, p.y)
	case Feature:
		columns = slices.DeleteFunc(columns, func(i int) bool { return p.wordy(i) || p.lacking(i) != nil })
	}
	for _, i := range columns {
		names = append(names, p.names[i])
	}
	return names
}

// Repeats reports whether two columns of the first file hold the same texts in its first rows.
func (s *Stream) Repeats(ctx context.Context, a, b string) (same bool, err error) {
	var places []int
	for _, name := range []string{a, b} {
		i := slices.Index(s.plan.names, name)
		if i == absent || s.plan.place(0, i) == absent {
			return false, nil
		}
		places = append(places, s.plan.place(0, i))
	}
	if a == b {
		return true, nil
	}
	err = peek(ctx, s.plan.files[0], nil, places, func(b *source.Block) bool {
		same = slices.EqualFunc(b.Kept[0].Texts, b.Kept[1].Texts, bytes.Equal)
		return false
	})
	return same, err
}

// Selection names the columns that [Stream.EachSample] reads.
type Selection struct {
	// Keys tell the samples apart. Labels hold classes, and Numbers values that are wanted of every cell.
	Keys, Labels, Numbers []string
	// Features are read for a subsample of each sample. Text in them is a missing value.
	Features []string
}

// SampleCells holds the cells of one sample, with the columns of a [Selection].
type SampleCells struct {
	// Index counts the samples in the order of their first rows.
	Index int
	Keys  []string
	Cells int
	// Labels holds, for each column, each cell's class or cells.Unlabelled. All of a column's are below its Classes.
	Labels  [][]int32
	Classes []int
	Numbers [][]float32
	// X and Y are nil in a table without coordinates.
	X, Y []float32
	// Subsample holds a row of the features for up to 3,000 cells. SubsampleLabels holds their first label.
	Subsample       []float32
	SubsampleLabels []int32
}

// EachSample calls visit for every sample, on several goroutines, and returns the names of the samples and of each label
// column's classes. The cells are valid until visit returns.
//
// Where each sample's rows lie together, it reads the tables once and holds a few samples. A sample whose rows are
// scattered takes a further pass, and is visited again with them all. Only the last visit of an Index counts, and only its error.
func (s *Stream) EachSample(ctx context.Context, columns Selection, visit func(*SampleCells) error) (samples []string, classes [][]string, err error) {
	r, err := newSampleReader(s.plan, columns, visit)
	if err == nil {
		err = r.read(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, column := range r.labels {
		classes = append(classes, column.names())
	}
	naming := tagger{samples: r.keys}
	for _, sample := range r.samples {
		naming.sampleNames.texts = append(naming.sampleNames.texts, strings.Join(sample.keys, "\x00"))
	}
	samples = naming.samplesNamed()
	for i, sample := range r.samples {
		if sample.err != nil {
			return nil, nil, fmt.Errorf("%s, sample %q: %w", s.plan.title(), samples[i], sample.err)
		}
	}
	return samples, classes, nil
}
