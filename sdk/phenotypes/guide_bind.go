package phenotypes

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/cells"
)

// binder finds a guide's markers in a table.
type binder struct {
	guide   Guide
	table   *cells.Table
	rows    []int32
	classes []string // the rest, and then the types' names
	names   []string
	columns [][]int
	stains  []stain
	places  map[string]int // among the stains
	reached map[int]bool   // the types
	parents []string       // the key of each type's parent
	steps   int
}

// newBinder checks a guide against a table, and returns the steps that divide all the cells.
func newBinder(g Guide, table *cells.Table, rows []int32) (*binder, []step, error) {
	b := &binder{guide: g, table: table, rows: rows, classes: []string{g.Rest}, places: map[string]int{}, reached: map[int]bool{}}
	b.names, b.columns = columnsOf(table.Features)
	for _, t := range g.Types {
		b.parents = append(b.parents, label.Key(t.Parent))
	}
	for _, gate := range g.Gates {
		if _, err := b.columnsOf(gate.Marker); err != nil && gate.Marker != EveryMarker {
			return nil, nil, fmt.Errorf("the gates: %w", err)
		}
	}
	steps, err := b.bind("", nil)
	if err != nil {
		return nil, nil, err
	}
	for i, t := range g.Types {
		if !b.reached[i] {
			return nil, nil, fmt.Errorf("the type %q divides %q, which no other row leads to; correct that name", t.Name, t.Parent)
		}
	}
	return b, steps, nil
}

// class returns a type's place among the classes.
func (b *binder) class(name string) int {
	key := label.Key(name)
	place := slices.IndexFunc(b.classes, func(class string) bool { return label.Key(class) == key })
	if place < 0 {
		place, b.classes = len(b.classes), append(b.classes, name)
	}
	return place
}

// bind returns the steps that divide a type. Above holds the types that lead to it.
func (b *binder) bind(parent string, above []string) ([]step, error) {
	const maxSteps, maxTypes = 10_000, 500
	var steps []step
	key := label.Key(parent)
	for i, t := range b.guide.Types {
		if b.parents[i] != key {
			continue
		}
		if b.reached[i], b.steps = true, b.steps+1; b.steps > maxSteps {
			return nil, fmt.Errorf("the types have more than %d paths between them; list fewer", maxSteps)
		}
		if label.Key(t.Name) == "" || slices.ContainsFunc(above, func(name string) bool { return label.Key(name) == label.Key(t.Name) }) {
			return nil, fmt.Errorf("the type %q has no name, or is its own ancestor", t.Name)
		}
		if len(b.classes) > maxTypes {
			return nil, fmt.Errorf("there are more than %d types; list fewer", maxTypes)
		}
		s := step{class: b.class(t.Name), leftover: t.Leftover}
		for set, markers := range [][]string{t.All, t.None, t.Any, t.NotAll} {
			for _, name := range markers {
				place, err := b.find(name)
				if err != nil {
					return nil, fmt.Errorf("the type %q: %w", t.Name, err)
				}
				s.sets[set] = append(s.sets[set], place)
			}
		}
		if len(slices.Concat(s.sets[:]...)) == 0 {
			return nil, fmt.Errorf("the type %q has no marker; give it one, or remove it", t.Name)
		}
		var err error
		if s.children, err = b.bind(t.Name, append(slices.Clone(above), t.Name)); err != nil {
			return nil, err
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// find returns a marker's place among the stains.
func (b *binder) find(name string) (int, error) {
	if place, known := b.places[plain(name)]; known {
		return place, nil
	}
	columns, err := b.columnsOf(name)
	if err != nil {
		return 0, err
	}
	s := b.measure(name, columns)
	// A marker and its column's name are one stain.
	if place := slices.IndexFunc(b.stains, func(other stain) bool { return other.column == s.column }); place >= 0 {
		return place, nil
	}
	b.places[plain(name)], b.stains = len(b.stains), append(b.stains, s)
	return len(b.stains) - 1, nil
}

// columnsOf returns the columns that a name stands for. Letter case and punctuation do not count.
func (b *binder) columnsOf(name string) ([]int, error) {
	same := func(other string) bool { return plain(other) == plain(name) }
	if f := slices.IndexFunc(b.table.Features, same); f >= 0 {
		return []int{f}, nil
	}
	if m := slices.IndexFunc(b.names, same); m >= 0 {
		return b.columns[m], nil
	}
	return nil, suggest.Unknown("marker", name, b.names)
}

// measure finds a marker's levels, with the user's gate if it has one. A gate that names a column also chooses it.
func (b *binder) measure(name string, columns []int) stain {
	var given *MarkerGate
	gated := columns
	for i, gate := range b.guide.Gates {
		own, _ := b.columnsOf(gate.Marker)
		shared := slices.DeleteFunc(slices.Clone(own), func(f int) bool { return !slices.Contains(columns, f) })
		if gate.Marker == EveryMarker && (given == nil || given.Marker == EveryMarker) {
			given = &b.guide.Gates[i]
		} else if len(shared) > 0 {
			given, gated = &b.guide.Gates[i], shared
		}
	}
	s := stain{marker: measure(b.table, b.rows, name, gated), given: given != nil}
	if s.given {
		s.positive = math.Nextafter32(given.At, -math.MaxFloat32)
	}
	return s
}

func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, label.Canonical(name))
}
