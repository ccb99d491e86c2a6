package games

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/graph"
)

// viewsGame is the default game for cells without labels. The sender sees a noisy view of a cell, and the receiver must
// find that cell among other noisy views of the whole batch. A border that runs through a crowd of cells is often
// crossed by the noise, so borders settle in the gaps. Cells of rare kinds are drawn more often: otherwise the game
// would spend its symbols on equal slices of the commonest kind.
//
// With several samples it is played across them, so that a symbol means the same on every slide; see [Views.acrossSamples].
type viewsGame struct {
	Batch  int     `json:"batch" help:"the cells in a step"`
	Noise  float64 `json:"noise" help:"the standard deviation of the noise on each view's scaled features"`
	Mixing float64 `json:"mixing" help:"with several samples, the cost of a symbol that tells which sample a cell is from; 0 ignores the samples"`
}

// Rules implements sdk.Game.
func (v viewsGame) Rules(world sdk.World) (sdk.Rules, error) {
	const symbols, steps = 32, 20
	examples := world.Examples
	if len(examples.Rows) < 2 {
		return sdk.Rules{}, errors.New("views needs at least two training cells")
	}
	if v.Batch < 2 || v.Noise < 0 || v.Mixing < 0 {
		return sdk.Rules{}, fmt.Errorf("views needs a batch of at least 2 and noise and mixing of at least 0; it has %+v", v)
	}
	embedding, err := cluster.EmbeddingOf(examples)
	if err != nil {
		return sdk.Rules{}, err
	}
	spec := sdk.Spec{Seen: world.Item, Candidate: world.Item, Symbols: cmp.Or(world.Symbols, symbols), Length: world.Length}
	if world.SampleCount > 1 && v.Mixing > 0 && v.Batch >= 8 && v.Batch%2 == 0 && spec.Length <= 1 {
		if rules, mixed := v.acrossSamples(world, spec, embedding); mixed {
			return rules, nil
		}
	}
	cells, pick := world.Items("cells", v.Batch), weightedDraw(embedding.Rarity)
	_, picks := v.play(spec, cells)
	return sdk.Rules{
		Spec: spec, Loss: graph.CrossEntropy(picks, graph.Range(v.Batch)), Steps: steps,
		Draw: func(deal sdk.Deal) error {
			random, rows := deal.Rand(), deal.Rows["cells"]
			for i := range rows {
				rows[i] = examples.Rows[pick(random)]
			}
			return nil
		},
	}, nil
}

// play returns the sender's scores for a view of each cell, and the receiver's for a second view of them all.
func (v viewsGame) play(spec sdk.Spec, cells graph.Value) (scores, picks graph.Value) {
	scores = spec.Send(graph.Noise(cells, v.Noise))
	return scores, spec.Receive(spec.Transmit(scores), graph.Reshape(graph.Noise(cells, v.Noise), append([]int{1}, cells.Shape()...)...))
}

// weightedDraw returns a function that draws a place with a probability in proportion to its weight.
func weightedDraw[T float32 | float64](weights []T) func(*rand.Rand) int {
	running, total := make([]float64, len(weights)), 0.0
	for i, weight := range weights {
		total += float64(weight)
		running[i] = total
	}
	// A guide table (Chen and Asau, 1974) says where to begin the search. It errs low, so rounding cannot skip a place.
	guide := make([]int32, len(weights)+256)
	for i, place := 1, int32(0); i < len(guide); i++ {
		for int(place) < len(running)-1 && running[place] < total*(float64(i)-0.01)/float64(len(guide)-1) {
			place++
		}
		guide[i] = place
	}
	return func(random *rand.Rand) int {
		share := 1 - random.Float64()
		place := int(guide[int(share*float64(len(guide)-1))])
		for running[place] < total*share {
			place++
		}
		return place
	}
}
