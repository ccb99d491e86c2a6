package main

import (
	"math/rand/v2"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/escell/escell/games"
	"github.com/escell/escell/plugins/conformance"
	"github.com/escell/escell/sdk"
)

func TestConformance(t *testing.T) { conformance.Test(t, parts...) }

// Both benchmarks time one step of the same game with Adam, on one thread.
const batch, candidates, features, symbols = 32, 5, 28, 100

func noise(size int) []float32 {
	random, values := rand.New(rand.NewPCG(1, 0)), make([]float32, size)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func BenchmarkEscell(b *testing.B) {
	const cells = 1000
	_, err := sdk.Train(b.Context(), sdk.Job{
		World: sdk.World{Size: cells, Item: sdk.Item{Shape: []int{features}}, Symbols: symbols},
		Items: sdk.Matrix{Values: noise(cells * features), Width: features},
		Game:  games.Discrimination{Batch: batch, Distractors: candidates - 1}, Sender: Agent{64}, Receiver: Agent{64},
		Training: sdk.Training{Optimizer: "adam", Steps: b.N}, Threads: 1,
	})
	if err != nil {
		b.Fatal(err)
	}
}

// Stock Gorgonia is spared the drawing of cells and of noise: every step has the same.
func BenchmarkStockGorgonia(b *testing.B) {
	g, agent, inputs := G.NewGraph(), Agent{64}, map[*G.Node]bool{}
	input := func(name string, shape ...int) *G.Node {
		n := G.NodeFromAny(g, tensor.New(tensor.WithShape(shape...), tensor.WithBacking(noise(tensor.Shape(shape).TotalSize()))), G.WithName(name))
		inputs[n] = true
		return n
	}
	message := G.Must(G.SoftMax(G.Must(G.Add(agent.send(input("seen", batch, features), symbols), input("gumbel", batch, symbols)))))
	picks := G.Must(G.LogSoftMax(G.Must(agent.receive(message, input("candidates", batch, candidates, features)))))
	loss := G.Must(G.Neg(G.Must(G.Mean(G.Must(G.Slice(picks, nil, G.S(0)))))))
	var weights G.Nodes
	for _, n := range g.Inputs() {
		if !inputs[n] && n.IsVar() {
			weights = append(weights, n)
		}
	}
	if _, err := G.Grad(loss, weights...); err != nil {
		b.Fatal(err)
	}
	machine, solver := G.NewTapeMachine(g, G.BindDualValues(weights...)), G.NewAdamSolver()
	for b.Loop() {
		if err := machine.RunAll(); err != nil {
			b.Fatal(err)
		}
		if err := solver.Step(G.NodesToValueGrads(weights)); err != nil {
			b.Fatal(err)
		}
		machine.Reset()
	}
}
