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

// Majorities fills dst from lists of rows of labels, which are all of one length below 2^15. In each lane it gives
// the label of over half of a list, or none. It is Boyer and Moore's vote.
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

func majoritiesGo(dst, labels []Labels, lists []int32, length int, half, none uint32) {
	for i := range dst {
		list := lists[i*length:][:length]
		for lane := range Lanes {
			var leader, lead, votes uint16
			for _, row := range list {
				label, step := labels[row][lane], uint16(math.MaxUint16)
				if lead == 0 {
					leader = label
				}
				if label == leader {
					step = 1
				}
				lead += step
			}
			for _, row := range list {
				if labels[row][lane] == leader {
					votes++
				}
			}
			if votes <= uint16(half) {
				leader = uint16(none)
			}
			dst[i][lane] = leader
		}
	}
}
