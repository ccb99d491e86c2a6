package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

func randomValues(seed uint64, size int) []float32 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float32, size)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

// variable returns weights whose values follow from their name's length and their shape.
func variable(x *G.Node, name string, shape ...int) *G.Node {
	values := tensor.New(tensor.WithShape(shape...), tensor.WithBacking(randomValues(uint64(len(name)), tensor.Shape(shape).TotalSize())))
	return G.NewTensor(x.Graph(), tensor.Float32, len(shape), G.WithShape(shape...), G.WithName(name), G.WithValue(values))
}

type layer func(x *G.Node) (*G.Node, error)

func (l layer) of(x graph.Value) graph.Value {
	return graph.Gorgonia(func(_ *G.ExprGraph, in G.Nodes) (*G.Node, error) { return l(in[0]) }, x)
}

func gorgoniaLayers() map[string]struct {
	shape []int
	layer layer
} {
	type c = struct {
		shape []int
		layer layer
	}
	must, rows, images, candidates := G.Must, []int{graph.N, 6}, []int{graph.N, 2, 6, 6}, []int{graph.N, graph.K, 6}
	conv := func(x *G.Node) (*G.Node, error) {
		y := must(G.Conv2d(x, variable(x, "filters", 3, 2, 3, 3), tensor.Shape{3, 3}, []int{1, 1}, []int{1, 1}, nil))
		y = must(G.Rectify(must(G.BroadcastAdd(y, variable(x, "b", 1, 3, 1, 1), nil, []byte{0, 2, 3}))))
		return G.MaxPool2D(y, tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2})
	}
	cases := map[string]c{
		"dense": {rows, func(x *G.Node) (*G.Node, error) {
			return G.Rectify(must(G.BroadcastAdd(must(G.Mul(x, variable(x, "w", 6, 4))), variable(x, "bias", 4), nil, []byte{0})))
		}},
		"matrix by vector": {rows, func(x *G.Node) (*G.Node, error) { return G.Mul(x, variable(x, "w", 6)) }},
		"transposed":       {rows, func(x *G.Node) (*G.Node, error) { return G.Mul(x, must(G.Transpose(variable(x, "w", 4, 6)))) }},
		"outer and dot": {rows, func(x *G.Node) (*G.Node, error) {
			u, v := variable(x, "u", 6), variable(x, "vv", 6)
			return G.Mul(must(G.Mul(x, must(G.OuterProd(u, v)))), must(G.Mul(u, v)))
		}},
		"leaky":       {rows, func(x *G.Node) (*G.Node, error) { return G.LeakyRelu(x, 0.2) }},
		"softmax":     {rows, func(x *G.Node) (*G.Node, error) { return G.SoftMax(x) }},
		"log softmax": {rows, func(x *G.Node) (*G.Node, error) { return G.LogSoftMax(x) }},
		"centred":     {rows, func(x *G.Node) (*G.Node, error) { return G.BroadcastSub(x, must(G.Mean(x, 1)), nil, []byte{1}) }},
		"largest":     {rows, func(x *G.Node) (*G.Node, error) { return G.Max(x, 1) }},
		"norm":        {rows, func(x *G.Node) (*G.Node, error) { return G.Norm(must(G.Abs(x)), 1, 3) }},
		"cut and join": {rows, func(x *G.Node) (*G.Node, error) {
			return G.Concat(1, must(G.Tanh(x)), must(G.Slice(x, nil, G.S(1, 3))), must(G.Slice(x, nil, G.S(0, 6, 2))))
		}},
		"by indices": {rows, func(x *G.Node) (*G.Node, error) {
			return G.ByIndices(x, G.NodeFromAny(x.Graph(), tensor.New(tensor.WithBacking([]int{4, 0, 4})), G.WithName("columns")), 1)
		}},
		"one column":  {rows, func(x *G.Node) (*G.Node, error) { return G.Slice(x, nil, G.S(2)) }},
		"convolution": {images, conv},
		"strided": {images, func(x *G.Node) (*G.Node, error) {
			y := must(G.Conv2d(x, variable(x, "filters", 3, 2, 1, 2), tensor.Shape{1, 2}, []int{0, 1}, []int{1, 2}, nil))
			return G.Reshape(y, tensor.Shape{x.Shape()[0], -1})
		}},
		"global pool": {images, G.GlobalAveragePool2D},
		"batch norm": {images, func(x *G.Node) (*G.Node, error) {
			y, _, _, _, err := G.BatchNorm(x, variable(x, "gain", 1, 2, 1, 1), variable(x, "b", 1, 2, 1, 1), 0.1, 1e-3)
			return y, err
		}},
		"group norm": {images, func(x *G.Node) (*G.Node, error) {
			return G.GroupNorm(x, variable(x, "gain", 1, 2, 1, 1), variable(x, "b", 1, 2, 1, 1), 2, 2, 1e-3)
		}},
		"candidates": {candidates, func(x *G.Node) (*G.Node, error) {
			n, k := x.Shape()[0], x.Shape()[1]
			keys := must(G.SoftMax(must(G.Mul(must(G.Reshape(x, tensor.Shape{n * k, 6})), variable(x, "w", 6, 6))), 1))
			query := must(G.Reshape(must(G.Mean(x, 1)), tensor.Shape{n, 6, 1}))
			return G.Reshape(must(G.BatchedMatMul(must(G.Reshape(keys, tensor.Shape{n, k, 6})), query)), tensor.Shape{n, k})
		}},
		"images as candidates": {[]int{graph.N, graph.K, 2, 6, 6}, func(x *G.Node) (*G.Node, error) {
			n, k := x.Shape()[0], x.Shape()[1]
			return G.Reshape(must(conv(must(G.Reshape(x, tensor.Shape{n * k, 2, 6, 6})))), tensor.Shape{n, k, -1})
		}},
	}
	for i, unary := range []layer{G.Sign, G.Exp, G.Log, G.Log2, G.Neg, G.Square, G.Sqrt, G.Inverse, G.InverseSqrt, G.Cube, G.Sigmoid, G.Log1p, G.Expm1, G.Softplus, G.Sin, G.Cos, G.Mish} {
		cases[fmt.Sprint("unary ", i)] = c{rows, func(x *G.Node) (*G.Node, error) { return unary(must(G.Abs(x))) }}
	}
	for i, binary := range []func(a, b *G.Node) (*G.Node, error){G.Sub, G.HadamardDiv, G.MaxBetween, G.MinBetween} {
		cases[fmt.Sprint("binary ", i)] = c{rows, func(x *G.Node) (*G.Node, error) { return binary(must(G.Sigmoid(x)), must(G.Square(x))) }}
	}
	for i, compare := range []func(a, b *G.Node, same bool) (*G.Node, error){G.Lt, G.Gt, G.Lte, G.Gte, G.Eq, G.Ne} {
		cases[fmt.Sprint("comparison ", i)] = c{rows, func(x *G.Node) (*G.Node, error) { return compare(must(G.Abs(x)), x, true) }}
	}
	return cases
}

