package tables

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/reservoir"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

const maxStreamedSamples = 1 << 16

// maxHeldValues bounds the memory of a pass over scattered samples. Tests lower it.
var maxHeldValues = 1 << 27

// sampleReader gathers the rows of a scan by sample.
type sampleReader struct {
	*plan
	request source.Request
	// These are places in the request. The features are its first numbers.
	keys, numbers, xs, ys []int
	features              int
	labels                []*classColumnReader

	byKey     map[string]*streamedSample
	samples   []*streamedSample
	firstPass bool
	last      *streamedSample // the one that the first pass is gathering

	visit    func(*SampleCells) error
	visiting errgroup.Group
	buffers  sync.Pool
	row      []float32
}

type streamedSample struct {
	index, rows int
	keys        []string
	scattered   bool
	// buffer is set while a pass gathers the sample.
	buffer    *SampleCells
	subsample *reservoir.Reservoir
	err       error
}

// classColumnReader numbers the classes of a column as they come, with all spellings of one under one number.
type classColumnReader struct {
	slot    int
	texts   dictionary
	of      []int32 // the class of each text
	classes map[string]int32
}

func newSampleReader(p *plan, s Selection, visit func(*SampleCells) error) (*sampleReader, error) {
	r := &sampleReader{plan: p, request: source.Request{Lenient: true}, byKey: map[string]*streamedSample{}, visit: visit}
	var used []int
	var err error
	slots := func(list *[]int, names []string, everywhere bool) (places []int) {
		for _, name := range names {
			column, missing := find(name, p.names)
			if missing != nil {
				err = fmt.Errorf("%s: %w", p.title(), missing)
			} else if file := p.lacking(column); file != nil && everywhere {
				err = fmt.Errorf("%s has no column %q, which other files have; add it, or leave out that file", file.Name, name)
			}
			used, places = append(used, column), append(places, slot(list, column))
		}
		return places
	}
	slots(&r.request.Numbers, s.Features, true)
	r.features = len(r.request.Numbers)
	r.numbers, r.keys = slots(&r.request.Numbers, s.Numbers, false), slots(&r.request.Keep, s.Keys, false)
	for i, place := range slots(&r.request.Keep, s.Labels, true) {
		r.labels = append(r.labels, &classColumnReader{slot: place, texts: labelsIn(s.Labels[i]), classes: map[string]int32{}})
	}
	for i := range p.x {
		r.xs, r.ys = append(r.xs, slot(&r.request.Numbers, p.x[i])), append(r.ys, slot(&r.request.Numbers, p.y[i]))
	}
	if err != nil {
		return nil, err
	}
	r.visiting.SetLimit(cores.Count(p.threads))
	return r, p.checkNamesakes(slices.Concat(used, p.x, p.y), func(i int) bool { return p.columns[i].ignored }, "--ignore")
}

func (r *sampleReader) read(ctx context.Context) error {
	for r.firstPass = true; r.firstPass || r.openScattered(); r.firstPass = false {
		_, err := r.scan(ctx, r.request, r.newWorker)
		for _, s := range r.samples {
			if err == nil && s.buffer != nil {
				r.deliver(s)
			}
		}
		if _ = r.visiting.Wait(); err != nil { // Each sample keeps its own error.
			return err
		}
	}
	if len(r.samples) == 0 {
		return fmt.Errorf("%s has a header and no rows", r.title())
	}
	return nil
}

// openScattered chooses the samples of a further pass, and reports whether there are any.
func (r *sampleReader) openScattered() bool {
	held := 0
	for _, s := range r.samples {
		values := 1 + s.rows*(len(r.labels)+len(r.numbers)+2) + min(s.rows, reservoir.Capacity(r.features+1))*2*r.features
		if s.scattered && (held == 0 || held+values <= maxHeldValues) {
			s.scattered, held = false, held+values
			r.open(s)
		}
	}
	return held > 0
}

