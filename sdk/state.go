package sdk

import (
	"errors"
	"maps"
	"slices"
)

// State is all that an interrupted training needs to end on the same weights as an unbroken one.
type State struct {
	Step    int
	Weights map[string]WeightState
	Curve   []Point
	// LossSum adds up the losses since the last point of the curve.
	LossSum float64
	// FigureSums does so for each of the parts' own figures, and counts the steps in which it was finite.
	FigureSums map[string][2]float64
	// Stopped is set once a callback has ended the training.
	Stopped bool
	// Best holds the weights at the best validation score, when training may stop early.
	Best map[string][]float32
}

// WeightState is one named set of weights with the optimiser's memory of it. Mean and Variance are empty
// for a state that is not learned, and Mean is empty for Adagrad.
type WeightState struct {
	Values, Mean, Variance []float32
	Age                    int
}

// Point is one point of a learning curve.
type Point struct {
	Step int `json:"step"`
	// Loss is the mean over the steps since the point before.
	Loss float64 `json:"loss"`
	// Validation is what Job.Validate returned, if there is one.
	Validation *float64 `json:"validation,omitempty"`
	// Figures holds the means, over the same steps, of what the parts report with graph.Measured and graph.Watch.
	Figures map[string]float64 `json:"figures,omitempty"`
}

// Figures returns the parts' own figures at the last point of the curve.
func (s *State) Figures() map[string]float64 {
	if len(s.Curve) == 0 {
		return nil
	}
	return s.Curve[len(s.Curve)-1].Figures
}

// snapshot returns a copy of the trainer's state.
func (t *trainer) snapshot() *State {
	s := t.current()
	for name, w := range s.Weights {
		s.Weights[name] = WeightState{slices.Clone(w.Values), slices.Clone(w.Mean), slices.Clone(w.Variance), w.Age}
	}
	return s
}

// current returns the trainer's state with its own weights, which a further step would change.
func (t *trainer) current() *State {
	s := t.state
	s.Curve, s.Best, s.Weights = slices.Clone(s.Curve), maps.Clone(s.Best), map[string]WeightState{}
	s.FigureSums = maps.Clone(s.FigureSums)
	for _, w := range t.population.weights {
		own := WeightState{w.Values, w.Mean, w.Variance, w.Age}
		if !t.hasMeans() {
			own.Mean = nil
		}
		s.Weights[w.Param.Name] = own
	}
	return &s
}

// hasMeans reports whether the optimiser keeps a mean of the gradients.
func (t *trainer) hasMeans() bool { return t.training.Optimizer != "adagrad" }

func (t *trainer) restore(s *State) error {
	fits := len(s.Weights) == len(t.population.weights) && s.Step >= 0 && s.Step <= t.total
	t.population.replay(min(s.Step, t.total))
	for _, w := range t.population.weights {
		saved := s.Weights[w.Param.Name]
		fits = fits && len(saved.Values) == len(w.Values) && (len(saved.Mean) == len(w.Mean) || !t.hasMeans()) && len(saved.Variance) == len(w.Variance)
		copy(w.Values, saved.Values)
		copy(w.Mean, saved.Mean)
		copy(w.Variance, saved.Variance)
		w.Age = saved.Age
	}
	if !fits {
		return errors.New("the checkpoint is of other agents or settings; train again from the start")
	}
	t.state = State{Step: s.Step, Curve: slices.Clone(s.Curve), LossSum: s.LossSum, FigureSums: maps.Clone(s.FigureSums), Stopped: s.Stopped, Best: s.Best}
	return nil
}

// values returns the current weights by name, with those of the oldest pair in a population. They are not copies.
func (t *trainer) values() map[string][]float32 {
	return t.population.values(t.population.oldest(0), t.population.oldest(1))
}

// copiedValues is values for weights that must outlast the next step.
func (t *trainer) copiedValues() map[string][]float32 {
	values := t.values()
	for name, own := range values {
		values[name] = slices.Clone(own)
	}
	return values
}
