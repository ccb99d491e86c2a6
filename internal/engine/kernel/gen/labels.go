package main

import "github.com/mmcloughlin/avo/reg"

// labelBytes is the size of a row of labels, whose lanes have 16 bits.
const labelBytes = 2 * searchLanes

func labelKernels(g *gen) {
	g.kernel("pairCodes", "dst, a, b []Labels, i, j []int32, scaleA, scaleB uint32", g.narrow(g.pairCodes))
	g.kernel("majorities", "dst, labels []Labels, lists []int32, length int, half, none uint32", g.narrow(g.majorities))
}

// narrow gives AVX-512 the code of AVX2, as a row of labels fills only a vector of that.
func (g *gen) narrow(body func()) func() {
	return func() {
		if set := g.isa; g.wide() {
			g.isa = avx2
			defer func() { g.isa = set }()
		}
		body()
	}
}

// nextLabels reads the row of a table that the index at p names, and moves p on.
func (g *gen) nextLabels(table, p reg.Register) []vec {
	row, parts := g.indexed(table, p, 5), make([]vec, labelBytes/4/g.lanes)
	for i := range parts {
		parts[i] = g.load(g.part(row, i), nil)
	}
	g.ADDQ(imm(4), p)
	return parts
}

func (g *gen) pairCodes() {
	dst, a, b, i, j := g.base("dst"), g.base("a"), g.base("b"), g.base("i"), g.base("j")
	scaleA, scaleB := g.broadcast(slot(g.Param("scaleA"))), g.broadcast(slot(g.Param("scaleB")))
	g.repeat(g.length("dst"), func() {
		first, second := g.nextLabels(a, i), g.nextLabels(b, j)
		for n := range first {
			g.store(g.part(dst, n), g.apply(g.VPADDW, g.apply(g.VPMULLW, first[n], scaleA), g.apply(g.VPMULLW, second[n], scaleB)), nil)
		}
		g.ADDQ(imm(labelBytes), dst)
	})
}

func (g *gen) majorities() {
	dst, labels, list, length := g.base("dst"), g.base("labels"), g.base("lists"), g.integer("length")
	half, none, zero := g.broadcast(slot(g.Param("half"))), g.broadcast(slot(g.Param("none"))), g.zero()
	zeros := func() (parts []vec) {
		for range labelBytes / 4 / g.lanes {
			parts = append(parts, g.zero())
		}
		return parts
	}
	same := func(a, b vec) vec { return g.apply(g.VPCMPEQW, a, b) } // -1 or 0
	g.repeat(g.length("dst"), func() {
		leader, deficit, votes, again := zeros(), zeros(), zeros(), g.word(list) // The deficit is minus the lead.
		g.repeat(g.word(length), func() {
			for i, label := range g.nextLabels(labels, list) {
				empty := same(deficit[i], zero)
				step := g.apply(g.VORPS, g.apply(g.VORPS, same(label, leader[i]), g.bits(0x10001)), empty) // -1 or 1
				g.VPADDW(step, deficit[i], deficit[i])
				g.VPBLENDVB(empty, label, leader[i], leader[i])
			}
		})
		g.repeat(g.word(length), func() {
			for i, label := range g.nextLabels(labels, again) {
				g.VPSUBW(same(label, leader[i]), votes[i], votes[i])
			}
		})
		for i := range votes {
			g.VPBLENDVB(g.apply(g.VPCMPGTW, votes[i], half), leader[i], none, leader[i])
			g.store(g.part(dst, i), leader[i], nil)
		}
		g.ADDQ(imm(labelBytes), dst)
	})
}
