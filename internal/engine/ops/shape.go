package ops

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Shape lists the sizes of a value's axes. Values are stored row-major.
type Shape []int

// Axes whose size is chosen when the graph runs.
const (
	Batch      = -1 // N, the number of rows
	Candidates = -2 // K, the number of candidates in a round
	Free       = -3 // any other size that follows from those
)

// Limits on one value.
const (
	MaxRank = 8
	MaxSize = 1 << 29 // elements: 2 GiB
)

var standIns = map[int][2]int{Batch: {11, 13}, Candidates: {17, 19}}

func standIn(dims []int, which int) Shape {
	shape := slices.Clone(dims)
	for i, size := range dims {
		if sizes, ok := standIns[size]; ok {
			shape[i] = sizes[which]
		}
	}
	return shape
}

func freeAxis(size, other int) int {
	for axis, sizes := range standIns {
		if sizes == [2]int{size, other} {
			return axis
		}
	}
	return Free
}

// FormatDims writes a shape with letters for its free axes.
func FormatDims(dims []int) string {
	words := make([]string, len(dims))
	for i, size := range dims {
		if words[i] = map[int]string{Batch: "N", Candidates: "K", Free: "?"}[size]; words[i] == "" {
			words[i] = strconv.Itoa(size)
		}
	}
	return "[" + strings.Join(words, " ") + "]"
}

// Size returns the number of elements.
func (s Shape) Size() int {
	size := 1
	for _, n := range s {
		size *= n
	}
	return size
}

func (s Shape) check() error {
	if len(s) > MaxRank {
		return fmt.Errorf("a value may have at most %d axes", MaxRank)
	}
	size := 1
	for _, n := range s {
		if n == Candidates || n == Free {
			return errors.New("the sizes K and ? are known only when the graph runs; in Reshape write 0 to keep an axis, and -1 for what is left")
		}
		if n < 1 {
			return errors.New("every axis needs a size of at least 1")
		}
		if n > MaxSize/size {
			return fmt.Errorf("a value may have at most %d elements", MaxSize)
		}
		size *= n
	}
	return nil
}

// last returns the size of the last axis, which is 1 for a scalar.
func (s Shape) last() int { return s[max(len(s)-1, 0):].Size() }

// axis resolves an axis that may count from the end.
func (s Shape) axis(axis int) (int, error) {
	if axis < -len(s) || axis >= len(s) {
		return 0, fmt.Errorf("there is no axis %d", axis)
	}
	return s.at(axis), nil
}

// at is axis for a setting that the shape rule has accepted.
func (s Shape) at(axis int) int { return (axis + len(s)) % len(s) }

// around returns the number of elements before, along and after an axis.
func (s Shape) around(axis int) (outer, along, inner int) {
	axis = s.at(axis)
	return s[:axis].Size(), s[axis], s[axis+1:].Size()
}

// with returns a copy in which the given sizes take the place of one axis.
func (s Shape) with(axis int, sizes ...int) Shape {
	axis = s.at(axis)
	return slices.Concat(s[:axis], sizes, s[axis+1:])
}

// padded returns a copy with leading axes of size 1, up to a rank.
func (s Shape) padded(rank int) Shape {
	return append(slices.Repeat(Shape{1}, max(rank-len(s), 0)), s...)
}

// strides returns the step along each axis, and 0 where the size is 1, so that it broadcasts.
func (s Shape) strides() []int {
	strides := make([]int, len(s))
	for i, size := range s {
		if size > 1 {
			strides[i] = s[i+1:].Size()
		}
	}
	return strides
}

func sameShape(_ Attrs, in []Shape) (Shape, error) { return in[0], nil }

func broadcast(_ Attrs, in []Shape) (Shape, error) {
	var out Shape
	for _, s := range in {
		out = out.padded(len(s))
		for i, size := range s.padded(len(out)) {
			if size != out[i] && size != 1 && out[i] != 1 {
				return nil, errors.New("the shapes do not broadcast: counted from the last axis, sizes must be equal or 1")
			}
			if size != 1 {
				out[i] = size
			}
		}
	}
	return out, nil
}
