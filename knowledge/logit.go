package knowledge

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// choice is one pick among options, each described by the same features.
type choice struct {
	// options holds the features of each option, one after another. The first option was picked.
	options []float64
	weight  float64
	// The last options, as many as sampled, are a sample of the rest. Each stands for e^spread of them.
	sampled int
	spread  float64
}

// fitChoices returns the weights of the features under which the picks are likeliest: a conditional logit,
// drawn towards start by a ridge penalty. The problem is small and convex, so Newton's method ends in a few steps.
func fitChoices(choices []choice, start []float64, ridge float64) []float64 {
	const maxSteps, enough = 30, 1e-4
	size := len(start)
	weights, best, lowest := slices.Clone(start), slices.Clone(start), math.Inf(1)
	for range maxSteps {
		loss, slope, curve := choiceLoss(choices, weights)
		for i := range size {
			away := weights[i] - start[i]
			loss, slope[i] = loss+ridge*away*away/2, slope[i]+ridge*away
			curve.SetSym(i, i, curve.At(i, i)+ridge)
		}
		if !(loss < lowest) { // The step was too long.
			floats.Add(weights, best)
			floats.Scale(0.5, weights)
			continue
		}
		copy(best, weights)
		var step mat.VecDense
		if lowest = loss; step.SolveVec(curve, mat.NewVecDense(size, slope)) != nil || floats.Dot(step.RawVector().Data, slope) < enough*loss {
			break
		}
		floats.Sub(weights, step.RawVector().Data)
	}
	return best
}

// choiceLoss returns the negative log likelihood with its first and second derivatives.
func choiceLoss(choices []choice, weights []float64) (loss float64, slope []float64, curve *mat.SymDense) {
	const negligible = 1e-4
	size := len(weights)
	slope, mean, moments := make([]float64, size), make([]float64, size), make([]float64, size*size)
	var scores []float64
	for _, c := range choices {
		scores = scores[:0]
		for option := range slices.Chunk(c.options, size) {
			scores = append(scores, floats.Dot(option, weights))
		}
		floats.AddConst(c.spread, scores[len(scores)-c.sampled:])
		total := floats.LogSumExp(scores)
		loss += c.weight * (total - scores[0])
		clear(mean)
		for i, score := range scores {
			scores[i] = math.Exp(score - total)
			floats.AddScaled(mean, scores[i], c.options[i*size:][:size])
		}
		for i, share := range scores {
			option := c.options[i*size:][:size]
			for j := 0; j < size && share > negligible; j++ {
				along := c.weight * share * (option[j] - mean[j])
				for k := j; k < size; k++ {
					moments[j*size+k] += along * (option[k] - mean[k])
				}
			}
		}
		floats.AddScaled(slope, c.weight, mean)
		floats.AddScaled(slope, -c.weight, c.options[:size])
	}
	return loss, slope, mat.NewSymDense(size, moments)
}
