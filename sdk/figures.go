package sdk

import (
	"math"
	"strconv"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/lazy"
)

// figure is one use of graph.Measured or graph.Watch.
type figure struct {
	name  string
	value *ops.Node
	// probe is set for a Watch. It is a zero that is added to the value, and so has the same gradient.
	probe *ops.Node
}

// figureName keeps a name safe as a column, a key and a tag. It has no dot, as Watch adds one.
var figureName = lazy.Regexp(`^[\pL\pN_-]{1,60}$`)

// report resolves a Measured or a Watch.
func (l *linker) report(part string, n *ops.Node) *ops.Node {
	const maxFigures = 1000
	switch {
	case !figureName().MatchString(n.Name):
		return ops.Failf("the figure %.70q needs a name of up to 60 letters, digits, hyphens and underscores", n.Name).From(n.Source)
	case len(l.figures) == maxFigures:
		return ops.Failf("a step may use Measured and Watch at most %d times", maxFigures).From(n.Source)
	}
	f, result := figure{name: part + "/" + n.Name, value: n.In[len(n.In)-1]}, n.In[0]
	if n.Is("Watch") {
		f.probe = ops.Input("probe "+strconv.Itoa(len(l.figures)), ops.Float, n.Shape...)
		if n.Type == ops.Float {
			result = ops.Apply("Add", nil, result, f.probe)
		}
	}
	l.figures = append(l.figures, f)
	return result
}

// watchPositions moves a Watch from a graph.Stack to each of its positions, which gives the same figures. A sender
// may have passed those to the channel, and then their gradient does not go through the Stack.
func watchPositions(roots []*ops.Node) ([]*ops.Node, error) {
	watches, moved := map[*ops.Node]*ops.Node{}, map[*ops.Node]bool{}
	for _, n := range ops.Sorted(roots...) {
		if n.Is("Watch") {
			for _, position := range positionsOf(n.In[0]) {
				watches[position], moved[n] = n, true
			}
		}
	}
	return ops.Rewrite(roots, func(n, original *ops.Node) *ops.Node {
		if watch := watches[original]; watch != nil {
			return watch.With(n)
		} else if moved[original] {
			return n.In[0]
		}
		return nil
	})
}

// measure takes the figures of the step that has just run. The values of one name are pooled.
func (t *trainer) measure() {
	if len(t.figures) == 0 {
		return
	}
	type moments struct {
		count, sum, squares, gradient float64
		watched                       bool
	}
	pooled, probes := map[string]moments{}, t.learner.Probes
	for i, f := range t.figures {
		m := pooled[f.name]
		for _, x := range t.learner.Outputs[1+i] {
			m.count, m.sum, m.squares = m.count+1, m.sum+float64(x), m.squares+float64(x)*float64(x)
		}
		if f.probe != nil {
			for _, g := range probes[0] {
				m.gradient += float64(g) * float64(g)
			}
			m.watched, probes = true, probes[1:]
		}
		pooled[f.name] = m
	}
	if t.latest = map[string]float64{}; t.state.FigureSums == nil {
		t.state.FigureSums = map[string][2]float64{}
	}
	add := func(name string, x float64) {
		if sums := t.state.FigureSums[name]; !math.IsNaN(x) && !math.IsInf(x, 0) { // A rate may be 0/0 in some steps.
			t.latest[name], t.state.FigureSums[name] = x, [2]float64{sums[0] + x, sums[1] + 1}
		}
	}
	for name, m := range pooled {
		mean := m.sum / m.count
		if !m.watched {
			add(name, mean)
			continue
		}
		add(name+".mean", mean)
		add(name+".std", math.Sqrt(max(m.squares/m.count-mean*mean, 0)))
		add(name+".gradient", math.Sqrt(m.gradient))
	}
}

// means divides each sum by its count. It returns nil for none.
func means(sums map[string][2]float64) map[string]float64 {
	if len(sums) == 0 {
		return nil
	}
	means := make(map[string]float64, len(sums))
	for name, sum := range sums {
		means[name] = sum[0] / sum[1]
	}
	return means
}
