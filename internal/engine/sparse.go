package engine

import (
	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/engine/ops"
)

// sparse reports whether a weight without a gradient stays as it is, so that a step may pass over it.
func (o Optimizer) sparse() bool { return o.Name == "adagrad" && o.Decay == 0 && o.Clip == 0 }

// lookups takes apart the gradient of a large table of which only rows are looked up. It returns the gradient
// and the indices of each lookup in turn, or nil for any other gradient.
func lookups(grad *ops.Node) []*ops.Node {
	var parts []*ops.Node
	looked := 0
	for pending := []*ops.Node{grad}; len(pending) > 0; pending = pending[1:] {
		switch n := pending[0]; {
		case n.Is("Add"):
			pending = append(pending, n.In...)
		case n.Is("GatherGrad") && n.Attrs.Int("axis") == 0:
			parts, looked = append(parts, detached(n.In[0]), n.In[1]), looked+n.In[0].Shape.Size()
		default:
			return nil
		}
	}
	if looked > 2*grad.Shape.Size() {
		return nil
	}
	return parts
}

// bindRows makes the update touch only the rows that a step looked up. Parts are the values of lookups.
func (u *update) bindRows(parts [][]float32) {
	w, rows := u.weight, u.weight.Param.Shape[0]
	width, count := len(w.Values)/rows, 0
	for i := 1; i < len(parts); i += 2 {
		count += len(parts[i])
	}
	sums, places, touched := aligned(min(count, rows)*width), make([]int32, rows), make([]int, 0, count)
	u.Task = ops.Task{Parts: 1, Run: func(int) {
		touched = touched[:0]
		for i := 0; i < len(parts); i += 2 {
			for j, index := range parts[i+1] {
				// The forward pass has checked the index, which may count from the end.
				row, grad := (int(index)+rows)%rows, parts[i][j*width:][:width]
				if places[row] > 0 {
					kernel.AddTo(sums[int(places[row]-1)*width:][:width], grad)
					continue
				}
				copy(sums[len(touched)*width:], grad)
				touched = append(touched, row)
				places[row] = int32(len(touched))
			}
		}
		for i, row := range touched {
			kernel.Adagrad(w.Values[row*width:][:width], sums[i*width:][:width], w.Variance[row*width:][:width], u.settings)
			places[row] = 0
		}
	}}
}
