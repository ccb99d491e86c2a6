package tables

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

const (
	// The excerpt holds at most this many rows, and about this many values.
	excerptRows   = 1 << 14
	excerptValues = 1 << 21
	// A column with more different texts than this is not offered as a label.
	candidateClasses = 200
)

// survey is what one pass over all the rows finds. Only the search for repeated cells takes memory for each row.
type survey struct {
	*tagger
	rows    int
	numbers []int // the columns that were read as numbers
	blanks  []int // for each of them, the cells that gave no number
	faults  []source.Fault
	excerpt excerpt

	candidates []candidate
	block      tags
	repeats    *repeats
}

type candidate struct {
	column, slot int
	names        dictionary
	unfit        bool // it has too many texts, or too long a one
}

// excerpt holds one row out of every stride. Which one is scrambled, since tables may repeat with a period.
type excerpt struct {
	stride int
	rows   []excerptRow
}

type excerptRow struct {
	index         int
	values        []float32
	label, sample int32
}

// surveyCells surveys the rows, and again if some repeat a cell: those would land on both sides of a split.
func surveyCells(ctx context.Context, p *plan) (*survey, error) {
	s, err := takeSurvey(ctx, p, p.features == nil)
	if err != nil || s.repeats == nil {
		return s, err
	}
	if id := s.repeats.id; id != absent {
		if err := s.repeats.checkLong(p.names[s.keep[id]]); err != nil {
			return nil, err
		}
	}
	switch copies := s.repeats.copies(); {
	case 2*len(copies) > s.rows: // No slip in an export does that.
		p.notes = append(p.notes, fmt.Sprintf("%d of %d rows repeat an earlier one; so many are taken for deliberate resampling, and are kept", len(copies), s.rows))
	case copies != nil:
		p.notes = append(p.notes, fmt.Sprintf("left out %d rows that repeat an earlier row's cell and values", len(copies)))
		p.omit(copies)
		return takeSurvey(ctx, p, false)
	}
	return s, nil
}

func takeSurvey(ctx context.Context, p *plan, findRepeats bool) (*survey, error) {
	s := &survey{tagger: newTagger(p), numbers: p.having(Feature), excerpt: excerpt{stride: 1}}
	for _, column := range slices.Concat(p.x, p.y) {
		slot(&s.numbers, column)
	}
	s.blanks, s.faults = make([]int, len(s.numbers)), make([]source.Fault, len(s.numbers))
	texts := slices.DeleteFunc(p.having(Feature), func(i int) bool { return !p.wordy(i) })
	const most = 100
	if columns := slices.Concat(p.using(className), p.using(classLike), texts); p.features == nil {
		for _, column := range columns[:min(len(columns), most)] {
			s.candidates = append(s.candidates, candidate{column: column, slot: slot(&s.keep, column), names: labelsIn(p.names[column])})
		}
	}
	if findRepeats {
		s.repeats = newRepeats(p, s)
	}
	var err error
	s.rows, err = p.scan(ctx, source.Request{Numbers: s.numbers, Keep: s.keep, Lenient: true}, func() source.Worker {
		blanks := make([]int, len(s.numbers))
		var hashes []uint64
		return source.Worker{
			Work: func(b *source.Block) error {
				countBlanks(blanks, b.Numbers)
				err := keepAsText(b)
				if s.repeats != nil {
					hashes = s.repeats.hash(hashes[:0], b)
				}
				return err
			},
			Commit: func(b *source.Block) error {
				if s.repeats != nil {
					s.repeats.add(b, hashes)
				}
				return s.add(b, blanks)
			},
		}
	})
	if err == nil && s.rows == 0 {
		err = fmt.Errorf("%s has a header and no rows", p.title())
	}
	return s, err
}

func countBlanks(blanks []int, values []float32) {
	clear(blanks)
	for i, value := range values {
		if isNaN(value) {
			blanks[i%len(blanks)]++
		}
	}
}

// coordinates returns the places of x and y among the numbers.
func (s *survey) coordinates(p *plan) (x, y int) {
	return slices.Index(s.numbers, p.x[0]), slices.Index(s.numbers, p.y[0])
}

// plane returns nil if the cells have no positions.
func (s *survey) plane(p *plan) *plane {
	if p.x == nil {
		return nil
	}
	x, y := s.coordinates(p)
	return newPlane(s.excerpt, x, y)
}

var nan = float32(math.NaN())

func isNaN(value float32) bool { return value != value }

func (s *survey) add(b *source.Block, blanks []int) error {
	if b.First+b.Rows > MaxRows {
		return fmt.Errorf("%s: there are more than the limit of %d cells; train on a part of them", b.File.Place(b.Lines[0]), MaxRows)
	}
	for j, fault := range b.Faults {
		total := &s.faults[j]
		s.blanks[j] += blanks[j]
		*total = source.Fault{Words: total.Words + fault.Words, Unclear: total.Unclear + fault.Unclear, First: cmp.Or(total.First, fault.First)}
	}
	s.block = tags{s.block.labels[:0], s.block.groups[:0], s.block.samples[:0]}
	if err := s.tag(&s.block, b); err != nil {
		return err
	}
	for i := range s.candidates {
		c := &s.candidates[i]
		for _, text := range b.Kept[c.slot].Texts {
			if c.unfit = c.unfit || len(c.names.texts) > candidateClasses || len(text) > longestLabel; c.unfit {
				break
			}
			c.names.count(text)
		}
	}
	s.excerpt.add(b, s.block)
	return nil
}

func (e *excerpt) add(b *source.Block, codes tags) {
	width := len(b.Numbers) / b.Rows
	limit := 2 * max(64, min(excerptRows, excerptValues/max(width, 1))/2)
	room := limit - len(e.rows)
	if e.rows == nil {
		room = min(room, b.Rows) // It may be the only block.
	}
	e.rows = slices.Grow(e.rows, room)
	for row := e.next() - b.First; row < b.Rows; row = e.next() - b.First {
		r := excerptRow{index: b.First + row, values: slices.Clone(b.Numbers[row*width:][:width])}
		if codes.labels != nil {
			r.label = codes.labels[row]
		}
		if codes.samples != nil {
			r.sample = codes.samples[row]
		}
		if e.rows = append(e.rows, r); len(e.rows) == limit {
			for i := range limit / 2 {
				e.rows[i] = e.rows[2*i+scramble(i+e.stride)%2]
			}
			e.rows, e.stride = e.rows[:limit/2], 2*e.stride
		}
	}
}

// next returns the index of the row to take next.
func (e *excerpt) next() int { return len(e.rows)*e.stride + scramble(len(e.rows))%e.stride }

func scramble(n int) int { return int(uint64(n) * 0x9e3779b97f4a7c15 >> 33) }

// labelCandidates returns the columns whose cells fall into a few classes.
func (s *survey) labelCandidates(p *plan) (found []Candidate) {
	for _, c := range s.candidates {
		if c.unfit {
			continue
		}
		m := c.names.merge()
		named := p.columns[c.column].rule.use == className
		if len(m.classes) > 0 && named || len(m.classes) > 1 && 2*len(m.classes) <= m.cells() {
			found = append(found, Candidate{Name: p.names[c.column], Classes: m.classes})
		}
	}
	return found
}
