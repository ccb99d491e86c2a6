package games

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/escell/escell/sdk"
)

// nichesGame is [Segmentation] for cells with positions. The sender describes a cell's surroundings, and the receiver
// must find a place close by among those of the whole batch. It fails where the two lie on either side of a border,
// so borders become short, and settle where the tissue changes most steeply.
type nichesGame struct {
	Batch int `json:"batch" help:"the pairs of nearby places in a step"`
}

// Rules implements sdk.Game.
func (n nichesGame) Rules(world sdk.World) (sdk.Rules, error) {
	const symbols, steps, reach = 6, 200, 48
	if n.Batch < 2 {
		return sdk.Rules{}, fmt.Errorf("niches needs a batch of at least 2; it has %d", n.Batch)
	}
	if world.Size < 2 {
		return sdk.Rules{}, errors.New("niches needs at least two training cells")
	}
	near, err := world.Nearest(reach)
	if err != nil {
		return sdk.Rules{}, err
	}
	world.Symbols, world.Tables = cmp.Or(world.Symbols, symbols), map[string]sdk.Table{sdk.Neighbours: near}
	rules, err := Segmentation{Batch: n.Batch}.Rules(world)
	rules.Steps = steps
	return rules, err
}
