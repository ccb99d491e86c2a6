package tables

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// Header returns the names of a table's columns.
func Header(ctx context.Context, path string, o Options) ([]string, error) {
	file, err := o.open(ctx, path, false)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Names(), nil
}

// ReadIDs returns the whole number that identifies each row's cell, with every digit, and the name of their column.
// That is the named column or, if the name is empty, the one that is known to hold such ids.
func ReadIDs(ctx context.Context, path, name string, o Options) (ids []uint64, column string, err error) {
	c, err := openCohort(ctx, []string{path}, o)
	if err != nil {
		return nil, "", err
	}
	defer c.close()
	if err := c.omitNonCells(ctx); err != nil {
		return nil, "", err
	}
	candidates, err := idColumns(byName(c), name)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", c.title(), err)
	}
	var failure error
	for _, i := range candidates {
		switch read, err := c.wholeNumbers(ctx, i); {
		case err != nil:
			failure = cmp.Or(failure, err)
		case ids != nil && !slices.Equal(ids, read):
			return nil, "", fmt.Errorf("%s: both %q and %q could hold the cells' ids; choose with --cell-column", c.title(), column, c.names[i])
		default:
			ids, column = read, c.names[i]
		}
	}
	if ids == nil {
		return nil, "", cmp.Or(failure, fmt.Errorf("%s has no cell ids; name their column with --cell-column", c.title()))
	}
	return ids, column, nil
}

func idColumns(p *plan, name string) ([]int, error) {
	if name != "" {
		i, err := find(name, p.names)
		return []int{i}, err
	}
	if keys := p.using(cellKey); keys != nil {
		return keys, nil
	}
	return slices.DeleteFunc(p.having(ID), func(i int) bool { return p.columns[i].rule.use == rowKey }), nil
}

func (c *cohort) wholeNumbers(ctx context.Context, column int) (numbers []uint64, err error) {
	_, err = c.scan(ctx, source.Request{Keep: []int{column}}, func() source.Worker {
		return source.Worker{Work: keepAsText, Commit: func(b *source.Block) error {
			for row, text := range b.Kept[0].Texts {
				n, err := strconv.ParseUint(idText(text), 10, 64)
				if err != nil {
					return fmt.Errorf("%s, column %q: %.40q is not the id of a cell in a mask; name a column of whole numbers with --cell-column",
						b.File.Place(b.Lines[row]), c.names[column], text)
				}
				numbers = append(numbers, n)
			}
			return nil
		}}
	})
	return numbers, err
}

// idText is the same for the ways in which programs write one id.
func idText(cell []byte) string { return label.Canonical(string(bytes.TrimSpace(cell))) }
