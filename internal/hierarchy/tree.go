package hierarchy

import (
	"maps"
	"slices"
)

// Node is one type of a tree. Parent is the place of its parent, which comes before it, or -1.
type Node struct {
	Name   string `json:"name"`
	Parent int    `json:"parent"`
	// Phenotype is set on a leaf. A phenotype that has subtypes gets a leaf of its own beneath it, for the cells that
	// are of none of them, so that every parent is the sum of its children.
	Phenotype string `json:"phenotype,omitempty"`
}

// Tree lists the types above some phenotypes, depth first.
func (p Parents) Tree(phenotypes []string) []Node {
	kept, children := p.Above(phenotypes), map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		children[kept[name]] = append(children[kept[name]], name)
	}
	var nodes []Node
	var add func(parent string, place int)
	add = func(parent string, place int) {
		for _, name := range children[parent] {
			own := len(nodes)
			if nodes = append(nodes, Node{Name: name, Parent: place}); children[name] == nil {
				nodes[own].Phenotype = name
				continue
			}
			if add(name, own); slices.Contains(phenotypes, name) {
				nodes = append(nodes, Node{name + " (no subtype)", own, name})
			}
		}
	}
	add("", -1)
	return nodes
}

// Renamed returns the hierarchy after an edit that gave each symbol, whose phenotype was one of before, that of after.
// A type whose symbols all took one new name, which no others have, keeps its place under that name. Any other new name
// goes under the deepest type that its symbols came from.
func (p Parents) Renamed(before, after []string) Parents {
	edited, names := maps.Clone(p), map[string]string{}
	for i, name := range after {
		if _, known := edited[name]; known || name == "" {
			continue
		}
		var origins []string
		whole := true
		for j := range after {
			if whole = whole && (after[j] == name) == (before[j] == before[i]); after[j] == name {
				origins = append(origins, before[j])
			}
		}
		if edited[name] = p.Common(origins); whole && before[i] != "" && !slices.Contains(after, before[i]) {
			edited[name], names[before[i]] = p[before[i]], name
		}
	}
	for name, parent := range edited {
		if renamed, ok := names[parent]; ok {
			edited[name] = renamed
		}
	}
	return edited
}
