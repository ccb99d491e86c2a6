package sendermodel

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/hierarchy"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/phenotypes"
)

// The outputs of a sender that has a hierarchy, and its metadata: the parents as trained, and the types of the lexicon as it is.
const (
	TypeProbabilities = "type_probabilities"
	ConfidentType     = "confident_type"

	keyHierarchy = "escell.hierarchy"
	keyTypes     = "escell.types"
)

// WithHierarchy returns the sender with a probability for each type of a hierarchy over its classes, and with each
// cell's deepest type that is 90% sure. Without parents, or if it says sequences, it stays as it is.
func (s *Sender) WithHierarchy(parents hierarchy.Parents) (*Sender, error) {
	if parents == nil || s.Length > 1 {
		return s, nil
	}
	text, err := json.Marshal(parents)
	if err != nil {
		return nil, err
	}
	arranged := *s
	arranged.Metadata = maps.Clone(s.Metadata)
	arranged.Metadata[keyHierarchy] = string(text)
	return arranged.WithLexicon(s.Lexicon)
}

// addTypes gives a model the outputs and the types of its hierarchy, if it has one.
func (s *Sender) addTypes(model *export.Model, c *Calibration, lexicon []phenotypes.Word) error {
	const sure = 0.9
	var parents hierarchy.Parents
	if err := runfolder.ReadMetadata(*model, map[string]any{keyHierarchy: &parents}); err != nil || parents == nil {
		return err
	}
	if err := parents.Check(); err != nil {
		return err
	}
	var before, after []string
	for _, w := range lexicon {
		before, after = append(before, w.Family()), append(after, w.Phenotype)
	}
	shares, names := c.Probabilities(model.Function.Output("scores"), lexicon)
	nodes := parents.Renamed(before, after).Tree(names)
	if len(nodes) == 0 {
		return errors.New("no symbol names a type of the hierarchy")
	}

	// A type's probability is the sum over the phenotypes beneath it. Its depth ranks it, unless it only repeats its parent.
	under, depths := make([]float32, len(names)*len(nodes)), make([]float32, len(nodes))
	for i, node := range nodes {
		if depths[i] = 1; node.Parent >= 0 {
			depths[i] += depths[node.Parent]
		}
		if node.Phenotype == "" {
			continue
		}
		for above, row := i, slices.Index(names, node.Phenotype); above >= 0; above = nodes[above].Parent {
			under[row*len(nodes)+above] = 1
		}
		if node.Name != node.Phenotype {
			depths[i] = 0
		}
	}
	probabilities := graph.MatMul(shares, graph.Const(under, len(names), len(nodes)))
	if s.Patch == nil {
		probabilities = graph.Mul(probabilities, graph.Column(graph.Cast(s.measured(), graph.Float)))
	}
	ranks := graph.Mul(graph.Sub(graph.Scalar(1), graph.Cast(graph.Less(probabilities, graph.Scalar(sure)), graph.Float)), graph.Const(depths))
	deepest := graph.Where(graph.Less(graph.Scalar(0), graph.Largest(ranks, -1)), graph.ArgMax(ranks), graph.Cast(graph.Scalar(-1), graph.Index))
	model.Function = model.Function.With(TypeProbabilities, probabilities).With(ConfidentType, deepest)
	text, err := json.Marshal(nodes)
	model.Metadata[keyTypes] = string(text)
	return err
}

// typesFit reports whether the list of types is a tree, and matches the graph.
func (s *Sender) typesFit() bool {
	for i, node := range s.Types {
		if node.Parent < -1 || node.Parent >= i {
			return false
		}
	}
	return s.Types == nil || s.Has(ConfidentType) && slices.Equal(s.Function.Output(TypeProbabilities).Shape(), []int{graph.N, len(s.Types)})
}
