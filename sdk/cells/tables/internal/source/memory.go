package source

import (
	"context"
	"fmt"
	"io"

	"github.com/escell/escell/sdk/cells/tables/internal/vector"
)

// Hold opens a table that is in memory. Read fills a vector with some rows of one column, and is called concurrently.
func Hold(name string, columns []Column, rows int, read func(to *vector.Vector, column, first, rows int) error) (*File, error) {
	f := &File{Name: name, Columns: columns, unit: "row", input: new(Input)}
	f.start = func(Request) (cursor, error) { return &memoryCursor{rows: rows, read: read}, nil }
	return f, f.settleNames(context.Background())
}

type memoryCursor struct {
	rows, taken int
	read        func(to *vector.Vector, column, first, rows int) error
}

func (m *memoryCursor) close() {}

func (m *memoryCursor) next(b *Block) error {
	if m.taken >= m.rows {
		return io.EOF
	}
	const fewest = 64
	b.line, b.Rows = m.taken+1, min(max(blockBytes/4/(1+len(b.request.Numbers)), fewest), m.rows-m.taken)
	m.taken += b.Rows
	return nil
}

func (m *memoryCursor) decode(b *Block) error {
	b.resetCounted()
	read := func(to *vector.Vector, column int) error {
		if err := m.read(to, column, b.line-1, b.Rows); err != nil {
			return fmt.Errorf("%s, column %q: %w", b.File.Name, b.File.Columns[column].Name, err)
		}
		return nil
	}
	for j, column := range b.request.Keep {
		if column != Absent {
			if err := read(&b.Kept[j], column); err != nil {
				return err
			}
		}
	}
	width := len(b.request.Numbers)
	for j, column := range b.request.Numbers {
		if column == Absent {
			continue
		}
		if err := read(&b.cells, column); err != nil {
			return err
		}
		for i, x := range b.cells.Doubles {
			b.Numbers[i*width+j] = narrow(x)
		}
		for i, x := range b.cells.Ints {
			b.Numbers[i*width+j] = float32(x)
		}
		for i, text := range b.cells.Texts {
			var err error
			if b.Numbers[i*width+j], err = b.parse(text, j, b.Lines[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
