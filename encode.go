package escell

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// Encode returns each cell's symbol, or its Length symbols. Values holds one row of raw values for each cell, in the order of
// Features, with NaN for a missing one. A cell with no value at all gets -1.
func (m *Model) Encode(values []float32) ([]int64, error) {
	symbols := make([]int64, len(values)/m.Width()*m.Length)
	return symbols, m.EncodeInto(symbols, values)
}

// EncodeInto is Encode into the caller's slice, which has Length elements for each cell.
func (m *Model) EncodeInto(symbols []int64, values []float32) error {
	rows, err := m.count(values)
	if err == nil && len(symbols) != rows*m.Length {
		err = fmt.Errorf("%d cells have %d symbols, and there is room for %d", rows, rows*m.Length, len(symbols))
	}
	if err == nil {
		err = m.run(m.symbols, values, Naming{Symbols: symbols})
	}
	if err != nil || m.Length > 1 {
		return err
	}
	return m.checkEntries(symbols)
}

// Naming is what a model says of some cells. A symbol's word and phenotype are in the Lexicon.
type Naming struct {
	// Symbols holds each cell's place in the Lexicon. For a sequence it is that of the nearest message.
	// It is -1, with a confidence of 0, for a cell with no measurement.
	Symbols []int64
	// Confidence is the probability that the symbol's phenotype is the right one.
	Confidence []float32
	// Messages holds Length symbols for each cell, if messages are sequences.
	Messages []int64
}

func (m *Model) newNaming(rows int) Naming {
	naming := Naming{Symbols: make([]int64, rows), Confidence: make([]float32, rows)}
	if m.Length > 1 {
		naming.Messages = make([]int64, rows*m.Length)
	}
	return naming
}

// Name is Encode with a confidence for each cell.
func (m *Model) Name(values []float32) (Naming, error) {
	rows, err := m.count(values)
	if err != nil {
		return Naming{}, err
	}
	naming := m.newNaming(rows)
	if err := m.run(m.namings, values, naming); err != nil {
		return Naming{}, err
	}
	return naming, m.checkEntries(naming.Symbols)
}

// NamePatches is [Model.Name] for the cells of a table of patches, from a row on. Its channels must be the model's
// Features, in that order.
func (m *Model) NamePatches(table *cells.Table, first, count int) (Naming, error) {
	if table.Patches == nil || first < 0 || count < 0 || first+count > table.Patches.Source.Len() {
		return Naming{}, fmt.Errorf("the table has no patches for the %d cells from row %d on", count, first)
	}
	if err := m.sees(table); err != nil {
		return Naming{}, err
	}
	return m.nameItems(table.Patches.Source, numbers.Span[int32](first, count))
}

func (m *Model) nameItems(items sdk.Source, rows []int32) (Naming, error) {
	runner, err := m.namings()
	if err != nil {
		return Naming{}, err
	}
	naming := m.newNaming(len(rows))
	err = runner.Stream(len(rows), m.threads, func(_, row int, dst []float32) error {
		return items.Gather(dst, rows[row:][:len(dst)/m.width])
	}, batch{runner: runner, out: naming}.store)
	return naming, cmp.Or(err, m.checkEntries(naming.Symbols))
}

// Novelty returns how unlike the training cells each cell is. Above 1 a cell is novel, as is one in a hundred of
// those that are like them. Values is as for Encode.
func (m *Model) Novelty(values []float32) ([]float32, error) {
	if !m.HasNovelty() {
		return nil, errors.New("this model has no novelty, as it does not see a table of measurements")
	}
	rows, err := m.count(values)
	if err != nil {
		return nil, err
	}
	runner, err := m.novelty()
	if err != nil {
		return nil, err
	}
	novelty := make([]float32, rows)
	return novelty, runner.Stream(rows, m.threads, batch{values: values, width: m.width}.load, func(_, row int, src []float32) { copy(novelty[row:], src) })
}

// count returns the number of cells that some values are of.
func (m *Model) count(values []float32) (int, error) {
	switch {
	case len(values)%m.width == 0:
		return len(values) / m.width, nil
	case m.Patch != nil:
		return 0, fmt.Errorf("%w: each cell needs a patch of the shape %v", ErrPixels, m.sender.Shape())
	}
	return 0, fmt.Errorf("there are %d values, which is not a whole number of cells of %d features", len(values), m.width)
}

// checkEntries returns an error if a place is neither in the lexicon nor -1.
func (m *Model) checkEntries(entries []int64) error {
	if slices.ContainsFunc(entries, func(entry int64) bool { return entry < -1 || entry >= int64(len(m.Lexicon)) }) {
		return errors.New("the model gave a symbol that is not in its lexicon; its file is damaged")
	}
	return nil
}

func (m *Model) run(compile compiled, values []float32, out Naming) error {
	runner, err := compile()
	if err != nil {
		return err
	}
	b, rows := batch{runner, values, m.width, out}, len(values)/m.width
	if runner.Few(rows) {
		return runner.Serial(rows, b.load, b.store) // Unlike Stream, it lets both functions stay off the heap.
	}
	return runner.Stream(rows, m.threads, b.load, b.store)
}

// batch is the cells of one call, and the place for a runner's outputs, which come in the order of Naming's fields.
type batch struct {
	runner *engine.Runner
	values []float32
	width  int
	out    Naming
}

func (b batch) load(_, row int, dst []float32) error {
	copy(dst, b.values[row*b.width:])
	return nil
}

func (b batch) store(output, row int, src []float32) {
	switch at := row * b.runner.Width(output); output {
	case 0:
		numbers.Copy(b.out.Symbols[at:], src)
	case 1:
		copy(b.out.Confidence[at:], src)
	default:
		numbers.Copy(b.out.Messages[at:], src)
	}
}
