package escell

import (
	"errors"
	"slices"

	"github.com/escell/escell/internal/numbers"
)

// Types lists the cell types of a model that was trained with a hierarchy, and gives the place of each one's parent,
// which comes before it, or -1. Both are nil for any other model. A phenotype that has subtypes also has a
// child such as "T cell (no subtype)".
func (m *Model) Types() (names []string, parents []int) {
	for _, node := range m.sender.Types {
		names, parents = append(names, node.Name), append(parents, node.Parent)
	}
	return names, parents
}

// ConfidentTypes returns, for each cell, the place among [Model.Types] of the deepest type of which the model is 90%
// sure, or -1. It also returns a row for each cell with every type's probability. A parent's is the sum of its
// children's, and that of the cell's phenotype is its confidence. Values is as for Encode.
func (m *Model) ConfidentTypes(values []float32) (types []int64, probabilities []float32, err error) {
	width := len(m.sender.Types)
	if width == 0 {
		return nil, nil, errors.New("this model has no hierarchy of cell types; train it with one")
	}
	rows, err := m.count(values)
	if err != nil {
		return nil, nil, err
	}
	runner, err := m.types()
	if err != nil {
		return nil, nil, err
	}
	types, probabilities = make([]int64, rows), make([]float32, rows*width)
	err = runner.Stream(rows, m.threads, batch{values: values, width: m.width}.load, func(output, row int, src []float32) {
		if output == 0 {
			numbers.Copy(types[row:], src)
		} else {
			copy(probabilities[row*width:], src)
		}
	})
	if err == nil && slices.ContainsFunc(types, func(place int64) bool { return place < -1 || place >= int64(width) }) {
		err = errors.New("the model gave a type that is not in its hierarchy; its file is damaged")
	}
	return types, probabilities, err
}
