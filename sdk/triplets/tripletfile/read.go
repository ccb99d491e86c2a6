package tripletfile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/triplets"
)

// Options says how to read triplets. The zero value works everything out from the file.
type Options struct {
	// Columns gives the columns of the subject, the predicate and the object, by name or by number from 1.
	// Without it they are found by their names and their values. For a file without a header, names name the slots.
	Columns []string
	// Truth gives the column that marks each row as true or false, by name or by number from 1, or is "none".
	// Without it such a column is found by its name and its values.
	Truth string
	// Unlabelled says that the rows' truth does not matter, so a column that may or may not state it is no error.
	Unlabelled bool
	// Header is "yes" or "no". When it is empty, the file must show whether its first row is a header.
	Header string
	// Like, if set, is a set that was read before, such as the training set. Its names tell a header from a triplet.
	Like *triplets.Set
	// Table says how to open the file.
	Table tables.Options
	// Note, if set, is told what was inferred of the file, such as that some rows are false.
	Note func(string)
}

// File is a table of triplets as it was read.
type File struct {
	// Set holds the rows that are true, False those that the file marks as false, or nil, and All both in order.
	*triplets.Set
	False, All *triplets.Set
	// Header holds the file's header row, or nil.
	Header []string
	// Cells holds each row of All as it stood in the file.
	Cells [][]string
	// Places holds the column of each slot, and TruthColumn that which marks rows as true or false, or -1.
	Places      [3]int
	TruthColumn int
}

// Read reads a table with one triplet in each row. Names lose the spaces around them, and are put in Unicode's
// composed form (NFC). From RDF it takes the distinct statements whose object is not a literal, with full IRIs as names.
//
// A nested triplet is a cell of the form << s p o >>. In a file without a header, it may also be spread over
// the row: seven cells are (s p o) R (s p o), and fifteen nest that once more.
func Read(ctx context.Context, path string, o Options) (*File, error) {
	if len(o.Columns) != 0 && len(o.Columns) != 3 {
		return nil, fmt.Errorf("%d columns are named, and a triplet has three", len(o.Columns))
	}
	g, err := readRDF(ctx, path, &o.Table.Stdin, func(s statement) bool { return !isLiteral(s[2]) })
	if err != nil {
		return nil, err
	}
	var f *File
	if g != nil {
		f = fileOf(g, o)
	} else if f, err = o.readTriplets(ctx, path); err != nil {
		return nil, err
	}
	if f.All.Len() == 0 {
		return nil, fmt.Errorf("%s holds no triplets", path)
	}
	return f, nil
}

func fileOf(g *graph, o Options) *File {
	set := &triplets.Set{Rows: make([]triplets.Row, len(g.statements))}
	if !isNumbers(o.Columns) {
		copy(set.Columns[:], o.Columns)
	}
	f := &File{Set: set, All: set, TruthColumn: -1, Places: [3]int{0, 1, 2}, Cells: make([][]string, len(g.statements))}
	for i, s := range g.statements {
		set.Rows[i], f.Cells[i] = triplets.Row{Triplet: triplets.New(s[0], s[1], s[2]), Line: g.lines[i]}, g.statements[i][:]
	}
	return f
}

func (o Options) readTriplets(ctx context.Context, path string) (*File, error) {
	records, err := readTable(ctx, path, o.Table)
	if err != nil {
		return nil, err
	}
	records = o.withoutBanner(records)
	headed, err := o.hasHeader(path, records)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f := &File{All: new(triplets.Set), TruthColumn: -1}
	if headed {
		f.Header, records = records[0].Cells, records[1:]
	}
	if len(records) == 0 {
		return f, nil
	}
	truth, err := o.findTruth(trimmed(f.Header), records)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// The slots are looked for among the other columns.
	f.TruthColumn = truth.column
	header, others := truth.without(trimmed(f.Header)), slices.Clone(records)
	for i := range others {
		others[i].Cells = truth.without(others[i].Cells)
	}
	spread := !headed && isSpread(others, o.Like) || headed && isSpreadHeader(header, others, o)
	places := [3]int{0, 1, 2}
	if !spread {
		if places, err = o.placeSlots(path, header, others, truth); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		f.All.Columns, f.All.Side = o.nameColumns(header, places)
	}
	for slot, place := range places {
		f.Places[slot] = truth.inFile(place)
	}
	for i, record := range others {
		row := triplets.Row{Line: record.Line}
		if spread {
			row.Triplet, err = unspread(filled(record.Cells))
		} else {
			row.Triplet, row.Side, err = pick(record.Cells, places[:], len(f.All.Side))
		}
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, record.Line, err)
		}
		f.All.Rows, f.Cells = append(f.All.Rows, row), append(f.Cells, records[i].Cells)
	}
	f.All = f.All.Normalised()
	if f.Set, f.False, err = truth.part(f.All, records); err != nil {
		return nil, fmt.Errorf("%s, %w", path, err)
	}
	if f.False.Len() > 0 {
		o.notef("%s marks %d of the %d rows of %s as false triplets; if it means something else, give --truth none.", truth, f.False.Len(), f.All.Len(), path)
	}
	return f, nil
}

