package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These are the constants of the same names in package kernel.
const panelLines, leastLength = 16, 1e-30

// panelRow is the bytes from one value of k to the next.
const panelRow = 4 * panelLines

func pairedKernels(g *gen) {
	if g.arm() { // The paired product is used only on AMD's processors.
		return
	}
	g.kernel("scalePanel", "panel []float32, groups int", func() {
		for line := 0; line < panelLines; line += g.lanes {
			g.scaleLines(line)
		}
	})
	g.kernel("pairedTiles", "j *pairedJob, c, a, b, bias []float32", g.pairedTiles)
}

// pairGroup is the kernel package's pairGroup: some pairs of values of k, and then a single one.
func (g *gen) pairGroup() int {
	if g.wide() {
		return 3
	}
	return 5
}

// scaleLines does for one vector of lines what scalePanelGo does.
func (g *gen) scaleLines(first int) {
	group := g.pairGroup()
	eachGroup := func(body func(x []vec, p reg.Register)) (end reg.Register) {
		p, x := g.address(at(g.base("panel")).Offset(4*first)), make([]vec, group)
		g.repeat(g.integer("groups"), func() {
			for k := range x {
				x[k] = g.load(at(p).Offset(k*panelRow), nil)
			}
			body(x, p)
			g.ADDQ(imm(group*panelRow), p)
		})
		return p
	}
	var squares []vec
	for range group {
		squares = append(squares, g.zero())
	}
	eachGroup(func(x []vec, _ reg.Register) {
		for k, sum := range squares {
			g.addProduct(sum, x[k], x[k])
		}
	})
	for _, sum := range squares[1:] {
		g.VADDPS(sum, squares[0], squares[0])
	}
	length, pairs := g.sqrt(squares[0]), g.zero()
	scale := g.div(g.number(1), g.larger(g.number(leastLength), length))
	end := eachGroup(func(x []vec, p reg.Register) {
		for k := range x {
			x[k] = g.mul(x[k], scale)
			if g.store(at(p).Offset(k*panelRow), x[k], nil); k%2 == 1 {
				g.addProduct(pairs, x[k-1], x[k])
			}
		}
	})
	g.store(at(end), pairs, nil)
	g.store(at(end).Offset(panelRow), length, nil)
}

// pairedTile emits a tile of two vectors, and half as many rows as a vector has lanes.
type pairedTile struct {
	*gen
	job  func(field string) operand.Mem
	sums [][2]vec
	// a and b move along k. The second vector of B lies a step of bytes after the first.
	a, b, step reg.Register
	ahead      reg.Register // runs over the panels of B that come next
}

func (g *gen) pairedTiles() {
	t := &pairedTile{gen: g, job: g.fields("j", "pairedJob"), sums: make([][2]vec, g.lanes/2)}
	t.step = g.stride(t.job("second"))
	t.ahead = g.address(element(g.base("b"), g.word(t.job("next"))))
	c, cRow, left, panel := g.base("c"), g.stride(t.job("cRow")), g.word(t.job("rows")), g.base("a")
	height, line := len(t.sums), g.word(imm(0))
	top, short, done := g.label("tile"), g.label("short"), g.label("done")
	g.place(top)
	// The tile's part of C is needed only at the end, and has time to arrive.
	ahead := g.word(c)
	for range height {
		g.PREFETCHT0(at(ahead))
		g.PREFETCHT0(at(ahead).Offset(4 * g.lanes))
		g.ADDQ(cRow, ahead)
	}
	t.a, t.b = g.address(element(panel, line)), g.base("b")
	t.multiply()
	t.unscale()
	g.CMPQ(left, imm(height))
	g.JLE(short)
	t.finish(t.sums, c, cRow)
	g.SUBQ(imm(height), left)
	g.ADDQ(imm(height), line)
	g.ANDQ(imm(panelLines-1), line)
	g.JNE(top)
	g.ADDQ(g.stride(t.job("panel")), panel)
	g.JMP(top)

	g.place(short) // The last tile may have fewer rows.
	for row := range height {
		t.finish(t.sums[row:row+1], c, cRow)
		g.DECQ(left)
		g.JEQ(done)
	}
	g.place(done)
}

