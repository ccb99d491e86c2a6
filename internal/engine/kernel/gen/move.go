package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func moveKernels(g *gen) {
	g.kernel("gather", "dst, table []float32, cols int, rows []int32", g.gather)
	g.kernel("scatter", "table, x []float32, cols int, rows []int32", g.scatter)
	// It needs at least four rows and four columns.
	g.kernel("transpose", "dst []float32, dstStride int, src []float32, srcStride, rows, cols int", func() {
		done := g.label("done")
		for height := g.lanes; height >= 4; height /= 2 {
			shorter := g.label("shorter")
			g.CMPQ(slot(g.Param("rows")), imm(height))
			g.JLT(shorter)
			g.transpose(height)
			g.JMP(done)
			g.place(shorter)
			g.NOP()
		}
		g.place(done)
	})
}

func (g *gen) gather() {
	dst, table, index := g.base("dst"), g.base("table"), g.base("rows")
	row, step := g.span(slot(g.Param("cols"))), g.stride(slot(g.Param("cols")))
	g.repeat(g.length("rows"), func() {
		src := g.GP64()
		g.MOVLQSX(at(index), src)
		g.SHRQ(operand.U8(63), g.word(src)) // zero unless the row is negative
		g.branch(func() {
			g.IMULQ(step, src)
			g.ADDQ(table, src)
			g.along(row, func(i reg.Register, m mask) { g.store(element(dst, i), g.load(element(src, i), m), m) })
		}, func() {
			g.along(row, func(i reg.Register, m mask) { g.store(element(dst, i), g.zero(), m) })
		})
		g.ADDQ(step, dst)
		g.ADDQ(imm(4), index)
	})
}

func (g *gen) scatter() {
	table, x, index := g.base("table"), g.base("x"), g.base("rows")
	row, step := g.span(slot(g.Param("cols"))), g.stride(slot(g.Param("cols")))
	g.repeat(g.length("rows"), func() {
		dst := g.GP64()
		g.MOVLQSX(at(index), dst)
		g.IMULQ(step, dst)
		g.ADDQ(table, dst)
		g.along(row, func(i reg.Register, m mask) {
			g.store(element(dst, i), g.add(g.load(element(dst, i), m), g.load(element(x, i), m)), m)
		})
		g.ADDQ(step, x)
		g.ADDQ(imm(4), index)
	})
}

// overlapping runs body at 0, size, 2*size and so on, and last at total-size, so that a ragged
// end needs no mask.
func (g *gen) overlapping(total string, size int, body func(start reg.Register)) {
	start, last, top, done := g.GP64(), g.integer(total), g.label("block"), g.label("done")
	g.XORQ(start, start)
	g.SUBQ(imm(size), last)
	g.place(top)
	body(start)
	g.CMPQ(start, last)
	g.JEQ(done)
	g.ADDQ(imm(size), start)
	g.CMPQ(start, last)
	g.CMOVQGT(last, start)
	g.JMP(top)
	g.place(done)
}

// transpose works in blocks of height rows by four columns. The loads put every fourth row into
// one vector, which leaves only 4x4 transposes within 128-bit lanes.
func (g *gen) transpose(height int) {
	sized := func(v vec) reg.Register {
		return map[int]func() reg.Register{4: v.AsX, 8: v.AsY, 16: v.AsZ}[height]()
	}
	shuffle := func(instruction func(...operand.Op), a, b vec) vec {
		v := g.vector()
		instruction(sized(b), sized(a), sized(v))
		return v
	}
	from := g.spacing(g.stride(slot(g.Param("srcStride"))))
	to := g.stride(slot(g.Param("dstStride")))
	g.overlapping("rows", height, func(r reg.Register) {
		band := g.word(r)
		g.IMULQ(from.step, band)
		g.ADDQ(slot(g.Param("src").Base()), band)
		g.overlapping("cols", 4, func(c reg.Register) {
			src := g.rowsFrom(from, g.address(element(band, c)), 1)
			v := [4]vec{g.vector(), g.vector(), g.vector(), g.vector()}
			for lane := range height / 4 {
				for i := range v {
					switch {
					case lane == 0 && height == 16:
						g.VBROADCASTF32X4(src.row(i), v[i])
					case lane == 0:
						g.VBROADCASTF128(src.row(i), v[i].AsY())
					case height == 16:
						g.VINSERTF32X4(operand.U8(lane), src.row(i), v[i], v[i])
					default:
						g.VINSERTF128(operand.U8(lane), src.row(i), v[i].AsY(), v[i].AsY())
					}
				}
				g.LEAQ(element(src.bases[0], from.step), src.bases[0])
			}
			dst := g.word(c)
			g.IMULQ(to, dst)
			g.ADDQ(slot(g.Param("dst").Base()), dst)
			for _, half := range []func(...operand.Op){g.VUNPCKLPS, g.VUNPCKHPS} {
				a, b := shuffle(half, v[0], v[1]), shuffle(half, v[2], v[3])
				for _, quarter := range []func(...operand.Op){g.VUNPCKLPD, g.VUNPCKHPD} {
					g.VMOVUPS(sized(shuffle(quarter, a, b)), element(dst, r))
					g.ADDQ(to, dst)
				}
			}
		})
	})
}
