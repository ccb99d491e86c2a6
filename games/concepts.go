package games

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// conceptsGame is the game in which symbols become kinds of entities. Both ends of a triplet pass through the channel,
// so the receiver never learns which entity it is sent. From one end's symbol it picks, among all of a step, the
// right role and symbol of the other end. A candidate is those two, each one-hot.
type conceptsGame struct {
	Batch int `json:"batch" help:"the number of triplets in a step"`
}

// Rules implements sdk.Game.
func (g conceptsGame) Rules(world sdk.World) (sdk.Rules, error) {
	const epochs, minSteps, maxBatch = 15, 1500, 8192
	data, err := triplets.DataOf(world.Tables)
	entities, links := data.Entities, data.Links
	switch {
	case err != nil:
		return sdk.Rules{}, err
	case g.Batch < 2 || g.Batch > maxBatch:
		return sdk.Rules{}, fmt.Errorf("its batch is %d and must be from 2 to %d", g.Batch, maxBatch)
	case len(links) == 0:
		return sdk.Rules{}, errors.New("it is played over triplets; use it with escell triplets concepts")
	}
	roles := 0
	for _, link := range links {
		roles = max(roles, int(link.Role)+1)
		if min(link.Entity, link.Role, link.Other) < 0 || int(max(link.Entity, link.Other)) >= entities.Len() {
			return sdk.Rules{}, fmt.Errorf("the link %v is not between two of the %d entities", link, entities.Len())
		}
	}
	spec := sdk.Spec{Seen: sdk.Item{Shape: []int{entities.Width}, Range: world.Item.Range}, Symbols: cmp.Or(world.Symbols, 32)}
	spec.Candidate = sdk.Item{Shape: []int{roles + spec.Symbols}}
	messages := spec.Transmit(spec.Send(world.Indices("ends", 2*g.Batch, entities.Width)))
	others := graph.Concat(1, graph.OneHot(world.Indices("roles", g.Batch), roles), graph.Slice(messages, 0, g.Batch, 2*g.Batch))
	scores := spec.Receive(graph.Slice(messages, 0, 0, g.Batch), graph.Reshape(others, 1, g.Batch, -1))
	draw := func(deal sdk.Deal) error {
		random := deal.Rand()
		for i := range deal.Rows["roles"] {
			link, at := links[random.IntN(len(links))], i/g.Batch*2*g.Batch+i%g.Batch
			deal.Rows["roles"][i] = link.Role
			copy(deal.Rows["ends"][at*entities.Width:], entities.Row(int(link.Entity)))
			copy(deal.Rows["ends"][(at+g.Batch)*entities.Width:], entities.Row(int(link.Other)))
		}
		return nil
	}
	return sdk.Rules{Spec: spec, Loss: graph.CrossEntropy(scores, graph.Range(g.Batch)), Draw: draw, Steps: max(epochs*len(links)/g.Batch, minSteps)}, nil
}
