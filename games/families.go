package games

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/thresholds"
)

// Families is the default game. Each class owns a family of symbols. A class-balanced cross-entropy ties the
// family to the label; only the game, in which the receiver must find the sender's cell among others of
// the batch, shapes the choice within the family. Cells without a label join the batch, and so shape that choice too.
type Families struct {
	Batch    int  `json:"batch" help:"the cells in a step; rare classes are drawn more often than they occur"`
	Variants int  `json:"variants" help:"the candidate symbols of each family, unless the size of the vocabulary is given; 0 is 12, or fewer for very many classes"`
	Brief    bool `json:"brief" help:"take fewer steps, and let the receiver search among only 32 cells of the batch; true unless an agent is other than gated"`
	MinSteps int  `json:"min_steps" help:"the fewest steps of a brief game; 2,500 for over 16 classes, or else 1,200 where labels are few or a run is continued"`
	Frozen   bool `json:"frozen" help:"leave the variants where they start, to measure what the game adds"`
}

const briefPlayers = 32

// Rules implements sdk.Game.
func (f Families) Rules(world sdk.World) (sdk.Rules, error) {
	members, err := twoClasses("families", world)
	if err != nil {
		return sdk.Rules{}, err
	}
	variants := cmp.Or(f.Variants, min(max(384/world.Classes, 2), 12))
	if world.Symbols > 0 {
		if variants = world.Symbols / world.Classes; variants < 1 {
			return sdk.Rules{}, fmt.Errorf("%d symbols are too few for %d classes; ask for at least one for each", world.Symbols, world.Classes)
		}
	}
	if f.Batch < 2 || variants < 1 {
		return sdk.Rules{}, fmt.Errorf("families needs a batch of at least 2 and at least 1 variant; it has %+v", f)
	}
	spec := sdk.Spec{Seen: world.Item, Candidate: world.Item, Symbols: variants * world.Classes, Families: world.Classes}
	draw, offsets := drawByRoot(world.Members(), world.Covariates[sdk.SampleWeight].Values)
	// The players are the first cells of the batch.
	cells, players, guests := world.Items("cells", f.Batch), f.Batch, 0
	if f.Brief {
		players = min(players, briefPlayers)
	}
	if unlabelled := unlabelledRows(world); unlabelled != nil {
		guests = (players + 3) / 4
		cells, draw, players = graph.Concat(0, world.Items("unlabelled", guests), cells), drawAlso(draw, unlabelled), players+guests
	}
	scores := graph.Split(spec.Send(cells), world.Classes, variants)
	families := graph.Largest(scores, -1)
	grounding := graph.CrossEntropy(graph.Add(graph.Slice(families, 0, guests, guests+f.Batch), graph.Const(offsets)), world.LabelsOf("cells", f.Batch))

	// The game may not move the families, or the sender would borrow other classes' symbols to say more. They are
	// sharpened, so that the receiver hears what the sender will say once the channel's noise is gone.
	const sharpening = 3
	fixed := graph.Sub(graph.StopGradient(graph.Scale(families, sharpening)), families)
	message := spec.Transmit(graph.Slice(graph.Flatten(graph.Add(scores, graph.Column(fixed)), 1), 0, 0, players))
	if f.Frozen {
		message = graph.StopGradient(message)
	}
	candidates := graph.Slice(cells, 0, 0, players)
	picks := spec.Receive(message, graph.Reshape(candidates, append([]int{1}, candidates.Shape()...)...))
	return sdk.Rules{
		Spec:  spec,
		Loss:  graph.Add(graph.Mean(grounding), graph.CrossEntropy(picks, graph.Range(players))),
		Steps: f.steps(world, members),
		Draw:  draw,
	}, nil
}

// twoClasses returns the cells of each class that has any, or an error if a game has no two classes to tell apart.
func twoClasses(game string, world sdk.World) ([][]int32, error) {
	members := inhabited(world.Members())
	switch {
	case len(members) > 1:
		return members, nil
	case world.Classes == 0:
		return nil, fmt.Errorf("%s needs labelled cells; name their column with --label", game)
	case world.Classes == 1:
		return nil, fmt.Errorf("%s needs two classes, and the labels have one; label some cells of another kind, or train without labels", game)
	}
	return nil, fmt.Errorf("%s needs two classes, and all but one were held out with their groups; leave out --group, or add groups", game)
}

// unlabelledRows returns the cells that have no label, or nil if they are too few to be worth a place in the batch.
func unlabelledRows(world sdk.World) []int32 {
	const oneIn = 10
	var rows []int32
	for row, label := range world.Labels {
		if label < 0 {
			rows = append(rows, int32(row))
		}
	}
	if len(rows)*oneIn < world.Size {
		return nil
	}
	return rows
}

// drawAlso adds to a draw the rows named "unlabelled".
func drawAlso(draw func(sdk.Deal) error, unlabelled []int32) func(sdk.Deal) error {
	return func(deal sdk.Deal) error {
		random, rows := rand.New(rand.NewPCG(deal.Seed, 1)), deal.Rows["unlabelled"]
		for i := range rows {
			rows[i] = unlabelled[random.IntN(len(unlabelled))]
		}
		return draw(deal)
	}
}

// drawByRoot fills the rows named "cells" from each class in proportion to the square root of its size. Added to the
// scores in the loss, the offsets make up for that, so the scores are those of equally common classes (logit adjustment).
// Weights, if not nil, holds that of each row within its class.
func drawByRoot(members [][]int32, weights []float32) (draw func(sdk.Deal) error, offsets []float32) {
	roots, within := make([]float64, len(members)), make([]func(*rand.Rand) int, len(members))
	for class, rows := range members {
		within[class] = func(random *rand.Rand) int { return random.IntN(len(rows)) }
		if weights != nil {
			own := make([]float32, len(rows))
			for i, row := range rows {
				own[i] = weights[row]
			}
			within[class] = weightedDraw(own)
		}
		roots[class] = math.Sqrt(float64(len(rows)))
		offsets = append(offsets, float32(math.Log(max(roots[class], 1))))
	}
	pick := weightedDraw(roots)
	return func(deal sdk.Deal) error {
		random, rows := deal.Rand(), deal.Rows["cells"]
		for i := range rows {
			class := pick(random)
			rows[i] = members[class][within[class](random)]
		}
		return nil
	}, offsets
}

// drawEvenly fills the rows named "cells" from each class in turn.
func drawEvenly(members [][]int32) func(sdk.Deal) error {
	return func(deal sdk.Deal) error {
		random, rows := deal.Rand(), deal.Rows["cells"]
		for i := range rows {
			class := members[i%len(members)]
			rows[i] = class[random.IntN(len(class))]
		}
		return nil
	}
}

// steps returns how long to train. It grows with the table up to a limit: more cells of a class that has
// thousands add little.
func (f Families) steps(world sdk.World, members [][]int32) int {
	const plenty, passes, fewest, most = 2000, 32, 1200, 5000
	cells := 0
	for _, rows := range members {
		cells += min(len(rows), plenty)
	}
	steps := min(max(cells*passes/f.Batch, fewest), most)
	if !f.Brief {
		return steps
	}
	// Borders take some hundred steps to settle, unless they are thresholds, which the agents know from the start.
	const forBorders = 900
	steps = max(steps/4, f.MinSteps)
	if steps < forBorders && thresholds.StrategyOf(world.Examples, math.MaxInt) == nil {
		return forBorders
	}
	return steps
}
