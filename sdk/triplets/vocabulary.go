package triplets

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/escell/escell/internal/label"
)

// Two numbers stand for no name.
const (
	// Blank stands for an unknown name, and for a part that a term does not have.
	Blank = 0
	// Asked stands in the slot that a question asks for.
	Asked = 1
)

// Vocabulary numbers the names of a training set. After Blank and Asked come the entities, the predicates, the
// predicates read backwards, and the values of the traits.
//
// A model sees a term as Width numbers: its own, one for each trait, and one for each path. So it can tell
// something of a variation that it never saw from its gene, and of a new nested triplet from its names.
type Vocabulary struct {
	Entities   []string `json:"entities"`
	Predicates []string `json:"predicates"`
	Traits     []Trait  `json:"traits,omitempty"`
	// Values lists the values of all the traits.
	Values []string `json:"values,omitempty"`
	// Usual holds, for each trait, the number of the value that each name had in training, by the name's number.
	// It is Asked for a name in a declared analogy, whose traits are ignored.
	Usual [][]int32 `json:"usual,omitempty"`
	// Paths lists the places of names inside nested triplets: "2" is the object, and "20" the object's subject.
	Paths []string `json:"paths,omitempty"`

	entities, predicates, values numbering
}

// numbering finds a name as it is written or, failing that, in its canonical form.
type numbering struct {
	exact     map[string]int32
	canonical func() map[string]int32
}

func newNumbering(names []string, first int) numbering {
	by := func(key func(string) string) map[string]int32 {
		ids := make(map[string]int32, len(names))
		for i, name := range slices.Backward(names) {
			ids[key(name)] = int32(first + i)
		}
		return ids
	}
	return numbering{by(func(name string) string { return name }), sync.OnceValue(func() map[string]int32 { return by(label.Canonical) })}
}

// id returns Blank for an unknown name.
func (n numbering) id(name string) int32 {
	if id, known := n.exact[name]; known || name == "" || len(n.exact) == 0 {
		return id
	}
	return n.canonical()[label.Canonical(name)]
}

// NewVocabulary numbers the names of a set in alphabetical order.
func NewVocabulary(s *Set, traits []Trait) (*Vocabulary, error) {
	const maxPaths = 255
	var entities, predicates, values, paths = map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, row := range s.Rows {
		for slot, term := range row.Triplet {
			term.eachName(slot, "", func(name string, slot int, path string) {
				if paths[path] = true; slot == Predicate {
					predicates[name] = true
				} else {
					entities[name] = true
				}
			})
		}
	}
	columns := s.columnsOf(traits)
	for _, row := range s.Rows {
		for _, column := range columns {
			values[row.Cell(column)] = true
		}
	}
	delete(paths, "")
	delete(values, "")
	if len(paths) > maxPaths {
		return nil, fmt.Errorf("the nested triplets hold names in %d different places, and the limit is %d; nest them less deeply", len(paths), maxPaths)
	}
	sorted := func(set map[string]bool) []string { return slices.Sorted(maps.Keys(set)) }
	v := &Vocabulary{Entities: sorted(entities), Predicates: sorted(predicates), Traits: traits, Values: sorted(values), Paths: sorted(paths)}
	v.index()
	for i, trait := range traits {
		usual, best, counts := make([]int32, v.Names()), make([]int, v.Names()), map[[2]int32]int{}
		for _, row := range s.Rows {
			id, value := v.ID(row.Triplet[trait.Slot], trait.Slot), v.values.id(row.Cell(columns[i]))
			if counts[[2]int32{id, value}]++; id != Blank && value != Blank && counts[[2]int32{id, value}] > best[id] {
				usual[id], best[id] = value, counts[[2]int32{id, value}]
			}
		}
		v.Usual = append(v.Usual, usual)
	}
	return v, nil
}

func (v *Vocabulary) index() {
	v.entities, v.predicates = newNumbering(v.Entities, Asked+1), newNumbering(v.Predicates, int(v.FirstPredicate()))
	v.values = newNumbering(v.Values, v.Size()-len(v.Values))
}

