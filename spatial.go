package escell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run/eval"
	"github.com/escell/escell/internal/run/nicherun"
	"github.com/escell/escell/sdk/cells"
)

// Spatial reports whether the model looks around each cell: at the types there, or at its neighbours' measurements.
// It then needs whole samples with positions; see [Model.NameTable].
func (m *Model) Spatial() bool { return m.NicheTypes != nil || m.Neighbours > 0 }

// NameTable is [Model.Name] for a spatial model. The table must hold whole samples, with X and Y. For niches it needs
// each cell's type as its label; otherwise it needs the model's features, in order and corrected for their staining.
func (m *Model) NameTable(ctx context.Context, table *cells.Table) (naming Naming, err error) {
	if m.NicheTypes != nil {
		tissue, err := nicherun.NewTissue(*m.sender.Surroundings, table, m.threads)
		if err != nil {
			return naming, err
		}
		naming.Symbols, naming.Confidence, err = tissue.Name(ctx, m.sender)
		return naming, errors.Join(err, m.checkEntries(naming.Symbols))
	}
	if err := m.checkFeatures(table); err != nil {
		return naming, err
	}
	items, err := eval.Evaluator{Table: table}.WithNeighbours(m.Neighbours, table.Samples)
	if err != nil {
		return naming, err
	}
	return m.nameItems(items.Items(), numbers.Span[int32](0, table.Len()))
}

// checkFeatures returns an error unless a table holds the model's features, in its order.
func (m *Model) checkFeatures(table *cells.Table) error {
	if err := table.Check(); err != nil {
		return err
	}
	if err := m.sees(table); err != nil {
		return err
	}
	if !slices.EqualFunc(table.Features, m.Features, strings.EqualFold) {
		return fmt.Errorf("the table's features must be the model's, in order: %.300q", m.Features)
	}
	return nil
}
