package games

import (
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/graph"
)

// acrossSamples plays each step on two samples, with cells of the same rough kinds from both. The receiver looks for a
// cell among those of its own sample, so it gains nothing from hearing which sample that is. A symbol pays for being used
// more in one half of the batch than in the other, and for covering cells that lie far apart, as in Harmony (Korsunsky and
// others, 2019). Since the halves hold the same kinds, a real difference of composition costs nothing.
// It reports false if the training cells are of one sample.
func (v viewsGame) acrossSamples(world sdk.World, spec sdk.Spec, embedding *cluster.Embedding) (sdk.Rules, bool) {
	const kinds, rounds, steps, impossible = 8, 10, 800, -30
	random := rand.New(rand.NewPCG(1, 1))
	pools := newPools(world, cluster.KMeans(embedding.Places, embedding.Rarity, kinds, rounds, random))
	if len(pools.bySample) < 2 {
		return sdk.Rules{}, false
	}
	half, cells := v.Batch/2, world.Items("cells", v.Batch)
	scores, picks := v.play(spec, cells)
	// Pairs of cells in the same place of both halves are of one kind by design, and so are left out of the contrast.
	otherSample, contrast := make([]float32, v.Batch*v.Batch), make([]float32, v.Batch*v.Batch)
	for pair := range contrast {
		i, j := pair/v.Batch, pair%v.Batch
		if i%half != j%half {
			contrast[pair] = 1 / float32(half-1)
		}
		if i/half != j/half {
			otherSample[pair], contrast[pair] = impossible, -contrast[pair]
		}
	}
	identification := graph.CrossEntropy(graph.Add(picks, graph.Const(otherSample, v.Batch, v.Batch)), graph.Range(v.Batch))

	// The imbalance is an unbiased estimate of the chi-squared distance between the two samples' use of the symbols.
	const floor = 0.01
	use := graph.Softmax(scores)
	relative := graph.Div(use, graph.StopGradient(graph.Sqrt(graph.Add(graph.Mean(use, 0), graph.Scalar(floor)))))
	imbalance := graph.Sum(graph.Mul(graph.MatMul(graph.Const(contrast, v.Batch, v.Batch), relative), relative), -1)

	places := embedding.Place(graph.Flatten(cells, 1))
	centres := graph.StopGradient(graph.Div(graph.MatMul(graph.Transpose(places, 1, 0), use), graph.Add(graph.Sum(use, 0), graph.Scalar(floor))))
	distances := graph.Add(graph.Sub(graph.Sum(graph.Mul(centres, centres), 0), graph.Scale(graph.MatMul(places, centres), 2)), graph.Column(graph.Sum(graph.Mul(places, places), -1)))
	typical := float64(cluster.KMeans(embedding.Places, embedding.Rarity, min(spec.Symbols, 64), rounds/2, random).Spread+floor) * float64(embedding.Places.Width)
	distortion := graph.Scale(graph.Sum(graph.Mul(use, distances), -1), 1/typical)

	pick := weightedDraw(embedding.Rarity)
	return sdk.Rules{
		Spec: spec, Loss: graph.Add(identification, graph.Add(graph.Scale(imbalance, v.Mixing), distortion)), Steps: steps,
		Draw: func(deal sdk.Deal) error {
			random := deal.Rand()
			for rows := range slices.Chunk(deal.Rows["cells"], v.Batch) {
				first := random.IntN(len(pools.bySample))
				second := (first + 1 + random.IntN(len(pools.bySample)-1)) % len(pools.bySample)
				for i := range half {
					kind := pools.kinds[pick(random)]
					rows[i], rows[half+i] = pools.draw(first, kind, random), pools.draw(second, kind, random)
				}
			}
			return nil
		},
	}, true
}

// pools holds the rows of a world's examples by sample and rough kind.
type pools struct {
	kinds    []int32 // of each example
	bySample [][][]int32
	byKind   [][]int32
}

func newPools(world sdk.World, rough cluster.Partition) pools {
	p := pools{kinds: rough.Owners, bySample: make([][][]int32, world.SampleCount), byKind: make([][]int32, len(rough.Sizes))}
	for i, row := range world.Examples.Rows {
		sample, kind := world.Samples[row], p.kinds[i]
		if p.bySample[sample] == nil {
			p.bySample[sample] = make([][]int32, len(p.byKind))
		}
		p.bySample[sample][kind], p.byKind[kind] = append(p.bySample[sample][kind], row), append(p.byKind[kind], row)
	}
	p.bySample = slices.DeleteFunc(p.bySample, func(kinds [][]int32) bool { return kinds == nil })
	return p
}

// draw returns a cell of a kind from a sample or, if that has next to none, from any.
func (p pools) draw(sample int, kind int32, random *rand.Rand) int32 {
	const minCells = 3
	rows := p.bySample[sample][kind]
	if len(rows) < minCells {
		rows = p.byKind[kind]
	}
	return rows[random.IntN(len(rows))]
}
