package triplets

import (
	"cmp"
	"slices"
)

// Set is a table of triplets.
type Set struct {
	// Columns names the three slots. The zero value stands for subject, predicate and object.
	Columns [3]string
	// Side names the further columns.
	Side []string
	Rows []Row
}

// Row is one triplet with its further columns.
type Row struct {
	Triplet
	// Side holds a cell for each of the set's further columns. It may be shorter.
	Side []string
	// Line is the row's place in its file, or 0.
	Line int
}

// NewSet returns a set without further columns.
func NewSet(all ...Triplet) *Set {
	s := new(Set)
	for _, t := range all {
		s.Rows = append(s.Rows, Row{Triplet: t})
	}
	return s
}

// Len returns the number of rows. A nil set has none.
func (s *Set) Len() int {
	if s == nil {
		return 0
	}
	return len(s.Rows)
}

// Triplets returns the triplet of each row. A nil set has none.
func (s *Set) Triplets() []Triplet {
	all := make([]Triplet, s.Len())
	for i := range all {
		all[i] = s.Rows[i].Triplet
	}
	return all
}

// Slots returns the names of the three slots.
func (s *Set) Slots() [3]string {
	if s.Columns == [3]string{} {
		return [3]string{"subject", "predicate", "object"}
	}
	return s.Columns
}

// With returns a set of the same columns and other rows.
func (s *Set) With(rows []Row) *Set { return &Set{s.Columns, s.Side, rows} }

// Distinct returns the set without the rows that repeat an earlier triplet.
func (s *Set) Distinct() *Set {
	seen := make(map[Key]bool, len(s.Rows))
	return s.With(slices.DeleteFunc(slices.Clone(s.Rows), func(row Row) bool {
		key := row.Key()
		repeated := seen[key]
		seen[key] = true
		return repeated
	}))
}

// Without returns the rows whose triplets are not among the others.
func (s *Set) Without(others []Triplet) *Set {
	wanted := make(map[Key]bool, len(s.Rows))
	for _, row := range s.Rows {
		wanted[row.Key()] = true
	}
	for _, t := range others {
		delete(wanted, t.Key())
	}
	return s.With(slices.DeleteFunc(slices.Clone(s.Rows), func(row Row) bool { return !wanted[row.Key()] }))
}

// Cell returns one of the further cells, or "" if there is none.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Side) {
		return ""
	}
	return r.Side[column]
}

// Join returns the rows of two sets, of which either may be nil, under the side columns of both.
func Join(a, b *Set) *Set {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	joined := &Set{Columns: a.Columns, Side: slices.Clone(a.Side), Rows: slices.Clip(a.Rows)}
	places := make([]int, len(b.Side))
	for i, name := range b.Side {
		if places[i] = Column(joined.Side, name); places[i] < 0 {
			places[i], joined.Side = len(joined.Side), append(joined.Side, name)
		}
	}
	for _, row := range b.Rows {
		side := make([]string, len(joined.Side))
		for i, cell := range row.Side {
			side[places[i]] = cell
		}
		joined.Rows = append(joined.Rows, Row{Triplet: row.Triplet, Side: side, Line: row.Line})
	}
	return joined
}
