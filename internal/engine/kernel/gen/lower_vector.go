package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
)

// NEON has no masked loads or stores. These instructions take their place, with a count of one to four lanes.
const (
	loadFirst  = "LOADFIRST"  // memory, count, vector
	storeFirst = "STOREFIRST" // vector, count, memory
	maskFirst  = "MASKFIRST"  // count, vector
)

// pseudo emits an instruction that only lowering knows. It writes its last operand.
func (g *gen) pseudo(opcode string, operands ...operand.Op) {
	last := len(operands) - 1
	g.Instruction(&ir.Instruction{Opcode: opcode, Operands: operands, Inputs: operands[:last], Outputs: operands[last:]})
}

// equivalents are the instructions that NEON has too, with the same operands. FMAX and FMIN differ from x86's
// when the left operand alone is NaN, which they pass on: see larger and atLeast.
var equivalents = map[string]struct{ name, arrangement string }{
	"VADDPS": {"FADD", "S4"}, "VSUBPS": {"FSUB", "S4"}, "VMULPS": {"FMUL", "S4"}, "VDIVPS": {"FDIV", "S4"},
	"VMAXPS": {"FMAX", "S4"}, "VMINPS": {"FMIN", "S4"}, "VSQRTPS": {"FSQRT", "S4"}, "VCVTDQ2PS": {"SCVTF", "S4"},
	"VFMADD231PS": {"VFMLA", "S4"}, "VFNMADD231PS": {"VFMLS", "S4"},
	"VPADDD": {"VADD", "S4"}, "VPSUBD": {"VSUB", "S4"}, "VPMULLD": {"MUL", "S4"},
	"VPMINUD": {"VUMIN", "S4"}, "VPMAXUD": {"VUMAX", "S4"},
	"VPADDW": {"VADD", "H8"}, "VPMULLW": {"MULH", "H8"}, "VPSUBW": {"VSUB", "H8"}, "VPCMPEQW": {"VCMEQ", "H8"}, "VPCMPGTW": {"CMGT", "H8"},
	"VANDPS": {"VAND", "B16"}, "VORPS": {"VORR", "B16"}, "VXORPS": {"VEOR", "B16"},
	"VUNPCKLPS": {"VZIP1", "S4"}, "VUNPCKHPS": {"VZIP2", "S4"}, "VUNPCKLPD": {"VZIP1", "D2"}, "VUNPCKHPD": {"VZIP2", "D2"},
}

// encodings are the instructions that Go's assembler lacks, each in the one arrangement that is used.
var encodings = map[string]int{
	"FADD": 0x4e20d400, "FSUB": 0x4ea0d400, "FMUL": 0x6e20dc00, "FDIV": 0x6e20fc00, "FMAX": 0x4e20f400, "FMIN": 0x4ea0f400,
	"FCMEQ": 0x4e20e400, "FCMGT": 0x6ea0e400, "FSQRT": 0x6ea1f800, "SCVTF": 0x4e21d800, "MUL": 0x4ea09c00,
	"NOT": 0x6e205800, "UMAXV": 0x6eb0a800, "MULH": 0x4e609c00, "CMGT": 0x4e603400,
}

// vector emits an instruction on two or three vector registers, of which the last gets the result.
func (l *lowering) vector(name, arrangement string, registers ...int) {
	text, fields := name, 0
	for i, r := range registers {
		if i > 0 {
			text += ","
		}
		text += fmt.Sprintf(" V%d.%s", r, arrangement)
		fields |= r << []int{0, 5, 16}[len(registers)-1-i]
	}
	if encoding, ok := encodings[name]; ok {
		l.emit("WORD $%#x // %s", encoding|fields, text)
	} else {
		l.emit("%s", text)
	}
}

func (l *lowering) copy(from, to int) {
	if from != to {
		l.vector("VMOV", "B16", from, to)
	}
}

// arithmetic lowers in if it computes a vector or tests one.
func (l *lowering) arithmetic(in *ir.Instruction) bool {
	op := in.Operands
	v := func(i int) int { return l.number(op[i]) }
	switch opcode := in.OpcodeWithSuffixes(); {
	case opcode == "VXORPS" && op[0] == op[1]:
		l.emit("VMOVI $0, V%d.B16", v(2))
	case equivalents[opcode].name != "":
		var registers []int
		for i := range op {
			if m, ok := op[i].(operand.Mem); ok {
				l.move(true, l.locate(m), vectorScratch)
				registers = append(registers, vectorScratch)
			} else {
				registers = append(registers, v(i))
			}
		}
		l.vector(equivalents[opcode].name, equivalents[opcode].arrangement, registers...)
	case opcode == "VFMADD231PS.BCST":
		if l.before.OpcodeWithSuffixes() != opcode || l.before.Operands[0] != op[0] {
			l.emit("FMOVS %s, F%d", l.memory(op[0]), vectorScratch)
		}
		l.emit("WORD $%#x // VFMLA V%d.S[0], V%d.S4, V%d.S4", 0x4f801000|vectorScratch<<16|v(1)<<5|v(2), vectorScratch, v(1), v(2))
	case opcode == "VMOVAPS":
		l.copy(v(0), v(1))
	case opcode == "VPSLLD":
		l.emit("VSHL $%d, V%d.S4, V%d.S4", immediate(op[0]), v(1), v(2))
	case opcode == "VPSRLD":
		l.emit("VUSHR $%d, V%d.S4, V%d.S4", immediate(op[0]), v(1), v(2))
	case opcode == "VPSRAD":
		shift := immediate(op[0])
		l.emit("WORD $%#x // SSHR $%d, V%d.S4, V%d.S4", 0x4f000400|(64-shift)<<16|v(1)<<5|v(2), shift, v(1), v(2))
	case opcode == "VCMPPS":
		return l.compare(v(2), immediate(op[0]), v(1), v(3))
	case opcode == "VBLENDVPS" || opcode == "VPBLENDVB":
		l.choose(v(0), v(1), v(2), v(3))
	case opcode == "VTESTPS" && op[0] == op[1]:
		l.vector("UMAXV", "S4", v(0), vectorScratch)
		l.emit("VMOV V%d.S[0], R%d", vectorScratch, scratch)
		l.compareWithZero(fmt.Sprint("R", scratch))
	case opcode == maskFirst: // It reads the window at the start of the constants.
		l.usesConstants = true
		l.emit("SUB R%d<<2, R%d, R%d", v(0), constantsBase, scratch)
		l.emit("FMOVQ %d(R%d), F%d", maskWindow, scratch, v(1))
	default:
		return false
	}
	return true
}

