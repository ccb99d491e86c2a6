// Package wire converts between the SDK's values and the messages of the plugin protocol.
// Whatever it decodes is treated as input.
package wire

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/pluginpb"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/graph"
)

// EncodeGraph lists the nodes that a value depends on, and the value itself last.
func EncodeGraph(result graph.Value) (*pluginpb.Graph, error) {
	if err := result.Err(); err != nil {
		return nil, err
	}
	encoded, place := new(pluginpb.Graph), map[*ops.Node]int32{}
	for i, n := range ops.Sorted(ops.NodeOf(result)) {
		node := encodeNode(n)
		for _, in := range n.In {
			node.Inputs = append(node.Inputs, place[in])
		}
		place[n], encoded.Nodes = int32(i), append(encoded.Nodes, node)
	}
	return encoded, nil
}

// EncodeInputs describes the inputs of an agent.
func EncodeInputs(inputs []graph.Value) []*pluginpb.Node {
	var nodes []*pluginpb.Node
	for _, input := range ops.NodesOf(inputs) {
		nodes = append(nodes, encodeNode(input))
	}
	return nodes
}

func encodeNode(n *ops.Node) *pluginpb.Node {
	node := &pluginpb.Node{Op: n.Op.Name, Name: n.Name, Values: n.Data, Spread: n.Spread, Source: n.Source.String(), Attrs: map[string]*pluginpb.Ints{}}
	if n.Op.Shape == nil {
		node.Type, node.Shape = pluginpb.Type(n.Type), numbers.As[int64](n.Dims())
	}
	for name, values := range n.Attrs {
		node.Attrs[name] = &pluginpb.Ints{Values: numbers.As[int64](values)}
	}
	return node
}

// DecodeGraph rebuilds a graph and returns its result. The graph's Input nodes stand for the given inputs of
// the same names. With no inputs given, as in a game's loss, they declare their own.
func DecodeGraph(encoded *pluginpb.Graph, inputs ...graph.Value) (graph.Value, error) {
	nodes := encoded.GetNodes()
	if len(nodes) == 0 || len(nodes) > ops.MaxNodes {
		return graph.Value{}, fmt.Errorf("the graph has %d nodes, and must have from 1 to %d", len(nodes), ops.MaxNodes)
	}
	d := decoder{inputs: ops.NodesOf(inputs), weights: map[string]int{}}
	for i, node := range nodes {
		n := d.decode(node).From(ops.SourceAt(line(node.GetSource())))
		if n.Err != nil {
			return graph.Value{}, fmt.Errorf("node %d of the graph: %w", i, n.Err)
		}
		d.done = append(d.done, n)
	}
	// The engine has this limit too, but it sees only the weights that training uses.
	const maxWeights = engine.MaxMemory / 4 / 3
	total := 0
	for _, size := range d.weights {
		total += size
	}
	if total > maxWeights {
		return graph.Value{}, fmt.Errorf("the graph has %d weights; the limit is %d", total, maxWeights)
	}
	return graph.Value(ops.Wrap(d.done[len(d.done)-1])), nil
}

type decoder struct {
	inputs  []*ops.Node
	done    []*ops.Node
	weights map[string]int // the size of each Param
}

func (d *decoder) decode(node *pluginpb.Node) *ops.Node {
	op := ops.Lookup(node.GetOp())
	switch {
	case op == nil || op.Role == ops.Engine:
		return ops.Fail(suggest.Unknown("op", fmt.Sprintf("%.60s", node.GetOp()), append(ops.Names(), "Input", "Const", "Param")))
	case op.Shape == nil:
		return d.leaf(node)
	case len(node.GetInputs()) == 0 && op.Types[0] != '>':
		return ops.Failf("%s has no inputs", op.Name)
	}
	in := make([]*ops.Node, len(node.GetInputs()))
	for i, place := range node.GetInputs() {
		if place < 0 || int(place) >= len(d.done) {
			return ops.Failf("the input %d of %s is out of range or makes a cycle; an input must be an earlier node", place, op.Name)
		}
		in[i] = d.done[place]
	}
	attrs := ops.Attrs{}
	for name, values := range node.GetAttrs() {
		attrs[name] = numbers.As[int](values.GetValues())
	}
	return (&ops.Node{Op: op, Attrs: attrs, Name: node.GetName()}).With(in...)
}

func (d *decoder) leaf(node *pluginpb.Node) *ops.Node {
	name, values, shape := node.GetName(), node.GetValues(), numbers.As[int](node.GetShape())
	typ := ops.Type(node.GetType())
	if node.GetType() == pluginpb.Type_TYPE_UNSPECIFIED {
		typ = ops.Float
	}
	switch op := node.GetOp(); {
	case len(node.GetInputs()) > 0:
		return ops.Failf("%s takes no inputs", op)
	case op == "Const":
		if err := checkValues(typ, values); err != nil {
			return ops.Fail(err)
		}
		return ops.Const(typ, values, shape...)
	case name == "":
		return ops.Failf("%s needs a name", op)
	case op == "Param":
		if typ != ops.Float || slices.ContainsFunc(values, notFinite) || notFinite(node.GetSpread()) {
			return ops.Failf("the weights %q must be finite floats", name)
		}
		param := ops.Param(name, values, node.GetSpread(), shape...)
		d.weights[name] = max(d.weights[name], param.Shape.Size())
		return param
	case len(d.inputs) == 0:
		return ops.Input(name, typ, shape...)
	}
	var names []string
	for _, input := range d.inputs {
		if names = append(names, input.Name); input.Name == name {
			return input
		}
	}
	return ops.Fail(suggest.Unknown("input", name, names))
}

func checkValues(typ ops.Type, values []float32) error {
	for _, value := range values {
		switch x := float64(value); {
		case math.IsNaN(x):
			return errors.New("a constant is NaN")
		case typ == ops.Index && (x != math.Trunc(x) || math.Abs(x) >= ops.MaxIndex):
			return fmt.Errorf("the index %v is not a whole number below %d", x, ops.MaxIndex)
		case typ == ops.Bool && x != 0 && x != 1:
			return fmt.Errorf("a bool is %v, and must be 0 or 1", x)
		}
	}
	return nil
}

func notFinite(x float32) bool { return x-x != 0 }
