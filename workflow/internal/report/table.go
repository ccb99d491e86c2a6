package report

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/escell/escell/internal/palette"
)

// Table is a grid of text. Columns of numbers are set to the right, and a long table scrolls.
type Table struct {
	Title, Caption string
	Columns        []string
	Rows           [][]string
	// Colours, if given, puts a swatch at the start of each row.
	Colours []color.NRGBA
	// Bars draws a small bar, from 0 to 1, in each row of the columns that it has. NaN draws none.
	Bars map[int][]float64
}

type tableCell struct {
	Text, Colour, Bar string
	Number            bool
}

func (t Table) view() view {
	head, body := make([]tableCell, len(t.Columns)), make([][]tableCell, len(t.Rows))
	for column, name := range t.Columns {
		// The first column names the rows, even when the names are numbers.
		head[column] = tableCell{Text: name, Number: column > 0}
		for _, row := range t.Rows {
			head[column].Number = head[column].Number && looksNumeric(at(row, column))
		}
	}
	for i, row := range t.Rows {
		for column := range t.Columns {
			cell := tableCell{Text: at(row, column), Number: head[column].Number}
			if column == 0 && i < len(t.Colours) {
				cell.Colour = palette.Hex(t.Colours[i])
			}
			if bars := t.Bars[column]; i < len(bars) && finite(bars[i]) {
				cell.Bar = fmt.Sprintf("%.0f%%", 100*bars[i])
			}
			body[i] = append(body[i], cell)
		}
	}
	v := tableView{Title: t.Title, Caption: t.Caption, Grid: grid{head, body}, Long: len(body) > 32}
	// Paper cannot scroll, so a wide table prints in parts, each with the first column.
	var starts []int
	for column, used := 1, math.MaxInt16; column < len(head); column++ {
		const room, minWidth = 105, 10 // in letters
		width := minWidth
		for word := range strings.FieldsSeq(head[column].Text) {
			width = max(width, utf8.RuneCountInString(word)+3)
		}
		if used += width; used > room {
			starts, used = append(starts, column), width
		}
	}
	for i := 0; len(starts) > 1 && i < len(starts); i++ {
		from, to := starts[i], cmp.Or(at(starts, i+1), len(head))
		part := grid{Head: slices.Concat(head[:1], head[from:to])}
		for _, row := range body {
			part.Body = append(part.Body, slices.Concat(row[:1], row[from:to]))
		}
		v.Parts = append(v.Parts, part)
	}
	return view{"table", v}
}

type grid struct {
	Head []tableCell
	Body [][]tableCell
}

type tableView struct {
	Title, Caption string
	Grid           grid
	Parts          []grid
	Long           bool
}

// looksNumeric accepts a number with its sign, unit or interval, and a blank.
func looksNumeric(text string) bool {
	text = strings.ReplaceAll(strings.ReplaceAll(text, " to ", ""), " of ", "")
	return strings.Trim(strings.TrimRight(text, "msx×"), "0123456789.,%+-−–±<>()[]e ") == ""
}

// at returns an element of a slice that may be too short.
func at[T any](values []T, i int) (value T) {
	if i >= 0 && i < len(values) {
		return values[i]
	}
	return value
}
