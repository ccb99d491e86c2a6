package main

import (
	"math/rand/v2"
	"testing"

	"github.com/escell/escell/agents"
	"github.com/escell/escell/plugins/conformance"
	"github.com/escell/escell/sdk"
)

func TestConformance(t *testing.T) { conformance.Test(t, game) }

// Simulated cells of four types, whose third marker tells only which of two slides they are on.
func TestTheAdversaryHidesTheSlide(t *testing.T) {
	const size = 2000
	random, world := rand.New(rand.NewPCG(1, 1)), sdk.World{Size: size, Item: sdk.Item{Shape: []int{3}}, SampleCount: 2, Symbols: 8}
	var values []float32
	for i := range size {
		for bit := range 3 {
			values = append(values, float32(i>>bit&1*2-1)+0.3*float32(random.NormFloat64()))
		}
		world.Samples = append(world.Samples, int32(i>>2&1))
	}
	// guessed returns the share of the cells whose slide is the commoner one of their symbol.
	guessed := func(strength float64) (share float64) {
		result, err := sdk.Train(t.Context(), sdk.Job{
			World: world, Items: sdk.Matrix{Values: values, Width: 3}, Game: Adversary{Batch: 64, Strength: strength},
			Sender: agents.Dense{Hidden: []int{16}}, Receiver: agents.Dot{Embedding: 8},
			Channel: sdk.Channel{Kind: sdk.StraightThrough}, Training: sdk.Training{Rate: 0.003},
		})
		if err != nil {
			t.Fatal(err)
		}
		symbols, err := result.Sender.Run("symbol", values)
		if err != nil {
			t.Fatal(err)
		}
		var counts [8][2]float64
		for i, symbol := range symbols {
			counts[int(symbol)][world.Samples[i]]++
		}
		for _, n := range counts {
			share += max(n[0], n[1]) / size
		}
		return share
	}
	if without, with := guessed(0), guessed(3); without < 0.8 || with > 0.6 {
		t.Errorf("a symbol tells the slide of %.2f of the cells without the adversary and %.2f with it; want over 0.8 and under 0.6", without, with)
	}
}
