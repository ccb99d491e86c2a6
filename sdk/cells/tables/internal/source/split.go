package source

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/escell/escell/sdk/cells/tables/internal/number"
)

// closingQuote returns the position of the quote that closes the one at text[open], or -1.
func closingQuote(text []byte, open int) int {
	for at := open + 1; ; at += 2 {
		skip := bytes.IndexByte(text[at:], '"')
		if skip < 0 {
			return -1
		}
		if at += skip; at+1 == len(text) || text[at+1] != '"' {
			return at
		}
	}
}

// afterQuote returns the position of the separator or line break that follows a closing quote. It is -1 when
// something else follows, as in `"Weird" name`: then the quotes are part of the cell.
func afterQuote(text []byte, closing int, separator byte) int {
	for at := closing + 1; at < len(text); at++ {
		if c := text[at]; c == separator || c == '\n' {
			return at
		} else if c != ' ' && c != '\r' {
			break
		}
	}
	return -1
}

// splitCell returns the cell that starts at text[at], and the position of the separator or line break that
// ends it. The text must end in a line break. Breaks counts those inside the cell.
func splitCell(text []byte, at int, separator byte) (cell []byte, end, breaks int) {
	start := at
	for text[start] == ' ' && separator != ' ' {
		start++
	}
	if text[start] == '"' {
		if closing := closingQuote(text, start); closing >= 0 {
			if end = afterQuote(text, closing, separator); end >= 0 {
				cell = text[start+1 : closing]
				if bytes.IndexByte(cell, '"') >= 0 {
					cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
				}
				return cell, end, bytes.Count(cell, []byte{'\n'})
			}
		}
	}
	for end = at; text[end] != separator && text[end] != '\n'; {
		end++
	}
	if cell = text[at:end]; text[end] == '\n' {
		for len(cell) > 0 && cell[len(cell)-1] == '\r' {
			cell = cell[:len(cell)-1]
		}
	}
	return cell, end, 0
}

// record is a row of text.
type record struct {
	cells      [][]byte
	line       int
	start, end int // in the text; end is past the line break
}

// splitRecords calls each for the rows of text that are not empty, until it returns false. The cells' slice is
// reused. Of a row that is past the limit, it holds one cell too many.
func splitRecords(text []byte, line int, separator byte, each func(record) bool) {
	var cells [][]byte
	for at := 0; at < len(text); line++ {
		r := record{cells: cells[:0], line: line, start: at}
		for more := true; more; {
			cell, end, breaks := splitCell(text, at, separator)
			if len(r.cells) <= MaxColumns {
				r.cells = append(r.cells, cell)
			}
			at, line, more = end+1, line+breaks, text[end] != '\n'
		}
		if cells, r.end = r.cells, at; slices.ContainsFunc(cells, filled) && !each(r) {
			return
		}
	}
}

func filled(cell []byte) bool {
	return len(bytes.Trim(cell, " \t\r\x1a")) > 0 // DOS programs end a file with 0x1a.
}

// wholeRows returns the length of the longest start of text that ends between two rows.
func wholeRows(text []byte, separator byte) int {
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	whole := 0 // the last end of a row that is known to be outside quotes
	for at := 0; ; {
		skip := bytes.IndexByte(text[at:], '"')
		if skip < 0 {
			return len(text)
		}
		open := at + skip
		if last := bytes.LastIndexByte(text[at:open], '\n'); last >= 0 {
			whole = at + last + 1
		}
		before := open - 1
		for before >= 0 && text[before] == ' ' && separator != ' ' {
			before--
		}
		if at = open + 1; before >= 0 && text[before] != separator && text[before] != '\n' {
			continue
		}
		closing := closingQuote(text, open)
		if closing < 0 {
			return whole
		}
		if afterQuote(text, closing, separator) >= 0 {
			at = closing + 1
		}
	}
}

// chunker cuts text into runs of whole rows.
type chunker struct {
	file      *File
	text      io.Reader
	separator byte
	size      int    // of a run, unless one row is longer
	rest      []byte // the start of the row that the last run left unfinished
	line      int    // the number of lines so far
	ended     bool
}

// next returns a run that ends in a line break and has padding in its capacity, and the line that it starts on.
func (c *chunker) next(buffer []byte) (run []byte, line int, err error) {
	run = append(buffer[:0], c.rest...)
	whole := 0
	for whole == 0 && !c.ended {
		if len(run) > MaxLine {
			return nil, 0, fmt.Errorf("%s: the row is longer than the limit of %d MiB, or a quote in it is never closed",
				c.file.Place(c.line+1), MaxLine>>20)
		}
		size := min(max(c.size, 2*len(run)), MaxLine+1)
		run = slices.Grow(run, size+1+number.Padding-len(run))
		for len(run) < size && err == nil {
			var n int
			n, err = c.text.Read(run[len(run):size])
			run = run[:len(run)+n]
		}
		if c.ended = err == io.EOF; err != nil && !c.ended {
			return nil, 0, c.file.unreadableText(c.file.Place(c.line+1+bytes.Count(run, []byte{'\n'})), err)
		}
		whole = wholeRows(run, c.separator)
	}
	if c.ended {
		if len(run) == 0 {
			return run, 0, io.EOF
		}
		run = append(run, '\n')
		whole = len(run)
	}
	c.rest = append(c.rest[:0], run[whole:]...)
	run = append(run[:whole], make([]byte, number.Padding)...)[:whole]
	line, c.line = c.line+1, c.line+bytes.Count(run, []byte{'\n'})
	return run, line, nil
}

// returnsAsBreaks reads the text of programs that end their lines with a carriage return alone.
type returnsAsBreaks struct{ io.Reader }

func (r returnsAsBreaks) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
