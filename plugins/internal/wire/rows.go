package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"golang.org/x/sys/cpu"

	"github.com/escell/escell/internal/numbers"
)

// On the smallest steps, moving the episodes is all that a plugin costs. So these work on the rows' own memory.

// EncodeRows gives each number two bytes if all of them fit and they come in fours, and otherwise four bytes.
func EncodeRows(rows []int32) []byte {
	if cpu.IsBigEndian {
		data, _ := binary.Append(nil, order, rows) // It fails only for types of no fixed size.
		return data
	}
	wide := numbers.Bytes(rows)
	for rest := wide; len(rest) > 0; rest = rest[16:] {
		if len(rest) < 16 || (order.Uint64(rest)|order.Uint64(rest[8:]))&upperHalves != 0 {
			return bytes.Clone(wide)
		}
	}
	narrow := make([]byte, 2*len(rows))
	for to := narrow; len(wide) >= 16 && len(to) >= 8; wide, to = wide[16:], to[8:] {
		a, b := order.Uint64(wide), order.Uint64(wide[8:])
		order.PutUint64(to, uint64(uint32(a|a>>16))|(b|b>>16)<<32)
	}
	return narrow
}

var order = binary.LittleEndian

const upperHalves = 0xffff0000ffff0000

// DecodeRows fills rows from either form.
func DecodeRows(rows []int32, data []byte) error {
	switch {
	case len(data) == 2*len(rows):
		for ; len(rows) >= 4 && len(data) >= 8; rows, data = rows[4:], data[8:] {
			four := order.Uint64(data)
			rows[0], rows[1], rows[2], rows[3] = int32(uint16(four)), int32(uint16(four>>16)), int32(uint16(four>>32)), int32(four>>48)
		}
		for i := range rows {
			rows[i] = int32(order.Uint16(data[2*i:]))
		}
	case len(data) != 4*len(rows):
		return fmt.Errorf("it sent %d bytes for %d numbers, and each must have 2 or 4", len(data), len(rows))
	case cpu.IsBigEndian:
		_, _ = binary.Decode(data, order, rows) // data is long enough.
	default:
		copy(numbers.Bytes(rows), data)
	}
	return nil
}
