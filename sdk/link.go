package sdk

import (
	"errors"
	"slices"
	"strings"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// linker joins the graphs of a game and its agents into one, either for training or for use afterwards.
type linker struct {
	agents  map[string]*ops.Function // by role
	channel Channel
	length  int // of a message
	prepare graph.Function
	// frozen returns the trained values of a Param. It is nil when the graph is for training.
	frozen func(param *ops.Node) []float32

	weights map[string]*ops.Node
	requests

	// said holds the symbol for each node of scores. FedBack holds the scores that a sender passed to the
	// channel itself, with true for those that became part of a message.
	said       map[*ops.Node]graph.Value
	fedBack    map[*ops.Node]bool
	utterances []utterance
}

// requests holds what the graphs have asked of the trainer.
type requests struct {
	penalties []*ops.Node
	updates   []*ops.Node // of the op Updated
	samples   []sample
	figures   []figure
}

var errFedBack = errors.New("a sender that calls Transmit must return the graph.Stack of the scores that it passed, and the game must transmit that unchanged")

// link returns the first output of a part's function on the given arguments, with every placeholder resolved.
func (l *linker) link(part string, f *ops.Function, args ...*ops.Node) *ops.Node {
	// Choosing a side of each Training comes first, so that nothing is collected from the other side.
	chosen, err := ops.Rewrite(f.Outputs[:1], func(n, _ *ops.Node) *ops.Node {
		switch {
		case n.Is("Training") && l.frozen == nil:
			return n.In[0]
		case n.Is("Training"):
			return n.In[1]
		case l.frozen != nil && slices.Contains([]string{"Penalized", "Updated", "Measured", "Watch", "StopGradient"}, n.Op.Name):
			return n.In[0]
		}
		return nil
	})
	if err == nil && part == "sender" && l.length > 1 {
		chosen, err = watchPositions(chosen)
	}
	if err == nil {
		chosen, err = (&ops.Function{Inputs: f.Inputs, Outputs: chosen}).Apply(args, func(n, _ *ops.Node) *ops.Node {
			return l.resolve(part, n)
		})
	}
	if err != nil {
		return ops.Fail(err).From(ops.SourceAt("")) // The error already names the author's line.
	}
	return chosen[0]
}

func (l *linker) resolve(part string, n *ops.Node) *ops.Node {
	switch {
	case n.Is("Param"):
		return l.weight(part, n)
	case n.Is("Penalized"):
		l.penalties = append(l.penalties, n.In[1])
		return n.In[0]
	case n.Is("Updated") && !n.In[1].Is("Param"):
		return ops.Failf("%s: the state must come straight from Weights or WeightsFrom", n.Describe()).From(n.Source)
	case n.Is("Updated"):
		l.updates = append(l.updates, n)
		return n.In[0]
	case n.Is("Measured"), n.Is("Watch"):
		return l.report(part, n)
	case n.Is("Sample"):
		return l.sample(n)
	case n.Is("Call"):
		result := l.call(part, n)
		if result.Err == nil && !slices.Equal(result.Shape, n.Shape) {
			return ops.Failf("the %s gives %v where the %s expects %v", n.Name, result, part, n).From(n.Source)
		}
		return result
	case l.frozen != nil && n.Op.Impure:
		return ops.Failf("the %s uses %s after training; put it inside graph.Training", part, n.Op.Name).From(n.Source)
	case l.frozen != nil && n.Is("ReduceMean") && slices.Contains(n.In[0].Dims(), ops.Batch) && !slices.Contains(n.Dims(), ops.Batch):
		return ops.Failf("%s averages over the batch after training, so one row would change another; put it inside graph.Training", n.Describe()).From(n.Source)
	}
	return nil
}

func (l *linker) call(part string, n *ops.Node) *ops.Node {
	switch {
	case n.Name == "channel" && part == "game":
		return ops.NodeOf(l.transmit(n.In[0]))
	case n.Name == "channel" && part == "sender":
		if l.fedBack == nil {
			l.fedBack = map[*ops.Node]bool{}
		}
		l.fedBack[n.In[0]] = false
		return ops.NodeOf(l.say(n.In[0]))
	}
	agent := l.agents[n.Name]
	if agent == nil || part != "game" {
		return ops.Failf("the %s cannot call %q", part, n.Name)
	}
	before := l.requests
	result := l.link(n.Name, agent, n.In...)
	if candidates, rows := n.In[0], n.Shape[0]; len(n.In) == 2 && candidates.Shape[0] != rows &&
		(result.Err != nil || !slices.Equal(result.Shape, n.Shape)) {
		// The receiver cannot share one set of candidates among the rows, so each row gets a copy.
		copies := ops.Apply("Expand", ops.Attrs{"shape": slices.Concat([]int{rows}, candidates.Shape[1:])}, candidates)
		l.requests = before
		result = l.link(n.Name, agent, copies, n.In[1])
	}
	if result.Err != nil {
		return ops.Failf("%s: %w", n.Name, result.Err)
	}
	return result
}

// weight returns the one node for a Param's name.
func (l *linker) weight(part string, n *ops.Node) *ops.Node {
	name := n.Name
	if !strings.HasPrefix(name, "shared/") {
		name = part + "/" + name
	}
	if known := l.weights[name]; known != nil {
		if !slices.Equal(known.Shape, n.Shape) {
			return ops.Failf("the weights %q are both %v and %v; give each layer its own name", name, known, n).From(n.Source)
		}
		return known
	}
	w := ops.Param(name, n.Data, n.Spread, n.Shape...).From(n.Source)
	if l.frozen != nil {
		w = ops.Const(ops.Float, l.frozen(w), n.Shape...)
	}
	if l.weights == nil {
		l.weights = map[string]*ops.Node{}
	}
	l.weights[name] = w
	return w
}

// scaled turns raw items into what the agents see.
func (l *linker) scaled(raw *ops.Node) *ops.Node {
	names := l.prepare.Names()
	if len(names) == 0 || raw.Type != ops.Float {
		return raw
	}
	return ops.NodeOf(l.prepare.Apply(names[0], value(raw)))
}

// model returns the graph that is trained, and the inputs that the game must feed it. Its outputs are the loss,
// then the value of each of the linker's figures.
func (l *linker) model(episodes graph.Value) (engine.Model, []*ops.Node) {
	game := &ops.Function{Outputs: []*ops.Node{ops.NodeOf(episodes)}}
	var args []*ops.Node
	for _, n := range ops.Sorted(game.Outputs...) {
		if n.Is("Input") {
			game.Inputs, args = append(game.Inputs, n), append(args, l.scaled(n))
		}
	}
	loss := graph.Mean(l.channel.charge(value(l.link("game", game, args...)), l.utterances, l.samples))
	for _, sent := range l.fedBack {
		if !sent && loss.Err() == nil {
			loss = value(ops.Fail(errFedBack))
		}
	}
	for _, penalty := range l.penalties {
		loss = graph.Add(loss, graph.Sum(value(penalty)))
	}
	m := engine.Model{Outputs: []*ops.Node{ops.NodeOf(loss)}}
	for _, f := range l.figures {
		if m.Outputs = append(m.Outputs, f.value); f.probe != nil {
			m.Probes = append(m.Probes, f.probe)
		}
	}
	m.States, m.Next = averageUpdates(l.updates)
	return m, game.Inputs
}

// averageUpdates returns each state that is updated, with the mean of its updates.
func averageUpdates(updates []*ops.Node) (states, next []*ops.Node) {
	all := map[*ops.Node][]*ops.Node{}
	for _, update := range updates {
		state := update.In[1]
		if all[state] = append(all[state], update.In[2]); len(all[state]) == 1 {
			states = append(states, state)
		}
	}
	for _, state := range states {
		sum := value(all[state][0])
		for _, term := range all[state][1:] {
			sum = graph.Add(sum, value(term))
		}
		next = append(next, ops.NodeOf(graph.Scale(sum, 1/float64(len(all[state])))))
	}
	return states, next
}
