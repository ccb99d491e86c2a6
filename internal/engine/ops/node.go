// Package ops defines the nodes of a graph and the table of ops. Everything else that handles a graph
// (gradients, the machine, ONNX, the plugin protocol) is driven by that table.
//
// Nodes are immutable. A node that cannot be built carries an error, and so does every node built on it.
package ops

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escell/escell/internal/suggest"
)

// Type is the element type of a value. The numbers are ONNX's.
// The engine stores every type as float32, so an Index must stay below MaxIndex.
type Type int

// The element types.
const (
	Float Type = 1
	Index Type = 7
	Bool  Type = 9
)

// MaxIndex bounds the whole numbers that float32 holds exactly.
const MaxIndex = 1 << 24

func (t Type) String() string {
	return typeNames[t]
}

var typeNames = map[Type]string{Float: "float", Index: "index", Bool: "bool"}

// Attrs holds an op's settings under their ONNX names.
type Attrs map[string][]int

// Int returns a setting that is a single number. Apply has checked that it is there.
func (a Attrs) Int(name string) int { return a[name][0] }

// Node is one value of a graph.
type Node struct {
	Op    *Op
	In    []*Node
	Attrs Attrs
	// Name belongs to an Input, a Param, a Call, a Measured or a Watch.
	Name string
	// Source is nil for a node that no author made.
	Source *Source
	// Stream, if not 0, fixes the stream of an op that draws noise. A machine otherwise numbers them in its order.
	Stream uint64
	// Data holds a Const's values, or a Param's first values. A Param without them starts as
	// normal noise with the standard deviation Spread.
	Data   []float32
	Spread float32

	Type Type
	// Shape is the shape of the value, with a stand-in size on each free axis. The shape rules see only
	// plain numbers: they run a second time with other stand-ins, and an axis whose size differs is free.
	Shape Shape
	other Shape

	Err error
}

// Fail returns a node that carries err.
func Fail(err error) *Node { return &Node{Op: &Op{Name: "Error"}, Err: err} }

// Failf is Fail with a formatted message.
func Failf(format string, args ...any) *Node { return Fail(fmt.Errorf(format, args...)) }

// Input returns a value that is fed from outside. Its axes may be Batch or Candidates.
func Input(name string, typ Type, dims ...int) *Node {
	return leaf(&Node{Op: table["Input"], Name: name, Type: typ}, dims)
}

// Const returns a fixed value. It keeps data, which must not change afterwards.
func Const(typ Type, data []float32, dims ...int) *Node {
	if len(data) == 0 {
		return Failf("a constant of shape %s has no values", FormatDims(dims))
	}
	return leaf(&Node{Op: table["Const"], Type: typ, Data: data}, dims)
}

// Scalar returns a fixed number.
func Scalar(x float32) *Node { return Const(Float, []float32{x}) }

// Param returns trainable weights. See Node for data and spread.
func Param(name string, data []float32, spread float32, dims ...int) *Node {
	return leaf(&Node{Op: table["Param"], Name: name, Type: Float, Data: data, Spread: spread}, dims)
}

func leaf(n *Node, dims []int) *Node {
	n.Shape, n.other = Shape(slices.Clone(dims)), Shape(slices.Clone(dims))
	if n.Is("Input") {
		n.Shape, n.other = standIn(dims, 0), standIn(dims, 1)
	}
	err := n.Shape.check()
	switch {
	case err != nil && !n.Is("Input") && slices.Min(append(n.Shape, 0)) < 0:
		err = errors.New("each axis needs a fixed size of at least 1; the sizes N, K and ? are known only when the graph runs")
	case err != nil:
	case n.Type.String() == "":
		err = fmt.Errorf("element type %d is not float32, int64 or bool", n.Type)
	case len(n.Data) > 0 && len(n.Data) != n.Shape.Size():
		err = fmt.Errorf("it has %d values and needs %d", len(n.Data), n.Shape.Size())
	}
	if err != nil {
		return Failf("%s %q of shape %s: %w", n.Op.Name, n.Name, FormatDims(dims), err)
	}
	return n
}

