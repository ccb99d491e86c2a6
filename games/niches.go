package games

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// nichesGame is the game for cells with positions. The sender describes a cell's surroundings, and the receiver must find
// a place close by among those of the whole batch. It fails where the two lie on either side of a border, so niches
// become whole regions. A symbol must also predict the types of the cells on the spot, which puts each border where
// those change.
type nichesGame struct {
	Batch int     `json:"batch" help:"the pairs of nearby places in a step"`
	Types float64 `json:"types" help:"the weight of predicting the cell types on the spot"`
}

// Rules implements sdk.Game.
func (n nichesGame) Rules(world sdk.World) (sdk.Rules, error) {
	const symbols, steps, reach = 6, 200, 48
	if n.Batch < 2 || n.Types < 0 {
		return sdk.Rules{}, fmt.Errorf("niches needs a batch of at least 2 and types of at least 0; it has %+v", n)
	}
	if world.Size < 2 {
		return sdk.Rules{}, errors.New("niches needs at least two training cells")
	}
	near, err := world.Nearest(reach)
	if err != nil {
		return sdk.Rules{}, err
	}
	spec := sdk.Spec{Seen: world.Item, Candidate: world.Item, Symbols: cmp.Or(world.Symbols, symbols)}
	scores := spec.Send(world.Items("places", n.Batch))
	costs := costsOf(spec.Receive(everySymbol(spec), world.Items("beside", 1, n.Batch)))
	types := world.Tables[sdk.NearestTypes]
	if n.Types > 0 && types.Len() == world.Size {
		shares := graph.Mean(graph.OneHot(world.Indices("types", n.Batch, types.Width), int(slices.Max(types.Values))+1), 1)
		costs = graph.Add(costs, graph.Scale(surprise(scores, shares), n.Types))
	}
	return sdk.Rules{Spec: spec, Loss: lossOf(spec, scores, costs, 0), Steps: steps, Draw: func(deal sdk.Deal) error {
		random, places, beside, drawn := deal.Rand(), deal.Rows["places"], deal.Rows["beside"], deal.Rows["types"]
		for i := range places {
			row := random.IntN(world.Size)
			places[i], beside[i] = int32(row), near.Row(row)[random.IntN(near.Width)]
			if len(drawn) > 0 {
				copy(drawn[i*types.Width:], types.Row(row))
			}
		}
		return nil
	}}, nil
}

// surprise returns, as [batch, symbols], the cross-entropy of each round's shares of the types under those of all
// the rounds that send a symbol.
func surprise(scores, shares graph.Value) graph.Value {
	const prior = 0.05
	counts := graph.Add(graph.MatMul(graph.Transpose(shares, 1, 0), graph.Softmax(scores)), graph.Scalar(prior))
	return graph.StopGradient(graph.MatMul(shares, graph.Neg(graph.Log(graph.Div(counts, graph.Sum(counts, 0))))))
}
