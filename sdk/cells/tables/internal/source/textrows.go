package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/escell/escell/sdk/cells/tables/internal/number"
)

type textCursor struct {
	dialect
	chunks *chunker
	done   func()
	steps  []step // one for each column
}

// step says what to do with the cells of a column.
type step struct {
	number, keep int // places in the request, or Absent
	// run is the number of columns from this one on that number.Scan can take in one call.
	run  int
	mark byte
}

func (f *File) startText(d dialect, r Request) (cursor, error) {
	steps := slices.Repeat([]step{{number: Absent, keep: Absent}}, len(f.Columns))
	for j, c := range r.Numbers {
		if c != Absent {
			steps[c].number = j
		}
	}
	for j, c := range r.Keep {
		if c != Absent {
			steps[c].keep = j
		}
	}
	for c := len(steps) - 1; c >= 0; c-- {
		s := &steps[c]
		s.mark = byte(cmp.Or(f.Columns[c].Mark, number.Point))
		if s.number == Absent || s.keep != Absent || s.mark == d.separator {
			continue
		}
		if s.run = 1; c+1 < len(steps) && steps[c+1].number == s.number+1 && steps[c+1].mark == s.mark {
			s.run += steps[c+1].run
		}
	}
	chunks, done, err := f.openChunks(d)
	if err != nil {
		return nil, err
	}
	chunks.size = min(chunks.size, r.maxRows()*len(steps))
	return &textCursor{d, chunks, done, steps}, nil
}

func (t *textCursor) close() { t.done() }

func (t *textCursor) next(b *Block) (err error) {
	b.raw, b.line, err = t.chunks.next(b.raw)
	b.final = t.chunks.ended
	return err
}

func (t *textCursor) records(b *Block, each func(record) bool) {
	splitRecords(b.raw, b.line, t.separator, each)
}

func (t *textCursor) decode(b *Block) error {
	b.reset(0)
	text, width := b.raw, len(b.request.Numbers)
	var starts [footerRows]int // of the last rows, by their number
	for at, line := 0, b.line; at < len(text); line++ {
		if end := t.skipRow(text, at); end > at {
			at, line = end, line+bytes.Count(text[at:end-1], []byte{'\n'})
			continue
		}
		b.Numbers = slices.Grow(b.Numbers, width)[:len(b.Numbers)+width]
		end, breaks, err := t.decodeRow(b, at, line)
		if err != nil {
			return err
		}
		if breaks > 0 && len(t.steps) > 2 && bytes.Count(text[at:end], []byte{t.separator}) == (breaks+1)*(len(t.steps)-1) {
			return fmt.Errorf("%s: a quote opens here and swallows the rows up to line %d; remove it", b.File.Place(line), line+breaks)
		}
		starts[b.Rows%footerRows], b.Rows, b.Lines = at, b.Rows+1, append(b.Lines, line)
		at, line = end+1, line+breaks
	}
	for row := max(b.Rows-footerRows, 1); b.final && t.header != nil && row < b.Rows; row++ {
		var word []byte
		at := starts[row%footerRows]
		top, _, _ := splitCell(text, 0, t.separator)
		splitRecords(text[at:], 0, t.separator, func(r record) bool {
			word = footerWord(r, top, text[:at])
			return false
		})
		if word != nil {
			return b.File.footer(word, b.Lines[row])
		}
	}
	return nil
}

// footerRows is how many of a file's last rows may be a footer.
const footerRows = 5

// footerWord returns the first text in a row that sums up the others, and so would pass for a very bright cell, or
// that is a lone remark below a column of numbers. Top is the block's first cell, and above its bytes before the row.
func footerWord(r record, top, above []byte) []byte {
	cell := r.cells[slices.IndexFunc(r.cells, filled)]
	summary := slices.Contains(summaryWords, string(bytes.ToLower(bytes.Trim(cell, " :"))))
	if summary && !bytes.Contains(above, cell) || r.reach() == 1 && isWord(cell) && isNumber(top) {
		return cell
	}
	return nil
}

func (f *File) footer(word []byte, line int) error {
	return fmt.Errorf("%s: the row %.40q is a footer and no cell; remove it", f.Place(line), word)
}

