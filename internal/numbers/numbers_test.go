package numbers

import (
	"slices"
	"testing"
)

func TestEqualValuesKeepTheirOrder(t *testing.T) {
	values := []float32{2, 5, 2, 9, 5}
	if got, want := Ranked(values), []int{3, 1, 4, 0, 2}; !slices.Equal(got, want) {
		t.Errorf("Ranked = %v, want %v", got, want)
	}
	for n, want := range map[int][]int{0: {}, 2: {1, 3}, 4: {0, 1, 3, 4}, 9: {0, 1, 2, 3, 4}} {
		if got := Top(values, n); !slices.Equal(got, want) {
			t.Errorf("Top %d = %v, want %v", n, got, want)
		}
	}
}
