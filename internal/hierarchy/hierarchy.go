// Package hierarchy holds a tree of cell types.
package hierarchy

import (
	"fmt"
	"maps"
	"slices"
)

// Parents gives each type's parent. That of a type at the top is "".
type Parents map[string]string

// Check returns an error if a type is its own ancestor, or the tree is too deep.
func (p Parents) Check() error {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if len(p.Path(name)) > maxDepth {
			return fmt.Errorf("the cell type %q is its own ancestor, or lies more than %d deep", name, maxDepth)
		}
	}
	return nil
}

const maxDepth = 64

// Path returns the types from the top down to a type. It stops just past the greatest depth allowed.
func (p Parents) Path(name string) []string {
	var path []string
	for ; name != "" && len(path) <= maxDepth; name = p[name] {
		path = append(path, name)
	}
	slices.Reverse(path)
	return path
}

// Common returns the deepest type that each of some types is or lies under, or "".
func (p Parents) Common(names []string) string {
	if len(names) == 0 {
		return ""
	}
	shared := p.Path(names[0])
	for _, name := range names[1:] {
		path := p.Path(name)
		shared = slices.DeleteFunc(shared, func(above string) bool { return !slices.Contains(path, above) })
	}
	if len(shared) == 0 {
		return ""
	}
	return shared[len(shared)-1]
}

// Above returns the part of the tree that holds some types and their ancestors.
func (p Parents) Above(names []string) Parents {
	kept := Parents{}
	for _, name := range names {
		for _, above := range p.Path(name) {
			kept[above] = p[above]
		}
	}
	return kept
}
