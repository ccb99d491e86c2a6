package main

import (
	"bytes"
	"fmt"
)

// NEON has no masks, so there is a tile for each of these widths, in floats.
var neonWidths = []int{1, 2, 4, 8, 16}

const neonHeight = 6

// neon writes one tile kernel as text, since avo knows only x86.
//
//	R0 job   R1 c   R2 a   R3 b   R4 bias   R5 count   R6 tiles   R7 k
//	R8 aRow  R9 aK  R10 bK R11 cRow (bytes) R12 place in c   R13 place in a   R14 place in b
//	R15 scratch   R19-R24 rows of a   V0-V23 sums   V24-V27 a row of b   V28-V31 values of a
type neon struct {
	*bytes.Buffer
	height, width int
}

func neonTiles() []byte {
	text := bytes.NewBufferString(header + "#include \"go_asm.h\"\n#include \"textflag.h\"\n")
	for _, width := range neonWidths {
		for height := 1; height <= neonHeight; height++ {
			neon{text, height, width}.tile()
		}
	}
	return text.Bytes()
}

func (n neon) op(format string, args ...any) { fmt.Fprintf(n, "\t"+format+"\n", args...) }
func (n neon) label(name string)             { fmt.Fprintf(n, "\n%s:\n", name) }
func (n neon) vectors() int                  { return (n.width + 3) / 4 }

// eachSum visits the registers of the tile.
func (n neon) eachSum(visit func(sum, v int)) {
	for sum := range n.height * n.vectors() {
		visit(sum, sum%n.vectors())
	}
}

// move loads or stores a row that starts at register first.
func (n neon) move(load bool, pointer string, first int) {
	instruction := map[int]string{1: "FMOVS", 2: "FMOVD"}[min(n.width, 4)]
	if instruction == "" {
		instruction = "FMOVQ"
	}
	for v := range n.vectors() {
		if load {
			n.op("%s %d(%s), F%d", instruction, 16*v, pointer, first+v)
		} else {
			n.op("%s F%d, %d(%s)", instruction, first+v, 16*v, pointer)
		}
	}
}

// moveC loads or stores the tile, and leaves pointer at the next one.
func (n neon) moveC(load bool, pointer string) {
	for i := range n.height {
		n.move(load, pointer, i*n.vectors())
		n.op("ADD R11, %s", pointer)
	}
}

func (n neon) tile() {
	fmt.Fprintf(n, "\nTEXT ·%sNEON(SB), NOSPLIT, $0-104\n", tileName(n.height, n.width))
	slices := []string{"c", "a", "b", "bias"}
	n.op("MOVD j+0(FP), R0")
	for i, name := range slices {
		n.op("MOVD %s_base+%d(FP), R%d", name, 8+24*i, 1+i)
	}
	for i, name := range []string{"aRow", "aK", "bK", "cRow"} {
		n.op("MOVD tileJob_%s(R0), R%d", name, 8+i)
		n.op("LSL $2, R%d", 8+i)
	}
	n.op("MOVD tileJob_count(R0), R5")
	n.label("next")
	n.op("MOVD R1, R12")
	n.op("MOVD R2, R13")
	n.op("MOVD tileJob_tiles(R0), R6")
	n.label("tile")
	n.start()
	n.multiply()
	n.finish()
	n.moveC(false, "R12")
	n.op("SUB $1, R6")
	n.op("CBNZ R6, tile")
	for i, name := range slices {
		n.op("MOVD tileJob_%sStep(R0), R15", name)
		n.op("ADD R15<<2, R%d", 1+i)
	}
	n.op("SUB $1, R5")
	n.op("CBNZ R5, next")
	n.op("RET")
}

func (n neon) clear(v int) { n.op("VEOR V%[1]d.B16, V%[1]d.B16, V%[1]d.B16", v) }

func (n neon) start() {
	n.eachSum(func(sum, _ int) { n.clear(sum) })
	n.op("MOVBU tileJob_resume(R0), R15")
	n.op("CBZ R15, started")
	n.op("MOVD R12, R15")
	n.moveC(true, "R15")
	n.label("started")
}

func (n neon) multiply() {
	for i := range n.height {
		n.op("MOVD R13, R%d", 19+i)
		n.op("ADD R8, R13")
	}
	n.op("MOVD R3, R14")
	n.op("MOVD tileJob_k(R0), R7")
	n.label("step")
	n.move(true, "R14", 24)
	n.op("ADD R10, R14")
	for i := range n.height {
		left := 28 + i%4
		n.op("VLD1R.P (R%d)(R9), [V%d.S4]", 19+i, left)
		for v := range n.vectors() {
			n.op("VFMLA V%d.S4, V%d.S4, V%d.S4", 24+v, left, i*n.vectors()+v)
		}
	}
	n.op("SUB $1, R7")
	n.op("CBNZ R7, step")
}

func (n neon) finish() {
	// Go's assembler lacks the vector FADD and FMAX.
	encoded := func(name string, opcode, sum, other int) {
		n.op("WORD $%#x // %s V%d.4S, V%[3]d.4S, V%d.4S", opcode|other<<16|sum<<5|sum, name, sum, other)
	}
	n.op("MOVD bias_len+88(FP), R15")
	n.op("CBZ R15, biased")
	n.move(true, "R4", 24)
	n.eachSum(func(sum, v int) { encoded("FADD", 0x4e20d400, sum, 24+v) })
	n.label("biased")
	n.op("MOVBU tileJob_relu(R0), R15")
	n.op("CBZ R15, finished")
	n.clear(24)
	n.eachSum(func(sum, _ int) { encoded("FMAX", 0x4e20f400, sum, 24) })
	n.label("finished")
}
