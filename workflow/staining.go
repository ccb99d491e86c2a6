package workflow

import (
	"errors"
	"fmt"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk/cells"
)

// Staining says how a model treats a new sample. The zero value corrects its staining, and refuses what cannot be corrected.
type Staining struct {
	// AsIs leaves the staining as it is. AnyScale takes a sample that would be refused as it is.
	AsIs, AnyScale bool
	// Corrected, if set, is told of each sample that was corrected, in order.
	Corrected func(sample string, correction cells.Correction)
}

// fit returns the correction of a sample. It may change the values.
func (s Staining) fit(model *escell.Model, values []float32) (correction cells.Correction, err error) {
	switch {
	case s.AsIs && s.AnyScale:
	case s.AsIs:
		err = model.CheckScale(values)
	default:
		correction, err = model.Correct(values)
	}
	if s.AnyScale && errors.Is(err, escell.ErrScale) {
		return nil, nil
	}
	return correction, overridable(err)
}

func (s Staining) tell(sample string, correction cells.Correction) {
	if s.Corrected != nil && len(correction) > 0 {
		s.Corrected(sample, correction)
	}
}

// correct corrects each sample of a table in place, and its patches too. Name is that of the table's file or image.
func (s Staining) correct(model *escell.Model, table *cells.Table, name string, threads int) error {
	corrections, err := stain.EachSample(table, threads, func(values []float32) (cells.Correction, error) { return s.fit(model, values) })
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	stain.Apply(corrections, table.Samples, table.Values, len(table.Features))
	if table.Patches != nil {
		table.Patches = stain.CorrectPatches(table.Patches, corrections[0])
	}
	for i, correction := range corrections {
		if table.Samples != nil {
			name = table.SampleNames[i]
		}
		s.tell(name, correction)
	}
	return nil
}

// overridable adds the flag that lifts a refusal.
func overridable(err error) error {
	if errors.Is(err, escell.ErrScale) {
		return fmt.Errorf("%w, or accept the values with --any-scale", err)
	}
	return err
}
