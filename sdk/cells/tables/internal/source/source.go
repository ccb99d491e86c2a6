// Package source opens tables of every format and streams their rows in blocks, on all cores.
package source

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/escell/escell/internal/text"
	"github.com/escell/escell/sdk/cells/tables/internal/number"
	"github.com/escell/escell/sdk/cells/tables/internal/vector"
)

// The limits on one file.
const (
	MaxColumns = 1 << 16
	MaxLine    = 16 << 20
	// MaxUnpacked bounds what a compressed file or a stream may grow to.
	MaxUnpacked = 2 << 40
	// MaxRatio bounds how many times a file may grow as it is unpacked, once it is past ratioFloor.
	MaxRatio   = 400
	ratioFloor = 64 << 20
)

// blockBytes is the size of a block, chosen so that its text and its numbers stay in a core's cache.
const blockBytes = 256 << 10

// Absent stands in a Request for a column that the file lacks. Its cells are empty.
const Absent = -1

// File is an open table. It may be scanned any number of times.
type File struct {
	// Name is the file's name in messages.
	Name    string
	Columns []Column
	// Headless is set when the columns are only numbered, as Options.Headless asks of text and sheets.
	Headless bool
	// Notes tell the user what was done to the file to read it.
	Notes []string

	unit  string // what Place counts: lines, rows or events
	input *Input
	start func(Request) (cursor, error)
}

// Column describes a column by its declared type or by the first rows.
type Column struct {
	Name string
	Kind vector.Kind
	Mark number.Mark
	// Wordy is set when the first rows hold more words than numbers, and Padded when they hold such as 007.
	Wordy, Padded bool
	// A column with an earlier one's name gets its number added. If their cells are the same it is a Copy, and
	// otherwise Namesake holds the name that they share.
	Copy     bool
	Namesake string
}

// Names returns the names of the columns.
func (f *File) Names() []string {
	names := make([]string, len(f.Columns))
	for i, column := range f.Columns {
		names[i] = column.Name
	}
	return names
}

// Note adds a line to Notes. Notes are stored with a run, which users send on, so they name no folders.
func (f *File) Note(format string, args ...any) {
	f.Notes = append(f.Notes, filepath.Base(f.Name)+": "+fmt.Sprintf(format, args...))
}

// Close removes whatever temporary copy the file needed.
func (f *File) Close() { f.input.Close() }

// Place names a line, or a row in a format that has no lines, for a message.
func (f *File) Place(line int) string { return fmt.Sprintf("%s, %s %d", f.Name, f.unit, line) }

// Request says which columns a scan is to decode. A column may be in both lists, but once in each.
type Request struct {
	// Numbers are the columns to read as float32, with NaN for a missing value.
	Numbers []int
	// Keep are the columns to deliver as they are.
	Keep []int
	// Lenient counts the words among Numbers in Block.Faults. Without it, the first is an error.
	Lenient bool
}

// maxRows bounds the rows of a block, so that its memory is bounded even if a file has far fewer cells in a row
// than the request has.
func (r Request) maxRows() int { return max(1<<21/max(len(r.Numbers)+len(r.Keep), 1), 1) }

// Block is a run of rows. Its memory is reused for a later block.
type Block struct {
	File *File
	// Part is the file's place in the scan, and First the number of rows before this block in the whole scan.
	Part, First, Rows int
	// Numbers holds one row of Request.Numbers after another.
	Numbers []float32
	Kept    []vector.Vector
	Faults  []Fault
	// Lines holds each row's line, for File.Place.
	Lines []int

	request Request
	raw     []byte // what the cursor's next left for its decode
	line    int    // the line that raw starts on
	final   bool   // raw ends the file
	pages   []parquet.Page
	columns []float32
	cells   vector.Vector
}

// Fault counts the cells of a column that could not be read as numbers.
type Fault struct {
	Words, Unclear int
	// First describes the first of them.
	First error
}

// A cursor walks through a file once. Calls to next take turns; calls to decode run side by side, even after close.
type cursor interface {
	// next takes the raw data of the following rows, or returns io.EOF.
	next(*Block) error
	decode(*Block) error
	close()
}

// reset readies a block for up to rows rows.
func (b *Block) reset(rows int) {
	r := b.request
	b.Rows, b.Lines = 0, b.Lines[:0]
	b.Numbers = resize(b.Numbers, rows*len(r.Numbers))
	b.Faults = resize(b.Faults, len(r.Numbers))
	clear(b.Faults)
	b.Kept = resize(b.Kept, len(r.Keep))
	for j, c := range r.Keep {
		if c != Absent {
			b.Kept[j].Reset(b.File.Columns[c].Kind)
		}
	}
}

