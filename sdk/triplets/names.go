package triplets

import (
	"slices"

	"golang.org/x/text/unicode/norm"
)

// Normalised returns the set with all its text in Unicode's composed form (NFC), so that names which differ only
// in how an accent is stored are equal. It returns the set itself, which may be nil, if nothing changes.
func (s *Set) Normalised() *Set {
	return s.renamed(func(name string, _ int) string { return norm.NFC.String(name) }, norm.NFC.String)
}

// Respell returns the set with each name that the vocabulary knows in another form, such as 1 for 1.0, written as
// the vocabulary has it. It returns the set itself, which may be nil, if nothing changes.
func (v *Vocabulary) Respell(s *Set) *Set {
	spelling := func(id int32, name string) string {
		if id == Blank {
			return norm.NFC.String(name)
		}
		return v.Name(id)
	}
	return s.renamed(
		func(name string, slot int) string { return spelling(v.ID(Term{Name: name}, slot), name) },
		func(cell string) string { return spelling(v.values.id(cell), cell) })
}

// renamed copies only the rows that change.
func (s *Set) renamed(name func(name string, slot int) string, cell func(string) string) *Set {
	renamed := s
	for i := range s.Len() {
		row, changed := s.Rows[i], false
		for slot, term := range row.Triplet {
			row.Triplet[slot] = term.renamed(slot, name)
			changed = changed || row.Triplet[slot] != term
		}
		for column, old := range s.Rows[i].Side {
			if text := cell(old); text != old {
				row.Side, changed = slices.Clone(row.Side), true
				row.Side[column] = text
			}
		}
		if !changed {
			continue
		}
		if renamed == s {
			renamed = s.With(slices.Clone(s.Rows))
		}
		renamed.Rows[i] = row
	}
	return renamed
}

func (t Term) renamed(slot int, name func(name string, slot int) string) Term {
	if t.Inner == nil {
		return Term{Name: name(t.Name, slot)}
	}
	inner := *t.Inner
	for slot, term := range inner {
		inner[slot] = term.renamed(slot, name)
	}
	if inner == *t.Inner {
		return t
	}
	return inner.Nested()
}
