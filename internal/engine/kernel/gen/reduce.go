package main

import (
	"math"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// reduction turns each row into one value.
type reduction struct {
	name     string
	identity float64
	combine  func(a, b vec) vec
	heights  []int // how many rows are taken at once, from the most down to one
	second   second
	// step takes x into the running value. Nil stands for combine(x, running).
	step func(running, x, y vec) vec
	// padded says that the zeros in a short vector's unused lanes do no harm.
	padded bool
}

// second is what a reduction's step gets as y.
type second int

const (
	nothing   second = iota
	ownRow           // the matching row of y
	sharedRow        // the only row of y
	match            // x's column number where x equals the row's value in y, else infinity
)

func reduceKernels(g *gen) {
	few, all, inf := []int{4, 1}, []int{8, 7, 6, 5, 4, 3, 2, 1}, math.Inf(1)
	for _, r := range []reduction{
		{name: "sumRows", combine: g.add, heights: few, padded: true},
		{name: "maxRows", identity: -inf, combine: g.max, heights: few},
		{name: "peakRows", identity: -inf, combine: g.larger, heights: few},
		{name: "dotRows", combine: g.add, heights: few, second: ownRow, step: g.addProduct, padded: true},
		{name: "matVec", combine: g.add, heights: all, second: sharedRow, step: g.addProduct, padded: true},
		{name: "sumExpRows", combine: g.add, heights: few,
			step: func(sum, x, _ vec) vec { return g.add(sum, g.exp(x)) }},
		{name: "findRows", identity: inf, combine: g.atMost, heights: few, second: match,
			step: func(first, _, y vec) vec { return g.atMost(first, y) }},
	} {
		g.kernel(r.name, "j *rowJob, dst, x, y []float32", func() { g.reduceRows(r) })
	}
	g.kernel("count", "tallies []int32, x []float32, bar float32", g.count)
	g.reduceColumns("sumColumns", []string{"x"}, func(running vec, v []vec) vec { return g.add(v[0], running) })
	g.reduceColumns("maxColumns", []string{"x"}, func(running vec, v []vec) vec { return g.max(v[0], running) })
	g.reduceColumns("dotColumns", []string{"x", "y"}, func(running vec, v []vec) vec { return g.addProduct(running, v[0], v[1]) })
}

func (g *gen) reduceRows(r reduction) {
	if r.step == nil {
		r.step = func(running, x, _ vec) vec { return r.combine(x, running) }
	}
	job, dst := g.fields("j", "rowJob"), g.base("dst")
	row, spacing := g.span(job("cols")), g.spacing(g.stride(job("cols")))
	count := g.counter()
	g.MOVQ(g.word(job("count")), count)
	g.repeat(count, func() {
		x, y, left := g.base("x"), g.base("y"), g.word(job("rows"))
		for _, height := range r.heights {
			g.chunks(left, height, func() {
				running := g.scanRows(r, row, g.rowsFrom(spacing, x, height), y, height)
				for i := 0; i < height; i += 4 {
					group := running[i:min(i+4, height)]
					values := g.fold(r, group)
					if r.second == match { // a row without a match gives 0
						values = g.keep(g.compare(values, less, g.number(r.identity)), values)
					}
					g.storeFew(at(dst).Offset(4*i), values, len(group))
				}
				g.ADDQ(imm(4*height), dst)
				g.skip(x, spacing.step, height)
				switch r.second {
				case ownRow:
					g.skip(y, spacing.step, height)
				case match:
					g.ADDQ(imm(4*height), y)
				}
			})
		}
		g.ADDQ(g.stride(job("xStep")), slot(g.Param("x").Base()))
		g.ADDQ(g.stride(job("yStep")), slot(g.Param("y").Base()))
	})
}

// scanRows reduces each of some rows to one vector.
func (g *gen) scanRows(r reduction, row span, xs rows, y reg.Register, height int) []vec {
	running := make([]vec, height)
	for n := range running {
		if r.identity == 0 {
			running[n] = g.zero()
		} else {
			running[n] = g.own(g.number(r.identity))
		}
	}
	var ys rows
	var column vec
	switch r.second {
	case ownRow:
		ys = g.rowsFrom(xs, y, height)
	case match:
		column = g.laneNumbers(func(i uint32) uint32 { return math.Float32bits(float32(i)) })
	}
	g.along(row, func(i reg.Register, m mask) {
		var other vec
		if r.second == sharedRow {
			other = g.load(element(y, i), m)
		}
		for n, old := range running {
			x := g.load(xs.row(n), m)
			switch r.second {
			case ownRow:
				other = g.load(ys.row(n), m)
			case match:
				found := g.compare(x, equal, g.broadcast(at(y).Offset(4*n)))
				other = g.choose(found, column, g.number(r.identity))
			}
			next := r.step(old, x, other)
			if m != nil && !r.padded {
				next = g.choose(m, next, old)
			}
			if next != old {
				g.VMOVAPS(next, old)
			}
		}
		if m == nil {
			g.shift(xs, imm(4*g.lanes))
			g.shift(ys, imm(4*g.lanes))
			if column != nil {
				g.VADDPS(g.number(float64(g.lanes)), column, column)
			}
		}
	})
	return running
}

// fold reduces up to four vectors, each to one of the result's first lanes. The order in which
// a vector's lanes meet does not depend on its neighbours or its place among them.
func (g *gen) fold(r reduction, v []vec) vec {
	pair := func(a, b vec) vec { return r.combine(g.apply(g.VUNPCKLPS, a, b), g.apply(g.VUNPCKHPS, a, b)) }
	last := len(v) - 1
	low := pair(v[0], v[min(1, last)])
	high := low
	if last > 1 {
		high = pair(v[2], v[last])
	}
	all := r.combine(g.apply(g.VUNPCKLPD, low, high), g.apply(g.VUNPCKHPD, low, high))
	if g.arm() {
		return all
	}
	if g.wide() {
		all = r.combine(all, g.apply(g.VSHUFF32X4, all, all, operand.U8(0x4e)))
		return r.combine(all, g.apply(g.VSHUFF32X4, all, all, operand.U8(0xb1)))
	}
	swapped := g.vector()
	g.VPERM2F128(operand.U8(1), all, all, swapped)
	return r.combine(all, swapped)
}

// storeFew stores the first one to four lanes.
func (g *gen) storeFew(to operand.Mem, v vec, n int) {
	switch n {
	case 1:
		g.VMOVSS(v.AsX(), to)
	case 2, 3:
		g.VMOVSD(v.AsX(), to)
		if n == 3 {
			g.VEXTRACTPS(operand.U8(2), v.AsX(), to.Offset(8))
		}
	default:
		g.VMOVUPS(v.AsX(), to)
	}
}

// reduceColumns emits a kernel that takes the rows of some matrices, in order, into dst.
func (g *gen) reduceColumns(name string, inputs []string, take func(running vec, values []vec) vec) {
	g.kernel(name, "dst, "+strings.Join(inputs, ", ")+" []float32, rows int", func() {
		dst, left := g.base("dst"), g.length("dst")
		step, starts := g.stride(left), []reg.Register{}
		for _, input := range inputs {
			starts = append(starts, g.base(input))
		}
		strip := func(vectors int, m mask) {
			running, row := make([]vec, vectors), rows{}
			for v := range running {
				running[v] = g.load(g.part(dst, v), m)
			}
			for _, start := range starts {
				row.bases = append(row.bases, g.word(start))
			}
			g.repeat(g.integer("rows"), func() {
				for v, old := range running {
					var values []vec
					for _, p := range row.bases {
						values = append(values, g.load(g.part(p, v), m))
					}
					if next := take(old, values); next != old {
						g.VMOVAPS(next, old)
					}
				}
				g.shift(row, step)
			})
			for v := range running {
				g.store(g.part(dst, v), running[v], m)
			}
			g.shift(rows{bases: append([]reg.Register{dst}, starts...)}, imm(4*g.lanes*vectors))
		}
		for _, vectors := range []int{4, 2, 1} {
			g.chunks(left, vectors*g.lanes, func() { strip(vectors, nil) })
		}
		g.TESTQ(left, left)
		g.unlessZero(func() { strip(1, g.firstLanes(left)) })
	})
}

// count leaves a vector of tallies for each comparison, sixteen numbers apart.
func (g *gen) count() {
	x, bar, tallies := g.base("x"), g.broadcast(slot(g.Param("bar"))), []vec{g.zero(), g.zero(), g.zero()}
	g.along(g.span(g.length("x")), func(i reg.Register, m mask) {
		v := g.load(element(x, i), m)
		if m != nil {
			v = g.choose(m, v, g.number(math.NaN()))
		}
		for n, holds := range []mask{g.compare(bar, less, v), g.compare(v, equal, bar), g.compare(v, less, bar)} {
			g.VPADDD(g.keep(holds, g.bits(1)), tallies[n], tallies[n])
		}
	})
	for n, tally := range tallies {
		g.store(at(g.base("tallies")).Offset(4*16*n), tally, nil)
	}
}
