package study

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/lazy"
	"github.com/escell/escell/sdk/cells/tables"
)

// sheet is a table that describes samples or patients.
type sheet struct {
	path    string
	columns []string
	rows    []tables.Record
}

func readSheet(ctx context.Context, path string, o tables.Options) (*sheet, error) {
	records, err := tables.ReadRecords(ctx, path, tables.Options{Stdin: o.Stdin, Frames: o.Frames, Sheet: o.Sheet})
	if err != nil {
		return nil, err
	}
	if len(records) < 2 || len(records[0].Cells) < 2 {
		return nil, fmt.Errorf("%s is no sheet of samples; it needs a header, a column that names each sample, and one for its group", path)
	}
	s := &sheet{path: path, rows: records[1:]}
	for _, name := range records[0].Cells {
		s.columns = append(s.columns, label.Tidy(name))
	}
	return s, nil
}

// find returns the place of a column, or -1. The sheet may be nil.
func (s *sheet) find(name string) int {
	if s == nil || name == "" {
		return -1
	}
	if places, err := tables.Match([]string{name}, s.columns); err == nil {
		return places[0]
	}
	return -1
}

// missingValue matches what spreadsheets, R and pandas write for no value.
var missingValue = lazy.Regexp(`(?i)^(#?n/?a|<na>|nan|null)$`)

func (s *sheet) cell(row, column int) string {
	if cells := s.rows[row].Cells; column < len(cells) && !missingValue().MatchString(label.Tidy(cells[column])) {
		return label.Tidy(cells[column])
	}
	return ""
}

// join returns each sample's row of the sheet, or -1. Samples are matched on the sheet's columns that are also keys
// of the cells, or else on the one of its columns whose values name the most of them. By is the column of groups.
func (s *sheet) join(samples []*sample, keys []string, by string) ([]int, error) {
	var shared [][2]int // a column of the sheet, and a key
	for k, key := range keys {
		if column := s.find(key); column >= 0 && key != by {
			shared = append(shared, [2]int{column, k})
		}
	}
	joins := [][][2]int{shared}
	for column, role := range tables.RolesByName(s.columns) {
		named := column == 0 || role == tables.Sample || role == tables.ID && s.columns[column] != ""
		for k := 0; k < len(keys) && named && s.columns[column] != by; k++ {
			joins = append(joins, [][2]int{{column, k}})
		}
	}
	var best []int
	var bestErr error
	for _, on := range joins {
		for _, spell := range spellings {
			rows, err := s.joinOn(samples, on, spell, by)
			if gain := matched(rows) - matched(best); gain > 0 || gain == 0 && bestErr != nil && err == nil {
				best, bestErr = rows, err
			}
		}
		if shared != nil && best != nil && bestErr == nil {
			break
		}
	}
	if best == nil {
		return nil, fmt.Errorf("no row of %s names a sample of the cells; its first column should hold their names, such as %q", s.path, samples[0].name)
	}
	return best, bestErr
}

func (s *sheet) joinOn(samples []*sample, on [][2]int, spell func(string) string, by string) (rows []int, err error) {
	keyOf := func(value func(pair [2]int) string) (key string) {
		for _, pair := range on {
			key += spell(value(pair)) + "\x00"
		}
		return key
	}
	byKey, conflicts := map[string]int{}, map[string]int{}
	for row := range s.rows {
		key := keyOf(func(pair [2]int) string { return s.cell(row, pair[0]) })
		if first, seen := byKey[key]; !seen {
			byKey[key] = row
		} else if group := s.find(by); group >= 0 && label.Key(s.cell(first, group)) != label.Key(s.cell(row, group)) {
			conflicts[key] = row
		}
	}
	for _, sample := range samples {
		key := keyOf(func(pair [2]int) string { return sample.keys[pair[1]] })
		row, found := byKey[key]
		if !found || strings.Trim(key, "\x00") == "" {
			row = -1
		} else if other, clash := conflicts[key]; clash && err == nil {
			err = fmt.Errorf("%s: lines %d and %d both describe the sample %q, and differ in %q; give each sample one row, under a column that the cells have too",
				s.path, s.rows[row].Line, s.rows[other].Line, sample.name, by)
		}
		rows = append(rows, row)
	}
	return rows, err
}

func matched(rows []int) int {
	return len(slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return row < 0 }))
}

// spellings are ever looser ways to compare names. The last is for a file's name beside the sample's, and for the
// leading zeros that a spreadsheet drops.
var spellings = []func(string) string{label.Tidy, label.Key, func(name string) string {
	name = extension().ReplaceAllString(path.Base(label.Key(name)), "")
	if name != "" && strings.Trim(name, "0123456789") == "" {
		return "0" + strings.TrimLeft(name, "0")
	}
	return strings.TrimPrefix(name, ".")
}}

var extension = lazy.Regexp(`([-_ ](symbols|cells|cell_seg_data))?(\.(gz|csv|tsv|txt|tab|parquet|pq|xlsx|fcs|geojson|ome|tiff?))+$`)