func (r *sampleReader) open(s *streamedSample) {
	b, ok := r.buffers.Get().(*SampleCells)
	if !ok {
		b = &SampleCells{Labels: make([][]int32, len(r.labels)), Numbers: make([][]float32, len(r.numbers))}
	}
	b.Index, b.Keys, b.Cells, b.Classes = s.index, s.keys, 0, nil
	for i := range b.Labels {
		b.Labels[i] = slices.Grow(b.Labels[i][:0], s.rows)
	}
	for i := range b.Numbers {
		b.Numbers[i] = slices.Grow(b.Numbers[i][:0], s.rows)
	}
	if r.xs != nil {
		b.X, b.Y = slices.Grow(b.X[:0], s.rows), slices.Grow(b.Y[:0], s.rows)
	}
	s.buffer, s.subsample = b, reservoir.New(r.features+1)
}

func (r *sampleReader) deliver(s *streamedSample) {
	b, subsample := s.buffer, s.subsample.Values
	s.buffer, s.subsample = nil, nil
	for _, column := range r.labels {
		b.Classes = append(b.Classes, len(column.classes))
	}
	r.visiting.Go(func() error {
		b.Subsample, b.SubsampleLabels = b.Subsample[:0], b.SubsampleLabels[:0]
		for row := range slices.Chunk(subsample, r.features+1) {
			b.Subsample, b.SubsampleLabels = append(b.Subsample, row[1:]...), append(b.SubsampleLabels, int32(row[0]))
		}
		s.err = r.visit(b)
		r.buffers.Put(b)
		return nil
	})
}

// newWorker codes a block's texts by dictionaries of its own, so that little is left for the commits, which take turns.
func (r *sampleReader) newWorker() source.Worker {
	texts, codes, shared := make([]dictionary, len(r.labels)), make([][]int32, len(r.labels)), make([][]int32, len(r.labels))
	var starts []int // of the runs of one sample
	var key []byte
	work := func(b *source.Block) error {
		for _, place := range slices.Concat(r.numbers, r.xs, r.ys) {
			if fault := b.Faults[place].First; fault != nil {
				return fault
			}
		}
		_ = keepAsText(b) // It never fails.
		for i, column := range r.labels {
			codes[i] = codes[i][:0]
			for _, text := range b.Kept[column.slot].Texts {
				codes[i] = append(codes[i], texts[i].code(text))
			}
		}
		starts = append(starts[:0], 0)
		for row := 1; row < b.Rows; row++ {
			for _, place := range r.keys {
				if column := b.Kept[place].Texts; !bytes.Equal(column[row], column[row-1]) {
					starts = append(starts, row)
					break
				}
			}
		}
		starts = append(starts, b.Rows)
		return nil
	}
	commit := func(b *source.Block) error {
		for i, column := range r.labels {
			if err := column.translate(b, codes[i], &shared[i], r.firstPass); err != nil {
				return fmt.Errorf("column %q: %w", r.names[r.request.Keep[column.slot]], err)
			}
		}
		for i, from := range starts[:len(starts)-1] {
			key = sampleKey(key, b, r.keys, from)
			s, err := r.sampleOf(key)
			if err != nil {
				return fmt.Errorf("%s: %w", b.File.Place(b.Lines[from]), err)
			}
			if r.firstPass {
				r.follow(s, starts[i+1]-from)
			}
			if s.buffer != nil {
				r.gather(s, b, codes, from, starts[i+1])
			}
		}
		return nil
	}
	return source.Worker{Work: work, Commit: commit}
}

// translate replaces a worker's codes by classes. Shared holds the column's code for each of the worker's.
func (c *classColumnReader) translate(b *source.Block, codes []int32, shared *[]int32, count bool) error {
	for row, code := range codes {
		if int(code) == len(*shared) {
			text := b.Kept[c.slot].Texts[row]
			*shared = append(*shared, c.texts.code(text))
			if err := checkLabel(text, len(c.texts.texts), b.File.Place(b.Lines[row])); err != nil {
				return err
			}
			if len(c.of) < len(c.texts.texts) {
				c.of = append(c.of, c.classOf(string(text)))
			}
		}
		if code = (*shared)[code]; count {
			c.texts.counts[code]++
		}
		codes[row] = c.of[code]
	}
	return nil
}

