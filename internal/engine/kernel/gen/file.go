package main

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// isa is an instruction set.
type isa struct {
	suffix string
	lanes  int
	// constants is how many registers a kernel may fill with constants.
	constants int
	// heights[v-1] is the tallest tile of the matrix product that is v vectors wide.
	heights []int
}

var (
	avx512 = isa{"AVX512", 16, 24, []int{12, 8, 8, 6}}
	avx2   = isa{"AVX2", 8, 3, []int{12, 6}}
	neon   = isa{"NEON", 4, 22, []int{8, 8, 8, 6}}
)

// architectures lists the instruction sets of each GOARCH, fastest first.
var architectures = map[string][]isa{"amd64": {avx512, avx2}, "arm64": {neon}}

// maskWindow is the place in the constants, in bytes, where eight set words end and eight clear ones begin.
const maskWindow = 32

// gen builds one assembly file.
type gen struct {
	*build.Context
	isa
	types    *types.Package
	table    operand.Mem // the file's constants
	words    []uint32    // and their values
	labels   int
	held     map[uint32]vec         // the constants that the current function keeps in registers
	passing  map[vec]uint32         // those that it loads where they are used
	vectors  map[uint32]operand.Mem // the constants that are stored as whole vectors
	counts   map[mask]operand.Mem   // with AVX2, where the number of lanes of each mask from firstLanes is kept
	spare    int                    // how many more it may keep
	declared []declaration
}

func newGen() *gen {
	g := &gen{Context: build.NewContext(), types: signatureTypes(), passing: map[vec]uint32{}, vectors: map[uint32]operand.Mem{}, counts: map[mask]operand.Mem{}}
	g.table = g.StaticGlobal("constants")
	g.DataAttributes(attr.RODATA | attr.NOPTR)
	// AVX2 and NEON read their masks from a window that slides over eight set words and eight clear ones.
	g.words = append(slices.Repeat([]uint32{1<<32 - 1}, 8), make([]uint32, 8)...)
	return g
}

// signatureTypes stands in for package kernel, which cannot be loaded before it is generated.
// Jobs are passed by pointer and read through go_asm.h; go vet checks the layout of Operand.
func signatureTypes() *types.Package {
	pkg := types.NewPackage("kernel", "kernel")
	for name, expr := range map[string]string{
		"Operand": "struct{Data []float32; Row, Col int}",
		"tileJob": "struct{}", "rowJob": "struct{}", "rates": "struct{}",
		"pooledJob": "struct{}", "patchJob": "struct{}", "pairedJob": "struct{}",
		"Distances": "[16]uint32", "Counts": "[16]int32", "Labels": "[16]uint16",
	} {
		t, err := types.Eval(token.NewFileSet(), nil, token.NoPos, expr)
		if err != nil {
			panic(err)
		}
		object := types.NewTypeName(token.NoPos, pkg, name, nil)
		types.NewNamed(object, t.Type, nil)
		pkg.Scope().Insert(object)
	}
	return pkg
}

// function emits name for the current instruction set.
func (g *gen) function(name, params string, body func()) {
	signature, err := gotypes.ParseSignatureInPackage(g.types, "func("+params+")")
	if err != nil {
		panic(err)
	}
	g.Function(name + g.suffix)
	g.Attributes(attr.NOSPLIT)
	g.Signature(signature)
	g.labels, g.held, g.spare = 0, map[uint32]vec{}, g.constants
	body()
	g.foldConstants()
	g.VZEROUPPER()
	g.RET()
}

// kernel emits a function that Go reaches as name, and whose twin is nameGo.
func (g *gen) kernel(name, params string, body func()) {
	g.function(name, params, body)
	if d := (declaration{name, params}); !slices.Contains(g.declared, d) {
		g.declared = append(g.declared, d)
	}
}

// evexOnly matches the registers that a processor with AVX2 alone lacks.
var evexOnly = regexp.MustCompile(`(?s)AVX2\(SB\).*\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b`)

func (g *gen) assembly() ([]byte, error) {
	for _, word := range g.words {
		g.AppendDatum(operand.U32(word))
	}
	file, err := g.Result()
	if err != nil {
		return nil, err
	}
	file.Includes = append(file.Includes, "go_asm.h")
	compile := pass.Compile.Execute
	if g.arm() {
		compile = lowerFile
	}
	if err := compile(file); err != nil {
		return nil, err
	}
	text, err := printer.NewGoAsm(printer.Config{Name: "internal/engine/kernel/gen"}).Print(file)
	if evexOnly.Match(text) {
		return nil, errors.New("an AVX2 kernel needs more than 16 registers")
	}
	return text, err
}

func (g *gen) functions() []*ir.Function {
	file, _ := g.Result() // assembly reports any error
	return file.Functions()
}

func (g *gen) current() *ir.Function {
	all := g.functions()
	return all[len(all)-1]
}

// overwrites tells avo that the last instruction does not read v, its masked destination.
func (g *gen) overwrites(v vec) {
	nodes := g.current().Nodes
	last := nodes[len(nodes)-1].(*ir.Instruction)
	last.Inputs = slices.DeleteFunc(slices.Clone(last.Inputs), func(o operand.Op) bool { return o == v })
}

// hoist moves the last instruction to the start of its function.
func (g *gen) hoist() {
	f := g.current()
	last := len(f.Nodes) - 1
	f.Nodes = slices.Concat(f.Nodes[last:], f.Nodes[:last])
}

func (g *gen) label(name string) operand.LabelRef {
	g.labels++
	return operand.LabelRef(fmt.Sprint(name, g.labels))
}

func (g *gen) place(l operand.LabelRef) { g.Label(string(l)) }

// slot is the place of an argument on the stack, which the callee may overwrite.
func slot(c gotypes.Component) operand.Mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// word copies an integer or a pointer to a new register.
func (g *gen) word(from operand.Op) reg.GPVirtual {
	r := g.GP64()
	g.MOVQ(from, r)
	return r
}

// counter is room for the count of an outer loop: on the stack where registers are few.
func (g *gen) counter() operand.Op {
	if g.arm() {
		return g.GP64()
	}
	return g.AllocLocal(8)
}

func (g *gen) integer(param string) reg.GPVirtual { return g.word(slot(g.Param(param))) }
func (g *gen) base(param string) reg.GPVirtual    { return g.word(slot(g.Param(param).Base())) }
func (g *gen) length(param string) reg.GPVirtual  { return g.word(slot(g.Param(param).Len())) }

// stride loads a count of floats as a count of bytes.
func (g *gen) stride(from operand.Op) reg.GPVirtual {
	r := g.word(from)
	g.SHLQ(operand.U8(2), r)
	return r
}

// address computes m in a new register.
func (g *gen) address(m operand.Mem) reg.GPVirtual {
	r := g.GP64()
	g.LEAQ(m, r)
	return r
}

// fields addresses the fields of the struct that param points to.
func (g *gen) fields(param, typeName string) func(field string) operand.Mem {
	p := g.integer(param)
	return func(field string) operand.Mem {
		return operand.Mem{Symbol: operand.Symbol{Name: typeName + "_" + field}, Base: p}
	}
}

func at(p reg.Register) operand.Mem { return operand.Mem{Base: p} }

// element addresses float i after p.
func element(p, i reg.Register) operand.Mem { return operand.Mem{Base: p, Index: i, Scale: 4} }

// part addresses one of the vectors that make up the row at p.
func (g *gen) part(p reg.Register, i int) operand.Mem { return at(p).Offset(4 * g.lanes * i) }

func imm(n int) operand.Op { return operand.I32(n) }
