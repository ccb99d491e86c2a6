package cells

import (
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk"
)

// Place gives a world the samples, positions and covariates of some rows.
func (t *Table) Place(world *sdk.World, rows []int32) {
	world.Samples, world.SampleCount = numbers.Pick(t.Samples, rows), len(t.SampleNames)
	world.X, world.Y, world.Covariates = numbers.Pick(t.X, rows), numbers.Pick(t.Y, rows), t.covariatesOf(rows)
}

func (t *Table) covariatesOf(rows []int32) map[string]sdk.Covariate {
	if t.Covariates == nil {
		return nil
	}
	picked := map[string]sdk.Covariate{}
	for name, c := range t.Covariates {
		picked[name] = sdk.Covariate{Values: numbers.Pick(c.Values, rows), Levels: c.Levels}
	}
	return picked
}
