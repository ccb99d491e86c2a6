package workflow

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
)

// annotate writes each cell with what a model says of it. It also writes the column "split" if it is given each row's part.
func annotate(ctx context.Context, model *escell.Model, e Encoding, parts []cells.Part) (int, error) {
	model = model.WithThreads(1) // The reader spreads the blocks over the cores.
	words, phenotypes := make([]string, len(model.Lexicon)), make([]string, len(model.Lexicon))
	for i, w := range model.Lexicon {
		words[i], phenotypes[i] = w.Word, w.Phenotype
	}
	a := tables.Annotation{Features: model.Features, Columns: []string{"symbol", "word", "phenotype", "confidence"}}
	if model.Length > 1 {
		a.Columns = append(a.Columns, "message")
	}
	if model.HasNovelty() {
		a.Columns = append(a.Columns, "novelty", "novel")
	}
	if parts != nil {
		a.Columns = append(a.Columns, "split")
	}
	if !e.AnyScale {
		watch := &scaleWatch{model: model, files: map[string]*scaleTally{}}
		a.Watch, a.Done = watch.see, watch.verdict
	}
	name := func(_ int, values []float32) (escell.Naming, error) { return model.Name(values) }
	if e.pixels != nil {
		a.Features, name = e.pixels.columns(), func(first int, means []float32) (escell.Naming, error) {
			return model.NamePatches(e.pixels.Table, first, len(means)/len(model.Features))
		}
	}
	a.Fill = func(first int, values []float32) ([]tables.Values, error) {
		naming, err := name(first, values)
		codes := numbers.As[int32](naming.Symbols)
		columns := []tables.Values{{Ints: naming.Symbols}, {Codes: codes, Names: words}, {Codes: codes, Names: phenotypes}, {Floats: naming.Confidence}}
		if model.Length > 1 {
			columns = append(columns, tables.Values{Texts: spell(naming.Messages, model.Length)})
		}
		if model.HasNovelty() && err == nil {
			var novelty []float32
			novelty, err = model.Novelty(values)
			columns = append(columns, tables.Values{Floats: novelty}, tables.Values{Ints: marks(novelty)})
		}
		if parts == nil || err != nil {
			return columns, err
		}
		if first+len(codes) > len(parts) {
			return nil, errors.New("a table changed during training; train again")
		}
		names := []string{cells.Training.String(), cells.Validation.String(), cells.Test.String(), noPart: ""}
		return append(columns, tables.Values{Codes: numbers.As[int32](parts[first:][:len(codes)]), Names: names}), nil
	}
	return tables.Annotate(ctx, e.Paths, e.Out, a, e.Table)
}

// noPart is the part of a row that is no cell.
const noPart = cells.Test + 1

// partsByRow returns the part of each row of the files, given those of the cells and the rows that were omitted.
func partsByRow(parts []cells.Part, omitted []int) []cells.Part {
	all := make([]cells.Part, 0, len(parts)+len(omitted))
	for _, row := range omitted {
		between := row - len(all)
		all, parts = append(append(all, parts[:between]...), noPart), parts[between:]
	}
	return append(all, parts...)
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

// spell writes each message with spaces between its symbols, as a spreadsheet would take dashes for a date.
func spell(symbols []int64, length int) []string {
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
