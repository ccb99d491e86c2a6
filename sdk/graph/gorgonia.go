package graph

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
)

// Gorgonia returns the value that build describes with Gorgonia's own API. Build gets a node for each input, and is
// called several times with different sizes for [N] and [K], so it must take them from those nodes' shapes.
//
// Each variable that has a name and a value is a set of weights. Gorgonia's initialisers are seeded from the clock,
// so weights that start at random are drawn again from the run's seed, with Glorot's normal spread. For another
// start, give them values, or pass [Weights] among the inputs. An op that has no counterpart here is an error.
func Gorgonia(build func(g *gorgonia.ExprGraph, inputs gorgonia.Nodes) (*gorgonia.Node, error), inputs ...Value) Value {
	for _, input := range inputs {
		if input.Err() != nil {
			return input
		}
	}
	engine.GorgoniaLock.Lock()
	defer engine.GorgoniaLock.Unlock()
	t, result, err := trace(build, inputs, tensor.Float32)
	if err != nil && strings.Contains(err.Error(), "float64") {
		t, result, err = trace(build, inputs, tensor.Float64) // It is computed in float32 all the same.
	}
	if err != nil {
		return failf("Gorgonia, with N = %d and K = %d: %w", traceSizes[N][t.passes], traceSizes[K][t.passes], err)
	}
	y := t.value(result)
	if y.Err() != nil {
		return failf("Gorgonia: %w", y.Err())
	}
	given, source := map[*ops.Node]bool{}, ops.Here()
	for _, n := range ops.Sorted(ops.NodesOf(inputs)...) {
		given[n] = true
	}
	for _, n := range ops.Sorted(ops.NodeOf(y)) {
		if !given[n] {
			n.Source = source
		}
	}
	return y
}

// traceSizes stand in for the free axes in the two traces. An axis whose size differs between them is free.
var traceSizes = map[int][2]int{N: {11, 13}, K: {17, 19}}

// traced is one node of the author's graph, in both traces.
type traced [2]*gorgonia.Node

type translator struct {
	passes int // that have finished
	values map[traced]Value
	norms  int // batch normalisations so far, which name their statistics
}

func trace(build func(*gorgonia.ExprGraph, gorgonia.Nodes) (*gorgonia.Node, error), inputs []Value, float tensor.Dtype) (t *translator, result traced, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = ops.Recovered(cause)
		}
	}()
	t = &translator{values: map[traced]Value{}}
	var nodes [2]gorgonia.Nodes
	for pass := range nodes {
		g := gorgonia.NewGraph()
		for i, input := range inputs {
			shape, typ := input.Shape(), float
			for axis, size := range shape {
				if size == Free {
					return t, result, fmt.Errorf("the input %v has an axis that is neither fixed, N nor K", input)
				} else if size < 0 {
					shape[axis] = traceSizes[size][pass]
				}
			}
			if input.Type() == Index {
				typ = tensor.Int
			}
			name := gorgonia.WithName(fmt.Sprint("input ", i+1))
			if len(shape) == 0 {
				nodes[pass] = append(nodes[pass], gorgonia.NewScalar(g, typ, name))
			} else {
				nodes[pass] = append(nodes[pass], gorgonia.NewTensor(g, typ, len(shape), gorgonia.WithShape(shape...), name))
			}
		}
		if result[pass], err = build(g, slices.Clone(nodes[pass])); err != nil {
			return t, result, err
		} else if result[pass] == nil {
			return t, result, errors.New("it returned no node")
		}
		t.passes++
	}
	for i, input := range inputs {
		t.values[traced{nodes[0][i], nodes[1][i]}] = input
	}
	return t, result, nil
}

// kind returns the name of the Go type of the node's op, or "" for a variable.
func (n traced) kind() string {
	if n[0].Op() == nil {
		return ""
	}
	return reflect.Indirect(reflect.ValueOf(n[0].Op())).Type().Name()
}

// field reads a setting of the node's op. Gorgonia exports none, and prints only some.
func (n traced) field(name string) reflect.Value {
	return reflect.Indirect(reflect.ValueOf(n[0].Op())).FieldByName(name)
}

func (n traced) ints(names ...string) (values []int) {
	for _, name := range names {
		if field := n.field(name); field.CanInt() {
			values = append(values, int(field.Int()))
		} else {
			for _, element := range field.Seq2() {
				values = append(values, int(element.Int()))
			}
		}
	}
	return values
}

// symbol returns how the node's op prints, up to the first space.
func (n traced) symbol() string {
	symbol, _, _ := strings.Cut(fmt.Sprint(n[0].Op()), " ")
	return symbol
}

