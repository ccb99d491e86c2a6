package graph

import (
	"math"
	"strings"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
)

// Value is a tensor in a graph: a description, not numbers.
type Value ops.Handle

// Type is the element type of a value.
type Type int

// The element types.
const (
	Float = Type(ops.Float) // float32
	Index = Type(ops.Index) // a whole number below 2^24; int64 in ONNX
	Bool  = Type(ops.Bool)
)

// Axes whose size is chosen when the graph runs.
const (
	N    = ops.Batch      // the number of rows
	K    = ops.Candidates // the number of candidates in a round
	Free = ops.Free       // any other size that follows from those
)

// wrap returns the value of a new node, and records the author's line that made it.
func wrap(n *ops.Node) Value { return valueOf(n.From(ops.Here())) }

func valueOf(n *ops.Node) Value { return Value(ops.Wrap(n)) }

// failf is Errorf for a mistake in the author's code, and so names its line.
func failf(format string, args ...any) Value { return wrap(ops.Failf(format, args...)) }

// size writes the size of an axis for an error.
func size(n int) string { return strings.Trim(ops.FormatDims([]int{n}), "[]") }

// Err returns the first mistake in the description of v, or nil.
func (v Value) Err() error { return ops.NodeOf(v).Err }

// Type returns the element type.
func (v Value) Type() Type { return Type(ops.NodeOf(v).Type) }

// Shape returns the size of each axis, with [N], [K] or [Free] where it is not fixed.
func (v Value) Shape() []int { return ops.NodeOf(v).Dims() }

// Dim returns the size of one axis, or 1 if there is no such axis.
func (v Value) Dim(axis int) int {
	shape := v.Shape()
	if axis < -len(shape) || axis >= len(shape) {
		return 1
	}
	return shape[(axis+len(shape))%len(shape)]
}

// String describes the type and shape, as in "float[N 28]".
func (v Value) String() string { return ops.NodeOf(v).String() }

// Errorf returns a value that carries an error. An agent returns one to refuse its settings.
func Errorf(format string, args ...any) Value {
	return valueOf(ops.Failf(format, args...).From(ops.SourceAt("")))
}

// Input returns a value that is fed from outside. Its axes may be [N] or [K].
func Input(name string, typ Type, shape ...int) Value {
	return wrap(ops.Input(name, ops.Type(typ), shape...))
}

// Const returns fixed numbers. Without a shape they make a vector.
func Const(values []float32, shape ...int) Value { return constant(ops.Float, values, shape) }

// Scalar returns one fixed number.
func Scalar(x float64) Value { return wrap(ops.Scalar(float32(x))) }

// Indices returns fixed indices. Without a shape they make a vector.
func Indices[T int | int32](values []T, shape ...int) Value {
	stored := make([]float32, len(values))
	for i, index := range values {
		if math.Abs(float64(index)) >= ops.MaxIndex {
			return failf("the index %d is past the limit of %d", index, ops.MaxIndex)
		}
		stored[i] = float32(index)
	}
	return constant(ops.Index, stored, shape)
}

// Range returns the indices from 0 up to n.
func Range(n int) Value {
	if n < 1 || n > ops.MaxIndex {
		return failf("a range needs from 1 to %d indices, not %s", ops.MaxIndex, size(n))
	}
	return Indices(numbers.Span[int32](0, n))
}

func constant(typ ops.Type, values []float32, shape []int) Value {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	return wrap(ops.Const(typ, values, shape...))
}

// Weights returns trainable numbers that start as normal noise with the given standard deviation, which
// may be 0. The noise depends on the run's seed and the name alone. Weight decay spares vectors.
func Weights(name string, spread float64, shape ...int) Value {
	return wrap(ops.Param(name, nil, float32(spread), shape...))
}

// WeightsFrom returns trainable numbers that start at the given values.
func WeightsFrom(name string, values []float32, shape ...int) Value {
	return wrap(ops.Param(name, values, 0, shape...))
}
