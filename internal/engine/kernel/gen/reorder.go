package main

import (
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file rearranges instructions that are already emitted. It changes no result.

// foldConstants has an instruction read a constant from memory, if it is its only reader and can. That spares AVX2
// an instruction and a register.
func (g *gen) foldConstants() {
	f := g.current()
	uses := map[reg.ID][]*ir.Instruction{}
	for _, in := range f.Instructions() {
		for _, r := range in.Operands {
			if r, ok := r.(reg.Register); ok {
				uses[r.ID()] = append(uses[r.ID()], in)
			}
		}
	}
	f.Nodes = slices.DeleteFunc(f.Nodes, func(n ir.Node) bool {
		load, _ := n.(*ir.Instruction)
		if load == nil || load.Opcode != "VBROADCASTSS" {
			return false
		}
		v := load.Operands[1].(vec)
		b, passing := g.passing[v]
		if !passing || len(uses[v.ID()]) != 2 {
			return false
		}
		reader := uses[v.ID()][1]
		at := slices.Index(reader.Operands, operand.Op(v))
		if _, immediate := reader.Operands[0].(operand.Constant); at != 0 && !(at == 1 && immediate && reader.Opcode == "VCMPPS") || reader.Opcode == "VBLENDVPS" {
			return false
		}
		m := g.storedVector(b)
		reader.Operands[at] = m
		reader.Inputs[slices.Index(reader.Inputs, operand.Op(v))] = m
		return true
	})
}

// storedVector finds a vector of one word in the file's constants, or adds one that does not cross a cache line.
func (g *gen) storedVector(b uint32) operand.Mem {
	if _, ok := g.vectors[b]; !ok {
		g.words = append(g.words, make([]uint32, -len(g.words)&(g.lanes-1))...)
		g.vectors[b] = g.table.Offset(4 * len(g.words))
		g.words = append(g.words, slices.Repeat([]uint32{b}, g.lanes)...)
	}
	return g.vectors[b]
}

// interleaved emits several independent bodies with their instructions taking turns, up to the first branch of each.
// A processor looks too few instructions ahead to overlap long chains of arithmetic by itself.
func (g *gen) interleaved(ways int, body func(i int)) {
	f := g.current()
	var heads, tails [][]ir.Node
	for i := range ways {
		start, hoisted := len(f.Nodes), len(g.held)
		body(i)
		start += len(g.held) - hoisted
		nodes := slices.Clone(f.Nodes[start:])
		f.Nodes = f.Nodes[:start]
		straight := slices.IndexFunc(nodes, func(n ir.Node) bool { return n.(*ir.Instruction).IsBranch }) - 1 // and its test
		if straight < 0 {
			straight = len(nodes)
		}
		heads, tails = append(heads, nodes[:straight]), append(tails, nodes[straight:])
	}
	for step := 0; slices.ContainsFunc(heads, func(head []ir.Node) bool { return step < len(head) }); step++ {
		for _, head := range heads {
			f.Nodes = append(f.Nodes, head[min(step, len(head)):min(step+1, len(head))]...)
		}
	}
	f.Nodes = append(f.Nodes, slices.Concat(tails...)...)
}
