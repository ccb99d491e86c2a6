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

// ToLabelText returns the content of to-label.csv: the rows of the given cells in the folder's symbols.csv, which holds whatever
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
	text := append([]byte("rank,table_row,"), records[headerRow].text...)
	for rank, row := range rows {
		text = fmt.Appendf(text, "%d,%d,%s", rank+1, records[row].number, records[row].text)
	}
	return text, nil
}

const headerRow = -1

// tableRow is a row's text and its number, from 1.
type tableRow struct {
	text   []byte
	number int
}

// readRows returns the rows of some cells in symbols.csv. Parsing millions of rows to copy fifty would take seconds,
// so it only finds their ends: the line ends outside quotes. A row with no split, which is the last column, is no cell.
func readRows(reader *bufio.Reader, cells []int32) (map[int32]tableRow, error) {
	wanted, records := slices.Sorted(slices.Values(cells)), map[int32]tableRow{}
	var text []byte
	for cell, number, quotes := int32(headerRow), 0, 0; len(wanted) > 0; {
		line, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		text, quotes = append(text, line...), quotes+bytes.Count(line, []byte{'"'})
		if err != nil || quotes%2 == 1 {
			continue
		}
		if !bytes.HasSuffix(text, []byte(",\n")) {
			if cell == wanted[0] {
				records[cell], wanted = tableRow{bytes.Clone(text), number}, wanted[1:]
			}
			cell++
		}
		text, number = text[:0], number+1
	}
	return records, nil
}
