package main

import (
	"strings"

	"github.com/mmcloughlin/avo/reg"
)

func updateKernels(g *gen) {
	g.optimiser("adam", []string{"m", "v"}, func(rate func(string) vec, d vec, s []vec) vec {
		s[0] = g.flush(g.addProduct(g.mul(d, rate("rest1")), s[0], rate("beta1")))
		s[1] = g.flush(g.addProduct(g.mul(s[1], rate("beta2")), g.mul(d, rate("rest2")), d))
		return g.div(s[0], g.add(g.sqrt(s[1]), rate("epsilon")))
	})
	g.optimiser("adagrad", []string{"v"}, func(rate func(string) vec, d vec, s []vec) vec {
		s[0] = g.flush(g.add(s[0], g.mul(d, d)))
		return g.div(d, g.add(g.sqrt(s[0]), rate("epsilon")))
	})
	g.optimiser("sgd", []string{"m"}, func(rate func(string) vec, d vec, s []vec) vec {
		s[0] = g.flush(g.add(g.mul(s[0], rate("beta1")), d))
		return s[0]
	})
}

// optimiser emits an update. Direction gets the scaled gradient, replaces the moments, and
// returns the way uphill. The gradient is named grad because g is a register to Go's assembler.
func (g *gen) optimiser(name string, moments []string, direction func(rate func(string) vec, d vec, moments []vec) vec) {
	g.kernel(name, "r *rates, w, grad, "+strings.Join(moments, ", ")+" []float32", func() {
		field, w, grad := g.fields("r", "rates"), g.base("w"), g.base("grad")
		held := map[string]vec{}
		for _, name := range []string{"scale", "keep", "step", "beta1", "rest1", "beta2", "rest2", "epsilon"} {
			held[name] = g.broadcast(field(name))
		}
		rate := func(name string) vec { return held[name] }
		var bases []reg.Register
		for _, moment := range moments {
			bases = append(bases, g.base(moment))
		}
		g.along(g.span(g.length("w")), func(i reg.Register, m mask) {
			var state []vec
			for _, base := range bases {
				state = append(state, g.load(element(base, i), m))
			}
			up := direction(rate, g.mul(g.load(element(grad, i), m), rate("scale")), state)
			kept := g.mul(g.load(element(w, i), m), rate("keep"))
			for n, base := range bases {
				g.store(element(base, i), state[n], m)
			}
			g.VFNMADD231PS(up, rate("step"), kept)
			g.store(element(w, i), kept, m)
		})
	})
}
