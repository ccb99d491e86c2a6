package phenotypes

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/cells"
)

// Guide lists cell types with the markers that they are expected to have.
type Guide struct {
	Types []Type
	// Rest names the cells that fit no type.
	Rest string
	// Gates take the place of the thresholds that would be found from the values. Of two for one marker, the later holds.
	Gates []MarkerGate
}

// MarkerGate is the value, in the table's units, from which a cell counts as positive.
type MarkerGate struct {
	// Marker is a marker's name, a column's, or [EveryMarker].
	Marker string
	At     float32
}

// EveryMarker stands in a [MarkerGate] for all markers that have no gate of their own.
const EveryMarker = "*"

// Type is one step of a gating hierarchy. A name may stand in several steps.
type Type struct {
	Name string
	// Parent names the type whose cells this step divides. It is empty for all the cells.
	Parent string
	// Leftover keeps the step for those of the parent's cells that fit none of its other steps.
	Leftover bool
	// A cell of the type has All of some markers, None of others, Any of a third set, and lacks one of NotAll.
	// Each is a marker's name, or a column's.
	All, None, Any, NotAll []string
}

// step is a Type whose markers have been found in a table.
type step struct {
	name     string
	leftover bool
	sets     [4][]int // places among the stains
	children []step
}

// stain is a marker with the scale on which cells are compared with its threshold.
type stain struct {
	marker
	cofactor, middle, unit float64
}

// level returns 0 at the threshold and 1 at the median positive cell. A missing value is just negative.
func (s stain) level(x float32) float64 {
	if missing(x) {
		return -1e-6
	}
	return (math.Asinh(float64(x)/s.cofactor) - s.middle) / s.unit
}

// Label sets the table's labels and classes, in place of any that it has, and returns notes for the user. Each
// marker's threshold is its gate, or else is found from its values. Of the types that a cell fits at one step, it takes the one that it
// fits by the widest margin, where a type that asks for more markers has the edge. Beyond 200,000 cells, an even
// sample is labelled.
func (g Guide) Label(table *cells.Table) (notes []string, err error) {
	const mostCells = 200_000
	if err := table.Check(); err != nil {
		return nil, err
	}
	rows := make([]int32, min(table.Len(), mostCells))
	for i := range rows {
		rows[i] = int32(int64(i) * int64(table.Len()) / int64(len(rows)))
	}
	b := binder{guide: g, table: table, rows: cells.Thin(rows, 4*typicalCells), places: map[string]int{}, reached: map[int]bool{}}
	b.names, b.columns = columnsOf(table.Features)
	for _, t := range g.Types {
		b.parents = append(b.parents, label.Key(t.Parent))
	}
	for _, gate := range g.Gates {
		if _, err := b.columnsOf(gate.Marker); err != nil && gate.Marker != EveryMarker {
			return nil, fmt.Errorf("the gates: %w", err)
		}
	}
	steps, err := b.bind("", nil)
	if err != nil {
		return nil, err
	}
	for i, t := range g.Types {
		if !b.reached[i] {
			return nil, fmt.Errorf("the type %q divides %q, which no other row leads to; correct that name", t.Name, t.Parent)
		}
	}

	names, levels := make([]string, table.Len()), make([]float64, len(b.stains))
	for _, row := range rows {
		for i, s := range b.stains {
			levels[i] = s.level(table.Row(int(row))[s.column])
		}
		names[row] = descend(steps, levels, g.Rest)
	}
	table.SetLabels(names)
	if len(table.Classes) < 2 {
		return nil, errors.New("by their markers all the cells are of one type; check the types, or train without them")
	}
	var gates, empty []string
	for _, s := range b.stains {
		gates = append(gates, fmt.Sprintf("%s > %.4g", table.Features[s.column], s.positive))
	}
	for _, t := range g.Types {
		if !slices.Contains(table.Classes, label.Canonical(t.Name)) && !slices.Contains(empty, t.Name) {
			empty = append(empty, t.Name)
		}
	}
	notes = []string{"No cell was labelled by a person. The labels come from the cell types' markers, and the scores say only how well the symbols " +
		"follow them. A marker counts as positive where " + strings.Join(gates, ", ") + "; gates of your own can take their place."}
	if empty != nil {
		notes = append(notes, "No cell ends in these types, so they have no symbols: "+strings.Join(empty, ", ")+".")
	}
	return notes, nil
}

// descend follows the steps that a cell fits, and returns the last one's name.
func descend(steps []step, levels []float64, name string) string {
	var best *step
	var widest float64
	for _, leftover := range []bool{false, true} {
		for i, s := range steps {
			if fit := s.fit(levels); s.leftover == leftover && fit > widest {
				best, widest = &steps[i], fit
			}
		}
		if best != nil {
			return descend(best.children, levels, best.name)
		}
	}
	return name
}

// fit is positive if a cell meets every condition. It adds up the margins of the markers that must be there.
func (s step) fit(levels []float64) float64 {
	const edge = 0.05
	fit := edge
	for _, i := range s.sets[0] {
		if levels[i] <= 0 {
			return 0
		}
		fit += edge + levels[i]
	}
	positive := func(i int) bool { return levels[i] > 0 }
	negative := func(i int) bool { return !positive(i) }
	if slices.ContainsFunc(s.sets[1], positive) || s.sets[2] != nil && !slices.ContainsFunc(s.sets[2], positive) ||
		s.sets[3] != nil && !slices.ContainsFunc(s.sets[3], negative) {
		return 0
	}
	var brightest float64
	for _, i := range s.sets[2] {
		brightest = max(brightest, levels[i])
	}
	return fit + brightest + edge*float64(len(s.sets[1]))
}

// binder finds a guide's markers in a table.
type binder struct {
	guide   Guide
	table   *cells.Table
	rows    []int32
	names   []string
	columns [][]int
	stains  []stain
	places  map[string]int // among the stains
	reached map[int]bool   // the types
	parents []string       // the key of each type's parent
	steps   int
}

// bind returns the steps that divide a type. Above holds the types that lead to it.
func (b *binder) bind(parent string, above []string) ([]step, error) {
	const mostSteps = 10_000
	var steps []step
	key := label.Key(parent)
	for i, t := range b.guide.Types {
		if b.parents[i] != key {
			continue
		}
		if b.reached[i], b.steps = true, b.steps+1; b.steps > mostSteps {
			return nil, fmt.Errorf("the types have more than %d paths between them; list fewer", mostSteps)
		}
		if label.Key(t.Name) == "" || slices.ContainsFunc(above, func(name string) bool { return label.Key(name) == label.Key(t.Name) }) {
			return nil, fmt.Errorf("the type %q has no name, or is its own ancestor", t.Name)
		}
		s := step{name: t.Name, leftover: t.Leftover}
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
	s := stain{marker: b.measure(name, columns)}
	s.cofactor = max(math.Abs(float64(s.positive)), math.Abs(float64(s.bright))/10, 1e-30)
	s.middle = math.Asinh(float64(s.positive) / s.cofactor)
	s.unit = max(math.Asinh(float64(s.bright)/s.cofactor)-s.middle, 1e-6)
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
func (b *binder) measure(name string, columns []int) marker {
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
	m := measure(b.table, b.rows, name, gated)
	if given != nil {
		values := sortedColumn(b.table, b.rows, m.column)
		m.positive, m.bright = math.Nextafter32(given.At, -math.MaxFloat32), given.At
		if cut, _ := slices.BinarySearch(values, given.At); cut < len(values) {
			m.bright = values[(cut+len(values))/2]
		}
	}
	return m
}

func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, label.Canonical(name))
}
