package nicherun

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/nearest"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk/cells"
)

// Tissue is a table of cells with types and positions, ready to give their surroundings.
type Tissue struct {
	sendermodel.Surroundings
	table   *cells.Table
	types   []int32 // each cell's place in Types, or -1
	index   *nearest.Index
	threads int
}

// NewTissue matches a table's classes to the types by name. A cell of another class, or of none, has surroundings but
// is no part of any. It refuses a table where that would change the shares much.
func NewTissue(s sendermodel.Surroundings, table *cells.Table, threads int) (*Tissue, error) {
	const maxUnknown = 0.1
	if err := checkTable(table); err != nil {
		return nil, err
	}
	t := &Tissue{Surroundings: s, table: table, types: make([]int32, table.Len()), threads: threads}
	places, labelled, unknown := label.Match(table.Classes, s.Types), 0, 0
	for row, class := range table.Labels {
		if t.types[row] = -1; class < 0 {
			continue
		}
		t.types[row] = int32(places[class])
		if labelled++; t.types[row] < 0 {
			unknown++
		}
	}
	if float64(unknown) > maxUnknown*float64(labelled) {
		return nil, fmt.Errorf("%d of %d cells are of types that the niches were not trained on: %.200q, where they know %.200q; "+
			"name the right column with --label, spell the types as in training, or add them with escell train --from", unknown, labelled, few(t.unknownClasses()), few(s.Types))
	}
	t.index = nearest.New(table.X, table.Y, table.Samples, t.types)
	return t, nil
}

func few(names []string) []string { return names[:min(len(names), 6)] }

func checkTable(table *cells.Table) error {
	switch err := table.Check(); {
	case err != nil:
		return err
	case table.X == nil:
		return errors.New("niches need each cell's position; the table needs two columns such as x and y")
	case !slices.ContainsFunc(table.Labels, func(class int32) bool { return class >= 0 }):
		return errors.New("niches need each cell's type; name its column with --label, such as the phenotype that escell encode writes")
	}
	return nil
}

// unknownClasses lists the table's classes that are none of the types.
func (t *Tissue) unknownClasses() (names []string) {
	for class, place := range label.Match(t.table.Classes, t.Types) {
		if place < 0 {
			names = append(names, t.table.Classes[class])
		}
	}
	return names
}

// Each calls visit with the surroundings of the cells that have a position, a block at a time and on several threads.
func (t *Tissue) Each(ctx context.Context, visit func(rows []int32, shares []float32) error) error {
	return t.each(ctx, t.index.Order, func(first int, shares []float32) error {
		return visit(t.index.Order[first:][:len(shares)/t.Width()], shares)
	})
}

// each is Each for some rows. First is a block's place among them.
func (t *Tissue) each(ctx context.Context, rows []int32, visit func(first int, shares []float32) error) error {
	const block = 1024
	group, ctx := errgroup.WithContext(ctx)
	workers, width := cores.Count(t.threads), t.Width()
	for worker := range workers {
		group.Go(func() error {
			searcher, shares := t.index.Searcher(), make([]float32, min(block, len(rows))*width)
			for first := worker * block; first < len(rows) && ctx.Err() == nil; first += workers * block {
				part := rows[first:min(first+block, len(rows))]
				if err := searcher.Shares(shares[:len(part)*width], part, t.Sizes); err != nil {
					return err
				}
				if err := visit(first, shares[:len(part)*width]); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}
