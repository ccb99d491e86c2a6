package runtimes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/graph"
)

// maxElements bounds what the matrices of one rewritten sender hold in all.
const maxElements = 1 << 26

// rewriter turns each value in the graph of a single cell into a matrix with one row for each cell.
type rewriter struct {
	target
	rows    map[*ops.Node]value
	varying map[*ops.Node]bool
	budget  int
	pixels  bool // the sender looks at patches
}

func (t target) rewrite(f *ops.Function) (*ops.Function, error) {
	if len(f.Inputs) != 1 || len(f.Inputs[0].Shape) < 2 {
		return nil, errors.New("only a sender that takes the values of one cell at a time can be rewritten")
	}
	cell, err := f.Sized(1, 0)
	if err == nil {
		cell.Outputs, err = ops.Fold(cell.Outputs, maxElements)
	}
	if err != nil {
		return nil, err
	}
	given := wrap(f.Inputs[0])
	r := &rewriter{target: t, varying: map[*ops.Node]bool{}, budget: maxElements, pixels: len(given.Shape()) > 2}
	if r.pixels {
		given = graph.Reshape(given, 0, cell.Inputs[0].Shape.Size())
	}
	r.rows = map[*ops.Node]value{cell.Inputs[0]: given}
	rewritten := &ops.Function{Inputs: f.Inputs}
	for i, n := range cell.Outputs {
		rewritten = rewritten.With(f.Names[i], ops.NodeOf(r.output(n)))
	}
	return rewritten, rewritten.Err()
}

func (r *rewriter) output(n *ops.Node) value {
	if r.argMax && n.Is("ArgMax") && len(n.Shape) == 1 && n.In[0].Shape.Size() == wrap(n.In[0]).Dim(n.Attrs.Int("axis")) {
		return wrap(ops.Apply("ArgMax", ops.Attrs{"axis": {1}, "keepdims": {0}}, ops.NodeOf(r.row(n.In[0]))))
	}
	// onnx-go returns an output only if no other node reads it.
	x := r.copied(r.row(n))
	if len(n.Shape) == 2 {
		return x
	}
	return graph.Reshape(x, append([]int{0}, n.Shape[1:]...)...)
}

// row returns the matrix that stands for a node.
func (r *rewriter) row(n *ops.Node) value {
	if n.Err != nil {
		return wrap(n)
	}
	if _, done := r.rows[n]; !done {
		r.rows[n] = r.build(n)
	}
	return r.rows[n]
}

var layoutOps = []string{"Concat", "Expand", "Gather", "GatherElements", "Identity", "Reshape", "Slice", "Transpose"}

func (r *rewriter) build(n *ops.Node) value {
	name := n.Op.Name
	// Zero times an infinity is NaN.
	zeroOrNaN := func(x *ops.Node) value { return graph.Mul(r.row(x), r.constant(make([]float32, x.Shape.Size()))) }
	if x := missingFilled(n); x != nil {
		return r.dropNaN(graph.Add(r.row(x), zeroOrNaN(x)))
	}
	if x := testedForPresence(n); x != nil {
		return r.dropNaN(graph.Add(zeroOrNaN(x), r.constant(slices.Repeat([]float32{1}, x.Shape.Size()))))
	}
	switch {
	case slices.Contains(r.native, name):
		return r.elementwise(n)
	case slices.Contains(layoutOps, name) && (!n.Is("Gather") && !n.Is("GatherElements") || !r.varies(n.In[1])):
		return r.move(n)
	case n.Is("Cast") && (n.Type == ops.Float || n.In[0].Type == ops.Bool || n.Type == ops.Index && isIntegral(n.In[0], map[*ops.Node]bool{})):
		return r.row(n.In[0])
	case n.Is("Conv") || n.Is("MaxPool"):
		return r.window(n)
	case n.Is("MatMul"):
		return r.product(n)
	case n.Is("ReduceSum") || n.Is("ReduceMax"):
		return r.reduce(n)
	case decompositions[name] == nil:
		return graph.Errorf("it has no op %s", name)
	}
	in := make([]value, len(n.In))
	for i, x := range n.In {
		if in[i] = wrap(x); x.Type != ops.Float {
			in[i] = graph.Cast(in[i], graph.Float)
		}
	}
	return r.row(ops.NodeOf(decompositions[name](n, in)))
}

// isIntegral reports whether a value can hold only whole numbers, so that it needs no rounding to be an index.
func isIntegral(n *ops.Node, known map[*ops.Node]bool) bool {
	keepsWhole := slices.Contains(layoutOps, n.Op.Name) || slices.Contains([]string{"Add", "Cast", "MatMul", "Mul", "ReduceSum", "Sub", "Where"}, n.Op.Name)
	known[n] = known[n] || n.Type != ops.Float ||
		n.Is("Const") && !slices.ContainsFunc(n.Data, func(x float32) bool { return x != float32(int(x)) }) ||
		keepsWhole && !slices.ContainsFunc(n.In, func(in *ops.Node) bool { return !isIntegral(in, known) })
	return known[n]
}

