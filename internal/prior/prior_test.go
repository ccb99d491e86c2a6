package prior

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/escell/escell/sdk/cluster"
)

// overlapping returns the log likelihoods of cells from two Gaussians that are three standard deviations apart.
func overlapping(seed uint64, common, rare int) (scores cluster.Matrix, labels []int32) {
	scores.Width = 2
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range common + rare {
		label := int32(min(i/common, 1))
		x := random.NormFloat64() + 3*float64(label)
		scores.Values, labels = append(scores.Values, float32(-x*x/2), float32(-(x-3)*(x-3)/2)), append(labels, label)
	}
	return scores, labels
}

func TestSharesComeFromUnlabelledCells(t *testing.T) {
	scores, _ := overlapping(1, 9500, 500)
	if got := Shares(scores)[1]; math.Abs(got-0.05) > 0.005 {
		t.Errorf("the rare class has the share %.3f, want 0.05", got)
	}
}

func TestBiasesGiveRightCounts(t *testing.T) {
	known, labels := overlapping(1, 2000, 2000) // People label as many of each.
	biases := Biases(known, labels, []float64{0.95, 0.05})
	scores, _ := overlapping(2, 38_000, 2000)
	var with, without int
	for i := range scores.Len() {
		row := scores.Row(i)
		if float64(row[1]-row[0])+biases[1]-biases[0] > 0 {
			with++
		}
		if row[1] > row[0] {
			without++
		}
	}
	if math.Abs(float64(with)/2000-1) > 0.1 || without < 4000 {
		t.Errorf("of 2000 rare cells, %d are called with the biases and %d without", with, without)
	}
}
