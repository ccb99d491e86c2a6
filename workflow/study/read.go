package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/escell/escell/internal/natural"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells/spatial"
	"github.com/escell/escell/sdk/cells/tables"
)

const (
	// maxContactLabels bounds the pairs of labels, which grow with its square.
	maxContactLabels = 128
	// A cell is doubtful if its confidence is below minConfidence.
	minConfidence = 0.5
	// maxSpots is the number of cells that a map shows.
	maxSpots = 4000
)

// sample is what is kept of one sample's cells. Classes are in the reader's numbers.
type sample struct {
	name, group, patient string
	keys                 []string
	cells                int
	// counts is by labelling and class.
	counts [][]int
	// contacts is nil without positions, and failure says why if there are some.
	contacts *spatial.Contacts
	failure  error
	// novel and doubtful are shares of the labelled cells, or NaN.
	novel, doubtful float64
	spots           []spot
	staining        *staining
	flags           []string
}

// spot is a cell on a map.
type spot struct {
	x, y  float32
	class int32
}

// count returns the cells of a class of a labelling.
func (s *sample) count(labelling, code int) int {
	if code >= len(s.counts[labelling]) {
		return 0
	}
	return s.counts[labelling][code]
}

func (s *sample) labelled(labelling int) (total int) {
	for _, count := range s.counts[labelling] {
		total += count
	}
	return total
}

func (s *study) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// read passes over the cells, and over their measurements if those are in other tables.
func (s *study) read(ctx context.Context) (err error) {
	switch {
	case s.By == "":
		return errors.New("name the column of groups with --by")
	case !(s.Touch >= 0) || math.IsInf(s.Touch, 1):
		return fmt.Errorf("the touching distance is %v and must be a positive number", s.Touch)
	case s.Samples != "":
		if s.sheet, err = readSheet(ctx, s.Samples, s.Table); err != nil {
			return err
		}
	}
	stream, err := tables.OpenStream(ctx, s.Paths, s.Table)
	if err != nil {
		return err
	}
	defer stream.Close()
	s.Notes = append(s.Notes, stream.Notes()...)
	if err := s.chooseKeys(stream); err != nil {
		return err
	}
	if err := s.chooseLabels(ctx, stream); err != nil {
		return err
	}
	if err := s.loadModel(); err != nil {
		return err
	}
	selection := tables.Selection{Keys: s.keys, Numbers: slices.DeleteFunc([]string{s.novel, s.confidence}, func(name string) bool { return name == "" })}
	for _, l := range s.labels {
		selection.Labels = append(selection.Labels, l.column)
	}
	if s.Measurements == nil {
		if selection.Features, err = s.chooseMarkers(stream); err != nil {
			return err
		}
	}
	var classes [][]string
	if s.samples, classes, err = collect(ctx, stream, selection, s.summarise); err != nil {
		return err
	}
	if err := s.nameClasses(classes); err != nil {
		return err
	}
	s.noteContacts()
	return s.readMeasurements(ctx)
}

// collect returns what summarise makes of each sample.
func collect(ctx context.Context, stream *tables.Stream, selection tables.Selection, summarise func(*tables.SampleCells) *sample) ([]*sample, [][]string, error) {
	var lock sync.Mutex
	byIndex := map[int]*sample{}
	names, classes, err := stream.EachSample(ctx, selection, func(c *tables.SampleCells) error {
		summary := summarise(c)
		summary.keys, summary.cells = c.Keys, c.Cells
		lock.Lock()
		defer lock.Unlock()
		byIndex[c.Index] = summary
		return nil
	})
	samples := make([]*sample, len(names))
	for i, name := range names {
		samples[i] = byIndex[i]
		samples[i].name = cmp.Or(name, "(no name)")
	}
	return samples, classes, err
}

func (s *study) summarise(c *tables.SampleCells) *sample {
	summary := &sample{novel: math.NaN(), doubtful: math.NaN(), staining: s.measure(c)}
	for i, labels := range c.Labels {
		counts := make([]int, c.Classes[i]+1)
		for _, class := range labels {
			counts[class+1]++
		}
		summary.counts = append(summary.counts, counts[1:])
	}
	if s.novel != "" {
		summary.novel = shareOf(c.Numbers[0], c.Labels[0], func(x float32) bool { return x > 0 })
	}
	if s.confidence != "" {
		summary.doubtful = shareOf(c.Numbers[len(c.Numbers)-1], c.Labels[0], func(x float32) bool { return x < minConfidence })
	}
	if c.X == nil {
		return summary
	}
	if s.labels[0].kind != kindNiche && c.Classes[0] <= maxContactLabels {
		summary.contacts, summary.failure = spatial.CountContacts(c.X, c.Y, c.Labels[0], c.Classes[0], s.Touch)
	}
	mapped, shown := c.Labels[s.mapped()], min(c.Cells, maxSpots)
	summary.spots = make([]spot, 0, shown)
	for i := range shown {
		// One cell is taken from each stretch of rows, at a place that does not fall in step with a raster.
		from, to := i*c.Cells/shown, (i+1)*c.Cells/shown
		if row := from + int(uint32(i)*0x9e3779b9>>8)%(to-from); mapped[row] >= 0 && !math.IsNaN(float64(c.X[row]+c.Y[row])) {
			summary.spots = append(summary.spots, spot{c.X[row], c.Y[row], mapped[row]})
		}
	}
	return summary
}

// mapped returns the labelling that the maps show: the niches if there are any.
func (c *columns) mapped() int {
	return max(slices.IndexFunc(c.labels, func(l *labelling) bool { return l.kind == kindNiche }), 0)
}

// shareOf returns the share of the labelled cells with a value for which a test holds.
func shareOf(values []float32, labels []int32, holds func(float32) bool) float64 {
	var part, all float64
	for i, x := range values {
		if labels[i] >= 0 && !math.IsNaN(float64(x)) {
			if all++; holds(x) {
				part++
			}
		}
	}
	return part / all
}

func (s *study) nameClasses(classes [][]string) error {
	for i, l := range s.labels {
		l.codes = numbers.Span[int](0, len(classes[i]))
		slices.SortFunc(l.codes, func(a, b int) int { return strings.Compare(natural.Key(classes[i][a]), natural.Key(classes[i][b])) })
		for _, code := range l.codes {
			l.names = append(l.names, classes[i][code])
		}
	}
	if len(s.labels[0].names) == 0 {
		return fmt.Errorf("no cell has a label in the column %q; name another with --label", s.labels[0].column)
	}
	var all, labelled int
	for _, sample := range s.samples {
		all, labelled = all+sample.cells, labelled+sample.labelled(0)
	}
	if labelled < all {
		s.notef("%d of %d cells have no %s, and are left out of the fractions and contacts.", all-labelled, all, s.labels[0].column)
	}
	return nil
}

// noteContacts says why any samples with positions have no contacts.
func (s *study) noteContacts() {
	crowded := len(s.labels[0].names) > maxContactLabels
	var failed []string
	var failure error
	for _, sample := range s.samples {
		if crowded {
			sample.contacts = nil
		} else if sample.failure != nil {
			failed, failure = append(failed, sample.name), cmp.Or(failure, sample.failure)
		}
	}
	if crowded && s.samples[0].spots != nil {
		s.notef("Contacts are not counted for %d labels; the limit is %d.", len(s.labels[0].names), maxContactLabels)
	}
	if failed != nil {
		s.notef("Contacts are not counted in %s: %v.", list(failed), failure)
	}
}

// list joins some names for a message.
func list(names []string) string {
	const shown = 6
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
