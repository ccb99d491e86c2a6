// Package sendermodel is the sender of a run on cells, as sender.onnx holds it: a graph, and the metadata that says
// what it sees and what its symbols mean.
package sendermodel

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/hierarchy"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/phenotypes"
)

// The metadata keys of sender.onnx. Each value is JSON.
const (
	keyFeatures     = "escell.features"
	keyLexicon      = "escell.lexicon"
	keyMessages     = "escell.messages"
	keyPatch        = "escell.patch"
	keyNeighbours   = "escell.neighbours"
	keySurroundings = "escell.surroundings"
	keyProfile      = "escell.profile"
	keyCalibration  = "escell.calibration"
	keyStaining     = "escell.staining"
)

// Description is what a sender sees, and what it can say.
type Description struct {
	Features []string
	// Patch is set if it looks at pixels.
	Patch *cells.Patch
	// Neighbours is how many of a cell's nearest it sees after the cell. Surroundings is set if its symbols are niches.
	Neighbours   int
	Surroundings *Surroundings
	// Lexicon has an entry for each symbol or, if it says sequences, for each of Messages.
	Lexicon  []phenotypes.Word
	Messages [][]int64
}

// Sender is a sender whose graph has been checked against its description. It is never changed.
type Sender struct {
	export.Model
	Description
	// Length is the number of symbols for each cell.
	Length int
	// Types lists the cell types, if it has a hierarchy.
	Types []hierarchy.Node
}

// New describes a trained sender, which has the output "confidence", and numbers its lexicon. The checker describes its training cells.
func New(sender graph.Function, d Description, c *Calibration, checker stain.Checker) (*Sender, error) {
	d.Number()
	metadata := d.sight()
	metadata[keyLexicon], metadata[keyCalibration], metadata[keyProfile] = d.Lexicon, c, checker.Profile
	if checker.Reference != nil {
		metadata[keyStaining] = checker.Reference
	}
	if d.Messages != nil {
		metadata[keyMessages] = d.Messages
	}
	model, err := runfolder.NewModel(sender, metadata)
	if err != nil {
		return nil, err
	}
	return Read(model)
}

// ReceiverModel returns the model of the receiver that goes with the sender.
func (d Description) ReceiverModel(receiver graph.Function) (export.Model, error) {
	return runfolder.NewModel(receiver, d.sight())
}

// sight returns the metadata that both agents have.
func (d Description) sight() map[string]any {
	metadata := map[string]any{keyFeatures: d.Features}
	if d.Patch != nil {
		metadata[keyPatch] = d.Patch
	}
	if d.Neighbours > 0 {
		metadata[keyNeighbours] = d.Neighbours
	}
	if d.Surroundings != nil {
		metadata[keySurroundings] = d.Surroundings
	}
	return metadata
}

// Read takes a sender's description from its metadata.
func Read(model export.Model) (*Sender, error) {
	if model.Metadata[keyFeatures] == "" {
		return nil, errors.New("it is not a sender for cells, or it is cut short; name a run folder or its sender.onnx, and for a run of triplets use escell triplets")
	}
	s := &Sender{Model: model, Length: 1}
	err := runfolder.ReadMetadata(model, map[string]any{
		keyFeatures: &s.Features, keyLexicon: &s.Lexicon, keyMessages: &s.Messages, keyPatch: &s.Patch,
		keyNeighbours: &s.Neighbours, keySurroundings: &s.Surroundings, keyTypes: &s.Types,
	})
	if err != nil {
		return nil, err
	}
	if shape := s.Function.Output("symbol").Shape(); len(shape) == 2 && shape[1] > 1 {
		s.Length = shape[1]
	}
	if !s.fitsAround() || !s.fits() || !s.typesFit() {
		return nil, fmt.Errorf("its graph does not fit its %d features and the %d words of its lexicon", len(s.Features), len(s.Lexicon))
	}
	return s, nil
}

func (s *Sender) fits() bool {
	inputs := s.Function.Inputs()
	if len(inputs) != 1 || !slices.Equal(inputs[0].Shape(), append([]int{graph.N}, s.Shape()...)) || !s.Has(s.Entry()) || !s.Has("confidence") {
		return false
	}
	vocabulary := s.Function.Output("scores").Dim(-1)
	if s.Length == 1 {
		return vocabulary == len(s.Lexicon) && s.Messages == nil
	}
	outside := func(symbol int64) bool { return symbol < 1 || symbol >= int64(vocabulary) }
	return len(s.Messages) == len(s.Lexicon) && !slices.ContainsFunc(s.Messages, func(message []int64) bool {
		return len(message) > s.Length || slices.ContainsFunc(message, outside)
	})
}

// Has reports whether the sender has an output of that name, with one number for each cell.
func (s *Sender) Has(output string) bool {
	return slices.Equal(s.Function.Output(output).Shape(), []int{graph.N})
}

// Entry names the output that holds each cell's place in the lexicon.
func (s *Sender) Entry() string {
	if s.Length > 1 {
		return "entry"
	}
	return "symbol"
}

// Shape returns the shape of one cell's values.
func (d Description) Shape() []int {
	if d.Patch != nil {
		return d.Patch.Shape(len(d.Features))
	}
	if d.Neighbours > 0 {
		return []int{1 + d.Neighbours, len(d.Features)}
	}
	return []int{len(d.Features)}
}

// With returns the sender with a further output.
func (s *Sender) With(name string, output graph.Value) *Sender {
	extended := *s
	extended.Function = s.Function.With(name, output)
	return &extended
}

// measured is true for each cell that has any value.
func (s *Sender) measured() graph.Value {
	own := s.Function.Inputs()[0]
	if s.Neighbours > 0 {
		own = graph.Position(own, 0)
	}
	present := graph.Cast(graph.Less(graph.Abs(own), graph.Scalar(math.MaxFloat32)), graph.Float)
	return graph.Less(graph.Scalar(0), graph.Sum(present, -1))
}

// Guarded returns the sender with the entry -1 and a confidence of 0 for a cell that has no measurement.
func (s *Sender) Guarded() *Sender {
	if s.Patch != nil {
		return s
	}
	measured := s.measured()
	guard := func(output string, none graph.Value) graph.Value {
		value := s.Function.Output(output)
		if node := ops.NodeOf(value); node.Is("Where") { // It is guarded already.
			value = graph.Value(ops.Wrap(node.In[1]))
		}
		return graph.Where(measured, value, none)
	}
	return s.With(s.Entry(), guard(s.Entry(), graph.Cast(graph.Scalar(-1), graph.Index))).With("confidence", guard("confidence", graph.Scalar(0)))
}

// Checker returns what compares new samples with the training cells. It is read only on demand, as it is the bulk of the metadata.
func (s *Sender) Checker() (stain.Checker, error) {
	c := stain.Checker{Features: s.Features}
	err := runfolder.ReadMetadata(s.Model, map[string]any{keyProfile: &c.Profile, keyStaining: &c.Reference})
	if err == nil && c.Profile != nil && len(c.Profile) != len(s.Features) {
		err = fmt.Errorf("its metadata %s is damaged", keyProfile)
	}
	if err == nil && c.Reference != nil {
		err = c.Reference.Check(len(s.Features))
	}
	if err != nil {
		return c, fmt.Errorf("the model: %w", err)
	}
	return c, nil
}
