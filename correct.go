package escell

import (
	"github.com/escell/escell/internal/reservoir"
	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk/cells"
)

// ErrScale is wrapped by the error for a sample that [Model.Correct] or [Model.CheckScale] refuses.
var ErrScale = stain.ErrScale

// Correct undoes the staining of one sample, in place, and returns what it did. Call it once for each slide, before
// Encode or Name. Values holds all the sample's cells, as for Encode. A marker is corrected only where the cells'
// populations show that it is brighter or dimmer than in training; another mix of cell types is left as it is.
//
// It refuses a sample that no correction can mend, and leaves its values alone: one that is standardised, or has an
// arcsinh on one side alone, or whose marker is empty or dead. Symbols for such cells mean nothing.
func (m *Model) Correct(values []float32) (cells.Correction, error) {
	correction, err := m.check(values, false)
	correction.Apply(values, len(m.Features))
	return correction, err
}

// CheckScale is [Model.Correct] for a sample that is to stay as it is. So it also refuses one in other units.
func (m *Model) CheckScale(values []float32) error {
	_, err := m.check(values, true)
	return err
}

func (m *Model) check(values []float32, asIs bool) (cells.Correction, error) {
	checker, err := m.checker()
	if err == nil && m.Patch == nil && m.Neighbours == 0 {
		_, err = m.count(values)
	}
	if err != nil {
		return nil, err
	}
	return checker.Check(reservoir.Of(values, len(m.Features)), asIs)
}
