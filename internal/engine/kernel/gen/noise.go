package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func noiseKernels(g *gen) {
	g.kernel("uniform", "dst []float32, start, salt uint32", func() {
		const golden = 0x9e3779b9
		dst, salt := g.base("dst"), g.broadcast(slot(g.Param("salt")))
		counter := g.addInt(g.broadcast(slot(g.Param("start"))), g.laneNumbers(func(i uint32) uint32 { return i * golden }))
		down := func(h vec, n uint8) vec { return g.apply(g.VPSRLD, h, operand.U8(n)) }
		g.along(g.span(g.length("dst")), func(i reg.Register, m mask) {
			h := g.apply(g.VPMULLD, g.xor(counter, down(counter, 16)), g.bits(0x21f0aaad))
			h = g.addInt(h, salt)
			h = g.apply(g.VPMULLD, g.xor(h, down(h, 15)), g.bits(0x735a2d97))
			whole := g.apply(g.VCVTDQ2PS, down(g.xor(h, down(h, 15)), 9))
			g.store(element(dst, i), g.addProduct(g.number(0x1p-24), whole, g.number(0x1p-23)), m)
			g.VPADDD(g.bits(uint32(g.lanes)*golden), counter, counter)
		})
	})
	// These are passes of their own: the processor overlaps short loops better than a long one.
	g.unary("negLog", g.negLog)
	g.unary("normalQuantile", g.normalQuantile)
}

// negLog is -log(x) to five digits, which is plenty for noise.
func (g *gen) negLog(x vec) vec {
	e, f := g.splitLog(x)
	p := g.polynomial(f, 0.14216054, -0.21928112, 0.25387969, -0.33274031, 0.49991741, -1)
	return g.addProduct(g.mul(p, f), e, g.number(-math.Ln2))
}

// normalQuantile inverts the normal distribution, with the single-precision coefficients of
// Mike Giles, "Approximating the erfinv function".
func (g *gen) normalQuantile(u vec) vec {
	const shift = 2 * math.Ln2 // w is -log(4u(1-u))
	w := g.negLog(g.mul(u, g.sub(g.number(1), u)))
	p := g.polynomial(g.sub(w, g.number(shift+2.5)), 2.81022636e-08, 3.43273939e-07, -3.5233877e-06,
		-4.39150654e-06, 0.00021858087, -0.00125372503, -0.00417768164, 0.246640727, 1.50140941)
	far := g.compare(w, notLess, g.number(shift+5))
	g.ifAny(far, func() { // One value in three hundred is that far out.
		tail := g.polynomial(g.sub(g.sqrt(g.sub(w, g.number(shift))), g.number(3)), -0.000200214257, 0.000100950558,
			0.00134934322, -0.00367342844, 0.00573950773, -0.0076224613, 0.00943887047, 1.00167406, 2.83297682)
		g.VMOVAPS(g.choose(far, tail, p), p)
	})
	return g.mul(g.addProduct(g.number(-math.Sqrt2), u, g.number(2*math.Sqrt2)), p)
}
