package games

import (
	"cmp"
	"fmt"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// Classification has the receiver name the class of the sender's cell from the message alone. No symbol is tied
// to a class beforehand: what each one means is the receiver's answer to it.
type Classification struct {
	Batch   int     `json:"batch" help:"the cells in a step, drawn evenly from the classes"`
	Balance float64 `json:"balance" help:"the weight of a cost on symbols that are seldom sent, without which classes come to share one"`
}

// Rules implements sdk.Game.
func (c Classification) Rules(world sdk.World) (sdk.Rules, error) {
	const symbolsForEachClass = 4
	members, err := twoClasses("classification", world)
	if err != nil {
		return sdk.Rules{}, err
	}
	if c.Batch < 1 || c.Balance < 0 {
		return sdk.Rules{}, fmt.Errorf("classification needs a batch of at least 1 and a balance of at least 0; it has %+v", c)
	}
	spec := sdk.Spec{Seen: world.Item, Symbols: cmp.Or(world.Symbols, symbolsForEachClass*world.Classes), Outputs: world.Classes, Classifies: true}
	scores := spec.Send(world.Items("cells", c.Batch))
	costs := graph.Gather(costsOf(spec.Answer(everySymbol(spec))), 0, world.LabelsOf("cells", c.Batch))
	return sdk.Rules{
		Spec: spec, Loss: lossOf(spec, scores, costs, c.Balance),
		Steps: Families{Batch: c.Batch}.steps(world, members), Draw: drawEvenly(members),
	}, nil
}
