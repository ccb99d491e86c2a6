package sdk

import (
	"fmt"
	"slices"
	"testing"
)

func TestTurnsAreTheEightSymmetriesOfASquare(t *testing.T) {
	for _, side := range []int{3, 16} {
		const planes, patches = 2, 400
		want, place := map[string]bool{}, func(x, y int) float32 { return float32(y*side + x) }
		var values []float32
		for symmetry := range 8 {
			var patch []float32
			for i := range planes * side * side {
				x, y := i%side, i/side%side
				x, y = []int{x, side - 1 - x}[symmetry%2], []int{y, side - 1 - y}[symmetry/2%2]
				patch = append(patch, []float32{place(x, y), place(y, x)}[symmetry/4]+float32(i/side/side*1000))
			}
			if want[fmt.Sprint(patch)] = true; symmetry == 0 {
				values = slices.Repeat(patch, patches)
			}
		}
		augmenter, _ := newAugmenter([]int{planes, side, side})
		augmenter.turn(values, 7)
		got := map[string]int{}
		for patch := range slices.Chunk(values, planes*side*side) {
			got[fmt.Sprint(patch)]++
		}
		for patch := range want {
			if len(got) != 8 || got[patch] < patches/8/2 {
				t.Fatalf("side %d: %d different patches, and one symmetry came %d times in %d", side, len(got), got[patch], patches)
			}
		}
	}
}
