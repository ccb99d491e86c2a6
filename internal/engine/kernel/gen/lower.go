package main

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// Avo knows only x86. A NEON kernel is therefore built of x86 instructions on virtual registers of four floats,
// and then lowered to arm64 one instruction at a time. An instruction that has no lowering stops the generator.

// lowerFile replaces the code of each function with arm64's.
func lowerFile(file *ir.File) error {
	for _, f := range file.Functions() {
		numbers, err := allocate(f)
		if err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		l := &lowering{numbers: numbers, scaled: none}
		if err := l.function(f); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return pass.IncludeTextFlagHeader(file)
}

// none stands for no register.
const none = -1

// lowering writes one function for arm64.
type lowering struct {
	numbers map[reg.ID]int
	code    []ir.Node
	tails   []ir.Node // the code for short vectors, which goes after the return
	// before and after are the neighbours of the current instruction. They have no opcode if a label is between.
	before, after *ir.Instruction
	fused         bool // the current instruction's lowering covers the one after it
	scaled        int  // the register of which scaledIndex holds four times the value
	usesConstants bool
}

func (l *lowering) function(f *ir.Function) error {
	instruction := func(i int) *ir.Instruction {
		if i >= 0 && i < len(f.Nodes) {
			if in, ok := f.Nodes[i].(*ir.Instruction); ok {
				return in
			}
		}
		return &ir.Instruction{}
	}
	for i, node := range f.Nodes {
		in, ok := node.(*ir.Instruction)
		switch {
		case !ok:
			l.code, l.scaled = append(l.code, node), none
			continue
		case l.fused:
			l.fused = false
			continue
		}
		l.before, l.after = instruction(i-1), instruction(i+1)
		if readsFlags(in) && !slices.Contains(flagSetters, l.before.Opcode) {
			return fmt.Errorf("%s does not follow an instruction that sets the flags", in.Opcode)
		}
		if !l.integer(in) && !l.arithmetic(in) && !l.transfer(in) {
			return fmt.Errorf("%s has no lowering to arm64", in.OpcodeWithSuffixes())
		}
		for _, out := range in.OutputRegisters() {
			if out.Kind() == reg.KindGP && l.number(out) == l.scaled {
				l.scaled = none
			}
		}
	}
	body := slices.Concat(l.code, l.tails)
	if l.code = nil; l.usesConstants {
		l.emit("MOVD $constants<>(SB), R%d", constantsBase)
	}
	f.Nodes = slices.Concat(l.code, body)
	return nil
}

// verbatim is operands in the words of the arm64 assembler.
type verbatim string

func (v verbatim) Asm() string { return string(v) }

func (l *lowering) emit(format string, args ...any) {
	opcode, operands, found := strings.Cut(fmt.Sprintf(format, args...), " ")
	in := &ir.Instruction{Opcode: opcode}
	if found {
		in.Operands = []operand.Op{verbatim(operands)}
	}
	l.code = append(l.code, in)
}

func (l *lowering) number(r operand.Op) int { return l.numbers[r.(reg.Register).ID()] }

func immediate(op operand.Op) int {
	n, err := strconv.ParseInt(strings.TrimPrefix(op.Asm(), "$"), 0, 64)
	if err != nil {
		panic(err)
	}
	return int(n)
}

// location is an address that arm64 can use: a base register with either an index register or an offset.
type location struct {
	base, index, offset int
	symbol              string // a field's offset, from go_asm.h
}

func (p location) String() string {
	switch {
	case p.index != none:
		return fmt.Sprintf("(R%d)(R%d)", p.base, p.index)
	case p.symbol != "":
		return fmt.Sprintf("%s+%d(R%d)", p.symbol, p.offset, p.base)
	}
	return fmt.Sprintf("%d(R%d)", p.offset, p.base)
}

// locate computes as much of m as arm64 cannot address. M is not an argument's slot.
func (l *lowering) locate(m operand.Mem) location {
	if m.Base == reg.StaticBase {
		l.usesConstants = true
		return location{base: constantsBase, index: none, offset: m.Disp}
	}
	p := location{l.number(m.Base), none, m.Disp, m.Symbol.Name}
	switch {
	case m.Index == nil:
	case m.Disp == 0 && m.Scale == 1:
		p.index = l.number(m.Index)
	case m.Disp == 0 && m.Scale == 4:
		if index := l.number(m.Index); index != l.scaled {
			l.emit("LSL $2, R%d, R%d", index, scaledIndex)
			l.scaled = index
		}
		p.index = scaledIndex
	default:
		l.addIndex(m, scratch)
		p.base = scratch
	}
	return p
}

func (l *lowering) addIndex(m operand.Mem, to int) {
	l.emit("ADD R%d<<%d, R%d, R%d", l.number(m.Index), bits.TrailingZeros8(m.Scale), l.number(m.Base), to)
}

// memory is the operand for a scalar at op.
func (l *lowering) memory(op operand.Op) string {
	if m := op.(operand.Mem); m.Base != reg.FramePointer {
		return l.locate(m).String()
	}
	return op.Asm()
}

// value is the operand for an integer, which it loads first if it is in memory.
func (l *lowering) value(op operand.Op) string {
	switch op.(type) {
	case reg.Register:
		return fmt.Sprint("R", l.number(op))
	case operand.Mem:
		l.emit("MOVD %s, R%d", l.memory(op), scratch)
		return fmt.Sprint("R", scratch)
	}
	return fmt.Sprint("$", immediate(op))
}

// flagSetters are the instructions whose lowering sets the flags if the next one reads them.
var flagSetters = []string{"CMPQ", "CMPB", "TESTQ", "SUBQ", "DECQ", "SHRQ", "VTESTPS"}

func readsFlags(in *ir.Instruction) bool { return in.IsConditional || in.Opcode == "CMOVQGT" }

// update applies an instruction to a register or to memory.
func (l *lowering) update(opcode string, source, target operand.Op) {
	from, to := l.value(source), l.value(target)
	l.emit("%s %s, %s", opcode, from, to)
	if operand.IsMem(target) {
		l.emit("MOVD %s, %s", to, l.memory(target))
	}
}

// compareWithZero is one instruction together with a branch on equality.
func (l *lowering) compareWithZero(register string) {
	if branch, ok := map[string]string{"JEQ": "CBZ", "JNE": "CBNZ"}[l.after.Opcode]; ok {
		l.emit("%s %s, %s", branch, register, l.after.Operands[0].Asm())
		l.fused = true
	} else if readsFlags(l.after) {
		l.emit("CMP $0, %s", register)
	}
}

// integer lowers in if it is a branch or works on integers.
func (l *lowering) integer(in *ir.Instruction) bool {
	op := in.Operands
	switch in.Opcode {
	case "NOP", "VZEROUPPER":
	case "RET":
		l.emit("RET")
	case "JMP":
		l.emit("B %s", op[0].Asm())
	case "JEQ", "JNE", "JLT", "JLE", "JGT", "JGE":
		l.emit("B%s %s", in.Opcode[1:], op[0].Asm())
	case "MOVQ", "MOVL", "MOVLQSX":
		if operand.IsMem(op[0]) {
			load := map[string]string{"MOVQ": "MOVD", "MOVL": "MOVWU", "MOVLQSX": "MOVW"}[in.Opcode]
			l.emit("%s %s, R%d", load, l.memory(op[0]), l.number(op[1]))
		} else if from, to := l.value(op[0]), fmt.Sprint("R", l.number(op[1])); from != to {
			l.emit("MOVD %s, %s", from, to)
		}
	case "LEAQ":
		m, to := op[0].(operand.Mem), l.number(op[1])
		from := l.number(m.Base)
		if m.Index != nil {
			l.addIndex(m, to)
			from = to
		}
		if m.Disp != 0 || from != to {
			l.emit("MOVD $%d(R%d), R%d", m.Disp, from, to)
		}
	case "ADDQ", "ANDQ", "SHLQ", "IMULQ", "SUBQ":
		l.update(map[string]string{"ADDQ": "ADD", "ANDQ": "AND", "SHLQ": "LSL", "IMULQ": "MUL", "SUBQ": "SUBS"}[in.Opcode], op[0], op[1])
	case "DECQ":
		l.update("SUBS", imm(1), op[0])
	case "SHRQ":
		l.update("LSR", op[0], op[1])
		l.compareWithZero(l.value(op[1]))
	case "XORQ":
		l.update("EOR", op[0], op[1])
	case "ADDL":
		l.emit("MOVWU %s, R%d", l.memory(op[0]), scratch)
		l.emit("ADDW R%d, R%d", scratch, l.number(op[1]))
	case "IMUL3Q":
		l.emit("MOVD %s, R%d", l.value(op[0]), scratch)
		l.emit("MUL R%d, R%d, R%d", scratch, l.number(op[1]), l.number(op[2]))
	case "CMPQ":
		if left, right := l.value(op[0]), l.value(op[1]); right == "$0" {
			l.compareWithZero(left)
		} else {
			l.emit("CMP %s, %s", right, left)
		}
	case "CMPB":
		l.emit("MOVBU %s, R%d", l.memory(op[0]), scratch)
		l.emit("CMP %s, R%d", l.value(op[1]), scratch)
	case "TESTQ":
		if left, right := l.value(op[0]), l.value(op[1]); left == right {
			l.compareWithZero(left)
		} else {
			l.emit("TST %s, %s", left, right)
		}
	case "CMOVQGT":
		l.emit("CSEL GT, R%d, R%d, R%[2]d", l.number(op[0]), l.number(op[1]))
	default:
		return false
	}
	return true
}
