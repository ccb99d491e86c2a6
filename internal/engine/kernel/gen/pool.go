package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const windowParams = "cols int, corners, taps []int"

func poolKernels(g *gen) {
	g.kernel("maxPool", "y, x []float32, "+windowParams, func() { g.pool(math.Inf(-1), g.max) })
	g.kernel("sumPool", "y, x []float32, "+windowParams, func() { g.pool(0, g.add) })
	g.kernel("maxPoolGrad", "dst, grad, x, y []float32, "+windowParams, func() {
		dst, grad, x, y := g.base("dst"), g.base("grad"), g.base("x"), g.base("y")
		g.windows(func(result, corner reg.Register, m mask) {
			largest, left := g.load(element(y, result), m), g.load(element(grad, result), m)
			g.taps(corner, func(i reg.Register) {
				share := g.keep(g.compare(g.load(element(x, i), m), equal, largest), left)
				g.VXORPS(share, left, left)
				g.store(element(dst, i), g.add(g.load(element(dst, i), m), share), m)
			})
		})
	})
	g.kernel("markWinners", "dst []int32, x, y []float32, marks []int32, "+windowParams, func() {
		dst, x, y := g.base("dst"), g.base("x"), g.base("y")
		g.windows(func(result, corner reg.Register, m mask) {
			largest, winner, mark := g.load(element(y, result), m), g.zero(), g.base("marks")
			g.taps(corner, func(i reg.Register) {
				g.VMOVAPS(g.choose(g.compare(g.load(element(x, i), m), equal, largest), g.broadcast(at(mark)), winner), winner)
				g.ADDQ(imm(4), mark)
			})
			g.store(element(dst, result), winner, m)
		})
	})
	g.kernel("sumPoolGrad", "dst, grad []float32, "+windowParams, func() {
		dst, grad := g.base("dst"), g.base("grad")
		g.windows(func(result, corner reg.Register, m mask) {
			share := g.load(element(grad, result), m)
			g.taps(corner, func(i reg.Register) {
				g.store(element(dst, i), g.add(g.load(element(dst, i), m), share), m)
			})
		})
	})
}

func (g *gen) pool(start float64, join func(a, b vec) vec) {
	y, x := g.base("y"), g.base("x")
	g.windows(func(result, corner reg.Register, m mask) {
		v := g.own(g.number(start))
		g.taps(corner, func(i reg.Register) { g.VMOVAPS(join(v, g.load(element(x, i), m)), v) })
		g.store(element(y, result), v, m)
	})
}

// windows runs body on each vector of channels of each window, with its index in the result and in the image.
func (g *gen) windows(body func(result, corner reg.Register, m mask)) {
	cols, count := slot(g.Param("cols")), slot(g.Param("corners").Len())
	channels, corners, row := g.span(cols), g.base("corners"), g.word(imm(0))
	g.repeat(count, func() {
		g.along(channels, func(i reg.Register, m mask) {
			corner := g.word(at(corners))
			g.ADDQ(i, corner)
			body(g.address(operand.Mem{Base: row, Index: i, Scale: 1}), corner, m)
		})
		g.ADDQ(cols, row)
		g.ADDQ(imm(8), corners)
	})
}

// taps runs body with the index of each tap of a window.
func (g *gen) taps(corner reg.Register, body func(i reg.Register)) {
	tap := g.base("taps")
	g.repeat(g.length("taps"), func() {
		i := g.word(at(tap))
		g.ADDQ(corner, i)
		body(i)
		g.ADDQ(imm(8), tap)
	})
}
