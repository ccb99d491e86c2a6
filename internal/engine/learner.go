package engine

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/suggest"
)

// Optimizer says how a gradient changes the weights.
type Optimizer struct {
	Name     string  // one of Optimizers
	Momentum float32 // Adam's first beta, or SGD's momentum
	Beta2    float32 // Adam's second beta; 0 means 0.999
	Decay    float32 // decoupled weight decay, on weights of two or more axes
	Clip     float32 // largest norm of the whole gradient; 0 for no limit
}

// Optimizers lists the names that Optimizer accepts. AdamW is Adam with a Decay.
var Optimizers = []string{"adamw", "adam", "adagrad", "sgd"}

// Weight is one Param with the optimiser's memory of it.
type Weight struct {
	Param          *ops.Node
	Values         []float32
	Mean, Variance []float32 // empty for a state, which is not learned
	// RateFactor multiplies the learning rate.
	RateFactor float32
	// Age counts the updates since the weight was last drawn.
	Age int
}

// Draw gives the weight its first values, which depend on the seed and the weight's name alone.
func (w *Weight) Draw(seed uint64) {
	clear(w.Mean)
	clear(w.Variance)
	w.Age = 0
	if copy(w.Values, w.Param.Data) > 0 {
		return
	}
	name := fnv.New64a()
	fmt.Fprint(name, w.Param.Name)
	kernel.Normal(w.Values, ops.Mix(seed, name.Sum64()), 0)
	for i := range w.Values {
		w.Values[i] *= w.Param.Spread
	}
}

// Learner is a machine that also lowers its first output by changing the weights.
type Learner struct {
	*Machine
	Weights []*Weight
	// Probes holds the gradient at each of the model's probes, or nil where the loss does not depend on it.
	Probes [][]float32
	// Strict has each step check every gradient, and so fail before a weight is changed. It is slower.
	Strict bool

	model     Model
	optimizer Optimizer
	updates   []*update
	states    [][2][]float32 // the values of each, and those that it takes next
	changes   [][]float32    // every gradient of a weight, and every next state
}

// update is the optimiser's work on one weight.
type update struct {
	job
	weight   *Weight
	grad     []float32
	settings kernel.Update
}

// NewLearner is [Model.Learner] for a model that has outputs alone.
func NewLearner(outputs []*ops.Node, optimizer Optimizer, seed uint64, threads int) (*Learner, error) {
	return Model{Outputs: outputs}.Learner(optimizer, seed, threads)
}

// Learner compiles the forward and backward passes.
func (m Model) Learner(optimizer Optimizer, seed uint64, threads int) (*Learner, error) {
	if !slices.Contains(Optimizers, optimizer.Name) {
		return nil, suggest.Unknown("optimizer", optimizer.Name, Optimizers)
	}
	compile := m.optimised
	if m.Tape {
		compile = m.reference
	}
	p, err := compile(optimizer)
	if err != nil {
		return nil, err
	}
	l, values := &Learner{model: m, optimizer: optimizer}, map[string][]float32{}
	for _, param := range p.params {
		size := param.Shape.Size()
		w := &Weight{Param: param, Values: aligned(size), RateFactor: 1}
		if !slices.Contains(m.States, param) {
			w.Mean, w.Variance = aligned(size), aligned(size)
		}
		w.Draw(seed)
		l.Weights, values[param.Name] = append(l.Weights, w), w.Values
	}
	if m.Tape {
		l.Machine, err = newTapeMachine(p.roots, values)
	} else {
		l.Machine, err = newMachine(p.roots, values, threads)
	}
	if err != nil {
		return nil, err
	}
	l.pool.flushes = true
	for i, state := range m.States {
		next := l.Outputs[len(m.Outputs)+i]
		l.states, l.changes = append(l.states, [2][]float32{values[state.Name], next}), append(l.changes, next)
	}
	l.Probes = p.probes(m, l.Outputs)
	for _, w := range l.Weights {
		span := p.grads[w.Param]
		parts, u := l.Outputs[span[0]:span[1]], &update{weight: w}
		switch len(parts) {
		case 0:
			continue
		case 1:
			u.bind(parts[0], optimizer.Name, l.pool.threads())
		default:
			u.bindRows(parts)
		}
		l.updates, l.changes = append(l.updates, u), append(l.changes, parts...)
	}
	return l, nil
}

// detached copies a gradient, or a next state, that is itself a weight, which an earlier update would otherwise change.
func detached(grad *ops.Node) *ops.Node {
	origin := grad
	for origin.Op.View {
		origin = origin.In[0]
	}
	if origin.Is("Param") {
		return ops.Apply("Mul", nil, grad, ops.Scalar(1))
	}
	return grad
}

func (u *update) bind(grad []float32, optimizer string, threads int) {
	w := u.weight
	u.grad = grad
	u.Task = ops.Split(threads, len(grad), 1, func(lo, hi int) {
		switch optimizer {
		case "sgd":
			kernel.SGD(w.Values[lo:hi], grad[lo:hi], w.Mean[lo:hi], u.settings)
		case "adagrad":
			kernel.Adagrad(w.Values[lo:hi], grad[lo:hi], w.Variance[lo:hi], u.settings)
		default:
			kernel.Adam(w.Values[lo:hi], grad[lo:hi], w.Mean[lo:hi], w.Variance[lo:hi], u.settings)
		}
	})
}

// ErrNotFinite is returned by a step whose loss or gradient is NaN or infinite. The weights are left as they were.
var ErrNotFinite = errors.New("the loss or its gradient is not a finite number")

// Step runs both passes on the current inputs and updates the weights.
func (l *Learner) Step(rate float32) error {
	defer kernel.FlushDenormals().Restore()
	if err := l.RunAll(); err != nil {
		return err
	}
	const epsilon = 1e-8
	beta2 := cmp.Or(l.optimizer.Beta2, 0.999)
	s := kernel.Update{Rate: rate, GradScale: 1, Beta1: l.optimizer.Momentum, Beta2: beta2, Epsilon: epsilon}
	var squares float32
	if l.optimizer.Clip > 0 {
		for _, u := range l.updates {
			squares += kernel.SumSquares(u.grad)
		}
		s.GradScale = min(1, l.optimizer.Clip/float32(math.Sqrt(float64(squares))))
	}
	if sum := l.Outputs[0][0] + squares; sum-sum != 0 || l.Strict && slices.ContainsFunc(l.changes, notFinite) {
		return ErrNotFinite
	}
	for _, state := range l.states {
		copy(state[0], state[1])
	}
	age := 0
	for _, u := range l.updates {
		if u.weight.Age++; u.weight.Age != age {
			age = u.weight.Age
			s.Correct1, s.Correct2 = correction(s.Beta1, age), correction(beta2, age)
		}
		u.settings = s
		u.settings.Rate *= u.weight.RateFactor
		if len(u.weight.Param.Shape) > 1 && l.optimizer.Name != "adam" {
			u.settings.Decay = l.optimizer.Decay
		}
		l.pool.run(&u.job)
	}
	return nil
}

// correction undoes the bias of a moving average that started at zero.
func correction(beta float32, age int) float32 {
	return float32(1 / (1 - math.Exp(float64(age)*math.Log(float64(beta)))))
}
