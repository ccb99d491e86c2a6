package tables

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/escell/escell/internal/lazy"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// A rowTest tells one kind of row that is not a cell from that row's own text, so that it can be streamed.
type rowTest struct {
	columns []int // the file's own
	// reason says what the row is, from its cells in those columns, or returns "" for a cell.
	reason func(cells []string) string
	// noCells is set in place of the others if no row is a cell. It says so, and gives the remedy.
	noCells string
}

// The names that these tests look for. They are kept apart from the rules, which take milliseconds to compile.
var (
	kindName    = lazy.Regexp(`^(object ?(type|kind)|(sub)?(cell(ular)? ?)?compartment|(mask|roi|segment|segmentation) type)$`)
	classColumn = lazy.Regexp(`^(class|classification|name)$`)
	idName      = lazy.Regexp(`^(cell|object|obj|entity|mask|segment|nucleus|instance) ?(id|number|label|index)?$|^(id|label)$`)
	sizeName    = lazy.Regexp(`\b(area|size|volume|pixels)\b`)
)

// findRowTests works out each file's tests. Most files need none.
func (c *cohort) findRowTests(ctx context.Context) error {
	c.rowTests = make([][]rowTest, len(c.files))
	for i, file := range c.files {
		names := file.Names()
		for j := range names {
			names[j] = words(names[j][:min(len(names[j]), longestName)])
		}
		for _, find := range []func(context.Context, *source.File, []string) (*rowTest, error){otherObjects, parentObjects, spots, background} {
			test, err := find(ctx, file, names)
			if err != nil {
				return err
			}
			if test != nil && test.noCells != "" {
				c.noCells = test.noCells
			} else if test != nil {
				c.rowTests[i] = append(c.rowTests[i], *test)
			}
		}
	}
	return nil
}