// Apply returns the node that applies the named op to the inputs, after checking settings, types and shapes.
func Apply(name string, attrs Attrs, in ...*Node) *Node {
	op := table[name]
	if op == nil || op.Shape == nil {
		return Fail(suggest.Unknown("op", name, Names()))
	}
	return (&Node{Op: op, Attrs: attrs}).With(in...)
}

// Call returns a placeholder for the result of another graph, which is filled in by name later.
// A 0 in dims stands for that axis of the last input.
func Call(name string, dims []int, in ...*Node) *Node {
	return (&Node{Op: table["Call"], Name: name, Attrs: Attrs{"shape": dims}}).With(in...)
}

// With returns a node like n on other inputs.
func (n *Node) With(in ...*Node) *Node {
	if n.Err != nil || n.Op.Shape == nil {
		return n
	}
	if i := slices.IndexFunc(in, func(x *Node) bool { return x.Err != nil }); i >= 0 {
		return in[i]
	}
	made := &Node{Op: n.Op, In: slices.Clone(in), Attrs: n.Attrs, Name: n.Name, Source: n.Source, Stream: n.Stream}
	if err := made.infer(); err != nil {
		made.Attrs = n.Attrs
		return Failf("%s: %w", made.Describe(), err).From(n.Source)
	}
	if made.Op.Define != nil {
		return made.Op.Define(made)
	}
	return made
}

// on is With for a node of a graph. It keeps the inputs, and checks nothing if they are of the same types and shapes.
func (n *Node) on(in []*Node) *Node {
	if !slices.EqualFunc(in, n.In, func(a, b *Node) bool {
		return a.Type == b.Type && slices.Equal(a.Shape, b.Shape) && slices.Equal(a.other, b.other)
	}) {
		return n.With(in...)
	}
	made := *n
	made.In = in
	return &made
}

// Describe names a node for an error: its op, its inputs, its settings and its layer.
func (n *Node) Describe() string {
	described := make([]string, len(n.In))
	for i, x := range n.In {
		described[i] = x.String()
	}
	for _, key := range slices.Sorted(maps.Keys(n.Attrs)) {
		setting := fmt.Sprint(n.Attrs[key])
		if key == "shape" { // There -1 is what is left, and not N.
			setting = strings.ReplaceAll(FormatDims(n.Attrs[key]), "N", "-1")
		}
		described = append(described, key+"="+setting)
	}
	return fmt.Sprintf("%s(%.300s)%s", n.Op.Name, strings.Join(described, ", "), n.layer())
}

func (n *Node) infer() (err error) {
	if n.Attrs, err = n.Op.complete(n.Attrs); err != nil {
		return err
	}
	if n.Type, err = n.Op.resultType(n.Attrs, n.In); err != nil {
		return err
	}
	shapes, others := make([]Shape, len(n.In)), make([]Shape, len(n.In))
	for i, x := range n.In {
		shapes[i], others[i] = x.Shape, x.other
	}
	if n.Shape, err = n.Op.Shape(n.Attrs, shapes); err != nil {
		return err
	}
	if n.other, err = n.Op.Shape(n.Attrs, others); err != nil {
		return err
	}
	return n.Shape.check()
}

// Is reports whether n applies the named op.
func (n *Node) Is(op string) bool { return n.Op.Name == op }

// Dims returns the shape with Batch, Candidates or Free on each axis whose size is not fixed.
func (n *Node) Dims() []int {
	dims := slices.Clone([]int(n.Shape))
	for i, size := range n.Shape {
		if size != n.other[i] {
			dims[i] = freeAxis(size, n.other[i])
		}
	}
	return dims
}

// String describes the type and shape, as in "float[N 28]".
func (n *Node) String() string {
	if n.Err != nil {
		return "error"
	}
	return n.Type.String() + FormatDims(n.Dims())
}
