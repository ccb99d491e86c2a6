package main

import (
	"errors"
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// The arm64 registers that lowering keeps for itself.
const (
	scratch       = 16 // a value or an address, within one instruction
	scaledIndex   = 17 // an index of floats, in bytes
	constantsBase = 26
	vectorScratch = 31
)

// allocatable lists the arm64 registers that may hold a kernel's values. Darwin and Windows reserve R18, and Go
// reserves R27 to R30.
func allocatable(kind reg.Kind) (numbers []int) {
	for n := range vectorScratch {
		if kind == reg.KindVector || n < scratch || n > 18 && n < constantsBase {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// allocate gives each virtual register of f the number of an arm64 register, by greedy colouring. The allocator
// of avo knows only the registers of x86.
func allocate(f *ir.Function) (map[reg.ID]int, error) {
	for _, analyse := range []func(*ir.Function) error{pass.PruneJumpToFollowingLabel, pass.PruneDanglingLabels, pass.LabelTarget, pass.CFG} {
		if err := analyse(f); err != nil {
			return nil, err
		}
	}
	for _, in := range f.Instructions() {
		if err := pass.ZeroExtend32BitOutputs(in); err != nil {
			return nil, err
		}
	}
	if err := pass.Liveness(f); err != nil {
		return nil, err
	}
	order, conflicts, partners := interference(f)
	numbers := map[reg.ID]int{}
	for _, id := range order {
		if _, done := numbers[id]; done {
			continue
		}
		var choices []int
		for _, partner := range partners[id] {
			if n, ok := numbers[partner]; ok {
				choices = append(choices, n)
			}
		}
		choices = append(choices, allocatable(id.Kind())...)
		for _, other := range conflicts[id] {
			if taken, ok := numbers[other]; ok {
				choices = slices.DeleteFunc(choices, func(n int) bool { return n == taken })
			}
		}
		if len(choices) == 0 {
			return nil, errors.New("too few registers")
		}
		numbers[id] = choices[0]
	}
	return numbers, nil
}

// interference lists the registers in the order in which f writes them, with those that each cannot share a number
// with, and those with which sharing one would save a move.
func interference(f *ir.Function) (order []reg.ID, conflicts, partners map[reg.ID][]reg.ID) {
	conflicts, partners = map[reg.ID][]reg.ID{}, map[reg.ID][]reg.ID{}
	link := func(graph map[reg.ID][]reg.ID, a, b reg.ID) {
		if a != b && a.Kind() == b.Kind() {
			graph[a], graph[b] = append(graph[a], b), append(graph[b], a)
		}
	}
	for _, in := range f.Instructions() {
		for _, out := range in.OutputRegisters() {
			order = append(order, out.ID())
			source, copies := in.Operands[0].(reg.Register)
			copies = copies && (in.Opcode == "MOVQ" || in.Opcode == "VMOVAPS")
			for live := range in.LiveOut {
				if live.IsVirtual() && (!copies || live != source.ID()) {
					link(conflicts, out.ID(), live)
				}
			}
			if copies || in.Opcode == "VBLENDVPS" {
				for _, from := range slices.Backward(in.InputRegisters()) {
					link(partners, out.ID(), from.ID())
				}
			}
		}
	}
	return order, conflicts, partners
}
