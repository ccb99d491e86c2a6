package sdk

import (
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// Agents is a trained sender and receiver, as they are exported. They take raw items and hold no noise.
type Agents struct {
	Spec Spec
	// Sender takes "features" [N, item...] and gives "symbol" [N] and "scores" [N, Symbols].
	// For sequences they are [N, Length] and [N, Length, Symbols], and a 0 ends the message and fills the rest.
	// Over a continuous channel it gives "message" alone or, if the job is Discrete, after those two.
	// Where the receiver answers with one number for each of the item's, "scaled" is the item as the sender saw it.
	Sender graph.Function
	// Receiver takes "symbol" (or "message") and, unless the spec sets Outputs, "candidates" [N, K, item...].
	// A Spec.ReceiverInput is "input" [N, item...], which is not scaled: the game made it. It gives "scores".
	Receiver graph.Function

	mix func(mixtures []float32) (graph.Function, error)
}

// MergedReceiver returns the receiver for a vocabulary in which single symbols have been merged. Mixtures has a row for
// each new symbol, with the share of each old one in it. The receiver hears that row in place of a one-hot message.
func (a *Agents) MergedReceiver(mixtures []float32) (graph.Function, error) {
	if a.mix == nil || a.Spec.Length > 1 || len(mixtures) == 0 || len(mixtures)%a.Spec.Symbols != 0 {
		return graph.Function{}, errors.New("only trained agents that send one symbol can be merged, by rows as long as their vocabulary")
	}
	return a.mix(mixtures)
}

// freeze returns the agents as they stand with the given weights, which they share and which must not change again.
func (t *trainer) freeze(weights map[string][]float32) (*Agents, error) {
	l, seed := t.linker(), t.job.Seed // The agents must not keep the trainer alive.
	l.frozen = func(param *ops.Node) []float32 {
		if values, ok := weights[param.Name]; ok {
			return values
		}
		untrained := engine.Weight{Param: param, Values: make([]float32, param.Shape.Size())}
		untrained.Draw(seed)
		return untrained.Values
	}
	agents := &Agents{Spec: t.rules.Spec}
	var err error
	var book *codebook
	if l.channel.Kind == Continuous && t.job.Discrete {
		unscaled := *l
		unscaled.prepare = graph.Function{}
		minItems := 0
		if agents.Spec.Seen.Range == 0 && t.job.World.Attributes == 0 {
			minItems = 10 // As cells.MinDescribed, since the items are measurements.
		}
		if book, err = newCodebook(agents.Spec, unscaled.frozenSender(agents.Spec, nil), minItems); err != nil {
			return nil, fmt.Errorf("sender: %w", err)
		}
	}
	sender := l.frozenSender(agents.Spec, book)
	if seen := agents.Spec.Seen; seen.Range == 0 && len(agents.Spec.ReceiverInput.Shape) == 0 && !agents.Spec.Classifies && agents.Spec.Outputs == ops.Shape(seen.Shape).Size() {
		sender = sender.With("scaled", value(l.scaled(ops.NodeOf(sender.Inputs()[0]))))
	}
	if agents.Sender, err = folded(sender); err != nil {
		return nil, fmt.Errorf("sender: %w", err)
	}
	agents.mix = func(mixtures []float32) (graph.Function, error) {
		return folded(l.frozenReceiver(agents.Spec, book, mixtures))
	}
	if agents.Receiver, err = agents.mix(nil); err != nil {
		return nil, fmt.Errorf("receiver: %w", err)
	}
	return agents, nil
}

func (l *linker) frozenSender(spec Spec, book *codebook) graph.Function {
	features := spec.Seen.input("features", graph.N)
	seen := value(l.scaled(ops.NodeOf(features)))
	if spec.Context > 0 {
		// The target comes first, and blanks stand in for the other items.
		keep, shape := make([]float32, 1+spec.Context), slices.Repeat([]int{1}, 1+len(spec.Seen.Shape))
		keep[0], shape[0] = 1, len(keep)
		seen = graph.Mul(graph.Reshape(seen, slices.Concat([]int{0, 1}, spec.Seen.Shape)...), graph.Const(keep, shape...))
	}
	scores := value(l.link("sender", l.agents["sender"], ops.NodeOf(seen)))
	f := graph.NewFunction(features)
	switch {
	case book != nil:
		nearness := book.scores(scores)
		return f.With("symbol", graph.ArgMax(nearness)).With("scores", nearness).With("message", scores)
	case l.channel.Kind == Continuous:
		return f.With("message", scores)
	case spec.Length > 1:
		return f.With("symbol", cutAtEnd(graph.ArgMax(scores))).With("scores", scores)
	}
	return f.With("symbol", graph.ArgMax(scores)).With("scores", scores)
}

func (l *linker) frozenReceiver(spec Spec, book *codebook, mixtures []float32) graph.Function {
	shape := spec.message(graph.N)
	heard := graph.Input("symbol", graph.Index, shape[:len(shape)-1]...)
	symbols := heard
	if spec.Length > 1 {
		symbols = cutAtEnd(heard)
	}
	oneHot := graph.OneHot(symbols, spec.Symbols)
	message := oneHot
	if mixtures != nil {
		message = graph.Gather(graph.Const(mixtures, len(mixtures)/spec.Symbols, spec.Symbols), 0, symbols)
	}
	if book != nil {
		message = graph.MatMul(message, graph.Const(book.rows, spec.Symbols, spec.Symbols))
	} else if l.channel.Kind == Continuous {
		heard = graph.Input("message", graph.Float, shape...)
		message = heard
	}
	inputs, args := []graph.Value{heard}, []*ops.Node{ops.NodeOf(message)}
	if input, given := spec.receiverInput(); given {
		arg := ops.NodeOf(input)
		if spec.Outputs == 0 {
			arg = l.scaled(arg)
		}
		inputs, args = append(inputs, input), slices.Insert(args, 0, arg)
	}
	scores, err := ops.Rewrite([]*ops.Node{l.link("receiver", l.agents["receiver"], args...)}, func(n, _ *ops.Node) *ops.Node {
		// Multiplying a one-hot row by a matrix is looking up one of the matrix's rows.
		if n.Is("MatMul") && n.In[0] == ops.NodeOf(oneHot) && len(n.In[1].Shape) == 2 {
			return ops.NodeOf(graph.Gather(value(n.In[1]), 0, symbols))
		}
		return nil
	})
	if err != nil {
		scores = []*ops.Node{ops.Fail(err)}
	}
	return graph.NewFunction(inputs...).With("scores", value(scores[0]))
}

// folded computes ahead whatever depends on the weights alone.
func folded(f graph.Function) (graph.Function, error) {
	hidden := *ops.FunctionOf(f)
	var err error
	hidden.Outputs, err = ops.Fold(hidden.Outputs, ops.MaxSize/4)
	return graph.Function(ops.WrapFunction(&hidden)), err
}
