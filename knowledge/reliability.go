package knowledge

import (
	"context"
	"math"

	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/triplets"
)

// Reliability says how well the confidence tells true triplets from others.
type Reliability struct {
	True  int `json:"true"`
	False int `json:"false"`
	// Accuracy is at a confidence of one half. Error is the expected calibration error: the mean gap, over 15
	// bins of equal width, between the confidence and the share that is true.
	Accuracy float64          `json:"accuracy"`
	AUROC    float64          `json:"auroc"`
	Error    float64          `json:"calibration_error"`
	Bins     []reliabilityBin `json:"bins"`
}

// reliabilityBin is the triplets of about one confidence.
type reliabilityBin struct {
	Triplets   int     `json:"triplets"`
	Confidence float64 `json:"confidence"`
	True       float64 `json:"true"`
}

// MeasureConfidence measures the confidence on true and false triplets.
func (r *Run) MeasureConfidence(ctx context.Context, trues, falses *triplets.Set) (Reliability, error) {
	result, bins := Reliability{True: trues.Len(), False: falses.Len()}, make([]reliabilityBin, 15)
	var all []float32
	var labels []bool
	total := float64(result.True + result.False)
	for i, set := range []*triplets.Set{falses, trues} {
		confidences, err := r.Confidence(ctx, set)
		if err != nil {
			return result, err
		}
		for _, confidence := range confidences {
			bin := &bins[min(int(confidence*float64(len(bins))), len(bins)-1)]
			bin.Triplets, bin.Confidence, bin.True = bin.Triplets+1, bin.Confidence+confidence, bin.True+float64(i)
			if all, labels = append(all, float32(confidence)), append(labels, i == 1); (confidence > 0.5) == (i == 1) {
				result.Accuracy += 1 / total
			}
		}
	}
	for _, bin := range bins {
		if n := float64(bin.Triplets); n > 0 {
			result.Error += math.Abs(bin.Confidence-bin.True) / total
			result.Bins = append(result.Bins, reliabilityBin{bin.Triplets, bin.Confidence / n, bin.True / n})
		}
	}
	result.AUROC = metrics.AUROC(all, labels)
	return result, nil
}
