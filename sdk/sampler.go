package sdk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
)

// An input of a game's loss is named KIND:NAME. The game draws rows under the name, and the kind says what is fed.
const (
	feedItems   = "items"
	feedLabels  = "labels"
	feedSamples = "samples"
	feedIndices = "indices"
)

// feed fills one input of the loss.
type feed struct {
	kind, name string
	rows       int       // in one step
	buffer     []float32 // the machine's
}

// sampler feeds the episodes. It has the game draw many steps at a time, one block ahead of the step that runs.
type sampler struct {
	job       *Job
	rules     Rules
	feeds     []feed
	steps     int // in a block
	total     int
	block     *block
	ahead     chan *block
	active    bool // a block is being drawn
	augmenter *augmenter
}

// block holds the episodes of consecutive steps.
type block struct {
	deal Deal
	fed  [][]int32 // for each feed: rows of the source, classes, samples or indices
	err  error
}

func newSampler(job *Job, rules Rules, inputs []*ops.Node, buffers map[string][]float32, total int) (*sampler, error) {
	s := &sampler{job: job, rules: rules, total: total, ahead: make(chan *block, 1)}
	drawn, perStep := map[string]int{}, 1
	for _, input := range inputs {
		kind, name, _ := strings.Cut(input.Name, ":")
		f := feed{kind, name, input.Shape.Size(), buffers[input.Name]}
		item := job.World.Item.Shape
		switch leading := len(input.Shape) - len(item); {
		case slices.Min(append(input.Dims(), 1)) < 0:
			return nil, fmt.Errorf("the input %q is %v, and a game must fix its sizes", input.Name, input)
		case kind == feedItems && job.Items != nil && leading >= 0 && slices.Equal(input.Shape[leading:], item):
			f.rows = input.Shape[:leading].Size()
		case kind == feedLabels && job.World.Labels != nil, kind == feedSamples && job.World.Samples != nil, kind == feedIndices:
		default:
			return nil, fmt.Errorf("the loss needs %q as %v, which this world cannot feed", input.Name, input)
		}
		if rows, ok := drawn[name]; ok && rows != f.rows {
			return nil, fmt.Errorf("the loss draws %q as both %d and %d rows a step", name, rows, f.rows)
		}
		drawn[name], perStep, s.feeds = f.rows, perStep+f.rows, append(s.feeds, f)
	}
	const rowsInABlock, stepsInABlock = 1 << 17, 1024
	s.steps = min(max(rowsInABlock/perStep, 1), stepsInABlock, total)
	var err error
	if job.Turn {
		s.augmenter, err = newAugmenter(job.World.Item.Shape)
	}
	return s, err
}

// fill puts the episodes of a step into the machine. Steps must come in order.
func (s *sampler) fill(step int) error {
	if s.block == nil || step == s.block.deal.First+s.block.deal.Steps {
		if err := s.advance(step - step%s.steps); err != nil {
			return err
		}
	}
	for i, f := range s.feeds {
		rows := s.block.fed[i][(step-s.block.deal.First)*f.rows:][:f.rows]
		switch {
		case f.buffer == nil: // The loss turned out not to need it.
		case f.kind == feedItems:
			if err := s.job.Items.Gather(f.buffer, rows); err != nil {
				return err
			}
			if s.augmenter != nil {
				s.augmenter.turn(f.buffer, ops.Mix(ops.Mix(s.job.Seed^seedTurns, uint64(step)), uint64(i)))
			}
		default:
			numbers.Copy(f.buffer, rows)
		}
	}
	return nil
}

func (s *sampler) advance(first int) error {
	spare := s.block
	if s.active {
		s.block, s.active = <-s.ahead, false
	} else {
		s.block = s.draw(nil, first)
	}
	if next := first + s.steps; next < s.total && s.block.err == nil {
		s.active = true
		go func() { s.ahead <- s.draw(spare, next) }()
	}
	return s.block.err
}

// wait returns when the game is no longer being called.
func (s *sampler) wait() {
	if s.active {
		<-s.ahead
		s.active = false
	}
}

// draw fills a block, which may be nil, with the steps from first on.
func (s *sampler) draw(b *block, first int) (drawn *block) {
	if b == nil {
		b = &block{deal: Deal{Rows: map[string][]int32{}, Steps: s.steps, Total: s.total}}
		for _, f := range s.feeds {
			b.deal.Rows[f.name], b.fed = make([]int32, s.steps*f.rows), append(b.fed, make([]int32, s.steps*f.rows))
		}
	}
	drawn = b
	defer blame("game", &b.err)
	b.deal.First, b.deal.Seed = first, ops.Mix(s.job.Seed^seedEpisodes, uint64(first))
	for _, rows := range b.deal.Rows {
		clear(rows)
	}
	b.err = s.rules.Draw(b.deal)
	for i := 0; i < len(s.feeds) && b.err == nil; i++ {
		b.err = s.translate(s.feeds[i], b.deal.Rows[s.feeds[i].name], b.fed[i])
	}
	return b
}

// translate checks what a game drew and turns it into what is fed.
func (s *sampler) translate(f feed, drawn, fed []int32) error {
	if len(drawn) != len(fed) {
		return fmt.Errorf("it drew %d rows of %q, not %d", len(drawn), f.name, len(fed))
	}
	limit := int32(s.job.World.Size)
	if f.kind == feedIndices {
		limit = ops.MaxIndex
	}
	items, labels, samples := f.kind == feedItems, f.kind == feedLabels, f.kind == feedSamples
	for i, row := range drawn {
		switch {
		case row < 0 || row >= limit:
			return fmt.Errorf("it drew %d for %q, which is out of range: there are %d", row, f.name, limit)
		case items:
			row = s.job.stored(row)
		case labels && s.job.World.Labels[row] < 0:
			return fmt.Errorf("it asked for the label of row %d of %q, which has none", row, f.name)
		case labels:
			row = s.job.World.Labels[row]
		case samples:
			row = s.job.World.Samples[row]
		}
		fed[i] = row
	}
	return nil
}
