package workflow

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/phenotypes"
)

// scimapTable is a phenotype workflow: a row for each type, with its parent, its name, and a keyword under each
// marker that matters. The columns may be in any order. Without one of parents, every type divides all the cells.
type scimapTable struct {
	header       tables.Record
	rows         []tables.Record
	parent, name int // columns, or -1
}

func readScimap(records []tables.Record) (phenotypes.Guide, error) {
	guide := phenotypes.Guide{Rest: "Unknown"}
	var gates []tables.Record
	top := 0
	if len(records) > 0 {
		top = records[0].Line
	}
	records = slices.DeleteFunc(slices.Clone(records), func(r tables.Record) bool {
		// The header may call its column of types gate.
		if slices.ContainsFunc(r.Cells, isGateTitle) && !slices.ContainsFunc(r.Cells, isKeyword) && r.Line != top {
			gates = append(gates, r)
			return true
		}
		return false
	})
	first := slices.IndexFunc(records, func(r tables.Record) bool { return slices.ContainsFunc(r.Cells, isKeyword) })
	if first < 0 { // A hierarchy for labels needs no markers, and then no header.
		first = slices.IndexFunc(records, func(r tables.Record) bool { return slices.ContainsFunc(r.Cells, isAll) })
		if first == 0 {
			records, first = slices.Insert(records, 0, tables.Record{Cells: make([]string, len(records[0].Cells))}), 1
		}
	}
	if first < 1 {
		return guide, errors.New("it needs a header of markers, and under it rows of a parent (all), a cell type, and pos or neg under the type's markers")
	}
	// A row above with a misspelt keyword is a type, and not the header.
	for first > 1 && slices.ContainsFunc(records[first-1].Cells, isAll) {
		first--
	}
	s := scimapTable{header: records[first-1], rows: records[first:], parent: -1, name: -1}
	for i := range s.header.Cells {
		switch {
		case s.parent < 0 && s.count(i, isAll) > 0:
			s.parent = i
		case s.name < 0 && !s.aside(i) && 2*s.count(i, func(text string) bool { return !isBlank(text) && !isKeyword(text) }) > len(s.rows):
			s.name = i
		}
	}
	for _, row := range s.rows {
		t, err := s.cellType(row)
		if err != nil {
			return guide, err
		}
		guide.Types = append(guide.Types, t)
	}
	for _, row := range gates {
		for i, value := range row.Cells {
			if i == s.parent || i == s.name || s.aside(i) || isBlank(value) || isGateTitle(value) {
				continue
			}
			if !regexp.MustCompile(`[1-9]\d*,\d{3}$`).MatchString(value) { // That may be thousands.
				value = strings.Replace(value, ",", ".", 1)
			}
			if err := setGate(&guide, cellAt(s.header, i), value); err != nil {
				return guide, fmt.Errorf("line %d, under %q: %w", row.Line, cellAt(s.header, i), err)
			}
		}
	}
	return guide, nil
}

func isGateTitle(text string) bool {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "s") == "gate"
}

// count returns the number of rows whose cell in a column passes a test.
func (s scimapTable) count(column int, test func(string) bool) (n int) {
	for _, row := range s.rows {
		if test(cellAt(row, column)) {
			n++
		}
	}
	return n
}

// aside reports whether a column holds remarks, or numbers the rows.
func (s scimapTable) aside(column int) bool {
	title := strings.TrimSuffix(strings.ToLower(cellAt(s.header, column)), "s")
	return slices.Contains([]string{"remark", "note", "comment", "description"}, title) ||
		title == "" && s.count(column, regexp.MustCompile(`^\d+$`).MatchString) == len(s.rows)
}

func (s scimapTable) cellType(row tables.Record) (phenotypes.Type, error) {
	t := phenotypes.Type{Name: cellAt(row, s.name)}
	if t.Name == "" {
		return t, fmt.Errorf("line %d names no cell type; give each row a parent (all) and a type beside its markers", row.Line)
	}
	if t.Parent, t.Leftover = strings.CutSuffix(cellAt(row, s.parent), "-rest"); isAll(t.Parent) {
		t.Parent = ""
	} else if t.Parent == "" && s.parent >= 0 {
		return t, fmt.Errorf("line %d has no parent; write all, or the type that it divides", row.Line)
	}
	for i, keyword := range row.Cells {
		switch marker, set := cellAt(s.header, i), markersOf(&t, keyword); {
		case i == s.parent || i == s.name || isBlank(keyword) || set == nil && s.aside(i):
		case set == nil && s.parent < 0 && s.count(i, isKeyword) == 0:
			return t, fmt.Errorf("line %d, under %q: %.40q is not pos or neg, and no type has the parent all", row.Line, marker, keyword)
		case set == nil:
			return t, fmt.Errorf("line %d, under %q: %.40q is not pos, neg, allpos, allneg, anypos or anyneg", row.Line, marker, keyword)
		case marker == "":
			return t, fmt.Errorf("line %d has %s in column %d, and the header has no marker there", row.Line, keyword, i+1)
		default:
			*set = append(*set, marker)
		}
	}
	return t, nil
}

// markersOf returns the list of a type's markers that a keyword stands for, or nil.
func markersOf(t *phenotypes.Type, keyword string) *[]string {
	switch strings.ToLower(strings.TrimSpace(keyword)) {
	case "pos", "allpos":
		return &t.All
	case "neg", "allneg":
		return &t.None
	case "anypos":
		return &t.Any
	case "anyneg":
		return &t.NotAll
	}
	return nil
}

func isKeyword(text string) bool { return markersOf(new(phenotypes.Type), text) != nil }

func isAll(text string) bool { return strings.EqualFold(strings.TrimSpace(text), "all") }

func isBlank(text string) bool {
	return slices.Contains([]string{"", "na", "nan", "n/a", "#n/a"}, strings.ToLower(strings.TrimSpace(text)))
}

func cellAt(row tables.Record, column int) string {
	if column < 0 || column >= len(row.Cells) {
		return ""
	}
	return strings.TrimSpace(row.Cells[column])
}
