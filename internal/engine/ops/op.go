package ops

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/escell/escell/internal/engine/kernel"
)

// Op is one row of the table.
type Op struct {
	Name string
	// Role says where the op may appear. An op of the role ONNX is the ONNX op of that name, at opset 13.
	Role Role
	// Types has a letter for each input, then ">" and the result: f is Float, i Index, b Bool, and
	// t any type that is the same wherever it stands, and ? any type. "*" repeats the input before it,
	// and c is the type in the setting "to".
	Types string
	Attrs []Attr
	// Words holds the ONNX attributes that are text. The op is only ever used with these values.
	Words map[string]string
	// Opset, if not 0, is the later opset that the op needs. The other ops mean the same up to 17.
	Opset int
	// Shape checks the settings and the inputs' shapes, and returns the result's. It is nil for a leaf.
	Shape func(Attrs, []Shape) (Shape, error)
	// Define, if set, states the op in others. Its result takes the place of the node as soon as that is built.
	Define func(*Node) *Node
	// Lower may return an equal node made of simpler ops. It sees only fixed shapes.
	Lower func(*Node) *Node
	// Kernel binds the op to buffers.
	Kernel func(*Node, Buffers) Task
	// Grad returns the gradient of each input, or nil where there is none, given the gradient of n.
	Grad func(n, grad *Node) []*Node

	View    bool // the result is the first input's memory
	InPlace bool // the result may overwrite an input of the same size
	Updates bool // the result overwrites the first input, which nothing else may read
	Impure  bool // the result changes from step to step
}

// Role says where an op may appear.
type Role int

// The roles.
const (
	ONNX     Role = iota // in any graph, and in exports
	Training             // in any graph; it is gone before export
	Engine               // only in what the engine derives
)

// Attr describes one setting of an op, and with it the op's ONNX form.
type Attr struct {
	Name    string
	Form    Form
	Default []int // nil if the setting is required
}

// Form is how ONNX stores a setting.
type Form int

// The forms.
const (
	IntAttr    Form = iota // an attribute of one integer
	ListAttr               // an attribute of several
	ConstInput             // a further input, which must be an int64 constant
)

// Buffers is the memory of one node in one machine.
type Buffers struct {
	Out     []float32
	In      [][]float32
	Env     *Env
	Stream  uint64 // tells this node's noise from any other's
	Threads int
	// Shared, if not nil, is common to the products of one shape that have the same right side.
	Shared *SharedProduct
}

// Env is what changes from step to step, besides the inputs.
type Env struct {
	Key      uint64  // seeds this step's noise
	Progress float32 // from 0 at the first step towards 1 at the last
	BadIndex atomic.Bool
}

// Task is a bound kernel. Its parts may run in any order, or at once, with the same result.
type Task struct {
	Parts int
	Run   func(part int)
}

func whole(run func()) Task { return Task{1, func(int) { run() }} }

// Split cuts rows of a given width into equal parts, one for each thread that they are worth. Values with the same
// rows are thus cut alike, and a thread mostly reads what it wrote itself.
func Split(threads, rows, width int, run func(lo, hi int)) Task {
	const grain = 1 << 12
	parts := max(min(threads, rows, rows*width/grain), 1)
	if parts == 1 {
		return Task{1, func(int) { run(0, rows) }}
	}
	return Task{parts, func(part int) { run(part*rows/parts, (part+1)*rows/parts) }}
}

// split is Split for a kernel that fills the result, which has as many rows.
func (b Buffers) split(rows, width int, run func(lo, hi int)) Task {
	inPlace := slices.ContainsFunc(b.In, func(in []float32) bool { return &in[0] == &b.Out[0] })
	if task := Split(b.Threads, rows, width, run); task.Parts == 1 || inPlace {
		return task
	}
	each := len(b.Out) / rows
	return Split(b.Threads, rows, width, func(lo, hi int) {
		kernel.Claim(b.Out[lo*each : hi*each])
		run(lo, hi)
	})
}

// Lookup returns the named row of the table, or nil.
func Lookup(name string) *Op { return table[name] }

// Names lists the ops that a graph may apply, in order.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(table)), func(name string) bool {
		return table[name].Role == Engine || table[name].Shape == nil
	})
}

// complete returns the settings with the defaults filled in.
func (op *Op) complete(given Attrs) (Attrs, error) {
	attrs := Attrs{}
	for _, attr := range op.Attrs {
		value, ok := given[attr.Name]
		if !ok {
			value = attr.Default
		}
		if !ok && value == nil || attr.Form == IntAttr && len(value) != 1 || len(value) > 2*MaxRank {
			return nil, fmt.Errorf("the setting %q is missing or of the wrong length", attr.Name)
		}
		attrs[attr.Name] = slices.Clone(value)
	}
	for name := range given {
		if _, ok := attrs[name]; !ok {
			return nil, fmt.Errorf("the setting %q is not supported", name)
		}
	}
	return attrs, nil
}

func (op *Op) resultType(attrs Attrs, in []*Node) (Type, error) {
	want, result := []byte(op.Types[:len(op.Types)-2]), op.Types[len(op.Types)-1]
	if n := len(want) - 1; n > 0 && want[n] == '*' {
		want = append(want[:n], slices.Repeat(want[n-1:n], max(len(in)-n, 0))...)
	}
	if len(in) != len(want) {
		return 0, fmt.Errorf("it takes %d inputs", len(want))
	}
	types := map[byte]Type{'f': Float, 'i': Index, 'b': Bool}
	for i, letter := range want {
		if _, ok := types[letter]; !ok {
			types[letter] = in[i].Type
		}
		if letter != '?' && types[letter] != in[i].Type {
			return 0, fmt.Errorf("input %d must be of type %v; convert it with Cast", i+1, types[letter])
		}
	}
	if result != 'c' {
		return types[result], nil
	}
	if to := Type(attrs.Int("to")); to.String() != "" {
		return to, nil
	}
	return 0, errors.New("the type must be float32, int64 or bool")
}
