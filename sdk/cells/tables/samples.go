package tables

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/reservoir"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// sampleCorrections holds the correction of each sample of a cohort that streams past.
type sampleCorrections struct {
	*tagger
	columns []int     // the cohort's, that tell the samples apart
	samples []*sample // by code
	fit     func(values []float32) (cells.Correction, error)
	fitting errgroup.Group
	// open holds the samples whose subsamples are in memory, the one that was seen last at the end.
	open []*sample
}

type sample struct {
	file       string
	subsample  *reservoir.Reservoir
	closed     bool // it was fitted before the end of this pass
	reopened   bool // and came back, so it needs another
	done       bool
	correction cells.Correction
	err        error
}

// correctSamples passes over a cohort to fit each sample's correction. Memory holds the subsamples of a few samples
// at a time. That is enough where each sample's rows lie together; those of many mixed samples take further passes.
// It returns nil if no sample needs a correction.
func (c *cohort) correctSamples(ctx context.Context, features []int, group string, a Annotation) (*sampleCorrections, error) {
	const maxValues = 1 << 22
	p, err := newPlan(ctx, c, a.Features, Options{Group: group})
	if err != nil {
		return nil, err
	}
	s := &sampleCorrections{columns: p.sampleColumns(), tagger: newTagger(p), fit: a.Correct}
	s.fitting.SetLimit(cores.Count(c.threads))
	maxOpen := max(maxValues/len(features)/reservoir.Capacity(len(features)), 2)
	for first := true; first || slices.ContainsFunc(s.samples, func(s *sample) bool { return !s.done }); first = false {
		_, err := c.scan(ctx, source.Request{Numbers: features, Keep: s.keep}, func() source.Worker {
			return source.Worker{Work: func(*source.Block) error { return nil }, Commit: func(b *source.Block) error {
				eachRun(b, s.tagger.samples, func(key []byte, from, to int) {
					if sample := s.find(key, b.File.Name, len(features), maxOpen, first); sample != nil {
						sample.subsample.Add(b.Numbers[from*len(features) : to*len(features)])
					}
				})
				return nil
			}}
		})
		for err == nil && len(s.open) > 0 {
			s.closeOldest()
		}
		if _ = s.fitting.Wait(); err != nil { // Each sample keeps its own error.
			return nil, err
		}
		for _, sample := range s.samples {
			sample.done, sample.closed, sample.reopened = sample.done || sample.closed && !sample.reopened, false, false
		}
	}
	names := s.samplesNamed()
	for i, sample := range s.samples {
		if sample.err != nil && names[i] != "" {
			return nil, fmt.Errorf("%s, sample %q: %w", sample.file, names[i], sample.err)
		} else if sample.err != nil {
			return nil, fmt.Errorf("%s: %w", sample.file, sample.err)
		}
	}
	for i, sample := range s.samples {
		a.Corrected(cmp.Or(names[i], sample.file), sample.correction)
	}
	if !slices.ContainsFunc(s.samples, func(s *sample) bool { return len(s.correction) > 0 }) {
		return nil, nil
	}
	return s, nil
}

// find returns the sample with a key if this pass collects its rows, and otherwise nil.
func (s *sampleCorrections) find(key []byte, file string, width, maxOpen int, firstPass bool) *sample {
	code := int(s.sampleNames.count(key))
	if code == len(s.samples) {
		s.samples = append(s.samples, &sample{file: file})
	}
	found := s.samples[code]
	switch {
	case found.done:
		return nil
	case found.closed:
		found.reopened = true
		return nil
	case found.subsample != nil:
		if firstPass && s.open[len(s.open)-1] != found {
			s.open = append(slices.DeleteFunc(s.open, func(other *sample) bool { return other == found }), found)
		}
		return found
	case len(s.open) == maxOpen && !firstPass: // It waits for a later pass, so that this one is sure to finish some.
		return nil
	case len(s.open) == maxOpen:
		s.closeOldest()
	}
	found.subsample, s.open = reservoir.New(width), append(s.open, found)
	return found
}

func (s *sampleCorrections) closeOldest() {
	oldest, values := s.open[0], s.open[0].subsample.Values
	oldest.subsample, oldest.closed, s.open = nil, true, s.open[1:]
	s.fitting.Go(func() error {
		oldest.correction, oldest.err = s.fit(values)
		return nil
	})
}

// apply corrects a block's numbers. Places holds those of the sample columns among its kept ones.
func (s *sampleCorrections) apply(b *source.Block, places []int) {
	width := len(b.Numbers) / b.Rows
	eachRun(b, places, func(key []byte, from, to int) {
		if code, known := s.sampleNames.codes[string(key)]; known {
			s.samples[code].correction.Apply(b.Numbers[from*width:to*width], width)
		}
	})
}

// eachRun calls visit with the key of each run of rows that are of one sample.
func eachRun(b *source.Block, places []int, visit func(key []byte, from, to int)) {
	key, next, from := sampleKey(nil, b, places, 0), []byte(nil), 0
	for row := 1; row < b.Rows && len(places) > 0; row++ {
		if next = sampleKey(next, b, places, row); !bytes.Equal(key, next) {
			visit(key, from, row)
			key, next, from = next, key, row
		}
	}
	visit(key, from, b.Rows)
}

// sampleKey overwrites key with the values of a row's sample columns, each followed by a zero byte.
func sampleKey(key []byte, b *source.Block, places []int, row int) []byte {
	key = key[:0]
	for _, place := range places {
		start := len(key)
		key = b.Kept[place].AppendCell(key, row)
		key = append(append(key[:start], bytes.TrimSpace(key[start:])...), 0)
	}
	return key
}
