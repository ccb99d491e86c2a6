package reservoir

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/escell/escell/internal/numbers"
)

func TestTheSubsampleIsEvenAndIgnoresBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2999, 3001, 100_000} {
		rows, r := numbers.Span[float32](0, n), New(1)
		for rest := rows; len(rest) > 0; {
			size := min(1+random.IntN(700), len(rest))
			r.Add(rest[:size])
			rest = rest[size:]
		}
		if kept := len(r.Values); !slices.Equal(r.Values, Of(rows, 1)) || kept > Capacity(1) || kept < min(n, Capacity(1)/2-5) {
			t.Errorf("of %d rows, it kept %d in blocks and %d at once", n, kept, len(Of(rows, 1)))
		}
		var phases [4]int
		for _, row := range r.Values {
			phases[int(row)%4]++
		}
		if n > 1 && slices.Min(phases[:]) < len(r.Values)/5 {
			t.Errorf("of %d rows that repeat in fours, it kept %v", n, phases)
		}
	}
}