func (o Options) notef(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}

// ReadAll reads the true and the false triplets of some files as two sets, which are nil without files.
// Each file is read like those before it.
func ReadAll(ctx context.Context, paths []string, o Options) (trues, falses *triplets.Set, err error) {
	for _, path := range paths {
		file, err := Read(ctx, path, o)
		if err != nil {
			return nil, nil, err
		}
		trues, falses = triplets.Join(trues, file.Set), triplets.Join(falses, file.False)
		o.Like = cmp.Or(o.Like, file.All)
	}
	return trues, falses, nil
}

// pick takes a row's triplet from the given places, and returns the other cells beside it.
func pick(cells []string, places []int, sides int) (t triplets.Triplet, side []string, err error) {
	for slot, place := range places {
		if place >= len(cells) || strings.TrimSpace(cells[place]) == "" {
			return t, nil, fmt.Errorf("column %d is empty, and a triplet needs three names; fill it in or remove the row", place+1)
		}
		if t[slot], err = triplets.ParseTerm(strings.TrimSpace(cells[place])); err != nil {
			return t, nil, err
		}
	}
	if t[triplets.Predicate].Inner != nil {
		return t, nil, fmt.Errorf("the predicate is the triplet %v; only a subject or an object can be one", t[triplets.Predicate])
	}
	for column, cell := range cells {
		if len(side) < sides && !slices.Contains(places, column) {
			side = append(side, strings.TrimSpace(cell))
		}
	}
	return t, side, nil
}

// unspread reads 3, 7, 15, ... cells as a triplet whose subject and object each take half of them.
func unspread(cells []string) (triplets.Triplet, error) {
	n := len(cells)
	if n <= 3 {
		t, _, err := pick(cells, []int{0, 1, 2}, 0)
		return t, err
	}
	if n&(n+1) != 0 || n >= 4<<triplets.MaxDepth {
		return triplets.Triplet{}, fmt.Errorf("it has %d cells, and a nested row has 7 or 15; write other shapes with << s p o >> in one cell", n)
	}
	subject, err := unspread(cells[:n/2])
	if err != nil {
		return subject, err
	}
	object, err := unspread(cells[n/2+1:])
	return triplets.Triplet{subject.Nested(), {Name: strings.TrimSpace(cells[n/2])}, object.Nested()}, err
}

// isSpread tells rows of nested triplets from triplets with further columns: the names of their second half
// are also found in a first half.
func isSpread(records []tables.Record, like *triplets.Set) bool {
	first := map[string]bool{}
	var long [][]string
	for _, record := range records {
		cells := filled(record.Cells)
		n := len(cells)
		if n < 3 || n&(n+1) != 0 {
			continue
		}
		if first[cells[0]], first[cells[2]] = true, true; n > 3 {
			long = append(long, cells)
		}
	}
	again := 0
	for _, cells := range long {
		if first[cells[len(cells)-3]] || first[cells[len(cells)-1]] {
			again++
		}
	}
	nestedBefore := slices.ContainsFunc(like.Triplets(), func(t triplets.Triplet) bool { return t[0].Inner != nil })
	return len(long) > 0 && (nestedBefore || 2*again >= len(long))
}

// isSpreadHeader is isSpread for a file with a header, whose other columns may well repeat a slot's names.
// There the predicates of the two halves must be of one kind as well.
func isSpreadHeader(header []string, records []tables.Record, o Options) bool {
	if len(header) < 7 || o.Columns != nil || !isSpread(records, o.Like) {
		return false
	}
	first, again := map[string]bool{}, 0
	for _, record := range records {
		if cells := filled(record.Cells); len(cells) >= 3 {
			first[cells[1]] = true
		}
	}
	for _, record := range records {
		if cells := filled(record.Cells); len(cells) >= 3 && first[cells[len(cells)-2]] {
			again++
		}
	}
	return 4*again >= len(records)
}

// filled returns the cells without the empty ones at the end.
func filled(cells []string) []string {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func trimmed(cells []string) []string {
	cells = slices.Clone(cells)
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// isRowNumber knows the headings that pandas and R give to the index that they save with a table.
func isRowNumber(name string) bool { return name == "" || name == "Unnamed: 0" }

// readTable leaves out the empty columns that a spreadsheet may have beside and within a table, and the invisible
// characters that pad some exports' cells.
func readTable(ctx context.Context, path string, o tables.Options) ([]tables.Record, error) {
	records, err := tables.ReadRecords(ctx, path, o)
	var used []bool
	for _, record := range records {
		used = append(used, make([]bool, max(len(record.Cells)-len(used), 0))...)
		for column, cell := range record.Cells {
			record.Cells[column] = strings.Trim(cell, "\x00\u200b")
			used[column] = used[column] || record.Cells[column] != ""
		}
	}
	for i := 0; i < len(records) && slices.Contains(used, false); i++ {
		kept := records[i].Cells[:0]
		for column, cell := range records[i].Cells {
			if used[column] {
				kept = append(kept, cell)
			}
		}
		records[i].Cells = kept
	}
	return records, err
}
