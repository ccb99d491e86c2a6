package tables

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// readLabelList reads a file of one column, which may have no header, and empty lines for unlabelled cells.
func readLabelList(ctx context.Context, table *plan, file *source.File, name string) (*join, error) {
	rows, err := table.countRows(ctx)
	if err != nil {
		return nil, err
	}
	j := &join{name: file.Name, how: "by row"}
	var lines []int
	var failure error
	err = file.Records(ctx, func(line int, cells []string) {
		if failure == nil {
			failure, lines = j.add([]byte(strings.Join(cells, ",")), file, line), append(lines, line)
		}
	})
	if err = errors.Join(err, failure); err != nil || len(lines) == 0 {
		return nil, errors.Join(err, j.checkRows(table, rows))
	}
	top, last := 0, lines[len(lines)-1]
	if header := j.headerAmong(lines, rows, name); header != absent {
		top, j.labels, lines = lines[header], j.labels[header+1:], lines[header+1:]
	}
	if len(lines) < rows && last-top == rows {
		spread := slices.Repeat([]int32{j.names.code(nil)}, rows)
		for i, line := range lines {
			spread[line-top-1] = j.labels[i]
		}
		j.labels = spread
	}
	return j, j.checkRows(table, rows)
}

// headerAmong returns the place of a list's header, which may have a title above it, or absent.
func (j *join) headerAmong(lines []int, rows int, name string) int {
	const searched = 10
	for i, code := range j.labels[:min(len(j.labels), searched)] {
		text, leavesAll := j.names.texts[code], len(lines)-1-i == rows || lines[len(lines)-1]-lines[i] == rows
		titles := rulesFor(text)[0].use == className || label.Fold(text) == label.Fold(name)
		if j.names.counts[code] == 1 && (titles && leavesAll || i == 0 && len(lines) <= rows+1 && (titles || leavesAll)) {
			return i
		}
	}
	return absent
}

func (c *cohort) countRows(ctx context.Context) (int, error) {
	rows, err := c.scan(ctx, source.Request{}, func() source.Worker { return source.Worker{Work: keepAsText} })
	return rows + len(c.omitted), err
}

func (j *join) checkRows(table *plan, rows int) error {
	if len(j.labels) == rows {
		return nil
	}
	return fmt.Errorf("%s has %d labels for the %d cells of %s, and no id to join them on; give both files a column of cell ids",
		j.name, len(j.labels), rows, table.title())
}

// order watches a column of ids that the table lacks, since joining by row is wrong once the rows were sorted.
type order struct {
	slot int
	ids  []int
}

func (o *order) see(b *source.Block, row int) {
	if o.slot != absent {
		if id, err := strconv.Atoi(idText(b.Kept[o.slot].Texts[row])); err == nil {
			o.ids = append(o.ids, id)
		}
	}
}

// shuffled reports whether the ids are a whole run of numbers, out of order.
func (o *order) shuffled() bool {
	if slices.IsSorted(o.ids) {
		return false
	}
	run := slices.Compact(slices.Sorted(slices.Values(o.ids)))
	return len(run) == len(o.ids) && run[len(run)-1]-run[0] == len(run)-1
}
