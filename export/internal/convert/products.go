package convert

import (
	"slices"
	"strings"

	"github.com/escell/escell/sdk/graph"
)

func gemm(c Call) value {
	a, b := c.arg(0), c.arg(1)
	if c.int("transA", 0) != 0 {
		a = graph.Transpose(a, 1, 0)
	}
	if c.int("transB", 0) != 0 {
		b = graph.Transpose(b, 1, 0)
	}
	result := graph.Scale(graph.MatMul(a, b), c.float("alpha", 1))
	if !c.has(2) {
		return result
	}
	return graph.Add(result, graph.Scale(c.arg(2), c.float("beta", 1)))
}

func matMul(c Call) value { return multiply(c.arg(0), c.arg(1)) }

// multiply is MatMul that also takes a vector on either side.
func multiply(a, b value) value {
	switch {
	case len(b.Shape()) == 1:
		return withoutAxes(multiply(a, graph.Column(b)), -1)
	case len(a.Shape()) == 1:
		return withoutAxes(graph.MatMul(graph.Reshape(a, 1, -1), b), -2)
	}
	return graph.MatMul(a, b)
}

// term is an operand of an Einsum, with a letter for each axis.
type term struct {
	value
	letters []rune
}

// einsum contracts its inputs from left to right.
func einsum(c Call) value {
	left, right, explicit := strings.Cut(strings.ReplaceAll(c.text("equation", ""), " ", ""), "->")
	// The axes of an ellipsis get digits, counted from its end.
	const digits = "87654321"
	var terms []term
	widest := 0
	for i, letters := range strings.Split(left, ",") {
		if strings.Contains(letters, "...") {
			count := len(c.arg(i).Shape()) - len(letters) + 3
			letters, widest = strings.Replace(letters, "...", digits[len(digits)-count:], 1), max(widest, count)
		}
		t := term{c.arg(i), []rune(letters)}
		if len(slices.Compact(slices.Sorted(slices.Values(t.letters)))) != len(t.Shape()) || len(t.letters) != len(t.Shape()) {
			return c.errorf("the equation must give each axis of an input its own letter")
		}
		terms = append(terms, t)
	}
	if !explicit {
		right = "..."
		for _, letter := range slices.Sorted(slices.Values([]rune(left))) {
			if letter > '9' && strings.Count(left, string(letter)) == 1 {
				right += string(letter)
			}
		}
	}
	wanted := []rune(strings.Replace(right, "...", digits[len(digits)-widest:], 1))
	result := terms[0]
	for i, next := range terms[1:] {
		needed := slices.Clone(wanted)
		for _, later := range terms[i+2:] {
			needed = append(needed, later.letters...)
		}
		result = contract(result.sumOut(slices.Concat(needed, next.letters)), next.sumOut(slices.Concat(needed, result.letters)), needed)
	}
	return result.sumOut(wanted).arranged(wanted)
}

// sumOut sums over the axes whose letters are not needed.
func (t term) sumOut(needed []rune) term {
	var axes []int
	for _, letter := range without(t.letters, needed) {
		axes = append(axes, slices.Index(t.letters, letter))
	}
	if axes == nil {
		return t
	}
	return term{graph.Sum(t.value, axes...), among(t.letters, needed)}
}

func (t term) arranged(letters []rune) value {
	order := make([]int, len(letters))
	for i, letter := range letters {
		order[i] = slices.Index(t.letters, letter)
	}
	return permute(t.value, order)
}

func (t term) sizes(letters []rune) (sizes []int) {
	for _, letter := range letters {
		sizes = append(sizes, t.Dim(slices.Index(t.letters, letter)))
	}
	return sizes
}

// contract multiplies two terms as batches of matrices, over the letters that they share and that are not needed.
func contract(a, b term, needed []rune) term {
	shared := among(a.letters, b.letters)
	batch, inner, rows, columns := among(shared, needed), without(shared, needed), without(a.letters, shared), without(b.letters, shared)
	matrices := func(t term, rows, columns []rune) value {
		return reshapeTo(t.arranged(slices.Concat(batch, rows, columns)), append(t.sizes(batch), product(t.sizes(rows)), product(t.sizes(columns))))
	}
	result := graph.MatMul(matrices(a, rows, inner), matrices(b, inner, columns))
	if result.Err() == nil {
		result = reshapeTo(result, slices.Concat(result.Shape()[:len(batch)], a.sizes(rows), b.sizes(columns)))
	}
	return term{result, slices.Concat(batch, rows, columns)}
}

func among(letters, others []rune) []rune { return without(letters, without(letters, others)) }

func without(letters, others []rune) []rune {
	return slices.DeleteFunc(slices.Clone(letters), func(letter rune) bool { return slices.Contains(others, letter) })
}