// UnmarshalJSON reads what json.Marshal wrote.
func (v *Vocabulary) UnmarshalJSON(data []byte) error {
	type plain Vocabulary
	if err := json.Unmarshal(data, (*plain)(v)); err != nil {
		return err
	}
	sound := len(v.Usual) == len(v.Traits)
	for i, usual := range v.Usual {
		sound = sound && len(usual) == v.Names() && slices.Min(usual) >= 0 && int(slices.Max(usual)) < v.Size() &&
			v.Traits[i].Slot >= Subject && v.Traits[i].Slot <= Object
	}
	if !sound {
		return errors.New("the traits of the vocabulary do not fit its names")
	}
	v.index()
	return nil
}

// FirstPredicate returns the number of the first predicate.
func (v *Vocabulary) FirstPredicate() int32 { return int32(Asked + 1 + len(v.Entities)) }

// Names returns the number after that of the last predicate.
func (v *Vocabulary) Names() int { return int(v.FirstPredicate()) + len(v.Predicates) }

// Size returns how many numbers are in use.
func (v *Vocabulary) Size() int { return v.Names() + len(v.Predicates) + len(v.Values) }

// Width returns how many numbers describe a term.
func (v *Vocabulary) Width() int { return 1 + len(v.Traits) + len(v.Paths) }

// Reverse returns the number of a predicate read the other way, and any other number as it is.
func (v *Vocabulary) Reverse(id int32) int32 {
	first, count := v.FirstPredicate(), int32(len(v.Predicates))
	if id < first || id >= first+2*count {
		return id
	}
	return first + (id-first+count)%(2*count)
}

// ID returns the number of a name in a slot. It is Blank for an unknown name and for a nested triplet.
func (v *Vocabulary) ID(term Term, slot int) int32 {
	switch {
	case term.Inner != nil:
		return Blank
	case slot == Predicate:
		return v.predicates.id(term.Name)
	}
	return v.entities.id(term.Name)
}

// Name returns the name that has a number, or "" if none has.
func (v *Vocabulary) Name(id int32) string {
	at := int(id) - Asked - 1
	for _, names := range [][]string{v.Entities, v.Predicates, v.Predicates, v.Values} {
		if at >= 0 && at < len(names) {
			return names[at]
		}
		at -= len(names)
	}
	return ""
}

// Describe appends the Width numbers of a term in a slot, with its usual traits.
func (v *Vocabulary) Describe(dst []int32, term Term, slot int) []int32 {
	id := v.ID(term, slot)
	dst = append(dst, id)
	for _, usual := range v.Usual {
		dst = append(dst, usual[id])
	}
	start := len(dst)
	dst = append(dst, make([]int32, len(v.Paths))...)
	if term.Inner != nil {
		term.eachName(slot, "", func(name string, slot int, path string) {
			if at, ok := slices.BinarySearch(v.Paths, path); ok {
				dst[start+at] = v.ID(Term{Name: name}, slot)
			}
		})
	}
	return dst
}

// Encode describes the three terms of each row, one after another. A trait is the row's own, if it gives one
// that training saw, and otherwise the name's usual one.
func (v *Vocabulary) Encode(s *Set) []int32 {
	width, columns := v.Width(), s.columnsOf(v.Traits)
	codes := make([]int32, 0, 3*width*len(s.Rows))
	for _, row := range s.Rows {
		start := len(codes)
		for slot, term := range row.Triplet {
			codes = v.Describe(codes, term, slot)
		}
		for i, trait := range v.Traits {
			if at, own := start+trait.Slot*width+1+i, v.values.id(row.Cell(columns[i])); own != Blank && codes[at] != Asked {
				codes[at] = own
			}
		}
	}
	return codes
}

// Unknown returns the first name of a term that has no number, with the slot that it stands in.
func (v *Vocabulary) Unknown(term Term, slot int) (name string, in int, found bool) {
	term.eachName(slot, "", func(inner string, slot int, _ string) {
		if !found && v.ID(Term{Name: inner}, slot) == Blank {
			name, in, found = inner, slot, true
		}
	})
	return name, in, found
}

func (s *Set) columnsOf(traits []Trait) []int {
	columns := make([]int, len(traits))
	for i, trait := range traits {
		columns[i] = Column(s.Side, trait.Column)
	}
	return columns
}