func TestGorgoniaLayersMatchStockGorgonia(t *testing.T) {
	for name, c := range gorgoniaLayers() {
		t.Run(name, func(t *testing.T) {
			x := graph.Input("x", graph.Float, c.shape...)
			f, err := ops.FunctionOf(graph.NewFunction(x).With("y", c.layer.of(x))).Sized(5, 3)
			if err != nil {
				t.Fatal(err)
			}
			outputs, _ := ops.Rewrite(f.Outputs, func(n, _ *ops.Node) *ops.Node {
				switch {
				case n.Is("Training") || n.Is("Updated"):
					return n.In[0]
				case n.Is("Param") && n.Data != nil:
					return ops.Const(ops.Float, n.Data, n.Shape...)
				}
				return nil
			})
			machine, err := engine.Compile(outputs, nil, 1)
			if err != nil {
				t.Fatal(err)
			}
			shape := f.Inputs[0].Shape
			values := randomValues(99, shape.Size())
			copy(machine.Inputs["x"], values)

			g := G.NewGraph()
			y := G.Must(c.layer(G.NodeFromAny(g, tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values)), G.WithName("x"))))
			if err := G.NewTapeMachine(g).RunAll(); err != nil || machine.RunAll() != nil {
				t.Fatal(err)
			}
			want := tensor.Materialize(y.Value().(tensor.Tensor)).Data().([]float32)
			if !slices.EqualFunc(machine.Outputs[0], want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 2e-4*(1+math.Abs(float64(b))) }) {
				t.Errorf("got %.4v; stock Gorgonia has %.4v", machine.Outputs[0], want)
			}
		})
	}
}

