// Package numbers makes, groups and converts slices of indices, which graphs take and give as float32.
package numbers

import (
	"cmp"
	"slices"
	"unsafe"
)

// Number is a type that holds an index.
type Number interface {
	~uint8 | ~int | ~int32 | ~int64 | ~float32 | ~float64
}

// As returns a copy of some numbers in another type.
func As[To, From Number](from []From) []To {
	to := make([]To, len(from))
	Copy(to, from)
	return to
}

// Copy is the built-in copy between two types.
func Copy[To, From Number](to []To, from []From) {
	from = from[:min(len(to), len(from))]
	for i, x := range from {
		to[i] = To(x)
	}
}

// Span returns count whole numbers, from first on.
func Span[T Number](first, count int) []T {
	span := make([]T, count)
	for i := range span {
		span[i] = T(first + i)
	}
	return span
}

// Groups returns, for each of count groups, the places at which it is named. Other numbers are left out.
func Groups(of []int32, count int) [][]int32 {
	sizes, groups := make([]int, count), make([][]int32, count)
	for _, group := range of {
		if uint(group) < uint(count) {
			sizes[group]++
		}
	}
	room := make([]int32, len(of))
	for group, size := range sizes {
		if size > 0 {
			groups[group], room = room[:0:size], room[size:]
		}
	}
	for place, group := range of {
		if uint(group) < uint(count) {
			groups[group] = append(groups[group], int32(place))
		}
	}
	return groups
}

// Pick returns the values at some places, or nil if values is nil.
func Pick[T any, P int | int32](values []T, places []P) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}

// Ranked returns the places of some values, the largest first. Of equal values the earlier comes first.
func Ranked[T Number](values []T) []int {
	places := Span[int](0, len(values))
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return places
}

// Top returns the places of the n largest values, in their own order.
func Top[T Number](values []T, n int) []int {
	places := Ranked(values)[:min(n, len(values))]
	slices.Sort(places)
	return places
}

// Bytes returns the memory of some numbers, in the processor's byte order.
func Bytes[T Number](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}
