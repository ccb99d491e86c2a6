package source

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/escell/escell/sdk/cells/tables/internal/vector"
)

// leaf reads the pages of one Parquet column.
type leaf struct {
	kind     vector.Kind
	physical parquet.Kind
	wordy    bool
	unsigned bool
	defined  byte // the definition level of a cell that is not null
	list     bool
	// spell is set for the types that become text, such as dates and decimals.
	toText func([]byte, parquet.Value) []byte
}

func newLeaf(column parquet.LeafColumn) leaf {
	t := column.Node.Type()
	l := leaf{physical: t.Kind(), defined: byte(column.MaxDefinitionLevel), list: column.MaxRepetitionLevel > 0}
	var logical format.LogicalTypeValue
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	l.toText = formatterOf(l.physical, logical)
	if integer, ok := logical.(*format.IntType); ok {
		l.unsigned = !integer.IsSigned
	}
	switch {
	case l.list && l.toText == nil:
		l.toText = func(text []byte, v parquet.Value) []byte { return append(text, v.String()...) }
	case l.toText != nil:
	case l.physical == parquet.ByteArray:
		l.wordy = true
	default:
		l.kind = map[parquet.Kind]vector.Kind{parquet.Boolean: vector.Bool, parquet.Int32: vector.Int,
			parquet.Int64: vector.Int, parquet.Float: vector.Float, parquet.Double: vector.Double}[l.physical]
	}
	return l
}

// formatterOf returns the function that writes a value as text, or nil for the types that a vector holds as they are.
func formatterOf(physical parquet.Kind, logical format.LogicalTypeValue) func([]byte, parquet.Value) []byte {
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return nil
	case *format.NullType:
		return func(text []byte, _ parquet.Value) []byte { return text }
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth == 64 {
			return func(text []byte, v parquet.Value) []byte {
				return strconv.AppendUint(text, v.Uint64(), 10)
			}
		}
	case *format.DateType:
		return func(text []byte, v parquet.Value) []byte {
			return time.Unix(int64(v.Int32())*86400, 0).UTC().AppendFormat(text, time.DateOnly)
		}
	case *format.TimestampType:
		return timeSpeller(logical.Unit, "2006-01-02T15:04:05.999999999")
	case *format.TimeType:
		return timeSpeller(logical.Unit, "15:04:05.999999999")
	case *format.DecimalType:
		return decimalSpeller(int(min(max(logical.Scale, 0), 100)))
	case *format.Float16Type:
		return formatHalf
	case *format.UUIDType:
		return func(text []byte, v parquet.Value) []byte {
			b := v.ByteArray()
			return fmt.Appendf(text, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}
	}
	switch physical {
	case parquet.Int96: // Nanoseconds of a Julian day.
		return func(text []byte, v parquet.Value) []byte {
			n := v.Int96()
			return time.Unix((int64(n[2])-2440588)*86400, int64(n[1])<<32|int64(n[0])).UTC().AppendFormat(text, time.RFC3339Nano)
		}
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return func(text []byte, v parquet.Value) []byte {
			if !utf8.Valid(v.ByteArray()) {
				return hex.AppendEncode(text, v.ByteArray())
			}
			return append(text, v.ByteArray()...)
		}
	}
	return nil
}

func timeSpeller(unit format.TimeUnit, layout string) func([]byte, parquet.Value) []byte {
	perSecond := int64(1e9)
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		perSecond = 1e3
	case *format.MicroSeconds:
		perSecond = 1e6
	}
	return func(text []byte, v parquet.Value) []byte {
		return time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*(1e9/perSecond)).UTC().AppendFormat(text, layout)
	}
}

func decimalSpeller(scale int) func([]byte, parquet.Value) []byte {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return func(text []byte, v parquet.Value) []byte {
		n := big.NewInt(v.Int64())
		if v.Kind() == parquet.ByteArray || v.Kind() == parquet.FixedLenByteArray {
			b := v.ByteArray()
			if n.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
				n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
			}
		}
		return append(text, new(big.Rat).SetFrac(n, unit).FloatString(scale)...)
	}
}

func formatHalf(text []byte, v parquet.Value) []byte {
	half := uint32(binary.LittleEndian.Uint16(v.ByteArray()))
	if half&0x7c00 == 0x7c00 {
		return text // NaN or an infinity.
	}
	value := math.Float32frombits(half&0x8000<<16|half&0x7fff<<13) * 0x1p112
	return strconv.AppendFloat(text, float64(value), 'g', -1, 32)
}

// read fills v, which is empty, from a page.
func (l *leaf) read(v *vector.Vector, page parquet.Page, rows int) error {
	switch {
	case l.toText != nil || l.kind == vector.Bool:
		if err := l.readValues(v, page); err != nil {
			return err
		}
	case l.kind == vector.Text:
		v.Texts = spread(l, page, gatherTexts(v, page), nil)
	case l.kind == vector.Int:
		v.Ints = spread(l, page, gather(v.Ints, l, page), 0)
		if page.NumNulls() > 0 {
			for _, level := range page.DefinitionLevels() {
				v.Nulls = append(v.Nulls, level != l.defined)
			}
		}
	default:
		v.Doubles = spread(l, page, gather(v.Doubles, l, page), math.NaN())
	}
	if v.Len() != rows {
		return errPageLength
	}
	return nil
}

