package source

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/escell/escell/internal/text"
	"github.com/escell/escell/sdk/cells/tables/internal/number"
)

// settleNames tidies the columns' names, and numbers those that come more than once.
func (f *File) settleNames(ctx context.Context) error {
	if len(f.Columns) > MaxColumns {
		return tooManyColumns(f.Name)
	}
	first := make(map[string]int, len(f.Columns))
	var repeats []int
	for i := range f.Columns {
		decoded, err := text.Decode([]byte(f.Columns[i].Name)) // Binary formats hand over their names as bytes.
		if err != nil {
			return fmt.Errorf("%s: the name of column %d has a character that cannot be decoded; rename the column", f.Name, i+1)
		}
		name := norm.NFC.String(strings.TrimSpace(string(decoded)))
		f.Columns[i].Name = name
		if _, seen := first[name]; !seen {
			first[name] = i
		} else if name != "" {
			repeats = append(repeats, i)
		}
	}
	if repeats == nil {
		return nil
	}
	differs, err := f.compareRepeats(ctx, repeats, first)
	for j, i := range repeats {
		c := &f.Columns[i]
		if c.Copy = !differs[j]; c.Copy {
			f.Note("column %d repeats %q exactly, and is read once", i+1, c.Name)
		} else {
			c.Namesake = c.Name
		}
		c.Name = fmt.Sprintf("%s (column %d)", c.Name, i+1)
	}
	return err
}

// compareRepeats reports which of some columns differ, in any row, from the first column of their name.
func (f *File) compareRepeats(ctx context.Context, repeats []int, first map[string]int) ([]bool, error) {
	var request Request
	slots := map[int]int{}
	for _, i := range repeats {
		for _, column := range []int{first[f.Columns[i].Name], i} {
			if _, ok := slots[column]; !ok {
				slots[column], request.Keep = len(request.Keep), append(request.Keep, column)
			}
		}
	}
	differs := make([]bool, len(repeats))
	rows, err := Scan(ctx, []Part{{f, request}}, 1, func() Worker {
		return Worker{Commit: func(b *Block) error {
			for j, i := range repeats {
				one, other := &b.Kept[slots[first[f.Columns[i].Name]]], &b.Kept[slots[i]]
				one.ToText()
				other.ToText()
				for row, cell := range one.Texts {
					differs[j] = differs[j] || !sameCell(cell, other.Texts[row], f.Columns[i].Mark)
				}
			}
			return nil
		}}
	})
	for j := range differs {
		differs[j] = differs[j] || rows == 0
	}
	return differs, err
}

func sameCell(a, b []byte, mark number.Mark) bool {
	if bytes.Equal(bytes.TrimSpace(a), bytes.TrimSpace(b)) {
		return true
	}
	x, class := number.Parse(a, mark)
	y, otherClass := number.Parse(b, mark)
	return class == otherClass && (class == number.Missing || class == number.Number && x == y)
}
