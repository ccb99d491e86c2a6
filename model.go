package escell

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/phenotypes"
)

// Model is a trained sender. It is safe for concurrent use; its fields must not be changed.
type Model struct {
	// Features names the values of one cell, in order.
	Features []string
	// Lexicon has an entry for each symbol, in order.
	Lexicon []phenotypes.Word
	// Length is the number of symbols for each cell. Above 1 a message is a sequence, which a 0 ends and pads.
	// The Lexicon then has an entry for each of Messages: those that training cells were given, commonest first.
	Length   int
	Messages [][]int64
	// Patch is set if the model looks at pixels. Features then names the channels, and a cell's values are its patch.
	Patch *cells.Patch
	// Neighbours, if not 0, says that a cell's values are its own and then those of that many of its nearest.
	Neighbours int
	// NicheTypes is set if the symbols are niches. Features then names the shares of these cell types around a cell.
	NicheTypes []string

	sender  *sendermodel.Sender
	width   int
	threads int
	// Each runner computes only what its callers need, and is built on first use.
	symbols, namings, novelty, types compiled
	checker                          func() (stain.Checker, error)
}

type compiled func() (*engine.Runner, error)

func newModel(sender *sendermodel.Sender) *Model {
	sender = sender.Guarded()
	compile := func(outputs ...string) compiled {
		return sync.OnceValues(func() (*engine.Runner, error) {
			return engine.NewRunner(ops.FunctionOf(sender.Function.Only(outputs...)), 0)
		})
	}
	naming := []string{sender.Entry(), "confidence"}
	if sender.Length > 1 {
		naming = append(naming, "symbol")
	}
	var types []string
	if sender.Surroundings != nil {
		types = sender.Surroundings.Types
	}
	return &Model{
		Neighbours: sender.Neighbours, NicheTypes: types,
		Features: sender.Features, Lexicon: sender.Lexicon, Length: sender.Length, Messages: sender.Messages, Patch: sender.Patch,
		sender: sender, width: ops.Shape(sender.Shape()).Size(), checker: sync.OnceValues(sender.Checker),
		symbols: compile("symbol"), namings: compile(naming...), novelty: compile("novelty"),
		types: compile(sendermodel.ConfidentType, sendermodel.TypeProbabilities),
	}
}

// WithThreads returns a model that uses at most that many threads in a call. The default, 0, is every core.
func (m *Model) WithThreads(threads int) *Model {
	limited := *m
	limited.threads = threads
	return &limited
}

// ONNX returns the content of sender.onnx.
func (m *Model) ONNX() ([]byte, error) { return export.Marshal(m.sender.Model) }

// Width returns the number of values for each cell: one for each feature, or those of a whole patch or neighbourhood.
func (m *Model) Width() int { return m.width }

// HasNovelty reports whether the model can tell novel cells. Any that was trained on measurements can.
func (m *Model) HasNovelty() bool { return m.sender.Has("novelty") }

// ErrPixels is wrapped by the error of a model that looks at pixels and is given measurements.
var ErrPixels = errors.New("the model looks at pixels, not at a table of measurements")

// sees returns an error unless the table holds what the model looks at.
func (m *Model) sees(table *cells.Table) error {
	switch {
	case m.Patch == nil && table.Patches != nil:
		return errors.New("the model was trained on measurements, not on pixels; give it a table, such as one from escell measure")
	case m.Patch != nil && table.Patches == nil:
		return ErrPixels
	case m.Patch != nil && (!slices.Equal(table.Patches.Shape(len(table.Features)), m.sender.Shape()) || table.Patches.Tiles != m.Patch.Tiles):
		return fmt.Errorf("the model needs patches of %d channels like %+v, and was given %d like %+v", len(m.Features), *m.Patch, len(table.Features), table.Patches.Patch)
	}
	return nil
}