var errPageLength = errors.New("a page does not hold the rows that it declares")

// readNumbers fills column j of the block's columns from a page.
func (l *leaf) readNumbers(b *Block, j int, page parquet.Page) (err error) {
	out := b.columns[j*b.Rows:][:b.Rows:b.Rows]
	if l.kind != vector.Text && l.kind != vector.Bool {
		if len(spread(l, page, gather(out[:0], l, page), nan)) != b.Rows {
			return damaged(b.File.Name, errPageLength)
		}
		for i, value := range out {
			if math.Float32bits(value)<<1 == 0xff<<24 { // An infinity.
				out[i] = nan
			}
		}
		return nil
	}
	b.cells.Reset(l.kind)
	if err := l.read(&b.cells, page, b.Rows); err != nil {
		return damaged(b.File.Name, err)
	}
	b.cells.ToText()
	for i, cell := range b.cells.Texts {
		if out[i], err = b.parse(cell, j, b.Lines[i]); err != nil {
			return err
		}
	}
	return nil
}

// stored returns the page that holds a page's values, and the indexes into it if it is a dictionary.
func stored(page parquet.Page) (values parquet.Page, indexes []int32, indexed bool) {
	if dictionary := page.Dictionary(); dictionary != nil {
		data := page.Data()
		return dictionary.Page(), data.Int32(), true
	}
	return page, nil, false
}

type numeric interface {
	int32 | uint32 | int64 | float32 | float64
}

// gather returns the values of a page that are not null, in the memory of out.
func gather[T numeric](out []T, l *leaf, page parquet.Page) []T {
	values, indexes, indexed := stored(page)
	switch data := values.Data(); l.physical {
	case parquet.Int32:
		if l.unsigned {
			return convert(out, data.Uint32(), indexes, indexed)
		}
		return convert(out, data.Int32(), indexes, indexed)
	case parquet.Int64:
		return convert(out, data.Int64(), indexes, indexed)
	case parquet.Float:
		return convert(out, data.Float(), indexes, indexed)
	default:
		return convert(out, data.Double(), indexes, indexed)
	}
}

func convert[T, S numeric](out []T, values []S, indexes []int32, indexed bool) []T {
	if indexed {
		out = resize(out, len(indexes))
		for i, index := range indexes {
			out[i] = T(values[index])
		}
		return out
	}
	out = resize(out, len(values))
	for i, value := range values {
		out[i] = T(value)
	}
	return out
}

// gatherTexts copies, since the page is released before the block is used.
func gatherTexts(v *vector.Vector, page parquet.Page) [][]byte {
	values, indexes, indexed := stored(page)
	data := values.Data()
	text, offsets := data.ByteArray()
	if len(offsets) == 0 {
		return v.Texts
	}
	if indexed && len(offsets) > len(indexes) {
		for _, i := range indexes {
			v.Texts = append(v.Texts, v.Copy(text[offsets[i]:offsets[i+1]]))
		}
		return v.Texts
	}
	base := offsets[0]
	text = v.Copy(text[base:offsets[len(offsets)-1]])
	for _, i := range indexes {
		v.Texts = append(v.Texts, text[offsets[i]-base:offsets[i+1]-base])
	}
	for i := 1; !indexed && i < len(offsets); i++ {
		v.Texts = append(v.Texts, text[offsets[i-1]-base:offsets[i]-base])
	}
	return v.Texts
}

// spread moves the values of a page apart, to make room for its nulls.
func spread[T any](l *leaf, page parquet.Page, values []T, null T) []T {
	levels, next := page.DefinitionLevels(), len(values)
	if len(levels) <= next {
		return values
	}
	values = append(values, make([]T, len(levels)-next)...)
	for i := len(levels) - 1; i >= 0; i-- {
		if levels[i] == l.defined {
			next--
			values[i] = values[next]
		} else {
			values[i] = null
		}
	}
	return values
}

// readValues is the slow way, which serves every type. A list becomes text such as [1, 2].
func (l *leaf) readValues(v *vector.Vector, page parquet.Page) error {
	values := make([]parquet.Value, page.NumValues())
	reader := page.Values()
	for read := 0; read < len(values); {
		n, err := reader.ReadValues(values[read:])
		if read += n; read < len(values) && (err != nil || n == 0) {
			return errors.Join(io.ErrUnexpectedEOF, err)
		}
	}
	var text []byte
	for i, value := range values {
		if l.kind == vector.Bool {
			v.Ints, v.Nulls = append(v.Ints, value.Int64()), append(v.Nulls, value.IsNull())
			continue
		}
		if l.list && value.RepetitionLevel() == 0 {
			text = append(text, '[')
		}
		if !value.IsNull() {
			text = l.toText(text, value)
		}
		if i+1 < len(values) && values[i+1].RepetitionLevel() > 0 {
			text = append(text, ", "...)
			continue
		}
		if l.list {
			text = append(text, ']')
		}
		v.Texts, text = append(v.Texts, v.Copy(text)), text[:0]
	}
	return nil
}
