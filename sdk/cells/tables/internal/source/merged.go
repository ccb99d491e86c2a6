package source

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/xuri/excelize/v2"
)

// maxMerged bounds the merged cells of a workbook, as excelize compares each with every other.
const maxMerged = 50_000

// mergedRange is a sheet's merged cell. Rows count from 1 and columns from 0, and both ends are included.
type mergedRange struct {
	top, bottom, left, right int
	value                    string
}

// mergedCells gives each merged cell's value to its whole range, as the rows of a sheet pass in order.
type mergedCells struct{ coming, open []mergedRange }

func readMergedCells(book *excelize.File, sheet string) (m mergedCells, err error) {
	found, err := book.GetMergeCells(sheet, true)
	if err != nil {
		return m, err
	}
	for _, cell := range found {
		left, top, err := excelize.CellNameToCoordinates(cell.GetStartAxis())
		right, bottom, endErr := excelize.CellNameToCoordinates(cell.GetEndAxis())
		if err = cmp.Or(err, endErr); err != nil {
			return m, err
		}
		m.coming = append(m.coming, mergedRange{top: top, bottom: bottom, left: left - 1, right: right - 1})
	}
	slices.SortFunc(m.coming, func(a, b mergedRange) int { return cmp.Compare(a.top, b.top) })
	return m, nil
}

func (m *mergedCells) fill(row int, cells []string) []string {
	// A range that is alone in its row is a title, which must not pass for a header.
	title := count(cells, func(cell string) bool { return cell != "" }) == 1
	for ; len(m.coming) > 0 && m.coming[0].top <= row; m.coming = m.coming[1:] {
		if r := m.coming[0]; r.left < len(cells) && (!title || r.left == r.right || r.left > 0) {
			r.value = cells[r.left]
			m.open = append(m.open, r)
		}
	}
	m.open = slices.DeleteFunc(m.open, func(r mergedRange) bool { return r.bottom < row })
	if len(cells) == 0 {
		return nil
	}
	for _, r := range m.open {
		cells = append(cells, make([]string, max(r.right+1-len(cells), 0))...)
		for c := r.left; c <= r.right; c++ {
			cells[c] = r.value
		}
	}
	return cells
}

// mergeFinder counts the merged cells in the XML written to it. Asking excelize loads the whole sheet.
type mergeFinder struct {
	found int
	text  []byte
}

func (m *mergeFinder) Write(p []byte) (int, error) {
	const tag = "mergeCell "
	m.text = append(m.text[:copy(m.text, m.text[max(len(m.text)-len(tag)+1, 0):])], p...)
	m.found += bytes.Count(m.text, []byte(tag))
	return len(p), nil
}