// peek shows a file's blocks in order, with the kept columns as text, for as long as see returns true.
func peek(ctx context.Context, file *source.File, numbers, keep []int, see func(*source.Block) bool) error {
	enough := errors.New("enough")
	request := source.Request{Numbers: numbers, Keep: keep, Lenient: true}
	_, err := source.Scan(ctx, []source.Part{{File: file, Request: request}}, 1, func() source.Worker {
		return source.Worker{Work: keepAsText, Commit: func(b *source.Block) error {
			if !see(b) {
				return enough
			}
			return nil
		}}
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

// measurements returns the columns of a file that its names and first rows allow to be features.
func measurements(file *source.File) (columns []int) {
	for i, r := range rulesFor(file.Names()...) {
		if r.role == Feature && !file.Columns[i].Wordy {
			columns = append(columns, i)
		}
	}
	return columns
}

func kindOf(cell string) objectKind { return objectKinds[strings.ToLower(strings.TrimSpace(cell))] }

// otherObjects reads a column that says what each row is. The rows that are most like cells are the cells.
func otherObjects(ctx context.Context, file *source.File, names []string) (*rowTest, error) {
	column := slices.IndexFunc(names, kindName().MatchString)
	if column == absent {
		return nil, nil
	}
	numbers := measurements(file)
	best, witness, foreign := unknownKind, absent, false
	err := peek(ctx, file, numbers, []int{column}, func(b *source.Block) bool {
		for row, cell := range b.Kept[0].Texts {
			kind := kindOf(string(cell))
			foreign = foreign || kind == unknownKind && len(cell) > 0
			if best = max(best, kind); best != wholeCell {
				continue
			}
			// A bare detection beside cells is a cell too if it was measured as one.
			for j, i := range numbers {
				if !isNaN(b.Numbers[row*len(numbers)+j]) && (witness == absent || strings.HasPrefix(names[i], "cell ") && !strings.HasPrefix(names[witness], "cell ")) {
					witness = i
				}
			}
			return false
		}
		return best != unknownKind && !foreign // A compartment may also be a tissue's.
	})
	if best == region && !foreign {
		return &rowTest{noCells: fmt.Sprintf("the column %q says that no row is a cell; export the cells", file.Columns[column].Name)}, err
	}
	if best <= region {
		return nil, err
	}
	return &rowTest{columns: []int{column, witness}, reason: func(cells []string) string {
		if kind := kindOf(cells[0]); kind == unknownKind || kind >= best || kind == detection && !isBlank(cells[1]) {
			return ""
		}
		return fmt.Sprintf("their %q is %q", file.Columns[column].Name, cells[0])
	}}, err
}

func isBlank(cell string) bool {
	return slices.Contains([]string{"", "NaN", "NA"}, strings.TrimSpace(cell))
}

// parentObjects finds QuPath's annotations in a table that does not give the objects' types.
func parentObjects(_ context.Context, _ *source.File, names []string) (*rowTest, error) {
	count := slices.Index(names, "num detections")
	witness := slices.IndexFunc(names, func(name string) bool { return name == "nucleus area" || strings.HasPrefix(name, "nucleus area ") })
	if count == absent || witness == absent || slices.Contains(names, "object type") {
		return nil, nil
	}
	return &rowTest{columns: []int{count, witness}, reason: func(cells []string) string {
		if isBlank(cells[0]) || !isBlank(cells[1]) {
			return ""
		}
		return "they are annotations, which count detections and have no nucleus"
	}}, nil
}

// spots finds what QuPath has detected inside cells.
func spots(_ context.Context, _ *source.File, names []string) (*rowTest, error) {
	if !slices.Contains(names, "num spots") {
		return nil, nil
	}
	test := &rowTest{reason: func(cells []string) string {
		if slices.ContainsFunc(cells, source.IsSubcellular) {
			return "they are subcellular spots"
		}
		return ""
	}}
	for i, name := range names {
		if classColumn().MatchString(name) {
			test.columns = append(test.columns, i)
		}
	}
	return test, nil
}

// background finds the ids that stand for no cell, among a file's first rows.
func background(ctx context.Context, file *source.File, names []string) (*rowTest, error) {
	var columns []int
	for i, name := range names {
		if idName().MatchString(name) && len(columns) < 4 {
			columns = append(columns, i)
		}
	}
	if columns == nil {
		return nil, nil
	}
	var ids [][]string
	err := peek(ctx, file, nil, columns, func(b *source.Block) bool {
		for _, kept := range b.Kept {
			texts := make([]string, b.Rows)
			for row, cell := range kept.Texts {
				texts[row] = strings.ToLower(idText(cell))
			}
			ids = append(ids, texts)
		}
		return false
	})
	for j, ids := range ids {
		name, uses := file.Columns[columns[j]].Name, map[string]int{}
		for _, id := range ids {
			uses[id]++
		}
		if len(uses) < 10 || names[columns[j]] == "label" && 2*len(uses) < len(ids) {
			continue // It may be a class.
		}
		none := slices.DeleteFunc(slices.Clone(noCellIDs), func(id string) bool { return uses[id] == 0 })
		if _, whole := strconv.Atoi(ids[0]); uses["0"] == 0 && whole == nil && name == "cell_ID" && slices.Contains(names, "fov") {
			none = append(none, "0") // CosMx, in a later field
		} else if uses["0"] > 0 {
			vast, err := zeroIsVast(ctx, file, names, columns[j])
			if err != nil {
				return nil, err
			}
			if vast {
				none = append(none, "0")
			}
		}
		if len(none) > 0 {
			return &rowTest{columns: columns[j : j+1], reason: func(cells []string) string {
				if !slices.Contains(none, strings.ToLower(idText([]byte(cells[0])))) {
					return ""
				}
				return fmt.Sprintf("their %q is %s, which stands for the background or for no cell", name, cells[0])
			}}, nil
		}
	}
	return nil, err
}

// zeroIsVast tells the background, which holds far more than any cell, from a first cell that is numbered 0.
func zeroIsVast(ctx context.Context, file *source.File, names []string, id int) (vast bool, err error) {
	numbers := measurements(file)
	size := slices.IndexFunc(numbers, func(i int) bool { return sizeName().MatchString(names[i]) })
	err = peek(ctx, file, numbers, []int{id}, func(b *source.Block) bool {
		var largest [2]struct{ total, size float64 } // among the cells, and among the rows of id 0
		for row, cell := range b.Kept[0].Texts {
			side, total := &largest[0], 0.0
			if idText(cell) == "0" {
				side = &largest[1]
			}
			for j, value := range b.Numbers[row*len(numbers):][:len(numbers)] {
				if !isNaN(value) {
					if total += math.Abs(float64(value)); j == size {
						side.size = max(side.size, float64(value))
					}
				}
			}
			side.total = max(side.total, total)
		}
		vast = largest[1].total > 4*largest[0].total || largest[1].size > 4*largest[0].size
		return false
	})
	return vast, err
}
