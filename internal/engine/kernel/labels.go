package kernel

import "math"

// Labels holds a label in each lane.
type Labels [Lanes]uint16

// Indices is a list of rows whose range is checked once, and not at each use.
type Indices struct {
	rows []int32
	last uint32
}

// NewIndices keeps the rows, which must not change.
func NewIndices(rows []int32) Indices {
	var last uint32
	for _, row := range rows {
		last = max(last, uint32(row)) // A negative row becomes a huge one.
	}
	return Indices{rows, last}
}

// Rows returns the list, which must not be changed.
func (x Indices) Rows() []int32 { return x.rows }

// From returns the list without its first few rows.
func (x Indices) From(first int) Indices { return Indices{x.rows[first:], x.last} }

// need panics unless the list has count rows or more, which are all below the limit.
func (x Indices) need(count, limit int) {
	if len(x.rows) < count || uint(x.last) >= uint(limit) {
		panic("kernel: an index is missing or out of range")
	}
}

// both has a number in each of its halves.
func both(x uint16) uint32 { return uint32(x) * 0x10001 }

// PairCodes sets dst[n] to a[i[n]]*scaleA + b[j[n]]*scaleB, in each lane.
func PairCodes(dst, a, b []Labels, i, j Indices, scaleA, scaleB uint16) {
	if len(dst) > 0 {
		i.need(len(dst), len(a))
		j.need(len(dst), len(b))
		pairCodes(dst, a, b, i.rows, j.rows, both(scaleA), both(scaleB))
	}
}

func pairCodesGo(dst, a, b []Labels, i, j []int32, scaleA, scaleB uint32) {
	for n := range dst {
		first, second := &a[i[n]], &b[j[n]]
		for lane := range Lanes {
			dst[n][lane] = first[lane]*uint16(scaleA) + second[lane]*uint16(scaleB)
		}
	}
}

// Majorities fills dst from lists of rows of labels, which are all of one length. That and the labels are below 2^15.
// In each lane it gives the label of over half of a list, or none. It is Boyer and Moore's vote.
func Majorities(dst, labels []Labels, lists Indices, length int, none uint16) {
	if len(dst) == 0 {
		return
	}
	if length < 1 || length > math.MaxInt16 {
		panic("kernel: a list is empty or too long")
	}
	lists.need(len(dst)*length, len(labels))
	majorities(dst, labels, lists.rows, length, both(uint16(length/2)), both(none))
}

// majoritiesGo takes four lanes in a word. The top bit of each is free to take a carry.
func majoritiesGo(dst, labels []Labels, lists []int32, length int, half, none uint32) {
	const ones, tops = 0x0001000100010001, 0x8000800080008000
	// nonzero has 1 in the lanes that are not 0.
	nonzero := func(x uint64) uint64 { return (x + (tops - ones)) & tops >> 15 }
	for i := range len(dst) * Lanes / 4 {
		list, first := lists[i/4*length:][:length], i%4*4
		word := func(row int32) uint64 {
			l := labels[row][first&(Lanes-4):][:4]
			return uint64(l[0]) | uint64(l[1])<<16 | uint64(l[2])<<32 | uint64(l[3])<<48
		}
		var leader, lead, against uint64
		for _, row := range list {
			label := word(row)
			leader ^= (leader ^ label) & ((ones - nonzero(lead)) * math.MaxUint16)
			lead += ones - 2*nonzero(leader^label)
		}
		for _, row := range list {
			against += nonzero(leader ^ word(row))
		}
		for lane := range 4 {
			winner := uint16(leader >> (16 * lane))
			if uint16(length)-uint16(against>>(16*lane)) <= uint16(half) {
				winner = uint16(none)
			}
			dst[i/4][first+lane] = winner
		}
	}
}
