package source

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// GeoJSON and workbooks are slow to parse, and a table is scanned several times. So their rows are parsed once, and
// kept in a temporary file as cells with their lengths.

// A stored row is its size in bytes, its line, and then each cell's length and bytes. Every number has four bytes.
const numberBytes = 4

// storeRows puts the rows that write adds in the place of the file's bytes.
func (f *File) storeRows(write func(add func(line int, cells []string) error) error) error {
	return f.convert(func(w *bufio.Writer) error {
		var row []byte
		return write(func(line int, cells []string) error {
			row = binary.LittleEndian.AppendUint32(append(row[:0], make([]byte, numberBytes)...), uint32(line))
			for _, cell := range cells {
				if strings.ContainsRune(cell, utf8.RuneError) {
					return fmt.Errorf("%s: %.40q has a character that cannot be decoded; correct it", f.Place(line), cell)
				}
				row = append(binary.LittleEndian.AppendUint32(row, uint32(len(cell))), cell...)
			}
			if len(row) > MaxLine {
				return fmt.Errorf("%s: the row is longer than the limit of %d MiB", f.Place(line), MaxLine>>20)
			}
			binary.LittleEndian.PutUint32(row, uint32(len(row)))
			_, err := w.Write(row)
			return err
		})
	})
}

// rowCursor walks through stored rows. A row may leave out empty cells at its end.
type rowCursor struct {
	rows *bufio.Reader
	done func()
	// from is the first line to read. Header, if set, is passed over wherever it comes again.
	from   int
	header [][]byte
}

func (f *File) startRows(from int, header [][]byte) (recordCursor, error) {
	content, done, err := f.input.open(true)
	if err != nil {
		return nil, err
	}
	return &rowCursor{bufio.NewReader(content), done, from, header}, nil
}

func (c *rowCursor) close() { c.done() }

func (c *rowCursor) next(b *Block) error {
	b.raw, b.final = b.raw[:0], false
	for rows := 0; ; rows++ {
		head, err := c.rows.Peek(numberBytes)
		b.final = rows > 0 && errors.Is(err, io.EOF)
		if b.final || len(b.raw) >= blockBytes || rows == b.request.maxRows() {
			return nil
		}
		if err != nil {
			return err
		}
		at, size := len(b.raw), int(binary.LittleEndian.Uint32(head))
		b.raw = slices.Grow(b.raw, size)[:at+size]
		if _, err := io.ReadFull(c.rows, b.raw[at:]); err != nil {
			return err
		}
	}
}

func (c *rowCursor) records(b *Block, each func(record) bool) {
	number := func(at int) int { return int(binary.LittleEndian.Uint32(b.raw[at:])) }
	for r := (record{}); r.end < len(b.raw); {
		r = record{cells: r.cells[:0], line: number(r.end + numberBytes), start: r.end, end: r.end + number(r.end)}
		for at := r.start + 2*numberBytes; at < r.end; at += numberBytes + number(at) {
			r.cells = append(r.cells, b.raw[at+numberBytes:][:number(at):number(at)])
		}
		if r.line >= c.from && slices.ContainsFunc(r.cells, filled) && !each(r) {
			return
		}
	}
}

func (c *rowCursor) decode(b *Block) (err error) {
	b.reset(0)
	var top []byte
	var footerErr error
	footerRow := -footerRows
	c.records(b, func(r record) bool {
		cells := r.cells[:r.reach()]
		if slices.EqualFunc(cells, c.header, bytes.Equal) || !slices.ContainsFunc(cells, func(cell []byte) bool { return len(bytes.Trim(cell, "- ")) > 0 }) {
			return true
		}
		if len(cells) > len(b.File.Columns) {
			err = fmt.Errorf("%s: the row has %d cells and the header has %d; clear the cells beside the table, or name their columns",
				b.File.Place(r.line), r.width(), len(b.File.Columns))
			return false
		}
		if b.Rows == 0 {
			top = cells[0]
		} else if b.final && c.header != nil {
			if word := footerWord(r, top, b.raw[:r.start]); word != nil {
				footerErr, footerRow = b.File.footer(word, r.line), b.Rows
			}
		}
		err = b.addRow(r)
		return err == nil
	})
	if err == nil && footerRow >= b.Rows-footerRows {
		return footerErr
	}
	return err
}

// addRow appends the requested cells of a record.
func (b *Block) addRow(r record) error {
	cell := func(column int) []byte {
		if column == Absent || column >= len(r.cells) {
			return nil
		}
		return r.cells[column]
	}
	for j, column := range b.request.Keep {
		b.Kept[j].Texts = append(b.Kept[j].Texts, cell(column))
	}
	for j, column := range b.request.Numbers {
		value := nan
		if column != Absent {
			var err error
			if value, err = b.parse(cell(column), j, r.line); err != nil {
				return err
			}
		}
		b.Numbers = append(b.Numbers, value)
	}
	b.Rows, b.Lines = b.Rows+1, append(b.Lines, r.line)
	return nil
}

// openRows finds the header among stored rows, as in text.
func (f *File) openRows(ctx context.Context, o Options) error {
	all, err := f.startRows(0, nil)
	if err != nil {
		return err
	}
	defer all.close()
	var head []record
	for len(head) < headRows {
		b := new(Block)
		if err := all.next(b); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		all.records(b, func(r record) bool {
			r.cells = slices.Clone(r.cells)
			head = append(head, r)
			return len(head) < headRows
		})
	}
	if head = withoutRemarks(head); len(head) == 0 {
		return fmt.Errorf("%s is empty", f.Name)
	}
	first, err := f.nameColumns(head, o.Headless)
	if err != nil {
		return err
	}
	if o.Headless {
		f.start = func(Request) (cursor, error) { return f.startRows(head[first].line, nil) }
		return nil
	}
	header := head[first-1]
	var repeated [][]byte
	if len(f.Columns) > 1 {
		repeated = header.cells[:header.reach()]
	}
	f.start = func(Request) (cursor, error) { return f.startRows(header.line+1, repeated) }
	return f.settleMarks(ctx, head[first:], o.Mark, 0)
}
