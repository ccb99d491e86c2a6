package cellrun

import (
	"fmt"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// pixels is the modality of the patches around cells, or around the tiles of a grid.
type pixels struct{ measurements }

func (p pixels) adjustSplit() error {
	if len(p.trainable(p.split.Rows(cells.Training))) < 2 {
		return fmt.Errorf("the image is too small to hold out a region from patches of %d pixels; use smaller patches, or a test fraction of 0", p.table.Patches.Size)
	}
	return nil
}

// correct only learns the staining, as one image is one sample.
func (p pixels) correct() error {
	p.learnStaining()
	return nil
}

// trainable leaves out the cells whose patches hold pixels of a test cell's.
func (p pixels) trainable(rows []int32) []int32 { return p.table.Apart(rows, p.split.Rows(cells.Test)) }

func (p pixels) describe(job *sdk.Job) {
	patch := p.table.Patches.Patch
	places, each := p.table.Neighbours(job.Rows)
	job.World.Item.Shape = patch.Shape(len(p.table.Features))
	job.World.Tables = map[string]sdk.Table{sdk.Neighbours: {Width: each, Values: places}}
	// The pixels are scaled as their means are.
	job.Prepare, job.Turn = cells.FitScaling(p.table, job.Rows).OfPatches(patch), true
}

// explain looks for no populations among tiles, which are not cells.
func (p pixels) explain(n named) error {
	return p.describeSymbols(n, false, !p.table.Patches.Tiles)
}