// resetCounted readies a block for exactly its Rows, in a format whose places are row numbers.
func (b *Block) resetCounted() {
	rows := b.Rows
	b.reset(rows)
	b.Rows, b.Lines = rows, resize(b.Lines, rows)
	for i := range b.Lines {
		b.Lines[i] = b.line + i
	}
}

// Omit removes some rows, given by their rising places in the whole scan, and counts First without them.
// It turns the kept columns of a block that loses a row into text.
func (b *Block) Omit(rows []int) {
	from, _ := slices.BinarySearch(rows, b.First)
	to, _ := slices.BinarySearch(rows, b.First+b.Rows)
	first := b.First
	if b.First -= from; from == to {
		return
	}
	for j := range b.Kept {
		b.Kept[j].ToText()
	}
	rows = rows[from:to]
	kept, width := 0, len(b.request.Numbers)
	for row := range b.Rows {
		if len(rows) > 0 && rows[0] == first+row {
			rows = rows[1:]
			continue
		}
		copy(b.Numbers[kept*width:], b.Numbers[row*width:][:width])
		for _, v := range b.Kept {
			v.Texts[kept] = v.Texts[row]
		}
		b.Lines[kept] = b.Lines[row]
		kept++
	}
	b.Rows, b.Numbers, b.Lines = kept, b.Numbers[:kept*width], b.Lines[:kept]
	for j := range b.Kept {
		b.Kept[j].Texts = b.Kept[j].Texts[:kept]
	}
}

// finish fills the absent columns.
func (b *Block) finish() {
	width := len(b.request.Numbers)
	b.Numbers = b.Numbers[:b.Rows*width]
	for j, c := range b.request.Numbers {
		for i := j; c == Absent && i < len(b.Numbers); i += width {
			b.Numbers[i] = nan
		}
	}
	for j, c := range b.request.Keep {
		if c == Absent {
			b.Kept[j].Repeat(nil, b.Rows)
		}
	}
}

// parse reads the text of a cell in column j of the requested numbers.
func (b *Block) parse(cell []byte, j, line int) (float32, error) {
	column := b.request.Numbers[j]
	value, class := number.Parse(cell, b.File.Columns[column].Mark)
	if class == number.Number || class == number.Missing {
		return narrow(value), nil
	}
	fault := &b.Faults[j]
	if class == number.Unclear {
		fault.Unclear++
	} else {
		fault.Words++
	}
	if fault.First == nil {
		fault.First = b.File.NotANumber(cell, class, column, line)
	}
	if b.request.Lenient {
		return nan, nil
	}
	return nan, fault.First
}

// NotANumber returns the error for a cell of a class other than number.Number.
func (f *File) NotANumber(cell []byte, class number.Class, column, line int) error {
	place := fmt.Sprintf("%s, column %q", f.Place(line), f.Columns[column].Name)
	switch {
	case class == number.Unclear:
		return fmt.Errorf("%s: nothing in the file says whether %q has decimals or thousands; "+
			"name its decimal mark with --decimal comma or --decimal point", place, cell)
	case number.Reads(cell, number.Unknown):
		return fmt.Errorf("%s: %q does not have the decimal mark %q that the column is read with; "+
			"correct it, or name the mark with --decimal", place, cell, string(f.Columns[column].Mark))
	}
	return fmt.Errorf("%s: %.40q is not a number; correct it, or empty the cell to mark a missing value", place, cell)
}

var nan = float32(math.NaN())

// narrow rounds to float32, in which an infinity is a missing value.
func narrow(value float64) float32 {
	if math.Abs(value) > math.MaxFloat32 {
		return nan
	}
	return float32(value)
}

func resize[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }

// guard turns a panic of a format's library, which some damaged files cause, into an error.
func guard(name string, err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(name, fmt.Errorf("%v", cause))
	}
}

// limitError is a file past one of the limits.
type limitError struct{ error }

// unreadableText is damaged for an error of the file's text, which may know its line better than the caller.
func (f *File) unreadableText(place string, err error) error {
	if bad, ok := errors.AsType[*text.Error](err); ok {
		return fmt.Errorf("%s, %w", f.Name, bad)
	}
	return damaged(place, err)
}

func damaged(name string, err error) error {
	if errors.As(err, new(limitError)) {
		return fmt.Errorf("%s: %w", name, err)
	}
	return fmt.Errorf("%s: the file is cut short or damaged (%w); copy or export it again", name, err)
}

func tooManyColumns(name string) error {
	return fmt.Errorf("%s has more than the limit of %d columns; it should have one row for each cell", name, MaxColumns)
}