func (t *pairedTile) left(row, k int) vec { return t.broadcast(at(t.a).Offset(k*panelRow + 4*row)) }

func (t *pairedTile) right(k int) [2]vec {
	first := at(t.b).Offset(k * panelRow)
	second := first.Idx(t.step, 1)
	return [2]vec{t.load(first, nil), t.load(second, nil)}
}

func (t *pairedTile) multiply() {
	for row := range t.sums {
		t.sums[row] = [2]vec{t.zero(), t.zero()}
	}
	last := t.pairGroup() - 1
	single := func(row int, b [2]vec) {
		a := t.left(row, last)
		for v, sum := range t.sums[row] {
			t.addProduct(sum, a, b[v])
		}
	}
	pair := func(row, k int, b0, b1 [2]vec) {
		a0, a1 := t.left(row, k), t.left(row, k+1)
		for v, sum := range t.sums[row] {
			t.addProduct(sum, t.add(a0, b1[v]), t.add(a1, b0[v]))
		}
	}
	t.repeat(t.word(t.job("groups")), func() {
		if t.wide() { // There are registers enough to mix the two kinds evenly.
			b0, b1, b := t.right(0), t.right(1), t.right(last)
			for row := range t.sums {
				single(row, b)
				pair(row, 0, b0, b1)
			}
		} else {
			for k := 0; k < last; k += 2 {
				b0, b1 := t.right(k), t.right(k+1)
				for row := range t.sums {
					pair(row, k, b0, b1)
				}
			}
			b := t.right(last)
			for row := range t.sums {
				single(row, b)
			}
		}
		t.PREFETCHT1(at(t.ahead))
		t.ADDQ(t.job("ahead"), t.ahead)
		t.ADDQ(imm((last+1)*panelRow), t.a)
		t.ADDQ(imm((last+1)*panelRow), t.b)
	})
}

// unscale takes away the sums over the pairs, and undoes the scaling.
func (t *pairedTile) unscale() {
	pairs, lengths := t.right(0), t.right(1)
	for row, sums := range t.sums {
		own, length := t.left(row, 0), t.left(row, 1)
		for v, sum := range sums {
			t.VSUBPS(t.add(pairs[v], own), sum, sum)
			t.VMULPS(t.mul(lengths[v], length), sum, sum)
		}
	}
}

// finish completes and stores some rows, and leaves c at the next.
func (t *pairedTile) finish(sums [][2]vec, c, cRow reg.Register) {
	each := func(masks [2]mask, p, step reg.Register, visit func(place operand.Mem, sum vec, m mask)) {
		for _, row := range sums {
			for v, sum := range row {
				visit(at(p).Offset(4*t.lanes*v), sum, masks[v])
			}
			if step != nil {
				t.ADDQ(step, p)
			}
		}
	}
	finish := func(masks [2]mask) {
		add := func(place operand.Mem, sum vec, m mask) { t.VADDPS(t.load(place, m), sum, sum) }
		t.CMPB(t.job("add"), operand.U8(0))
		t.unlessZero(func() { each(masks, t.word(c), cRow, add) })
		t.CMPQ(slot(t.Param("bias").Len()), imm(0))
		t.unlessZero(func() { each(masks, t.base("bias"), nil, add) })
		t.CMPB(t.job("relu"), operand.U8(0))
		t.unlessZero(func() {
			zero := t.zero()
			each(masks, c, nil, func(_ operand.Mem, sum vec, _ mask) { t.VMAXPS(sum, zero, sum) })
		})
		each(masks, c, cRow, t.store)
	}
	masked := func() {
		finish([2]mask{t.firstLanes(t.word(t.job("widths"))), t.firstLanes(t.word(t.job("widths").Offset(8)))})
	}
	if t.wide() {
		masked()
		return
	}
	t.CMPQ(t.job("widths").Offset(8), imm(t.lanes)) // Masked stores are slow with AVX2.
	t.branch(func() { finish([2]mask{}) }, masked)
}
