package relations

import (
	"context"
	"slices"
	"strconv"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/triplets"
	"github.com/escell/escell/sdk/triplets/tripletfile"
)

// Scored tells what [Score] did.
type Scored struct {
	Rows int
	// Unknown counts the rows with a name that training never saw, of which Example is one.
	Unknown int
	Example string
	// Classification is nil unless the file marks some rows as true and some as false.
	Classification *knowledge.Reliability
}

// Score writes each row of a file again, under a header, with its confidence in a last column.
func Score(ctx context.Context, run *knowledge.Run, path string, o tripletfile.Options, out string) (Scored, error) {
	if err := atomicfile.Distinct(out, path); err != nil {
		return Scored{}, err
	}
	o.Like, o.Unlabelled = run.Training, true
	file, err := tripletfile.Read(ctx, path, o)
	if err != nil {
		return Scored{}, err
	}
	confidences, err := run.Confidence(ctx, file.All)
	if err != nil {
		return Scored{}, err
	}
	scored := Scored{Rows: file.All.Len()}
	for _, row := range file.All.Rows {
		if name, _, unknown := run.Vocabulary().Unknown(row.Nested(), triplets.Subject); unknown {
			scored.Unknown, scored.Example = scored.Unknown+1, name
		}
	}
	if scored.Classification, err = Classify(ctx, run, file); err != nil {
		return Scored{}, err
	}
	header := headerOf(file, run.Training.Slots())
	columns := make([]tables.Values, len(header), len(header)+1)
	for i := range columns {
		columns[i].Texts = make([]string, file.All.Len())
		for row, cells := range file.Cells {
			if i < len(cells) {
				columns[i].Texts[row] = cells[i]
			}
		}
	}
	return scored, tables.Write(out, append(header, "confidence"), func(w *tables.Writer) error {
		return w.Append(append(columns, tables.Values{Doubles: confidences})...)
	})
}

// Classify measures how well the confidence tells a file's true rows from its false ones. It returns nil unless
// the file has both.
func Classify(ctx context.Context, run *knowledge.Run, file *tripletfile.File) (*knowledge.Reliability, error) {
	if file.Len() == 0 || file.False.Len() == 0 {
		return nil, nil //nolint:nilnil // There is nothing to measure.
	}
	reliability, err := run.MeasureConfidence(ctx, file.Set, file.False)
	return &reliability, err
}

// headerOf names every column of a file, and leaves the name "confidence" free.
func headerOf(file *tripletfile.File, slots [3]string) []string {
	header, width := slices.Clone(file.Header), len(file.Header)
	for _, cells := range file.Cells {
		width = max(width, len(cells))
	}
	if file.Columns != [3]string{} {
		slots = file.Columns
	}
	for len(header) < width {
		header = append(header, "column "+strconv.Itoa(len(header)+1))
	}
	if file.Header == nil && (width < 7 || !slices.ContainsFunc(file.All.Rows, func(row triplets.Row) bool { return row.Nested().Depth() > 1 })) {
		for slot, place := range file.Places {
			header[place] = slots[slot]
		}
	}
	if file.Header == nil && file.TruthColumn >= 0 {
		header[file.TruthColumn] = "truth"
	}
	for i, name := range header {
		for name == "confidence" || name != header[i] && slices.Contains(header, name) {
			name = "input_" + name
		}
		header[i] = name
	}
	return header
}
