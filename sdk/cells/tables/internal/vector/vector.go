// Package vector holds a stretch of one column, as it passes from a reader to a writer.
package vector

import (
	"math"
	"strconv"
)

// Kind is the type of a column's cells.
type Kind uint8

// The kinds. Every cell of a text file is Text.
const (
	Text Kind = iota
	Int
	Bool
	Float
	Double
)

// Vector is a stretch of one column. It keeps its memory from one Reset to the next.
type Vector struct {
	Kind    Kind
	Texts   [][]byte  // for Text
	Ints    []int64   // for Int and Bool
	Doubles []float64 // for Float and Double
	// Nulls is empty, or marks the cells of Ints that hold nothing. Empty text and NaN need no mark.
	Nulls []bool

	arena []byte
}

// Reset empties the vector.
func (v *Vector) Reset(kind Kind) {
	*v = Vector{Kind: kind, Texts: v.Texts[:0], Ints: v.Ints[:0], Doubles: v.Doubles[:0], Nulls: v.Nulls[:0], arena: v.arena[:0]}
}

// Len returns the number of cells.
func (v *Vector) Len() int { return len(v.Texts) + len(v.Ints) + len(v.Doubles) }

// Copy returns a copy of text that lasts until the next Reset.
func (v *Vector) Copy(text []byte) []byte {
	v.arena = append(v.arena, text...)
	return v.arena[len(v.arena)-len(text):]
}

// Repeat makes the vector hold one text in every row.
func (v *Vector) Repeat(text []byte, rows int) {
	v.Reset(Text)
	for range rows {
		v.Texts = append(v.Texts, text)
	}
}

// Null reports whether a cell holds nothing.
func (v *Vector) Null(row int) bool {
	switch v.Kind {
	case Text:
		return len(v.Texts[row]) == 0
	case Float, Double:
		return math.IsNaN(v.Doubles[row])
	}
	return len(v.Nulls) > 0 && v.Nulls[row]
}

// AppendCell appends the shortest text that reads back as a cell.
func (v *Vector) AppendCell(text []byte, row int) []byte {
	switch {
	case v.Null(row):
		return text
	case v.Kind == Text:
		return append(text, v.Texts[row]...)
	case v.Kind == Int:
		return strconv.AppendInt(text, v.Ints[row], 10)
	case v.Kind == Bool:
		return strconv.AppendBool(text, v.Ints[row] != 0)
	}
	value, format, bits := v.Doubles[row], byte('f'), 64
	if size := math.Abs(value); size != 0 && size < 1e-5 || size >= 1e21 {
		format = 'e'
	}
	if v.Kind == Float {
		bits = 32
	}
	return strconv.AppendFloat(text, value, format, -1, bits)
}

// ToText turns the cells into Text.
func (v *Vector) ToText() {
	if v.Kind == Text {
		return
	}
	for row := range v.Len() {
		start := len(v.arena)
		v.arena = v.AppendCell(v.arena, row)
		v.Texts = append(v.Texts, v.arena[start:])
	}
	v.Kind, v.Ints, v.Doubles, v.Nulls = Text, v.Ints[:0], v.Doubles[:0], v.Nulls[:0]
}
