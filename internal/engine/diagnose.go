package engine

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/engine/ops"
)

func hasNaN(values []float32) bool {
	return slices.ContainsFunc(values, func(x float32) bool { return math.IsNaN(float64(x)) })
}

func notFinite(values []float32) bool {
	return slices.ContainsFunc(values, func(x float32) bool { return x-x != 0 })
}

// Diagnose explains a step that returned [ErrNotFinite]. It runs that step again without optimisation, and names
// the op at which a value, or else a gradient, first stopped being finite. It returns nil if it finds none.
func (l *Learner) Diagnose() error {
	m, err := l.model.pinned(l.optimizer)
	if err != nil {
		return nil //nolint:nilerr // The step's own error stands.
	}
	r, err := l.record(m)
	if err != nil {
		return nil //nolint:nilerr // Likewise: every value may be too much to keep.
	}
	for _, root := range slices.Concat(m.Outputs[:1], m.Next) {
		if notFinite(r.values[root]) {
			return r.firstValue(root)
		}
	}
	for _, w := range l.Weights {
		if e, ok := r.badEdge(w.Param); ok && len(w.Mean) > 0 {
			return r.firstGradient(e)
		}
	}
	return nil
}

// recording holds every value of one step, and the gradient that each op passed back to each of its inputs.
type recording struct {
	values map[*ops.Node][]float32
	edges  map[*ops.Node][]edge // by the input
}

type edge struct {
	reader *ops.Node
	grad   []float32
}

func (l *Learner) record(m Model) (*recording, error) {
	order := ops.Sorted(slices.Concat(m.Outputs[:1], m.Next)...)
	probed := Model{States: m.States}
	var ends [][2]*ops.Node // of each probe's edge: the input and its reader
	roots, err := ops.Rewrite(slices.Concat(m.Outputs[:1], order), func(n, original *ops.Node) *ops.Node {
		in := slices.Clone(n.In)
		for i, x := range in {
			if x.Type == ops.Float && !x.Is("Const") && !x.Is("Input") {
				probe := ops.Input("edge "+strconv.Itoa(len(ends)), ops.Float, x.Shape...)
				in[i], probed.Probes, ends = do("Add", x, probe), append(probed.Probes, probe), append(ends, [2]*ops.Node{original.In[i], original})
			}
		}
		return n.With(in...)
	})
	if err != nil {
		return nil, err
	}
	probed.Outputs = roots
	p, err := probed.plain()
	if err != nil {
		return nil, err
	}
	weights := map[string][]float32{}
	for _, w := range l.Weights {
		weights[w.Param.Name] = w.Values
	}
	machine, err := newMachine(p.roots, weights, 1)
	if err != nil {
		return nil, err
	}
	for name, values := range l.Inputs {
		copy(machine.Inputs[name], values)
	}
	machine.Env.Key, machine.Env.Progress = l.Env.Key, l.Env.Progress
	defer kernel.FlushDenormals().Restore()
	if err := machine.RunAll(); err != nil {
		return nil, err
	}
	r := &recording{map[*ops.Node][]float32{}, map[*ops.Node][]edge{}}
	for i, n := range order {
		r.values[n] = machine.Outputs[1+i]
	}
	for i, grad := range p.probes(probed, machine.Outputs) {
		r.edges[ends[i][0]] = append(r.edges[ends[i][0]], edge{ends[i][1], grad})
	}
	return r, nil
}

// firstValue follows a value that is not finite back to where it arose. An infinite constant is no cause, as it
// is how a mask is written.
func (r *recording) firstValue(n *ops.Node) error {
	for _, bad := range []func([]float32) bool{hasNaN, notFinite} {
		if i := slices.IndexFunc(n.In, func(in *ops.Node) bool { return bad(r.values[in]) && !in.Is("Const") }); i >= 0 {
			return r.firstValue(n.In[i])
		}
	}
	if len(n.In) == 0 {
		return n.Source.Wrap(fmt.Errorf("%s %q holds %s", n.Op.Name, n.Name, kindOf(r.values[n])))
	}
	return n.Source.Wrap(fmt.Errorf("%s gives %s, from %s", n.Describe(), kindOf(r.values[n]), r.ranges(n)))
}

// firstGradient follows a gradient that is not finite towards the loss, to where it arose.
func (r *recording) firstGradient(e edge) error {
	if earlier, ok := r.badEdge(e.reader); ok {
		return r.firstGradient(earlier)
	}
	return e.reader.Source.Wrap(fmt.Errorf("the gradient of %s is %s, at %s", e.reader.Describe(), kindOf(e.grad), r.ranges(e.reader)))
}

func (r *recording) badEdge(from *ops.Node) (edge, bool) {
	if i := slices.IndexFunc(r.edges[from], func(e edge) bool { return notFinite(e.grad) }); i >= 0 {
		return r.edges[from][i], true
	}
	return edge{}, false
}

func kindOf(values []float32) string {
	if hasNaN(values) {
		return "NaN"
	}
	return "infinity"
}

// ranges gives the least and the greatest of each of a node's first two inputs.
func (r *recording) ranges(n *ops.Node) string {
	text := "values"
	for i, in := range n.In[:min(len(n.In), 2)] {
		text += fmt.Sprintf("%s in [%.3g, %.3g]", []string{"", " and"}[i], slices.Min(r.values[in]), slices.Max(r.values[in]))
	}
	return text
}

// Diverged reports whether a weight is no longer finite.
func (l *Learner) Diverged() bool {
	return slices.ContainsFunc(l.Weights, func(w *Weight) bool { return notFinite(w.Values) })
}
