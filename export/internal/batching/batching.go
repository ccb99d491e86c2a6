// Package batching frees a traced graph from the sizes of its example.
//
// An exporter records a module on some number of rows and candidates, and the graph moves those axes and merges
// them with others: attention works on [length, rows*heads, width]. [Generalize] follows where they go. It restates
// each op for a single row under a leading axis N, as JAX's vmap does, and leaves the candidates in place as a free size.
package batching

import (
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
)

var (
	errMixesRows    = errors.New("it mixes the rows of the batch, and a row's result must depend on that row alone")
	errOneCandidate = errors.New("an example of one candidate does not show which axis holds them; export with two or more")
)

// hint returns an op that does nothing but tell Generalize something.
func hint(name string) *ops.Op {
	identity := *ops.Lookup("Identity")
	identity.Name = name
	return &identity
}

var batchFirst, fixedLength = hint("BatchFirst"), hint("FixedLength")

// BatchFirst returns x, and states that its first axis holds the rows. A trace on one row may not show that.
func BatchFirst(x *ops.Node) *ops.Node { return (&ops.Node{Op: batchFirst}).With(x) }

// FixedLength returns x, and has Generalize fail if its first axis holds rows or candidates. A loop over that axis has been unrolled.
func FixedLength(x *ops.Node) *ops.Node { return (&ops.Node{Op: fixedLength}).With(x) }

// Generalize returns the traced output as a function of the arguments, which stand for the traced inputs and have
// N and K as their first axes. Want is the shape that the output should have. It assumes that a value which is not
// computed from the rows or the candidates is the same for each of them, so the caller must compare the two graphs.
func Generalize(output *ops.Node, inputs, args []*ops.Node, want []int) (*ops.Node, error) {
	g := generalizer{values: map[*ops.Node]value{}, rows: inputs[0].Shape[0], candidates: 1}
	for i, in := range inputs {
		v := value{args[i], in.Shape, true, []factor{{axis: 0, size: g.rows, inner: 1}}}
		if slices.Contains(args[i].Dims(), ops.Candidates) {
			g.candidates = in.Shape[1]
			v.factors = append(v.factors, factor{1, g.candidates, 1, zerosAlong(args[i], 1)})
		} else {
			g.zeros = zerosAlong(args[i], 0) // Candidates will not do, as all rows may share one set of them.
		}
		g.values[in] = v
	}
	for _, n := range ops.Sorted(output) {
		if _, given := g.values[n]; given {
			continue
		}
		in := make([]value, len(n.In))
		for i, x := range n.In {
			in[i] = g.values[x]
		}
		v, err := g.restate(n, in)
		if err == nil {
			err = v.node.Err
		}
		if err != nil {
			return nil, fmt.Errorf("%s giving %v: %w", n.Op.Name, n, err)
		}
		g.values[n] = v
	}
	result := g.values[output]
	rows := result.along(0)
	if !result.batched || g.rows > 1 && !slices.ContainsFunc(rows, factor.isRows) {
		return nil, errors.New("the first axis of its output does not follow the rows of its input")
	}
	dims := result.dims(len(want))[1:]
	if slices.Contains(want, ops.Candidates) && !dims[0].free {
		return nil, errors.New("its output does not follow the number of candidates; use whole tensors, and no loop over the candidates")
	}
	return result.shaped(dims), nil
}

type generalizer struct {
	values           map[*ops.Node]value
	rows, candidates int       // in the trace
	zeros            *ops.Node // one for each row
}

func (g *generalizer) restate(n *ops.Node, in []value) (value, error) {
	if n.Op.Impure && len(in) == 1 && !in[0].batched && len(n.Shape) > 1 && (n.Shape[0] == g.rows || n.Shape[0] == g.rows*g.candidates) {
		// The exporter has replaced the value that gave the noise its shape by a constant. Each row needs its own noise.
		rows := factor{axis: 0, size: g.rows, inner: n.Shape[0] / g.rows}
		in[0] = g.batched(in[0].with(rows))
	}
	if !slices.ContainsFunc(in, func(v value) bool { return v.batched || len(v.factors) > 0 }) {
		return value{node: n.With(wholes(in)...), traced: n.Shape}.withoutHint(n), nil
	}
	switch n.Op.Name {
	case batchFirst.Name:
		if v := in[0]; g.rows == 1 {
			others := slices.DeleteFunc(slices.Clone(v.factors), factor.isRows)
			in[0].factors = append(others, factor{axis: 0, size: 1, inner: v.traced[0]})
		}
		return in[0], nil
	case fixedLength.Name:
		if slices.ContainsFunc(in[0].along(0), func(f factor) bool { return f.size > 1 || !f.isRows() }) {
			return value{}, errors.New("a recurrent layer cannot run along the rows or the candidates; check its batch_first")
		}
		return in[0], nil
	case "Updated":
		in[0].node = n.With(in[0].node, in[1].whole(), in[2].whole())
		return in[0], nil
	case "Reshape":
		return reshaped(n, in[0])
	case "Transpose":
		return transposed(n, in[0]), nil
	case "Expand":
		return expanded(n, in[0]), nil
	case "Slice":
		return g.sliced(n, in[0])
	case "Gather":
		return gathered(n, in[0], in[1])
	case "Concat", "GatherElements", "ScatterElements":
		return g.stacked(n, in)
	case "ReduceSum", "ReduceMax", "ReduceMean", "ArgMax", "Softmax", "LogSoftmax":
		return reduced(n, in[0])
	case "MatMul":
		return multiplied(n, in)
	case "Conv", "MaxPool", "AveragePool":
		return windowed(n, in)
	}
	return g.elementwise(n, in)
}

func (v value) withoutHint(n *ops.Node) value {
	if v.node.Err == nil && (n.Op == batchFirst || n.Op == fixedLength) {
		v.node = v.node.In[0]
	}
	return v
}

func wholes(values []value) []*ops.Node {
	nodes := make([]*ops.Node, len(values))
	for i, v := range values {
		nodes[i] = v.whole()
	}
	return nodes
}

func anyBatched(values []value) bool {
	return slices.ContainsFunc(values, func(v value) bool { return v.batched })
}

// batched gives each row its own copy of a value that they share.
func (g *generalizer) batched(v value) value {
	if !v.batched {
		v.node, v.batched = repeat(v.whole(), g.zeros, len(v.traced)), true
	}
	return v
}
