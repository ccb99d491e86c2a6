package cluster

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/sdk/graph"
)

// Embedding is a space in which cell types lie apart, and tells how rare each cell's kind is. It rests on what is true
// of stains: a marker's bright end says more than its background, the pattern of markers more than the overall
// brightness, and a marker that is steady within populations more than one that is not.
type Embedding struct {
	// Places holds the cells in the embedding's space.
	Places Matrix
	// Rarity holds a weight for each cell. It is high in the core of a small population, and low in a large
	// one and for a stray cell.
	Rarity []float32

	gains, weights []float32
}

// newEmbedding fits an embedding to standardised cells.
func newEmbedding(cells Matrix, random *rand.Rand) (*Embedding, error) {
	// A cell's kind is as rare as its region of a rough partition is small. The power stops short of 1, at which a
	// region of a few odd cells would weigh as much as any.
	const maxRegions, cellsInRegion, rounds, evening = 128, 25, 6, 0.9
	if cells.Len() == 0 {
		return nil, errors.New("an embedding needs at least one cell")
	}
	ones := slices.Repeat([]float32{1}, cells.Width)
	a := &Embedding{gains: ones, weights: slices.Clone(ones), Rarity: make([]float32, cells.Len())}
	bright, err := apply(brighten, cells)
	if err != nil {
		return nil, err
	}
	// Stressing the bright end gives a skewed marker more spread than the rest. It keeps the root of that.
	_, variances := KMeans(bright, nil, 1, 1, random).Variances(bright)
	var total float64
	for f, variance := range variances {
		a.gains[f] = float32(math.Pow(float64(variance)+1e-3, -0.25))
		total += float64(variance * a.gains[f] * a.gains[f])
	}
	for f := range a.gains {
		a.gains[f] /= float32(math.Sqrt(total/float64(cells.Width) + 1e-6))
	}
	if a.Places, err = apply(a.Place, cells); err != nil {
		return nil, err
	}

	rough := KMeans(a.Places, nil, min(cells.Len()/cellsInRegion+1, maxRegions), rounds, random)
	typical := slices.Sorted(slices.Values(rough.Distances))[cells.Len()/2] + 1e-6
	for i, owner := range rough.Owners {
		a.Rarity[i] = float32(math.Pow(float64(rough.Sizes[owner]), -evening) / float64(1+rough.Distances[i]/typical))
	}
	_, within := rough.Variances(a.Places)
	var mean float32
	for _, variance := range within {
		mean += variance / float32(len(within))
	}
	for f, variance := range within {
		a.weights[f] = float32(1 / math.Sqrt(float64(variance+mean/2)+1e-4))
	}
	a.Places, err = apply(a.Place, cells)
	return a, err
}

// Place returns the places of standardised cells, which lie along the last axis.
func (a *Embedding) Place(cells graph.Value) graph.Value {
	const dim = 0.8 // below about this mean square, a cell's size is left alone
	x := graph.Mul(brighten(cells), graph.Const(a.gains))
	size := graph.Sqrt(graph.Add(graph.Mean(graph.Mul(x, x), -1), graph.Scalar(dim)))
	return graph.Mul(graph.Div(x, graph.Column(size)), graph.Const(a.weights))
}

// brighten flattens values below about one standard deviation above the mean, where most variation is background.
func brighten(x graph.Value) graph.Value {
	const leak = 0.3
	return graph.Add(graph.Scale(x, leak), graph.Scale(graph.Softplus(graph.Scale(graph.Sub(x, graph.Scalar(1)), 2)), (1-leak)/2))
}

func apply(f func(graph.Value) graph.Value, rows Matrix) (Matrix, error) {
	x := graph.Input("x", graph.Float, graph.N, rows.Width)
	runner, err := graph.NewFunction(x).With("y", f(x)).Compile(0)
	if err != nil {
		return Matrix{}, err
	}
	outputs, err := runner.Run(rows.Values)
	if err != nil {
		return Matrix{}, err
	}
	return Matrix{outputs[0], rows.Width}, nil
}
