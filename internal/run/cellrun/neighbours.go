package cellrun

import (
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// neighbours is the modality in which the agents see each cell together with its nearest ones.
type neighbours struct{ measurements }

// adjustSplit holds out tiles where whole samples are not, as a held-out cell would otherwise lose most of its neighbours.
func (n neighbours) adjustSplit() error {
	if n.table.Groups != nil {
		return nil
	}
	tiled, _ := n.table.Grouped(false)
	split, err := cells.NewSplit(tiled, n.settings.TestFraction, n.settings.Seed)
	n.split.Parts = split.Parts
	return err
}

// correct also finds the neighbours, which never cross a sample or the split.
func (n neighbours) correct() (err error) {
	if err = n.measurements.correct(); err == nil {
		n.evaluator.Table = n.table
		n.evaluator, err = n.evaluator.WithNeighbours(n.settings.Neighbours, n.table.SamplesApart(n.split.Parts))
	}
	return err
}

func (n neighbours) describe(job *sdk.Job) {
	n.measurements.describe(job)
	job.World.Item.Shape = []int{1 + n.settings.Neighbours, len(n.table.Features)}
}

func (n neighbours) explain(sender named) error {
	return n.describeSymbols(sender, false, false)
}
