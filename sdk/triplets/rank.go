package triplets

import (
	"errors"
	"math"

	"github.com/escell/escell/internal/engine/kernel"
)

// ErrNaN is returned for a score that is not a number, which would otherwise rank first.
var ErrNaN = errors.New("a score is NaN, so the model is broken; train it again")

// Rank returns the place, from 1, of one candidate among all but those to skip. Ties take the mean of their
// places. Skip lists the other true answers, each once; it may hold the answer itself.
func Rank(scores []float32, answer int, skip []int32) (float64, error) {
	target := scores[answer]
	above, level, below := kernel.Count(scores, target)
	if above+level+below != len(scores) {
		return 0, ErrNaN
	}
	for _, other := range skip {
		if scores[other] > target {
			above--
		} else if scores[other] == target && int(other) != answer {
			level--
		}
	}
	return float64(above) + float64(level+1)/2, nil
}

// Ranks sums up the ranks of some answers.
type Ranks struct {
	// Questions counts the ranks.
	Questions int `json:"questions"`
	// MRR is the mean reciprocal rank, and Margin the half-width of its 95% interval.
	MRR    float64 `json:"mrr"`
	Margin float64 `json:"mrr_margin"`
	// Hits are the shares of the answers that come first, among the first 3 and among the first 10.
	Hits1  float64 `json:"hits1"`
	Hits3  float64 `json:"hits3"`
	Hits10 float64 `json:"hits10"`
}

// Summarise sums up ranks. An infinite rank is an answer that the model could not give.
func Summarise(ranks []float64) Ranks {
	r := Ranks{Questions: len(ranks)}
	if len(ranks) == 0 {
		return r
	}
	var squares float64
	for _, rank := range ranks {
		r.MRR += 1 / rank
		squares += 1 / (rank * rank)
		if rank <= 1 {
			r.Hits1++
		}
		if rank <= 3 {
			r.Hits3++
		}
		if rank <= 10 {
			r.Hits10++
		}
	}
	n := float64(len(ranks))
	r.MRR, r.Hits1, r.Hits3, r.Hits10 = r.MRR/n, r.Hits1/n, r.Hits3/n, r.Hits10/n
	r.Margin = 1.96 * math.Sqrt(max(squares/n-r.MRR*r.MRR, 0)/n)
	return r
}
