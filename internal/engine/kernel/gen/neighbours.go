package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These are the constants Lanes and Depth of package kernel.
const searchLanes, searchDepth = 16, 8

func neighbourKernels(g *gen) {
	g.kernel("squaredDistances", "dst []Distances, x, y []float32, x0, y0 *[16]float32", g.squaredDistances)
	g.kernel("countBelow", "counts *Counts, rows []Distances, bounds *Distances", g.countBelow)
	g.kernel("countKindsBelow", "counts []float32, rows []Distances, kinds []int32, bounds *Distances", g.countKindsBelow)
	g.kernel("smallest", "dst *[8]Distances, rows []Distances, bounds *Distances", g.smallest)
}

// loadLanes reads the vectors of the row that a parameter points to.
func (g *gen) loadLanes(param string) []vec {
	p, parts := g.integer(param), make([]vec, searchLanes/g.lanes)
	for i := range parts {
		parts[i] = g.load(g.part(p, i), nil)
	}
	return parts
}

// eachLanes runs body with the address of each row of a parameter.
func (g *gen) eachLanes(param string, body func(row reg.Register)) {
	row := g.base(param)
	g.repeat(g.length(param), func() {
		body(row)
		g.ADDQ(imm(4*searchLanes), row)
	})
}

func (g *gen) subInt(a, b vec) vec { return g.apply(g.VPSUBD, a, b) }

// below is 1 where the distance at m is below the bound, and 0 elsewhere.
func (g *gen) below(m operand.Mem, bound vec) vec {
	return g.apply(g.VPSRLD, g.subInt(g.load(m, nil), bound), operand.U8(31))
}

func (g *gen) squaredDistances() {
	x, y, x0, y0 := g.base("x"), g.base("y"), g.loadLanes("x0"), g.loadLanes("y0")
	g.eachLanes("dst", func(row reg.Register) {
		x1, y1 := g.broadcast(at(x)), g.broadcast(at(y))
		for i := range x0 {
			dx, dy := g.sub(x1, x0[i]), g.sub(y1, y0[i])
			g.store(g.part(row, i), g.add(g.mul(dx, dx), g.mul(dy, dy)), nil)
		}
		g.ADDQ(imm(4), x)
		g.ADDQ(imm(4), y)
	})
}

func (g *gen) countBelow() {
	bounds, counts := g.loadLanes("bounds"), g.loadLanes("counts")
	g.eachLanes("rows", func(row reg.Register) {
		for i, count := range counts {
			g.VPADDD(g.below(g.part(row, i), bounds[i]), count, count)
		}
	})
	dst := g.integer("counts")
	for i, count := range counts {
		g.store(g.part(dst, i), count, nil)
	}
}

// indexed returns the address of the row of a table that the index at p names. A row has 1<<shift bytes.
func (g *gen) indexed(table, p reg.Register, shift uint8) reg.Register {
	row := g.GP64()
	g.MOVLQSX(at(p), row)
	g.SHLQ(operand.U8(shift), row)
	g.ADDQ(table, row)
	return row
}

func (g *gen) countKindsBelow() {
	bounds, counts, kind := g.loadLanes("bounds"), g.base("counts"), g.base("kinds")
	g.eachLanes("rows", func(row reg.Register) {
		own := g.indexed(counts, kind, 6)
		for i, bound := range bounds {
			g.store(g.part(own, i), g.add(g.apply(g.VCVTDQ2PS, g.below(g.part(row, i), bound)), g.load(g.part(own, i), nil)), nil)
		}
		g.ADDQ(imm(4), kind)
	})
}

func (g *gen) smallest() {
	dst, bounds := g.integer("dst"), g.integer("bounds")
	for i := range searchLanes / g.lanes {
		bound, kept := g.load(g.part(bounds, i), nil), make([]vec, searchDepth)
		for k := range kept {
			kept[k] = g.own(g.bits(1<<32 - 1))
		}
		g.eachLanes("rows", func(row reg.Register) {
			excess := g.subInt(g.load(g.part(row, i), nil), bound)
			// From the last to the first, each takes the middle of itself, the one before and the new one.
			for k := searchDepth - 1; k > 0; k-- {
				g.VPMINUD(g.apply(g.VPMAXUD, kept[k-1], excess), kept[k], kept[k])
			}
			g.VPMINUD(excess, kept[0], kept[0])
		})
		for k, excess := range kept {
			g.store(g.part(dst, i).Offset(4*searchLanes*k), g.addInt(excess, bound), nil)
		}
	}
}
