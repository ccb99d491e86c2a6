package graph_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/graph"
)

func Example() {
	x := graph.Input("x", graph.Float, graph.N, 2)
	scores := graph.MatMul(x, graph.Const([]float32{1, 0, 2, 0, 1, 2}, 2, 3))
	runner, err := graph.NewFunction(x).With("best", graph.ArgMax(scores)).Compile(0)
	if err != nil {
		fmt.Println(err)
		return
	}
	outputs, _ := runner.Run([]float32{3, -9, 1, 1})
	fmt.Println(scores, outputs[0])
	// Output: float[N 3] [0 2]
}

func ExampleConv() {
	patches := graph.Input("patches", graph.Float, graph.N, 3, 16, 16)
	maps := graph.Conv("first", patches, 8, graph.Window{Size: 3, Pad: 1})
	fmt.Println(graph.Relu(graph.MaxPool(maps, graph.Window{Size: 2})))
	// Output: float[N 8 8 8]
}

func TestFreeAxesAreFollowed(t *testing.T) {
	candidates, query := graph.Input("c", graph.Float, graph.N, graph.K, 6), graph.Input("q", graph.Float, graph.N, 4)
	for want, v := range map[string]graph.Value{
		"float[N K]":     graph.Match(query, graph.Dense("a", candidates, 4)),
		"float[? 6]":     graph.Reshape(candidates, -1, 6),
		"float[N K 2 3]": graph.Split(candidates, 2, -1),
		"float[K N 6]":   graph.Transpose(candidates, 1, 0, 2),
		"index[N]":       graph.ArgMax(query),
		"float[N 9]":     graph.OneHot(graph.ArgMax(query), 9),
		"float[N]":       graph.CrossEntropy(query, graph.ArgMax(query)),
		"float[N 4]":     graph.Flatten(graph.Split(query, 2, 2), 1),
	} {
		if v.String() != want {
			t.Errorf("got %v (%v); want %s", v, v.Err(), want)
		}
	}
}

func TestMistakesAreCarriedAndNamed(t *testing.T) {
	x := graph.Input("x", graph.Float, graph.N, 4)
	for want, v := range map[string]graph.Value{
		"MatMul(float[N 4], float[5 2])": graph.MatMul(x, graph.Weights("w", 1, 5, 2)),
		"do not broadcast":               graph.Add(x, graph.Weights("w", 1, 11, 4)),
		"write 0 to keep an axis":        graph.Reshape(x, 11, 4),
		"no axis 2":                      graph.Sum(x, 2),
		"each axis once":                 graph.Transpose(x, 0, 0),
		"convert it with Cast":           graph.Exp(graph.ArgMax(x)),
		"size of at least 1":             graph.Slice(x, 1, 3, 2),
		"at most":                        graph.Weights("w", 1, 1<<20, 1<<20),
		"has 3 values and needs 4":       graph.Const(make([]float32, 3), 2, 2),
		"before it was set":              graph.Neg(graph.Value{}),
		"of shape [? 3]":                 graph.Dense("wide", graph.Reshape(graph.Transpose(x, 1, 0), 1, -1), 3),
		"shape=[? 1]":                    graph.Reshape(x, graph.Free, 1),
		"a width of ?":                   graph.LayerNorm("norm", graph.Reshape(x, 1, -1)),
		"takes 1 inputs":                 graph.Concat(0),
		"dropout":                        graph.Dropout(x, 1),
	} {
		if err := graph.Hidden("later", graph.Relu(v), 3).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}

// A cell must get the same numbers alone as in a batch of any length, whichever tile it falls in.
func TestRowsDoNotDependOnTheBatch(t *testing.T) {
	const rows, width = 777, 9
	numbers := make([]float32, rows*width)
	for i := range numbers {
		numbers[i] = float32(math.Sin(float64(i * i)))
	}
	x := graph.Input("x", graph.Float, graph.N, width)
	y := graph.Softmax(graph.Relu(graph.Add(graph.MatMul(graph.Asinh(x), graph.Const(numbers[:width*21], width, 21)), graph.Const(numbers[:21]))))
	runner, err := graph.NewFunction(x).With("y", y).Compile(0)
	if err != nil {
		t.Fatal(err)
	}
	all, err := runner.Run(numbers)
	if err != nil {
		t.Fatal(err)
	}
	for _, count := range []int{0, 1, 2, 16, 17, 256, 257} {
		if some, err := runner.Run(numbers[5*width:][:count*width]); err != nil || !slices.Equal(some[0], all[0][5*21:][:count*21]) {
			t.Errorf("%d rows alone differ from the same rows in a batch (%v)", count, err)
		}
	}
	if _, err := runner.Run(numbers[:width+1]); err == nil {
		t.Error("a ragged input was accepted")
	}
}