var summaryWords = []string{"total", "totals", "grand total", "sum", "mean", "average", "median", "sd", "stdev", "std dev", "min", "max", "count"}

// skipRow returns the end of the row at text[at] if that row is empty, has only dashes or repeats the header.
// Otherwise it returns at.
func (t *textCursor) skipRow(text []byte, at int) int {
	if len(t.header) > 0 && text[at] == t.header[0] && bytes.HasPrefix(text[at:], t.header) {
		return at + len(t.header)
	}
	for end := at; ; end++ {
		switch c := text[end]; {
		case c == '\n':
			return end + 1
		case c == '"' && text[end+1] == '"' && (text[end+2] == t.separator || text[end+2] <= '\r'):
			end++
		case c != t.separator && c != ' ' && c != '\r' && c != '\t' && c != '-' && c != 0x1a:
			return at
		}
	}
}

// decodeRow returns the position of the row's line break, and the number of line breaks inside its cells.
func (t *textCursor) decodeRow(b *Block, at, line int) (end, breaks int, err error) {
	text, padded := b.raw, b.raw[:len(b.raw)+number.Padding]
	numbers := b.Numbers[len(b.Numbers)-len(b.request.Numbers):]
	cells, reach := 0, 0
	for more := true; more; at, more = end+1, text[end] != '\n' {
		if cells < len(t.steps) && t.steps[cells].run > 0 {
			s, n := &t.steps[cells], 0
			if n, end = number.Scan(numbers[s.number:s.number+s.run], padded, at, t.separator, s.mark); n > 0 {
				cells += n
				continue
			}
		}
		cell, cellEnd, cellBreaks := splitCell(text, at, t.separator)
		if cells < len(t.steps) {
			if err := t.store(b, numbers, cells, cell, line); err != nil {
				return 0, 0, cmp.Or(t.checkWidth(b, line), err) // A shifted row puts words among numbers.
			}
		} else if filled(cell) {
			reach = cells + 1
		}
		end, breaks, cells = cellEnd, breaks+cellBreaks, cells+1
	}
	if reach > 0 || cells < len(t.steps) {
		return 0, 0, t.wrongWidth(b, line, cells)
	}
	return end, breaks, nil
}

func (t *textCursor) store(b *Block, numbers []float32, column int, cell []byte, line int) (err error) {
	s := &t.steps[column]
	if s.keep != Absent {
		b.Kept[s.keep].Texts = append(b.Kept[s.keep].Texts, cell)
	}
	if s.number != Absent {
		numbers[s.number], err = b.parse(cell, s.number, line)
	}
	return err
}

// checkWidth returns an error if the row on a line has too few or too many cells.
func (t *textCursor) checkWidth(b *Block, line int) (err error) {
	splitRecords(b.raw, b.line, t.separator, func(r record) bool {
		if r.line == line && (r.reach() > len(t.steps) || r.width() < len(t.steps)) {
			err = t.wrongWidth(b, line, r.width())
		}
		return r.line < line
	})
	return err
}

func (t *textCursor) wrongWidth(b *Block, line, cells int) error {
	advice := "complete or remove the row"
	if cells > len(t.steps) {
		advice = fmt.Sprintf("put quotes around any cell that holds %q, or remove the extra cells", string(t.separator))
	}
	return fmt.Errorf("%s: the row has %d cells and the header has %d; %s", b.File.Place(line), cells, len(t.steps), advice)
}

// openChunks returns the text from the dialect's first row on.
func (f *File) openChunks(d dialect) (chunks *chunker, done func(), err error) {
	text, done, err := f.input.text(f.Name)
	if err != nil {
		return nil, nil, err
	}
	if d.returns {
		text = returnsAsBreaks{text}
	}
	if _, err := io.CopyN(io.Discard, text, int64(d.skip)); err != nil && !errors.Is(err, io.EOF) {
		done()
		return nil, nil, f.unreadableText(f.Name, err)
	}
	size := min(max(blockBytes, 64*d.rowBytes), MaxLine/4)
	return &chunker{file: f, text: text, separator: d.separator, size: size, line: d.skipLines}, done, nil
}
