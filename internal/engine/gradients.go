package engine

import (
	"errors"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"sync"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	// Gorgonia's tensor package needs this module at a version that knows today's Go.
	_ "go4.org/unsafe/assume-no-moving-gc"

	"github.com/escell/escell/internal/engine/ops"
)

// GorgoniaLock guards the pools that all of Gorgonia's graphs share. It is held while one is built, or runs on
// Gorgonia's own machine.
var GorgoniaLock sync.Mutex

// Gradients has Gorgonia derive the gradient of a lowered scalar with respect to some of its leaves.
// A leaf that the loss does not depend on gets nil.
func Gradients(loss *ops.Node, leaves []*ops.Node) (grads []*ops.Node, err error) {
	GorgoniaLock.Lock()
	defer GorgoniaLock.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("deriving the gradients: %v", cause)
		}
	}()
	t := newTape()
	t.markPaths(loss, leaves)
	var reached gorgonia.Nodes
	for _, leaf := range leaves {
		if t.onPath[leaf] {
			reached = append(reached, t.hold(leaf))
		}
	}
	if len(reached) == 0 {
		return nil, errors.New("the loss depends on no trainable weight")
	}
	seed := ops.Const(ops.Float, []float32{1}, loss.Shape...)
	derived, err := gorgonia.Backpropagate(gorgonia.Nodes{t.hold(loss)}, gorgonia.Nodes{t.hold(seed)}, reached)
	if err != nil {
		return nil, fmt.Errorf("deriving the gradients: %w", err)
	}
	grads = make([]*ops.Node, len(leaves))
	for i, leaf := range leaves {
		if t.onPath[leaf] {
			grads[i], derived = t.read(derived[0]), derived[1:]
		}
	}
	return grads, nil
}

// tape is a graph as Gorgonia holds it. Gorgonia sees each value as a flat vector: shapes are the op table's business.
type tape struct {
	graph  *gorgonia.ExprGraph
	held   map[*ops.Node]*gorgonia.Node
	source map[*gorgonia.Node]*ops.Node
	onPath map[*ops.Node]bool // a gradient flows from the loss, through the node, to a leaf
	env    *ops.Env           // for a tape that runs
}

func newTape() *tape {
	return &tape{graph: gorgonia.NewGraph(), held: map[*ops.Node]*gorgonia.Node{}, source: map[*gorgonia.Node]*ops.Node{}}
}

func (t *tape) markPaths(loss *ops.Node, leaves []*ops.Node) {
	order, trainable := ops.Sorted(loss), map[*ops.Node]bool{}
	for _, leaf := range leaves {
		trainable[leaf] = true
	}
	for _, n := range order {
		for _, in := range n.In {
			trainable[n] = trainable[n] || trainable[in] && n.Op.Grad != nil && n.Type == ops.Float
		}
	}
	t.onPath = map[*ops.Node]bool{loss: trainable[loss]}
	for _, n := range slices.Backward(order) {
		for _, in := range n.In {
			t.onPath[in] = t.onPath[in] || t.onPath[n] && trainable[in]
		}
	}
}

// hold returns Gorgonia's node for n, adding it if need be. Every node gets a name or hash of its own,
// because Gorgonia merges those that look alike. It may panic, as Gorgonia does, so its callers recover.
func (t *tape) hold(n *ops.Node) *gorgonia.Node {
	if held, ok := t.held[n]; ok {
		return held
	}
	if n.Err != nil {
		panic(n.Err)
	}
	children := make(gorgonia.Nodes, len(n.In))
	for i, in := range n.In {
		children[i] = t.hold(in)
	}
	var held *gorgonia.Node
	if id := len(t.held); len(children) == 0 {
		held = gorgonia.NewVector(t.graph, tensor.Float32, gorgonia.WithShape(flat(n)...), gorgonia.WithName(strconv.Itoa(id)))
	} else {
		held = gorgonia.Must(gorgonia.ApplyOp(&tapeOp{t, n, uint32(id)}, children...))
	}
	t.held[n], t.source[held] = held, n
	return held
}

// read returns the node for one of Gorgonia's. The only nodes that Gorgonia makes itself are the sums of gradients.
func (t *tape) read(held *gorgonia.Node) *ops.Node {
	if n, ok := t.source[held]; ok {
		return n
	}
	if op := held.Op().String(); op != "+ false" {
		panic("Gorgonia added the unexpected op " + op)
	}
	var terms []*ops.Node
	for children := t.graph.From(held.ID()); children.Next(); {
		terms = append(terms, t.read(children.Node().(*gorgonia.Node)))
	}
	n := ops.Apply("Add", nil, terms...)
	t.held[n], t.source[held] = held, n
	return n
}

// flat is the shape that Gorgonia sees. It is never 1, which Gorgonia would take for a scalar.
func flat(n *ops.Node) tensor.Shape { return tensor.Shape{max(n.Shape.Size(), 2)} }

// tapeOp presents one node to Gorgonia.
type tapeOp struct {
	tape *tape
	node *ops.Node
	id   uint32
}

var _ gorgonia.SDOp = (*tapeOp)(nil)

func (o *tapeOp) Arity() int            { return len(o.node.In) }
func (o *tapeOp) ReturnsPtr() bool      { return false }
func (o *tapeOp) CallsExtern() bool     { return false }
func (o *tapeOp) OverwritesInput() int  { return -1 }
func (o *tapeOp) Hashcode() uint32      { return o.id }
func (o *tapeOp) String() string        { return o.node.Op.Name }
func (o *tapeOp) WriteHash(h hash.Hash) { fmt.Fprint(h, "escell", o.id) }

func (o *tapeOp) Type() hm.Type {
	vector := gorgonia.TensorType{Dims: 1, Of: tensor.Float32}
	return hm.NewFnType(slices.Repeat([]hm.Type{vector}, o.Arity()+1)...)
}

func (o *tapeOp) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) { return flat(o.node), nil }

func (o *tapeOp) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	in := make([][]float32, len(inputs))
	for i, input := range inputs {
		in[i] = input.Data().([]float32)[:o.node.In[i].Shape.Size()]
	}
	return vector(o.node.Run(in, o.tape.env)), nil
}

func (o *tapeOp) DiffWRT(inputs int) []bool {
	wrt := make([]bool, inputs)
	for i, in := range o.node.In {
		wrt[i] = o.tape.onPath[o.node] && o.tape.onPath[in]
	}
	return wrt
}

func (o *tapeOp) SymDiff(inputs gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	held := make(gorgonia.Nodes, len(inputs))
	for i, g := range o.node.Op.Grad(o.node, o.tape.read(grad)) {
		if o.tape.onPath[o.node.In[i]] {
			held[i] = o.tape.hold(g)
		}
	}
	return held, nil
}
