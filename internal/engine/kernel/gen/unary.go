package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The coefficients of exp are those of Arm's Optimized Routines; those of log and asinh are from
// Stephen Moshier's Cephes, and those of tanh and erf from Eigen.

const (
	expFloor = -86 // as in package kernel
	// ln 2 in two parts, so that a small integer times the first is exact.
	ln2High = 0.693359375
	ln2Low  = math.Ln2 - ln2High
)

func unaryKernels(g *gen) {
	for _, k := range []struct {
		name string
		f    func(vec) vec
	}{
		{"neg", g.neg}, {"abs", g.abs}, {"relu", g.relu}, {"sqrt", g.sqrt}, {"exp", g.exp},
		{"log", g.log}, {"sigmoid", g.sigmoid}, {"tanh", g.tanh}, {"asinh", g.asinh},
		{"softplus", g.softplus}, {"erf", g.erf},
	} {
		g.unary(k.name, k.f)
	}
}

func (g *gen) unary(name string, f func(vec) vec) {
	g.kernel(name, "dst, x []float32", func() {
		dst, x := g.base("dst"), g.base("x")
		left := g.length("dst")
		if g.lanes == avx2.lanes && name != "asinh" && name != "softplus" { // Those need too many registers.
			g.DECQ(left) // The span needs an element.
			g.chunks(left, 2*g.lanes, func() {
				g.interleaved(2, func(i int) { g.store(g.part(dst, i), f(g.load(g.part(x, i), nil)), nil) })
				g.ADDQ(imm(8*g.lanes), dst)
				g.ADDQ(imm(8*g.lanes), x)
			})
			g.INCQ(left)
		}
		g.along(g.span(left), func(i reg.Register, m mask) {
			g.store(element(dst, i), f(g.load(element(x, i), m)), m)
		})
	})
}

func (g *gen) relu(x vec) vec { return g.atLeast(g.zero(), x) }

// halfPower returns the whole n for which n ln 2 is nearest to sign*x, and 2^(n-1).
func (g *gen) halfPower(x vec, sign float64) (n, power vec) {
	// Adding this rounds to an integer and leaves the biased exponent in the low bits.
	const shifter = 3<<22 + 126
	shifted := g.addProduct(g.number(shifter), x, g.number(sign*math.Log2E))
	return g.sub(shifted, g.number(shifter)), g.apply(g.VPSLLD, shifted, operand.U8(23))
}

// twiceExp is 2e^(sign*r), for an r within half of ln 2 from zero.
func (g *gen) twiceExp(r vec, sign float64) vec {
	return g.polynomial(r, sign*0x1.0e4020p-6, 0x1.573e2ep-4, sign*0x1.555e66p-2, 0x1.fffdb6p-1, sign*0x1.ffffecp0, 2)
}

// exp is 2^(n-1) * 2e^r with x = n ln 2 + r. Halving the power keeps it finite at n = 128.
func (g *gen) exp(x vec) vec {
	floor := g.number(expFloor)
	inRange := g.compare(x, notLess, floor)
	x = g.atMost(g.number(89), g.atLeast(floor, x))
	n, scale := g.halfPower(x, 1)
	r := g.addProduct(g.addProduct(x, n, g.number(-ln2High)), n, g.number(-ln2Low))
	return g.keep(inRange, g.mul(g.twiceExp(r, 1), scale))
}

// splitLog writes a positive, normal, finite x as 2^e * (1+f), with 1+f between the roots of a half and of two.
func (g *gen) splitLog(x vec) (e, f vec) {
	const rootHalf = 0x3f3504f3
	shifted := g.apply(g.VPSUBD, x, g.bits(rootHalf))
	e = g.apply(g.VCVTDQ2PS, g.apply(g.VPSRAD, shifted, operand.U8(23)))
	return e, g.sub(g.addInt(g.and(shifted, g.bits(1<<23-1)), g.bits(rootHalf)), g.number(1))
}

// logScaled is log(x * 2^power) for a positive, normal, finite x. Power may be nil.
func (g *gen) logScaled(x, power vec) vec {
	e, f := g.splitLog(x)
	if power != nil {
		e = g.add(e, power)
	}
	// Two short chains, for the even and the odd powers, finish sooner than one long one.
	f2 := g.mul(f, f)
	odd := g.polynomial(f2, 7.0376836292e-2, 1.1676998740e-1, 1.4249322787e-1, 2.0000714765e-1, 3.3333331174e-1)
	even := g.polynomial(f2, -1.1514610310e-1, -1.2420140846e-1, -1.6668057665e-1, -2.4999993993e-1, -0.5)
	p := g.addProduct(even, odd, f)
	return g.addProduct(g.addProduct(f, p, f2), e, g.number(math.Ln2))
}

