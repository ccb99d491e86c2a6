package source

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/cells/tables/internal/number"
)

// dialect is how a text file lays out its table.
type dialect struct {
	separator byte
	returns   bool // lines end in a carriage return alone
	// skip is the number of bytes before the first row, and skipLines the number of lines.
	skip, skipLines int
	// header is the header's line. Files that were joined end to end repeat it.
	header []byte
	// rowBytes is the length of a typical row.
	rowBytes int
}

// headRows is the number of rows that show a file's layout.
const headRows = 120

func headRecords(head []byte, separator byte) (records []record) {
	splitRecords(head, 1, separator, func(r record) bool {
		r.cells = slices.Clone(r.cells)
		records = append(records, r)
		return len(records) < headRows && len(r.cells) <= MaxColumns
	})
	return withoutRemarks(records)
}

// withoutRemarks drops the remarks at the top, which may outnumber the rows. A header may start with # too, but it is
// as wide as the table.
func withoutRemarks(records []record) []record {
	for len(records) > 1 && bytes.HasPrefix(records[0].cells[0], []byte("#")) && records[0].width() != records[len(records)-1].width() {
		records = records[1:]
	}
	return records
}

// typical returns the median of a measure over the later half of the records, which is clear of any title.
func typical(records []record, measure func(record) int) int {
	var values []int
	for _, r := range records[len(records)/2:] {
		values = append(values, measure(r))
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func (r record) width() int { return len(r.cells) }

// reach returns the width without empty cells at the end.
func (r record) reach() int {
	n := len(r.cells)
	for n > 0 && !filled(r.cells[n-1]) {
		n--
	}
	return n
}

func (r record) filled() int  { return count(r.cells, filled) }
func (r record) numbers() int { return count(r.cells, isNumber) }

// distinct reports whether no two cells that are filled are the same.
func (r record) distinct() bool {
	seen := make(map[string]bool, len(r.cells))
	for _, cell := range r.cells {
		if filled(cell) {
			seen[string(cell)] = true
		}
	}
	return len(seen) == r.filled()
}

func isNumber(cell []byte) bool { return number.Reads(cell, number.Unknown) }

func isWord(cell []byte) bool {
	_, class := number.Parse(cell, number.Unknown)
	return class == number.Word
}

func count[T any](items []T, test func(T) bool) (n int) {
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

// findSeparator returns the separator that cuts most rows to one width. Where several do, as with decimal
// commas or a list inside a cell, it is the one that uncovers the most numbers.
func findSeparator(head []byte) byte {
	best, bestEven, bestNumbers := byte('\t'), 0, 0
	for _, separator := range []byte("\t;,| ") {
		if bytes.IndexByte(head, separator) < 0 || separator == ' ' && bestEven > 0 {
			continue
		}
		records := headRecords(head, separator)
		if len(records) == 0 {
			continue
		}
		width := typical(records, record.width)
		even := count(records, func(r record) bool { return r.width() == width })
		numbers := typical(records[max(0, len(records)-16):], record.numbers)
		if width == 1 || separator == ' ' && 2*numbers <= width {
			continue
		}
		if best == '\t' && bestEven >= even {
			continue // Tabs are never inside cells by chance.
		}
		if even > 2*bestEven || 2*even > bestEven && (numbers > bestNumbers || numbers == bestNumbers && even > bestEven) {
			best, bestEven, bestNumbers = separator, even, numbers
		}
	}
	return best
}

// firstWide returns the index of the first record that is as wide as the table. Those before it are a title.
func firstWide(records []record) int {
	reach, cells := typical(records, record.reach), typical(records, record.filled)
	return max(0, slices.IndexFunc(records, func(r record) bool { return r.reach() >= reach && 2*r.filled() >= cells }))
}

// titleRows returns the number of records above a table that may have no header, and rows of several lengths.
// They are lone cells at the left, or pairs that an empty line sets apart.
func titleRows(records []record) int {
	narrow := min(3, typical(records, record.filled))
	first := slices.IndexFunc(records, func(r record) bool { return r.filled() >= narrow })
	for first > 0 && (records[first-1].filled() > 1 || records[first-1].reach() > 2) && records[first-1].line+1 == records[first].line {
		first--
	}
	return first
}

// findHeader returns the names of the columns and the index of the record that ends the header.
func findHeader(f *File, records []record) (names []string, last int, err error) {
	var numeric []int
	for c := range typical(records, record.width) {
		rows := records[max(len(records)/2, len(records)-16):]
		numbers := count(rows, func(r record) bool { return c < r.width() && isNumber(r.cells[c]) })
		if 2*numbers >= len(rows) {
			numeric = append(numeric, c)
		}
	}
	// A header has words above the columns of numbers.
	words := func(r record) int {
		return count(numeric, func(c int) bool { return c < r.width() && isWord(r.cells[c]) })
	}
	heads := func(r record) bool { return 2*words(r) > len(numeric) }
	last = firstWide(records)
	for above := last - 1; above >= 0 && !heads(records[last]); above-- {
		if heads(records[above]) && records[above].filled() > 1 {
			last = above // The header is narrower than the rows.
		}
	}
	for last+2 < len(records) && !heads(records[last]) && heads(records[last+1]) {
		last++ // A title as wide as the table.
	}
	header := records[last]
	if header.numbers() > 0 && len(numeric) > 0 && words(header) == 0 && !numbersAsNames(header, records[last+1:]) {
		return nil, 0, fmt.Errorf("%s: the table starts with numbers; add a header that names the columns", f.Place(header.line))
	}
	names = header.texts()
	if last+2 < len(records) && heads(records[last+1]) && !slices.Equal(names, records[last+1].texts()) {
		switch below := records[last+1]; {
		case words(below) == 1 && below.line == header.line+1: // More likely a row with a mistake.
		case below.distinct() && below.filled() >= header.filled():
			last, header, names = last+1, below, below.texts()
		case !header.distinct(): // CellProfiler puts the object above the measurement.
			last, header, names = last+1, below, joinHeaders(names, below.texts())
		}
	}
	return fitNames(names, header, records[last+1:]), last, nil
}

func (r record) texts() []string {
	texts := make([]string, len(r.cells))
	for i, cell := range r.cells {
		texts[i] = string(cell)
	}
	return texts
}

// numbersAsNames reports whether a row of numbers is a header all the same, such as 0,1,2 or 488,555,647:
// different whole numbers above rows that mostly have fractions.
func numbersAsNames(header record, rows []record) bool {
	fractions := func(r record) int {
		return count(r.cells, func(cell []byte) bool { return isNumber(cell) && bytes.ContainsAny(cell, ".,") })
	}
	return len(rows) > 0 && header.distinct() && fractions(header) == 0 && 2*typical(rows, fractions) > header.numbers()
}

func joinHeaders(upper, lower []string) []string {
	for c := range min(len(upper), len(lower)) {
		if above, below := strings.TrimSpace(upper[c]), strings.TrimSpace(lower[c]); above != below { // A merged cell spans both rows.
			lower[c] = strings.Trim(above+"_"+below, "_")
		}
	}
	return lower
}

// fitNames drops the columns that trailing separators make, and adds the one that R leaves unnamed.
func fitNames(names []string, header record, rows []record) []string {
	width := header.reach()
	longer := count(rows, func(r record) bool { return r.width() == header.width()+1 })
	overhanging := count(rows, func(r record) bool { return r.reach() > header.width() })
	if len(rows) > 1 && longer == len(rows) && 2*overhanging > len(rows) && rowNames(names[0], rows) {
		return append([]string{""}, names...)
	}
	for _, r := range rows {
		width = max(width, min(r.reach(), len(names)))
	}
	return names[:width]
}

// rowNames reports whether the first column names the rows, and has no name itself. If the header starts with
// that of an id which only this column fits, it is some other name that is missing.
func rowNames(firstName string, rows []record) bool {
	id := regexp.MustCompile(`(?i)^(cell|object|event)? ?_?(id|number)?$|^index$`).MatchString(firstName)
	return identifies(rows, 0) && (!id || identifies(rows, 1))
}

// identifies reports whether a column's cells are all different, and none is a fraction.
func identifies(rows []record, column int) bool {
	var all record
	for _, r := range rows {
		if isNumber(r.cells[column]) && bytes.ContainsAny(r.cells[column], ".,") {
			return false
		}
		all.cells = append(all.cells, r.cells[column])
	}
	return all.distinct()
}
