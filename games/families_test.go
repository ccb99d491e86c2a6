package games_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/games"
	"github.com/escell/escell/sdk"
)

// worldOfSizes returns a world whose classes have the given numbers of cells.
func worldOfSizes(sizes ...int) sdk.World {
	world := sdk.World{Item: sdk.Item{Shape: []int{3}}, Classes: len(sizes)}
	for class, size := range sizes {
		world.Labels = append(world.Labels, slices.Repeat([]int32{int32(class)}, size)...)
	}
	world.Size = len(world.Labels)
	return world
}

func TestFamiliesDrawsClassesByTheRootOfTheirSize(t *testing.T) {
	// The batch is smaller than the number of classes, one class is empty, and one cell has no label.
	world := worldOfSizes(9200, 700, 0, 99, 1)
	world.Labels[0] = -1
	rules, err := games.Families{Batch: 3, Variants: 8}.Rules(world)
	if err != nil {
		t.Fatal(err)
	}
	rows := make([]int32, 3*400)
	if err := rules.Draw(sdk.Deal{Rows: map[string][]int32{"cells": rows}, Steps: 400, Total: 400, Seed: 1}); err != nil {
		t.Fatal(err)
	}
	counts := make([]int, world.Classes)
	for _, row := range rows {
		counts[world.Labels[row]]++
	}
	for class, want := range []float64{863, 238, 0, 90, 9} {
		if math.Abs(float64(counts[class])-want) > 3*math.Sqrt(want) {
			t.Errorf("Draw gave %d cells of class %d, want about %v", counts[class], class, want)
		}
	}
}

func TestFamiliesTrainsLongerOnMoreCellsUpToALimit(t *testing.T) {
	steps := func(classes, size int) int {
		rules, err := games.Families{Batch: 128, Variants: 8}.Rules(worldOfSizes(slices.Repeat([]int{size}, classes)...))
		if err != nil {
			t.Fatal(err)
		}
		return rules.Steps
	}
	if small, large, huge := steps(6, 50), steps(6, 2000), steps(6, 50_000); small >= large || large != huge {
		t.Errorf("classes of 50, 2,000 and 50,000 cells get %d, %d and %d steps, want a rise and then none", small, large, huge)
	}
}

func TestFamiliesRefusals(t *testing.T) {
	cramped := worldOfSizes(5, 5, 5)
	cramped.Symbols = 2
	for want, c := range map[string]struct {
		game  games.Families
		world sdk.World
	}{
		"--label":             {games.Families{Batch: 8, Variants: 2}, worldOfSizes()},
		"labels have one":     {games.Families{Batch: 8, Variants: 2}, worldOfSizes(5)},
		"--group":             {games.Families{Batch: 8, Variants: 2}, worldOfSizes(5, 0)},
		"too few for 3":       {games.Families{Batch: 8, Variants: 2}, cramped},
		"batch of at least 2": {games.Families{Variants: 2}, worldOfSizes(5, 5)},
		"at least 1 variant":  {games.Families{Batch: 8, Variants: -1}, worldOfSizes(5, 5)},
	} {
		if _, err := c.game.Rules(c.world); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Rules of %+v gave %v, want an error with %q", c.game, err, want)
		}
	}
}
