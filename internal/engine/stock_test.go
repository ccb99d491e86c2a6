package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	g "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/escell/escell/internal/engine/ops"
)

// The whole referential game, once in our ops and once in Gorgonia's own on its TapeMachine: a sigmoid sender,
// a Gumbel-softmax channel with given noise, a dot-product receiver, and the negative log likelihood.
func TestGameMatchesStockGorgonia(t *testing.T) {
	const batch, candidates, features, embedding, symbols = 6, 3, 7, 5, 11
	params, values := weights(rand.New(rand.NewPCG(4, 0)), false,
		[]int{features, embedding}, []int{embedding, symbols}, []int{symbols, embedding}, []int{features, embedding},
		[]int{batch, symbols}, []int{batch, features}, []int{batch, features}, []int{batch, features})
	for _, w := range values {
		for i := range w {
			w[i] /= 2
		}
	}
	const embed, out, symbol, cell, noise, cells = 0, 1, 2, 3, 4, 5

	p := params
	message := do("Softmax", do("Add", do("MatMul", do("Sigmoid", do("MatMul", p[cells], p[embed])), p[out]), p[noise]))
	round := ops.Apply("Reshape", ops.Attrs{"shape": {batch, candidates, features}}, ops.Apply("Concat", ops.Attrs{"axis": {1}}, p[cells:]...))
	query := ops.Apply("Reshape", ops.Attrs{"shape": {batch, embedding, 1}}, do("MatMul", message, p[symbol]))
	picks := ops.Apply("LogSoftmax", ops.Attrs{"axis": {1}}, do("MatMul", do("MatMul", round, p[cell]), query))
	target := ops.Apply("Slice", ops.Attrs{"axes": {1}, "starts": {0}, "ends": {1}}, picks)
	loss, err := ops.Lower([]*ops.Node{do("Neg", do("ReduceSum", target))})
	if err != nil {
		t.Fatal(err)
	}
	grads, err := Gradients(loss[0], params)
	if err != nil {
		t.Fatal(err)
	}
	ours := run(t, values, append(grads, loss[0])...).Outputs

	graph := g.NewGraph()
	var s g.Nodes
	for _, param := range params {
		backing := tensor.New(tensor.WithShape(param.Shape...), tensor.WithBacking(slices.Clone(values[param.Name])))
		s = append(s, g.NewMatrix(graph, tensor.Float32, g.WithShape(param.Shape...), g.WithName(param.Name), g.WithValue(backing)))
	}
	must := g.Must
	scores := must(g.Add(must(g.Mul(must(g.Sigmoid(must(g.Mul(s[cells], s[embed])))), s[out])), s[noise]))
	heard := must(g.Mul(must(g.SoftMax(scores)), s[symbol]))
	var dots, powers g.Nodes
	for k := range candidates {
		dots = append(dots, must(g.Sum(must(g.HadamardProd(must(g.Mul(s[cells+k], s[cell])), heard)), 1)))
		powers = append(powers, must(g.Exp(dots[k])))
	}
	cost := must(g.Sum(must(g.Sub(must(g.Log(must(g.ReduceAdd(powers)))), dots[0]))))
	var stockLoss g.Value
	g.Read(cost, &stockLoss)
	if _, err := g.Grad(cost, s...); err != nil {
		t.Fatal(err)
	}
	if err := g.NewTapeMachine(graph, g.BindDualValues(s...)).RunAll(); err != nil {
		t.Fatal(err)
	}

	near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4*(1+math.Abs(float64(b))) }
	if got, want := ours[len(params)][0], stockLoss.Data().(float32); !near(got, want) {
		t.Errorf("loss %v; stock Gorgonia has %v", got, want)
	}
	for i, node := range s {
		grad, err := node.Grad()
		if err != nil {
			t.Fatal(err)
		}
		if want := grad.Data().([]float32); !slices.EqualFunc(ours[i], want, near) {
			t.Errorf("gradient of %s is %v; stock Gorgonia has %v", node.Name(), ours[i], want)
		}
	}
}

// tape.read relies on these facts about Gorgonia.
func TestGorgoniaSumsPrintAsPlusAndKeepTheirOrder(t *testing.T) {
	graph := g.NewGraph()
	a := g.NewVector(graph, tensor.Float32, g.WithShape(2), g.WithName("a"))
	b := g.NewVector(graph, tensor.Float32, g.WithShape(2), g.WithName("b"))
	sum := g.Must(g.ReduceAdd(g.Nodes{b, a}))
	var children g.Nodes
	for from := graph.From(sum.ID()); from.Next(); {
		children = append(children, from.Node().(*g.Node))
	}
	if op := sum.Op().String(); op != "+ false" || !slices.Equal(children, g.Nodes{b, a}) {
		t.Errorf("got %q of %v; want \"+ false\" of b and a", op, children)
	}
	if twin := g.NewVector(graph, tensor.Float32, g.WithShape(2), g.WithName("a")); twin != a {
		t.Error("leaves of one name and shape no longer merge")
	}
}
