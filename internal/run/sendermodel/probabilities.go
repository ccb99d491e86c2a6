package sendermodel

import (
	"errors"

	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk/graph"
)

// Probabilities returns the function that gives each phenotype's probability, and the phenotypes. A cell with no
// measurement gets zeros.
func (s *Sender) Probabilities() (f graph.Function, phenotypes []string, err error) {
	var c *Calibration
	if err := runfolder.ReadMetadata(s.Model, map[string]any{keyCalibration: &c}); err != nil {
		return f, nil, err
	}
	if c == nil || s.Length > 1 || s.Patch != nil {
		return f, nil, errors.New("only a model that gives one symbol for a row of measurements has probabilities")
	}
	shares, phenotypes := c.Probabilities(s.Function.Output("scores"), s.Lexicon)
	shares = graph.Mul(shares, graph.Column(graph.Cast(s.measured(), graph.Float)))
	return s.Function.With("probabilities", shares).Only("probabilities"), phenotypes, nil
}
