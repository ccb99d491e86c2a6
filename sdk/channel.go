package sdk

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/graph"
)

// Channel says how a message travels during training. Afterwards a symbol is always the one with the
// highest score, without noise.
type Channel struct {
	Kind             string  `json:"kind" help:"gumbel (a relaxed sample), straight-through (a one-hot sample with the relaxed one's gradient), reinforce (a one-hot sample, and a policy gradient) or continuous (the scores as they are)"`
	Temperature      float64 `json:"temperature" help:"how soft a Gumbel sample is at the start; 0 means 1"`
	FinalTemperature float64 `json:"final_temperature" help:"if not 0, the temperature moves geometrically to this by the last step"`
	LearnTemperature bool    `json:"learn_temperature" help:"train the temperature as one of the sender's weights"`
	Baseline         string  `json:"baseline" help:"what reinforce subtracts from a round's loss: batch (the mean of the other rounds, and the default) or none"`
	Entropy          float64 `json:"entropy" help:"the bonus for each nat of entropy in the sender's choice of a symbol"`
	LengthCost       float64 `json:"length_cost" help:"the cost of each symbol of a sequence, the end mark included"`
	Noise            float64 `json:"noise" help:"the chance that a symbol is replaced by a random one, or the standard deviation of the noise on a continuous message"`
}

// The kinds of channel.
const (
	Gumbel          = "gumbel"
	StraightThrough = "straight-through"
	Reinforce       = "reinforce"
	Continuous      = "continuous"
)

// Check returns an error if the settings do not fit each other, or messages of the given length.
func (c Channel) Check(length int) error {
	kinds, baselines := []string{Gumbel, StraightThrough, Reinforce, Continuous}, []string{"batch", "none"}
	var errs []error
	for i, value := range []float64{c.Temperature, c.FinalTemperature, c.Entropy, c.LengthCost, c.Noise} {
		if name := []string{"temperature", "final_temperature", "entropy", "length_cost", "noise"}[i]; !(value >= 0 && value < 1e6) {
			errs = append(errs, fmt.Errorf("channel.%s is %v and must be at least 0 and below a million", name, value))
		}
	}
	var err error
	switch {
	case !slices.Contains(kinds, cmp.Or(c.Kind, Gumbel)):
		err = fmt.Errorf("channel.kind: %w", suggest.Unknown("kind", c.Kind, kinds))
	case !slices.Contains(baselines, cmp.Or(c.Baseline, "batch")):
		err = fmt.Errorf("channel.baseline: %w", suggest.Unknown("baseline", c.Baseline, baselines))
	case c.Baseline != "" && c.Kind != Reinforce:
		err = errors.New(`channel.baseline needs channel.kind = "reinforce"`)
	case (c.Kind == Reinforce || c.Kind == Continuous) && (c.Temperature != 0 || c.FinalTemperature != 0 || c.LearnTemperature):
		err = fmt.Errorf("a %s channel has no temperature; remove that setting, or choose gumbel or straight-through", c.Kind)
	case c.LearnTemperature && c.FinalTemperature != 0:
		err = errors.New("a temperature is either learned or annealed; remove channel.learn_temperature or channel.final_temperature")
	case c.Kind == Continuous && (length > 1 || c.Entropy != 0):
		err = errors.New("a continuous message is one vector, with no length and no entropy; widen it with symbols instead")
	case c.Kind != Continuous && c.Noise > 1:
		err = fmt.Errorf("channel.noise is %v, and a chance is at most 1", c.Noise)
	case c.LengthCost != 0 && length < 2:
		err = errors.New("channel.length_cost needs sequences; set length to 2 or more")
	}
	return errors.Join(append(errs, err)...)
}

// inverseTemperature returns 1/temperature. If that is learned, weight makes it one of the sender's weights.
func (c Channel) inverseTemperature(weight func(graph.Value) graph.Value) graph.Value {
	first := cmp.Or(c.Temperature, 1)
	switch {
	case c.LearnTemperature:
		// Its logarithm is what is trained, so that it stays positive.
		return graph.Exp(weight(graph.WeightsFrom("channel.coldness", []float32{float32(-math.Log(first))}, 1)))
	case c.FinalTemperature != 0:
		return graph.Scale(graph.Exp(graph.Scale(graph.Progress(), math.Log(first/c.FinalTemperature))), 1/first)
	}
	return graph.Scalar(1 / first)
}

// sample returns what a sender says for some scores during training.
func (c Channel) sample(scores, inverseTemperature graph.Value) graph.Value {
	if c.Kind == Continuous {
		return scores
	}
	noisy := graph.Add(scores, graph.Gumbel(scores))
	if c.Kind == Reinforce {
		return c.decide(noisy)
	}
	scaled := noisy
	if c.LearnTemperature || c.FinalTemperature != 0 || cmp.Or(c.Temperature, 1) != 1 {
		scaled = graph.Mul(noisy, inverseTemperature)
	}
	if c.Kind == StraightThrough {
		return withGradientOf(c.decide(noisy), graph.Softmax(scaled))
	}
	return graph.Softmax(scaled)
}

// decide returns what a sender says for some scores after training.
func (c Channel) decide(scores graph.Value) graph.Value {
	if c.Kind == Continuous {
		return scores
	}
	return graph.OneHot(graph.ArgMax(scores), scores.Dim(-1))
}

// corrupt returns a message as it arrives. In a sequence, noise neither makes nor removes an end mark.
func (c Channel) corrupt(message graph.Value, sequence bool) graph.Value {
	if c.Noise == 0 {
		return message
	}
	if c.Kind == Continuous {
		return graph.Add(message, graph.Scale(graph.Normal(message), c.Noise))
	}
	symbols := graph.Column(graph.ArgMax(message))
	draws, replaced := graph.Uniform(message), graph.Less(graph.Uniform(symbols), graph.Scalar(c.Noise))
	if sequence {
		draws = graph.Sub(draws, endMark(message.Dim(-1)))
		replaced = graph.Less(graph.Cast(isEnd(symbols), graph.Float), graph.Cast(replaced, graph.Float))
	}
	return graph.Where(replaced, c.decide(draws), message)
}

// withGradientOf has the value of hard and the gradient of soft.
func withGradientOf(hard, soft graph.Value) graph.Value {
	return graph.Add(soft, graph.StopGradient(graph.Sub(hard, soft)))
}
