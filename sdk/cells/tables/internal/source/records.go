package source

import (
	"cmp"
	"context"
	"io"
)

// recordCursor is a cursor whose rows are cells of text.
type recordCursor interface {
	cursor
	// records calls each for a block's rows that are not empty, until it returns false. The cells' slice is reused.
	records(b *Block, each func(record) bool)
}

// Records calls each with the cells of every row of a headless file. In text, rows may differ in length.
func (f *File) Records(ctx context.Context, each func(line int, cells []string)) error {
	request := Request{}
	for c := range f.Columns {
		request.Keep = append(request.Keep, c)
	}
	from, err := f.start(request)
	if err != nil {
		return err
	}
	defer from.close()
	text, ok := from.(recordCursor)
	if !ok || !f.Headless {
		return f.typedRecords(ctx, request, each)
	}
	var b Block
	_, ragged := from.(*rowCursor)
	for err = text.next(&b); err == nil; err = cmp.Or(ctx.Err(), text.next(&b)) {
		text.records(&b, func(r record) bool {
			cells := r.texts()[:max(r.reach(), min(r.width(), len(f.Columns)))]
			for ragged && len(cells) < len(f.Columns) {
				cells = append(cells, "")
			}
			each(r.line, cells)
			return true
		})
	}
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a file cut short.
		return nil
	}
	return err
}

// typedRecords is Records for a format that always names its columns. The names are record 0.
func (f *File) typedRecords(ctx context.Context, request Request, each func(int, []string)) error {
	each(0, f.Names())
	_, err := Scan(ctx, []Part{{f, request}}, 1, func() Worker {
		return Worker{Commit: func(b *Block) error {
			for row, line := range b.Lines {
				cells := make([]string, len(b.Kept))
				for c := range cells {
					cells[c] = string(b.Kept[c].AppendCell(nil, row))
				}
				each(line, cells)
			}
			return nil
		}}
	})
	return err
}