// varies reports whether a value depends on the cell.
func (r *rewriter) varies(n *ops.Node) bool {
	if _, known := r.varying[n]; !known {
		r.varying[n] = n.Is("Input") || slices.ContainsFunc(n.In, r.varies)
	}
	return r.varying[n]
}

// constantValues returns the numbers of a value that does not depend on the cell. It is nil if there are too many.
func constantValues(x value) []float32 {
	folded, err := ops.Fold([]*ops.Node{ops.NodeOf(x)}, maxElements)
	if err != nil {
		return nil
	}
	return folded[0].Data
}

func (r *rewriter) constant(numbers []float32) value {
	if r.rowConstants {
		return graph.Const(numbers, 1, len(numbers))
	}
	return graph.Const(numbers)
}

// copied returns x as a new value.
func (r *rewriter) copied(x value) value {
	return graph.Mul(x, r.constant(slices.Repeat([]float32{1}, x.Dim(1))))
}

// filler lists the entries of a sparse matrix. Repeated entries are summed.
type filler func(add func(from, to int, weight float32))

// linear multiplies x by a matrix of the given width.
func (r *rewriter) linear(x value, width int, fill filler) value {
	if x.Err() != nil {
		return x
	}
	return graph.MatMul(x, r.matrix(x.Dim(1), width, fill))
}

func (r *rewriter) matrix(height, width int, fill filler) value {
	if r.budget -= height * width; r.budget < 0 || width == 0 {
		return tooLarge()
	}
	matrix := make([]float32, height*width)
	fill(func(from, to int, weight float32) { matrix[from*width+to] += weight })
	return graph.Const(matrix, height, width)
}

func tooLarge() value {
	return wrap(ops.Fail(fmt.Errorf("its matrices would take more than the limit of %d MiB", 4*maxElements>>20)))
}

// pick returns the given columns of x. One that x does not have is zero.
func (r *rewriter) pick(x value, columns []float32) value {
	if x.Err() != nil || inOrder(columns, x) {
		return x
	}
	plane := 1
	if r.pixels {
		plane = planeOf(columns, x.Dim(1))
	}
	choice := r.matrix(x.Dim(1)/plane, len(columns)/plane, func(add func(int, int, float32)) {
		for to := 0; to < len(columns); to += plane {
			if from := int(columns[to]); from >= 0 && from < x.Dim(1) {
				add(from/plane, to/plane, 1)
			}
		}
	})
	if plane == 1 || choice.Err() != nil {
		return graph.MatMul(x, choice)
	}
	return convolved(x, plane, 1, graph.Const(constantValues(graph.Transpose(choice, 1, 0)), choice.Dim(1), choice.Dim(0), 1, 1))
}

// inOrder reports whether some columns are all those of x, as they stand.
func inOrder(columns []float32, x value) bool {
	return slices.Equal(columns, numbers.Span[float32](0, x.Dim(1)))
}

// operand is an input of an op in the layout that the op needs: a matrix, or else fixed numbers.
type operand struct {
	row     value
	numbers []float32
}

// operand lays out a node as arrange lays out a value of its shape.
func (r *rewriter) operand(n *ops.Node, arrange func(value) value) operand {
	if !r.varies(n) {
		return operand{numbers: constantValues(arrange(graph.Cast(wrap(n), graph.Float)))}
	}
	if slices.Contains([]string{"Expand", "Reshape", "Slice", "Transpose"}, n.Op.Name) { // Compose the two layouts, for one matrix.
		return r.operand(n.In[0], func(x value) value { return arrange(wrap(n.With(ops.NodeOf(x)))) })
	}
	return operand{row: r.pick(r.row(n), constantValues(arrange(arange(n.Shape...))))}
}

func (r *rewriter) elementwise(n *ops.Node) value {
	if len(n.In) == 1 {
		return wrap(n.With(ops.NodeOf(r.row(n.In[0]))))
	}
	broadcast := func(x value) value { return graph.Expand(x, n.Shape...) }
	return r.pair(n.Op.Name, r.operand(n.In[0], broadcast), r.operand(n.In[1], broadcast))
}