// Stock Gorgonia is no reference for these: its average pooling divides by the image's width, and its dropout is unseeded.
func TestGorgoniaPoolingAndDropoutAreOurs(t *testing.T) {
	x := graph.Input("x", graph.Float, graph.N, 1, 2, 6)
	y := layer(func(x *G.Node) (*G.Node, error) {
		return G.AveragePool2D(x, tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2})
	}).of(x)
	got, err := graph.NewFunction(x).With("y", y).Run("y", []float32{1, 3, 0, 0, 8, 8, 1, 3, 0, 4, 8, 8})
	if want := []float32{2, 1, 8}; err != nil || !slices.Equal(got, want) {
		t.Errorf("the means are %v, %v; want %v", got, err, want)
	}
	dropped := ops.NodeOf(layer(func(x *G.Node) (*G.Node, error) { return G.Dropout(x, 0.5) }).of(x))
	if !dropped.Is("Training") || dropped.In[1] != ops.NodeOf(x) {
		t.Errorf("dropout is %s (%v); want it in training alone", dropped.Op.Name, dropped.Err)
	}
}

func TestGorgoniaWeightsThatStartAtRandomFollowTheRunsSeed(t *testing.T) {
	y := layer(func(x *G.Node) (*G.Node, error) {
		return G.Mul(x, G.NewMatrix(x.Graph(), tensor.Float64, G.WithShape(6, 2), G.WithName("w"), G.WithInit(G.GlorotU(1))))
	}).of(graph.Input("x", graph.Float, graph.N, 6))
	if y.Err() != nil {
		t.Fatal(y.Err())
	}
	if w := ops.NodeOf(y).In[1]; !w.Is("Param") || w.Data != nil || w.Spread != 0.5 {
		t.Errorf("got %+v; want weights with no values and a spread of 0.5", w)
	}
}

func TestWhatGorgoniaCannotBringIsNamed(t *testing.T) {
	for want, l := range map[string]layer{
		"lacks the op Sparsemax": func(x *G.Node) (*G.Node, error) { return G.Sparsemax(x) },
		"lacks the op ceil":      G.Ceil,
		"need WithName": func(x *G.Node) (*G.Node, error) {
			return G.Mul(x, G.NewMatrix(x.Graph(), tensor.Float32, G.WithShape(6, 2), G.WithInit(G.Ones())))
		},
		`"w" has no value`: func(x *G.Node) (*G.Node, error) {
			return G.Mul(x, G.NewMatrix(x.Graph(), tensor.Float32, G.WithShape(6, 2), G.WithName("w")))
		},
		"changes with the size of the batch": func(x *G.Node) (*G.Node, error) { return G.Add(x, variable(x, "b", x.Shape()...)) },
		"works along N or K":                 func(x *G.Node) (*G.Node, error) { return G.Slice(x, G.S(0)) },
		"it panicked at graph/gorgonia_test.go:": func(x *G.Node) (*G.Node, error) {
			return G.Must(G.Mul(x, variable(x, "w", 5, 2))), nil
		},
	} {
		if text := fmt.Sprint(l.of(graph.Input("x", graph.Float, graph.N, 6)).Err()); !strings.Contains(text, want) || !strings.HasPrefix(text, "graph/gorgonia_test.go:") {
			t.Errorf("got %s; want a line and %q", text, want)
		}
	}
}
