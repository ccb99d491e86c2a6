package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const tileParams = "j *tileJob, c, a, b, bias []float32"

func tileName(height, size int) string { return fmt.Sprintf("tile%dx%d", height, size) }

func tileKernels(g *gen) {
	for v, tallest := range g.heights {
		for height := 1; height <= tallest; height++ {
			g.function(tileName(height, v+1), tileParams, func() { g.tile(height, v+1) })
		}
	}
}

// tiler emits one tile kernel: a block of C that stays in registers while k runs.
type tiler struct {
	*gen
	job  func(field string) operand.Mem
	sums [][]vec // by row, then vector
	tail mask    // the lanes in use in a row's last vector
	// ahead runs over the next panel of B. Only the widest tiles of x86, which meet long runs of panels, have it.
	ahead reg.Register
}

// tile does what tileGo does, for a fixed height and number of vectors.
func (g *gen) tile(height, vectors int) {
	t := tiler{gen: g, job: g.fields("j", "tileJob"), sums: make([][]vec, height)}
	t.tail = g.span(t.job("width")).tail
	spacing, aK, bK := g.spacing(g.stride(t.job("aRow"))), g.stride(t.job("aK")), g.stride(t.job("bK"))
	count := g.counter()
	g.MOVQ(g.word(t.job("count")), count)
	g.repeat(count, func() {
		a, c := g.base("a"), g.base("c")
		if vectors == len(g.heights) && !g.arm() {
			t.ahead = g.address(element(g.base("b"), g.word(t.job("bStep"))))
		}
		g.repeat(g.word(t.job("tiles")), func() {
			t.start(c, vectors)
			left := g.rowsFrom(spacing, a, height)
			t.unmaskedIfFull(func(t tiler) { t.alongK(left, aK, bK) })
			t.finish()
			if g.arm() { // Its store of a full vector costs only one more branch.
				t.eachOfC(c, g.store)
			} else {
				t.unmaskedIfFull(func(t tiler) { t.eachOfC(c, g.store) })
			}
			g.skip(a, spacing.step, height)
		})
		for _, name := range []string{"a", "b", "c", "bias"} {
			g.ADDQ(g.stride(t.job(name+"Step")), slot(g.Param(name).Base()))
		}
	})
}

// column gives the place and mask of vector v in the row at p.
func (t tiler) column(p reg.Register, v int) (operand.Mem, mask) {
	place := at(p).Offset(4 * t.lanes * v)
	if v == len(t.sums[0])-1 {
		return place, t.tail
	}
	return place, nil
}

// eachOfC visits the tile's vectors in C, and leaves p at the next tile.
func (t tiler) eachOfC(p reg.Register, visit func(operand.Mem, vec, mask)) {
	step := t.stride(t.job("cRow"))
	for _, row := range t.sums {
		for v, sum := range row {
			place, m := t.column(p, v)
			visit(place, sum, m)
		}
		t.ADDQ(step, p)
	}
}

func (t tiler) start(c reg.Register, vectors int) {
	for i := range t.sums {
		for range vectors {
			t.sums[i] = append(t.sums[i], t.zero())
		}
	}
	t.CMPB(t.job("resume"), operand.U8(0))
	t.unlessZero(func() {
		t.eachOfC(t.word(c), func(place operand.Mem, sum vec, m mask) { t.loadInto(sum, place, m) })
	})
}

// unmaskedIfFull emits body twice, to leave out the mask where the tile is full, if masks cost time.
func (t tiler) unmaskedIfFull(body func(tiler)) {
	if t.wide() {
		body(t)
		return
	}
	full := t
	full.tail = nil
	t.TESTQ(imm(t.lanes-1), t.job("width"))
	t.branch(func() { body(full) }, func() { body(t) })
}

func (t tiler) alongK(a rows, aK, bK reg.Register) {
	b := t.base("b")
	t.repeat(t.word(t.job("k")), func() {
		var right []vec
		for v := range t.sums[0] {
			right = append(right, t.load(t.column(b, v)))
		}
		for i, row := range t.sums {
			if t.arm() || t.wide() && len(row) == 1 {
				for v, sum := range row {
					t.VFMADD231PS_BCST(a.row(i), right[v], sum)
				}
				continue
			}
			left := t.broadcast(a.row(i))
			for v, sum := range row {
				t.addProduct(sum, left, right[v])
			}
		}
		if t.ahead != nil {
			t.PREFETCHT1(at(t.ahead))
			t.ADDQ(t.job("ahead"), t.ahead)
		}
		t.shift(a, aK)
		t.ADDQ(bK, b)
	})
}

func (t tiler) finish() {
	t.CMPQ(slot(t.Param("bias").Len()), imm(0))
	t.unlessZero(func() {
		p := t.base("bias")
		for v := range t.sums[0] {
			bias := t.load(t.column(p, v))
			for _, row := range t.sums {
				t.VADDPS(bias, row[v], row[v])
			}
		}
	})
	t.CMPB(t.job("relu"), operand.U8(0))
	t.unlessZero(func() {
		zero := t.zero()
		for _, row := range t.sums {
			for _, sum := range row {
				t.VMAXPS(sum, zero, sum)
			}
		}
	})
}
