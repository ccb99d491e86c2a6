package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// openText reads the header of delimited text.
func (f *File) openText(ctx context.Context, o Options) error {
	var d dialect
	records, head, err := f.readHead(&d)
	if err != nil {
		return err
	}
	first, err := f.nameColumns(records, o.Headless)
	if err != nil {
		return err
	}
	d.rowBytes = typical(records, func(r record) int { return r.end - r.start })
	f.start = func(r Request) (cursor, error) { return f.startText(d, r) }
	if o.Headless {
		d.skip, d.skipLines = records[first].start, records[first].line-1
		return nil
	}
	header := records[first-1]
	if len(f.Columns) > 1 {
		d.header = bytes.Clone(head[header.start:header.end])
	}
	d.skip, d.skipLines = header.end, bytes.Count(head[:header.end], []byte{'\n'})
	return f.settleMarks(ctx, records[first:], o.Mark, d.separator)
}

// nameColumns names the columns after the header among the first records, or numbers them. It returns the index of
// the first record of cells.
func (f *File) nameColumns(records []record, headless bool) (first int, err error) {
	var names []string
	var title int // the number of records above the table
	if f.Headless = headless; headless {
		title = titleRows(records)
		first = title
		for c := range max(typical(records, record.reach), records[first].reach()) {
			names = append(names, strconv.Itoa(c+1))
		}
	} else {
		if names, title, err = findHeader(f, records); err != nil {
			return 0, err
		}
		first = title + 1
		if len(names) == 1 && (strings.Count(names[0], ",")+strings.Count(names[0], ";") > 1 || strings.Count(names[0], "  ") > 1) {
			return 0, fmt.Errorf("%s: the whole header is in one cell; split the text into columns, and save it with commas or tabs", f.Place(records[title].line))
		}
	}
	if title > 0 {
		f.Note("the table starts at %s %d; what is above it is left out", f.unit, records[title].line)
	}
	for _, name := range names {
		f.Columns = append(f.Columns, Column{Name: name})
	}
	return first, nil
}

// readHead returns the first rows that are not empty, and completes the dialect's separator and line ends.
func (f *File) readHead(d *dialect) (records []record, head []byte, err error) {
	text, done, err := f.input.text(f.Name)
	if err != nil {
		return nil, nil, err
	}
	defer done()
	var buffer bytes.Buffer
	for size := int64(64 << 10); ; size *= 2 {
		_, err := io.CopyN(&buffer, text, size-int64(buffer.Len()))
		head = buffer.Bytes()
		if count(head[:min(len(head), 512)], func(c byte) bool { return isControl(rune(c)) }) > 8 {
			return nil, nil, fmt.Errorf("%s is not a table in a known format: CSV, TSV, Parquet, xlsx, FCS or GeoJSON; "+
				"text must be UTF-8, Windows-1252, or UTF-16 with a byte-order mark", f.Name)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, nil, f.unreadableText(f.Place(1+bytes.Count(head, []byte{'\n'})), err)
		}
		breaks := bytes.Count(head, []byte{'\n'})
		if d.returns = bytes.Count(head, []byte{'\r'}) > 4*breaks; d.returns {
			head = bytes.ReplaceAll(head, []byte{'\r'}, []byte{'\n'})
		}
		ended, full := errors.Is(err, io.EOF), size > MaxLine
		if ended {
			head = append(head, '\n')
		}
		head = head[:bytes.LastIndexByte(head, '\n')+1]
		if len(head) == 0 && full {
			return nil, nil, fmt.Errorf("%s: the row is longer than the limit of %d MiB", f.Place(1), MaxLine>>20)
		}
		separator := findSeparator(head)
		records = headRecords(head, separator)
		if len(records) > 0 && records[len(records)-1].width() > MaxColumns {
			return nil, nil, tooManyColumns(f.Name)
		}
		if len(records) == 0 && (ended || full) {
			return nil, nil, fmt.Errorf("%s is empty", f.Name)
		}
		if ended || full || len(records) >= headRows/4 {
			d.separator = separator
			if whole := wholeRows(head, separator); !ended && whole > records[0].start {
				records = slices.DeleteFunc(records, func(r record) bool { return r.start >= whole })
			}
			return records, head, nil
		}
	}
}
