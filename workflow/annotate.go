package workflow

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
)

// annotate writes each cell with what a model says of it. For the cells of a training it also writes the column "split".
func annotate(ctx context.Context, model *escell.Model, e Encoding) (int, error) {
	model = model.WithThreads(1) // The reader spreads the blocks over the cores.
	words, phenotypes := namesOf(model)
	a := tables.Annotation{Features: model.Features, Columns: []string{"symbol", "word", "phenotype", "confidence"}}
	if model.Length > 1 {
		a.Columns = append(a.Columns, "message")
	}
	if model.HasNovelty() {
		a.Columns = append(a.Columns, "novelty", "novel")
	}
	types, _ := model.Types()
	typed := types != nil && e.pixels == nil
	if typed {
		a.Columns = append(a.Columns, "confident_type", "type_confidence")
	}
	if e.trained != nil {
		a.Columns = append(a.Columns, "split")
	}
	if s := e.staining(); !s.AsIs || !s.AnyScale {
		a.Correct = func(values []float32) (cells.Correction, error) { return s.fit(model, values) }
		a.Corrected = s.tell
	}
	name := func(_ int, values []float32) (escell.Naming, error) { return model.Name(values) }
	if e.pixels != nil {
		a.Features, name = e.pixels.columns(), func(first int, means []float32) (escell.Naming, error) {
			return model.NamePatches(e.pixels.Table, first, len(means)/len(model.Features))
		}
	}
	a.Fill = func(first int, values []float32) ([]tables.Values, error) {
		if e.trained != nil {
			if err := e.trained.correct(first, values, len(model.Features)); err != nil {
				return nil, err
			}
		}
		naming, err := name(first, values)
		codes := numbers.As[int32](naming.Symbols)
		columns := []tables.Values{{Ints: naming.Symbols}, {Codes: codes, Names: words}, {Codes: codes, Names: phenotypes}, {Floats: naming.Confidence}}
		if model.Length > 1 {
			columns = append(columns, tables.Values{Texts: formatMessages(naming.Messages, model.Length)})
		}
		if model.HasNovelty() && err == nil {
			var novelty []float32
			novelty, err = model.Novelty(values)
			columns = append(columns, tables.Values{Floats: novelty}, tables.Values{Ints: marks(novelty)})
		}
		if typed && err == nil {
			var deepest []int64
			var probabilities []float32
			deepest, probabilities, err = model.ConfidentTypes(values)
			columns = append(columns, tables.Values{Codes: numbers.As[int32](deepest), Names: types}, tables.Values{Floats: chosen(probabilities, deepest)})
		}
		if e.trained == nil || err != nil {
			return columns, err
		}
		return append(columns, splitColumn(e.trained.parts[first:][:len(codes)])), nil
	}
	return tables.Annotate(ctx, e.Paths, e.Out, a, e.Table)
}

func namesOf(model *escell.Model) (words, phenotypes []string) {
	for _, w := range model.Lexicon {
		words, phenotypes = append(words, w.Word), append(phenotypes, w.Phenotype)
	}
	return words, phenotypes
}

func splitColumn(parts []cells.Part) tables.Values {
	names := []string{cells.Training.String(), cells.Validation.String(), cells.Test.String(), cells.Unused.String()}
	return tables.Values{Codes: numbers.As[int32](parts), Names: names}
}

// trainedRows is what a training made of each row of its files.
type trainedRows struct {
	parts       []cells.Part
	samples     []int32
	corrections []cells.Correction // of each sample; nil if none has one
}

// newTrainedRows takes a run with its table, and the rows of the files that are no cells.
func newTrainedRows(run *escell.Run, table *cells.Table, omitted []int) *trainedRows {
	t := &trainedRows{parts: byRow(run.Parts, omitted, cells.Unused)}
	if len(run.Record.Corrections) > 0 {
		t.samples = byRow(table.Samples, omitted, 0)
		for _, name := range table.SampleNames {
			t.corrections = append(t.corrections, run.Record.Corrections[name])
		}
	}
	return t
}

// correct gives the rows from first on the corrections that they had in training.
func (t *trainedRows) correct(first int, values []float32, width int) error {
	rows := len(values) / width
	if first+rows > len(t.parts) {
		return errors.New("a table changed during training; train again")
	}
	if t.corrections != nil {
		stain.Apply(t.corrections, t.samples[first:][:rows], values, width)
	}
	return nil
}

// byRow returns a value for each row of the files, given those of the cells and the rows that were omitted.
func byRow[T any](values []T, omitted []int, blank T) []T {
	all := make([]T, 0, len(values)+len(omitted))
	for _, row := range omitted {
		between := row - len(all)
		all, values = append(append(all, values[:between]...), blank), values[between:]
	}
	return append(all, values...)
}

// chosen returns the value at a place in each row, or NaN for the place -1.
func chosen(rows []float32, places []int64) []float32 {
	values := make([]float32, len(places))
	for i, place := range places {
		if values[i] = float32(math.NaN()); place >= 0 {
			values[i] = rows[i*(len(rows)/len(places))+int(place)]
		}
	}
	return values
}

// marks returns 1 for each novel cell, and 0 for the others.
func marks(novelty []float32) []int64 {
	marks := make([]int64, len(novelty))
	for i, x := range novelty {
		if x > 1 {
			marks[i] = 1
		}
	}
	return marks
}

// formatMessages writes each message with spaces between its symbols, as a spreadsheet would take dashes for a date.
func formatMessages(symbols []int64, length int) []string {
	texts := make([]string, 0, len(symbols)/length)
	var text []byte
	for message := range slices.Chunk(symbols, length) {
		text = text[:0]
		for _, symbol := range message {
			text = append(strconv.AppendInt(text, symbol, 10), ' ')
		}
		texts = append(texts, string(text[:len(text)-1]))
	}
	return texts
}
