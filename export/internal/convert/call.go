// Package convert turns the nodes of an ONNX graph into escell's ops. An op that the op table lacks, or has in a
// narrower form, is expanded into ops that it has.
package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/graph"
)

type value = graph.Value

func wrap(n *ops.Node) value { return value(ops.Wrap(n)) }

// Limits on what an expansion builds.
const (
	maxGenerated = 1 << 22 // elements of an index list or a matrix
	maxUnrolled  = 1 << 10 // steps of a loop
)

// Call is one ONNX node with its inputs.
type Call struct {
	Op string
	// Attrs holds each attribute as int64, []int64, float32, []float32, string, []string or *ops.Node.
	Attrs map[string]any
	// In has nil for an optional input that is left out.
	In []*ops.Node
	// Outputs holds the names of the outputs.
	Outputs []string
	// Training is set when the graph is read as an agent.
	Training bool
}

// Known reports whether an ONNX op can be read.
func Known(op string) bool {
	row := ops.Lookup(op)
	return expansions[op] != nil || layers[op] != nil || op == "If" || op == "SequenceAt" || row != nil && row.Role == ops.ONNX && row.Shape != nil
}

// Build returns the node's outputs in escell's ops. A failure is the error of the first.
func (c Call) Build() (made []*ops.Node) {
	if i := slices.IndexFunc(c.In, func(n *ops.Node) bool { return n != nil && n.Err != nil }); i >= 0 {
		return c.In[i : i+1]
	}
	// The expansions rely on the ranks and list lengths that ONNX prescribes, which a damaged file may not have.
	defer func() {
		if cause := recover(); cause != nil {
			made = []*ops.Node{ops.NodeOf(c.errorf("its inputs or attributes are not valid (%v)", cause))}
		}
	}()
	switch {
	case layers[c.Op] != nil:
		made = ops.NodesOf(layers[c.Op](c))
	case floatOnly[c.Op] && c.arg(0).Type() == graph.Index:
		made = append(made, ops.NodeOf(graph.Cast(c.onFloats().single(), graph.Index)))
	default:
		made = append(made, ops.NodeOf(c.single()))
	}
	// Exporters compute shapes and settings in the graph, and the ops that take them need constants.
	if !slices.ContainsFunc(c.In, func(n *ops.Node) bool { return n != nil && !n.Is("Const") }) {
		const budget = 1 << 10
		if folded, err := ops.Fold(made, budget); err == nil {
			return folded
		}
	}
	return made
}

func (c Call) single() value {
	if expand := expansions[c.Op]; expand != nil {
		return expand(c)
	}
	return c.direct()
}

func (c Call) onFloats() Call {
	c.In = slices.Clone(c.In)
	for i := range c.In {
		if c.has(i) {
			c.In[i] = ops.NodeOf(cast(c.arg(i), graph.Float))
		}
	}
	return c
}

// neutral holds ONNX's default for each attribute that the op table leaves out.
var neutral = map[string]any{"auto_pad": "NOTSET", "storage_order": int64(0), "select_last_index": int64(0)}

// direct builds the node from its row of the op table.
func (c Call) direct() value {
	op, in := ops.Lookup(c.Op), slices.DeleteFunc(slices.Clone(c.In), func(n *ops.Node) bool { return n == nil || n == empty })
	if !Known(c.Op) || op == nil {
		return graph.Errorf("escell has no op %q", c.Op)
	}
	for name, word := range op.Words {
		if c.text(name, "") != word {
			return c.errorf("the setting %q must be %q", name, word)
		}
	}
	attrs := ops.Attrs{}
	for name, given := range c.Attrs {
		if op.Words[name] != "" || neutral[name] != nil && neutral[name] == given {
			continue
		}
		switch given := given.(type) {
		case int64:
			attrs[name] = []int{int(given)}
		case []int64:
			attrs[name] = numbers.As[int](given)
		default:
			return c.errorf("the setting %q is not supported", name)
		}
	}
	return wrap(ops.Apply(c.Op, attrs, in...))
}

func (c Call) errorf(format string, args ...any) value {
	return graph.Errorf("%s: %s", c.Op, fmt.Sprintf(format, args...))
}

func (c Call) has(i int) bool { return i < len(c.In) && c.In[i] != nil && c.In[i] != empty }

// arg returns an input. One that is left out carries an error.
func (c Call) arg(i int) value {
	if !c.has(i) {
		return c.errorf("its input %d is missing or empty", i+1)
	}
	return wrap(c.In[i])
}

func (c Call) int(name string, fallback int) int {
	if given, ok := c.Attrs[name].(int64); ok {
		return int(given)
	}
	return fallback
}

func (c Call) float(name string, fallback float64) float64 {
	if given, ok := c.Attrs[name].(float32); ok {
		return float64(given)
	}
	return fallback
}

func (c Call) text(name, fallback string) string {
	if given, ok := c.Attrs[name].(string); ok {
		return strings.TrimSpace(given)
	}
	return fallback
}

// ints returns a list attribute, or count times the fallback.
func (c Call) ints(name string, count, fallback int) []int {
	if given, _ := c.Attrs[name].([]int64); len(given) > 0 {
		return numbers.As[int](given)
	}
	return slices.Repeat([]int{fallback}, count)
}

// constant returns the numbers of an input. It is not ok if the graph computes that input from its data.
func (c Call) constant(i int) (data []float32, ok bool) {
	if !c.has(i) {
		return nil, true
	}
	folded, err := ops.Fold(c.In[i:i+1], maxGenerated)
	if err != nil || !folded[0].Is("Const") {
		return nil, false
	}
	return folded[0].Data, true
}

// list returns a setting that some opsets give as an attribute and others as an input. It limits the huge numbers
// by which ONNX means "to the end".
func (c Call) list(name string, i int) (list []int, ok bool) {
	if !c.has(i) {
		return c.ints(name, 0, 0), true
	}
	data, ok := c.constant(i)
	for _, x := range data {
		list = append(list, int(min(max(x, -2*ops.MaxSize), 2*ops.MaxSize)))
	}
	return list, ok
}

func (c Call) notConstant(what string) value { return c.errorf("%s must be a constant", what) }

func (c Call) tooLarge() value {
	return c.errorf("it needs a table of more than the limit of %d numbers", maxGenerated)
}

// axisOf resolves an axis that may count from the end.
func axisOf(axis, rank int) int {
	if axis < 0 {
		return axis + rank
	}
	return axis
}

func apply(op string, attrs ops.Attrs, in ...value) value {
	return wrap(ops.Apply(op, attrs, ops.NodesOf(in)...))
}

func span(first, end int) []int { return numbers.Span[int](first, max(end-first, 0)) }

func ones(count int) []int { return slices.Repeat([]int{1}, max(count, 0)) }