func (l *lowering) compare(a, predicate, b, result int) bool {
	switch predicate {
	case equal, notEqual:
		l.vector("FCMEQ", "S4", a, b, result)
	case less, notLess:
		l.vector("FCMGT", "S4", a, b, result)
	default:
		return false
	}
	if predicate == notEqual || predicate == notLess {
		l.vector("NOT", "B16", result, result)
	}
	return true
}

// choose picks the one of NEON's three selections that overwrites the right operand.
func (l *lowering) choose(mask, a, b, result int) {
	switch result {
	case b:
		l.vector("VBIT", "B16", mask, a, result)
	case a:
		l.vector("VBIF", "B16", mask, b, result)
	default:
		l.copy(mask, result)
		l.vector("VBSL", "B16", b, a, result)
	}
}

// transfer lowers in if it loads or stores a vector or a part of one.
func (l *lowering) transfer(in *ir.Instruction) bool {
	op := in.Operands
	place, loads := op[0].(operand.Mem)
	register := op[len(op)-1]
	if !loads {
		place, _ = register.(operand.Mem)
		register = op[0]
	}
	switch in.Opcode {
	case "VMOVUPS", "VBROADCASTF128":
		if p := l.locate(place); loads && l.loadsNext(place) {
			l.emit("FLDPQ %s, (F%d, F%d)", p, l.number(register), l.number(l.after.Operands[1]))
			l.fused = true
		} else {
			l.move(loads, p, l.number(register))
		}
	case loadFirst, storeFirst:
		l.moveFirst(loads, l.locate(place), l.number(register), l.number(op[1]))
	case "VBROADCASTSS":
		if place == at(place.Base) {
			l.emit("VLD1R (R%d), [V%d.S4]", l.number(place.Base), l.number(register))
		} else {
			l.emit("FMOVS %s, F%d", l.memory(place), l.number(register))
			l.emit("VDUP V%d.S[0], V%[1]d.S4", l.number(register))
		}
	case "VMOVSS", "VMOVSD":
		l.either(loads, "FMOV"+in.Opcode[5:], l.memory(place), fmt.Sprint("F", l.number(register)))
	case "VEXTRACTPS":
		l.emit("VDUP V%d.S[%d], V%d.S4", l.number(op[1]), immediate(op[0]), vectorScratch)
		l.emit("FMOVS F%d, %s", vectorScratch, l.memory(place))
	default:
		return false
	}
	return true
}

// loadsNext reports whether the next instruction loads the vector that follows the one at m.
func (l *lowering) loadsNext(m operand.Mem) bool {
	return l.after.Opcode == "VMOVUPS" && m.Index == nil && m.Disp%16 == 0 && l.after.Operands[0] == m.Offset(16)
}

// either emits a load or a store.
func (l *lowering) either(load bool, opcode, memory, register string) {
	if load {
		l.emit("%s %s, %s", opcode, memory, register)
	} else {
		l.emit("%s %s, %s", opcode, register, memory)
	}
}

// move loads or stores a whole vector. Go's assembler cannot do that with an index register.
func (l *lowering) move(load bool, p location, v int) {
	switch fields := p.index<<16 | p.base<<5 | v; {
	case p.index == none:
		l.either(load, "FMOVQ", p.String(), fmt.Sprint("F", v))
	case load:
		l.emit("WORD $%#x // FMOVQ %s, F%d", 0x3ce06800|fields, p, v)
	default:
		l.emit("WORD $%#x // FMOVQ F%d, %s", 0x3ca06800|fields, v, p)
	}
}

// moveFirst moves as many lanes as the register count says, and touches no memory beyond them. A load clears the
// other lanes. Fewer than four take a detour, which moves one lane, then two, then the third.
func (l *lowering) moveFirst(load bool, p location, v, count int) {
	short, back := fmt.Sprint("short", len(l.code)), fmt.Sprint("moved", len(l.code))
	l.emit("TBZ $2, R%d, %s", count, short)
	l.move(load, p, v)
	l.code = append(l.code, ir.Label(back))

	detour := &lowering{code: []ir.Node{ir.Label(short)}}
	detour.either(load, "FMOVS", p.String(), fmt.Sprint("F", v))
	detour.emit("TBZ $1, R%d, %s", count, back)
	detour.either(load, "FMOVD", p.String(), fmt.Sprint("F", v))
	detour.emit("TBZ $0, R%d, %s", count, back)
	detour.emit("ADD $%d, R%d, R%d", p.offset+8, p.base, scratch)
	if p.index != none {
		detour.emit("ADD R%d, R%d", p.index, scratch)
	}
	detour.either(load, map[bool]string{true: "VLD1", false: "VST1"}[load], fmt.Sprintf("(R%d)", scratch), fmt.Sprintf("V%d.S[2]", v))
	detour.emit("B %s", back)
	l.tails = append(l.tails, detour.code...)
}
