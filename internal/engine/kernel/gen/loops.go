package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// repeat runs body count times, which must be at least once, and uses up count.
func (g *gen) repeat(count operand.Op, body func()) {
	top := g.label("repeat")
	g.place(top)
	body()
	g.DECQ(count)
	g.JNE(top)
}

// chunks runs body and takes size from left, for as long as left holds that much.
func (g *gen) chunks(left reg.Register, size int, body func()) {
	top, done := g.label("chunk"), g.label("done")
	g.CMPQ(left, imm(size))
	g.JLT(done)
	g.place(top)
	body()
	g.SUBQ(imm(size), left)
	g.CMPQ(left, imm(size))
	g.JGE(top)
	g.place(done)
}

// branch runs zero if the last comparison found equality, and other if not.
func (g *gen) branch(zero, other func()) {
	second, done := g.label("other"), g.label("done")
	g.JNE(second)
	zero()
	g.JMP(done)
	g.place(second)
	other()
	g.place(done)
}

// unlessZero runs body unless the last comparison found equality.
func (g *gen) unlessZero(body func()) {
	done := g.label("skip")
	g.JEQ(done)
	body()
	g.place(done)
}

// ifAny runs body unless m picks no lane.
func (g *gen) ifAny(m mask, body func()) {
	if g.wide() {
		g.KORTESTW(m, m)
	} else {
		g.VTESTPS(m, m)
	}
	g.unlessZero(body)
}

// span is a run of floats: some whole vectors, then a last one of at least one lane.
type span struct {
	whole reg.Register // floats before the last vector
	tail  mask
}

// span divides n floats, which must be at least one.
func (g *gen) span(n operand.Op) span {
	rest := g.word(n)
	whole := g.address(at(rest).Offset(-1))
	g.ANDQ(imm(-g.lanes), whole)
	g.SUBQ(whole, rest)
	return span{whole, g.firstLanes(rest)}
}

// along runs body on each vector of s, with the index of its first float. The mask is nil for
// whole vectors. Both cases come from one body, so an element's place cannot change its bits.
func (g *gen) along(s span, body func(i reg.Register, m mask)) {
	i, top := g.GP64(), g.label("vector")
	g.XORQ(i, i)
	g.TESTQ(s.whole, s.whole)
	g.unlessZero(func() {
		g.place(top)
		body(i, nil)
		g.ADDQ(imm(g.lanes), i)
		g.CMPQ(i, s.whole)
		g.JLT(top)
	})
	body(i, s.tail)
}

// rows addresses evenly spaced rows with one register for every four.
type rows struct {
	bases       []reg.Register
	step, step3 reg.Register // in bytes
	step2       reg.Register // only for arm64, which cannot double an index
}

// spacing prepares to address rows that are step bytes apart.
func (g *gen) spacing(step reg.Register) rows {
	r := rows{step: step, step3: g.address(operand.Mem{Base: step, Index: step, Scale: 2})}
	if g.arm() {
		r.step2 = g.address(operand.Mem{Base: step, Index: step, Scale: 1})
	}
	return r
}

// rowsFrom addresses n rows from first, which it leaves alone.
func (g *gen) rowsFrom(r rows, first reg.Register, n int) rows {
	r.bases = []reg.Register{g.word(first)}
	for i := 1; 4*i < n; i++ {
		r.bases = append(r.bases, g.address(element(r.bases[i-1], r.step)))
	}
	return r
}

func (r rows) row(i int) operand.Mem {
	base := r.bases[i/4]
	if i%4 == 2 && r.step2 != nil {
		return at(base).Idx(r.step2, 1)
	}
	return [4]operand.Mem{
		at(base),
		{Base: base, Index: r.step, Scale: 1},
		{Base: base, Index: r.step, Scale: 2},
		{Base: base, Index: r.step3, Scale: 1},
	}[i%4]
}

// shift moves all rows along by some bytes.
func (g *gen) shift(r rows, bytes operand.Op) {
	for _, base := range r.bases {
		g.ADDQ(bytes, base)
	}
}

// skip moves p on by n steps.
func (g *gen) skip(p, step reg.Register, n int) {
	bytes := g.GP64()
	g.IMUL3Q(imm(n), step, bytes)
	g.ADDQ(bytes, p)
}
