package study

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/lazy"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/phenotypes"
)

// marker is a stain, and the place among the features of the column that stands for it.
type marker struct {
	name    string
	feature int
}

// staining describes the markers of one sample. Its slices are by marker.
type staining struct {
	means []float64
	// types holds each class that has enough cells.
	types map[int32]typeLevels
	// shifts is how far the sample lies from the cohort, in standard deviations of the cells of one type.
	shifts     []float64
	correction cells.Correction
	// refusal is why the run would not encode the sample.
	refusal error
}

// typeLevels holds the mean and standard deviation of each marker's square root, which tames its long tail in any units.
type typeLevels struct{ means, deviations []float32 }

func (s *study) loadModel() (err error) {
	if s.Run == "" {
		return nil
	}
	if s.model, err = escell.Load(s.Run); err != nil {
		return err
	}
	if s.model.Patch != nil {
		return fmt.Errorf("%s looks at pixels, so it has no corrections for tables; leave out --run", s.Run)
	}
	s.model = s.model.WithThreads(1) // The samples are spread over the cores.
	return nil
}

var averageName = lazy.Regexp(`(?i)mean|median|avg|average`)

// chooseMarkers returns the features to read. The first average among a marker's columns stands for it.
func (s *study) chooseMarkers(stream *tables.Stream) (features []string, err error) {
	all := slices.DeleteFunc(stream.Columns(tables.Feature), func(name string) bool {
		return slices.Contains(s.keys, name) || slices.ContainsFunc(s.labels, func(l *labelling) bool { return l.column == name })
	})
	if s.model != nil {
		all = s.model.Features
		if _, err := tables.Match(all, stream.Columns("")); err != nil {
			return nil, fmt.Errorf("the corrections of %s come from the measurements, which an encoded table lacks; name the tables that were encoded with --measurements: %w", s.Run, err)
		}
	}
	places := map[string]int{}
	for f, feature := range all {
		name := phenotypes.Marker(feature)
		switch at, known := places[name]; {
		case phenotypes.IsShape(feature):
		case !known:
			places[name], s.markers = len(s.markers), append(s.markers, marker{name, f})
		case averageName().MatchString(feature) && !averageName().MatchString(all[s.markers[at].feature]):
			s.markers[at].feature = f
		}
	}
	if s.model != nil {
		return all, nil
	}
	for m := range s.markers {
		features, s.markers[m].feature = append(features, all[s.markers[m].feature]), m
	}
	return features, nil
}

// measure describes a sample's staining from its subsample. It returns nil if no features were read.
func (s *study) measure(c *tables.SampleCells) *staining {
	const minTypeCells = 10
	if len(c.Subsample) == 0 {
		return nil
	}
	width, classes := len(c.Subsample)/len(c.SubsampleLabels), c.SubsampleLabels
	st := &staining{means: make([]float64, len(s.markers)), types: map[int32]typeLevels{}}
	if s.model != nil {
		classes = st.correct(s.model, slices.Clone(c.Subsample))
	}
	type sums struct{ cells, roots, squares float64 }
	byClass, counts := map[int32][]sums{}, make([]float64, len(s.markers))
	for i, class := range classes {
		if byClass[class] == nil {
			byClass[class] = make([]sums, len(s.markers))
		}
		row, into := c.Subsample[i*width:], byClass[class]
		for m, marker := range s.markers {
			if x := float64(row[marker.feature]); !math.IsNaN(x) {
				st.means[m], counts[m] = st.means[m]+x, counts[m]+1
				into[m] = sums{into[m].cells + 1, into[m].roots + math.Copysign(math.Sqrt(math.Abs(x)), x), into[m].squares + math.Abs(x)}
			}
		}
	}
	for m := range st.means {
		st.means[m] /= counts[m]
	}
	for class, markers := range byClass {
		if class < 0 || !slices.ContainsFunc(markers, func(s sums) bool { return s.cells >= minTypeCells }) {
			continue
		}
		st.types[class] = typeLevels{
			each(markers, func(s sums) float32 { return float32(s.roots / s.cells) }),
			each(markers, func(s sums) float32 {
				mean := s.roots / s.cells
				if variance := s.squares/s.cells - mean*mean; variance > 1e-10*mean*mean {
					return float32(math.Sqrt(variance))
				}
				return 0
			}),
		}
	}
	return st
}

// correct finds the correction that a model gives a sample, and returns the phenotype of each cell after it.
func (st *staining) correct(model *escell.Model, values []float32) []int32 {
	st.correction, st.refusal = model.Correct(values)
	classes := make([]int32, len(values)/len(model.Features))
	naming, err := model.Name(values)
	if err != nil {
		st.refusal = err
		return classes
	}
	first, ofEntry := map[string]int32{}, make([]int32, len(model.Lexicon))
	for entry, word := range model.Lexicon {
		if _, known := first[word.Phenotype]; !known || word.Phenotype == "" {
			first[word.Phenotype] = int32(entry)
		}
		ofEntry[entry] = first[word.Phenotype]
	}
	for i, entry := range naming.Symbols {
		if classes[i] = cells.Unlabelled; entry >= 0 {
			classes[i] = ofEntry[entry]
		}
	}
	return classes
}

// useTrainingCorrections gives the cells of a training the corrections that they had there, which were found among
// its samples and so differ from those of encode.
func (s *study) useTrainingCorrections(measured []*sample) error {
	if !s.ofTraining || s.model == nil || !runfolder.IsRun(s.Run) {
		return nil
	}
	run, err := escell.Open(s.Run)
	if err != nil {
		return err
	}
	for _, sample := range measured {
		sample.staining.correction = run.Record.Corrections[sample.name]
	}
	return nil
}

// readMeasurements finds each sample's staining in other tables than its labels.
func (s *study) readMeasurements(ctx context.Context) error {
	if s.Measurements == nil {
		return nil
	}
	stream, err := tables.OpenStream(ctx, s.Measurements, s.Table)
	if err != nil {
		return err
	}
	defer stream.Close()
	selection := tables.Selection{Keys: stream.Columns(tables.Sample)}
	if selection.Features, err = s.chooseMarkers(stream); err != nil {
		return err
	}
	if len(selection.Keys) == 0 || len(s.markers) == 0 {
		return fmt.Errorf("%s needs a column of samples and columns of markers; give the tables that were encoded", s.Measurements[0])
	}
	if column, err := stream.Find(s.labels[0].column); err == nil {
		selection.Labels = []string{column}
	} else if s.model == nil {
		s.notef("The measurements have no labels, so a sample's mix of cells counts as staining; with --run, like cells are compared.")
	}
	measured, _, err := collect(ctx, stream, selection, func(c *tables.SampleCells) *sample { return &sample{staining: s.measure(c)} })
	if err != nil {
		return err
	}
	if err := s.useTrainingCorrections(measured); err != nil {
		return err
	}
	index := &sheet{path: s.Measurements[0], columns: selection.Keys, rows: each(measured, func(s *sample) tables.Record { return tables.Record{Cells: s.keys} })}
	rows, err := index.join(s.samples, s.keys, "")
	if err != nil {
		return fmt.Errorf("%s has none of the cells' samples, such as %q; give the tables that were encoded", index.path, s.samples[0].name)
	}
	var missing []string
	for i, row := range rows {
		if row < 0 {
			missing = append(missing, s.samples[i].name)
		} else {
			s.samples[i].staining = measured[row].staining
		}
	}
	if missing != nil {
		s.notef("The measurements lack these samples: %s.", list(missing))
	}
	return nil
}
