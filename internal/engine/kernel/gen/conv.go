package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func convKernels(g *gen) {
	g.kernel("pooledSum", "j *pooledJob, sums, x, grad []float32, starts, winners []int32", g.pooledSum)
	g.kernel("spreadPatches", "j *patchJob, sums, x []float32, corners []int", g.spreadPatches)
	g.kernel("collectPatches", "j *patchJob, y, products, bias []float32, corners []int", g.collectPatches)
}

func (g *gen) pooledSum() {
	const side = 3 // pooledSide in package kernel
	job, sums, filters := g.fields("j", "pooledJob"), g.base("sums"), g.counter()
	step, xTap, yTap := g.stride(job("filters")), g.stride(job("xTap")), g.stride(job("yTap"))
	g.MOVQ(g.word(job("filters")), filters)
	g.repeat(filters, func() {
		var running [side * side]vec
		for tap := range running {
			running[tap] = g.load(at(sums).Offset(4*g.lanes*tap), nil)
		}
		x, grad, starts, winners := g.base("x"), g.base("grad"), g.base("starts"), g.base("winners")
		g.repeat(g.length("starts"), func() {
			weight, pixel := g.broadcast(at(grad)), g.GP64()
			g.MOVL(at(starts), pixel.As32())
			g.ADDL(at(winners), pixel.As32())
			g.LEAQ(element(x, pixel), pixel)
			for tap, sum := range running {
				g.VFMADD231PS(rows{bases: []reg.Register{pixel}, step: xTap}.row(tap%side), weight, sum)
				if tap%side == side-1 {
					g.ADDQ(yTap, pixel)
				}
			}
			g.ADDQ(step, grad)
			g.ADDQ(step, winners)
			g.ADDQ(imm(4), starts)
		})
		for tap, sum := range running {
			g.store(at(sums).Offset(4*g.lanes*tap), sum, nil)
		}
		g.ADDQ(imm(4*g.lanes*len(running)), sums)
		g.ADDQ(imm(4), slot(g.Param("grad").Base()))
		g.ADDQ(imm(4), slot(g.Param("winners").Base()))
	})
}

// These are the constants of the same names in package kernel.
const (
	nearPoint, farPoint  = 1 / math.Sqrt2, math.Sqrt2
	patchSide, blockSide = 6, 4
)

// square addresses one vector of channels in a square of pixels or of sums. The steps are in bytes.
type square struct {
	corner, across, down reg.Register
	mask                 mask // nil for sums, which are padded to whole vectors
}

func (s square) transposed() square { return square{s.corner, s.down, s.across, s.mask} }

// eachRow sets some rows of one square to f of the rows of another.
func (g *gen) eachRow(count int, to, from square, f func([patchSide]vec) []vec) {
	src, dst := g.word(from.corner), g.word(to.corner)
	g.repeat(g.word(imm(count)), func() {
		var line [patchSide]vec
		p := g.word(src)
		for i := range line {
			line[i] = g.load(at(p), from.mask)
			g.ADDQ(from.across, p)
		}
		p = g.word(dst)
		for _, v := range f(line) {
			g.store(at(p), v, to.mask)
			g.ADDQ(to.across, p)
		}
		g.ADDQ(from.down, src)
		g.ADDQ(to.down, dst)
	})
}

// patches runs body on each vector of channels of each patch. Image and sums name parameters.
func (g *gen) patches(image, sums string, body func(pixels, sums square, channel reg.Register)) {
	job := func(field string) operand.Mem { return g.fields("j", "patchJob")(field) }
	channels, corners := g.span(job("cols")), slot(g.Param("corners").Base())
	g.repeat(slot(g.Param("corners").Len()), func() {
		g.along(channels, func(i reg.Register, m mask) {
			corner, term, terms := g.word(at(g.word(corners))), g.stride(job("term")), g.GP64()
			g.ADDQ(i, corner)
			g.IMUL3Q(imm(patchSide), term, terms)
			pixels := square{g.address(element(g.base(image), corner)), g.stride(job("cols")), g.stride(job("line")), m}
			body(pixels, square{g.address(element(g.base(sums), i)), term, terms, nil}, i)
		})
		g.ADDQ(g.stride(job("patch")), slot(g.Param(sums).Base()))
		g.ADDQ(imm(8), corners)
	})
}

// plus is a + factor*b.
func (g *gen) plus(a vec, factor float64, b vec) vec {
	return g.addProduct(g.apply(g.VMOVAPS, a), g.number(factor), b)
}

func (g *gen) spreadPatches() {
	spread := func(x [patchSide]vec) []vec {
		first, last := g.plus(g.add(x[0], x[4]), -2.5, x[2]), g.plus(g.add(x[1], x[5]), -2.5, x[3])
		nearEven, nearOdd := g.plus(x[4], -2, x[2]), g.mul(g.plus(x[3], -2, x[1]), g.number(nearPoint))
		farEven, farOdd := g.plus(x[4], -0.5, x[2]), g.mul(g.plus(x[3], -0.5, x[1]), g.number(farPoint))
		return []vec{first, g.add(nearEven, nearOdd), g.sub(nearEven, nearOdd), g.add(farEven, farOdd), g.sub(farEven, farOdd), last}
	}
	g.patches("x", "sums", func(pixels, sums square, _ reg.Register) {
		g.eachRow(patchSide, sums.transposed(), pixels.transposed(), spread)
		g.eachRow(patchSide, sums, sums, spread)
	})
}

func (g *gen) collectPatches() {
	collect := func(p [patchSide]vec) []vec {
		nearEven, nearOdd := g.add(p[1], p[2]), g.mul(g.sub(p[1], p[2]), g.number(nearPoint))
		farEven, farOdd := g.add(p[3], p[4]), g.mul(g.sub(p[3], p[4]), g.number(farPoint))
		return []vec{
			g.add(g.add(p[0], nearEven), farEven), g.add(nearOdd, farOdd),
			g.plus(g.add(farEven, farEven), 0.5, nearEven), g.plus(g.plus(p[5], 0.5, nearOdd), 2, farOdd),
		}
	}
	g.patches("y", "products", func(pixels, products square, channel reg.Register) {
		bias, floor := g.load(element(g.base("bias"), channel), pixels.mask), g.broadcast(g.fields("j", "patchJob")("floor"))
		g.eachRow(patchSide, products.transposed(), products.transposed(), collect)
		g.eachRow(blockSide, pixels, products, func(p [patchSide]vec) []vec {
			row := collect(p)
			for i, sum := range row {
				row[i] = g.atLeast(floor, g.add(sum, bias))
			}
			return row
		})
	})
}
