package engine

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/escell/escell/internal/engine/ops"
)

// newTapeMachine returns a machine that runs a lowered graph on Gorgonia's TapeMachine. Gorgonia orders the ops and
// passes their values, each op has memory of its own, and nothing is fused.
func newTapeMachine(outputs []*ops.Node, weights map[string][]float32) (m *Machine, err error) {
	GorgoniaLock.Lock()
	defer GorgoniaLock.Unlock()
	defer recoverTape(&err)
	m = &Machine{Inputs: map[string][]float32{}, pool: newPool(1)}
	t, leaves := newTape(), map[*gorgonia.Node]func() []float32{}
	t.env = &m.Env
	total := 0
	for _, n := range ops.Sorted(outputs...) {
		if total += n.Shape.Size(); total > MaxMemory/4 {
			return nil, fmt.Errorf("the graph needs more than %d MiB on Gorgonia's machine; use a smaller batch or model", MaxMemory>>20)
		}
		switch held := t.hold(n); {
		case n.Is("Param") || n.Is("Input"):
			if m.Inputs[n.Name] == nil {
				m.Inputs[n.Name] = make([]float32, n.Shape.Size())
			}
			if n.Is("Param") {
				m.Inputs[n.Name] = weights[n.Name]
			}
			leaves[held] = func() []float32 { return m.Inputs[n.Name] }
		case len(n.In) == 0:
			leaves[held] = func() []float32 { return n.Run(nil, t.env) }
		}
	}
	for _, n := range outputs {
		m.Outputs = append(m.Outputs, make([]float32, n.Shape.Size()))
	}
	vm := gorgonia.NewTapeMachine(t.graph)
	m.tape = func() (err error) {
		GorgoniaLock.Lock()
		defer GorgoniaLock.Unlock()
		defer recoverTape(&err)
		defer vm.Reset()
		for held, values := range leaves {
			if err := vm.Let(held, vector(values())); err != nil {
				return err
			}
		}
		if err := vm.RunAll(); err != nil {
			return err
		}
		for i, n := range outputs {
			copy(m.Outputs[i], t.held[n].Value().Data().([]float32))
		}
		return nil
	}
	return m, nil
}

func recoverTape(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("on Gorgonia's TapeMachine: %v", cause)
	}
}

// vector returns a copy of some values in the shape that flat gives them.
func vector(values []float32) *tensor.Dense {
	if values = slices.Clone(values); len(values) == 1 {
		values = append(values, 0)
	}
	return tensor.New(tensor.WithBacking(values))
}
