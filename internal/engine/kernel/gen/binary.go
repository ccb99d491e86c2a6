package main

import (
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func binaryKernels(g *gen) {
	oneIf := func(predicate uint8) func(a, b vec) vec {
		return func(a, b vec) vec { return g.keep(g.compare(a, predicate, b), g.number(1)) }
	}
	for _, k := range []struct {
		name string
		f    func(a, b vec) vec
	}{
		{"add", g.add}, {"sub", g.sub}, {"mul", g.mul}, {"div", g.div},
		{"maximum", g.max}, {"minimum", g.min}, {"less", oneIf(less)}, {"equal", oneIf(equal)},
		{"reluGrad", func(a, b vec) vec { return g.keep(g.compare(g.zero(), less, b), a) }},
		{"sigmoidGrad", func(a, b vec) vec { return g.mul(g.mul(a, b), g.sub(g.number(1), b)) }},
		{"tanhGrad", func(a, b vec) vec { return g.mul(a, g.sub(g.number(1), g.mul(b, b))) }},
	} {
		g.grid(k.name, []input{{"a", either}, {"b", either}}, func(v []vec) vec { return k.f(v[0], v[1]) })
		if k.name == "add" || k.name == "sigmoidGrad" || k.name == "tanhGrad" {
			g.grid(k.name+"OfProduct", []input{{"x", either}, {"y", either}, {"b", perColumn}}, func(v []vec) vec {
				return k.f(g.mul(v[0], v[1]), v[2])
			})
		}
	}
	g.grid("first", []input{{"a", either}}, func(v []vec) vec { return v[0] })
	g.grid("choose", []input{{"cond", either}, {"a", either}, {"b", either}}, func(v []vec) vec {
		return g.choose(g.compare(v[0], notEqual, g.zero()), v[1], v[2])
	})
	g.grid("normalise", []input{{"e", perColumn}, {"sum", perRow}}, func(v []vec) vec {
		return g.div(g.flush(v[0]), v[1])
	})
	g.grid("softmaxGrad", []input{{"grad", perColumn}, {"y", perColumn}, {"dot", perRow}}, func(v []vec) vec {
		return g.mul(v[1], g.sub(v[0], v[2]))
	})
	g.grid("logSoftmaxGrad", []input{{"grad", perColumn}, {"y", perColumn}, {"sum", perRow}}, func(v []vec) vec {
		return g.sub(v[0], g.mul(g.flush(g.exp(v[1])), v[2]))
	})
}

// layout is what is known of an Operand's Col.
type layout int

const (
	perRow layout = iota
	perColumn
	either
)

type input struct {
	name string
	layout
}

// grid emits a kernel that fills rows of dst with f of its inputs.
func (g *gen) grid(name string, inputs []input, f func([]vec) vec) {
	var names []string
	for _, in := range inputs {
		names = append(names, in.name)
	}
	params := "dst []float32, stride, rows, cols int, " + strings.Join(names, ", ") + " Operand"
	g.kernel(name, params, func() {
		starts := []operand.Mem{slot(g.Param("dst").Base())}
		strides := []operand.Mem{slot(g.Param("stride"))}
		for _, name := range names {
			starts = append(starts, slot(g.Param(name).Field("Data").Base()))
			strides = append(strides, slot(g.Param(name).Field("Row")))
		}
		row, passes, passesLeft := g.span(slot(g.Param("cols"))), g.passes(starts), g.counter()
		g.MOVQ(passes, passesLeft)
		g.repeat(passesLeft, func() {
			var places, steps []reg.Register
			for n := range starts {
				places, steps = append(places, g.word(starts[n])), append(steps, g.stride(strides[n]))
				g.ADDQ(steps[n], starts[n])
				g.IMULQ(passes, steps[n])
			}
			left := g.integer("rows")
			g.DECQ(slot(g.Param("rows")))
			g.eachLayout(inputs, nil, func(layouts []layout) {
				top := g.label("row")
				g.place(top)
				g.gridRow(row, places[0], places[1:], layouts, f)
				for n := range places {
					g.ADDQ(steps[n], places[n])
				}
				g.SUBQ(passes, left)
				g.JGT(top)
			})
		})
	})
}

// passes is the n for which a grid takes every nth row at a time. In place, a row's first load
// would overlap the masked store of the row before, and wait until that reached the cache.
func (g *gen) passes(starts []operand.Mem) reg.Register {
	passes, inPlace, done := g.word(imm(1)), g.label("inPlace"), g.label("done")
	if !g.wide() { // Their stores cover only the lanes in use.
		return passes
	}
	dst, cols := g.word(starts[0]), g.integer("cols")
	for _, start := range starts[1:] {
		g.CMPQ(start, dst)
		g.JEQ(inPlace)
	}
	g.JMP(done)
	g.place(inPlace)
	g.CMPQ(slot(g.Param("rows")), imm(8))
	g.JLT(done)
	g.TESTQ(imm(g.lanes-1), cols)
	g.JEQ(done)
	for n, widest := range []int{16 * g.lanes, g.lanes, g.lanes / 4} {
		g.CMPQ(cols, imm(widest))
		g.JGT(done)
		g.MOVQ(imm(2<<n), passes)
	}
	g.place(done)
	return passes
}

func (g *gen) gridRow(row span, dst reg.Register, data []reg.Register, layouts []layout, f func([]vec) vec) {
	v := make([]vec, len(data))
	for n, l := range layouts {
		if l == perRow {
			v[n] = g.broadcast(at(data[n]))
		}
	}
	g.along(row, func(i reg.Register, m mask) {
		for n, l := range layouts {
			if l == perColumn {
				v[n] = g.load(element(data[n], i), m)
			}
		}
		g.store(element(dst, i), f(v), m)
	})
}

// eachLayout emits body for every layout that the inputs may have, and the branches between them.
func (g *gen) eachLayout(inputs []input, known []layout, body func([]layout)) {
	if len(inputs) == 0 {
		body(known)
		return
	}
	with := func(l layout) func() {
		return func() { g.eachLayout(inputs[1:], append(known, l), body) }
	}
	if inputs[0].layout != either {
		with(inputs[0].layout)()
		return
	}
	g.CMPQ(slot(g.Param(inputs[0].name).Field("Col")), imm(0))
	g.branch(with(perRow), with(perColumn))
}
