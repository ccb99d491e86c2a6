package workflow

import (
	"context"
	"fmt"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/metrics"
)

// Agreement says how alike two senders divide the same cells.
type Agreement struct {
	Cells int `json:"cells"`
	metrics.Agreement
}

// Agree encodes tables with the senders of two runs or ONNX files, and compares their languages. The runs may differ
// in their features, vocabularies and lengths of message. Values on plainly another scale than either's training
// cells are refused, unless anyScale is set.
func Agree(ctx context.Context, models [2]string, paths []string, o tables.Options, anyScale bool) (Agreement, error) {
	o, remove, err := tables.Spool(paths, o)
	if err != nil {
		return Agreement{}, err
	}
	defer remove()
	var spoken [2]metrics.Interaction
	for i, path := range models {
		model, err := escell.Load(path)
		if err != nil {
			return Agreement{}, err
		}
		table, _, err := readFor(ctx, model, paths, inherit(o, trainedOptions(path)), Staining{AnyScale: anyScale})
		if err != nil {
			return Agreement{}, fmt.Errorf("for %s: %w", path, err)
		}
		spoken[i].Length = model.Length
		if spoken[i].Symbols, err = symbolsOf(ctx, model.WithThreads(o.Threads), table); err != nil {
			return Agreement{}, err
		}
	}
	return Agreement{spoken[0].Len(), metrics.Agree(&spoken[0], &spoken[1])}, nil
}
