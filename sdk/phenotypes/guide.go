package phenotypes

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escell/escell/internal/hierarchy"
	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/sdk/cells"
)

// Guide lists cell types with the markers that they are expected to have.
type Guide struct {
	Types []Type
	// Rest names the cells that fit no type.
	Rest string
	// Gates take the place of the thresholds that would be fitted. Of two for one marker, the later holds.
	Gates []MarkerGate
	// Groups gives further parents, by their children's names. They only group the types, and have no markers.
	Groups map[string]string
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

// Label sets the table's labels, classes and parents, in place of any that it has, and returns notes for the user.
//
// A marker's gate is the one given, which holds exactly, or else is fitted to the cells whose type it decides, with
// each sample's staining taken out. A cell near a fitted gate takes the type whose cells it resembles in all its
// markers. Beyond 200,000 cells, an even sample is labelled.
func (g Guide) Label(table *cells.Table) (notes []string, err error) {
	const maxCells = 200_000
	if err := table.Check(); err != nil {
		return nil, err
	}
	if len(g.Types) == 0 {
		return nil, errors.New("it gives no type any markers; add them, or name the column of labels that its hierarchy is for")
	}
	rows := cells.Thin(table.MeasuredRows(), maxCells)
	b, steps, err := newBinder(g, table, cells.Thin(rows, 4*typicalCells))
	if err != nil {
		return nil, err
	}
	gated := newGating(table, rows, b.stains, steps)
	gated.fit()
	names := make([]string, table.Len())
	for i, class := range gated.classify(len(b.classes)) {
		names[rows[i]] = b.classes[class]
	}
	if table.SetLabels(names); len(table.Classes) < 2 {
		return nil, errors.New("by their markers all the cells are of one type; check the types, give gates of your own, or train without them")
	}
	if _, err := g.Arrange(table); err != nil {
		return nil, err
	}
	notes = gated.notes()
	var empty []string
	for _, name := range b.classes[1:] {
		if _, kept := table.Parents[label.Canonical(name)]; !kept {
			empty = append(empty, name)
		}
	}
	if empty != nil {
		notes = append(notes, "No cell ends in these types, so they have no symbols: "+strings.Join(empty, ", ")+".")
	}
	return notes, nil
}

// Arrange sets the parents of a table that has labels, and returns notes for the user. The markers play no part.
// A type that stands under several parents gets the lowest ancestor that they share.
func (g Guide) Arrange(table *cells.Table) (notes []string, err error) {
	spelling, links := map[string]string{}, map[string][]string{}
	link := func(name, parent string) {
		for _, text := range []string{name, parent} {
			if key := label.Key(text); spelling[key] == "" {
				spelling[key] = label.Canonical(text)
			}
		}
		links[label.Key(name)] = append(links[label.Key(name)], label.Key(parent))
	}
	groups := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(g.Groups)) {
		link(name, g.Groups[name])
		groups[label.Key(name)] = true
	}
	for _, t := range g.Types {
		if t.Parent != "" || !groups[label.Key(t.Name)] {
			link(t.Name, t.Parent)
		}
	}
	var outside []string
	for _, class := range table.Classes {
		if spelling[label.Key(class)] == "" && class != label.Canonical(g.Rest) {
			outside = append(outside, class)
		}
		spelling[label.Key(class)] = class
	}
	if len(outside) == len(table.Classes) {
		return nil, fmt.Errorf("it names none of the labels, such as %q; spell the types as the labels are spelt", table.Classes[0])
	}

	parents, open := hierarchy.Parents{}, map[string]bool{}
	var place func(name string) error
	place = func(name string) error {
		if _, done := parents[name]; done || name == "" {
			return nil
		}
		if open[name] {
			return fmt.Errorf("the type %q is its own ancestor", name)
		}
		open[name] = true
		var above []string
		for _, key := range links[label.Key(name)] {
			above = append(above, spelling[key])
			if err := place(spelling[key]); err != nil {
				return err
			}
		}
		parents[name] = parents.Common(above)
		return nil
	}
	for _, class := range table.Classes {
		if err := place(class); err != nil {
			return nil, err
		}
	}
	if table.Parents = parents.Above(table.Classes); outside != nil {
		notes = []string{"The cell types do not list these labels, so they stand at the top of the hierarchy: " + strings.Join(outside, ", ") + "."}
	}
	return notes, nil
}
