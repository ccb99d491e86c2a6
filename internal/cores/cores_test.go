package cores

import (
	"errors"
	"slices"
	"testing"
)

func TestEachDoesEveryNumberOnce(t *testing.T) {
	for _, threads := range []int{0, 1, 3} {
		for _, count := range []int{0, 1, 100} {
			done := make([]int, count)
			Each(threads, count, func(i int) { done[i]++ })
			if !slices.Equal(done, slices.Repeat([]int{1}, count)) {
				t.Errorf("%d threads did %v", threads, done)
			}
		}
	}
}

func TestAllReturnsTheErrorOfTheFirstJob(t *testing.T) {
	first, second := errors.New("first"), errors.New("second")
	if err := All(0, func() error { return nil }, func() error { return first }, func() error { return second }); !errors.Is(err, first) {
		t.Errorf("got %v", err)
	}
}
