package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file hides the differences between AVX-512, AVX2 and NEON. Operations return a new virtual
// register, so that kernels read as formulas.

type vec = reg.VecVirtual

// mask picks lanes: a K register with AVX-512, and otherwise a vector, but for NEON's firstLanes, which
// is a count. Nil means all lanes.
type mask reg.Register

// Predicates of VCMPPS. Only notEqual, notLess and unordered hold for NaN.
const (
	equal     = 0x00
	unordered = 0x03
	notEqual  = 0x04
	less      = 0x11
	notLess   = 0x15
)

func (g *gen) wide() bool { return g.lanes == 16 }
func (g *gen) arm() bool  { return g.suffix == neon.suffix }

func (g *gen) vector() vec {
	if g.wide() {
		return g.ZMM()
	}
	if g.arm() {
		return g.XMM()
	}
	return g.YMM()
}

func (g *gen) zero() vec {
	v := g.vector()
	g.VXORPS(v, v, v)
	return v
}

func (g *gen) broadcast(m operand.Mem) vec {
	v := g.vector()
	g.VBROADCASTSS(m, v)
	return v
}

// stored finds words in the file's constants, and adds them if they are new.
func (g *gen) stored(words ...uint32) operand.Mem {
	for i := 0; i+len(words) <= len(g.words); i++ {
		if slices.Equal(g.words[i:i+len(words)], words) {
			return g.table.Offset(4 * i)
		}
	}
	g.words = append(g.words, words...)
	return g.table.Offset(4 * (len(g.words) - len(words)))
}

// bits is a constant, not to be overwritten. As many as fit are loaded once, since loading them
// in the loop takes longer than the arithmetic.
func (g *gen) bits(b uint32) vec {
	if v, ok := g.held[b]; ok {
		return v
	}
	var v vec
	if g.arm() { // Its broadcast takes no offset.
		v = g.load(g.stored(b, b, b, b), nil)
	} else {
		v = g.broadcast(g.stored(b))
	}
	if g.spare > 0 {
		g.spare--
		g.held[b] = v
		g.hoist()
	} else if g.lanes == avx2.lanes {
		g.passing[v] = b
	}
	return v
}

// own is v, or a copy that may be overwritten if v is a constant.
func (g *gen) own(v vec) vec {
	for _, constant := range g.held {
		if v == constant {
			return g.apply(g.VMOVAPS, v)
		}
	}
	return v
}

func (g *gen) number(f float64) vec { return g.bits(math.Float32bits(float32(f))) }

// laneNumbers holds f(i) in lane i.
func (g *gen) laneNumbers(f func(i uint32) uint32) vec {
	words := make([]uint32, g.lanes)
	for i := range words {
		words[i] = f(uint32(i))
	}
	return g.load(g.stored(words...), nil)
}

// firstLanes picks the first n lanes.
func (g *gen) firstLanes(n reg.GPVirtual) mask {
	if g.wide() {
		ones, k := g.word(imm(-1)), g.K()
		g.BZHIQ(n, ones, ones)
		g.KMOVW(ones.As32(), k)
		return k
	}
	if g.arm() {
		return g.word(n)
	}
	back := g.word(n)
	g.NEGQ(back)
	m := g.load(element(g.address(g.table.Offset(maskWindow)), back), nil)
	g.counts[m] = g.AllocLocal(8)
	g.MOVQ(n, g.counts[m])
	return m
}

// load reads the lanes of m, and leaves zeros in the others, whose memory it does not touch.
func (g *gen) load(from operand.Mem, m mask) vec {
	v := g.vector()
	g.loadInto(v, from, m)
	return v
}

func (g *gen) loadInto(v vec, from operand.Mem, m mask) {
	switch {
	case m == nil:
		g.VMOVUPS(from, v)
	case g.wide():
		g.VMOVUPS_Z(from, m, v)
	case g.arm():
		g.pseudo(loadFirst, from, m, v)
	default:
		g.VMASKMOVPS(from, m, v)
	}
}

func (g *gen) store(to operand.Mem, v vec, m mask) {
	switch {
	case m == nil:
		g.VMOVUPS(v, to)
	case g.wide():
		g.VMOVUPS(v, m, to)
	case g.arm():
		g.pseudo(storeFirst, v, m, to)
	default:
		g.storePieces(to, v, g.counts[m])
	}
}

// storePieces stores as many lanes as the count says, in pieces of eight, four, two and one. Its branches go the same
// way for every row, whereas the masked store of AVX2 takes a dozen cycles on AMD's processors.
func (g *gen) storePieces(to operand.Mem, v vec, count operand.Mem) {
	has := func(lanes uint8) { g.TESTB(operand.U8(lanes), count) }
	rest := func(to operand.Mem, v vec) {
		has(2)
		g.branch(func() {
			has(1)
			g.unlessZero(func() { g.VMOVSS(v.AsX(), to) })
		}, func() {
			g.VMOVSD(v.AsX(), to)
			has(1)
			g.unlessZero(func() { g.VEXTRACTPS(operand.U8(2), v.AsX(), to.Offset(8)) })
		})
	}
	has(8)
	g.branch(func() {
		has(4)
		g.branch(func() { rest(to, v) }, func() {
			high := g.vector()
			g.VMOVUPS(v.AsX(), to)
			g.VEXTRACTF128(operand.U8(1), v, high.AsX())
			rest(to.Offset(16), high)
		})
	}, func() { g.VMOVUPS(v, to) })
}

