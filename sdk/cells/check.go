package cells

import (
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell/internal/hierarchy"
	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/natural"
)

// Check returns an error if the table's fields do not fit each other.
func (t *Table) Check() error {
	if t == nil || len(t.Features) == 0 || len(t.Values) == 0 {
		return errors.New("the table has no cells, or no features")
	}
	if len(t.Values)%len(t.Features) != 0 {
		return fmt.Errorf("the table has %d values, which is not a whole number of rows of %d features", len(t.Values), len(t.Features))
	}
	sorted := slices.Sorted(slices.Values(t.Features))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return fmt.Errorf("two features are named %q; give each its own name", sorted[i])
		}
	}
	if len(t.X) != len(t.Y) || t.X != nil && len(t.X) != t.Len() {
		return fmt.Errorf("the table has %d cells, with %d X and %d Y positions", t.Len(), len(t.X), len(t.Y))
	}
	if t.Weights != nil && (len(t.Weights) != t.Len() || slices.ContainsFunc(t.Weights, func(w float32) bool { return w < 0 || missing(w) })) {
		return fmt.Errorf("the table needs a finite weight of at least 0 for each of its %d cells, or none", t.Len())
	}
	for name, c := range t.Covariates {
		if len(c.Values) != t.Len() {
			return fmt.Errorf("the table has %d cells, and its covariate %q has %d values", t.Len(), name, len(c.Values))
		}
	}
	return errors.Join(
		t.checkCodes("Labels", t.Labels, Unlabelled, len(t.Classes)),
		t.checkCodes("Groups", t.Groups, 0, len(t.GroupNames)),
		t.checkCodes("Samples", t.Samples, 0, len(t.SampleNames)),
		t.checkPatches(),
		hierarchy.Parents(t.Parents).Check(),
	)
}

func (t *Table) checkCodes(field string, codes []int32, least int32, names int) error {
	if codes != nil && len(codes) != t.Len() {
		return fmt.Errorf("the table has %d cells and %d %s", t.Len(), len(codes), field)
	}
	if i := slices.IndexFunc(codes, func(code int32) bool { return code < least || int(code) >= names }); i >= 0 {
		return fmt.Errorf("%s[%d] is %d, and there are %d names for them", field, i, codes[i], names)
	}
	return nil
}

// SetLabels fills Labels and Classes from each cell's class name. An empty name is an unlabelled cell.
func (t *Table) SetLabels(names []string) {
	codes := map[string]int32{}
	t.Classes = nil
	for _, name := range names {
		if _, seen := codes[name]; !seen && name != "" {
			codes[name], t.Classes = 0, append(t.Classes, label.Canonical(name))
		}
	}
	natural.Sort(t.Classes)
	t.Classes = slices.Compact(t.Classes)
	places := make(map[string]int32, len(t.Classes))
	for code, class := range t.Classes {
		places[class] = int32(code)
	}
	for name := range codes {
		codes[name] = places[label.Canonical(name)]
	}
	codes[""], t.Labels = Unlabelled, make([]int32, len(names))
	for i, name := range names {
		t.Labels[i] = codes[name]
	}
}

// LabelsOf returns the labels of some rows, or nil if the table has none.
func (t *Table) LabelsOf(rows []int32) []int32 {
	if t.Labels == nil {
		return nil
	}
	labels := make([]int32, len(rows))
	for i, row := range rows {
		labels[i] = t.Labels[row]
	}
	return labels
}
