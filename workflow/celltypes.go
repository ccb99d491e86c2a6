package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/escell/escell/internal/text"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/phenotypes"
)

// ReadCellTypes reads cell types and their markers: Astir's marker file if the path ends in .yml or .yaml, and
// otherwise a table in the form of scimap's phenotype workflow.
func ReadCellTypes(ctx context.Context, path string) (phenotypes.Guide, error) {
	const largest = 1 << 20
	var guide phenotypes.Guide
	if info, err := os.Stat(path); err != nil {
		return guide, fmt.Errorf("cannot read the cell types: %w", err)
	} else if info.Size() > largest {
		return guide, fmt.Errorf("%s is larger than 1 MiB, so it is not a list of cell types", path)
	}
	var err error
	if extension := strings.ToLower(filepath.Ext(path)); extension == ".yml" || extension == ".yaml" {
		guide, err = readAstir(path)
	} else {
		records, readErr := tables.ReadRecords(ctx, path, tables.Options{})
		if readErr != nil {
			return guide, readErr
		}
		guide, err = readScimap(records)
	}
	if err == nil && len(guide.Types)+len(guide.Groups) == 0 {
		err = errors.New("it lists no cell type")
	}
	if err != nil {
		return guide, fmt.Errorf("%s: %w", path, err)
	}
	return guide, nil
}

// labelByTypes labels a table from the training's cell types, if it has any, and adds notes to the layout.
// A table that has labels keeps them, and takes only the hierarchy.
func (t Training) labelByTypes(ctx context.Context, table *cells.Table, layout *tables.Layout) error {
	if t.CellTypes == "" {
		if t.Gates != "" {
			return errors.New("--gates sets the thresholds of --cell-types; give that too, or leave it out")
		}
		return nil
	}
	apply := phenotypes.Guide.Label
	if len(table.Classes) > 0 {
		if apply = phenotypes.Guide.Arrange; t.Gates != "" {
			return errors.New("beside labels, --cell-types gives only the hierarchy, and --gates would do nothing; leave out the gates or the labels")
		}
	}
	guide, err := ReadCellTypes(ctx, t.CellTypes)
	if err == nil {
		err = addGates(&guide, t.Gates)
	}
	if err != nil {
		return err
	}
	notes, err := apply(guide, table)
	if err != nil {
		return fmt.Errorf("%s: %w", t.CellTypes, err)
	}
	layout.Notes = append(layout.Notes, notes...)
	return nil
}

// readAstir takes the section cell_types, in which each type lists the markers that it has, and the sections hierarchy
// and gates. States play no part.
func readAstir(path string) (phenotypes.Guide, error) {
	guide := phenotypes.Guide{Rest: "Other"}
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = text.Decode(data)
	}
	if err != nil {
		return guide, err
	}
	var sections map[string]yaml.Node
	if err := yaml.Unmarshal(data, &sections); err != nil {
		return guide, err
	}
	typesKey := regexp.MustCompile(`(?i)^cell[^a-z0-9]*type`) // Astir's own test
	var types map[string][]string
	for key, section := range sections {
		if strings.EqualFold(key, "gates") {
			var gates map[string]string
			err := section.Decode(&gates)
			for _, marker := range slices.Sorted(maps.Keys(gates)) {
				err = cmp.Or(err, setGate(&guide, marker, gates[marker]))
			}
			if err != nil {
				return guide, fmt.Errorf("%s must give each marker a number: %w", key, err)
			}
		}
		if strings.Contains(strings.ToLower(key), "hierarch") {
			guide.Groups = map[string]string{}
			if err := addGroups(guide.Groups, "", &section); err != nil {
				return guide, fmt.Errorf("%s: %w", key, err)
			}
			continue
		}
		if !typesKey.MatchString(key) {
			continue
		}
		if types != nil {
			return guide, errors.New("it has two sections of cell types; join them")
		}
		if err := section.Decode(&types); err != nil {
			return guide, fmt.Errorf("%s must give each type a list of markers: %w", key, err)
		}
	}
	if types == nil && guide.Groups == nil {
		return guide, errors.New("it has no section cell_types, with a list of markers for each type")
	}
	for name, markers := range types {
		guide.Types = append(guide.Types, phenotypes.Type{Name: name, All: markers})
	}
	slices.SortFunc(guide.Types, func(a, b phenotypes.Type) int { return strings.Compare(a.Name, b.Name) })
	return guide, nil
}

// addGroups reads what stands under a parent in Astir's hierarchy: a type, a list, or further groups by their names.
func addGroups(groups map[string]string, parent string, node *yaml.Node) error {
	switch {
	case node.Kind == yaml.AliasNode:
		return fmt.Errorf("line %d repeats a group, but a type has one parent; list it once", node.Line)
	case node.Kind == yaml.ScalarNode && node.Tag != "!!null":
		if node.Value == parent { // A group may be named after one of its types.
			return nil
		}
		if first, listed := groups[node.Value]; listed && first != parent {
			return fmt.Errorf("line %d puts %q under a second parent; keep one", node.Line, node.Value)
		}
		groups[node.Value] = parent
	}
	for i, child := range node.Content {
		under := parent
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			under = node.Content[i-1].Value
		}
		if err := addGroups(groups, under, child); err != nil {
			return err
		}
	}
	return nil
}