// pair applies an op to two operands of one width. A constant is safe only on the right of Add or Mul.
func (r *rewriter) pair(op string, a, b operand) value {
	commutes := op == "Add" || op == "Mul"
	if a.numbers != nil && commutes {
		a, b = b, a
	}
	filled := func(like value, numbers []float32) value {
		return graph.Add(graph.Mul(like, r.constant(make([]float32, len(numbers)))), r.constant(numbers))
	}
	switch {
	case a.numbers != nil:
		a.row = filled(b.row, a.numbers)
	case b.numbers != nil && commutes:
		b.row = r.constant(b.numbers)
	case b.numbers != nil:
		b.row = filled(a.row, b.numbers)
	case a.row == b.row: // onnx-go keeps one edge between two nodes.
		b.row = r.copied(b.row)
	}
	return wrap(ops.Apply(op, nil, ops.NodeOf(a.row), ops.NodeOf(b.row)))
}

// move finds where an op puts each element by running it on the elements' numbers, one input at a time.
func (r *rewriter) move(n *ops.Node) value {
	moved := len(n.In)
	if !n.Is("Concat") {
		moved = 1 // The rest are indices.
	}
	var parts []operand
	for i := range moved {
		parts = append(parts, r.operand(n.In[i], func(x value) value {
			in, absent := slices.Clone(n.In), graph.Scalar(-1)
			if !r.varies(n.In[i]) {
				absent = graph.Scalar(0)
			}
			for j := range moved {
				in[j] = ops.NodeOf(graph.Expand(absent, n.In[j].Shape...))
			}
			in[i] = ops.NodeOf(x)
			return wrap(n.With(in...))
		}))
	}
	first := max(slices.IndexFunc(parts, func(part operand) bool { return part.numbers == nil }), 0)
	sum := parts[first].row
	for _, part := range slices.Delete(parts, first, first+1) {
		sum = r.pair("Add", operand{row: sum}, part)
	}
	return sum
}

// product lists, for each element of a MatMul's result, the pairs of elements whose products it sums.
func (r *rewriter) product(n *ops.Node) value {
	a, b, width := n.In[0], n.In[1], n.Shape.Size()
	terms, columns, batch := wrap(a).Dim(-1), wrap(b).Dim(-1), b.Shape[:len(b.Shape)-2]
	if width*terms > ops.MaxIndex {
		return tooLarge()
	}
	shape := slices.Concat(n.Shape, []int{terms})
	left := func(x value) value {
		return graph.Expand(graph.Split(x, 1, terms), shape...)
	}
	right := func(x value) value {
		x = graph.Reshape(x, -1, 1, terms, columns)
		x = graph.Reshape(graph.Transpose(x, 0, 1, 3, 2), slices.Concat(batch, []int{1, columns, terms})...)
		return graph.Expand(x, shape...)
	}
	if !r.varies(a) {
		a, b, left, right = b, a, right, left
	}
	weights := r.operand(b, right)
	if weights.numbers == nil {
		return r.sum(r.pair("Mul", r.operand(a, left), weights), numbers.Span[float32](0, width*terms), terms)
	}
	return r.linear(r.row(a), width, func(add func(int, int, float32)) {
		for i, from := range constantValues(left(arange(a.Shape...))) {
			add(int(from), i/terms, weights.numbers[i])
		}
	})
}

// sum adds up the given columns of x, in runs.
func (r *rewriter) sum(x value, columns []float32, run int) value {
	if run == 1 {
		return r.pick(x, columns)
	}
	if taps := tapsFor(run); r.pixels && taps > 1 && x.Err() == nil && inOrder(columns, x) {
		sums := len(columns) / taps
		ones := graph.Const(slices.Repeat([]float32{1}, taps), 1, 1, 1, taps)
		return r.sum(convolved(x, sums, taps, ones), numbers.Span[float32](0, sums), run/taps)
	}
	return r.linear(x, len(columns)/run, func(add func(int, int, float32)) {
		for i, from := range columns {
			add(int(from), i/run, 1)
		}
	})
}

func (r *rewriter) reduce(n *ops.Node) value {
	from := n.In[0]
	var kept, gone []int
	for axis := range from.Shape {
		if axes := n.Attrs["axes"]; len(axes) == 0 || slices.Contains(axes, axis) || slices.Contains(axes, axis-len(from.Shape)) {
			gone = append(gone, axis)
		} else {
			kept = append(kept, axis)
		}
	}
	x, width := r.row(from), n.Shape.Size()
	columns, run := constantValues(graph.Transpose(arange(from.Shape...), append(kept, gone...)...)), from.Shape.Size()/width
	if n.Is("ReduceSum") {
		return r.sum(x, columns, run)
	}
	// A pairwise reduction: each pass halves every run.
	for ; run > 1; run = (run + 1) / 2 {
		var first, second []float32
		for elements := range slices.Chunk(columns, run) {
			for pair := range slices.Chunk(elements, 2) {
				first, second = append(first, pair[0]), append(second, pair[len(pair)-1])
			}
		}
		x, columns = graph.Max(r.pick(x, first), r.pick(x, second)), numbers.Span[float32](0, len(first))
	}
	return x
}
