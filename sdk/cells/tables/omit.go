package tables

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// rowFilter applies one file's row tests to the blocks of a scan.
type rowFilter struct {
	tests []rowTest
	slots [][]int // of each test's columns, among the kept ones
}

// newRowFilter adds the columns that it needs to a file's request.
func newRowFilter(tests []rowTest, r *source.Request) rowFilter {
	f := rowFilter{tests: tests, slots: make([][]int, len(tests))}
	for i, test := range tests {
		for _, column := range test.columns {
			at := absent
			if column != absent {
				at = slot(&r.Keep, column)
			}
			f.slots[i] = append(f.slots[i], at)
		}
	}
	return f
}

// each reports the rows of a block that are not cells.
func (f rowFilter) each(b *source.Block, found func(row int, reason string)) {
	var cells []string
	var text []byte
	for row := 0; row < b.Rows && f.tests != nil; row++ {
		for i, test := range f.tests {
			cells = cells[:0]
			for _, s := range f.slots[i] {
				if text = text[:0]; s != absent {
					text = b.Kept[s].AppendCell(text, row)
				}
				cells = append(cells, string(text))
			}
			if reason := test.reason(cells); reason != "" {
				found(row, reason)
				break
			}
		}
	}
}

// blank empties the numbers of the rows that are not cells.
func (f rowFilter) blank(b *source.Block) {
	width := len(b.Numbers) / b.Rows
	f.each(b, func(row int, _ string) {
		for i := range width {
			b.Numbers[row*width+i] = nan
		}
	})
}

// omitNonCells has all later scans leave out the rows that are not cells.
func (c *cohort) omitNonCells(ctx context.Context) error {
	if !slices.ContainsFunc(c.rowTests, func(tests []rowTest) bool { return tests != nil }) {
		return nil
	}
	parts, filters := c.parts(source.Request{})
	counts := map[string]int{}
	rows, err := source.Scan(ctx, parts, c.threads, func() source.Worker {
		var omitted []int
		var reasons []string
		return source.Worker{
			Work: func(b *source.Block) error {
				omitted, reasons = omitted[:0], reasons[:0]
				filters[b.Part].each(b, func(row int, reason string) { omitted, reasons = append(omitted, b.First+row), append(reasons, reason) })
				return nil
			},
			Commit: func(*source.Block) error {
				c.omitted = append(c.omitted, omitted...)
				for _, reason := range reasons {
					counts[reason]++
				}
				return nil
			},
		}
	})
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		c.notes = append(c.notes, fmt.Sprintf("left out %d rows that are not cells: %s", counts[reason], reason))
	}
	if err == nil && rows > 0 && len(c.omitted) == rows {
		return fmt.Errorf("%s has no cells: %s; export the cells", c.title(), c.notes[len(c.notes)-1])
	}
	c.rowTests = make([][]rowTest, len(c.files))
	return err
}

// inputRow returns the place in the files of a row that a scan delivers.
func (c *cohort) inputRow(row int) int {
	return row + sort.Search(len(c.omitted), func(i int) bool { return c.omitted[i]-i > row })
}

// omit adds rows, numbered as a scan delivers them, to those that are left out.
func (c *cohort) omit(rows []int) {
	for i, row := range rows {
		rows[i] = c.inputRow(row)
	}
	c.omitted = append(c.omitted, rows...)
	slices.Sort(c.omitted)
}
