package source

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/xuri/excelize/v2"

	"github.com/escell/escell/internal/suggest"
)

// openWorkbook stores the rows of one sheet. Titles, empty rows and numbers typed as text are then handled as in text.
func (f *File) openWorkbook(ctx context.Context, archive *zip.Reader, content io.Reader, o Options) error {
	f.unit = "row"
	var merges mergeFinder
	for _, member := range archive.File { // excelize does not look at the checksums.
		if err := cmp.Or(ctx.Err(), f.unzip(member, &merges)); err != nil {
			return err
		}
	}
	// Raw values have all their digits, whatever the sheet shows.
	book, err := excelize.OpenReader(content, excelize.Options{RawCellValue: true, UnzipSizeLimit: MaxArchive})
	if err != nil {
		return damaged(f.Name, err)
	}
	defer func() { _ = book.Close() }()
	sheet, err := f.chooseSheet(book, o.Sheet)
	if err != nil {
		return err
	}
	var merged mergedCells
	if merges.found > maxMerged {
		return fmt.Errorf("%s has more than the limit of %d merged cells; unmerge them, and fill in their values", f.Name, maxMerged)
	}
	if merges.found > 0 {
		if merged, err = readMergedCells(book, sheet); err != nil {
			return damaged(f.Name, err)
		}
	}
	err = f.storeRows(func(add func(int, []string) error) error {
		width, row := 0, 0
		return f.eachRow(book, sheet, func(cells []string) error {
			row++
			cells = merged.fill(row, cells)
			if width = max(width, len(cells)); len(cells) > 0 { // A sheet stores no empty cells at the end of a row.
				cells = append(cells, make([]string, width-len(cells))...)
			}
			return cmp.Or(ctx.Err(), add(row, cells))
		})
	})
	if err != nil {
		return err
	}
	return f.openRows(ctx, o)
}

func (f *File) eachRow(book *excelize.File, sheet string, each func([]string) error) error {
	rows, err := book.Rows(sheet)
	if err != nil {
		return damaged(f.Name, err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return damaged(f.Name, err)
		}
		if err := each(cells); err != nil {
			return err
		}
	}
	if err := rows.Error(); err != nil {
		return damaged(f.Name, err)
	}
	return nil
}

// chooseSheet returns the sheet that was named, or else the only visible one that looks like a table.
func (f *File) chooseSheet(book *excelize.File, named string) (string, error) {
	sheets := book.GetSheetList()
	if named != "" {
		if index, _ := book.GetSheetIndex(named); index < 0 {
			return "", fmt.Errorf("%s: %w", f.Name, suggest.Unknown("sheet", named, sheets))
		}
		return named, nil
	}
	if len(sheets) == 1 {
		return sheets[0], nil
	}
	var best []string
	bestRank := 1
	for _, sheet := range sheets {
		rank := f.rankSheet(book, sheet)
		if rank > bestRank {
			best, bestRank = nil, rank
		}
		if rank == bestRank {
			best = append(best, sheet)
		}
	}
	switch len(best) {
	case 0:
		return "", fmt.Errorf("%s is empty", f.Name)
	case 1:
		f.Note("read the sheet %q; --sheet chooses another", best[0])
		return best[0], nil
	}
	return "", fmt.Errorf("%s has tables on several sheets, %q; choose one with --sheet", f.Name, best)
}

// rankSheet returns 0 for a sheet that is hidden or empty, 1 for notes, 2 for rows of several cells, 3 for
// rows of several numbers, and 4 for more of those than a summary has.
func (f *File) rankSheet(book *excelize.File, sheet string) int {
	if visible, _ := book.GetSheetVisible(sheet); !visible {
		return 0
	}
	var rows, wide, numeric int
	_ = f.eachRow(book, sheet, func(cells []string) error { // A chart's sheet has no rows.
		if len(cells) > 0 {
			rows++
		}
		if len(cells) > 1 {
			wide++
		}
		if count(cells, func(cell string) bool { return isNumber([]byte(cell)) }) > 1 {
			numeric++
		}
		if rows == headRows {
			return io.EOF
		}
		return nil
	})
	return min(rows, 1) + min(wide/2, 1) + min(numeric/2, 1) + min(numeric/20, 1)
}
