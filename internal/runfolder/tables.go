package runfolder

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/escell/escell/sdk/phenotypes"
)

// LexiconText returns the content of lexicon.csv, in a form that a spreadsheet leaves as it is.
func LexiconText(lexicon []phenotypes.Word) []byte {
	share := func(x *float64) string {
		if x == nil {
			return ""
		}
		return strconv.FormatFloat(*x, 'f', -1, 64)
	}
	rows := [][]string{{"symbol", "word", "phenotype", "gloss", "rule", "precision", "recall", "format"}}
	for _, w := range lexicon {
		var precision, recall string
		if w.Rule != nil {
			precision, recall = share(w.Rule.Precision), share(w.Rule.Recall)
		}
		rows = append(rows, []string{
			fmt.Sprint(w.Symbol), asText(w.Word), asText(w.Phenotype), asText(w.Gloss), asText(w.Rule.String()), precision, recall, fmt.Sprint(Format),
		})
	}
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(rows) // A buffer takes every write.
	// Excel reads UTF-8 only after a byte order mark, which some other readers take for a part of the first name.
	if bytes.ContainsFunc(text.Bytes(), func(r rune) bool { return r >= utf8.RuneSelf }) {
		return append([]byte("\ufeff"), text.Bytes()...)
	}
	return text.Bytes()
}

// asText puts an apostrophe before what a spreadsheet would take for a formula, a number or a date, such as "1/2".
func asText(text string) string {
	if text != "" && strings.ContainsRune("=+-@'\t\r0123456789", rune(text[0])) {
		return "'" + text
	}
	return text
}

// ToLabelText returns the content of to-label.csv: the given rows of the folder's symbols.csv, which holds whatever
// ids and positions the table had.
func ToLabelText(dir string, rows []int32) ([]byte, error) {
	file, err := os.Open(filepath.Join(dir, Symbols))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	records, err := readRows(bufio.NewReaderSize(file, 1<<16), append([]int32{headerRow}, rows...))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s back: %w", Symbols, err)
	}
	text := append([]byte("rank,table_row,"), records[headerRow]...)
	for rank, row := range rows {
		text = fmt.Appendf(text, "%d,%d,%s", rank+1, row+1, records[row])
	}
	return text, nil
}

const headerRow = -1

// readRows returns the text of some rows of a CSV file. Parsing millions of rows to copy fifty would take seconds,
// so it only finds their ends: the line ends outside quotes.
func readRows(reader *bufio.Reader, rows []int32) (map[int32][]byte, error) {
	wanted, records := slices.Sorted(slices.Values(rows)), map[int32][]byte{}
	for row, quotes := int32(headerRow), 0; len(wanted) > 0; {
		line, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		if row == wanted[0] {
			records[row] = append(records[row], line...)
		}
		if quotes += bytes.Count(line, []byte{'"'}); err == nil && quotes%2 == 0 {
			if row == wanted[0] {
				wanted = wanted[1:]
			}
			row++
		}
	}
	return records, nil
}
