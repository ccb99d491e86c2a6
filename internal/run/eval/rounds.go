package eval

import (
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/metrics"
)

// rounds adds to a record of what was said about some rows the rounds in which the receiver looks for them.
func (s Evaluator) rounds(record *metrics.Interaction, receiver graph.Function, rows []int32, candidatesInAll int) error {
	rounds, k := drawRounds(record, candidatesInAll)
	runner, err := engine.NewRunner(ops.FunctionOf(receiver.Only("scores")), k)
	if err != nil {
		return err
	}
	items, count, width := s.Items(), len(rounds)/k, widthOf(receiver.Inputs()[1], 2)
	record.Targets, record.Hits = make([]int32, count), make([]bool, count)
	record.Candidates, record.Picks = rounds, make([]int32, count)
	stored := make([]int32, len(rounds))
	for i, row := range rounds {
		stored[i] = rows[row]
	}
	// The target takes each place in turn, so a receiver that scores everything alike comes out at chance.
	for round := range count {
		record.Targets[round] = rounds[round*k+round%k]
	}
	return runner.Stream(count, s.Threads,
		func(input, round int, dst []float32) error {
			if input == 1 {
				return items.Gather(dst, stored[round*k:][:len(dst)/width])
			}
			for i, n := 0, record.Length; i < len(dst)/n; i++ {
				numbers.Copy(dst[i*n:][:n], record.Symbols[int(record.Targets[round+i])*n:])
			}
			return nil
		},
		func(_, round int, scores []float32) {
			picks := make([]float32, len(scores)/k)
			kernel.ArgMaxRows(picks, scores, k)
			for i, pick := range picks {
				record.Hits[round+i], record.Picks[round+i] = int(pick) == (round+i)%k, rounds[(round+i)*k+int(pick)]
			}
		})
}

// candidatesOf returns the pools from which a round takes one cell each: the classes or, without two of
// them, five random shares of the cells.
func candidatesOf(record *metrics.Interaction, random *rand.Rand) [][]int32 {
	const withoutLabels = 5
	pools := sdk.World{Labels: record.Labels, Classes: record.Classes}.Members()
	if pools = slices.DeleteFunc(pools, func(rows []int32) bool { return len(rows) == 0 }); len(pools) > 1 {
		return pools
	}
	pools = make([][]int32, min(withoutLabels, record.Len()))
	for i, row := range random.Perm(record.Len()) {
		pools[i%len(pools)] = append(pools[i%len(pools)], int32(row))
	}
	return pools
}

// drawRounds returns rounds of k rows of the record. The same record always gets the same rounds.
func drawRounds(record *metrics.Interaction, candidatesInAll int) (rounds []int32, k int) {
	// More rounds than there are cells would add little but the same targets again.
	const minRounds, usualRounds, maxRounds = 64, 2000, 10_000
	random := rand.New(rand.NewPCG(0, 3))
	pools := candidatesOf(record, random)
	k = len(pools)
	count := max(min(candidatesInAll/k, max(record.Len(), usualRounds), maxRounds), min(k, minRounds))
	if count >= k {
		count -= count % k // Each pool holds the target equally often.
	} else {
		random.Shuffle(k, func(i, j int) { pools[i], pools[j] = pools[j], pools[i] }) // Only the first pools ever do.
	}
	rounds = make([]int32, count*k)
	for i := range rounds {
		rounds[i] = pools[i%k][random.IntN(len(pools[i%k]))]
	}
	return rounds, k
}
