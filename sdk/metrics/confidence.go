package metrics

import (
	"cmp"
	"math"
	"slices"
)

// calibrationBins is the usual number, after Guo and others (2017).
const calibrationBins = 15

// CalibrationError returns the expected calibration error of Confidence on the labelled rows: the
// mean gap between confidence and accuracy, in 15 bins of equal width that include their upper edge.
// A confidence that is NaN counts as zero.
func CalibrationError(p *Interaction) float64 {
	if len(perRow(p, p.Confidence)) == 0 || len(perRow(p, p.Named)) == 0 {
		return 0
	}
	var gaps [calibrationBins]float64
	var rows, total float64
	for row, class := range p.labelled {
		confidence := 0.0
		if p.Confidence[row] > 0 {
			confidence = min(1, float64(p.Confidence[row]))
		}
		bin := max(0, int(math.Ceil(confidence*calibrationBins))-1)
		gaps[bin] += confidence
		if int(p.Named[row]) == class {
			gaps[bin]--
		}
		rows++
	}
	for _, gap := range gaps {
		total += math.Abs(gap)
	}
	return ratio(total, rows)
}

// AUROC returns the area under the ROC curve: the chance that a positive scores above a negative,
// with ties counted as half. NaN is the lowest score. Unless the slices are of one length and hold both
// positives and negatives, it returns chance, 0.5.
func AUROC(scores []float32, positive []bool) float64 {
	if len(scores) != len(positive) {
		return 0.5
	}
	var positives, rankSum float64
	for i, rank := range ranks(scores) {
		if positive[i] {
			positives++
			rankSum += rank
		}
	}
	pairs := positives * (float64(len(scores)) - positives)
	if pairs == 0 {
		return 0.5
	}
	return (rankSum - positives*(positives+1)/2) / pairs
}

// ranks numbers values from 1 in rising order. Equal values share the mean of their ranks.
func ranks[T float32 | float64](values []T) []float64 {
	type entry struct {
		value T
		index int
	}
	sorted := make([]entry, len(values))
	for i, value := range values {
		sorted[i] = entry{value, i}
	}
	slices.SortFunc(sorted, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
	ranked := make([]float64, len(values))
	for start, end := 0, 0; start < len(sorted); start = end {
		for end < len(sorted) && cmp.Compare(sorted[end].value, sorted[start].value) == 0 {
			end++
		}
		for _, e := range sorted[start:end] {
			ranked[e.index] = float64(start+end+1) / 2
		}
	}
	return ranked
}