func (g *gen) compare(a vec, predicate uint8, b vec) mask {
	var m mask = g.vector()
	if g.wide() {
		m = g.K()
	}
	g.VCMPPS(operand.U8(predicate), b, a, m)
	return m
}

// asVector has all bits set in the lanes of m, and none in the others.
func (g *gen) asVector(m mask) reg.Register {
	if m.Kind() != reg.KindGP {
		return m
	}
	v := g.vector()
	g.pseudo(maskFirst, m, v)
	return v
}

// choose is a in the lanes of m and b in the others.
func (g *gen) choose(m mask, a, b vec) vec {
	v := g.vector()
	if g.wide() {
		g.VBLENDMPS(a, b, m, v)
		g.overwrites(v)
	} else {
		g.VBLENDVPS(g.asVector(m), a, b, v)
	}
	return v
}

// keep is a in the lanes of m and zero in the others.
func (g *gen) keep(m mask, a vec) vec {
	v := g.vector()
	if g.wide() {
		g.VMOVAPS_Z(a, m, v)
	} else {
		g.VANDPS(g.asVector(m), a, v)
	}
	return v
}

// apply runs an instruction on operands in Intel's order, which is that of the formula.
func (g *gen) apply(instruction func(...operand.Op), operands ...operand.Op) vec {
	v := g.vector()
	slices.Reverse(operands)
	instruction(append(operands, v)...)
	return v
}

func (g *gen) add(a, b vec) vec    { return g.apply(g.VADDPS, a, b) }
func (g *gen) sub(a, b vec) vec    { return g.apply(g.VSUBPS, a, b) }
func (g *gen) mul(a, b vec) vec    { return g.apply(g.VMULPS, a, b) }
func (g *gen) div(a, b vec) vec    { return g.apply(g.VDIVPS, a, b) }
func (g *gen) sqrt(a vec) vec      { return g.apply(g.VSQRTPS, a) }
func (g *gen) and(a, b vec) vec    { return g.apply(g.VANDPS, a, b) }
func (g *gen) xor(a, b vec) vec    { return g.apply(g.VXORPS, a, b) }
func (g *gen) addInt(a, b vec) vec { return g.apply(g.VPADDD, a, b) }
func (g *gen) abs(a vec) vec       { return g.and(a, g.bits(1<<31-1)) }
func (g *gen) neg(a vec) vec       { return g.xor(a, g.bits(1<<31)) }

// larger and smaller give b when either is NaN.
func (g *gen) larger(a, b vec) vec {
	if g.arm() {
		return g.choose(g.compare(b, less, a), a, b)
	}
	return g.apply(g.VMAXPS, a, b)
}

func (g *gen) smaller(a, b vec) vec {
	if g.arm() {
		return g.choose(g.compare(a, less, b), a, b)
	}
	return g.apply(g.VMINPS, a, b)
}

// atLeast and atMost clamp x to a limit that is not NaN. They pass on a NaN in x.
func (g *gen) atLeast(limit, x vec) vec { return g.apply(g.VMAXPS, limit, x) }
func (g *gen) atMost(limit, x vec) vec  { return g.apply(g.VMINPS, limit, x) }

// max and min give NaN when either is NaN.
func (g *gen) max(a, b vec) vec { return g.extreme(g.VMAXPS, a, b) }
func (g *gen) min(a, b vec) vec { return g.extreme(g.VMINPS, a, b) }

func (g *gen) extreme(instruction func(...operand.Op), a, b vec) vec {
	if g.arm() {
		return g.apply(instruction, a, b)
	}
	return g.choose(g.compare(a, unordered, a), a, g.apply(instruction, a, b))
}

// addProduct adds a*b to sum with one rounding, in place unless sum is a constant.
func (g *gen) addProduct(sum, a, b vec) vec {
	sum = g.own(sum)
	g.VFMADD231PS(a, b, sum)
	return sum
}

// mulAdd is p*x + c with one rounding. It may overwrite p.
func (g *gen) mulAdd(p, x, c vec) vec {
	if g.arm() { // Its only form overwrites the addend.
		return g.addProduct(g.apply(g.VMOVAPS, c), p, x)
	}
	g.VFMADD213PS(c, x, p)
	return p
}

// polynomial takes its coefficients from the highest power down.
func (g *gen) polynomial(x vec, coefficients ...float64) vec {
	p := g.own(g.number(coefficients[0]))
	for _, c := range coefficients[1:] {
		p = g.mulAdd(p, x, g.number(c))
	}
	return p
}

// flush is the kernel package's flush: zero for what is nearly denormal.
func (g *gen) flush(a vec) vec {
	return g.keep(g.compare(g.abs(a), notLess, g.number(1e-30)), a)
}