func (g *gen) log(x vec) vec {
	denormal := g.compare(x, less, g.number(0x1p-126))
	y := g.logScaled(g.choose(denormal, g.mul(x, g.number(0x1p23)), x), g.keep(denormal, g.number(-23)))
	y = g.choose(g.compare(x, less, g.number(math.Inf(1))), y, x)
	y = g.choose(g.compare(x, equal, g.zero()), g.number(math.Inf(-1)), y)
	return g.choose(g.compare(x, less, g.zero()), g.bits(0x7fc00000), y)
}

// sigmoid has an exp of its own, which spares the multipliers: it needs no floor, and takes ln 2 in one part.
func (g *gen) sigmoid(x vec) vec {
	const saturated = 20
	one := g.number(1)
	inRange := g.compare(x, notLess, g.number(expFloor))
	x = g.atMost(g.number(saturated), x)
	n, scale := g.halfPower(x, -1)
	sum := g.twiceExp(g.addProduct(x, n, g.number(math.Ln2)), -1)
	return g.keep(inRange, g.div(one, g.mulAdd(sum, scale, one)))
}

// odd completes an odd function from its value far from zero, and a series for |x| below limit.
func (g *gen) odd(x, a, far vec, limit float64, series ...float64) vec {
	z := g.mul(a, a)
	near := g.addProduct(g.apply(g.VMOVAPS, a), g.polynomial(z, series...), g.mul(z, a))
	return g.xor(g.choose(g.compare(a, less, g.number(limit)), near, far), g.xor(x, a))
}

// tanh is a ratio of polynomials, which has reached 1 at the limit. It takes half the time of a form with exp.
func (g *gen) tanh(x vec) vec {
	const limit = 8.875
	x = g.atMost(g.number(limit), g.atLeast(g.number(-limit), x))
	z := g.mul(x, x)
	const unit = 4.89352518554385e-03 // dividing by it keeps the smallest values from underflow
	above := g.polynomial(z, -2.76076847742355e-16/unit, 2.00018790482477e-13/unit, -8.60467152213735e-11/unit, 5.12229709037114e-08/unit,
		1.48572235717979e-05/unit, 6.37261928875436e-04/unit, 4.89352455891786e-03/unit)
	y := g.div(g.mul(x, above), g.polynomial(z, 1.19825839466702e-06/unit, 1.18534705686654e-04/unit, 2.26843463243900e-03/unit, 1))
	return g.atMost(g.number(1), g.atLeast(g.number(-1), y))
}

// asinh is log(a + sqrt(a*a + 1)), arranged so that neither the square nor the sum overflows.
func (g *gen) asinh(x vec) vec {
	a := g.abs(x)
	capped, quarter := g.smaller(a, g.number(0x1p40)), g.number(0.25)
	root := g.larger(g.sqrt(g.addProduct(g.number(1), capped, capped)), a)
	far := g.logScaled(g.addProduct(g.mul(a, quarter), root, quarter), g.number(2))
	far = g.choose(g.compare(a, less, g.number(math.Inf(1))), far, a)
	return g.odd(x, a, far, 0.5, 2.0122003309e-2, -4.2699340972e-2, 7.4847586088e-2, -1.6666288134e-1)
}

// softplus is max(x, 0) + log(1 + t), with what 1 + t rounds away added back.
func (g *gen) softplus(x vec) vec {
	t, one := g.exp(g.neg(g.abs(x))), g.number(1)
	u := g.add(one, t)
	lost := g.div(g.sub(t, g.sub(u, one)), u)
	return g.add(g.relu(x), g.add(g.logScaled(u, nil), lost))
}

// erf is a ratio of polynomials, which has reached 1 at the limit.
func (g *gen) erf(x vec) vec {
	const limit = 4
	x = g.atMost(g.number(limit), g.atLeast(g.number(-limit), x))
	z := g.mul(x, x)
	const unit = -1.42647390514189e-02
	above := g.polynomial(z, -2.72614225801306e-10/unit, 2.77068142495902e-08/unit, -2.10102402082508e-06/unit, -5.69250639462346e-05/unit,
		-7.34990630326855e-04/unit, -2.95459980854025e-03/unit, -1.60960333262415e-02/unit)
	below := g.polynomial(z, -1.45660718464996e-05/unit, -2.13374055278905e-04/unit, -1.68282697438203e-03/unit, -7.37332916720468e-03/unit, 1)
	return g.atMost(g.number(1), g.atLeast(g.number(-1), g.div(g.mul(x, above), below)))
}