func (n traced) children() (children []traced) {
	if n.kind() == "" || strings.HasPrefix(n.kind(), "constant") {
		return nil
	}
	for a, b := n[0].Graph().From(n[0].ID()), n[1].Graph().From(n[1].ID()); a.Next() && b.Next(); {
		children = append(children, traced{a.Node().(*gorgonia.Node), b.Node().(*gorgonia.Node)})
	}
	return children
}

// folded reports whether the first axis is N times K, as it is where a receiver makes a matrix of its candidates.
// The value keeps the two apart, since no Reshape could part them again.
func (n traced) folded() bool {
	a, b := n[0].Shape(), n[1].Shape()
	return len(a) > 0 && a[0] == traceSizes[N][0]*traceSizes[K][0] && b[0] == traceSizes[N][1]*traceSizes[K][1]
}

// shape returns the shape that the node's value must have.
func (n traced) shape() (shape []int) {
	for axis, size := range n[0].Shape() {
		switch sizes := [2]int{size, n[1].Shape()[axis]}; {
		case axis == 0 && n.folded():
			shape = append(shape, N, K)
		case sizes == traceSizes[N]:
			shape = append(shape, N)
		case sizes == traceSizes[K]:
			shape = append(shape, K)
		case sizes[0] != sizes[1]:
			shape = append(shape, Free)
		default:
			shape = append(shape, size)
		}
	}
	return shape
}

// axes returns the value's axes for some of the node's.
func (n traced) axes(axes ...int) (own []int) {
	for _, axis := range axes {
		switch {
		case !n.folded() || axis < 0:
			own = append(own, axis)
		case axis == 0:
			own = append(own, 0, 1)
		default:
			own = append(own, axis+1)
		}
	}
	return own
}

// value translates a node.
func (t *translator) value(n traced) Value {
	v, known := t.values[n]
	switch {
	case known:
		return v
	case len(n[0].Shape()) != len(n[1].Shape()) || reflect.TypeOf(n[0].Op()) != reflect.TypeOf(n[1].Op()):
		v = Errorf("the graph changes with the size of the batch, at %s", n[0].Name())
	default:
		v = fit(t.translate(n), n)
	}
	t.values[n] = v
	return v
}

// fit reshapes a value as Gorgonia has it. That serves Reshape, and the ops that drop or keep an axis of size 1.
func fit(v Value, n traced) Value {
	want := n.shape()
	if v.Err() != nil || slices.Equal(v.Shape(), want) {
		return v
	}
	shape := slices.Clone(want)
	for axis, size := range want {
		if size < 0 && axis < len(v.Shape()) && v.Dim(axis) == size {
			shape[axis] = 0
		} else if size < 0 {
			shape[axis] = -1
		}
	}
	if fitted := Reshape(v, shape...); fitted.Err() == nil && slices.Equal(fitted.Shape(), want) {
		return fitted
	}
	return Errorf("%v cannot turn %v into %s for every N and K; keep those axes in front", n[0].Op(), v, ops.FormatDims(want))
}

// leaf translates a constant or a variable.
func leaf(n traced) Value {
	name, shape := n[0].Name(), n.shape()
	values, again := numbersOf(n[0].Value()), numbersOf(n[1].Value())
	switch {
	case values == nil:
		return Errorf("the node %q has no value; give it one with WithInit or WithValue, or pass it as an input", name)
	case slices.Min(append(shape, 1)) < 0 || n.kind() != "" && !slices.Equal(values, again):
		return Errorf("the node %.60q of shape %s changes with the size of the batch; give it a size of 1 there, and broadcast it", name, ops.FormatDims(shape))
	case n[0].Dtype() == tensor.Int:
		return valueOf(ops.Const(ops.Index, values, shape...))
	case n.kind() != "":
		return valueOf(ops.Const(ops.Float, values, shape...))
	case strings.HasPrefix(name, "%!s"):
		return Errorf("the weights of shape %v need WithName: Gorgonia merges those that have none", shape)
	case slices.Equal(values, again):
		return WeightsFrom(name, values, shape...)
	}
	padded := slices.Concat(shape, []int{1, 1})
	return Weights(name, math.Sqrt(2/float64((padded[0]+padded[1])*ops.Shape(padded[2:]).Size())), shape...)
}

// numbersOf returns the elements of a value of Gorgonia's, or nil if it has none that are numbers.
func numbersOf(v gorgonia.Value) (values []float32) {
	if v == nil {
		return nil
	}
	if view, ok := v.(tensor.View); ok && view.IsMaterializable() {
		v = view.Materialize()
	}
	data := reflect.ValueOf(v.Data())
	if data.Kind() != reflect.Slice {
		data = reflect.Append(reflect.Zero(reflect.SliceOf(data.Type())), data)
	}
	for _, element := range data.Seq2() {
		if float := reflect.TypeFor[float32](); element.CanConvert(float) {
			values = append(values, float32(element.Convert(float).Float()))
		}
	}
	return values
}
