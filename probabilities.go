package escell

import (
	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
)

// Probabilities returns a row for each cell with the probability of each phenotype, in the order in which the Lexicon
// first names them. A symbol that names none has a column of its own, called "". The probability of a cell's own
// phenotype is its confidence, and a cell with no measurement has zeros. Values is as for Encode.
func (m *Model) Probabilities(values []float32) (probabilities []float32, phenotypes []string, err error) {
	function, phenotypes, err := m.sender.Probabilities()
	if err != nil {
		return nil, nil, err
	}
	rows, err := m.count(values)
	if err != nil {
		return nil, nil, err
	}
	runner, err := engine.NewRunner(ops.FunctionOf(function), 0)
	if err != nil {
		return nil, nil, err
	}
	probabilities = make([]float32, rows*len(phenotypes))
	store := func(_, row int, src []float32) { copy(probabilities[row*len(phenotypes):], src) }
	return probabilities, phenotypes, runner.Stream(rows, m.threads, batch{values: values, width: m.width}.load, store)
}
