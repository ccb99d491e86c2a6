package tripletfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/triplets"
)

// The headings of a column that says whether a row is true, or that it is false, as plain returns them.
var (
	truthHeadings = []string{
		"truth", "label", "true", "istrue", "y", "class", "gold", "groundtruth", "truthvalue", "valid", "isvalid", "correct", "iscorrect",
		"positive", "ispositive", "holds", "exists", "fact", "isfact",
	}
	negationHeadings = []string{"negated", "isnegated", "negation", "negative", "isnegative", "false", "isfalse", "not"}
)

// truthOf reads a mark such as 1, -1, 0, TRUE or no.
func truthOf(cell string) (truth, isMark bool) {
	switch markOf(cell) {
	case "1", "+", "true", "t", "yes", "y", "positive", "pos":
		return true, true
	case "-1", "0", "-0", "-", "false", "f", "no", "n", "negative", "neg":
		return false, true
	}
	return false, false
}

var plainNumber = strings.NewReplacer(",", ".", "\u2212", "-")

// markOf returns a cell in lower case, and a number plainly, however a spreadsheet formats it: (1) and 1- are -1.
func markOf(cell string) string {
	cell = plainNumber.Replace(label.Fold(cell))
	digits, sign := cell, 1.0
	if strings.HasPrefix(cell, "(") || strings.HasSuffix(cell, "-") {
		digits, sign = strings.Trim(cell, "()-"), -1
	}
	if number, err := strconv.ParseFloat(digits, 64); err == nil {
		return strconv.FormatFloat(sign*number, 'g', -1, 64)
	}
	return cell
}

// truthColumn is the column that marks rows as true or false. Its number is -1 if there is none.
type truthColumn struct {
	column  int
	heading string
}

func (t truthColumn) String() string {
	if t.heading == "" {
		return fmt.Sprintf("Column %d", t.column+1)
	}
	return fmt.Sprintf("The column %q", t.heading)
}

func (t truthColumn) negates() bool { return slices.Contains(negationHeadings, plain(t.heading)) }

// without returns a row's other cells.
func (t truthColumn) without(cells []string) []string {
	if t.column < 0 || t.column >= len(cells) {
		return cells
	}
	return slices.Concat(cells[:t.column], cells[t.column+1:])
}

// inFile turns a place among the other columns into one in the file, and amongOthers does the reverse.
func (t truthColumn) inFile(place int) int {
	if t.column >= 0 && place >= t.column {
		return place + 1
	}
	return place
}

func (t truthColumn) amongOthers(column int) int {
	if t.column >= 0 && column > t.column {
		return column - 1
	}
	return column
}

func cellOf(cells []string, column int) string {
	if column >= len(cells) {
		return ""
	}
	return strings.TrimSpace(cells[column])
}

// part returns the true and the false rows of a set that was read from the records.
func (t truthColumn) part(all *triplets.Set, records []tables.Record) (trues, falses *triplets.Set, err error) {
	if t.column < 0 {
		return all, nil, nil
	}
	trues, falses = all.With(nil), all.With(nil)
	negates := t.negates()
	for i, row := range all.Rows {
		cell := cellOf(records[i].Cells, t.column)
		truth, isMark := truthOf(cell)
		switch {
		case !isMark && (cell != "" || !negates):
			return nil, nil, fmt.Errorf("line %d: column %d marks rows as true or false, and holds %q; write 1 or -1, or give --truth none", row.Line, t.column+1, cell)
		case truth != negates:
			trues.Rows = append(trues.Rows, row)
		default:
			falses.Rows = append(falses.Rows, row)
		}
	}
	return trues, falses, nil
}

// marks counts the cells of a column.
type marks struct{ trues, falses, minusOnes, others int }

func countMarks(records []tables.Record, column int) (m marks) {
	for _, record := range records {
		cell := cellOf(record.Cells, column)
		switch truth, isMark := truthOf(cell); {
		case cell == "":
		case !isMark:
			if m.others++; m.others > len(records)/10 {
				return marks{others: m.others}
			}
		case truth:
			m.trues++
		default:
			m.falses++
			if markOf(cell) == "-1" {
				m.minusOnes++
			}
		}
	}
	return m
}

// findTruth returns the column that marks rows as true or false. Under a header, it is one whose values are such
// marks and whose name says so; where only the values do, it asks. Without a header the values decide.
func (o Options) findTruth(header []string, records []tables.Record) (truthColumn, error) {
	none, width := truthColumn{column: -1}, len(header)
	for _, record := range records {
		width = max(width, len(filled(record.Cells)))
	}
	if o.Truth == "none" || width <= 3 {
		return none, nil
	}
	if o.Truth != "" {
		return o.givenTruth(header, width)
	}
	var doubtful error
	for _, column := range o.truthCandidates(header, width) {
		t, m := truthColumn{column, cellOf(header, column)}, countMarks(records, column)
		if m.trues+m.falses <= 9*m.others {
			continue
		}
		// A nested triplet takes seven columns.
		only, both := width == 4 || header == nil && width == 8 && column == 7, m.trues > 0 && m.falses > 0
		signed := both && m.minusOnes == m.falses
		switch {
		case slices.Contains(truthHeadings, plain(t.heading)) || t.negates():
			return t, nil
		case header == nil && (only && column >= 3 && (m.others == 0 || signed) || signed || both && m.others == 0 && (only || column >= 3)):
			return t, nil
		case header != nil && doubtful == nil && !o.Unlabelled && column >= 3 && m.others == 0 && (signed || both && only):
			doubtful = fmt.Errorf("its column %q may mark rows as true or false; give --truth %s if it does, and --truth none if every row is true", t.heading, strconv.Quote(t.heading))
		}
	}
	return none, doubtful
}

// truthCandidates lists the columns that are not known to be slots, from the fourth on and then the first.
func (o Options) truthCandidates(header []string, width int) (columns []int) {
	slots, _ := placesByRole(header)
	if slices.Contains(truthHeadings, plain(cellOf(header, max(slots[triplets.Predicate], 0)))) {
		slots[triplets.Predicate] = -1 // Its values decide what a column named "label" is.
	}
	for i := range width {
		column := (i + 3) % width
		name := cellOf(header, column)
		given := slices.Contains(o.Columns, strconv.Itoa(column+1)) || name != "" && triplets.Column(o.Columns, name) >= 0
		if !given && (column >= 3 || column == 0 || header != nil) && !slices.Contains(slots[:], column) {
			columns = append(columns, column)
		}
	}
	return columns
}

func (o Options) givenTruth(header []string, width int) (truthColumn, error) {
	column := triplets.Column(header, o.Truth)
	if number, err := strconv.Atoi(o.Truth); err == nil && column < 0 && number >= 1 && number <= width {
		column = number - 1
	}
	switch {
	case column >= 0:
		return truthColumn{column, cellOf(header, column)}, nil
	case header == nil:
		return truthColumn{}, fmt.Errorf("it has no header, so --truth takes the number of a column, up to %d", width)
	}
	return truthColumn{}, suggest.Unknown("column", o.Truth, header)
}