func (c *classColumnReader) classOf(text string) int32 {
	key := label.Key(tidy(text))
	if key == c.texts.none || slices.Contains(noLabel, key) {
		return cells.Unlabelled
	}
	if _, known := c.classes[key]; !known {
		c.classes[key] = int32(len(c.classes))
	}
	return c.classes[key]
}

// names returns the commonest spelling of each class.
func (c *classColumnReader) names() []string {
	names, merged := make([]string, len(c.classes)), c.texts.merge()
	for code, class := range c.of {
		if class >= 0 && merged.of[code] >= 0 {
			names[class] = merged.classes[merged.of[code]].Name
		}
	}
	return names
}

// sampleOf returns the sample with a key. A key that is no sample's name, such as a group, may be spelled in several ways.
func (r *sampleReader) sampleOf(key []byte) (*streamedSample, error) {
	if s := r.byKey[string(key)]; s != nil {
		return s, nil
	}
	keys, folded := strings.Split(string(key), "\x00")[:len(r.keys)], ""
	for i, place := range r.keys {
		if keys[i] = tidy(keys[i]); slices.Contains(noLabel, label.Key(keys[i])) {
			keys[i] = ""
		}
		if r.columns[r.request.Keep[place]].Role == Sample {
			folded += keys[i] + "\x00"
		} else {
			folded += label.Key(keys[i]) + "\x00"
		}
	}
	s := r.byKey[folded]
	if s == nil && !r.firstPass {
		return nil, fmt.Errorf("%s changed while it was being read; try again", r.title())
	}
	if s == nil {
		if len(r.samples) == maxStreamedSamples {
			return nil, fmt.Errorf("there are more than the limit of %d samples; their columns should hold names, not ids of cells or measurements", maxStreamedSamples)
		}
		s = &streamedSample{index: len(r.samples), keys: keys}
		r.samples = append(r.samples, s)
	}
	r.byKey[folded], r.byKey[string(key)] = s, s
	return s, nil
}

// follow is the first pass, which takes a sample to be complete when another's rows begin.
func (r *sampleReader) follow(s *streamedSample, rows int) {
	if s != r.last {
		if r.last != nil && r.last.buffer != nil {
			r.deliver(r.last)
		}
		if r.last, s.scattered = s, s.rows > 0; !s.scattered {
			r.open(s)
		}
	}
	s.rows += rows
}

func (r *sampleReader) gather(s *streamedSample, b *source.Block, codes [][]int32, from, to int) {
	width, into := len(r.request.Numbers), s.buffer
	into.Cells += to - from
	for i := range codes {
		into.Labels[i] = append(into.Labels[i], codes[i][from:to]...)
	}
	// mean appends the mean of one column, or of the two sides of a bounding box.
	mean := func(list []float32, places []int) []float32 {
		first, last := places[0], places[len(places)-1]
		for at := from * width; at < to*width; at += width {
			list = append(list, b.Numbers[at+first]/2+b.Numbers[at+last]/2)
		}
		return list
	}
	for i := range r.numbers {
		into.Numbers[i] = mean(into.Numbers[i], r.numbers[i:i+1])
	}
	if r.xs != nil {
		into.X, into.Y = mean(into.X, r.xs), mean(into.Y, r.ys)
	}
	for row := from; row < to && r.features > 0; row++ {
		if r.row = append(r.row[:0], 0); len(codes) > 0 {
			r.row[0] = float32(codes[0][row])
		}
		r.row = append(r.row, b.Numbers[row*width:][:r.features]...)
		s.subsample.Add(r.row)
	}
}
